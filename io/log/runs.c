#include "io/log/runs.h"

#include "io/array/read.h"
#include "io/fs/scratch.h"

#include <unistd.h>

ts_status ts_run_file_append(ts_run_file *spill, ts_buffer *bytes, ts_error *error)
{
    spill->open = spill->open || ts_scratch_open(spill->inputs, &spill->descriptor, error) == TS_OK;
    const bool failed = !spill->open || ts_scratch_write(spill->inputs, spill->descriptor, bytes->data, bytes->size,
                                                         spill->size, error);
    spill->size += bytes->size;
    ts_buffer_free(bytes);
    return failed ? TS_FAILED : TS_OK;
}

void ts_run_file_close(ts_run_file *spill)
{
    if (spill->open)
        close(spill->descriptor);
    *spill = (ts_run_file){spill->inputs};
}

ts_status ts_runs_begin(ts_runs *runs, const ts_run_header *header, ts_error *error)
{
    if (ts_buffer_append(&runs->list, &(ts_sorted_run){*header}, sizeof(ts_sorted_run), error))
        return TS_FAILED;
    runs->count++;
    runs->events += header->events;
    return TS_OK;
}

/* Takes over a column of the last run. */
static ts_status put_column(ts_runs *runs, ts_run_column column, ts_buffer *elements, ts_error *error)
{
    ts_sorted_run *run = ts_runs_at(runs, runs->count - 1);
    run->column[column].spilled_at = runs->spill.size;
    if (elements->size > runs->room)
        return ts_run_file_append(&runs->spill, elements, error);
    runs->room -= elements->size;
    ts_buffer_swap(&run->column[column].held, elements);
    return TS_OK;
}

static ts_run_header header_of(const ts_sequences *sorted, bool timed, ts_time_unit unit)
{
    ts_run_header header = {sorted->users, sorted->events, sorted->value_type.width, timed, unit, INT64_MAX, INT64_MIN};
    const int64_t *times = sorted->times.data, *offsets = sorted->offsets.data;
    for (int64_t user = 0; user < sorted->users; user++) {
        header.first_time = ts_min(header.first_time, times[offsets[user]]);
        header.last_time = ts_max(header.last_time, times[offsets[user + 1] - 1]);
    }
    return header;
}

ts_status ts_runs_sort(ts_runs *runs, ts_log_rows *rows, bool timed, ts_time_unit tick, ts_time_unit unit,
                       ts_error *error)
{
    ts_sequences sorted = {0};
    bool failed = ts_sequences_build(&sorted, rows, ts_time_ratio(unit, tick), error);
    if (!failed) {
        const ts_run_header header = header_of(&sorted, timed, unit);
        failed = ts_runs_begin(runs, &header, error) || put_column(runs, TS_RUN_USERS, &sorted.user_ids, error) ||
                 put_column(runs, TS_RUN_OFFSETS, &sorted.offsets, error) ||
                 put_column(runs, TS_RUN_VALUES, &sorted.values, error) ||
                 (timed && put_column(runs, TS_RUN_TIMES, &sorted.times, error)) ||
                 ts_id_list_merge(&runs->items, &sorted.items, error);
    }
    ts_sequences_free(&sorted);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_runs_read(const ts_runs *runs, int64_t run, ts_run_column column, ts_span span, ts_type type,
                       ts_buffer *to, ts_error *error)
{
    const ts_sorted_run *from = ts_runs_at(runs, run);
    const ts_type stored = ts_run_type(&from->header, column);
    const int64_t before = to->size;
    if (ts_buffer_resize(to, before + span.count * type.width, 1, error))
        return TS_FAILED;
    char *end = (char *)to->data + before;
    if (span.count == 0)
        return TS_OK;
    if (from->column[column].array)
        return ts_array_read(from->column[column].array, span, type, end, error);
    const char *held = from->column[column].held.data;
    if (!held && ts_scratch_read(runs->spill.inputs, runs->spill.descriptor, end, span.count * stored.width,
                                 from->column[column].spilled_at + span.first * stored.width, error))
        return TS_FAILED;
    ts_convert(end, type, held ? held + span.first * stored.width : end, stored, span.count);
    return TS_OK;
}

ts_status ts_runs_read_users(const ts_runs *runs, int64_t run, ts_span users, ts_buffer *ids, ts_buffer *offsets,
                             ts_error *error)
{
    ids->size = offsets->size = 0;
    if (ts_runs_read(runs, run, TS_RUN_USERS, users, TS_INT64, ids, error))
        return TS_FAILED;
    return ts_runs_read(runs, run, TS_RUN_OFFSETS, (ts_span){users.first, users.count + 1}, TS_INT64, offsets, error);
}

ts_status ts_runs_read_times(const ts_runs *runs, int64_t run, ts_span events, ts_time_unit unit, ts_buffer *to,
                             ts_error *error)
{
    const ts_run_header *header = &ts_runs_at(runs, run)->header;
    if (!header->timed)
        return TS_OK;
    if (ts_runs_read(runs, run, TS_RUN_TIMES, events, TS_INT64, to, error))
        return TS_FAILED;
    const int64_t ratio = ts_time_ratio(header->unit, unit);
    int64_t *times = (int64_t *)((char *)to->data + to->size) - events.count;
    for (int64_t i = 0; ratio > 1 && i < events.count; i++)
        if (__builtin_mul_overflow(times[i], ratio, &times[i]))
            return ts_fail(error, "a time is too far from 1970 to be stored in %s", ts_time_unit_name(unit));
    return TS_OK;
}

void ts_runs_free(ts_runs *runs)
{
    for (int64_t run = 0; run < runs->count; run++)
        for (ts_run_column column = 0; column < TS_RUN_COLUMNS; column++)
            ts_buffer_free(&ts_runs_at(runs, run)->column[column].held);
    ts_buffer_free(&runs->list);
    ts_id_list_free(&runs->items);
    ts_run_file_close(&runs->spill);
    runs->count = runs->events = 0;
}
