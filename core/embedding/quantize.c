#include "core/embedding/quantize_loop.h"

#include <inttypes.h>

static ts_quantize_kernel *const kernels[TS_ISA_COUNT] = {
    [TS_PORTABLE] = quantize_rows,
#ifdef TS_X86
    [TS_AVX2] = ts_quantize_rows_avx2,
    [TS_AVX512] = ts_quantize_rows_avx2, /* the order of comparisons is that of eight lanes */
#endif
};

static ts_status refuse_row(ts_table_spec shape, const float *row, int64_t number, ts_error *error)
{
    for (int64_t column = 0; column < shape.dim; column++)
        if (!isfinite(row[column]))
            return ts_fail(error, "row %" PRId64 " has %s in column %" PRId64 ", which cannot be quantised", number,
                           isnan(row[column]) ? "NaN" : "infinity", column);
    const extremes found = extremes_of(row, shape.dim);
    return ts_fail(error, "row %" PRId64 " runs from %g to %g, too far for the %s scale and bias of %d-bit rows",
                   number, (double)found.low, (double)found.high, shape.bits == 8 ? "float32" : "float16", shape.bits);
}

ts_status ts_quantize_check(ts_table_spec shape, ts_error *error)
{
    if (shape.dim * shape.bits % 8 != 0)
        return ts_fail(error,
                       "a dimension of %" PRId64 " does not fill whole bytes at %d bits; it must be a multiple of %d",
                       shape.dim, shape.bits, 8 / shape.bits);
    return TS_OK;
}

ts_status ts_quantize(ts_isa isa, ts_table_spec shape, const float *values, int64_t first, uint8_t *fused,
                      ts_error *error)
{
    const int64_t done = kernels[isa](shape, values, fused);
    return done == shape.rows ? TS_OK : refuse_row(shape, values + done * shape.dim, first + done, error);
}
