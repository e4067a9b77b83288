/* Each thread reads the next block into a ring, parses it, and merges whatever is parsed at the ring's old end. So
 * rows and errors come in file order, and a thread that is held up stalls the others only once the ring is full. */
#include "io/log/read.h"

#include "io/log/parse.h"
#include "io/text/source.h"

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
    ts_source file;
    ts_log_format format;
    ts_log_parser parser;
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
        if (!reader->parser.options->skip_bad_lines)
            return ts_fail(error, "%s (" TS_PARAM(skip_bad_lines) " skips such lines)", log->first_skipped.message);
    }
    reader->line += block->lines;
    log->skipped += block->bad;
    log->filtered += reader->parser.options->categories_only ? 0 : block->filtered;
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
        ts_source_read(&reader->file, reader->parser.options->block_bytes,
                       reader->format.json ? NULL : &reader->format.dialect, &next->block.text, &next->failure) ||
        next->block.text.size == 0;
    next->position = reader->file.position;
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
    reader->line = reader->format.first_line;
#pragma omp parallel
    {
        pthread_mutex_lock(&blocks.lock);
        for (slot *own; (own = take_block(reader, &blocks));) {
            pthread_mutex_unlock(&blocks.lock);
            if (own->failure.status == TS_OK && ts_log_parse(&reader->parser, &own->block, &own->failure) == TS_OK)
                ts_log_enter_names(&reader->parser, &own->block, reader->log->ids, &own->failure);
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

/* Settles the format of a file that has rows, and what it adds to the log's schema. */
static ts_status choose_columns(log_reader *reader, ts_log_sample rows, const ts_log_options *options, ts_error *error)
{
    ts_log *log = reader->log;
    ts_log_schema *schema = &reader->format.schema;
    *schema = (ts_log_schema){.files = log->files, .tick = log->tick};
    memcpy(schema->has, log->has, sizeof log->has);
    for (ts_role role = 0; role < TS_TIME; role++)
        schema->kind[role] = log->ids[role].kind;
    if (ts_log_choose_columns(&reader->format, rows, options, error))
        return error->status;
    for (ts_role role = 0; role < TS_TIME; role++) {
        if (schema->kind[role] == TS_IDS_TEXT && ts_log_ids_make_text(&log->ids[role], error))
            return TS_FAILED;
        log->ids[role].kind = schema->kind[role];
    }
    memcpy(log->has, schema->has, sizeof log->has);
    log->files = schema->files;
    log->tick = schema->tick;
    log->undated |= reader->format.time.undated;
    return ts_log_parser_init(&reader->parser, &reader->format, options, &log->ids[TS_ITEM], error);
}

static ts_status read_source(log_reader *reader, const ts_log_options *options, ts_error *error)
{
    ts_source *file = &reader->file;
    ts_log_sample rows = {file->head, file->head_end};
    ts_record record;
    memset(&reader->format, 0, sizeof reader->format);
    if (ts_log_choose_layout(&reader->format, &rows, options, error))
        return ts_error_at(error, "%s", file->name);
    if (file->head_is_all && !ts_log_sample_next(&(ts_log_sample){rows.at, rows.end}, &reader->format, &record))
        return TS_OK;
    if (choose_columns(reader, rows, options, error))
        return ts_error_at(error, "%s", file->name);
    if (reader->log->on_format)
        reader->log->on_format(reader->log->context, file->name, &reader->format);
    ts_source_skip_to(file, rows.at);
    return read_blocks(reader, error);
}

static ts_status read_file(log_reader *reader, ts_inputs *inputs, const char *name, const ts_log_options *options,
                           ts_error *error)
{
    const bool failed = ts_source_open(&reader->file, inputs, name, error) || read_source(reader, options, error);
    ts_source_close(&reader->file);
    return failed ? error->status : TS_OK;
}

ts_status ts_log_read(ts_log *log, ts_inputs *inputs, const char *const *files, int count,
                      const ts_log_options *options, ts_error *error)
{
    log_reader reader = {.log = log, .rows = &log->rows};
    for (int i = 0; i < count; i++) {
        if (strcmp(files[i], "-") != 0 && ts_inputs_add(inputs, files[i], error))
            return TS_FAILED;
        reader.all_bytes += file_bytes(files[i]);
    }
    for (int i = 0; i < count; reader.bytes_before += file_bytes(files[i++]))
        if (read_file(&reader, inputs, files[i], options, error))
            return error->status;
    return TS_OK;
}

ts_status ts_log_read_categories(ts_log *log, ts_inputs *inputs, const char *file, const ts_log_options *options,
                                 ts_log_rows *rows, ts_error *error)
{
    log_reader reader = {.log = log, .rows = rows, .all_bytes = file_bytes(file)};
    return read_file(&reader, inputs, file, options, error);
}
