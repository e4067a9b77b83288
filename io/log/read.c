/* Each thread reads the next block into a ring, parses it, and merges whatever is parsed at the ring's old end. So
 * rows and errors come in file order, and a thread that is held up stalls the others only once the ring is full. */
#include "io/log/read.h"

#include "io/log/columns.h"

#include <inttypes.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { SLOTS_PER_THREAD = 4 };

typedef struct {
    ts_log_block block;
    int64_t position; /* in the file, after the block */
    bool parsed;
    ts_error failure; /* of reading or parsing; it waits for the blocks before it, which may hold an earlier one */
} slot;

typedef struct {
    ts_log *log;
    ts_log_rows *rows;
    ts_delimited file;
    ts_log_columns columns;
    int64_t line;                    /* of the next block that is merged */
    int64_t bytes_before, all_bytes; /* as stored, of the files before this one and of all */
} log_reader;

typedef struct {
    pthread_mutex_t lock; /* of the ring, the file and the log */
    pthread_cond_t moved;
    slot *slots;
    int size;
    int64_t taken, merged;
    bool ended;
    ts_error failure;
} ring;

static int64_t file_bytes(const char *name)
{
    struct stat found;
    return stat(name, &found) == 0 ? found.st_size : 0;
}

/* A full array grows to what the share of the files read so far foretells, so that rows are seldom moved. Pages that
 * stay unused take no memory. */
static ts_status append_pairs(ts_buffer *to, const ts_buffer *from, int64_t count, double growth, ts_error *error)
{
    const int64_t old_size = to->size;
    const int64_t bytes = count * (int64_t)sizeof(ts_pair);
    if (old_size + bytes > to->capacity &&
        ts_buffer_resize(to, (int64_t)((double)(old_size + bytes) * growth), 1, error))
        return TS_FAILED;
    to->size = old_size;
    return ts_buffer_append(to, from->data, bytes, error);
}

static ts_status merge_block(log_reader *reader, const ts_log_block *block, int64_t position, ts_error *error)
{
    ts_log *log = reader->log;
    if (block->bad > 0 && log->skipped == 0) {
        log->first_skipped = block->cause;
        ts_error_at(&log->first_skipped, "%s: line %" PRId64, reader->file.name, reader->line + block->first_bad);
        if (!reader->columns.options->skip_bad_lines)
            return ts_fail(error, "%s (" TS_PARAM(skip_bad_lines) " skips such lines)", log->first_skipped.message);
    }
    reader->line += block->lines;
    log->skipped += block->bad;
    log->filtered += reader->columns.is_category_file ? 0 : block->filtered;
    log->unit = block->unit > log->unit ? block->unit : log->unit;
    reader->rows->count += block->rows.count;
    const double growth =
        1.25 * (double)ts_clamp(reader->all_bytes / ts_max(reader->bytes_before + position, 1) + 1, 1, 512);
    if (append_pairs(&reader->rows->user_times, &block->rows.user_times, block->rows.count, growth, error))
        return TS_FAILED;
    return append_pairs(&reader->rows->items, &block->rows.items, block->rows.count, growth, error);
}

/* Reads the next block, or returns NULL at the end. The caller holds the lock. */
static slot *take_block(log_reader *reader, ring *blocks)
{
    while (!blocks->ended && blocks->taken - blocks->merged == blocks->size)
        pthread_cond_wait(&blocks->moved, &blocks->lock);
    if (blocks->ended)
        return NULL;
    slot *next = &blocks->slots[blocks->taken++ % blocks->size];
    blocks->ended =
        ts_delimited_read(&reader->file, reader->columns.options->block_bytes, &next->block.text, &next->failure) ||
        next->block.text.size == 0;
    next->position = ts_delimited_position(&reader->file);
    return next;
}

static void merge_parsed(log_reader *reader, ring *blocks)
{
    for (slot *next; (next = &blocks->slots[blocks->merged % blocks->size])->parsed; blocks->merged++) {
        next->parsed = false;
        if (blocks->failure.status == TS_OK &&
            (next->failure.status || merge_block(reader, &next->block, next->position, &next->failure))) {
            blocks->failure = next->failure;
            blocks->ended = true;
        }
    }
    pthread_cond_broadcast(&blocks->moved);
}

static ts_status read_blocks(log_reader *reader, ts_error *error)
{
    ring blocks = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                   .size = SLOTS_PER_THREAD * omp_get_max_threads()};
    blocks.slots = ts_allocate(blocks.size, sizeof(slot), error);
    if (!blocks.slots)
        return TS_FAILED;
    reader->line = reader->file.first_line;
#pragma omp parallel
    {
        pthread_mutex_lock(&blocks.lock);
        for (slot *own; (own = take_block(reader, &blocks));) {
            pthread_mutex_unlock(&blocks.lock);
            if (own->failure.status == TS_OK)
                ts_log_parse(&reader->columns, &own->block, &own->failure);
            pthread_mutex_lock(&blocks.lock);
            own->parsed = true;
            merge_parsed(reader, &blocks);
        }
        pthread_mutex_unlock(&blocks.lock);
    }
    for (int i = 0; i < blocks.size; i++)
        ts_log_block_free(&blocks.slots[i].block);
    free(blocks.slots);
    *error = blocks.failure;
    return error->status;
}

static ts_status read_file(log_reader *reader, ts_inputs *inputs, const char *name, const ts_log_options *options,
                           bool is_category_file, ts_error *error)
{
    const ts_dialect_hints hints = {options->separator, options->header, ts_is_column_name, options};
    reader->columns = (ts_log_columns){.file = &reader->file, .options = options, .is_category_file = is_category_file};
    ts_status status = ts_delimited_open(&reader->file, inputs, name, &hints, error);
    if (status == TS_OK && !ts_delimited_is_empty(&reader->file)) {
        if (ts_log_columns_find(&reader->columns, reader->log, error) || read_blocks(reader, error))
            status = error->status;
        reader->log->files++;
    }
    ts_delimited_close(&reader->file);
    return status;
}

ts_status ts_log_read(ts_log *log, ts_inputs *inputs, const char *const *files, int count,
                      const ts_log_options *options, ts_error *error)
{
    log_reader reader = {.log = log, .rows = &log->rows};
    for (int i = 0; i < count; i++) {
        if (ts_inputs_add(inputs, files[i], error))
            return TS_FAILED;
        reader.all_bytes += file_bytes(files[i]);
    }
    for (int i = 0; i < count; reader.bytes_before += file_bytes(files[i++]))
        if (read_file(&reader, inputs, files[i], options, false, error))
            return error->status;
    return TS_OK;
}

ts_status ts_log_read_categories(ts_log *log, ts_inputs *inputs, const char *file, const ts_log_options *options,
                                 ts_log_rows *rows, ts_error *error)
{
    log_reader reader = {.log = log, .rows = rows, .all_bytes = file_bytes(file)};
    return read_file(&reader, inputs, file, options, true, error);
}
