#include "core/generate/tensor.h"

#include "core/algo/random.h"

#include <string.h>

enum { VALUE, COORDINATE, PHASE, JITTER = PHASE + TS_MAX_RANK }; /* purposes; the last two have one for each axis */

/* How entries that agree on the axes before `axis` are dealt among its indices: evenly, from a random phase, and then
 * each boundary is put off by up to `jitter` entries, which neither passes the next nor overfills an index. */
typedef struct {
    const ts_random_tensor *recipe;
    int axis;
    ts_span entries;
    int64_t phase, jitter;
} deal;

static deal deal_out(const ts_random_tensor *recipe, int axis, ts_span entries)
{
    const int64_t length = recipe->shape[axis];
    const int64_t room = ts_size_product(recipe->shape + axis + 1, recipe->rank - axis - 1);
    ts_random random = ts_random_at(recipe->seed, (uint32_t)(PHASE + axis), (uint64_t)entries.first);
    return (deal){recipe, axis, entries, ts_random_below(&random, length),
                  ts_min(entries.count / length, room - ts_divide_up(entries.count, length))};
}

/* How many of the deal's entries lie before an index. */
static int64_t boundary(const deal *dealt, int64_t index)
{
    const int64_t length = dealt->recipe->shape[dealt->axis];
    if (index == 0 || index == length)
        return index == 0 ? 0 : dealt->entries.count;
    const int64_t even = (int64_t)(((__int128_t)dealt->entries.count * index + dealt->phase) / length);
    if (dealt->jitter == 0)
        return even;
    ts_random random =
        ts_random_at(dealt->recipe->seed, (uint32_t)(JITTER + dealt->axis), (uint64_t)(dealt->entries.first + even));
    return even + ts_random_below(&random, dealt->jitter + 1);
}

static ts_span share_of(const deal *dealt, int64_t index)
{
    const int64_t first = boundary(dealt, index);
    return (ts_span){dealt->entries.first + first, boundary(dealt, index + 1) - first};
}

static int64_t index_holding(const deal *dealt, int64_t entry)
{
    const int64_t within = entry - dealt->entries.first;
    const __int128_t reach = (__int128_t)(within + 1) * dealt->recipe->shape[dealt->axis] - 1 - dealt->phase;
    const int64_t index = (int64_t)(reach / dealt->entries.count);
    return boundary(dealt, index) > within ? index - 1 : index;
}

/* Quantiles never decrease along a row, so adding an entry's place in it makes the coordinates distinct. */
static int64_t last_coordinate(const ts_random_tensor *recipe, ts_span row, int64_t entry)
{
    ts_random random = ts_random_at(recipe->seed, COORDINATE, (uint64_t)entry);
    const int64_t place = entry - row.first;
    const double unit = ((double)place + ts_random_unit(&random)) / (double)row.count;
    return place + ts_popular_quantile(unit, recipe->shape[recipe->rank - 1] - row.count + 1, recipe->skew);
}

void ts_random_coordinates(const ts_random_tensor *recipe, ts_span entries, int64_t *const coordinates[])
{
    const int last = recipe->rank - 1;
    ts_span group[TS_MAX_RANK] = {{0, recipe->nnz}}; /* the entries that agree with this one before each axis */
    int64_t index[TS_MAX_RANK] = {0};
    for (int64_t i = 0; i < entries.count; i++) {
        const int64_t entry = entries.first + i;
        for (int axis = 0; axis < last; axis++) {
            if (entry >= group[axis + 1].first + group[axis + 1].count) {
                const deal dealt = deal_out(recipe, axis, group[axis]);
                index[axis] = index_holding(&dealt, entry);
                group[axis + 1] = share_of(&dealt, index[axis]);
            }
            if (coordinates[axis])
                coordinates[axis][i] = index[axis];
        }
        coordinates[last][i] = last_coordinate(recipe, group[last], entry);
    }
}

void ts_random_pointers(const ts_random_tensor *recipe, ts_span span, bool restart, int64_t *pointers)
{
    if (recipe->nnz == 0) {
        memset(pointers, 0, (size_t)span.count * sizeof *pointers);
        return;
    }
    const bool batched = recipe->rank == 3;
    const int64_t period = recipe->shape[batched] + restart;
    const deal outermost = deal_out(recipe, 0, (ts_span){0, recipe->nnz});
    deal rows = outermost;
    for (int64_t i = 0; i < span.count; i++) {
        int64_t row = span.first + i;
        if (batched) {
            const int64_t matrix = ts_min(row / period, recipe->shape[0] - 1);
            row -= matrix * period;
            if (i == 0 || row == 0)
                rows = deal_out(recipe, 1, share_of(&outermost, matrix));
        }
        pointers[i] = boundary(&rows, row) + (restart ? 0 : rows.entries.first);
    }
}

void ts_random_values(uint64_t seed, ts_span span, ts_type type, void *values)
{
    for (int64_t i = 0; i < span.count; i++) {
        ts_random random = ts_random_at(seed, VALUE, (uint64_t)(span.first + i));
        const uint64_t bits = ts_random_bits(&random) >> 40;
        const float real = (float)(bits + 1) * 0x1p-24F;
        const int64_t whole = type.kind == TS_BOOL ? 1 : (int64_t)(1 + (bits * 100 >> 24));
        if (type.kind == TS_FLOAT && type.width == 4)
            ((float *)values)[i] = real;
        else if (type.kind == TS_FLOAT)
            ((double *)values)[i] = real;
        else if (type.width == 1)
            ((int8_t *)values)[i] = (int8_t)whole;
        else if (type.width == 2)
            ((int16_t *)values)[i] = (int16_t)whole;
        else
            ts_integers_set(values, type.width, i, whole);
    }
}
