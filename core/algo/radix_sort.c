/* Most significant digit first: one pass through memory leaves buckets that fit a core's cache. Each bucket takes its
 * digit from the range of its own keys, so bits that they share cost nothing. */
#include "core/algo/radix_sort.h"

#include "core/base/parallel.h"

#include <stdlib.h>
#include <string.h>

enum {
    DIGIT_BITS = 11,
    BUCKETS = 1 << DIGIT_BITS,
    FEW = 24,        /* sorted by insertion */
    MANY = 1 << 16,  /* worth sharing among threads */
    MAX_PARTS = 256, /* its square is MANY, so no part is empty */
};

typedef struct {
    int64_t lowest, highest;
    bool sorted;
} key_range;

typedef struct {
    uint64_t lowest;
    int shift, buckets;
} digit;

static key_range find_range(const ts_pair *pairs, int64_t count)
{
    key_range found = {pairs[0].key, pairs[0].key, true};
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

static digit choose_digit(key_range keys, int64_t count)
{
    const int bits = (int)ts_min(ts_bits_between(0, count), DIGIT_BITS);
    digit by = {(uint64_t)keys.lowest, (int)ts_max(ts_bits_between(keys.lowest, keys.highest) - bits, 0), 0};
    by.buckets = bucket_of(by, keys.highest) + 1;
    return by;
}

static void histogram(const ts_pair *pairs, int64_t count, digit by, int64_t *sizes)
{
    memset(sizes, 0, (size_t)by.buckets * sizeof *sizes);
    for (int64_t i = 0; i < count; i++)
        sizes[bucket_of(by, pairs[i].key)]++;
}

/* Turns the sizes of each part's buckets into their starts, bucket by bucket and then part by part. */
static void prefix_sums(int64_t (*next)[BUCKETS], int parts, int buckets)
{
    int64_t start = 0;
    for (int bucket = 0; bucket < buckets; bucket++)
        for (int part = 0; part < parts; part++) {
            const int64_t size = next[part][bucket];
            next[part][bucket] = start;
            start += size;
        }
}

static void scatter(const ts_pair *pairs, int64_t count, digit by, int64_t *next, ts_pair *to)
{
    for (int64_t i = 0; i < count; i++)
        to[next[bucket_of(by, pairs[i].key)]++] = pairs[i];
}

/* `to` may be `from`. */
static void insertion_sort(const ts_pair *from, ts_pair *to, int64_t count)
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
static void sort_serial(ts_pair *pairs, ts_pair *other, ts_pair *result, int64_t count)
{
    const key_range keys = count > FEW ? find_range(pairs, count) : (key_range){.sorted = true};
    if (keys.sorted) {
        insertion_sort(pairs, result, count);
        return;
    }
    const digit by = choose_digit(keys, count);
    int64_t ends[BUCKETS];
    histogram(pairs, count, by, ends);
    prefix_sums(&ends, 1, by.buckets);
    scatter(pairs, count, by, ends, other);

    /* Neighbouring small buckets share one insertion sort, which spares a mispredicted branch for each. */
    int64_t done = 0;
    int64_t start = 0;
    for (int bucket = 0; bucket < by.buckets && by.shift > 0; start = ends[bucket++])
        if (ends[bucket] - start > FEW) {
            insertion_sort(other + done, result + done, start - done);
            sort_serial(other + start, pairs + start, result + start, ends[bucket] - start);
            done = ends[bucket];
        }
    insertion_sort(other + done, result + done, count - done);
}

void ts_radix_sort_serial(ts_pair *pairs, ts_pair *scratch, int64_t count)
{
    sort_serial(pairs, scratch, pairs, count);
}

/* One level of the parallel sort. The pairs are cut into a part for each thread. */
typedef struct {
    ts_pair *pairs, *other, *result;
    int64_t count;
    int64_t (*next)[BUCKETS]; /* a row for each part; free again once the pairs are scattered */
    int64_t part_size;
    key_range keys[MAX_PARTS];
    digit by;
    int64_t starts[BUCKETS + 1];
} level;

/* Each part overlaps the next by one key, to see whether they are in order. */
static void find_part_range(void *context, int64_t first, int64_t end)
{
    level *sort = context;
    sort->keys[first / sort->part_size] = find_range(sort->pairs + first, ts_min(end + 1, sort->count) - first);
}

static void count_part(void *context, int64_t first, int64_t end)
{
    const level *sort = context;
    histogram(sort->pairs + first, end - first, sort->by, sort->next[first / sort->part_size]);
}

static void scatter_part(void *context, int64_t first, int64_t end)
{
    const level *sort = context;
    scatter(sort->pairs + first, end - first, sort->by, sort->next[first / sort->part_size], sort->other);
}

static bool needs_threads(const level *sort, int64_t bucket)
{
    return sort->starts[bucket + 1] - sort->starts[bucket] > ts_max(MANY, sort->part_size / 4);
}

static void sort_small_buckets(void *context, int64_t first, int64_t end)
{
    const level *sort = context;
    for (int64_t i = first; i < end; i++) {
        const int64_t at = sort->starts[i];
        if (!needs_threads(sort, i))
            sort_serial(sort->other + at, sort->pairs + at, sort->result + at, sort->starts[i + 1] - at);
    }
}

/* As sort_serial, for more than MANY pairs. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void sort_parallel(ts_pair *pairs, ts_pair *other, ts_pair *result, int64_t count, int64_t (*next)[BUCKETS],
                          int parts)
{
    level sort = {pairs, other, result, count, next, ts_divide_up(count, parts)};
    ts_parallel_for(count, sort.part_size, find_part_range, &sort);
    key_range keys = sort.keys[0];
    for (const key_range *part = sort.keys + 1; part < sort.keys + parts; part++)
        keys = (key_range){ts_min(keys.lowest, part->lowest), ts_max(keys.highest, part->highest),
                           keys.sorted && part->sorted};
    if (keys.sorted) {
        if (result != pairs)
            memcpy(result, pairs, (size_t)count * sizeof *pairs);
        return;
    }
    sort.by = choose_digit(keys, count);
    ts_parallel_for(count, sort.part_size, count_part, &sort);
    prefix_sums(next, parts, sort.by.buckets);
    memcpy(sort.starts, next[0], sizeof next[0]);
    sort.starts[sort.by.buckets] = count;
    ts_parallel_for(count, sort.part_size, scatter_part, &sort);
    ts_parallel_for(sort.by.buckets, 4, sort_small_buckets, &sort);
    for (int i = 0; i < sort.by.buckets; i++) {
        const int64_t at = sort.starts[i];
        if (needs_threads(&sort, i))
            sort_parallel(other + at, pairs + at, result + at, sort.starts[i + 1] - at, next, parts);
    }
}

ts_status ts_radix_sort(ts_pair *pairs, ts_pair *scratch, int64_t count, ts_error *error)
{
    if (count <= MANY) {
        ts_radix_sort_serial(pairs, scratch, count);
        return TS_OK;
    }
    const int parts = (int)ts_min(ts_thread_count(), MAX_PARTS);
    int64_t(*next)[BUCKETS] = ts_allocate(parts, sizeof *next, error);
    if (!next)
        return TS_FAILED;
    sort_parallel(pairs, scratch, pairs, count, next, parts);
    free(next);
    return TS_OK;
}
