/* Which checks a node gets. */
#include "app/jobs/verify/checks.h"

#include "io/array/ids.h"
#include "io/embedding/table.h"
#include "io/hdf5/attribute.h"
#include "io/ragged/events.h"
#include "io/tensor/h5ad.h"
#include "io/tensor/tensor.h"
#include "io/tree/hdf5.h"
#include "io/tree/tree_file.h"

#include <stdio.h>

static ts_status verify_tree(const ts_node *node, ts_error *error)
{
    ts_buffer block = {0};
    const ts_status status = ts_tree_read_hdf5(&block, node, TS_TREE_EVERYTHING, error);
    ts_buffer_free(&block);
    return status;
}

static ts_status verify_table(const ts_node *node, ts_error *error)
{
    ts_table_file table = {0};
    ts_buffer mapping = {0};
    const bool failed = ts_table_open_node(&table, node, error) ||
                        (table.mapped && ts_mapping_load(&table.mapping, table.spec.rows, &mapping, error));
    ts_buffer_free(&mapping);
    ts_table_close(&table);
    return failed ? TS_FAILED : TS_OK;
}

/* Any dataset would pass for a dense tensor, and has no structure to check. */
static bool is_tensor(const ts_node *node)
{
    return ts_attribute_is(node, "treeslice_kind", "tensor") ? ts_is_tensor(node) : ts_is_sparse_tensor(node);
}

static bool is_pooled(const ts_node *node)
{
    return ts_node_has(node, "out") && ts_attribute_is(node, "treeslice_kind", "pooled");
}

static ts_status verify_pooled(const ts_node *node, ts_error *error)
{
    return ts_verify_carried_levels(node, "out", error);
}

static bool is_children(const ts_node *node)
{
    return ts_node_has(node, "children") && ts_node_has(node, "leaf_mask");
}

static ts_status verify_children(const ts_node *node, ts_error *error)
{
    return ts_verify_carried_levels(node, "children", error);
}

static ts_status verify_numberings(const ts_node *node, ts_error *error)
{
    ts_status status = TS_OK;
    for (int i = 0; i < TS_ID_NOUNS && status == TS_OK; i++) {
        ts_ids ids = {0};
        char attribute[32];
        snprintf(attribute, sizeof attribute, "%s_numbering", ts_id_nouns[i]);
        if (ts_attribute_exists(node, attribute) &&
            (ts_ids_open(&ids, node, ts_id_nouns[i], error) || ts_ids_load(&ids, error)))
            status = TS_FAILED;
        else if (ts_numbering_check(&ids.numbering, &ids.names, error))
            status = ts_error_at(error, "%s: %s", node->name, attribute);
        ts_ids_close(&ids);
    }
    return status;
}

typedef struct {
    const char *name; /* as in `treeslice_kind` */
    ts_node_predicate *fits;
    ts_status (*check)(const ts_node *node, ts_error *error); /* NULL for samples, which take the tree */
} object_kind;

/* A node is of the first kind that fits. */
static const object_kind kinds[] = {
    {"samples", ts_is_samples, NULL},
    {"tree", ts_is_tree, verify_tree},
    {"examples", ts_is_examples, ts_verify_examples},
    {"events", ts_is_events, ts_verify_events},
    {"tensor", is_tensor, ts_verify_tensor},
    {"bags", ts_is_bags, ts_verify_ragged},
    {"ragged", ts_is_ragged, ts_verify_ragged},
    {"table", ts_is_table_group, verify_table},
    {"pooled", is_pooled, verify_pooled},
    {"children", is_children, verify_children},
};

ts_status ts_verify_object(const ts_node *node, const ts_tree *tree, const char **kind, ts_error *error)
{
    if (ts_h5ad_check_whole(node, error) || verify_numberings(node, error))
        return TS_FAILED;
    const object_kind *found = NULL;
    for (const object_kind *each = kinds; each < kinds + TS_COUNT(kinds); each++)
        if (each->fits(node))
            found = found ? found : each;
        else if (ts_attribute_is(node, "treeslice_kind", each->name))
            return ts_fail(error, "%s: its treeslice_kind is %s, but it lacks a dataset or attribute of that kind",
                           node->name, each->name);
    *kind = found ? found->name : NULL;
    if (!found)
        return TS_OK;
    return found->check ? found->check(node, error) : ts_verify_samples(node, tree, error);
}
