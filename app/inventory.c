#include "app/inventory.h"

#include "io/attribute.h"
#include "io/events.h"
#include "io/npy.h"
#include "io/table.h"
#include "io/tree_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    json_t *objects;
    json_t *object;              /* the one being described */
    char owner[TS_MAX_NAME + 1]; /* the object whose datasets are being passed, with a closing slash */
    ts_format assumed;
    ts_error first_failure;
    bool short_of_memory;
} inventory;

/* Jansson takes the NULL of a failed constructor anywhere, and reports it here. */
static void put(inventory *list, const char *key, json_t *value)
{
    list->short_of_memory |= json_object_set_new(list->object, key, value) != 0;
}

static void add(inventory *list, json_t *array, json_t *value)
{
    list->short_of_memory |= json_array_append_new(array, value) != 0;
}

static void put_integer(inventory *list, const char *key, int64_t value)
{
    put(list, key, json_integer(value));
}

/* Returns the new list, borrowed. */
static json_t *put_list(inventory *list, const char *key)
{
    put(list, key, json_array());
    return json_object_get(list->object, key);
}

static json_t *integers(inventory *list, const int64_t *values, int count)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        add(list, array, json_integer(values[i]));
    return array;
}

/* HDF5's names are any bytes, but JSON's strings are UTF-8. */
static json_t *text(const char *bytes)
{
    json_t *string = json_string(bytes);
    if (string)
        return string;
    char ascii[sizeof(ts_error){0}.message];
    snprintf(ascii, sizeof ascii, "%s", bytes);
    for (char *at = ascii; *at; at++)
        if (*at & 0x80)
            *at = '?';
    return json_string(ascii);
}

static void put_tensor(inventory *list, const ts_tensor_shape *is, const char *layout)
{
    put(list, "format", json_string(ts_format_name(is->format)));
    put(list, "shape", integers(list, is->shape, is->rank));
    put(list, "dtype", json_string(ts_type_name(is->value_type)));
    put_integer(list, "nnz", is->nnz);
    put_integer(list, "sparse_dim", is->sparse_dim);
    put_integer(list, "dense_dim", ts_dense_dim(is));
    put(list, "layout", json_string(layout));
}

static ts_status tensor_facts(inventory *list, const ts_node *node, ts_error *error)
{
    ts_tensor tensor = {.assumed = list->assumed};
    const ts_status status = ts_tensor_open(&tensor, node, error);
    if (status == TS_OK)
        put_tensor(list, &tensor.is, tensor.origin);
    if (status == TS_OK && tensor.is.format == TS_COO && tensor.layout == TS_PLAIN && tensor.coalesced >= 0)
        put(list, "coalesced", json_boolean(tensor.coalesced));
    if (status == TS_OK && tensor.has_fill)
        put(list, "has_fill_value", json_true());
    ts_tensor_close(&tensor);
    return status;
}

static ts_status dataset_facts(inventory *list, const ts_node *node, ts_error *error)
{
    (void)error;
    const ts_outline outline = ts_node_outline(node);
    put(list, "shape", integers(list, outline.shape, outline.rank));
    put(list, "dtype", json_string(outline.type_name));
    return TS_OK;
}

static void put_tree(inventory *list, const ts_buffer *block)
{
    const ts_tree tree = ts_tree_view(block);
    put_integer(list, "items", tree.items);
    put_integer(list, "nodes", tree.nodes);
    put_integer(list, "root_id", tree.root_id);
    if (tree.branch > 0)
        put_integer(list, "branch", tree.branch);
    put_integer(list, "tree_fingerprint", tree.fingerprint);
    json_t *layers = put_list(list, "layers");
    for (int layer = 0; layer < tree.layers; layer++)
        add(list, layers,
            json_pack("{si sI}", "layer", layer + 1, "nodes", (json_int_t)ts_tree_layer_size(&tree, layer)));
}

static ts_status tree_facts(inventory *list, const ts_node *node, ts_error *error)
{
    ts_buffer block = {0};
    const ts_status status = ts_tree_read_hdf5(&block, node, 0, error);
    if (status == TS_OK)
        put_tree(list, &block);
    ts_buffer_free(&block);
    return status;
}

static ts_status put_levels(inventory *list, const char *key, const ts_ragged *ragged, ts_error *error)
{
    json_t *levels = put_list(list, key);
    for (int level = 0; level < ragged->depth; level++) {
        ts_level_statistics lengths;
        if (ts_level_measure(ragged, level, &lengths, error))
            return TS_FAILED;
        add(list, levels,
            json_pack("{si ss sI sI sf sI sI}", "level", level, "form", ts_level_form_name(ragged->level[level].form),
                      "sequences", (json_int_t)lengths.count, "shortest", (json_int_t)lengths.shortest, "mean",
                      (double)lengths.total / (double)ts_max(lengths.count, 1), "longest", (json_int_t)lengths.longest,
                      "empty", (json_int_t)lengths.empty));
    }
    return TS_OK;
}

static ts_status ragged_facts(inventory *list, const ts_node *node, ts_error *error)
{
    ts_ragged ragged = {0};
    const bool failed = ts_ragged_open(&ragged, node, error) || put_levels(list, "levels", &ragged, error);
    if (!failed) {
        put(list, "shape", integers(list, ragged.values.shape, ragged.values.rank));
        put(list, "dtype", json_string(ts_type_name(ragged.values.type)));
    }
    ts_ragged_close(&ragged);
    return failed ? TS_FAILED : TS_OK;
}

/* The levels that a job carried over its rows, if any. */
static ts_status put_carried_levels(inventory *list, const ts_node *node, const char *rows, ts_error *error)
{
    if (!ts_has_levels(node) || !ts_node_has(node, rows))
        return TS_OK;
    ts_ragged ragged = {0};
    const bool failed = ts_ragged_open_over(&ragged, node, rows, error) || put_levels(list, "levels", &ragged, error);
    ts_ragged_close(&ragged);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status events_facts(inventory *list, const ts_node *node, ts_error *error)
{
    ts_events events = {0};
    const bool failed = ts_events_open(&events, node, error) || put_levels(list, "levels", &events.ragged, error);
    if (!failed) {
        put_integer(list, "events", events.ragged.values.count);
        put_integer(list, "users", ts_ragged_count(&events.ragged, 0));
        if (events.item_ids.storage)
            put_integer(list, "items", events.item_ids.count);
    }
    ts_events_close(&events);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status put_member_levels(inventory *list, const ts_node *node, const char *name, ts_error *error)
{
    ts_node member = {0};
    ts_ragged ragged = {0};
    const bool failed = ts_node_open(&member, node, name, error) || ts_ragged_open(&ragged, &member, error) ||
                        put_levels(list, name, &ragged, error);
    if (!failed)
        put_integer(list, "examples", ts_ragged_count(&ragged, 0));
    ts_ragged_close(&ragged);
    ts_node_close(&member);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status examples_facts(inventory *list, const ts_node *node, ts_error *error)
{
    if (put_member_levels(list, node, "history", error))
        return TS_FAILED;
    return ts_node_has(node, "truth") ? put_member_levels(list, node, "truth", error) : TS_OK;
}

static ts_status samples_facts(inventory *list, const ts_node *node, ts_error *error)
{
    static const char *const settings[] = {"seed", "epoch", "first_position", "tree_fingerprint"};
    int64_t negatives[TS_MAX_LAYERS];
    int layers = 0;
    ts_node out = {0};
    const bool failed = ts_node_open(&out, node, "out", error) || dataset_facts(list, &out, error);
    ts_node_close(&out);
    if (failed || (ts_attribute_exists(node, "negatives") &&
                   ts_attribute_integers(node, "negatives", negatives, TS_MAX_LAYERS, &layers, error)))
        return TS_FAILED;
    put(list, "negatives", integers(list, negatives, layers));
    for (int i = 0; i < TS_COUNT(settings); i++) {
        int64_t value = 0;
        if (ts_attribute_integer(node, settings[i], &value, error))
            return TS_FAILED;
        /* A seed may be past Jansson's integers. */
        if (ts_attribute_exists(node, settings[i]))
            put(list, settings[i], value < 0 ? json_sprintf("%" PRIu64, (uint64_t)value) : json_integer(value));
    }
    return put_carried_levels(list, node, "out", error);
}

static ts_status table_facts(inventory *list, const ts_node *node, ts_error *error)
{
    ts_table_file table = {0};
    const ts_status status = ts_table_open_node(&table, node, error);
    if (status == TS_OK) {
        put_integer(list, "rows", table.is.rows);
        put_integer(list, "dim", table.is.dim);
        put_integer(list, "bits", table.is.bits);
        if (table.mapped)
            put_integer(list, "original_rows", table.mapping.count);
    }
    ts_table_close(&table);
    return status;
}

static bool is_result(const ts_node *node)
{
    return !ts_node_is_dataset(node) && ts_attribute_exists(node, "treeslice_kind");
}

/* Any other output of ours says its own kind. */
static ts_status result_facts(inventory *list, const ts_node *node, ts_error *error)
{
    ts_buffer kind = {0};
    const ts_status status = ts_attribute_text(node, "treeslice_kind", &kind, error);
    if (status == TS_OK)
        put(list, "kind", text(kind.data));
    ts_buffer_free(&kind);
    return status ? status : put_carried_levels(list, node, "out", error);
}

static bool is_other_dataset(const ts_node *node)
{
    return ts_node_is_dataset(node) && !ts_node_outline(node).numeric;
}

/* The first that fits is taken. */
static const struct {
    const char *name;
    ts_recogniser *fits;
    ts_status (*facts)(inventory *list, const ts_node *node, ts_error *error);
} kinds[] = {
    {"dataset", is_other_dataset, dataset_facts}, {"tree", ts_is_tree, tree_facts},
    {"samples", ts_is_samples, samples_facts},    {"examples", ts_is_examples, examples_facts},
    {"events", ts_is_events, events_facts},       {"tensor", ts_is_tensor, tensor_facts},
    {"bags", ts_is_bags, ragged_facts},           {"ragged", ts_is_ragged, ragged_facts},
    {"table", ts_is_table_group, table_facts},    {"result", is_result, result_facts},
};

typedef struct {
    inventory *list;
    json_t *datasets;
    size_t skip; /* the length of the object's own name */
} members;

static ts_status add_dataset(const ts_node *node, void *context, bool *descend, ts_error *error)
{
    (void)error;
    const members *group = context;
    *descend = !ts_node_is_dataset(node);
    if (*descend)
        return TS_OK;
    const ts_outline outline = ts_node_outline(node);
    const char *name = node->name + group->skip;
    add(group->list, group->datasets,
        json_pack("{so ss so}", "dataset", text(name + (*name == '/')), "dtype", outline.type_name, "shape",
                  integers(group->list, outline.shape, outline.rank)));
    return TS_OK;
}

static void begin_object(inventory *list, const char *path, const char *kind)
{
    add(list, list->objects, json_pack("{so ss}", "path", text(path), "kind", kind));
    list->object = json_array_get(list->objects, json_array_size(list->objects) - 1);
}

static ts_status visit(const ts_node *node, void *context, bool *descend, ts_error *error)
{
    inventory *list = context;
    const bool owned = *list->owner && strncmp(ts_node_path(node), list->owner, strlen(list->owner)) == 0;
    if (owned && ts_node_is_dataset(node))
        return TS_OK;
    int kind = 0;
    while (kind < TS_COUNT(kinds) && !kinds[kind].fits(node))
        kind++;
    if (kind == TS_COUNT(kinds) || ts_is_biom_table(node))
        return TS_OK;
    /* An object may have others in groups of its own, but the groups of examples are their parts. */
    *descend = kinds[kind].fits != ts_is_examples;
    if (!owned)
        snprintf(list->owner, sizeof list->owner, "%s%s", ts_node_path(node), ts_node_path(node)[1] ? "/" : "");
    begin_object(list, ts_node_path(node), kinds[kind].name);
    if (ts_node_check_format(node, error) || kinds[kind].facts(list, node, error)) {
        put(list, "error", text(error->message));
        if (list->first_failure.status == TS_OK)
            list->first_failure = *error;
        return TS_OK;
    }
    if (ts_node_is_dataset(node))
        return TS_OK;
    members group = {list, put_list(list, "datasets"), strlen(node->name)};
    return ts_node_walk(node, add_dataset, &group, error);
}

static ts_status describe_hdf5(inventory *list, const char *input, ts_error *error)
{
    ts_node node = {0};
    const bool failed = ts_node_open_input(&node, input, error) || ts_node_walk(&node, visit, list, error);
    ts_node_close(&node);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status describe_tree(inventory *list, const char *input, ts_error *error)
{
    ts_buffer block = {0};
    const ts_status status = ts_tree_read(&block, input, 0, error);
    if (status == TS_OK) {
        begin_object(list, input, "tree");
        put_tree(list, &block);
    }
    ts_buffer_free(&block);
    return status;
}

static ts_status describe_npy(inventory *list, const char *input, ts_error *error)
{
    ts_npy npy;
    ts_array array = {0};
    const ts_status status = ts_npy_open(&npy, &array, input, error);
    if (status == TS_OK) {
        ts_tensor_shape is = {.format = TS_DENSE, .rank = npy.rank, .nnz = npy.count, .value_type = npy.type};
        memcpy(is.shape, npy.shape, sizeof is.shape);
        begin_object(list, input, "tensor");
        put_tensor(list, &is, "npy");
    }
    ts_array_close(&array);
    return status;
}

ts_status ts_inventory(json_t *objects, const char *input, ts_format assumed, ts_error *error)
{
    inventory list = {.objects = objects, .assumed = assumed};
    const bool other = !ts_input_is_hdf5(input);
    if ((other && ts_is_exported_tree(input) ? describe_tree
         : other && ts_is_npy(input)         ? describe_npy
                                             : describe_hdf5)(&list, input, error))
        return TS_FAILED;
    if (list.short_of_memory)
        return ts_fail(error, "%s: out of memory while describing it", input);
    *error = list.first_failure;
    return error->status;
}
