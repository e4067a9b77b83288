#include "io/tree/easyrec.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { NODES, ANCESTORS, CHILDREN, SERVING, MEMBERS };

static const char *const member_names[MEMBERS] = {
    [NODES] = "node_table.txt",
    [ANCESTORS] = "edge_table.txt",
    [CHILDREN] = TS_EASYREC_CHILDREN,
    [SERVING] = "serving_tree",
};

bool ts_is_easyrec_member(const char *path, const char *name)
{
    (void)path;
    bool found = false;
    for (int member = 0; member < MEMBERS; member++)
        found |= strcmp(name, member_names[member]) == 0;
    return found;
}

/* The sampler tells the layers of a leaf's ancestors by sorting their ids, and no node may share an item's. */
static bool inner_ids_serve(const ts_tree *tree, const ts_topology *topology)
{
    int64_t above = tree->root_id;
    bool serve = above >= 0 && ts_tree_row(tree, above) < 0;
    for (int layer = 0; layer < tree->layers - 1; layer++) {
        int64_t highest = above;
        for (int64_t node = 1 + tree->layer_offset[layer]; node <= tree->layer_offset[layer + 1]; node++) {
            const int64_t id = ts_node_id(tree, node);
            serve &= topology->parent[node] < 0 || (id > above && ts_tree_row(tree, id) < 0);
            highest = ts_max(highest, id);
        }
        above = highest;
    }
    return serve;
}

ts_status ts_easyrec_tree_init(ts_easyrec_tree *tables, const ts_tree *tree, const ts_topology *topology,
                               ts_error *error)
{
    *tables = (ts_easyrec_tree){tree, topology, ts_max(ts_topology_width(topology, tree), 2)};
    const ts_id_map_plan *items = &tree->rows.plan;
    for (int64_t node = 1; node <= tree->layer_offset[tree->layers - 1]; node++)
        if (topology->row[node] >= 0)
            return ts_fail(error, "has item %" PRId64 " above its last layer, where TorchEasyRec needs every leaf",
                           ts_tree_item(tree, topology->row[node]));
    if (items->lowest < 0)
        return ts_fail(error, "has item %" PRId64 ", but TorchEasyRec's ids are not negative", items->lowest);
    if (!inner_ids_serve(tree, topology)) {
        if (ts_size_add(items->highest, tree->nodes + 1) == INT64_MAX)
            return ts_fail(error, "has item %" PRId64 ", which leaves no larger ids for TorchEasyRec's inner nodes",
                           items->highest);
        tables->first_id = items->highest + 1;
    }
    if (ts_buffer_resize(&tables->codes, tree->nodes + 1, sizeof(int64_t), error))
        return TS_FAILED;
    return ts_topology_codes(topology, tree, tables->branch, tables->codes.data, error);
}

void ts_easyrec_tree_free(ts_easyrec_tree *tables)
{
    ts_buffer_free(&tables->codes);
}

static int64_t id_of(const ts_easyrec_tree *tables, int64_t node)
{
    const int64_t row = tables->topology->row[node];
    if (row >= 0)
        return ts_tree_item(tables->tree, row);
    return tables->first_id ? tables->first_id + node : ts_node_id(tables->tree, node);
}

/* Buffers lines, and keeps the first failure. */
typedef struct {
    ts_atomic_file file;
    ts_error *error;
    ts_status status;
    int size;
    char text[64 * 1024];
} table_writer;

static ts_status flush(table_writer *writer)
{
    if (writer->status == TS_OK)
        writer->status = ts_atomic_file_write(&writer->file, writer->text, writer->size, writer->error);
    writer->size = 0;
    return writer->status;
}

__attribute__((format(printf, 2, 3))) static void put(table_writer *writer, const char *format, ...)
{
    enum { LONGEST_LINE = 128 };
    va_list arguments;
    va_start(arguments, format);
    writer->size += vsnprintf(writer->text + writer->size, LONGEST_LINE, format, arguments);
    va_end(arguments);
    if (writer->size + LONGEST_LINE > (int)sizeof writer->text)
        flush(writer);
}

static void put_edge(table_writer *writer, int64_t from, int64_t to)
{
    put(writer, "%" PRId64 "\t%" PRId64 "\t1.0\n", from, to);
}

static void put_head(table_writer *writer, int member, const ts_easyrec_tree *tables)
{
    const int64_t root = id_of(tables, 0);
    if (member == NODES)
        put(writer, "id:int64\tweight:float\tfeature:string\n%d\t1.0\t-1,%" PRId64 "\n", TS_EASYREC_ENTRY, root);
    else if (member == SERVING)
        put(writer, "%d %" PRId64 "\n", tables->tree->layers + 1, tables->branch);
    else
        put(writer, "src_id:int64\tdst_id:int64\tweight:float\n");
    if (member == CHILDREN)
        put_edge(writer, TS_EASYREC_ENTRY, root);
}

static void put_node(table_writer *writer, int member, const ts_easyrec_tree *tables, int64_t node, int level)
{
    const ts_topology *topology = tables->topology;
    const int64_t id = id_of(tables, node);
    if (member == NODES)
        put(writer, "%" PRId64 "\t1.0\t%d,%" PRId64 "\n", id, level, id);
    else if (member == SERVING)
        put(writer, "%" PRId64 " %" PRId64 "\n", ((const int64_t *)tables->codes.data)[node], id);
    else if (member == CHILDREN)
        for (int64_t at = topology->first[node]; at < topology->first[node + 1]; at++)
            put_edge(writer, id, id_of(tables, topology->children[at]));
    else if (topology->row[node] >= 0)
        for (int64_t above = topology->parent[node]; above > 0; above = topology->parent[above])
            put_edge(writer, id, id_of(tables, above));
}

ts_status ts_easyrec_tree_write(const ts_easyrec_tree *tables, const ts_atomic_file *folder, ts_error *error)
{
    const ts_tree *tree = tables->tree;
    for (int member = 0; member < MEMBERS; member++) {
        table_writer writer = {.error = error};
        writer.status = ts_atomic_file_open_member(&writer.file, folder, member_names[member], error);
        put_head(&writer, member, tables);
        int level = 0;
        for (int64_t node = 0; node <= tree->nodes && writer.status == TS_OK; node++) {
            level += node > tree->layer_offset[level];
            if (node == 0 || tables->topology->parent[node] >= 0)
                put_node(&writer, member, tables, node, level);
        }
        const bool failed = flush(&writer) || ts_atomic_file_commit(&writer.file, 1, error);
        ts_atomic_file_close(&writer.file);
        if (failed)
            return TS_FAILED;
    }
    return TS_OK;
}
