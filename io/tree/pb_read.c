#include "io/tree/pb_read.h"

#include "core/algo/top_k.h"
#include "io/tree/pb.h"

#include <ctype.h>
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tree_records.pb-c.h>

typedef struct {
    int64_t code, id, item;
    int32_t record; /* its place among the file's nodes */
    int32_t parent; /* once the nodes are in code order, like the next two */
    uint8_t depth;
    bool has_children, leaf;
    float weight;
} coded_node;

typedef struct {
    int64_t item, node;
} leaf_item;

/* Starts zeroed, but for the first two. */
typedef struct {
    const char *file;
    int parts;
    ts_buffer record, meta;
    ts_buffer nodes;      /* coded_node */
    ts_buffer embeddings; /* in file order; of use only if every node added `dim` floats */
    int64_t count, dim;
    int64_t xdl_nodes, listed_leaves, xdl_parts;
    bool has_meta;

    int64_t branch, layers, items;
    int64_t layer_offset[TS_MAX_LAYERS + 1];
    leaf_item *leaves;
} pb_reader;

static bool starts_with(ProtobufCBinaryData key, const char *text)
{
    return key.len >= strlen(text) && memcmp(key.data, text, strlen(text)) == 0;
}

static bool parse_integer(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && !*end && errno == 0;
}

static ts_status add_node(pb_reader *reader, coded_node node, ts_error *error)
{
    if (reader->count == INT32_MAX)
        return ts_fail(error, "a tree has fewer than 2^31 nodes");
    node.record = (int32_t)reader->count++;
    return ts_buffer_append(&reader->nodes, &node, sizeof node, error);
}

static ts_status take_paddle_node(pb_reader *reader, const Pb__Record *record, ts_error *error)
{
    char digits[24] = "";
    coded_node node = {0};
    memcpy(digits, record->key.data, record->key.len < sizeof digits ? record->key.len : 0);
    if (!parse_integer(digits, &node.code))
        return ts_fail(error, "its key is not a node's code");
    Pb__PaddleNode *message = pb__paddle_node__unpack(NULL, record->value.len, record->value.data);
    if (!message)
        return ts_fail(error, "its value is not a node");
    node.id = node.item = (int64_t)message->id;
    node.leaf = message->is_leaf;
    node.weight = message->weight;
    const bool named = node.leaf && message->item && *message->item;
    ts_status status;
    if (named && !parse_integer(message->item, &node.item))
        status = ts_fail(error, "its item is named \"%.60s\", but items are whole numbers", message->item);
    else
        status = add_node(reader, node, error);
    pb__paddle_node__free_unpacked(message, NULL);
    return status;
}

static ts_status take_xdl_node(pb_reader *reader, const Pb__Record *record, ts_error *error)
{
    uint64_t key;
    memcpy(&key, record->key.data, sizeof key);
    Pb__XdlNode *message = pb__xdl_node__unpack(NULL, record->value.len, record->value.data);
    if (!message)
        return ts_fail(error, "its value is not a node");
    if (reader->xdl_nodes++ == 0 && (reader->parts & TS_TREE_EMBEDDINGS))
        reader->dim = (int64_t)message->n_embedding;
    if (reader->dim != (int64_t)message->n_embedding)
        reader->dim = 0;
    const coded_node node = {(int64_t)be64toh(key), message->id, message->id, .leaf = message->is_leaf,
                             .weight = message->weight};
    ts_status status = add_node(reader, node, error);
    if (status == TS_OK && reader->dim > 0)
        status = ts_buffer_append(&reader->embeddings, message->embedding, reader->dim * (int64_t)sizeof(float), error);
    pb__xdl_node__free_unpacked(message, NULL);
    return status;
}

/* Parts repeat what the leaves say, so they only serve to notice a missing leaf. */
static ts_status take_part(pb_reader *reader, const Pb__Record *record, ts_error *error)
{
    Pb__XdlPart *message = pb__xdl_part__unpack(NULL, record->value.len, record->value.data);
    if (!message)
        return ts_fail(error, "its value is not a list of leaves");
    reader->xdl_parts++;
    reader->listed_leaves += (int64_t)message->n_leaves;
    pb__xdl_part__free_unpacked(message, NULL);
    return TS_OK;
}

static ts_status take_record(pb_reader *reader, const Pb__Record *record, ts_error *error)
{
    if (starts_with(record->key, TS_PB_META_KEY)) {
        if (reader->has_meta)
            return ts_fail(error, "is a second " TS_PB_META_KEY);
        reader->has_meta = true;
        return record->value.len
                   ? ts_buffer_append(&reader->meta, record->value.data, (int64_t)record->value.len, error)
                   : TS_OK;
    }
    if (starts_with(record->key, TS_PB_PART_KEY))
        return take_part(reader, record, error);
    if (record->key.len > 0 && isdigit(record->key.data[0]))
        return take_paddle_node(reader, record, error);
    if (record->key.len == sizeof(int64_t) && record->key.data[0] < 0x80)
        return take_xdl_node(reader, record, error);
    return ts_fail(error, "its key is not a node's code");
}

static ts_status read_record(pb_reader *reader, FILE *stream, int64_t left, ts_error *error)
{
    uint32_t length;
    if (fread(&length, sizeof length, 1, stream) != 1 || le32toh(length) > left - (int64_t)sizeof length)
        return ts_fail(error, "runs past the end of the file");
    length = le32toh(length);
    if (ts_buffer_resize(&reader->record, length, 1, error))
        return TS_FAILED;
    if (fread(reader->record.data, 1, length, stream) != length)
        return ts_fail(error, "cannot read it: %s", strerror(errno));
    Pb__Record *record = pb__record__unpack(NULL, length, reader->record.data);
    if (!record)
        return ts_fail(error, "is not a key and a value");
    const ts_status status = take_record(reader, record, error);
    pb__record__free_unpacked(record, NULL);
    return status;
}

static ts_status read_records(pb_reader *reader, ts_error *error)
{
    struct stat found = {0};
    FILE *stream = fopen(reader->file, "rbe");
    ts_status status = TS_OK;
    if (!stream || fstat(fileno(stream), &found) != 0)
        status = ts_fail(error, "cannot read it: %s", strerror(errno));
    for (int64_t at = 0; status == TS_OK && at < found.st_size; at += (int64_t)sizeof(uint32_t) + reader->record.size) {
        status = read_record(reader, stream, found.st_size - at, error);
        if (status && at == 0)
            ts_error_at(error, "is not a tree in HDF5, a .pb tree or a folder of Paddle's files; as a .pb, record 1");
        else if (status)
            ts_error_at(error, "the record at byte %" PRId64, at);
    }
    if (stream)
        fclose(stream);
    return status;
}

static ts_status read_branch(pb_reader *reader, ts_error *error)
{
    if (reader->count == 0)
        return ts_fail(error, "holds no tree: it has no nodes");
    if (!reader->has_meta)
        return ts_fail(error, "has no " TS_PB_META_KEY " record; it may have been cut short");
    reader->branch = 2;
    if (reader->xdl_nodes == reader->count)
        return TS_OK;
    if (reader->xdl_nodes > 0)
        return ts_fail(error, "mixes Paddle's nodes with XDL's");
    Pb__PaddleMeta *meta = pb__paddle_meta__unpack(NULL, (size_t)reader->meta.size, reader->meta.data);
    if (!meta)
        return ts_fail(error, "its " TS_PB_META_KEY " is not a height and a branching");
    reader->branch = meta->branch;
    pb__paddle_meta__free_unpacked(meta, NULL);
    if (reader->branch < 2)
        return ts_fail(error, "its " TS_PB_META_KEY " gives a branching of %" PRId64 ", not 2 or more", reader->branch);
    return TS_OK;
}

/* In code order the parents come in order too, so one pass finds them all. A heap has at most 63 layers. */
static ts_status link_nodes(pb_reader *reader, ts_error *error)
{
    coded_node *nodes = reader->nodes.data;
    qsort(nodes, (size_t)reader->count, sizeof *nodes, ts_compare_int64);
    if (nodes[0].code != 0)
        return ts_fail(error, "has no root, the node with code 0");
    int32_t parent = 0;
    for (int64_t i = 1; i < reader->count; i++) {
        coded_node *node = nodes + i;
        if (node->code == nodes[i - 1].code)
            return ts_fail(error, "has two nodes with code %" PRId64, node->code);
        const int64_t wanted = (node->code - 1) / reader->branch;
        while (nodes[parent].code < wanted)
            parent++;
        if (nodes[parent].code != wanted || nodes[parent].leaf)
            return ts_fail(error, "the parent of node %" PRId64 " (code %" PRId64 ") is %s", node->id, node->code,
                           nodes[parent].code == wanted ? "a leaf" : "missing");
        nodes[parent].has_children = true;
        node->parent = parent;
        node->depth = (uint8_t)(nodes[parent].depth + 1);
        reader->layers = node->depth;
        reader->layer_offset[node->depth] = i;
    }
    return reader->layers > 0 ? TS_OK : ts_fail(error, "has no nodes below its root");
}

static ts_status list_leaves(pb_reader *reader, ts_error *error)
{
    const coded_node *nodes = reader->nodes.data;
    reader->leaves = ts_allocate(reader->count, sizeof *reader->leaves, error);
    if (!reader->leaves)
        return TS_FAILED;
    for (int64_t i = 0; i < reader->count; i++) {
        if (nodes[i].leaf)
            reader->leaves[reader->items++] = (leaf_item){nodes[i].item, i};
        else if (!nodes[i].has_children)
            return ts_fail(error,
                           "node %" PRId64 " (code %" PRId64 ") is no leaf, yet has no children; "
                           "the file may have been cut short",
                           nodes[i].id, nodes[i].code);
    }
    if (reader->xdl_parts > 0 && reader->listed_leaves > reader->items)
        return ts_fail(error, "lists %" PRId64 " leaves, but has %" PRId64 "; it may have been cut short",
                       reader->listed_leaves, reader->items);
    qsort(reader->leaves, (size_t)reader->items, sizeof *reader->leaves, ts_compare_int64);
    return TS_OK;
}

/* XDL's leaves have their items' ids, and node 0 would mean padding here, so item 0's leaf gets the next free id. */
static ts_status renumber_leaf_0(pb_reader *reader, ts_error *error)
{
    coded_node *nodes = reader->nodes.data;
    if (reader->xdl_nodes == 0 || reader->leaves[0].item != 0)
        return TS_OK;
    int64_t highest = 0;
    for (int64_t i = 0; i < reader->count; i++)
        highest = ts_max(highest, nodes[i].id);
    if (highest == INT64_MAX)
        return ts_fail(error, "leaves no id for the leaf of item 0");
    nodes[reader->leaves[0].node].id = highest + 1;
    return TS_OK;
}

static ts_status read_paths(const void *context, ts_span rows, void *to, ts_error *error)
{
    (void)error;
    int64_t *ids = to;
    const pb_reader *reader = context;
    const coded_node *nodes = reader->nodes.data;
    memset(ids, 0, (size_t)(rows.count * reader->layers) * sizeof *ids);
    for (int64_t i = 0; i < rows.count; i++)
        for (int64_t at = reader->leaves[rows.first + i].node; at != 0; at = nodes[at].parent)
            ids[i * reader->layers + nodes[at].depth - 1] = nodes[at].id;
    return TS_OK;
}

static ts_status pack(ts_buffer *block, const pb_reader *reader, ts_error *error)
{
    const coded_node *nodes = reader->nodes.data;
    const int64_t count = reader->count;
    const int64_t dim = reader->dim;
    int64_t *ids = ts_allocate(2 * count + reader->items, sizeof *ids, error);
    double *weights = ids ? ts_allocate(count, sizeof *weights, error) : NULL;
    float *embeddings = weights ? ts_allocate(count * dim, sizeof *embeddings, error) : NULL;
    ts_status status = TS_FAILED;
    if (embeddings) {
        int64_t *codes = ids + count;
        int64_t *item_ids = codes + count;
        for (int64_t i = 0; i < count; i++) {
            ids[i] = nodes[i].id;
            codes[i] = nodes[i].code;
            weights[i] = nodes[i].weight;
            for (int64_t j = 0; j < dim; j++)
                embeddings[i * dim + j] = ((const float *)reader->embeddings.data)[nodes[i].record * dim + j];
        }
        for (int64_t row = 0; row < reader->items; row++)
            item_ids[row] = reader->leaves[row].item;
        const ts_tree_arrays arrays = {
            .layers = reader->layers,
            .items = reader->items,
            .layer_offset = reader->layer_offset,
            .layer = {ids + 1, count - 1, sizeof *ids},
            .travel.width = sizeof(int64_t),
            .read_travel = read_paths,
            .context = reader,
            .item_ids = item_ids,
            .root_id = ids[0],
            .branch = reader->branch,
            .weights = reader->parts & TS_TREE_WEIGHTS ? weights : NULL,
            .codes = reader->parts & TS_TREE_CODES ? codes : NULL,
            .embeddings = dim > 0 ? embeddings : NULL,
            .dim = dim,
        };
        status = ts_tree_pack(block, &arrays, error);
    }
    free(embeddings);
    free(weights);
    free(ids);
    return status;
}

/* A record opens with its length, the key's tag and length, the key, and the value's tag. No text has the length's 0.
 */
bool ts_is_pb(const char *file)
{
    enum { KEY_TAG = 0x0a, VALUE_TAG = 0x12, KEY_AT = 6, LONGEST_KEY = 20 };
    struct stat found;
    uint8_t head[KEY_AT + LONGEST_KEY + 1] = {0};
    FILE *stream = stat(file, &found) == 0 && S_ISREG(found.st_mode) ? fopen(file, "rbe") : NULL;
    if (!stream)
        return false;
    const size_t size = fread(head, 1, sizeof head, stream);
    fclose(stream);
    const size_t key = head[KEY_AT - 1];
    return head[3] == 0 && head[4] == KEY_TAG && KEY_AT + key < size && head[KEY_AT + key] == VALUE_TAG;
}

ts_status ts_tree_read_pb(ts_buffer *block, ts_inputs *inputs, const char *file, int parts, ts_error *error)
{
    if (ts_inputs_add(inputs, file, error))
        return TS_FAILED;
    pb_reader reader = {.file = file, .parts = parts};
    const bool failed = read_records(&reader, error) || read_branch(&reader, error) || link_nodes(&reader, error) ||
                        list_leaves(&reader, error) || renumber_leaf_0(&reader, error) || pack(block, &reader, error);
    ts_buffer_free(&reader.record);
    ts_buffer_free(&reader.meta);
    ts_buffer_free(&reader.nodes);
    ts_buffer_free(&reader.embeddings);
    free(reader.leaves);
    return failed ? ts_error_at(error, "%s", file) : TS_OK;
}
