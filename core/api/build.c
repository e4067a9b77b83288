/* The public functions that make a tree of items, or of another tree. */
#include "core/tree/build.h"
#include "core/api/tree.h"
#include "core/tree/insert.h"
#include "core/tree/reassign.h"

#include <stdio.h>
#include <string.h>

static ts_status copy_column(ts_buffer *to, const void *from, int64_t count, int64_t width, ts_error *error)
{
    return from ? ts_buffer_append(to, from, ts_size_multiply(count, width), error) : TS_OK;
}

/* The copy is what gets checked, so the caller's other threads cannot spoil it afterwards. */
static ts_status copy_items(ts_item_table *table, const char *name, const treeslice_items *items, ts_error *error)
{
    snprintf(table->name, sizeof table->name, "%s", name);
    table->items = items->count;
    table->dim = items->vectors ? items->dim : 0;
    const bool failed =
        ts_api_check_range("the number of items", items->count, 0, INT32_MAX, error) ||
        (items->vectors && ts_api_check_range("the vectors' length", items->dim, 1, INT32_MAX, error)) ||
        copy_column(&table->ids, items->ids, items->count, sizeof(int64_t), error) ||
        copy_column(&table->categories, items->categories, items->count, sizeof(int64_t), error) ||
        copy_column(&table->counts, items->counts, items->count, sizeof(double), error) ||
        copy_column(&table->vectors, items->vectors, items->count * table->dim, sizeof(float), error);
    return failed ? error->status : ts_item_table_check(table, error);
}

static ts_status copy_grouped(ts_item_table *table, const treeslice_items *items, treeslice_grouping grouping,
                              ts_error *error)
{
    if (grouping == TREESLICE_BY_VECTOR && !items->vectors)
        return ts_invalid(error, "the items have no vectors to be grouped by");
    return copy_items(table, items->vectors ? "vectors" : "items", items, error);
}

static ts_tree_method method_of(treeslice_grouping grouping)
{
    return grouping == TREESLICE_BY_VECTOR ? TS_BY_KMEANS : TS_BY_CATEGORY;
}

treeslice_status treeslice_items_count(const treeslice_items *items, const treeslice_items *source, double *counts,
                                       treeslice_error *error)
{
    ts_error cause;
    ts_item_table wanted = {0}, known = {0};
    const bool failed = copy_items(&wanted, "ids", items, &cause) || copy_items(&known, "counts", source, &cause) ||
                        ts_item_table_take_counts(&wanted, &known, &cause);
    if (!failed)
        memcpy(counts, wanted.counts.data, (size_t)wanted.items * sizeof *counts);
    ts_item_table_free(&wanted);
    ts_item_table_free(&known);
    return ts_api_finish(failed, &cause, error);
}

treeslice_status treeslice_tree_build(treeslice_tree **tree, const treeslice_items *items, treeslice_grouping grouping,
                                      const int64_t *branch, int64_t branch_count, treeslice_error *error)
{
    ts_error cause;
    ts_item_table table = {0};
    ts_buffer block = {0};
    double spread[TS_MAX_BALANCED_LAYERS + 1];
    const ts_build_options options = {method_of(grouping), {branch, branch_count}, ts_isa_best()};
    *tree = NULL;
    bool failed = ts_api_check_range("the length of branch", branch_count, 1, TS_MAX_LAYERS, &cause);
    for (int64_t i = 0; i < branch_count && !failed; i++)
        failed = ts_api_check_range("branch", branch[i], 2, TS_MAX_BRANCH, &cause);
    failed = failed || copy_grouped(&table, items, grouping, &cause) ||
             ts_tree_build(&block, &table, &options, spread, &cause) ||
             ts_api_tree_adopt(tree, &block, items->vectors ? spread : NULL, &cause);
    ts_item_table_free(&table);
    ts_buffer_free(&block);
    return ts_api_finish(failed, &cause, error);
}

treeslice_status treeslice_tree_insert(treeslice_tree **grown, const treeslice_tree *tree, const treeslice_items *items,
                                       treeslice_grouping grouping, int64_t max_children, bool reweight,
                                       int64_t *start_rows, treeslice_insertion *result, treeslice_error *error)
{
    ts_error cause;
    ts_item_table table = {0};
    ts_insertion insertion = {0};
    ts_topology topology;
    const ts_insert_options options = {method_of(grouping), max_children, reweight};
    *grown = NULL;
    const bool failed = ts_api_check_range("max_children", max_children, 0, TS_MAX_BRANCH, &cause) ||
                        copy_grouped(&table, items, grouping, &cause) || ts_api_topology(tree, &topology, &cause) ||
                        ts_tree_insert(&insertion, &tree->view, &topology, &table, &options, &cause) ||
                        ts_api_tree_adopt(grown, &insertion.block, NULL, &cause);
    if (!failed && insertion.added > 0)
        memcpy(start_rows, insertion.start_rows.data, (size_t)insertion.added * sizeof *start_rows);
    *result = (treeslice_insertion){insertion.added, insertion.unrelated, insertion.drift};
    ts_item_table_free(&table);
    ts_insertion_free(&insertion);
    return ts_api_finish(failed, &cause, error);
}

treeslice_status treeslice_tree_reassign(treeslice_tree **learnt, const treeslice_tree *tree,
                                         const treeslice_items *queries, treeslice_score_function *score, void *context,
                                         int64_t gap, treeslice_reassignment *result, treeslice_error *error)
{
    ts_error cause;
    ts_item_table table = {0};
    ts_buffer block = {0};
    ts_topology topology;
    ts_reassignment done = {0};
    ts_api_scorer scorer = {score, context};
    const ts_reassign_options options = {queries ? &table : NULL, score ? ts_api_score : NULL, &scorer, gap};
    *learnt = NULL;
    const bool failed = (!queries == !score && ts_invalid(&cause, "give either queries or a scoring function")) ||
                        ts_api_check_range("gap", gap, 0, TS_MAX_LAYERS, &cause) ||
                        (queries && (copy_grouped(&table, queries, TREESLICE_BY_VECTOR, &cause) ||
                                     ts_api_check_embeddings(tree, &cause))) ||
                        ts_api_topology(tree, &topology, &cause) ||
                        ts_tree_reassign(&block, &done, &tree->view, &topology, &options, &cause) ||
                        ts_api_tree_adopt(learnt, &block, NULL, &cause);
    *result = (treeslice_reassignment){done.before, done.after, done.moved};
    ts_item_table_free(&table);
    ts_buffer_free(&block);
    return ts_api_finish(failed, &cause, error);
}
