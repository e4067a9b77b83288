#include "core/embedding/quantize_loop.h"

int64_t ts_quantize_rows_avx2(ts_table_spec spec, const float *values, uint8_t *fused)
{
    return quantize_rows(spec, values, fused);
}
