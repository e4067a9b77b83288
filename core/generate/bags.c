#include "core/generate/bags.h"

#include "core/algo/random.h"

enum { LENGTH = 0x62616700, ENTRY, FAULT };

static int64_t true_length(const ts_bags_spec *recipe, int64_t bag)
{
    if (recipe->corner_case == TS_CORNER_EMPTY)
        return 0;
    ts_random random = ts_random_at(recipe->seed, LENGTH, (uint64_t)bag);
    return 1 + ts_random_below(&random, ts_min(2 * recipe->average_length + 1, recipe->rows));
}

static int64_t draw_fault(const ts_bags_spec *recipe, int64_t choices)
{
    ts_random random = ts_random_at(recipe->seed, FAULT, 0);
    return ts_random_below(&random, choices);
}

int64_t ts_random_bags_count(const ts_bags_spec *recipe)
{
    int64_t total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int64_t bag = 0; bag < recipe->bags; bag++)
        total += true_length(recipe, bag);
    return total;
}

void ts_random_bags_lengths(const ts_bags_spec *recipe, ts_span bags, int64_t *lengths)
{
    for (int64_t i = 0; i < bags.count; i++)
        lengths[i] = true_length(recipe, bags.first + i);
    if (recipe->corner_case == TS_CORNER_UNMATCHED && bags.count > 0 && bags.first + bags.count == recipe->bags)
        lengths[bags.count - 1] += draw_fault(recipe, 2) ? 1 : -1;
}

void ts_random_bags_entries(const ts_bags_spec *recipe, ts_span entries, int64_t total, int64_t *indices,
                            float *weights)
{
    if (entries.count == 0)
        return;
    for (int64_t i = 0; i < entries.count; i++) {
        ts_random random = ts_random_at(recipe->seed, ENTRY, (uint64_t)(entries.first + i));
        weights[i] = (float)ts_random_normal(&random);
        indices[i] = ts_random_popular(&random, recipe->rows, recipe->skew);
    }
    if (entries.first == 0)
        indices[0] = recipe->rows - 1;
    if (recipe->corner_case == TS_CORNER_OUT_OF_BOUND) {
        const int64_t place = draw_fault(recipe, total) - entries.first;
        if (place >= 0 && place < entries.count)
            indices[place] = recipe->rows;
    }
}
