/* What the system tests of `tree insert` and `tree reassign` cannot reach. */
#include "check.h"
#include "core/algo/random.h"
#include "core/algo/vector.h"
#include "core/tree/insert.h"
#include "core/tree/reassign.h"

#include <math.h>

enum { DIM = 5, FIRST_ID = 1000 };

typedef struct {
    ts_item_table items; /* of which the tree has the first half */
    ts_buffer tree_block, topology_block, result;
    ts_tree tree;
    ts_topology topology;
    int64_t calls, pairs;
} fixture;

static ts_status make_items(ts_item_table *table, int64_t count, ts_error *error)
{
    *table = (ts_item_table){.items = count, .dim = DIM};
    if (ts_buffer_resize(&table->ids, count, sizeof(int64_t), error) ||
        ts_buffer_resize(&table->vectors, count * DIM, sizeof(float), error))
        return TS_FAILED;
    ts_random random = ts_random_at(1, 0, 0);
    for (int64_t i = 0; i < count * DIM; i++) {
        ((int64_t *)table->ids.data)[i / DIM] = FIRST_ID + i / DIM;
        ((float *)table->vectors.data)[i] = (float)ts_random_unit(&random) - 0.3F;
    }
    return TS_OK;
}

static ts_status set_up(fixture *made, int64_t items, ts_error *error)
{
    double spread[TS_MAX_BALANCED_LAYERS + 1];
    const ts_build_options options = {TS_BY_CATEGORY, {(const int64_t[]){3, 2}, 2}};
    const bool failed = make_items(&made->items, items, error) ||
                        ts_tree_build(&made->tree_block, &made->items, &options, spread, error);
    ts_item_table_free(&made->items);
    if (failed)
        return TS_FAILED;
    made->tree = ts_tree_view(&made->tree_block);
    if (make_items(&made->items, 2 * items, error) || ts_topology_pack(&made->topology_block, &made->tree, error))
        return TS_FAILED;
    made->topology = ts_topology_view(&made->topology_block, &made->tree);
    return TS_OK;
}

static void tear_down(fixture *made)
{
    ts_item_table_free(&made->items);
    ts_buffer_free(&made->tree_block);
    ts_buffer_free(&made->topology_block);
    ts_buffer_free(&made->result);
}

static ts_status reassign(fixture *made, ts_item_scorer *score, ts_reassignment *result, ts_error *error)
{
    ts_item_table queries = made->items;
    queries.items = made->tree.items;
    const ts_reassign_options options = {score ? NULL : &queries, score, made};
    return ts_tree_reassign(&made->result, result, &made->tree, &made->topology, &options, error);
}

static ts_status inner_products(void *context, const int64_t *items, const int64_t *nodes, int64_t count, float *scores,
                                ts_error *error)
{
    (void)error;
    fixture *made = context;
    for (int64_t i = 0; i < count; i++)
        scores[i] = ts_dot((float *)made->items.vectors.data + (items[i] - FIRST_ID) * DIM,
                           made->tree.embeddings + nodes[i] * DIM, DIM);
    made->calls++;
    made->pairs += count;
    return TS_OK;
}

TS_TEST(changes, a_function_reassigns_as_the_queries_do_and_gets_large_blocks)
{
    fixture made = {0};
    ts_error error;
    ts_reassignment expected, result;
    TS_ASSERT_OK(set_up(&made, 5000, &error), error);
    TS_ASSERT_OK(reassign(&made, NULL, &expected, &error), error);
    const uint32_t fingerprint = ts_tree_view(&made.result).fingerprint;
    TS_ASSERT_OK(reassign(&made, inner_products, &result, &error), error);
    CU_ASSERT_EQUAL(ts_tree_view(&made.result).fingerprint, fingerprint);
    CU_ASSERT(result.moved == expected.moved && result.after == expected.after && result.after > result.before);
    CU_ASSERT(made.pairs / made.calls > 2000);
    tear_down(&made);
}

static ts_status not_a_number(void *context, const int64_t *items, const int64_t *nodes, int64_t count, float *scores,
                              ts_error *error)
{
    inner_products(context, items, nodes, count, scores, error);
    scores[count - 1] = NAN;
    return TS_OK;
}

static ts_status give_up(void *context, const int64_t *items, const int64_t *nodes, int64_t count, float *scores,
                         ts_error *error)
{
    inner_products(context, items, nodes, count, scores, error);
    return ts_invalid(error, "the model gave up");
}

TS_TEST(changes, a_function_that_fails_ends_the_reassignment)
{
    fixture made = {0};
    ts_error error;
    ts_reassignment result;
    TS_ASSERT_OK(set_up(&made, 20, &error), error);
    TS_ASSERT_FAILS(reassign(&made, not_a_number, &result, &error), error, "item 1019 on the path to node");
    CU_ASSERT_EQUAL(reassign(&made, give_up, &result, &error), TS_INVALID);
    CU_ASSERT_EQUAL(made.calls, 2);
    tear_down(&made);
}

static ts_status change_a_tree(void *context, ts_error *error)
{
    (void)context;
    fixture made = {0};
    ts_reassignment result;
    bool failed = set_up(&made, 20, error) || reassign(&made, NULL, &result, error);
    for (ts_tree_method method = TS_BY_CATEGORY; !failed && method <= TS_BY_KMEANS; method++) {
        ts_insertion insertion = {0};
        failed =
            ts_tree_insert(&insertion, &made.tree, &made.topology, &made.items, &(ts_insert_options){method}, error);
        ts_insertion_free(&insertion);
    }
    tear_down(&made);
    return failed ? TS_FAILED : TS_OK;
}

TS_TEST(changes, each_failed_allocation_is_reported)
{
    ts_test_each_allocation(change_a_tree, NULL);
}
