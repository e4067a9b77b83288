/* Opening parcels, on whichever rank computes them. No file is touched here. */
#include "io/array/storage.h"

#include <inttypes.h>
#include <string.h>

ts_status ts_inflate_copies(const ts_parcel_label *label, const ts_copy *copies, int64_t count, const char *packed,
                            char *elements, char *work, ts_error *error)
{
    const int64_t width = label->type.width;
    const char *chunk = work;
    for (const ts_copy *copy = copies; copy < copies + count; copy++) {
        char *to = elements + copy->to * width;
        if (copy == copies || copy->chunk != copy[-1].chunk) {
            char *inflated = copy->count * width == label->chunk_bytes ? to : work;
            if (ts_codec_inflate(copy->codec, packed + copy->packed.first, copy->packed.count, inflated,
                                 label->chunk_bytes, work + label->chunk_bytes, error))
                return ts_error_at(error, "%s: element %" PRId64, label->name, copy->chunk);
            chunk = inflated;
        }
        if (chunk != to)
            memcpy(to, chunk + copy->from * width, (size_t)(copy->count * width));
    }
    return TS_OK;
}

ts_status ts_parcel_seal(ts_buffer *elements, ts_type type, ts_error *error)
{
    const ts_parcel_label label = {.type = type, .count = elements->size / type.width};
    return ts_buffer_append(elements, &label, sizeof label, error);
}

ts_status ts_parcel_gather(const ts_buffer *held, ts_type type, const ts_span *spans, int64_t count, ts_buffer *parcel,
                           ts_error *error)
{
    parcel->size = 0;
    for (const ts_span *span = spans; span < spans + count; span++)
        if (span->count > 0 && ts_buffer_append(parcel, (const char *)held->data + span->first * type.width,
                                                span->count * type.width, error))
            return TS_FAILED;
    return ts_parcel_seal(parcel, type, error);
}

ts_status ts_parcel_open(ts_buffer *parcel, ts_type type, ts_buffer *scratch, ts_error *error)
{
    ts_parcel_label label;
    parcel->size -= (int64_t)sizeof label;
    memcpy(&label, (char *)parcel->data + parcel->size, sizeof label);
    if (label.copies > 0) {
        const int64_t size = label.count * label.type.width;
        const ts_copy *copies = (const ts_copy *)((char *)parcel->data + parcel->size) - label.copies;
        scratch->size = 0;
        if (ts_buffer_resize(scratch, size + 2 * label.chunk_bytes, 1, error) ||
            ts_inflate_copies(&label, copies, label.copies, parcel->data, scratch->data, (char *)scratch->data + size,
                              error))
            return TS_FAILED;
        scratch->size = size;
        ts_buffer_swap(parcel, scratch);
    }
    return type.kind == TS_OPAQUE ? TS_OK : ts_convert_buffer(parcel, type, label.type, error);
}
