/* Built trees, their topology, and the search over them. */
#include "core/tree/beam.h"
#include "core/tree/build.h"

#include "check.h"
#include "core/algo/random.h"
#include "core/tree/item_table.h"

#include <math.h>

enum { DIM = 9, MOST = 90, TOP = 12 };

typedef struct {
    ts_buffer tree_block, topology_block;
    ts_beam scratch;
    ts_tree tree;
    ts_topology topology;
    float vectors[MOST * DIM];
} fixture;

/* Ids fall as rows rise, so that the order of ties shows which of the two decides it. */
static int64_t id_of(int64_t row)
{
    return 1000 - 3 * row;
}

/* Coordinates of -1, 0 and 1 make many scores tie. */
static void fill(float *values, int64_t count, uint64_t seed)
{
    ts_random random = ts_random_at(seed, 0, 0);
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)floor(3 * ts_random_unit(&random)) - 1;
}

static ts_status set_up(fixture *made, int64_t items, int64_t branch, ts_error *error)
{
    int64_t ids[MOST];
    double spread[TS_MAX_BALANCED_LAYERS + 1];
    for (int64_t row = 0; row < items; row++)
        ids[row] = id_of(row);
    fill(made->vectors, items * DIM, (uint64_t)items);
    ts_item_table table = {.items = items, .dim = DIM};
    const bool failed =
        ts_buffer_append(&table.ids, ids, items * TS_INT64.width, error) ||
        ts_buffer_append(&table.vectors, made->vectors, items * DIM * TS_FLOAT32.width, error) ||
        ts_item_table_check(&table, error) ||
        ts_tree_build(&made->tree_block, &table, &(ts_build_options){TS_BY_KMEANS, {&branch, 1}}, spread, error);
    ts_item_table_free(&table);
    if (failed)
        return TS_FAILED;
    made->tree = ts_tree_view(&made->tree_block);
    if (ts_topology_pack(&made->topology_block, &made->tree, error))
        return TS_FAILED;
    made->topology = ts_topology_view(&made->topology_block, &made->tree);
    return TS_OK;
}

static void tear_down(fixture *made)
{
    ts_buffer_free(&made->tree_block);
    ts_buffer_free(&made->topology_block);
    ts_beam_free(&made->scratch);
}

static float plain_cost(const float *query, const float *vector, ts_metric metric)
{
    float cost = 0;
    for (int i = 0; i < DIM; i++)
        cost += metric == TS_INNER_PRODUCT ? -query[i] * vector[i] : (query[i] - vector[i]) * (query[i] - vector[i]);
    return cost;
}

static void check_against_brute_force(fixture *made, ts_metric metric)
{
    const int64_t count = made->tree.items;
    float query[DIM];
    float scores[TOP];
    int64_t items[TOP];
    ts_error error;
    fill(query, DIM, (uint64_t)count + MOST);
    const ts_search search = {&made->tree, &made->topology, metric, count, TOP};
    TS_ASSERT_OK(ts_search_run(&search, query, 1, items, scores, &made->scratch, &error), error);
    for (int64_t row = 0; row < count; row++) {
        const float cost = plain_cost(query, made->vectors + row * DIM, metric);
        int64_t rank = 0;
        for (int64_t other = 0; other < count; other++) {
            const float its = plain_cost(query, made->vectors + other * DIM, metric);
            rank += its < cost || (its == cost && id_of(other) < id_of(row));
        }
        CU_ASSERT(rank >= TOP ||
                  (items[rank] == id_of(row) && scores[rank] == (metric == TS_INNER_PRODUCT ? -cost : cost)));
    }
    for (int64_t rank = count; rank < TOP; rank++)
        CU_ASSERT(items[rank] == -1 && scores[rank] == (metric == TS_INNER_PRODUCT ? -INFINITY : INFINITY));
}

TS_TEST(beam, as_wide_as_the_tree_equals_brute_force)
{
    ts_error error;
    for (int64_t branch = 2; branch <= 5; branch++) {
        for (int64_t items = 1; items <= MOST; items++) {
            fixture made = {0};
            TS_ASSERT_OK(set_up(&made, items, branch, &error), error);
            check_against_brute_force(&made, TS_INNER_PRODUCT);
            check_against_brute_force(&made, TS_SQUARED_DISTANCE);
            tear_down(&made);
        }
    }
}

TS_TEST(beam, the_topology_gives_a_built_tree_its_own_codes)
{
    ts_error error;
    for (int64_t branch = 2; branch <= 5; branch++) {
        fixture made = {0};
        int64_t codes[3 * MOST];
        TS_ASSERT_OK(set_up(&made, MOST, branch, &error), error);
        ts_tree bare = made.tree;
        bare.codes = NULL;
        TS_ASSERT_OK(ts_topology_codes(&made.topology, &bare, branch, codes, &error), error);
        for (int64_t node = 1; node <= bare.nodes; node++) {
            CU_ASSERT_EQUAL(codes[node], made.tree.codes[node]);
            CU_ASSERT_EQUAL(codes[made.topology.parent[node]], (codes[node] - 1) / branch);
        }
        TS_ASSERT_FAILS(ts_topology_codes(&made.topology, &bare, INT64_MAX / 2, codes, &error), error, "too deep");
        tear_down(&made);
    }
}

static ts_status build_and_search(void *context, ts_error *error)
{
    (void)context;
    fixture made = {0};
    const ts_search search = {&made.tree, &made.topology, TS_INNER_PRODUCT, 2, 1};
    int64_t item;
    float score;
    const bool failed =
        set_up(&made, 20, 2, error) || ts_search_run(&search, made.vectors, 1, &item, &score, &made.scratch, error);
    tear_down(&made);
    return failed ? TS_FAILED : TS_OK;
}

TS_TEST(beam, reports_each_failed_allocation)
{
    ts_test_each_allocation(build_and_search, NULL);
}
