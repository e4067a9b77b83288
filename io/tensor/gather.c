#include "io/tensor/gather.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { RUNS_AT_ONCE = 2048, TRANSPOSED_AT_ONCE = 1 << 17 };

static int64_t count_entries(const ts_span *entries, int64_t count)
{
    int64_t total = 0;
    for (int64_t i = 0; i < count; i++)
        total = ts_size_add(total, entries[i].count);
    return total;
}

/* Entry e is the `scale` elements from base + e * scale. An array that the file leaves out has no entries. */
static ts_status gather_scaled(const ts_array *array, int64_t base, int64_t scale, const ts_span *entries,
                               int64_t count, ts_buffer *raw, ts_error *error)
{
    raw->size = 0;
    if (!array->storage)
        return ts_raw_wrap(raw, TS_INT64, error);
    if (base == 0 && scale == 1)
        return ts_array_gather(array, entries, count, raw, error);
    ts_span *elements = ts_allocate(count, sizeof *elements, error);
    if (!elements)
        return TS_FAILED;
    for (int64_t i = 0; i < count; i++)
        elements[i] = (ts_span){base + entries[i].first * scale, entries[i].count * scale};
    const ts_status status = ts_array_gather(array, elements, count, raw, error);
    free(elements);
    return status;
}

/* The run that holds `entry`. Each probe checks its own offsets, so the search ends on one that does or fails. */
static ts_status find_run(const ts_rows *runs, int64_t entry, int64_t *run, ts_error *error)
{
    int64_t low = 0;
    int64_t high = runs->count;
    while (high - low > 1) {
        const int64_t middle = low + (high - low) / 2;
        int64_t offset;
        if (ts_rows_offsets(runs, (ts_span){middle, 0}, &offset, error))
            return TS_FAILED;
        *(offset <= entry ? &low : &high) = middle;
    }
    *run = low;
    return TS_OK;
}

static ts_status expand_runs(const ts_tensor *tensor, int axis, ts_span entries, int64_t *to, ts_error *error)
{
    int64_t offsets[RUNS_AT_ONCE + 1];
    int64_t coordinates[RUNS_AT_ONCE];
    const int64_t end = entries.first + entries.count;
    ts_span runs = {0, 0};
    if (entries.count > 0 && find_run(&tensor->runs, entries.first, &runs.first, error))
        return TS_FAILED;
    for (int64_t entry = entries.first; entry < end; runs.first += runs.count) {
        runs.count = ts_min(ts_min(RUNS_AT_ONCE, end - entry), tensor->runs.count - runs.first);
        if (runs.count == 0)
            return ts_fail(error, "%s: has no entry %" PRId64, tensor->spec.name, entry);
        if (ts_rows_offsets(&tensor->runs, runs, offsets, error) ||
            ts_array_read(&tensor->index[axis], runs, TS_INT64, coordinates, error))
            return TS_FAILED;
        for (int64_t run = 0; run < runs.count; run++)
            for (; entry < ts_min(end, offsets[run + 1]); entry++)
                *to++ = coordinates[run];
    }
    return TS_OK;
}

static ts_status gather_runs(const ts_tensor *tensor, int axis, const ts_span *entries, int64_t count, ts_buffer *raw,
                             ts_error *error)
{
    if (ts_buffer_resize(raw, count_entries(entries, count), sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *to = raw->data;
    for (int64_t i = 0; i < count; to += entries[i++].count)
        if (expand_runs(tensor, axis, entries[i], to, error))
            return TS_FAILED;
    return ts_raw_wrap(raw, TS_INT64, error);
}

ts_status ts_tensor_gather_index(const ts_tensor *tensor, int axis, const ts_span *entries, int64_t count,
                                 ts_buffer *raw, ts_error *error)
{
    if (tensor->packing.stacked)
        return gather_scaled(tensor->index, axis * tensor->spec.nnz, 1, entries, count, raw, error);
    if (tensor->packing.doubly && axis == tensor->spec.order[0])
        return gather_runs(tensor, axis, entries, count, raw, error);
    return gather_scaled(&tensor->index[axis], 0, 1, entries, count, raw, error);
}

static ts_status gather_iso(const ts_tensor *tensor, int64_t entries, ts_buffer *raw, ts_error *error)
{
    const int width = tensor->spec.value_type.width;
    if (ts_buffer_resize(raw, ts_size_multiply(entries, tensor->packing.per_entry), tensor->values.type.width, error))
        return TS_FAILED;
    char *bytes = raw->data;
    if (raw->size > 0)
        memcpy(bytes, tensor->packing.iso_value, (size_t)width);
    for (int64_t done = width; done < raw->size; done *= 2)
        memcpy(bytes + done, bytes, (size_t)ts_min(done, raw->size - done));
    return ts_raw_wrap(raw, tensor->spec.value_type, error);
}

/* Appends the elements that `spans` lists to `to`, and empties the list. */
static ts_status flush_spans(const ts_tensor *tensor, ts_buffer *spans, ts_buffer *to, ts_error *error)
{
    ts_buffer part = {0};
    ts_buffer scratch = {0};
    const bool failed =
        ts_array_gather(&tensor->values, spans->data, spans->size / (int64_t)sizeof(ts_span), &part, error) ||
        ts_raw_decode(&part, TS_AS_STORED, &scratch, error) || ts_buffer_append(to, part.data, part.size, error);
    spans->size = 0;
    ts_buffer_free(&part);
    ts_buffer_free(&scratch);
    return failed ? TS_FAILED : TS_OK;
}

/* Where an element lies if the first axis varies fastest. */
static int64_t reversed_position(const ts_tensor_spec *spec, int64_t element)
{
    int64_t position = 0;
    for (int axis = spec->rank - 1; axis >= 0; axis--) {
        position = position * spec->shape[axis] + element % spec->shape[axis];
        element /= spec->shape[axis];
    }
    return position;
}

static ts_status gather_transposed(const ts_tensor *tensor, const ts_span *entries, int64_t count, ts_buffer *raw,
                                   ts_error *error)
{
    const int64_t parts = tensor->packing.per_entry;
    ts_buffer spans = {0};
    bool failed = false;
    raw->size = 0;
    for (const ts_span *span = entries; span < entries + count; span++)
        for (int64_t entry = span->first; entry < span->first + span->count && !failed; entry++) {
            const ts_span element = {reversed_position(&tensor->spec, entry) * parts, parts};
            failed = ts_buffer_append(&spans, &element, sizeof element, error) ||
                     (spans.size == TRANSPOSED_AT_ONCE * sizeof element && flush_spans(tensor, &spans, raw, error));
        }
    failed = failed || flush_spans(tensor, &spans, raw, error);
    ts_buffer_free(&spans);
    return failed ? TS_FAILED : ts_raw_wrap(raw, tensor->spec.value_type, error);
}

ts_spill_source ts_tensor_index_source(const ts_tensor *tensor, int axis)
{
    const bool stacked = tensor->packing.stacked;
    return (ts_spill_source){tensor->index + (stacked ? 0 : axis), stacked ? axis * tensor->spec.nnz : 0, 1};
}

ts_spill_source ts_tensor_values_source(const ts_tensor *tensor)
{
    const ts_packing *packing = &tensor->packing;
    return (ts_spill_source){packing->iso || packing->column_major ? NULL : &tensor->values, 0, packing->per_entry};
}

ts_status ts_tensor_gather_values(const ts_tensor *tensor, const ts_span *entries, int64_t count, ts_buffer *raw,
                                  ts_error *error)
{
    if (tensor->packing.iso)
        return gather_iso(tensor, count_entries(entries, count), raw, error);
    if (tensor->packing.column_major)
        return gather_transposed(tensor, entries, count, raw, error);
    return gather_scaled(&tensor->values, 0, tensor->packing.per_entry, entries, count, raw, error);
}
