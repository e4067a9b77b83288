#include "core/algo/radix_sort.h"
#include "core/tree/repack.h"
#include "io/text/lines.h"
#include "io/tree/easyrec.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Starts zeroed. */
typedef struct {
    char file[PATH_MAX];
    ts_buffer edges; /* ts_pair: a parent's id and a child's; then, as many again, for sorting */
    int64_t count;
    ts_buffer children, slots, first_edge; /* the edges' children, a map of them, and where each is first a parent */
    ts_buffer ids, parents;                /* by number, from the root */
    ts_buffer item_ids, leaves;            /* by row */
    ts_id_map map;
    int64_t layer_offset[TS_MAX_LAYERS + 1];
    ts_tree_arrays arrays;
} table_reader;

static bool name_table(char file[PATH_MAX], const char *folder)
{
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    return snprintf(file, PATH_MAX, "%s%s" TS_EASYREC_CHILDREN, folder, slash) < PATH_MAX;
}

bool ts_is_easyrec_folder(const char *folder)
{
    char file[PATH_MAX];
    return name_table(file, folder) && access(file, F_OK) == 0;
}

static ts_status read_edge(table_reader *reader, const ts_lines *text, ts_error *error)
{
    ts_pair edge;
    if (text->count != 3)
        return ts_fail(error, "%s: line %" PRId64 " must have a parent, a child and a weight", reader->file,
                       text->line);
    for (int i = 0; i < 2; i++)
        if (!ts_field_whole(text->value[i], i == 0 ? &edge.key : &edge.value))
            return ts_lines_refuse(text, i, "is not a whole number", error);
    return edge.key == TS_EASYREC_ENTRY ? TS_OK : ts_buffer_append(&reader->edges, &edge, sizeof edge, error);
}

static ts_status read_edges(table_reader *reader, ts_inputs *inputs, ts_error *error)
{
    ts_lines text = {0};
    ts_status status =
        ts_lines_open(&text, inputs, reader->file, error) ? TS_FAILED : ts_lines_skip_headings(&text, error);
    while (status == TS_OK && text.count > 0)
        status = read_edge(reader, &text, error) ? TS_FAILED : ts_lines_next(&text, error);
    ts_lines_close(&text);
    reader->count = reader->edges.size / (int64_t)sizeof(ts_pair);
    if (status == TS_OK && (reader->count == 0 || reader->count >= INT32_MAX))
        return ts_fail(error, "%s: has %" PRId64 " edges, but a tree has 1..%d", reader->file, reader->count,
                       INT32_MAX - 1);
    return status;
}

/* Sorts the edges by parent, and finds each child's own edges and the root's, which come last in `first_edge`. */
static ts_status link_edges(table_reader *reader, ts_error *error)
{
    const int64_t count = reader->count;
    if (ts_buffer_resize(&reader->edges, 2 * count, sizeof(ts_pair), error) ||
        ts_buffer_resize(&reader->children, count, sizeof(int64_t), error) ||
        ts_buffer_resize(&reader->first_edge, count + 1, sizeof(int32_t), error) ||
        ts_radix_sort(reader->edges.data, (ts_pair *)reader->edges.data + count, count, error))
        return TS_FAILED;
    const ts_pair *edges = reader->edges.data;
    int64_t *children = reader->children.data, repeat;
    for (int64_t i = 0; i < count; i++)
        children[i] = edges[i].value;
    if (ts_id_map_build(&reader->map, (ts_integers){children, count, 8}, &reader->slots, &repeat, error))
        return TS_FAILED;
    if (repeat >= 0)
        return ts_fail(error, "%s: node %" PRId64 " is a child twice", reader->file, children[repeat]);
    int32_t *first_edge = memset(reader->first_edge.data, -1, (size_t)reader->first_edge.size);
    for (int64_t first = 0; first < count; first = ts_pairs_run_end(edges, count, first)) {
        const int64_t child = ts_id_map_find(&reader->map, edges[first].key);
        if (child < 0 && first_edge[count] >= 0)
            return ts_fail(error, "%s: has two roots, %" PRId64 " and %" PRId64, reader->file,
                           edges[first_edge[count]].key, edges[first].key);
        first_edge[child < 0 ? count : child] = (int32_t)first;
    }
    if (first_edge[count] < 0)
        return ts_fail(error, "%s: has no root, for every parent is also a child", reader->file);
    return TS_OK;
}

/* Numbers the nodes from the root down, and lists each leaf's id and number in the edges' spare half. */
static ts_status number_nodes(table_reader *reader, ts_error *error)
{
    const int64_t count = reader->count;
    if (ts_buffer_resize(&reader->ids, count + 1, sizeof(int64_t), error) ||
        ts_buffer_resize(&reader->parents, count + 1, sizeof(int32_t), error))
        return TS_FAILED;
    ts_pair *edges = reader->edges.data;
    ts_tree_arrays *arrays = &reader->arrays;
    const int32_t *first_edge = reader->first_edge.data;
    int32_t *parents = reader->parents.data;
    int64_t *ids = reader->ids.data, last = 0;
    arrays->root_id = ids[0] = edges[first_edge[count]].key;
    for (int64_t node = 0; node <= last; node++) {
        if (node > reader->layer_offset[arrays->layers]) {
            if (arrays->layers == TS_MAX_LAYERS)
                return ts_fail(error, "%s: has more than %d layers", reader->file, TS_MAX_LAYERS);
            reader->layer_offset[++arrays->layers] = last;
        }
        const int64_t first = first_edge[node ? ts_id_map_find(&reader->map, ids[node]) : count];
        const int64_t end = first < 0 ? first : ts_pairs_run_end(edges, count, first);
        if (first < 0)
            edges[count + arrays->items++] = (ts_pair){ids[node], node};
        arrays->branch = ts_max(arrays->branch, end - first);
        for (int64_t i = first; i < end; i++) {
            ids[++last] = edges[i].value;
            parents[last] = (int32_t)node;
        }
    }
    if (last < count)
        return ts_fail(error, "%s: has %" PRId64 " nodes that are not below its root, %" PRId64, reader->file,
                       count - last, arrays->root_id);
    return TS_OK;
}

static ts_status pack(table_reader *reader, ts_buffer *block, ts_error *error)
{
    ts_tree_arrays arrays = reader->arrays;
    ts_pair *items = (ts_pair *)reader->edges.data + reader->count;
    if (ts_radix_sort(items, reader->edges.data, arrays.items, error) ||
        ts_buffer_resize(&reader->item_ids, arrays.items, sizeof(int64_t), error) ||
        ts_buffer_resize(&reader->leaves, arrays.items, sizeof(int32_t), error))
        return TS_FAILED;
    int64_t *ids = reader->ids.data, *item_ids = reader->item_ids.data;
    int32_t *leaves = reader->leaves.data;
    for (int64_t row = 0; row < arrays.items; row++) {
        item_ids[row] = items[row].key;
        leaves[row] = (int32_t)items[row].value;
        if (item_ids[row] == 0)
            ids[leaves[row]] = ts_size_add(ts_max(reader->map.plan.highest, arrays.root_id), 1);
    }
    arrays.layer_offset = reader->layer_offset;
    arrays.layer = (ts_integers){ids + 1, reader->count, sizeof *ids};
    arrays.item_ids = item_ids;
    arrays.layer_name = reader->file;
    return ts_tree_pack_leaves(block, arrays, reader->parents.data, leaves, error);
}

ts_status ts_tree_read_easyrec(ts_buffer *block, ts_inputs *inputs, const char *folder, ts_error *error)
{
    table_reader reader = {0};
    name_table(reader.file, folder);
    const bool failed = read_edges(&reader, inputs, error) || link_edges(&reader, error) ||
                        number_nodes(&reader, error) || pack(&reader, block, error);
    ts_buffer *owned[] = {&reader.edges,      &reader.children, &reader.slots,
                          &reader.first_edge, &reader.ids,      &reader.parents,
                          &reader.item_ids,   &reader.leaves,   NULL};
    for (int i = 0; owned[i]; i++)
        ts_buffer_free(owned[i]);
    return failed ? TS_FAILED : TS_OK;
}
