/* What `info` says of each kind of object. */
#include "app/jobs/info/facts.h"

#include "io/embedding/table.h"
#include "io/hdf5/attribute.h"
#include "io/ragged/events.h"
#include "io/tree/hdf5.h"
#include "io/tree/tree_file.h"

#include <inttypes.h>

void ts_put_tensor(ts_listing *list, const ts_tensor_spec *spec, const char *layout)
{
    ts_put(list, "format", json_string(ts_format_name(spec->format)));
    ts_put(list, "shape", ts_json_integers(list, spec->shape, spec->rank));
    ts_put(list, "dtype", json_string(ts_type_name(spec->value_type)));
    ts_put_integer(list, "nnz", spec->nnz);
    ts_put_integer(list, "sparse_dim", spec->sparse_dim);
    ts_put_integer(list, "dense_dim", ts_dense_dim(spec));
    ts_put(list, "layout", json_string(layout));
}

static ts_status tensor_facts(ts_listing *list, const ts_node *node, ts_error *error)
{
    ts_tensor tensor = {.assumed = list->assumed};
    const ts_status status = ts_tensor_open(&tensor, node, error);
    if (status == TS_OK)
        ts_put_tensor(list, &tensor.spec, tensor.origin);
    if (status == TS_OK && tensor.spec.format == TS_COO && tensor.layout == TS_PLAIN && tensor.coalesced >= 0)
        ts_put(list, "coalesced", json_boolean(tensor.coalesced));
    if (status == TS_OK && tensor.has_fill)
        ts_put(list, "has_fill_value", json_true());
    ts_tensor_close(&tensor);
    return status;
}

static ts_status dataset_facts(ts_listing *list, const ts_node *node, ts_error *error)
{
    (void)error;
    const ts_dataset_info dataset = ts_node_dataset_info(node);
    ts_put(list, "shape", ts_json_integers(list, dataset.shape, dataset.rank));
    ts_put(list, "dtype", json_string(dataset.type_name));
    return TS_OK;
}

void ts_put_tree(ts_listing *list, const ts_buffer *block)
{
    const ts_tree tree = ts_tree_view(block);
    ts_put_integer(list, "items", tree.items);
    ts_put_integer(list, "nodes", tree.nodes);
    ts_put_integer(list, "root_id", tree.root_id);
    if (tree.branch > 0)
        ts_put_integer(list, "branch", tree.branch);
    ts_put_integer(list, "tree_fingerprint", tree.fingerprint);
    json_t *layers = ts_put_list(list, "layers");
    for (int layer = 0; layer < tree.layers; layer++) {
        json_int_t weightless = 0;
        for (int64_t node = 1 + tree.layer_offset[layer]; tree.weights && node <= tree.layer_offset[layer + 1]; node++)
            weightless += tree.weights[node] == 0;
        ts_json_add(list, layers,
                    json_pack("{si sI so*}", "layer", layer + 1, "nodes", (json_int_t)ts_tree_layer_size(&tree, layer),
                              "without_weight", tree.weights ? json_integer(weightless) : NULL));
    }
}

static ts_status tree_facts(ts_listing *list, const ts_node *node, ts_error *error)
{
    ts_buffer block = {0};
    const ts_status status = ts_tree_read_hdf5(&block, node, TS_TREE_WEIGHTS, error);
    if (status == TS_OK)
        ts_put_tree(list, &block);
    ts_buffer_free(&block);
    return status;
}

static ts_status put_levels(ts_listing *list, const char *key, const ts_ragged *ragged, ts_error *error)
{
    json_t *levels = ts_put_list(list, key);
    for (int level = 0; level < ragged->depth; level++) {
        ts_level_statistics lengths;
        if (ts_level_measure(ragged, level, &lengths, error))
            return TS_FAILED;
        ts_json_add(list, levels,
                    json_pack("{si ss sI sI sf sI sI}", "level", level, "form",
                              ts_level_form_name(ragged->level[level].form), "sequences", (json_int_t)lengths.count,
                              "shortest", (json_int_t)lengths.shortest, "mean",
                              (double)lengths.total / (double)ts_max(lengths.count, 1), "longest",
                              (json_int_t)lengths.longest, "empty", (json_int_t)lengths.empty));
    }
    return TS_OK;
}

static ts_status ragged_facts(ts_listing *list, const ts_node *node, ts_error *error)
{
    ts_ragged ragged = {0};
    const bool failed = ts_ragged_open(&ragged, node, error) || put_levels(list, "levels", &ragged, error);
    if (!failed) {
        ts_put(list, "shape", ts_json_integers(list, ragged.values.shape, ragged.values.rank));
        ts_put(list, "dtype", json_string(ts_type_name(ragged.values.type)));
    }
    ts_ragged_close(&ragged);
    return failed ? TS_FAILED : TS_OK;
}

/* The levels that a job carried over its rows, if any. */
static ts_status put_carried_levels(ts_listing *list, const ts_node *node, const char *rows, ts_error *error)
{
    if (!ts_has_levels(node) || !ts_node_has(node, rows))
        return TS_OK;
    ts_ragged ragged = {0};
    const bool failed = ts_ragged_open_over(&ragged, node, rows, error) || put_levels(list, "levels", &ragged, error);
    ts_ragged_close(&ragged);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status events_facts(ts_listing *list, const ts_node *node, ts_error *error)
{
    ts_events events = {0};
    const bool failed = ts_events_open(&events, node, error) || put_levels(list, "levels", &events.ragged, error);
    if (!failed) {
        ts_put_integer(list, "events", events.ragged.values.count);
        ts_put_integer(list, "users", ts_ragged_count(&events.ragged, 0));
        if (events.item_ids.storage)
            ts_put_integer(list, "items", events.item_ids.count);
    }
    ts_events_close(&events);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status put_member_levels(ts_listing *list, const ts_node *node, const char *name, ts_error *error)
{
    ts_node member = {0};
    ts_ragged ragged = {0};
    const bool failed = ts_node_open(&member, node, name, error) || ts_ragged_open(&ragged, &member, error) ||
                        put_levels(list, name, &ragged, error);
    if (!failed)
        ts_put_integer(list, "examples", ts_ragged_count(&ragged, 0));
    ts_ragged_close(&ragged);
    ts_node_close(&member);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status examples_facts(ts_listing *list, const ts_node *node, ts_error *error)
{
    if (put_member_levels(list, node, "history", error) ||
        (ts_node_has(node, "truth") && put_member_levels(list, node, "truth", error)))
        return TS_FAILED;
    return ts_node_has(node, "seen") ? put_member_levels(list, node, "seen", error) : TS_OK;
}

static ts_status samples_facts(ts_listing *list, const ts_node *node, ts_error *error)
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
    ts_put(list, "negatives", ts_json_integers(list, negatives, layers));
    for (int i = 0; i < TS_COUNT(settings); i++) {
        int64_t value = 0;
        if (ts_attribute_integer(node, settings[i], &value, error))
            return TS_FAILED;
        /* A seed may be past Jansson's integers. */
        if (ts_attribute_exists(node, settings[i]))
            ts_put(list, settings[i], value < 0 ? json_sprintf("%" PRIu64, (uint64_t)value) : json_integer(value));
    }
    return put_carried_levels(list, node, "out", error);
}

static ts_status table_facts(ts_listing *list, const ts_node *node, ts_error *error)
{
    ts_table_file table = {0};
    const ts_status status = ts_table_open_node(&table, node, error);
    if (status == TS_OK) {
        ts_put_integer(list, "rows", table.spec.rows);
        ts_put_integer(list, "dim", table.spec.dim);
        ts_put_integer(list, "bits", table.spec.bits);
        if (table.mapped)
            ts_put_integer(list, "original_rows", table.mapping.count);
    }
    ts_table_close(&table);
    return status;
}

static bool is_result(const ts_node *node)
{
    return !ts_node_is_dataset(node) && ts_attribute_exists(node, "treeslice_kind");
}

/* Any other output of ours says its own kind. */
static ts_status result_facts(ts_listing *list, const ts_node *node, ts_error *error)
{
    ts_buffer kind = {0};
    const ts_status status = ts_attribute_text(node, "treeslice_kind", &kind, error);
    if (status == TS_OK)
        ts_put(list, "kind", ts_json_text(kind.data));
    ts_buffer_free(&kind);
    return status ? status : put_carried_levels(list, node, "out", error);
}

static bool is_other_dataset(const ts_node *node)
{
    return ts_node_is_dataset(node) && !ts_node_dataset_info(node).numeric;
}

/* The first that fits is taken. */
static const ts_listed_kind kinds[] = {
    {"dataset", is_other_dataset, dataset_facts}, {"tree", ts_is_tree, tree_facts},
    {"samples", ts_is_samples, samples_facts},    {"examples", ts_is_examples, examples_facts},
    {"events", ts_is_events, events_facts},       {"tensor", ts_is_tensor, tensor_facts},
    {"bags", ts_is_bags, ragged_facts},           {"ragged", ts_is_ragged, ragged_facts},
    {"table", ts_is_table_group, table_facts},    {"result", is_result, result_facts},
};

const ts_listed_kind *ts_listed_kind_of(const ts_node *node)
{
    for (const ts_listed_kind *kind = kinds; kind < kinds + TS_COUNT(kinds); kind++)
        if (kind->fits(node))
            return kind;
    return NULL;
}
