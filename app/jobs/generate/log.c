#include "app/jobs/generate/generate.h"

#include <inttypes.h>

enum { ROWS_AT_ONCE = 1 << 14, PIECES_A_ROUND = 256 };

typedef struct {
    const ts_generate_log_options *options;
    const atomic_bool *stop;
} log_state;

/* Threads make pieces of text, and take turns to write them. */
static ts_status write_rows(const ts_random_log *log, ts_span rows, ts_atomic_file *file, ts_error *error)
{
    ts_status status = TS_OK;
#pragma omp parallel
    {
        ts_buffer text = {0};
        ts_error own;
        const bool has_room = ts_buffer_resize(&text, ROWS_AT_ONCE, TS_LONGEST_LOG_LINE, &own) == TS_OK;
#pragma omp for ordered schedule(static, 1)
        for (int64_t done = 0; done < rows.count; done += ROWS_AT_ONCE) {
            const ts_span piece = {rows.first + done, ts_min(ROWS_AT_ONCE, rows.count - done)};
            const int64_t bytes = has_room ? ts_random_log_lines(log, piece, text.data) : 0;
#pragma omp ordered
            if (status == TS_OK && (!has_room || ts_atomic_file_write(file, text.data, bytes, &own))) {
                *error = own;
                status = TS_FAILED;
            }
        }
        ts_buffer_free(&text);
    }
    return status;
}

static ts_status write_log(const void *context, ts_atomic_file *file, ts_error *error)
{
    const log_state *self = context;
    const int64_t round = (int64_t)ROWS_AT_ONCE * PIECES_A_ROUND;
    for (int64_t first = 0; first < self->options->rows; first += round) {
        if (write_rows(&self->options->log, (ts_span){first, ts_min(round, self->options->rows - first)}, file, error))
            return TS_FAILED;
        if (*self->stop) {
            ts_error_set(error, TS_STOPPED, "stopped on a signal; %s was not written", file->file);
            return TS_STOPPED;
        }
    }
    return TS_OK;
}

ts_status ts_generate_log(const void *options, ts_run *run, ts_error *error)
{
    const log_state *self = &(log_state){options, run->stop};
    if (ts_run_write_file(run, NULL, write_log, self, error))
        return error->status;
    ts_report_note(run->report, "%s %s: %" PRId64 " rows of user, item, category, behaviour and time",
                   run->dry_run ? "would write" : "wrote", run->output_name, self->options->rows);
    ts_report_number(run->report, "rows", (double)self->options->rows);
    return TS_OK;
}
