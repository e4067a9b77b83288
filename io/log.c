/* Threads take turns at the file. In its turn a thread hands in the rows of its last block and reads its next one,
 * which it parses while the others take theirs. So rows and errors come in file order, and no block waits in memory. */
#include "io/file.h"
#include "io/log_columns.h"

#include <inttypes.h>
#include <omp.h>
#include <sys/stat.h>

enum { TURNS_A_ROUND = 32 }; /* of each thread, between looks at whether the file has ended */

typedef struct {
    ts_log *log;
    ts_log_rows *rows;
    ts_delimited file;
    ts_log_columns columns;
    int64_t line;                    /* of the next block that is handed in */
    int64_t bytes_before, all_bytes; /* as stored, of the files before this one and of all */
    int64_t blocks_out;              /* read and not handed in */
    ts_error read_failure;           /* waits for the blocks before it, which may hold an earlier error */
    ts_error failure;
} reading;

static int64_t file_bytes(const char *name)
{
    struct stat found;
    return stat(name, &found) == 0 ? found.st_size : 0;
}

/* A full array grows to what the share of the files read so far foretells, so that rows are seldom moved. Pages that
 * stay unused take no memory. */
static ts_status append_pairs(ts_buffer *to, const ts_buffer *from, int64_t count, double growth, ts_error *error)
{
    const int64_t held = to->size;
    const int64_t bytes = count * (int64_t)sizeof(ts_pair);
    if (held + bytes > to->capacity && ts_buffer_resize(to, (int64_t)((double)(held + bytes) * growth), 1, error))
        return TS_FAILED;
    to->size = held;
    return ts_buffer_append(to, from->data, bytes, error);
}

static ts_status hand_in(reading *job, const ts_log_block *block, int64_t position, ts_error *error)
{
    ts_log *log = job->log;
    if (block->bad > 0 && log->skipped == 0) {
        log->first_skipped = block->cause;
        ts_error_at(&log->first_skipped, "%s: line %" PRId64, job->file.name, job->line + block->first_bad);
        if (!job->columns.options->skip_bad_lines)
            return ts_fail(error, "%s (--skip-bad-lines skips such lines)", log->first_skipped.message);
    }
    job->line += block->lines;
    log->skipped += block->bad;
    log->filtered += job->columns.catalogue ? 0 : block->filtered;
    log->unit = block->unit > log->unit ? block->unit : log->unit;
    job->rows->count += block->rows.count;
    const double growth = 1.25 * (double)ts_clamp(job->all_bytes / ts_max(job->bytes_before + position, 1) + 1, 1, 512);
    if (append_pairs(&job->rows->visits, &block->rows.visits, block->rows.count, growth, error))
        return TS_FAILED;
    return append_pairs(&job->rows->items, &block->rows.items, block->rows.count, growth, error);
}

/* One thread's block, between its turns. */
typedef struct {
    ts_log_block block;
    int64_t position; /* in the file, after the block */
    ts_error failure;
} parser;

static void take_turn(reading *job, parser *own)
{
    ts_buffer *text = &own->block.text;
    if (text->size > 0 && job->failure.status == TS_OK) {
        if (own->failure.status)
            job->failure = own->failure;
        else
            hand_in(job, &own->block, own->position, &job->failure);
    }
    job->blocks_out -= text->size > 0;
    if (job->failure.status || job->read_failure.status ||
        ts_delimited_read(&job->file, job->columns.options->block_bytes, text, &job->read_failure))
        text->size = 0;
    job->blocks_out += text->size > 0;
    own->position = ts_delimited_position(&job->file);
}

static ts_status read_blocks(reading *job, ts_error *error)
{
    job->line = job->file.first_line;
#pragma omp parallel
    {
        parser own = {0};
        for (bool more = true; more;) {
#pragma omp for ordered schedule(static, 1)
            for (int turn = 0; turn < TURNS_A_ROUND * omp_get_num_threads(); turn++) {
#pragma omp ordered
                take_turn(job, &own);
                if (own.block.text.size > 0)
                    ts_log_parse(&job->columns, &own.block, &own.failure);
            }
#pragma omp single copyprivate(more)
            more = job->blocks_out > 0;
        }
        ts_buffer_free(&own.block.text);
        ts_log_rows_free(&own.block.rows);
    }
    *error = job->failure.status ? job->failure : job->read_failure;
    return error->status;
}

static ts_status read_file(reading *job, const char *name, const ts_log_options *options, bool catalogue,
                           ts_error *error)
{
    const ts_dialect_hints hints = {options->separator, options->header, ts_is_column_name, options};
    job->columns = (ts_log_columns){.file = &job->file, .options = options, .catalogue = catalogue};
    ts_status status = ts_delimited_open(&job->file, name, &hints, error);
    if (status == TS_OK && (job->file.pending.size > 0 || !job->file.ended)) {
        if (ts_log_columns_find(&job->columns, job->log, error) || read_blocks(job, error))
            status = error->status;
        job->log->files++;
    }
    ts_delimited_close(&job->file);
    return status;
}

ts_status ts_log_read(ts_log *log, const char *const *files, int count, const ts_log_options *options, ts_error *error)
{
    reading job = {.log = log, .rows = &log->rows};
    for (int i = 0; i < count; i++) {
        if (ts_input_remember(files[i], error))
            return TS_FAILED;
        job.all_bytes += file_bytes(files[i]);
    }
    for (int i = 0; i < count; job.bytes_before += file_bytes(files[i++]))
        if (read_file(&job, files[i], options, false, error))
            return error->status;
    return TS_OK;
}

ts_status ts_log_read_categories(ts_log *log, const char *file, const ts_log_options *options, ts_log_rows *rows,
                                 ts_error *error)
{
    reading job = {.log = log, .rows = rows, .all_bytes = file_bytes(file)};
    return read_file(&job, file, options, true, error);
}

void ts_log_free(ts_log *log)
{
    ts_log_rows_free(&log->rows);
    for (ts_role role = 0; role < TS_TIME; role++)
        ts_names_free(&log->ids[role].names);
}
