#include "core/embedding/pool.h"

#include "core/embedding/pool_kernel.h"

#include <inttypes.h>
#include <math.h>

enum { SMALL_TABLE_BYTES = 8 << 20 };
enum { NO_ROW = INT32_MAX }; /* outside every table */

static void add_floats(const uint8_t *row, ts_table_spec spec, float weight, float *sum)
{
    if (spec.bits == 32)
        for (int64_t i = 0; i < spec.dim; i++)
            sum[i] = fmaf(weight, ((const float *)row)[i], sum[i]);
    else
        for (int64_t i = 0; i < spec.dim; i++)
            sum[i] = fmaf(weight, ts_half_to_float(((const uint16_t *)row)[i]), sum[i]);
}

static void add_codes(const uint8_t *row, ts_table_spec spec, float weight, float *sum)
{
    const ts_row_scale stored = ts_table_scale_at(row + ts_table_value_bytes(spec), spec.bits);
    const float scale = weight * stored.scale;
    const float bias = weight * stored.bias;
    if (spec.bits == 8) {
        for (int64_t i = 0; i < spec.dim; i++)
            sum[i] = fmaf(scale, row[i], sum[i] + bias);
        return;
    }
    for (int64_t i = 0; i < spec.dim; i++) {
        const int code = row[i * spec.bits / 8] >> (i * spec.bits % 8) & ((1 << spec.bits) - 1);
        sum[i] = fmaf(scale, (float)code, sum[i] + bias);
    }
}

static bool sum_bags_portable(const ts_table *table, const ts_resolved_bags *resolved, float *out)
{
    const ts_table_spec spec = table->spec;
    const int64_t row_bytes = ts_table_row_bytes(spec);
    memset(out, 0, (size_t)(resolved->bags * spec.dim) * sizeof *out);
    for (int64_t bag = 0; bag < resolved->bags; bag++) {
        for (int64_t i = resolved->offsets[bag]; i < resolved->offsets[bag + 1]; i++) {
            if (resolved->rows[i] >= spec.rows)
                return false;
            const uint8_t *row = table->data + resolved->rows[i] * row_bytes;
            const float weight = resolved->weights ? resolved->weights[i] : 1;
            if (ts_table_is_fused(spec.bits))
                add_codes(row, spec, weight, out + bag * spec.dim);
            else
                add_floats(row, spec, weight, out + bag * spec.dim);
        }
    }
    for (int64_t i = 0; i < resolved->bags * spec.dim; i++)
        out[i] = isnan(out[i]) ? NAN : out[i];
    return true;
}

static ts_sum_kernel *const kernels[TS_ISA_COUNT] = {
    [TS_PORTABLE] = sum_bags_portable,
#ifdef TS_X86
    [TS_AVX2] = ts_sum_bags_avx2,
    [TS_AVX512] = ts_sum_bags_avx512,
#endif
};

static ts_status refuse_index(const ts_table *table, ts_bags bags, ts_error *error)
{
    const int64_t last = (table->mapped ? table->original_rows : table->spec.rows) - 1;
    int64_t i = 0;
    while (i + 1 < bags.indices.count && ts_integers_at(bags.indices, i) >= 0 &&
           ts_integers_at(bags.indices, i) <= last)
        i++;
    const int64_t entry = bags.offsets.at[0] + i;
    ts_error_set(error, TS_FAILED, "bag %" PRId64 " has index %" PRId64 " at entry %" PRId64,
                 bags.first + ts_offsets_find(bags.offsets, entry), ts_integers_at(bags.indices, i), entry);
    return last < 0 ? ts_error_append(error, ", but the table has no rows")
                    : ts_error_append(error, ", but the table's rows are 0..%" PRId64, last);
}

static ts_status spread_positional(const ts_pooling *pooling, ts_bags bags, float *weights, ts_error *error)
{
    for (int64_t bag = 0; bag < bags.offsets.rows; bag++) {
        const int64_t length = bags.offsets.at[bag + 1] - bags.offsets.at[bag];
        if (length > pooling->positions)
            return ts_fail(error,
                           "bag %" PRId64 " has %" PRId64 " indices, but there are only %" PRId64 " positional weights",
                           bags.first + bag, length, pooling->positions);
        if (length > 0)
            memcpy(weights, pooling->positional, (size_t)length * sizeof *weights);
        weights += length;
    }
    return TS_OK;
}

/* Maps the indices and closes the gaps that pruned rows leave. `weights` may be lookups->weights. */
static void drop_pruned(const ts_table *table, ts_integers indices, const ts_resolved_bags *resolved, int64_t *offsets,
                        int32_t *rows, float *weights)
{
    /* A loop of its own, so that many cache misses are in flight at once. */
    for (int64_t i = 0; i < indices.count; i++) {
        const int64_t index = ts_integers_at(indices, i);
        rows[i] = index >= 0 && index < table->original_rows ? table->mapping[index] : NO_ROW;
    }
    int64_t kept = 0;
    for (int64_t bag = 0, i = 0; bag < resolved->bags; bag++) {
        for (const int64_t end = offsets[bag + 1]; i < end; i++) {
            const int32_t row = rows[i];
            rows[kept] = row;
            if (resolved->weights)
                weights[kept] = resolved->weights[i];
            kept += row != TS_PRUNED;
        }
        offsets[bag + 1] = kept;
    }
}

/* By halves, because SSE2 cannot compare 64-bit integers. */
static void narrow(const uint64_t *indices, int64_t count, uint32_t *rows)
{
    for (int64_t i = 0; i < count; i++)
        rows[i] = (uint32_t)indices[i] | ((uint32_t)(indices[i] >> 32) ? NO_ROW : 0);
}

/* Reduces every kind of bag to the one that the kernels take. Plain int32 indices are used where they lie. */
static ts_status resolve(const ts_pooling *pooling, ts_bags bags, ts_pool_scratch *scratch, ts_resolved_bags *resolved,
                         ts_error *error)
{
    const bool mapped = pooling->table.mapped;
    const int64_t entries = bags.indices.count;
    const bool new_rows = mapped || bags.indices.width != 4;
    const bool new_weights = pooling->by_position || (mapped && bags.weights);
    if (ts_buffer_resize(&scratch->offsets, bags.offsets.rows + 1, sizeof(int64_t), error) ||
        ts_buffer_resize(&scratch->rows, new_rows ? entries : 0, sizeof(int32_t), error) ||
        ts_buffer_resize(&scratch->weights, new_weights ? entries : 0, sizeof(float), error))
        return TS_FAILED;
    int64_t *offsets = scratch->offsets.data;
    void *rows = scratch->rows.data;
    float *weights = scratch->weights.data;
    if (pooling->by_position && spread_positional(pooling, bags, weights, error))
        return TS_FAILED;

    for (int64_t bag = 0; bag <= bags.offsets.rows; bag++)
        offsets[bag] = bags.offsets.at[bag] - bags.offsets.at[0];
    *resolved = (ts_resolved_bags){.bags = bags.offsets.rows,
                                   .offsets = offsets,
                                   .rows = new_rows ? rows : bags.indices.data,
                                   .weights = pooling->by_position ? weights : bags.weights,
                                   .large = pooling->table.spec.rows * ts_table_row_bytes(pooling->table.spec) >
                                            SMALL_TABLE_BYTES};
    if (mapped)
        drop_pruned(&pooling->table, bags.indices, resolved, offsets, rows, weights);
    else if (new_rows)
        narrow(bags.indices.data, entries, rows);
    if (new_weights)
        resolved->weights = weights;
    return TS_OK;
}

static void divide_by_lengths(ts_offsets offsets, int64_t dim, float *out)
{
    for (int64_t bag = 0; bag < offsets.rows; bag++) {
        const float factor = 1 / (float)ts_max(offsets.at[bag + 1] - offsets.at[bag], 1);
        for (int64_t i = bag * dim; i < (bag + 1) * dim; i++)
            out[i] *= factor;
    }
}

ts_status ts_pool(const ts_pooling *pooling, ts_bags bags, float *out, ts_pool_scratch *scratch, ts_error *error)
{
    ts_resolved_bags resolved;
    if (resolve(pooling, bags, scratch, &resolved, error))
        return TS_FAILED;
    if (!kernels[pooling->isa](&pooling->table, &resolved, out))
        return refuse_index(&pooling->table, bags, error);
    if (pooling->mean)
        divide_by_lengths(bags.offsets, pooling->table.spec.dim, out);
    return TS_OK;
}
