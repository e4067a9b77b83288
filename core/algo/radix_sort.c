/* Most significant digit first: one pass through memory leaves buckets that fit a core's cache. Each bucket takes its
 * digit from the range of its own keys, so bits that they share cost nothing. */
#include "core/algo/radix_sort.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum {
    DIGIT_BITS = 11,
    BUCKETS = 1 << DIGIT_BITS,
    FEW = 24,       /* sorted by insertion */
    MANY = 1 << 16, /* worth sharing among threads */
};

typedef struct {
    int64_t lowest, highest;
    bool sorted;
} survey;

typedef struct {
    uint64_t lowest;
    int shift, buckets;
} digit;

static survey survey_keys(const ts_pair *pairs, int64_t count)
{
    survey found = {pairs[0].key, pairs[0].key, true};
    for (int64_t i = 1; i < count; i++) {
        found.lowest = ts_min(found.lowest, pairs[i].key);
        found.highest = ts_max(found.highest, pairs[i].key);
        found.sorted &= pairs[i - 1].key <= pairs[i].key;
    }
    return found;
}

static int bucket_of(digit by, int64_t key)
{
    return (int)(((uint64_t)key - by.lowest) >> by.shift);
}

static digit choose_digit(survey keys, int64_t count)
{
    const int bits = (int)ts_min(ts_bits_between(0, count), DIGIT_BITS);
    digit by = {(uint64_t)keys.lowest, (int)ts_max(ts_bits_between(keys.lowest, keys.highest) - bits, 0), 0};
    by.buckets = bucket_of(by, keys.highest) + 1;
    return by;
}

static void tally(const ts_pair *pairs, int64_t count, digit by, int64_t *sizes)
{
    memset(sizes, 0, (size_t)by.buckets * sizeof *sizes);
    for (int64_t i = 0; i < count; i++)
        sizes[bucket_of(by, pairs[i].key)]++;
}

/* Turns the sizes of each share's buckets into their starts, bucket by bucket and then share by share. */
static void place_buckets(int64_t (*next)[BUCKETS], int shares, int buckets)
{
    int64_t start = 0;
    for (int bucket = 0; bucket < buckets; bucket++)
        for (int share = 0; share < shares; share++) {
            const int64_t size = next[share][bucket];
            next[share][bucket] = start;
            start += size;
        }
}

static void scatter(const ts_pair *pairs, int64_t count, digit by, int64_t *next, ts_pair *to)
{
    for (int64_t i = 0; i < count; i++)
        to[next[bucket_of(by, pairs[i].key)]++] = pairs[i];
}

/* `to` may be `from`. */
static void insert_each(const ts_pair *from, ts_pair *to, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const ts_pair pair = from[i];
        int64_t at = i;
        for (; at > 0 && to[at - 1].key > pair.key; at--)
            to[at] = to[at - 1];
        to[at] = pair;
    }
}

/* Sorts `pairs` into `result`, which is either `pairs` or `other`. Each level takes five bits or more off the range. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void sort_alone(ts_pair *pairs, ts_pair *other, ts_pair *result, int64_t count)
{
    const survey keys = count > FEW ? survey_keys(pairs, count) : (survey){.sorted = true};
    if (keys.sorted) {
        insert_each(pairs, result, count);
        return;
    }
    const digit by = choose_digit(keys, count);
    int64_t ends[BUCKETS];
    tally(pairs, count, by, ends);
    place_buckets(&ends, 1, by.buckets);
    scatter(pairs, count, by, ends, other);

    /* Neighbouring small buckets share one insertion sort, which spares a mispredicted branch for each. */
    int64_t done = 0;
    int64_t start = 0;
    for (int bucket = 0; bucket < by.buckets && by.shift > 0; start = ends[bucket++])
        if (ends[bucket] - start > FEW) {
            insert_each(other + done, result + done, start - done);
            sort_alone(other + start, pairs + start, result + start, ends[bucket] - start);
            done = ends[bucket];
        }
    insert_each(other + done, result + done, count - done);
}

void ts_radix_sort_serial(ts_pair *pairs, ts_pair *spare, int64_t count)
{
    sort_alone(pairs, spare, pairs, count);
}

static survey survey_together(const ts_pair *pairs, int64_t count)
{
    int64_t lowest = INT64_MAX;
    int64_t highest = INT64_MIN;
    bool sorted = true;
#pragma omp parallel for reduction(min : lowest) reduction(max : highest) reduction(&& : sorted)
    for (int64_t first = 0; first < count; first += MANY) {
        const survey part = survey_keys(pairs + first, ts_min(MANY + 1, count - first));
        lowest = ts_min(lowest, part.lowest);
        highest = ts_max(highest, part.highest);
        sorted = sorted && part.sorted;
    }
    return (survey){lowest, highest, sorted};
}

/* As sort_alone. `next` has a row for each of `shares`, and is free again once the pairs are scattered. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void sort_together(ts_pair *pairs, ts_pair *other, ts_pair *result, int64_t count, int64_t (*next)[BUCKETS],
                          int shares)
{
    const survey keys = survey_together(pairs, count);
    if (keys.sorted) {
        if (result != pairs)
            memcpy(result, pairs, (size_t)count * sizeof *pairs);
        return;
    }
    const digit by = choose_digit(keys, count);
    const int64_t share = ts_divide_up(count, shares);
#pragma omp parallel for
    for (int i = 0; i < shares; i++)
        tally(pairs + i * share, ts_min(share, count - i * share), by, next[i]);
    place_buckets(next, shares, by.buckets);
    int64_t starts[BUCKETS + 1];
    memcpy(starts, next[0], sizeof next[0]);
    starts[by.buckets] = count;
#pragma omp parallel for
    for (int i = 0; i < shares; i++)
        scatter(pairs + i * share, ts_min(share, count - i * share), by, next[i], other);

    const int64_t large = ts_max(MANY, share / 4);
#pragma omp parallel for schedule(dynamic, 4)
    for (int i = 0; i < by.buckets; i++)
        if (starts[i + 1] - starts[i] <= large)
            sort_alone(other + starts[i], pairs + starts[i], result + starts[i], starts[i + 1] - starts[i]);
    for (int i = 0; i < by.buckets; i++)
        if (starts[i + 1] - starts[i] > large)
            sort_together(other + starts[i], pairs + starts[i], result + starts[i], starts[i + 1] - starts[i], next,
                          shares);
}

ts_status ts_radix_sort(ts_pair *pairs, ts_pair *spare, int64_t count, ts_error *error)
{
    if (count <= MANY) {
        ts_radix_sort_serial(pairs, spare, count);
        return TS_OK;
    }
    const int shares = (int)ts_min(omp_get_max_threads(), 256); /* 256^2 = MANY, so no share is empty */
    int64_t(*next)[BUCKETS] = ts_allocate(shares, sizeof *next, error);
    if (!next)
        return TS_FAILED;
    sort_together(pairs, spare, pairs, count, next, shares);
    free(next);
    return TS_OK;
}
