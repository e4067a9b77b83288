#include "core/generate/table.h"

#include "core/algo/random.h"

enum { TABLE_VALUES = 0x7461626c, PRUNING = 0x7072756e };

static float signed_unit(uint64_t bits)
{
    return (float)(int32_t)(bits & 0xffffff) * 0x1p-23F - 1;
}

void ts_random_table(uint64_t seed, ts_span rows, int64_t dim, float *values)
{
    for (int64_t i = 0; i < rows.count; i++) {
        ts_random random = ts_random_at(seed, TABLE_VALUES, (uint64_t)(rows.first + i));
        float *row = values + i * dim;
        for (int64_t column = 0; column < dim; column += 2) {
            const uint64_t bits = ts_random_bits(&random);
            row[column] = signed_unit(bits);
            if (column + 1 < dim)
                row[column + 1] = signed_unit(bits >> 32);
        }
    }
}

int64_t ts_random_mapping(uint64_t seed, double sparsity, ts_span rows, int64_t next, int32_t *mapping)
{
    for (int64_t i = 0; i < rows.count; i++) {
        ts_random random = ts_random_at(seed, PRUNING, (uint64_t)(rows.first + i));
        const bool kept = ts_random_unit(&random) >= sparsity;
        if (mapping)
            mapping[i] = kept ? (int32_t)next : TS_PRUNED;
        next += kept;
    }
    return next;
}
