/* Every mixture of level forms reads as the same nesting. */
#include "io/ragged/ragged.h"
#include "core/algo/random.h"
#include "io/hdf5/h5.h"

#include "check.h"

#include <stdio.h>

enum { DEPTH = 3, MIXTURES = 27, OUTERMOST = 700, LONGEST = 3, MOST = OUTERMOST * 27, PICKS = 20 };

static int64_t counts[DEPTH + 1];
static int64_t offsets[DEPTH][MOST + 1];

/* Only outermost sequences are empty, so absolute offsets are never ambiguous. */
static void make_levels(void)
{
    ts_random random = ts_random_at(1, 0, 0);
    counts[0] = OUTERMOST;
    for (int k = 0; k < DEPTH; k++) {
        for (int64_t i = 0; i < counts[k]; i++)
            offsets[k][i + 1] = offsets[k][i] + (k > 0) + ts_random_below(&random, LONGEST);
        counts[k + 1] = offsets[k][counts[k]];
    }
}

static int64_t follow(int from, int to, int64_t bound)
{
    for (int k = from; k < to; k++)
        bound = offsets[k][bound];
    return bound;
}

static void store(hid_t file, const char *name, const int64_t *numbers, int64_t count)
{
    hid_t space = H5Screate_simple(1, &(hsize_t){(hsize_t)count}, NULL);
    hid_t dataset = H5Dcreate2(file, name, H5T_STD_U16BE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    CU_ASSERT(H5Dwrite(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers) >= 0);
    ts_h5_close(&dataset);
    ts_h5_close(&space);
}

/* The digits of `mixture`, in base 3, are the levels' forms. */
static void write_mixture(int mixture)
{
    static int64_t numbers[MOST + 1];
    ts_h5_start();
    hid_t file = H5Fcreate(ts_test_path("ragged.h5"), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    store(file, "values", numbers, counts[DEPTH]);
    for (int k = 0; k < DEPTH; k++, mixture /= TS_LEVEL_FORMS) {
        const ts_level_form form = (ts_level_form)(mixture % TS_LEVEL_FORMS);
        const int64_t count = counts[k] + (form != TS_LEVEL_LENGTHS);
        for (int64_t i = 0; i < count; i++)
            numbers[i] = form == TS_LEVEL_LENGTHS ? offsets[k][i + 1] - offsets[k][i]
                                                  : follow(k, form == TS_LEVEL_ABSOLUTE ? DEPTH : k + 1, i);
        char name[32];
        snprintf(name, sizeof name, "%s_%d", ts_level_form_name(form), k);
        store(file, name, numbers, count);
    }
    ts_h5_close(&file);
}

static ts_status check_descent(const ts_ragged *ragged, int from, int to, ts_error *error)
{
    ts_random random = ts_random_at(2, (uint32_t)from, (uint64_t)to);
    int64_t asked[PICKS] = {counts[from], 0};
    int64_t bounds[PICKS];
    for (int i = 2; i < PICKS; i++)
        asked[i] = ts_random_below(&random, counts[from] + 1);
    memcpy(bounds, asked, sizeof bounds);
    if (ts_ragged_descend(ragged, from, to, bounds, PICKS, error))
        return TS_FAILED;
    for (int i = 0; i < PICKS; i++)
        CU_ASSERT_EQUAL(bounds[i], follow(from, to, asked[i]));
    return TS_OK;
}

static ts_status check_statistics(const ts_ragged *ragged, int level, ts_error *error)
{
    ts_level_statistics found;
    if (ts_level_measure(ragged, level, &found, error))
        return TS_FAILED;
    ts_level_statistics expected = {counts[level], counts[level + 1], level > 0, LONGEST - (level == 0), 0};
    for (int64_t i = 0; i < counts[level]; i++)
        expected.empty += offsets[level][i + 1] == offsets[level][i];
    CU_ASSERT(memcmp(&found, &expected, sizeof found) == 0);
    return TS_OK;
}

static ts_status read_everywhere(void *listed, ts_error *error)
{
    ts_ragged ragged = {0};
    ts_node node = {0};
    bool failed = ts_node_open_input(&node, NULL, ts_test_path("ragged.h5"), error) ||
                  ts_ragged_open(&ragged, &node, error) ||
                  ts_ragged_preload(&ragged, *(const int64_t *)listed, true, error);
    ts_node_close(&node);
    for (int from = 0; from < DEPTH && !failed; from++) {
        failed = check_statistics(&ragged, from, error);
        for (int to = from + 1; to <= DEPTH && !failed; to++)
            failed = check_descent(&ragged, from, to, error);
    }
    ts_ragged_close(&ragged);
    return failed ? TS_FAILED : TS_OK;
}

TS_TEST(ragged, every_mixture_of_forms_nests_alike)
{
    make_levels();
    for (int mixture = 0; mixture < MIXTURES; mixture++) {
        ts_error error;
        write_mixture(mixture);
        for (int64_t listed = 0; listed <= MOST; listed += MOST)
            TS_ASSERT_OK(read_everywhere(&listed, &error), error);
    }
}

TS_TEST(ragged, each_allocation_may_fail)
{
    make_levels();
    write_mixture(TS_LEVEL_ABSOLUTE + TS_LEVEL_LENGTHS * TS_LEVEL_FORMS);
    ts_test_each_allocation(read_everywhere, &(int64_t){OUTERMOST / 10});
}
