/* Search with exclusions and by a scoring function, on uneven trees, against a plain beam search over the paths. */
#include "check.h"
#include "core/algo/random.h"
#include "core/tree/beam.h"

#include <math.h>
#include <stdlib.h>

enum { LAYERS = 4, ITEMS = 60, NODES = LAYERS * ITEMS, QUERIES = 5, MOST_TOP = 20, FIRST_ITEM = 100 };

/* A node's id is its number. Its embedding has its score for each query, so a query is a row of the identity. */
typedef struct {
    int64_t travel[ITEMS][LAYERS], ids[NODES], layer_offset[LAYERS + 1], item_ids[ITEMS];
    int64_t parent[1 + NODES], leaf[ITEMS];
    float scores[1 + NODES][QUERIES];
    bool excluded[QUERIES][ITEMS];
    int64_t excluded_offsets[QUERIES + 1], excluded_items[QUERIES * (2 * ITEMS + 1)];
    int64_t calls;
    ts_buffer tree_block, topology_block;
    ts_tree tree;
    ts_topology topology;
} fixture;

/* Consecutive items share a node by chance. Some paths end early, though never the first, so no layer is empty. */
static void draw_paths(fixture *made, ts_random *random)
{
    int64_t nodes = 0;
    for (int layer = 0; layer < LAYERS; layer++) {
        for (int64_t row = 0; row < ITEMS; row++) {
            const int64_t above = layer ? made->travel[row][layer - 1] : 0;
            if (made->leaf[row])
                continue;
            const bool ends = layer == LAYERS - 1 || (row > 0 && ts_random_below(random, 12) == 0);
            const bool joins = !ends && row > 0 && !made->leaf[row - 1] && made->parent[nodes] == above &&
                               ts_random_below(random, 6 - layer) > 0;
            nodes += !joins;
            made->ids[nodes - 1] = made->travel[row][layer] = nodes;
            made->parent[nodes] = above;
            made->leaf[row] = ends ? nodes : 0;
        }
        made->layer_offset[layer + 1] = nodes;
    }
}

/* From none of the items to all, with repeats and an id that the tree lacks. */
static void draw_exclusions(fixture *made, ts_random *random)
{
    int64_t count = 0;
    for (int query = 0; query < QUERIES; query++) {
        made->excluded_items[count++] = -1;
        for (int64_t row = ITEMS - 1; row >= 0; row--) {
            made->excluded[query][row] = ts_random_unit(random) < sqrt(query / (QUERIES - 1.0));
            for (int64_t times = 1 + ts_random_below(random, 2); made->excluded[query][row] && times > 0; times--)
                made->excluded_items[count++] = FIRST_ITEM + row;
        }
        made->excluded_offsets[query + 1] = count;
    }
}

static ts_status set_up(fixture *made, uint64_t seed, ts_error *error)
{
    ts_random random = ts_random_at(seed, 0, 0);
    draw_paths(made, &random);
    draw_exclusions(made, &random);
    for (int64_t row = 0; row < ITEMS; row++)
        made->item_ids[row] = FIRST_ITEM + row;
    for (int64_t node = 0; node <= NODES; node++)
        for (int query = 0; query < QUERIES; query++)
            made->scores[node][query] = (float)ts_random_below(&random, 9) - 4;
    const ts_tree_arrays arrays = {.layers = LAYERS,
                                   .items = ITEMS,
                                   .layer_offset = made->layer_offset,
                                   .layer = {made->ids, made->layer_offset[LAYERS], sizeof(int64_t)},
                                   .travel = {made->travel, (int64_t)ITEMS * LAYERS, sizeof(int64_t)},
                                   .item_ids = made->item_ids};
    if (ts_tree_pack(&made->tree_block, &arrays, error))
        return TS_FAILED;
    made->tree = ts_tree_view(&made->tree_block);
    made->tree.embeddings = made->scores[0];
    made->tree.dim = QUERIES;
    if (ts_topology_pack(&made->topology_block, &made->tree, error))
        return TS_FAILED;
    made->topology = ts_topology_view(&made->topology_block, &made->tree);
    return TS_OK;
}

static void tear_down(fixture *made)
{
    ts_buffer_free(&made->tree_block);
    ts_buffer_free(&made->topology_block);
}

static ts_search search_of(const fixture *made, int64_t beam, int64_t top)
{
    return (ts_search){
        &made->tree, &made->topology, TS_INNER_PRODUCT, beam, top, {made->excluded_offsets, made->excluded_items}};
}

static ts_status look_up(void *context, const int64_t *queries, const int64_t *nodes, int64_t count, float *scores,
                         ts_error *error)
{
    (void)error;
    fixture *made = context;
    made->calls++;
    for (int64_t i = 0; i < count; i++)
        scores[i] = made->scores[nodes[i]][queries[i]];
    return TS_OK;
}

/* The best of the rows that are `open`, by the score of their nodes; -1 if there is none. */
static int64_t best_row(const fixture *made, int query, const bool *open, int layer)
{
    int64_t best = -1;
    float highest = -INFINITY;
    for (int64_t row = 0; row < ITEMS; row++) {
        const float score = made->scores[layer < LAYERS ? made->travel[row][layer] : made->leaf[row]][query];
        if (open[row] && score > highest) {
            best = row;
            highest = score;
        }
    }
    return best;
}

/* Leaves marked the rows that the search reaches. */
static void plain_search(const fixture *made, int query, int64_t beam, int64_t top, bool *reachable)
{
    for (int64_t row = 0; row < ITEMS; row++)
        reachable[row] = !made->excluded[query][row];
    for (int layer = 0; layer < LAYERS - 1; layer++) {
        bool waiting[ITEMS];
        int64_t reached = 0;
        for (int64_t row = 0; row < ITEMS; row++) {
            waiting[row] = reachable[row] && made->travel[row][layer + 1] != 0;
            reachable[row] &= !waiting[row];
            reached += reachable[row];
        }
        for (int64_t kept = 0; kept < beam || reached < top; kept++) {
            const int64_t best = best_row(made, query, waiting, layer);
            if (best < 0)
                break;
            for (int64_t row = 0; row < ITEMS; row++) {
                if (waiting[row] && made->travel[row][layer] == made->travel[best][layer]) {
                    waiting[row] = false;
                    reachable[row] = true;
                    reached++;
                }
            }
        }
    }
}

static void check_results(const fixture *made, const ts_search *search, const int64_t *items, const float *scores)
{
    for (int query = 0; query < QUERIES; query++) {
        bool reachable[ITEMS];
        plain_search(made, query, search->beam, search->top, reachable);
        int64_t allowed = 0;
        for (int64_t row = 0; row < ITEMS; row++)
            allowed += !made->excluded[query][row];
        for (int64_t rank = 0; rank < search->top; rank++, items++, scores++) {
            const int64_t row = best_row(made, query, reachable, LAYERS);
            CU_ASSERT_FATAL((row >= 0) == (rank < allowed));
            CU_ASSERT_FATAL(*items == (row < 0 ? -1 : FIRST_ITEM + row));
            CU_ASSERT_FATAL(*scores == (row < 0 ? -INFINITY : made->scores[made->leaf[row]][query]));
            if (row >= 0)
                reachable[row] = false;
        }
    }
}

TS_TEST(search, agrees_with_a_plain_one_and_fills_the_top_whatever_is_excluded)
{
    float queries[QUERIES][QUERIES] = {0};
    for (int query = 0; query < QUERIES; query++)
        queries[query][query] = 1;
    ts_error error;
    ts_beam scratch = {0};
    for (int seed = 0; seed < 200; seed++) {
        fixture made = {0};
        int64_t items[QUERIES * MOST_TOP];
        float scores[QUERIES * MOST_TOP];
        TS_ASSERT_OK(set_up(&made, (uint64_t)seed, &error), error);
        const ts_search search = search_of(&made, 1 + seed % 7, 1 + seed % MOST_TOP);
        TS_ASSERT_OK(ts_search_run(&search, queries[0], QUERIES, items, scores, &scratch, &error), error);
        check_results(&made, &search, items, scores);

        const ts_scorer scorer = {look_up, &made, 1 + seed % (QUERIES + 1)};
        memset(items, 0, sizeof items);
        TS_ASSERT_OK(ts_search_with(&search, scorer, QUERIES, items, scores, &error), error);
        check_results(&made, &search, items, scores);
        CU_ASSERT(made.calls <= LAYERS * ts_divide_up(QUERIES, scorer.block));
        tear_down(&made);
    }
    ts_beam_free(&scratch);
}

static ts_status give_up(void *context, const int64_t *queries, const int64_t *nodes, int64_t count, float *scores,
                         ts_error *error)
{
    look_up(context, queries, nodes, count, scores, error);
    return ts_invalid(error, "no model");
}

TS_TEST(search, ends_at_a_failed_call_or_a_nan)
{
    fixture made = {0};
    int64_t items[QUERIES];
    float scores[QUERIES];
    ts_error error;
    TS_ASSERT_OK(set_up(&made, 0, &error), error);
    const ts_search search = search_of(&made, 1, 1);
    CU_ASSERT(ts_search_with(&search, (ts_scorer){give_up, &made, 1}, QUERIES, items, scores, &error) == TS_INVALID);
    CU_ASSERT(made.calls == 1);
    made.scores[1][0] = NAN;
    TS_ASSERT_FAILS(ts_search_with(&search, (ts_scorer){look_up, &made, 2}, QUERIES, items, scores, &error), error,
                    "the score of node 1 for query 0 is NaN");
    tear_down(&made);
}

static ts_status set_up_and_search(void *context, ts_error *error)
{
    (void)context;
    fixture made = {0};
    int64_t items[QUERIES];
    float scores[QUERIES];
    const ts_search search = search_of(&made, 2, 1);
    const bool failed = set_up(&made, 0, error) ||
                        ts_search_with(&search, (ts_scorer){look_up, &made, 2}, QUERIES, items, scores, error);
    tear_down(&made);
    return failed ? TS_FAILED : TS_OK;
}

TS_TEST(search, reports_each_failed_allocation)
{
    ts_test_each_allocation(set_up_and_search, NULL);
}
