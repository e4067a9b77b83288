#include "core/tree/kmeans.h"

#include "check.h"
#include "core/algo/random.h"
#include "core/tree/nearest.h"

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

static ts_status cluster(int64_t items, int64_t branch, int64_t clusters, ts_isa isa, ts_error *error)
{
    for (int64_t row = 0; row < items; row++) {
        rows[row] = row;
        for (int64_t i = 0; i < DIM; i++)
            vectors[row * DIM + i] = coordinate(row, i, clusters);
    }
    ts_tree_shape shape = {0};
    const bool failed = ts_tree_shape_init(&shape, items, (ts_branching){&branch, 1}, error) ||
                        ts_kmeans_order(&shape, vectors, DIM, rows, isa, error);
    ts_tree_shape_free(&shape);
    return failed ? TS_FAILED : TS_OK;
}

TS_TEST(kmeans, siblings_differ_by_at_most_one_item)
{
    ts_error error;
    for (int64_t branch = 2; branch <= 7; branch++) {
        for (int64_t items = 1; items <= 130; items++) {
            ts_tree_shape shape = {0};
            TS_ASSERT_OK(ts_tree_shape_init(&shape, items, (ts_branching){&branch, 1}, &error), error);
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
    for (int64_t branch = 2; branch <= 40; branch += 1 + branch / 8) {
        TS_ASSERT_OK(cluster(branch * 30, branch, branch, ts_isa_best(), &error), error);
        for (int64_t place = 0; place < branch * 30; place++) {
            CU_ASSERT_EQUAL(rows[place] % branch, rows[place / 30 * 30] % branch);
            CU_ASSERT(vectors[place * DIM + DIM - 1] == coordinate(rows[place], DIM - 1, branch));
        }
    }
}

TS_TEST(kmeans, is_the_same_on_any_threads_and_instruction_set)
{
    static int64_t serial[MOST];
    ts_error error;
    const int before = omp_get_max_threads();
    for (int64_t branch = 2; branch <= 150; branch += 148) {
        for (int run = 0; run < 3; run++) {
            omp_set_num_threads(1 + 2 * run);
            TS_ASSERT_OK(cluster(MOST, branch, 100, (ts_isa)ts_min(run, ts_isa_best()), &error), error);
            if (run == 0)
                memcpy(serial, rows, sizeof rows);
            CU_ASSERT(memcmp(serial, rows, sizeof rows) == 0);
        }
    }
    omp_set_num_threads(before);
}

enum { CENTRES = 80 };

static bool is_nearest(ts_nearest found, const ts_centres *centres, int64_t count, const int32_t *bias,
                       const int16_t *point)
{
    int64_t costs[CENTRES] = {0}, best = 0, second = INT64_MAX;
    for (int64_t c = 0; c < count; c++) {
        costs[c] = bias[c];
        for (int64_t i = 0; i < centres->dim; i++)
            costs[c] -= (int64_t)*ts_centre_value(centres, c, i) * point[i];
        best = costs[c] < costs[best] ? c : best;
    }
    for (int64_t c = 0; c < count; c++)
        second = c == best ? second : ts_min(second, costs[c]);
    return found.centre == best && found.margin == second - costs[best];
}

/* A range of 1 makes many centres tie. */
TS_TEST(kmeans, each_kernel_finds_the_cheapest_centre_and_the_margin)
{
    enum { WIDTH = 12, ROWS = 11 };
    static const int32_t picked[ROWS] = {3, 0, 10, 7, 7, 1, 2, 9, 4, 5, 8};
    int16_t values[CENTRES * WIDTH], points[ROWS * WIDTH];
    int32_t bias[CENTRES];
    ts_random random = ts_random_at(3, 0, 0);
    for (int trial = 0; trial < 200; trial++) {
        const int64_t range = trial % 2 ? 1 : 2300, count = 2 + ts_random_below(&random, CENTRES - 1);
        const ts_centres centres = {ts_divide_up(count, TS_CENTRE_BLOCK) * TS_CENTRE_BLOCK,
                                    2 + 2 * ts_random_below(&random, WIDTH / 2), values, bias};
        for (int64_t c = 0; c < centres.count; c++) {
            bias[c] = c < count ? (int32_t)ts_random_below(&random, range * range) : TS_NO_CENTRE;
            for (int64_t i = 0; i < centres.dim; i++)
                *ts_centre_value(&centres, c, i) =
                    (int16_t)(c < count ? ts_random_below(&random, 2 * range + 1) - range : 0);
        }
        for (int i = 0; i < ROWS * WIDTH; i++)
            points[i] = (int16_t)(ts_random_below(&random, 2 * range + 1) - range);
        for (ts_isa isa = TS_PORTABLE; isa <= ts_isa_best(); isa++) {
            ts_nearest found[ROWS];
            ts_nearest_kernel_for(isa)(&centres, points, picked, ROWS, found);
            for (int row = 0; row < ROWS; row++)
                CU_ASSERT(is_nearest(found[row], &centres, count, bias, points + picked[row] * centres.dim));
        }
    }
}

static ts_status cluster_a_few(void *context, ts_error *error)
{
    (void)context;
    return cluster(50, 3, 5, ts_isa_best(), error);
}

TS_TEST(kmeans, reports_each_failed_allocation)
{
    ts_test_each_allocation(cluster_a_few, NULL);
}
