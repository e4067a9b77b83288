/* Sorted runs of events. A run lies in memory, in a temporary file, or in the file of an earlier import. */
#pragma once

#include "core/events/sequences.h"
#include "core/text/datetime.h"
#include "io/array/array.h"

/* A temporary file that is made when it is first written. Starts zeroed but for `inputs`. */
typedef struct {
    ts_inputs *inputs;
    bool open;
    int descriptor;
    int64_t size;
} ts_run_file;

/* Appends a buffer's bytes, and frees it. */
ts_status ts_run_file_append(ts_run_file *spill, ts_buffer *bytes, ts_error *error);

void ts_run_file_close(ts_run_file *spill);

typedef enum { TS_RUN_USERS, TS_RUN_OFFSETS, TS_RUN_VALUES, TS_RUN_TIMES, TS_RUN_COLUMNS } ts_run_column;

/* Holds no pointers. */
typedef struct {
    int64_t users, events;
    int width; /* of a value; the other columns are int64 */
    bool timed;
    ts_time_unit unit;
    int64_t first_time, last_time; /* unless the run is an earlier import's */
} ts_run_header;

typedef struct {
    ts_run_header header;
    struct {
        ts_buffer held;
        const ts_array *array; /* borrowed */
        int64_t spilled_at;    /* if it is in neither of those */
    } column[TS_RUN_COLUMNS];
} ts_sorted_run;

/* Runs in the order of their rows. Starts zeroed but for `spill.inputs` and `room`. */
typedef struct {
    ts_run_file spill;
    int64_t room; /* bytes that columns may still take in memory; the rest are spilled */
    int64_t count, events;
    ts_buffer list;
    ts_id_list items; /* of all runs */
} ts_runs;

static inline ts_sorted_run *ts_runs_at(const ts_runs *runs, int64_t run)
{
    return (ts_sorted_run *)runs->list.data + run;
}

static inline ts_type ts_run_type(const ts_run_header *header, ts_run_column column)
{
    return ts_type_signed(column == TS_RUN_VALUES ? header->width : (int)sizeof(int64_t));
}

/* Adds a run, whose columns and items are still to come. */
ts_status ts_runs_begin(ts_runs *runs, const ts_run_header *header, ts_error *error);

/* Sorts rows, of which there is at least one, into a run, and uses them up. Their times are in `tick`, and are whole
 * in `unit`. */
ts_status ts_runs_sort(ts_runs *runs, ts_log_rows *rows, bool timed, ts_time_unit tick, ts_time_unit unit,
                       ts_error *error);

/* Appends a span of a run's column to `to`, as `type`, which is no narrower. Any thread. */
ts_status ts_runs_read(const ts_runs *runs, int64_t run, ts_run_column column, ts_span span, ts_type type,
                       ts_buffer *to, ts_error *error);

/* Fills two buffers with the ids of some of a run's users, and the bounds of their events. */
ts_status ts_runs_read_users(const ts_runs *runs, int64_t run, ts_span users, ts_buffer *ids, ts_buffer *offsets,
                             ts_error *error);

/* Appends a run's times, if it has any, in a unit that is no coarser than its own. */
ts_status ts_runs_read_times(const ts_runs *runs, int64_t run, ts_span events, ts_time_unit unit, ts_buffer *to,
                             ts_error *error);

void ts_runs_free(ts_runs *runs);
