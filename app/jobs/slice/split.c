#include "app/jobs/slice/split.h"

/* The files that get something of a row. */
static ts_span files_of_row(const ts_split *split, int64_t row)
{
    return split->outer ? (ts_span){split->map.file[row], 1} : (ts_span){0, split->files};
}

/* A batch's entries, and where each file's go. */
typedef struct {
    const char *index, *values;
    int64_t index_width, value_width;
    ts_buffer *index_out, *values_out; /* of the first file */
} entries;

static ts_status add_entries(const entries *from, int64_t file, const void *index, ts_span span, ts_error *error)
{
    const int64_t at = file * TS_MATRIX_COLUMNS;
    return ts_buffer_append(from->index_out + at, index, span.count * from->index_width, error)
               ? TS_FAILED
               : ts_buffer_append(from->values_out + at, from->values + span.first * from->value_width,
                                  span.count * from->value_width, error);
}

static ts_status deal_row(const ts_split *split, const entries *from, ts_span files, ts_span row, ts_error *error)
{
    for (int64_t file = files.first; !split->inner && row.count > 0 && file < files.first + files.count; file++)
        if (add_entries(from, file, from->index + row.first * from->index_width, row, error))
            return TS_FAILED;
    for (int64_t entry = row.first; split->inner && entry < row.first + row.count; entry++) {
        const int64_t place = ts_integers_at((ts_integers){from->index, 0, (int)from->index_width}, entry);
        const int64_t file = split->map.file[place];
        const int32_t *narrow = split->map.place + place;
        const int64_t wide = *narrow;
        if ((!split->outer || file == files.first) &&
            add_entries(from, file, from->index_width == sizeof wide ? (const void *)&wide : narrow,
                        (ts_span){entry, 1}, error))
            return TS_FAILED;
    }
    return TS_OK;
}

static ts_status add_pointers(const entries *from, ts_buffer *pointers, ts_span files, ts_error *error)
{
    for (int64_t file = files.first; file < files.first + files.count; file++) {
        const int64_t end = from->values_out[file * TS_MATRIX_COLUMNS].size / from->value_width;
        if (ts_buffer_append(pointers + file * TS_MATRIX_COLUMNS, &end, sizeof end, error))
            return TS_FAILED;
    }
    return TS_OK;
}

ts_status ts_split_sparse(const ts_split *split, const ts_slice_plan *plan, const ts_buffer *sliced, ts_batch *batch,
                          ts_error *error)
{
    const ts_tensor_columns *columns = &plan->columns;
    const int inner = plan->transposes ? 0 : ts_inner_axis(&plan->entries.spec);
    const entries from = {sliced[columns->index[inner]].data, sliced[columns->values].data,
                          columns->index_type[inner].width,   plan->entries.spec.value_type.width,
                          batch->out + columns->index[inner], batch->out + columns->values};
    ts_buffer *pointers = batch->out + columns->pointers;

    /* The pointers are the ends of the rows that end here, after a 0 in a matrix's first batch. */
    const bool leads = batch->index == 0;
    const int64_t *ends = (const int64_t *)sliced[columns->pointers].data;
    const int64_t ended = sliced[columns->pointers].size / (int64_t)sizeof *ends;
    const int64_t total = sliced[columns->values].size / from.value_width;
    if (leads && add_pointers(&from, pointers, (ts_span){0, split->files}, error))
        return TS_FAILED;
    int64_t row = ts_entries_header_of(batch->in)->first_row;
    for (int64_t i = leads, done = 0; i < ended || done < total; i++, row++) {
        const ts_span files = files_of_row(split, row);
        const int64_t end = i < ended ? ends[i] : total;
        if (deal_row(split, &from, files, (ts_span){done, end - done}, error) ||
            (i < ended && add_pointers(&from, pointers, files, error)))
            return TS_FAILED;
        done = end;
    }
    for (int at = 0; at < split->files * TS_MATRIX_COLUMNS; at += TS_MATRIX_COLUMNS)
        batch->rebase[columns->pointers + at] =
            (ts_rebase){pointers[at].size / (int64_t)sizeof *ends, from.values_out[at].size / from.value_width};
    return TS_OK;
}

ts_status ts_split_dense(const ts_split *split, const ts_slice_plan *plan, const ts_buffer *sliced, ts_batch *batch,
                         ts_error *error)
{
    const ts_selection *selection = &plan->entries.selection;
    const int64_t width = plan->entries.spec.value_type.width;
    const int64_t row_length = ts_axes_selected((ts_axes){selection->axis + 1, selection->rank - 1});
    const int64_t first = ts_entries_header_of(batch->in)->first_row * ts_axes_selected(ts_slice_block_axes(plan));
    const int64_t total = sliced->size / width;
    for (int64_t done = 0, count; done < total; done += count) {
        const int64_t column = (first + done) % row_length;
        const ts_span files = files_of_row(split, (first + done) / row_length);
        const char *from = (const char *)sliced->data + done * width;
        count = ts_min(row_length - column, total - done);
        for (int64_t file = files.first; !split->inner && file < files.first + files.count; file++)
            if (ts_buffer_append(batch->out + file, from, count * width, error))
                return TS_FAILED;
        for (int64_t i = 0; split->inner && i < count; i++) {
            const int64_t file = split->map.file[column + i];
            if ((!split->outer || file == files.first) &&
                ts_buffer_append(batch->out + file, from + i * width, width, error))
                return TS_FAILED;
        }
    }
    return TS_OK;
}
