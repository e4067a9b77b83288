#include "core/embedding/quantize.h"

#include "core/base/c_locale.h"
#include "core/embedding/quantize_loop.h"

#include <inttypes.h>

static ts_quantize_kernel *const kernels[TS_ISA_COUNT] = {
    [TS_PORTABLE] = quantize_rows,
#ifdef TS_X86
    [TS_AVX2] = ts_quantize_rows_avx2,
    [TS_AVX512] = ts_quantize_rows_avx2, /* the order of comparisons is that of eight lanes */
#endif
};

static ts_status refuse_row(ts_table_spec spec, const float *row, int64_t number, ts_error *error)
{
    for (int64_t column = 0; column < spec.dim; column++)
        if (!isfinite(row[column]))
            return ts_fail(error, "row %" PRId64 " has %s in column %" PRId64 ", which cannot be quantised", number,
                           isnan(row[column]) ? "NaN" : "infinity", column);
    const extremes found = extremes_of(row, spec.dim);
    return ts_fail(error, "row %" PRId64 " runs from %s to %s, too far for the %s scale and bias of %d-bit rows",
                   number, ts_format_float(found.low).text, ts_format_float(found.high).text,
                   spec.bits == 8 ? "float32" : "float16", spec.bits);
}

ts_status ts_quantize_check(ts_table_spec spec, ts_error *error)
{
    if (spec.dim * spec.bits % 8 != 0)
        return ts_fail(error,
                       "a dimension of %" PRId64 " does not fill whole bytes at %d bits; it must be a multiple of %d",
                       spec.dim, spec.bits, 8 / spec.bits);
    return TS_OK;
}

ts_status ts_quantize(ts_isa isa, ts_table_spec spec, const float *values, int64_t first, uint8_t *fused,
                      ts_error *error)
{
    const int64_t done = kernels[isa](spec, values, fused);
    return done == spec.rows ? TS_OK : refuse_row(spec, values + done * spec.dim, first + done, error);
}
