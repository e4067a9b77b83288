/* The pooling loops, for any vector width. A kernel's file defines these, then includes this:
 *
 *     vector, LANES                        LANES floats, with the operators + and *
 *     HELD                                 how many vectors of a long row to sum in one pass over a bag
 *     splat, multiply_add, store           as their names say
 *     load_values(at, v, bits)             vector `v` of floats or codes, as floats, in a fixed order of columns
 *     finished(sums, bits)                 undoes that order, and turns every NaN into NAN
 *     load_scale(at, bits, &scale, &bias)  what follows a fused row's codes, in every lane
 *
 * At the usual dimensions a bag's sums are held in registers. At the others they stay in the cache, and take a few rows
 * at a time. Either way a row that comes later is prefetched while one is added. */
#pragma once

#include "core/embedding/pool_kernel.h"

/* Inlined with a constant `variant`, these make a loop for each. Instrumented, so many would take minutes to compile.
 */
#if defined(__SANITIZE_ADDRESS__) || defined(TS_EMULATED_AVX512)
#define SPECIALISED static inline
#define UNROLLED
#else
#define SPECIALISED TS_SPECIALISED
#define UNROLLED _Pragma("GCC unroll 16")
#endif

enum { MOST_HELD = 16, GROUP_ROWS = 4, GROUP_VECTORS = 4 };

/* A core can wait for several times as many lines of its second-level cache as of its first. So a large table's rows
 * are prefetched only as far as the second, and long before they are used. */
enum { SMALL_AHEAD = 16, LARGE_AHEAD = 48 };

typedef struct {
    int bits;
    bool weighted, large;
    int held; /* how many vectors of sums stay in registers through a bag; 0 if they stay in the cache */
} loop_variant;

typedef struct {
    const uint8_t *table;
    int64_t table_rows, row_bytes, value_bytes, vectors;
    const uint32_t *rows;
    const float *weights;
    int64_t ahead; /* look-ups between a row's prefetch and its use */
} source;

/* A row on its way into a sum. */
typedef struct {
    const uint8_t *values, *later;
    vector scale, bias;
} term;

/* A small table's long rows of floats are left to the processor's own prefetcher, which is faster there. */
SPECIALISED void prefetch(const uint8_t *at, loop_variant variant)
{
    if (variant.large)
        __builtin_prefetch(at, 0, 2);
    else if (variant.held > 0 || ts_table_is_fused(variant.bits))
        __builtin_prefetch(at, 0, 3);
}

/* What does not start a line may reach into one more. Floats seldom do, so only a large table's are worth it. */
SPECIALISED void prefetch_end(term row, int64_t end, loop_variant variant)
{
    if (variant.large || ts_table_is_fused(variant.bits))
        prefetch(row.later + end - 1, variant);
}

/* Long rows are summed fastest in several passes over the bag, with all registers full. Two kinds are not: a large
 * table's rows of less than float32, of which a pass would read too few lines in a run, and narrow codes, whose scale
 * every pass would have to convert. */
SPECIALISED bool takes_passes(loop_variant variant)
{
    return variant.bits >= (variant.large ? 32 : 8);
}

SPECIALISED bool is_in_passes(loop_variant variant)
{
    return variant.held == HELD && takes_passes(variant);
}

SPECIALISED term term_at(const source *from, int64_t i, loop_variant variant)
{
    const vector weight = splat(variant.weighted ? from->weights[i] : 1);
    term row = {from->table + from->rows[i] * from->row_bytes,
                from->table + from->rows[i + from->ahead] * from->row_bytes, weight, weight};
    if (ts_table_is_fused(variant.bits)) {
        load_scale(row.values + from->value_bytes, variant.bits, &row.scale, &row.bias);
        if (variant.weighted) {
            row.scale *= weight;
            row.bias *= weight;
        }
    }
    return row;
}

/* Adds the row's vector `first` + `v`, where only `v` is a constant. */
SPECIALISED vector add_term(vector sum, term row, int64_t first, int64_t v, loop_variant variant)
{
    const int64_t bytes = LANES * variant.bits / 8;
    if (v * bytes % TS_LINE == 0)
        prefetch(row.later + (first + v) * bytes, variant);
    const vector values = load_values(row.values + first * bytes, v, variant.bits);
    if (ts_table_is_fused(variant.bits))
        return multiply_add(row.scale, values, sum + row.bias);
    if (variant.weighted)
        return multiply_add(row.scale, values, sum);
    return sum + values;
}

/* Sums `held` vectors of each row, from its vector `first` on. */
SPECIALISED bool sum_in_registers(const source *from, ts_span bag, int64_t first, float *out, loop_variant variant)
{
    vector sum[MOST_HELD];
    UNROLLED
    for (int v = 0; v < variant.held; v++)
        sum[v] = splat(0);
    for (int64_t i = bag.first; i < bag.first + bag.count; i++) {
        if (from->rows[i] >= from->table_rows)
            return false;
        const term row = term_at(from, i, variant);
        UNROLLED
        for (int v = 0; v < variant.held; v++)
            sum[v] = add_term(sum[v], row, first, v, variant);
        if (is_in_passes(variant))
            prefetch_end(row, (first + HELD) * (LANES * variant.bits / 8), variant);
        if (!is_in_passes(variant) || ts_table_is_fused(variant.bits))
            prefetch_end(row, from->row_bytes, variant);
    }
    UNROLLED
    for (int64_t v = 0; v < variant.held; v++)
        store(out + (first + v) * LANES, finished(sum[v], variant.bits));
    return true;
}

SPECIALISED vector load_sum(const float *out, int64_t v)
{
    return load_values((const uint8_t *)out, v, 32);
}

SPECIALISED void add_tile(const term *rows, int count, int64_t first, int vectors, float *out, loop_variant variant)
{
    vector sum[GROUP_VECTORS];
    UNROLLED
    for (int v = 0; v < vectors; v++)
        sum[v] = load_sum(out, first + v);
    UNROLLED
    for (int i = 0; i < count; i++) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            sum[v] = add_term(sum[v], rows[i], first, v, variant);
    }
    UNROLLED
    for (int v = 0; v < vectors; v++)
        store(out + (first + v) * LANES, sum[v]);
}

SPECIALISED bool add_group(const source *from, int64_t first, int count, float *out, loop_variant variant)
{
    term rows[GROUP_ROWS];
    UNROLLED
    for (int i = 0; i < count; i++) {
        if (from->rows[first + i] >= from->table_rows)
            return false;
        rows[i] = term_at(from, first + i, variant);
    }
    int64_t v = 0;
    for (; v + GROUP_VECTORS <= from->vectors; v += GROUP_VECTORS)
        add_tile(rows, count, v, GROUP_VECTORS, out, variant);
    for (; v < from->vectors; v++)
        add_tile(rows, count, v, 1, out, variant);
    UNROLLED
    for (int i = 0; i < count; i++)
        prefetch_end(rows[i], from->row_bytes, variant);
    return true;
}

SPECIALISED bool sum_in_cache(const source *from, ts_span bag, float *out, loop_variant variant)
{
    memset(out, 0, (size_t)from->vectors * sizeof(vector));
    const int64_t end = bag.first + bag.count;
    int64_t i = bag.first;
    for (; i + GROUP_ROWS <= end; i += GROUP_ROWS)
        if (!add_group(from, i, GROUP_ROWS, out, variant))
            return false;
    for (; i < end; i++)
        if (!add_group(from, i, 1, out, variant))
            return false;
    for (int64_t v = 0; v < from->vectors; v++)
        store(out + v * LANES, finished(load_sum(out, v), variant.bits));
    return true;
}

SPECIALISED bool sum_bag(const source *from, ts_span bag, float *out, loop_variant variant)
{
    if (variant.held == 0)
        return sum_in_cache(from, bag, out, variant);
    const int64_t vectors = is_in_passes(variant) ? from->vectors : variant.held;
    for (int64_t first = 0; first < vectors; first += variant.held)
        if (!sum_in_registers(from, bag, first, out, variant))
            return false;
    return true;
}

SPECIALISED bool sum_each_bag(const ts_table *table, const ts_resolved_bags *resolved, float *out, loop_variant variant,
                              int held)
{
    source from = {.table = table->data,
                   .table_rows = table->spec.rows,
                   .row_bytes = ts_table_row_bytes(table->spec),
                   .value_bytes = ts_table_value_bytes(table->spec),
                   .vectors = ts_divide_up(table->spec.dim, LANES),
                   .rows = resolved->rows,
                   .weights = resolved->weights};
    variant.held = held;
    const int64_t *at = resolved->offsets;
    for (int64_t i = 0; i < resolved->bags; i++, out += table->spec.dim) {
        const ts_span bag = {at[i], at[i + 1] - at[i]};
        from.ahead = ts_min(variant.large ? LARGE_AHEAD : SMALL_AHEAD, at[resolved->bags] - at[i + 1]);
        if (!sum_bag(&from, bag, out, variant))
            return false;
    }
    return true;
}

SPECIALISED bool sum_variant(const ts_table *table, const ts_resolved_bags *resolved, float *out, loop_variant variant)
{
    const int64_t vectors = ts_divide_up(table->spec.dim, LANES);
    if (vectors == HELD || (vectors % HELD == 0 && takes_passes(variant)))
        return sum_each_bag(table, resolved, out, variant, HELD);
    switch (vectors) {
    case 1:
        return sum_each_bag(table, resolved, out, variant, 1);
    case 2:
        return sum_each_bag(table, resolved, out, variant, 2);
    case 3:
        return sum_each_bag(table, resolved, out, variant, 3);
    case 4:
        return sum_each_bag(table, resolved, out, variant, 4);
    case 6:
        return sum_each_bag(table, resolved, out, variant, 6);
    case 8:
        return sum_each_bag(table, resolved, out, variant, 8);
    case 12:
        return sum_each_bag(table, resolved, out, variant, 12);
    default:
        return sum_each_bag(table, resolved, out, variant, 0);
    }
}

SPECIALISED bool sum_bags_of(const ts_table *table, const ts_resolved_bags *resolved, float *out, int bits)
{
    if (resolved->weights && resolved->large)
        return sum_variant(table, resolved, out, (loop_variant){bits, true, true});
    if (resolved->weights)
        return sum_variant(table, resolved, out, (loop_variant){bits, true, false});
    if (resolved->large)
        return sum_variant(table, resolved, out, (loop_variant){bits, false, true});
    return sum_variant(table, resolved, out, (loop_variant){bits, false, false});
}

/* A function for each type, because GCC spills more registers the more loops a function has. */
#define DEFINE_SUM(bits)                                                                                               \
    static bool sum_bags_##bits(const ts_table *table, const ts_resolved_bags *resolved, float *out)                   \
    {                                                                                                                  \
        return sum_bags_of(table, resolved, out, bits);                                                                \
    }

DEFINE_SUM(2)
DEFINE_SUM(4)
DEFINE_SUM(8)
DEFINE_SUM(16)
DEFINE_SUM(32)

static bool sum_bags(const ts_table *table, const ts_resolved_bags *resolved, float *out)
{
    static ts_sum_kernel *const by_bits[] = {
        [2] = sum_bags_2, [4] = sum_bags_4, [8] = sum_bags_8, [16] = sum_bags_16, [32] = sum_bags_32};
    return by_bits[table->spec.bits](table, resolved, out);
}
