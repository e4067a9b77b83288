#include "io/tree/pb_write.h"

#include "io/tree/pb.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tree_records.pb-c.h>

enum { LEAVES_IN_PART = 512, PART_KEY_BYTES = sizeof TS_PB_PART_KEY - 1 + sizeof(uint64_t) };

/* XDL takes a leaf's id for its item, and finds an inner node's code by taking the highest item + 1 from its id. */
static ts_status choose_xdl_ids(ts_pb_tree *pb, ts_error *error)
{
    const ts_tree *tree = pb->tree;
    int64_t highest_item = 0;
    int64_t highest_code = 0;
    for (int64_t node = 0; node <= tree->nodes; node++) {
        const int64_t row = pb->topology->row[node];
        if (row >= 0 && ts_tree_item(tree, row) < 0)
            return ts_fail(error, "has item %" PRId64 ", but XDL's ids are not negative", ts_tree_item(tree, row));
        if (row >= 0)
            highest_item = ts_max(highest_item, ts_tree_item(tree, row));
        highest_code = ts_max(highest_code, pb->codes[node]);
    }
    pb->first_id = ts_size_add(highest_item, 1);
    if (ts_size_add(pb->first_id, highest_code) == INT64_MAX)
        return ts_fail(error, "has item %" PRId64 ", which leaves no larger ids for XDL's inner nodes", highest_item);
    for (int64_t node = 0; node <= tree->nodes; node++)
        if (pb->codes[node] >= 0 && pb->topology->row[node] < 0)
            pb->renumbered |= ts_node_id(tree, node) != pb->first_id + pb->codes[node];
    return TS_OK;
}

/* XDL sees a node only if its first child is on the left. Codes that are made afresh always have it there. */
static ts_status choose_xdl_codes(ts_pb_tree *pb, ts_error *error)
{
    const ts_topology *topology = pb->topology;
    ts_tree without_codes = *pb->tree;
    without_codes.codes = NULL;
    for (int64_t node = 0; node <= pb->tree->nodes; node++)
        if (ts_topology_count(topology, node) == 1 && pb->codes[topology->children[topology->first[node]]] % 2 == 0)
            return ts_topology_codes(topology, &without_codes, pb->branch, pb->codes, error);
    return TS_OK;
}

ts_status ts_pb_tree_init(ts_pb_tree *pb, const ts_tree *tree, const ts_topology *topology, ts_pb_dialect dialect,
                          ts_error *error)
{
    const bool xdl = dialect == TS_XDL_PB;
    *pb = (ts_pb_tree){tree, topology, dialect, xdl ? 2 : ts_clamp(ts_topology_width(topology, tree), 2, INT32_MAX)};
    if (topology->widest > pb->branch)
        return ts_fail(error, "has a node with %" PRId64 " children, but XDL's trees are binary", topology->widest);
    if (!xdl && tree->root_id < 0)
        return ts_fail(error, "has the root %" PRId64 ", but Paddle's ids are not negative", tree->root_id);
    pb->codes = ts_allocate(tree->nodes + 1, sizeof *pb->codes, error);
    if (!pb->codes || ts_topology_codes(topology, tree, pb->branch, pb->codes, error))
        return TS_FAILED;
    return xdl && (choose_xdl_codes(pb, error) || choose_xdl_ids(pb, error)) ? TS_FAILED : TS_OK;
}

void ts_pb_tree_free(ts_pb_tree *pb)
{
    free(pb->codes);
    *pb = (ts_pb_tree){0};
}

typedef struct {
    const ts_pb_tree *pb;
    ts_atomic_file *atomic;
    ts_buffer value, pending;
    ts_buffer part_keys; /* PART_KEY_BYTES each */
} pb_writer;

static ts_status flush(pb_writer *writer, ts_error *error)
{
    const int64_t size = writer->pending.size;
    writer->pending.size = 0;
    return ts_atomic_file_write(writer->atomic, writer->pending.data, size, error);
}

static ts_status put(pb_writer *writer, const void *key, size_t key_size, const ProtobufCMessage *value,
                     ts_error *error)
{
    if (ts_buffer_resize(&writer->value, (int64_t)protobuf_c_message_get_packed_size(value), 1, error))
        return TS_FAILED;
    Pb__Record record = PB__RECORD__INIT;
    record.key = (ProtobufCBinaryData){key_size, (uint8_t *)key};
    record.has_value = true;
    record.value = (ProtobufCBinaryData){protobuf_c_message_pack(value, writer->value.data), writer->value.data};

    const size_t size = pb__record__get_packed_size(&record);
    const uint32_t length = htole32((uint32_t)size);
    const int64_t at = writer->pending.size + (int64_t)sizeof length;
    if (ts_buffer_append(&writer->pending, &length, sizeof length, error) ||
        ts_buffer_resize(&writer->pending, at + (int64_t)size, 1, error))
        return TS_FAILED;
    pb__record__pack(&record, (uint8_t *)writer->pending.data + at);
    return writer->pending.size >= TS_MIB ? flush(writer, error) : TS_OK;
}

static float weight_of(const ts_tree *tree, int64_t node)
{
    return tree->weights ? (float)tree->weights[node] : 1;
}

static ts_status put_paddle_node(pb_writer *writer, int64_t node, ts_error *error)
{
    const ts_pb_tree *pb = writer->pb;
    const int64_t row = pb->topology->row[node];
    char key[24];
    char item[24];
    Pb__PaddleNode message = PB__PADDLE_NODE__INIT;
    message.has_id = message.has_is_leaf = message.has_weight = true;
    message.id = (uint64_t)ts_node_id(pb->tree, node);
    message.is_leaf = row >= 0;
    message.weight = weight_of(pb->tree, node);
    if (row >= 0) {
        snprintf(item, sizeof item, "%" PRId64, ts_tree_item(pb->tree, row));
        message.item = item;
    }
    snprintf(key, sizeof key, "%" PRId64, pb->codes[node]);
    return put(writer, key, strlen(key), &message.base, error);
}

static ts_status put_paddle_meta(pb_writer *writer, ts_error *error)
{
    Pb__PaddleMeta message = PB__PADDLE_META__INIT;
    message.has_height = message.has_branch = true;
    message.height = writer->pb->tree->layers + 1;
    message.branch = (int32_t)writer->pb->branch;
    return put(writer, TS_PB_META_KEY, strlen(TS_PB_META_KEY), &message.base, error);
}

static ts_status put_xdl_node(pb_writer *writer, int64_t node, ts_error *error)
{
    const ts_pb_tree *pb = writer->pb;
    const ts_tree *tree = pb->tree;
    const int64_t row = pb->topology->row[node];
    const uint64_t key = htobe64((uint64_t)pb->codes[node]);
    Pb__XdlNode message = PB__XDL_NODE__INIT;
    message.has_id = message.has_weight = message.has_category = message.has_is_leaf = true;
    message.id = row >= 0 ? ts_tree_item(tree, row) : pb->first_id + pb->codes[node];
    message.weight = weight_of(tree, node);
    message.is_leaf = row >= 0;
    if (tree->embeddings) {
        message.n_embedding = (size_t)tree->dim;
        message.embedding = (float *)tree->embeddings + node * tree->dim;
    }
    return put(writer, &key, sizeof key, &message.base, error);
}

/* Lists the next leaves from node `*next` on, if there are any. */
static ts_status put_xdl_part(pb_writer *writer, int64_t *next, ts_error *error)
{
    const ts_pb_tree *pb = writer->pb;
    Pb__XdlLeaf leaves[LEAVES_IN_PART];
    Pb__XdlLeaf *pointers[LEAVES_IN_PART];
    Pb__XdlPart message = PB__XDL_PART__INIT;
    message.leaves = pointers;
    for (; *next <= pb->tree->nodes && message.n_leaves < LEAVES_IN_PART; ++*next) {
        if (pb->topology->row[*next] < 0)
            continue;
        Pb__XdlLeaf *leaf = pointers[message.n_leaves] = leaves + message.n_leaves;
        message.n_leaves++;
        pb__xdl_leaf__init(leaf);
        leaf->has_id = leaf->has_code = true;
        leaf->id = ts_tree_item(pb->tree, pb->topology->row[*next]);
        leaf->code = pb->codes[*next];
    }
    if (message.n_leaves == 0)
        return TS_OK;
    uint8_t key[PART_KEY_BYTES] = TS_PB_PART_KEY;
    const uint64_t number = htobe64((uint64_t)writer->part_keys.size / PART_KEY_BYTES + 1);
    memcpy(key + sizeof key - sizeof number, &number, sizeof number);
    message.key = (ProtobufCBinaryData){sizeof key, key};
    if (ts_buffer_append(&writer->part_keys, key, sizeof key, error))
        return TS_FAILED;
    return put(writer, key, sizeof key, &message.base, error);
}

static ts_status put_xdl_meta(pb_writer *writer, ts_error *error)
{
    for (int64_t next = 0; next <= writer->pb->tree->nodes;)
        if (put_xdl_part(writer, &next, error))
            return TS_FAILED;
    Pb__XdlMeta message = PB__XDL_META__INIT;
    message.has_height = true;
    message.height = writer->pb->tree->layers + 1;
    message.n_parts = (size_t)writer->part_keys.size / PART_KEY_BYTES;
    message.parts = ts_allocate((int64_t)message.n_parts, sizeof *message.parts, error);
    if (!message.parts)
        return TS_FAILED;
    for (size_t i = 0; i < message.n_parts; i++)
        message.parts[i] =
            (ProtobufCBinaryData){PART_KEY_BYTES, (uint8_t *)writer->part_keys.data + i * PART_KEY_BYTES};
    const ts_status status = put(writer, TS_PB_META_KEY, strlen(TS_PB_META_KEY), &message.base, error);
    free(message.parts);
    return status;
}

ts_status ts_pb_tree_write(const ts_pb_tree *pb, ts_atomic_file *atomic, ts_error *error)
{
    const bool xdl = pb->dialect == TS_XDL_PB;
    pb_writer writer = {pb, atomic};
    ts_status status = TS_OK;
    for (int64_t node = 0; status == TS_OK && node <= pb->tree->nodes; node++)
        if (pb->codes[node] >= 0)
            status = xdl ? put_xdl_node(&writer, node, error) : put_paddle_node(&writer, node, error);
    /* The description comes last, so that a copy that was cut short lacks it. */
    if (status == TS_OK)
        status = xdl ? put_xdl_meta(&writer, error) : put_paddle_meta(&writer, error);
    if (status == TS_OK)
        status = flush(&writer, error);
    ts_buffer_free(&writer.value);
    ts_buffer_free(&writer.pending);
    ts_buffer_free(&writer.part_keys);
    return status;
}
