/* Quantising rows of floats to fused rows. */
#pragma once

#include "core/base/isa.h"
#include "core/embedding/table.h"

/* Refuses a dimension whose codes do not fill whole bytes. */
ts_status ts_quantize_check(ts_table_spec spec, ts_error *error);

/* Writes spec.rows fused rows, byte for byte as PyTorch's prepack operators do. Refuses NaN, infinity, and a row whose
 * scale or bias would overflow. Messages count rows from `first`. */
ts_status ts_quantize(ts_isa isa, ts_table_spec spec, const float *values, int64_t first, uint8_t *fused,
                      ts_error *error);
