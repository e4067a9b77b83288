#include "core/api/call.h"

#include "core/algo/offsets.h"
#include "core/base/crc32.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const char *treeslice_version(void)
{
    return TS_VERSION;
}

uint32_t treeslice_crc32(uint32_t crc, const void *bytes, int64_t size)
{
    return ts_crc32(crc, bytes, size);
}

treeslice_status ts_api_finish(bool failed, ts_error *cause, treeslice_error *error)
{
    if (!failed)
        return TREESLICE_OK;
    ts_error_spell(cause, "", '_');
    if (error)
        snprintf(error->message, sizeof error->message, "%s", cause->message);
    if (cause->status == TS_STOPPED)
        return TREESLICE_STOPPED;
    return strstr(cause->message, "out of memory: ") ? TREESLICE_NO_MEMORY : TREESLICE_INVALID;
}

ts_status ts_api_check_range(const char *name, int64_t value, int64_t low, int64_t high, ts_error *error)
{
    if (value < low)
        return ts_invalid(error, "%s is %" PRId64 ", but must be at least %" PRId64, name, value, low);
    if (value > high)
        return ts_invalid(error, "%s is %" PRId64 ", but must be at most %" PRId64, name, value, high);
    return TS_OK;
}

ts_status ts_api_check_integers(const char *name, treeslice_integers integers, ts_error *error)
{
    if ((integers.width != 4 && integers.width != 8) || integers.count < 0 || (integers.count > 0 && !integers.data))
        return ts_invalid(error, "%s: is not an array of 4-byte or 8-byte integers", name);
    return TS_OK;
}

ts_status ts_api_check_ragged(const char *name, const treeslice_ragged *ragged, ts_error *error)
{
    const int64_t *offsets = ragged->offsets, count = ragged->values.count;
    if (ts_api_check_integers(name, ragged->values, error))
        return TS_INVALID;
    if (ragged->lists < 0 || !offsets)
        return ts_invalid(error, "%s: has no offsets", name);
    if (offsets[0] != 0 || offsets[ragged->lists] != count)
        return ts_fail(
            error, "%s: its offsets run from %" PRId64 " to %" PRId64 ", but must run from 0 to the %" PRId64 " values",
            name, offsets[0], offsets[ragged->lists], count);
    return ts_offsets_check(offsets, ragged->lists + 1, 0, count, error) ? ts_error_at(error, "%s", name) : TS_OK;
}

ts_status ts_api_item_lists(ts_item_lists *lists, const char *name, const treeslice_ragged *ragged, ts_buffer *wide,
                            ts_error *error)
{
    const treeslice_integers values = ragged->values;
    *lists = (ts_item_lists){ragged->offsets, values.data};
    if (ts_api_check_ragged(name, ragged, error))
        return error->status;
    if (values.width == 8 && values.data)
        return TS_OK;
    if (ts_buffer_resize(wide, values.count, sizeof(int64_t), error))
        return TS_FAILED;
    ts_convert(wide->data, TS_INT64, values.data, TS_INT32, values.count);
    lists->items = wide->data;
    return TS_OK;
}

treeslice_status treeslice_ragged_check(const treeslice_ragged *ragged, treeslice_error *error)
{
    ts_error cause;
    return ts_api_finish(ts_api_check_ragged("values", ragged, &cause), &cause, error);
}

treeslice_status treeslice_ragged_pad(const treeslice_ragged *ragged, int64_t length, void *padded,
                                      treeslice_error *error)
{
    ts_error cause;
    const bool failed =
        ts_api_check_ragged("values", ragged, &cause) || ts_api_check_range("length", length, 1, INT32_MAX, &cause);
    const int64_t width = ragged->values.width;
    for (int64_t i = 0; !failed && i < ragged->lists; i++) {
        const int64_t end = ragged->offsets[i + 1], kept = ts_min(end - ragged->offsets[i], length);
        char *row = memset((char *)padded + i * length * width, 0, (size_t)((length - kept) * width));
        if (kept > 0)
            memcpy(row + (length - kept) * width, (const char *)ragged->values.data + (end - kept) * width,
                   (size_t)(kept * width));
    }
    return ts_api_finish(failed, &cause, error);
}

ts_status ts_api_score(void *scorer, const int64_t *queries, const int64_t *nodes, int64_t count, float *scores,
                       ts_error *error)
{
    const ts_api_scorer *own = scorer;
    if (own->score(own->context, queries, nodes, count, scores))
        return TS_OK;
    ts_error_set(error, TS_STOPPED, "the scoring function failed");
    return TS_STOPPED;
}
