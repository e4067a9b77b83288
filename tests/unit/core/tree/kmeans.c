#include "core/tree/kmeans.h"

#include "check.h"
#include "core/algo/random.h"

#include <omp.h>

enum { DIM = 11, MOST = 20000 };

static float vectors[MOST * DIM];
static int64_t rows[MOST];

/* Row r lies near the centre numbered r % clusters. */
static float coordinate(int64_t row, int64_t column, int64_t clusters)
{
    ts_random centre = ts_random_at(1, (uint32_t)column, (uint64_t)(row % clusters));
    ts_random noise = ts_random_at(2, (uint32_t)column, (uint64_t)row);
    return (float)(ts_random_unit(&centre) + 0.01 * ts_random_unit(&noise));
}

static ts_status cluster(int64_t items, int64_t branch, int64_t clusters, ts_error *error)
{
    for (int64_t row = 0; row < items; row++) {
        rows[row] = row;
        for (int64_t i = 0; i < DIM; i++)
            vectors[row * DIM + i] = coordinate(row, i, clusters);
    }
    ts_tree_shape shape = {0};
    const bool failed =
        ts_tree_shape_init(&shape, items, branch, error) || ts_kmeans_order(&shape, vectors, DIM, rows, error);
    ts_tree_shape_free(&shape);
    return failed ? TS_FAILED : TS_OK;
}

TS_TEST(kmeans, siblings_differ_by_at_most_one_item)
{
    ts_error error;
    for (int64_t branch = 2; branch <= 7; branch++) {
        for (int64_t items = 1; items <= 130; items++) {
            ts_tree_shape shape = {0};
            TS_ASSERT_OK(ts_tree_shape_init(&shape, items, branch, &error), error);
            for (int layer = 0; layer < shape.layers; layer++) {
                const int64_t least = items / (shape.first[layer + 1] - shape.first[layer]);
                int64_t next = 0;
                for (int64_t node = shape.first[layer]; node < shape.first[layer + 1]; node++) {
                    const ts_span places = shape.places[node];
                    CU_ASSERT(places.first == next && least > 0 && places.count >= least && places.count <= least + 1);
                    CU_ASSERT(layer < shape.layers - 1 || places.count <= branch);
                    next += places.count;
                }
                CU_ASSERT_EQUAL(next, items);
            }
            ts_tree_shape_free(&shape);
        }
    }
}

TS_TEST(kmeans, finds_planted_clusters_and_keeps_rows_with_vectors)
{
    ts_error error;
    for (int64_t branch = 2; branch <= 9; branch++) {
        TS_ASSERT_OK(cluster(branch * 30, branch, branch, &error), error);
        for (int64_t place = 0; place < branch * 30; place++) {
            CU_ASSERT_EQUAL(rows[place] % branch, rows[place / 30 * 30] % branch);
            CU_ASSERT(vectors[place * DIM + DIM - 1] == coordinate(rows[place], DIM - 1, branch));
        }
    }
}

TS_TEST(kmeans, is_the_same_on_any_threads)
{
    static int64_t serial[MOST];
    ts_error error;
    const int before = omp_get_max_threads();
    for (int threads = 1; threads <= 5; threads += 2) {
        omp_set_num_threads(threads);
        TS_ASSERT_OK(cluster(MOST, 2, 100, &error), error);
        if (threads == 1)
            memcpy(serial, rows, sizeof rows);
        CU_ASSERT(memcmp(serial, rows, sizeof rows) == 0);
    }
    omp_set_num_threads(before);
}

static ts_status cluster_a_few(void *context, ts_error *error)
{
    (void)context;
    return cluster(50, 3, 5, error);
}

TS_TEST(kmeans, reports_each_failed_allocation)
{
    ts_test_each_allocation(cluster_a_few, NULL);
}
