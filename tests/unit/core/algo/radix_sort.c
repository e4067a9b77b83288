#include "core/algo/radix_sort.h"

#include "check.h"
#include "core/algo/random.h"

#include <omp.h>
#include <stdlib.h>

enum { ANY, FEW_DISTINCT, MOSTLY_ONE, EVERY_MAGNITUDE, RISING, FALLING, SHAPES };
enum { MOST = 90001 };

static int64_t draw_key(int shape, int64_t i, ts_random *random)
{
    const int64_t bits = (int64_t)ts_random_bits(random);
    switch (shape) {
    case FEW_DISTINCT:
        return bits % 3;
    case MOSTLY_ONE:
        return i % 16 == 0 ? bits : bits % 5000;
    case EVERY_MAGNITUDE:
        return i % 50 == 0 ? INT64_MIN + i % 3 : bits >> ts_random_below(random, 64);
    case RISING:
        return i / 3;
    case FALLING:
        return INT64_MAX - i / 3;
    default:
        return bits;
    }
}

static int by_key_then_place(const void *a, const void *b)
{
    const ts_pair *x = a;
    const ts_pair *y = b;
    return x->key != y->key ? (x->key > y->key) - (x->key < y->key) : (x->value > y->value) - (x->value < y->value);
}

TS_TEST(radix_sort, sorting_is_stable_on_any_threads)
{
    static const int64_t counts[] = {0, 1, 2, 24, 25, 26, 300, 5000, 65537, MOST};
    const int threads = omp_get_max_threads();
    static ts_pair pairs[MOST];
    static ts_pair scratch[MOST];
    static ts_pair expected[MOST];
    ts_error error;
    for (int size = 0; size < TS_COUNT(counts); size++)
        for (int shape = 0; shape < SHAPES; shape++) {
            const int64_t count = counts[size];
            ts_random random = ts_random_at(1, (uint32_t)shape, (uint64_t)count);
            for (int64_t i = 0; i < count; i++)
                pairs[i] = expected[i] = (ts_pair){draw_key(shape, i, &random), i};
            qsort(expected, (size_t)count, sizeof *expected, by_key_then_place);
            omp_set_num_threads(1 + (shape + size) % 3);
            TS_ASSERT_OK(ts_radix_sort(pairs, scratch, count, &error), error);
            CU_ASSERT(memcmp(pairs, expected, (size_t)count * sizeof *pairs) == 0);
        }
    omp_set_num_threads(threads);
}
