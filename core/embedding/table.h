/* Embedding tables: rows of floats, or of quantised codes in FBGEMM's fused layout.
 *
 * A fused row is its codes, packed from the low bits of each byte, then a scale and a bias: float32 after 8-bit codes,
 * float16 after narrower ones. A code q stands for scale * q + bias. */
#pragma once

#include "core/base/half.h"
#include "core/base/type.h"

#define TS_MAX_TABLE_ROWS ((int64_t)INT32_MAX)
#define TS_MAX_TABLE_DIM ((int64_t)1 << 24)

enum { TS_PRUNED = -1 };

typedef struct {
    int bits; /* of a value: 32 or 16 for floats; 8, 4 or 2 for codes */
    int64_t rows, dim;
} ts_table_spec;

/* A borrowed table, followed by TS_SLACK readable bytes. */
typedef struct {
    ts_table_spec spec;
    const uint8_t *data;
    bool mapped;
    const int32_t *mapping; /* the stored row of each original row, or TS_PRUNED */
    int64_t original_rows;  /* the mapping's length */
} ts_table;

typedef struct {
    float scale, bias;
} ts_row_scale;

static inline bool ts_table_is_fused(int bits)
{
    return bits <= 8;
}

/* Of a row's values, and of the scale and bias that follow them. */
static inline int64_t ts_table_value_bytes(ts_table_spec spec)
{
    return ts_divide_up(spec.dim * spec.bits, 8);
}

static inline int64_t ts_table_scale_bytes(int bits)
{
    if (!ts_table_is_fused(bits))
        return 0;
    return bits == 8 ? 8 : 4;
}

static inline int64_t ts_table_row_bytes(ts_table_spec spec)
{
    return ts_table_value_bytes(spec) + ts_table_scale_bytes(spec.bits);
}

/* Reads what follows a fused row's codes. */
static inline ts_row_scale ts_table_scale_at(const uint8_t *at, int bits)
{
    if (bits == 8) {
        ts_row_scale floats;
        memcpy(&floats, at, sizeof floats);
        return floats;
    }
    uint16_t halves[2];
    memcpy(halves, at, sizeof halves);
    return (ts_row_scale){ts_half_to_float(halves[0]), ts_half_to_float(halves[1])};
}
