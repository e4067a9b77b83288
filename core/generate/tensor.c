#include "core/generate/tensor.h"

#include "core/algo/random.h"

#include <string.h>

enum { VALUE, COORDINATE, PHASE, JITTER = PHASE + TS_MAX_RANK }; /* purposes; the last two have one for each axis */

/* How entries that agree on the axes before `axis` are split among its indices: evenly, from a random phase, and then
 * each boundary is put off by up to `jitter` entries, which neither passes the next nor overfills an index. */
typedef struct {
    const ts_random_tensor *spec;
    int axis;
    ts_span entries;
    int64_t phase, jitter;
} split;

static split split_entries(const ts_random_tensor *spec, int axis, ts_span entries)
{
    const int64_t length = spec->shape[axis];
    const int64_t capacity = ts_size_product(spec->shape + axis + 1, spec->rank - axis - 1);
    ts_random random = ts_random_at(spec->seed, (uint32_t)(PHASE + axis), (uint64_t)entries.first);
    return (split){spec, axis, entries, ts_random_below(&random, length),
                   ts_min(entries.count / length, capacity - ts_divide_up(entries.count, length))};
}

/* How many of the split's entries lie before an index. */
static int64_t boundary(const split *parts, int64_t index)
{
    const int64_t length = parts->spec->shape[parts->axis];
    if (index == 0 || index == length)
        return index == 0 ? 0 : parts->entries.count;
    const int64_t even = (int64_t)(((__int128_t)parts->entries.count * index + parts->phase) / length);
    if (parts->jitter == 0)
        return even;
    ts_random random =
        ts_random_at(parts->spec->seed, (uint32_t)(JITTER + parts->axis), (uint64_t)(parts->entries.first + even));
    return even + ts_random_below(&random, parts->jitter + 1);
}

static ts_span entries_of(const split *parts, int64_t index)
{
    const int64_t first = boundary(parts, index);
    return (ts_span){parts->entries.first + first, boundary(parts, index + 1) - first};
}

static int64_t index_holding(const split *parts, int64_t entry)
{
    const int64_t within = entry - parts->entries.first;
    const __int128_t reach = (__int128_t)(within + 1) * parts->spec->shape[parts->axis] - 1 - parts->phase;
    const int64_t index = (int64_t)(reach / parts->entries.count);
    return boundary(parts, index) > within ? index - 1 : index;
}

/* Quantiles never decrease along a row, so adding an entry's place in it makes the coordinates distinct. */
static int64_t last_coordinate(const ts_random_tensor *spec, ts_span row, int64_t entry)
{
    ts_random random = ts_random_at(spec->seed, COORDINATE, (uint64_t)entry);
    const int64_t place = entry - row.first;
    const double unit = ((double)place + ts_random_unit(&random)) / (double)row.count;
    return place + ts_popular_quantile(unit, spec->shape[spec->rank - 1] - row.count + 1, spec->skew);
}

void ts_random_coordinates(const ts_random_tensor *spec, ts_span entries, int64_t *const coordinates[])
{
    const int last = spec->rank - 1;
    ts_span group[TS_MAX_RANK] = {{0, spec->nnz}}; /* the entries that agree with this one before each axis */
    int64_t index[TS_MAX_RANK] = {0};
    for (int64_t i = 0; i < entries.count; i++) {
        const int64_t entry = entries.first + i;
        for (int axis = 0; axis < last; axis++) {
            if (entry >= group[axis + 1].first + group[axis + 1].count) {
                const split parts = split_entries(spec, axis, group[axis]);
                index[axis] = index_holding(&parts, entry);
                group[axis + 1] = entries_of(&parts, index[axis]);
            }
            if (coordinates[axis])
                coordinates[axis][i] = index[axis];
        }
        coordinates[last][i] = last_coordinate(spec, group[last], entry);
    }
}

void ts_random_pointers(const ts_random_tensor *spec, ts_span span, bool restart, int64_t *pointers)
{
    if (spec->nnz == 0) {
        memset(pointers, 0, (size_t)span.count * sizeof *pointers);
        return;
    }
    const bool batched = spec->rank == 3;
    const int64_t period = spec->shape[batched] + restart;
    const split outermost = split_entries(spec, 0, (ts_span){0, spec->nnz});
    split rows = outermost;
    for (int64_t i = 0; i < span.count; i++) {
        int64_t row = span.first + i;
        if (batched) {
            const int64_t matrix = ts_min(row / period, spec->shape[0] - 1);
            row -= matrix * period;
            if (i == 0 || row == 0)
                rows = split_entries(spec, 1, entries_of(&outermost, matrix));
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
