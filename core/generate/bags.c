#include "core/generate/bags.h"

#include "core/algo/random.h"
#include "core/base/parallel.h"

enum { LENGTH = 0x62616700, ENTRY, FAULT };

static int64_t true_length(const ts_bags_spec *spec, int64_t bag)
{
    if (spec->corner_case == TS_CORNER_EMPTY)
        return 0;
    ts_random random = ts_random_at(spec->seed, LENGTH, (uint64_t)bag);
    return 1 + ts_random_below(&random, ts_min(2 * spec->average_length + 1, spec->rows));
}

static int64_t draw_fault(const ts_bags_spec *spec, int64_t choices)
{
    ts_random random = ts_random_at(spec->seed, FAULT, 0);
    return ts_random_below(&random, choices);
}

typedef struct {
    const ts_bags_spec *spec;
    _Atomic int64_t total;
} length_sum;

static void add_lengths(void *context, int64_t first, int64_t end)
{
    length_sum *sum = context;
    int64_t total = 0;
    for (int64_t bag = first; bag < end; bag++)
        total += true_length(sum->spec, bag);
    sum->total += total;
}

int64_t ts_random_bags_count(const ts_bags_spec *spec)
{
    length_sum sum = {spec};
    ts_parallel_for(spec->bags, 1 << 14, add_lengths, &sum);
    return sum.total;
}

void ts_random_bags_lengths(const ts_bags_spec *spec, ts_span bags, int64_t *lengths)
{
    for (int64_t i = 0; i < bags.count; i++)
        lengths[i] = true_length(spec, bags.first + i);
    if (spec->corner_case == TS_CORNER_UNMATCHED && bags.count > 0 && bags.first + bags.count == spec->bags)
        lengths[bags.count - 1] += draw_fault(spec, 2) ? 1 : -1;
}

void ts_random_bags_entries(const ts_bags_spec *spec, ts_span entries, int64_t total, int64_t *indices, float *weights)
{
    if (entries.count == 0)
        return;
    for (int64_t i = 0; i < entries.count; i++) {
        ts_random random = ts_random_at(spec->seed, ENTRY, (uint64_t)(entries.first + i));
        weights[i] = (float)ts_random_normal(&random);
        indices[i] = ts_random_popular(&random, spec->rows, spec->skew);
    }
    if (entries.first == 0)
        indices[0] = spec->rows - 1;
    if (spec->corner_case == TS_CORNER_OUT_OF_BOUND) {
        const int64_t place = draw_fault(spec, total) - entries.first;
        if (place >= 0 && place < entries.count)
            indices[place] = spec->rows;
    }
}
