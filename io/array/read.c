/* Gathering spans of an array with as few reads, and as little inflating, as their order allows. */
#include "io/array/read.h"

#include "io/array/chunks.h"
#include "io/array/storage.h"
#include "io/array/tiles.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WINDOW_BYTES (256 * TS_KIB)
#define SUMMED_BYTES (256 * TS_KIB) /* stays in the cache from its read to its CRC */
#define COMPRESSED_ALLOWANCE (12 * TS_MIB)

static ts_status pread_span(const ts_array *array, ts_span span, char *to, ts_error *error)
{
    int64_t at = array->storage->offset + span.first * array->type.width;
    for (int64_t left = span.count * array->type.width; left > 0;) {
        const ssize_t got = pread(array->storage->descriptor, to, (size_t)left, at);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return ts_fail(error, "%s: cannot read byte %" PRId64 " of the file: %s", array->name, at,
                           got < 0 ? strerror(errno) : "it is truncated");
        to += got;
        at += got;
        left -= got;
    }
    return TS_OK;
}

static int holds_position(const void *position, const void *element)
{
    const int64_t at = *(const int64_t *)position;
    const ts_span span = ((const ts_segment *)element)->span;
    return (at >= span.first + span.count) - (at < span.first);
}

/* NOLINTBEGIN(misc-no-recursion): a part has no parts of its own */
static ts_status read_rebased(const ts_segment *segment, ts_span span, ts_type type, void *to, ts_error *error)
{
    ts_buffer offsets = {0};
    const bool failed = ts_buffer_resize(&offsets, span.count, sizeof(int64_t), error) ||
                        ts_array_read(segment->part, span, TS_INT64, offsets.data, error);
    int64_t *values = offsets.data;
    for (int64_t i = 0; i < span.count && !failed; i++)
        values[i] = ts_size_add(values[i], segment->base);
    if (!failed)
        ts_convert(to, type, values, TS_INT64, span.count);
    ts_buffer_free(&offsets);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status read_parts(const ts_array *array, ts_span span, char *to, ts_error *error)
{
    const ts_buffer *all = &array->storage->segments;
    const ts_segment *next =
        bsearch(&span.first, all->data, (size_t)all->size / sizeof *next, sizeof *next, holds_position);
    for (; span.count > 0; next++) {
        const int64_t skipped = span.first - next->span.first;
        const ts_span inside = {next->from + skipped, ts_min(span.count, next->span.count - skipped)};
        if (next->base ? read_rebased(next, inside, array->type, to, error)
                       : ts_array_read(next->part, inside, array->type, to, error))
            return TS_FAILED;
        span = (ts_span){span.first + inside.count, span.count - inside.count};
        to += inside.count * array->type.width;
    }
    return TS_OK;
}

/* Reads elements as stored: from parts, by pread or through HDF5's filters. */
static ts_status read_span(const ts_array *array, ts_span span, void *to, ts_error *error)
{
    const ts_storage *storage = array->storage;
    if (storage->parts)
        return read_parts(array, span, to, error);
    if (storage->descriptor >= 0)
        return pread_span(array, span, to, error);
    TS_H5_READ_SCOPE(array->name);
    ts_h5_expect(ts_size_add(span.count * array->type.width, storage->overread));
    ts_h5_expect_chunks(storage->inflated_bytes);
    ts_status status = ts_h5_read(storage->dataset, storage->type, span, to, array->name, error);
    if (status)
        ts_error_append(error, " (elements %" PRId64 "..%" PRId64 "%s)", span.first, span.first + span.count - 1,
                        array->chunk_bytes ? "; a chunk is damaged" : "");
    return status;
}

static ts_status check_spans(const ts_array *array, const ts_span *spans, int64_t count, int64_t *total,
                             ts_error *error)
{
    *total = 0;
    for (int64_t i = 0; i < count; i++) {
        if (spans[i].count != 0 &&
            (spans[i].first < 0 || spans[i].count < 0 || spans[i].count > array->count - spans[i].first))
            return ts_fail(error, "%s: has %" PRId64 " elements, but %" PRId64 " from position %" PRId64 " are needed",
                           array->name, array->count, spans[i].count, spans[i].first);
        *total = ts_size_add(*total, spans[i].count);
    }
    return ts_array_check_stored(array, error);
}

static int by_source(const void *left, const void *right)
{
    const ts_copy *a = left;
    const ts_copy *b = right;
    if (a->chunk != b->chunk)
        return a->chunk < b->chunk ? -1 : 1;
    return (a->from > b->from) - (a->from < b->from);
}

/* The longest copy from one chunk that starts at `position`. */
static ts_copy copy_from_chunk(const ts_array *array, int64_t position)
{
    const int64_t *chunk = array->storage->chunk;
    ts_copy copy = {0};
    int64_t array_stride = 1;
    int64_t chunk_stride = 1;
    bool adjacent = true;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        const int64_t at = position % array->shape[axis];
        const int64_t inside = at % chunk[axis];
        copy.chunk += (at - inside) * array_stride;
        copy.from += inside * chunk_stride;
        if (adjacent)
            copy.count = ts_min(chunk[axis], array->shape[axis] - (at - inside)) * chunk_stride - copy.from;
        adjacent = adjacent && chunk[axis] == array->shape[axis];
        position /= array->shape[axis];
        array_stride *= array->shape[axis];
        chunk_stride *= chunk[axis];
    }
    return copy;
}

/* Lists the copies in the order of the file. Unless `by_chunk`, the whole array counts as chunk 0. */
static ts_status list_copies(const ts_array *array, const ts_span *spans, int64_t count, bool by_chunk, ts_buffer *list,
                             ts_error *error)
{
    int64_t to = 0;
    bool sorted = true;
    for (int64_t i = 0; i < count; i++) {
        for (int64_t done = 0; done < spans[i].count;) {
            const int64_t position = spans[i].first + done;
            ts_copy copy =
                by_chunk ? copy_from_chunk(array, position) : (ts_copy){.from = position, .count = INT64_MAX};
            copy.count = ts_min(copy.count, spans[i].count - done);
            copy.to = to;
            to += copy.count;
            done += copy.count;
            ts_copy *last = list->size > 0 ? (ts_copy *)((char *)list->data + list->size) - 1 : NULL;
            sorted = sorted && (!last || by_source(last, &copy) <= 0);
            if (last && last->chunk == copy.chunk && last->from + last->count == copy.from)
                last->count += copy.count;
            else if (ts_buffer_append(list, &copy, sizeof copy, error))
                return TS_FAILED;
        }
    }
    if (!sorted)
        qsort(list->data, (size_t)list->size / sizeof(ts_copy), sizeof(ts_copy), by_source);
    return TS_OK;
}

/* Copies that lie closer than a read's overhead share one read. */
static ts_status read_copies(const ts_array *array, const ts_copy *copies, int64_t count, char *to, ts_error *error)
{
    const int64_t width = array->type.width;
    const int64_t gap = (array->storage->descriptor >= 0 ? 4 * TS_KIB : 64 * TS_KIB) / width;
    ts_buffer window = {0};
    bool failed = false;
    for (int64_t i = 0, next; i < count && !failed; i = next) {
        const int64_t first = copies[i].from;
        int64_t end = first + copies[i].count;
        for (next = i + 1; next < count && copies[next].from <= end + gap; next++) {
            const int64_t further = ts_max(end, copies[next].from + copies[next].count);
            if ((further - first) * width > WINDOW_BYTES)
                break;
            end = further;
        }
        const ts_span span = {first, end - first};
        if (next == i + 1) {
            failed = read_span(array, span, to + copies[i].to * width, error);
            continue;
        }
        failed = ts_buffer_resize(&window, WINDOW_BYTES, 1, error) || read_span(array, span, window.data, error);
        for (const ts_copy *copy = copies + i; copy < copies + next && !failed; copy++)
            memcpy(to + copy->to * width, (char *)window.data + (copy->from - first) * width,
                   (size_t)(copy->count * width));
    }
    ts_buffer_free(&window);
    return failed ? TS_FAILED : TS_OK;
}

static int64_t copies_of_chunk(const ts_copy *copies, int64_t count)
{
    int64_t same = 1;
    while (same < count && copies[same].chunk == copies->chunk)
        same++;
    return same;
}

static ts_status read_compressed(const ts_array *array, ts_copy *copies, int64_t count, ts_buffer *raw, ts_error *error)
{
    for (int64_t i = 0; i < count; i += copies_of_chunk(copies + i, count - i))
        if (ts_chunk_read(array, copies + i, raw, error))
            return TS_FAILED;
    const int64_t padding[1] = {0};
    if (ts_buffer_append(raw, padding, -raw->size & 7, error))
        return TS_FAILED;
    return ts_buffer_append(raw, copies, count * (int64_t)sizeof *copies, error);
}

static ts_status read_and_inflate(const ts_array *array, ts_copy *copies, int64_t count, char *to, ts_error *error)
{
    ts_buffer compressed = {0};
    ts_buffer work = {0};
    bool failed = ts_buffer_resize(&work, 2, array->chunk_bytes, error);
    for (int64_t i = 0, same; i < count && !failed; i += same) {
        same = copies_of_chunk(copies + i, count - i);
        failed = ts_chunk_inflate(array, copies + i, same, to, &compressed, work.data, error);
    }
    ts_buffer_free(&compressed);
    ts_buffer_free(&work);
    return failed ? TS_FAILED : TS_OK;
}

/* Chunks of which little is wanted would take a batch past the memory bound, so those are inflated by the reader. */
static bool should_stay_compressed(const ts_array *array, const ts_copy *copies, int64_t count, int64_t elements)
{
    const int64_t allowed = ts_max(COMPRESSED_ALLOWANCE, elements * array->type.width) + 2 * array->chunk_bytes;
    int64_t bytes = 0;
    for (int64_t i = 0; i < count; i += copies_of_chunk(copies + i, count - i))
        bytes += array->chunk_bytes;
    if (bytes <= allowed)
        return count > 0;
    bytes = 0;
    for (int64_t i = 0; i < count && bytes <= allowed; i += copies_of_chunk(copies + i, count - i))
        bytes = ts_size_add(bytes, ts_chunk_size(array, copies[i].chunk));
    return bytes <= allowed;
}

/* Lists the runs of adjacent spans that are worth recording in the ledger. */
static ts_status list_recorded(const ts_array *array, const ts_span *spans, int64_t count, ts_buffer *recorded,
                               ts_error *error)
{
    for (int64_t i = 0, to = 0; i < count;) {
        ts_raw_span run = {spans[i++], to};
        while (i < count && (spans[i].count == 0 || spans[i].first == run.span.first + run.span.count))
            run.span.count += spans[i++].count;
        to += run.span.count;
        if ((run.span.count * array->type.width >= TS_SHORTEST_RECORDED || run.span.count == array->count) &&
            ts_buffer_append(recorded, &run, sizeof run, error))
            return TS_FAILED;
    }
    return TS_OK;
}

/* Fills `raw` but for its trailer. */
static ts_status gather_spans(const ts_array *array, const ts_span *spans, int64_t count, ts_raw_trailer *trailer,
                              ts_buffer *raw, ts_error *error)
{
    const bool direct = array->storage->direct;
    if (array->storage->tiles)
        return ts_buffer_resize(raw, trailer->count, array->type.width, error)
                   ? TS_FAILED
                   : ts_tiles_read(array, spans, count, raw->data, error);
    ts_buffer list = {0};
    bool failed = list_copies(array, spans, count, direct, &list, error);
    const int64_t copies = list.size / (int64_t)sizeof(ts_copy);
    if (!failed && direct && should_stay_compressed(array, list.data, copies, trailer->count)) {
        trailer->copies = copies;
        failed = read_compressed(array, list.data, copies, raw, error);
    } else if (!failed) {
        failed = ts_buffer_resize(raw, trailer->count, array->type.width, error) ||
                 (direct ? read_and_inflate(array, list.data, copies, raw->data, error)
                         : read_copies(array, list.data, copies, raw->data, error));
    }
    ts_buffer_free(&list);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_array_gather(const ts_array *array, const ts_span *spans, int64_t count, ts_buffer *raw, ts_error *error)
{
    ts_ledger_entry *ledger = array->storage->ledger;
    ts_raw_trailer trailer = ts_trailer_for(array);
    ts_buffer recorded = {0};
    raw->size = 0;
    bool failed = check_spans(array, spans, count, &trailer.count, error) ||
                  gather_spans(array, spans, count, &trailer, raw, error) ||
                  (ledger && !ledger->matched && list_recorded(array, spans, count, &recorded, error));
    const int64_t runs = recorded.size / (int64_t)sizeof(ts_raw_span);
    if (trailer.copies > 0) {
        trailer.recorded = runs;
        failed = failed || ts_buffer_append(raw, recorded.data, recorded.size, error);
    } else {
        failed = failed || ts_raw_record(ledger, recorded.data, runs, raw->data, array->type.width, error);
    }
    ts_buffer_free(&recorded);
    return failed || ts_ledger_count(ledger, trailer.count, error)
               ? TS_FAILED
               : ts_buffer_append(raw, &trailer, sizeof trailer, error);
}

/* A short read is likely to be followed by one nearby, which HDF5's chunk cache then serves. */
static ts_status read_unrecorded(const ts_array *array, ts_span span, void *to, ts_error *error)
{
    if (array->storage->tiles)
        return ts_tiles_read(array, &span, 1, to, error);
    if (!array->storage->direct || span.count < array->storage->chunk_count)
        return read_span(array, span, to, error);
    ts_buffer list = {0};
    const bool failed = list_copies(array, &span, 1, true, &list, error) ||
                        read_and_inflate(array, list.data, list.size / (int64_t)sizeof(ts_copy), to, error);
    ts_buffer_free(&list);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status read_stored(const ts_array *array, ts_span span, char *to, ts_error *error)
{
    ts_ledger_entry *ledger = array->storage->ledger;
    const int width = array->type.width;
    const int64_t parts = ledger && !array->chunk_bytes ? ts_divide_up(span.count * width, SUMMED_BYTES) : 1;
    const int64_t step = ts_divide_up(span.count, ts_max(parts, 1));
    for (int64_t done = 0; done < span.count; done += step) {
        const ts_span part = {span.first + done, ts_min(step, span.count - done)};
        if (read_unrecorded(array, part, to + done * width, error) ||
            ts_ledger_record(ledger, part, to + done * width, part.count * width, width, error))
            return TS_FAILED;
    }
    return ts_ledger_count(ledger, span.count, error);
}

ts_status ts_array_read(const ts_array *array, ts_span span, ts_type type, void *to, ts_error *error)
{
    int64_t total;
    if (check_spans(array, &span, 1, &total, error))
        return TS_FAILED;
    if (type.width >= array->type.width) {
        if (total > 0 && read_stored(array, span, to, error))
            return TS_FAILED;
        ts_convert(to, type, to, array->type, total);
        return TS_OK;
    }
    const int64_t block = ts_min(total, ts_max(TS_MIB, 8 * array->chunk_bytes) / array->type.width);
    ts_buffer wide = {0};
    bool failed = ts_buffer_resize(&wide, block, array->type.width, error);
    for (int64_t done = 0; done < total && !failed; done += block) {
        const ts_span part = {span.first + done, ts_min(block, total - done)};
        failed = read_stored(array, part, wide.data, error);
        if (!failed)
            ts_convert((char *)to + done * type.width, type, wide.data, array->type, part.count);
    }
    ts_buffer_free(&wide);
    return failed ? TS_FAILED : TS_OK;
}

/* NOLINTEND(misc-no-recursion) */

ts_status ts_array_load(const ts_array *array, ts_type type, ts_buffer *to, ts_error *error)
{
    if (ts_array_check_stored(array, error))
        return TS_FAILED;
    to->size = 0;
    if (ts_buffer_resize(to, array->count, type.width, error))
        return ts_error_at(error, "%s", array->name);
    return ts_array_read(array, (ts_span){0, array->count}, type, to->data, error);
}
