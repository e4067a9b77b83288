#include "core/generate/log.h"
#include "app/jobs/job.h"
#include "app/run/signals.h"

#include <inttypes.h>

enum { ROWS_AT_ONCE = 1 << 14, PIECES_A_ROUND = 256 };

typedef struct {
    int64_t rows;
    ts_random_log log;
} log_state;

static const ts_option options[] = {
    {"rows", "N", TS_OPTION_INTEGER, offsetof(log_state, rows), "Rows of the log", NULL, 1, (int64_t)1 << 40,
     .required = true},
    {"users", "N", TS_OPTION_INTEGER, offsetof(log_state, log.users), "How many users (default: one for 100 rows)",
     NULL, 1, INT32_MAX, .optional = true},
    {"items", "N", TS_OPTION_INTEGER, offsetof(log_state, log.items), "How many items (default: one for 24 rows)", NULL,
     1, INT32_MAX, .optional = true},
    {"categories", "N", TS_OPTION_INTEGER, offsetof(log_state, log.categories),
     "How many categories (default: one for 440 items, and at least 8)", NULL, 1, INT32_MAX, .optional = true},
    {"days", "N", TS_OPTION_INTEGER, offsetof(log_state, log.days), "Days that the times span", "9", 1, 100000},
    {"skew", "X", TS_OPTION_REAL, offsetof(log_state, log.skew), "Draw the item of rank r about in proportion to r^-X",
     "0.6", 0, 4},
    {"seed", "S", TS_OPTION_SEED, offsetof(log_state, log.seed), "The same seed gives the same log", "0"},
    {0},
};

static void default_to(int64_t *count, int64_t usual)
{
    if (*count == TS_UNSET)
        *count = ts_clamp(usual, 1, INT32_MAX);
}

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

static ts_status write_log(const void *state, ts_atomic_file *file, ts_error *error)
{
    const log_state *self = state;
    const int64_t round = (int64_t)ROWS_AT_ONCE * PIECES_A_ROUND;
    for (int64_t first = 0; first < self->rows; first += round) {
        if (write_rows(&self->log, (ts_span){first, ts_min(round, self->rows - first)}, file, error))
            return TS_FAILED;
        if (ts_stop_requested()) {
            ts_error_set(error, TS_STOPPED, "stopped on a signal; %s was not written", file->file);
            return TS_STOPPED;
        }
    }
    return TS_OK;
}

static ts_status generate(void *state, ts_run *run, ts_error *error)
{
    log_state *self = state;
    default_to(&self->log.users, self->rows / 100);
    default_to(&self->log.items, self->rows / 24);
    default_to(&self->log.categories, ts_max(self->log.items / 440, 8));
    if (ts_run_write_file(run, write_log, self, error))
        return error->status;
    ts_run_say(run, "%s %s: %" PRId64 " rows of user, item, category, behaviour and time",
               run->dry_run ? "would write" : "wrote", run->output_name, self->rows);
    ts_run_report(run, "rows", (double)self->rows);
    return TS_OK;
}

const ts_command ts_generate_log_command = {
    .name = "generate log",
    .arguments = "-o OUT --rows N",
    .summary = "Write a seeded click log in the form of Taobao's",
    .example = "treeslice generate log --rows 1000000 -o clicks.csv",
    .state_bytes = sizeof(log_state),
    .options = {{options}},
    .alone = generate,
};
