#include "core/embedding/mapping.h"

#include <inttypes.h>

ts_status ts_mapping_narrow(const int64_t *entries, int64_t count, int64_t first, int64_t stored_rows, int32_t *mapping,
                            ts_error *error)
{
    for (int64_t i = 0; i < count; i++) {
        if (entries[i] < TS_PRUNED || entries[i] >= stored_rows)
            return ts_fail(error,
                           "row %" PRId64 " is mapped to %" PRId64 ", but the table stores %" PRId64
                           " rows, and a pruned row is marked -1",
                           first + i, entries[i], stored_rows);
        mapping[i] = (int32_t)entries[i];
    }
    return TS_OK;
}

ts_status ts_mapping_invert(const int32_t *mapping, int64_t count, ts_buffer *originals, ts_error *error)
{
    int64_t kept = 0;
    for (int64_t row = 0; row < count; row++)
        kept += mapping[row] != TS_PRUNED;
    if (ts_buffer_resize(originals, kept, sizeof(int32_t), error))
        return TS_FAILED;
    int32_t *original = originals->data;
    for (int64_t stored = 0; stored < kept; stored++)
        original[stored] = TS_PRUNED;

    for (int64_t row = 0; row < count; row++) {
        const int32_t stored = mapping[row];
        if (stored == TS_PRUNED)
            continue;
        if (stored >= kept)
            return ts_fail(error,
                           "row %" PRId64 " is mapped to %" PRId32 ", but the kept rows must be numbered 0..%" PRId64,
                           row, stored, kept - 1);
        if (original[stored] != TS_PRUNED)
            return ts_fail(error, "rows %" PRId32 " and %" PRId64 " are both mapped to %" PRId32, original[stored], row,
                           stored);
        original[stored] = (int32_t)row;
    }
    return TS_OK;
}
