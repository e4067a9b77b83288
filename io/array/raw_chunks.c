#include "io/array/raw_chunks.h"

#include <inttypes.h>
#include <string.h>

ts_status ts_inflate_copies(const ts_raw_trailer *trailer, const ts_copy *copies, int64_t count, const char *compressed,
                            char *elements, char *work, ts_error *error)
{
    const int64_t width = trailer->type.width;
    const char *chunk = work;
    for (const ts_copy *copy = copies; copy < copies + count; copy++) {
        char *to = elements + copy->to * width;
        if (copy == copies || copy->chunk != copy[-1].chunk) {
            char *inflated = copy->count * width == trailer->chunk_bytes ? to : work;
            if (ts_codec_inflate(copy->codec, compressed + copy->compressed.first, copy->compressed.count, inflated,
                                 trailer->chunk_bytes, work + trailer->chunk_bytes, error))
                return ts_error_at(error, "%s: element %" PRId64, trailer->name, copy->chunk);
            chunk = inflated;
        }
        if (chunk != to)
            memcpy(to, chunk + copy->from * width, (size_t)(copy->count * width));
    }
    return TS_OK;
}

ts_status ts_raw_record(ts_ledger_entry *ledger, const ts_raw_span *spans, int64_t count, const char *elements,
                        int width, ts_error *error)
{
    for (int64_t i = 0; i < count; i++)
        if (ts_ledger_record(ledger, spans[i].span, elements + spans[i].to * width, spans[i].span.count * width, width,
                             error))
            return TS_FAILED;
    return TS_OK;
}

ts_status ts_raw_wrap(ts_buffer *elements, ts_type type, ts_error *error)
{
    const ts_raw_trailer trailer = {.type = type, .count = elements->size / type.width};
    return ts_buffer_append(elements, &trailer, sizeof trailer, error);
}

ts_status ts_raw_gather(const ts_buffer *elements, ts_type type, const ts_span *spans, int64_t count, ts_buffer *raw,
                        ts_error *error)
{
    raw->size = 0;
    for (const ts_span *span = spans; span < spans + count; span++)
        if (span->count > 0 && ts_buffer_append(raw, (const char *)elements->data + span->first * type.width,
                                                span->count * type.width, error))
            return TS_FAILED;
    return ts_raw_wrap(raw, type, error);
}

ts_status ts_raw_decode(ts_buffer *raw, ts_type type, ts_buffer *scratch, ts_error *error)
{
    ts_raw_trailer trailer;
    raw->size -= (int64_t)sizeof trailer;
    memcpy(&trailer, (char *)raw->data + raw->size, sizeof trailer);
    if (trailer.copies > 0) {
        const int64_t size = trailer.count * trailer.type.width;
        const ts_raw_span *recorded = (const ts_raw_span *)((char *)raw->data + raw->size) - trailer.recorded;
        const ts_copy *copies = (const ts_copy *)recorded - trailer.copies;
        scratch->size = 0;
        if (ts_buffer_resize(scratch, size + 2 * trailer.chunk_bytes, 1, error) ||
            ts_inflate_copies(&trailer, copies, trailer.copies, raw->data, scratch->data, (char *)scratch->data + size,
                              error))
            return TS_FAILED;
        if (trailer.recorded > 0) {
            ts_ledger_entry *ledger = ts_ledger_find(trailer.name, error);
            if (!ledger || ts_raw_record(ledger, recorded, trailer.recorded, scratch->data, trailer.type.width, error))
                return TS_FAILED;
        }
        scratch->size = size;
        ts_buffer_swap(raw, scratch);
    }
    return type.kind == TS_OPAQUE ? TS_OK : ts_convert_buffer(raw, type, trailer.type, error);
}
