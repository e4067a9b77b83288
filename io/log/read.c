/* Each thread reads the next block into a ring, parses it, and merges whatever is parsed at the ring's old end. So
 * rows and errors come in file order, and a thread that is held up stalls the others only once the ring is full. */
#include "io/log/read.h"

#include "io/log/parse.h"
#include "io/text/source.h"

#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SLOTS_PER_THREAD = 4, LINE_SEARCH = 1 << 16 };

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
    int64_t line;  /* of the next block that is merged */
    bool relative; /* that is counted from the start of the share */
    ts_log_share *share;
    int64_t bytes_before, all_bytes; /* as stored, of the files before this one and of all */
    int64_t emptied_at;              /* where in those the rows that are held began */
    int64_t position;                /* and where they end */
} log_reader;

typedef struct {
    pthread_mutex_t lock; /* of the ring, the file and the log */
    pthread_cond_t moved;
    slot *slots;
    int size;
    int64_t taken, merged;
    bool ended, full; /* no more blocks are taken; or none until the rows have been taken away */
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
        log->first_bad = (ts_bad_line){.line = reader->line + block->first_bad, reader->relative, block->cause};
        memcpy(log->first_bad.file, reader->file.name, sizeof reader->file.name);
        log->stopped = !reader->parser.options->skip_bad_lines;
        if (log->stopped)
            return ts_bad_line_describe(&log->first_bad, true, error);
    }
    reader->line += block->lines;
    log->skipped += block->bad;
    log->filtered += reader->parser.options->categories_only ? 0 : block->filtered;
    log->unit = block->unit > log->unit ? block->unit : log->unit;
    reader->rows->count += block->rows.count;
    reader->position = reader->bytes_before + position;
    const int64_t to_come = ts_min(reader->all_bytes, reader->share->end) - reader->emptied_at;
    const int64_t most = log->on_full ? ts_clamp(log->most_rows / ts_max(reader->rows->count, 1) + 1, 1, 512) : 512;
    const double growth =
        1.25 * (double)ts_clamp(to_come / ts_max(reader->position - reader->emptied_at, 1) + 1, 1, most);
    if (append_pairs(&reader->rows->user_times, &block->rows.user_times, block->rows.count, growth, error))
        return TS_FAILED;
    return append_pairs(&reader->rows->items, &block->rows.items, block->rows.count, growth, error);
}

/* Reads the next block, or returns NULL at the end. The caller holds the lock. */
static slot *take_block(log_reader *reader, ring *blocks)
{
    while (!blocks->ended && !blocks->full && blocks->taken - blocks->merged == blocks->size)
        pthread_cond_wait(&blocks->moved, &blocks->lock);
    if (blocks->ended || blocks->full)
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
    blocks->full =
        reader->log->on_full && reader->log->rows.count >= reader->log->most_rows && reader->rows == &reader->log->rows;
    pthread_cond_broadcast(&blocks->moved);
}

static void parse_blocks(log_reader *reader, ring *blocks)
{
    pthread_mutex_lock(&blocks->lock);
    for (slot *own; (own = take_block(reader, blocks));) {
        pthread_mutex_unlock(&blocks->lock);
        if (own->failure.status == TS_OK && ts_log_parse(&reader->parser, &own->block, &own->failure) == TS_OK)
            ts_log_enter_names(&reader->parser, &own->block, reader->log->ids, &own->failure);
        pthread_mutex_lock(&blocks->lock);
        own->parsed = true;
        merge_parsed(reader, blocks);
    }
    pthread_mutex_unlock(&blocks->lock);
}

static ts_status read_blocks(log_reader *reader, ts_error *error)
{
    ring blocks = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                   .size = SLOTS_PER_THREAD * omp_get_max_threads()};
    blocks.slots = ts_allocate(blocks.size, sizeof(slot), error);
    if (!blocks.slots)
        return TS_FAILED;
    while (!blocks.ended && blocks.failure.status == TS_OK) {
#pragma omp parallel
        parse_blocks(reader, &blocks);
        if (blocks.full && blocks.failure.status == TS_OK) {
            ts_log_make_room(reader->log, &blocks.failure);
            reader->emptied_at = reader->position;
            blocks.full = false;
        }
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
    reader->format.schema = ts_log_schema_of(log);
    if (ts_log_choose_columns(&reader->format, rows, options, error) ||
        ts_log_adopt(log, &reader->format.schema, error))
        return error->status;
    log->undated |= reader->format.time.undated;
    return ts_log_parser_init(&reader->parser, &reader->format, options, &log->ids[TS_ITEM], error);
}

/* Reads what the share has of the file, whose first block is its first row. */
static ts_status read_share(log_reader *reader, int64_t bytes, ts_error *error)
{
    ts_source *file = &reader->file;
    ts_log_share *share = reader->share;
    const int64_t begin = share->begin - reader->bytes_before, end = share->end - reader->bytes_before;
    const bool divisible = !file->gzip && !file->head_is_all;
    if (end <= ts_max(begin, 0) || (begin > 0 && (!divisible || begin >= bytes)))
        return TS_OK;
    reader->relative = begin > 0;
    reader->line = reader->relative ? 0 : reader->format.first_line;
    file->limit = divisible && end < bytes ? end : 0;
    if ((reader->relative && ts_source_seek(file, begin, error)) || read_blocks(reader, error))
        return error->status;
    share->lines = reader->line;
    share->inside = reader->relative;
    if (file->limit)
        share->ended = reader->bytes_before + ts_source_offset(file);
    return TS_OK;
}

static ts_status read_source(log_reader *reader, int64_t bytes, const ts_log_options *options, ts_error *error)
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
    return read_share(reader, bytes, error);
}

static ts_status read_file(log_reader *reader, ts_inputs *inputs, const char *name, const ts_log_options *options,
                           ts_error *error)
{
    const bool failed =
        ts_source_open(&reader->file, inputs, name, error) || read_source(reader, file_bytes(name), options, error);
    ts_source_close(&reader->file);
    return failed ? error->status : TS_OK;
}

ts_status ts_log_read(ts_log *log, ts_inputs *inputs, const char *const *files, int count,
                      const ts_log_options *options, ts_error *error)
{
    ts_log_share *share = &log->share;
    share->ended = share->end = share->end ? share->end : INT64_MAX;
    share->inside = true;
    log_reader reader = {.log = log, .rows = &log->rows, .share = share, .emptied_at = share->begin};
    for (int i = 0; i < count; i++) {
        if (strcmp(files[i], "-") != 0 && ts_inputs_add(inputs, files[i], error))
            return TS_FAILED;
        reader.all_bytes += file_bytes(files[i]);
    }
    /* A fault beyond the share is left to the reader whose share has it, since an earlier one may lie between. */
    for (int i = 0; i < count; reader.bytes_before += file_bytes(files[i++]))
        if (read_file(&reader, inputs, files[i], options, error))
            return reader.bytes_before < share->end ? error->status : TS_OK;
    return TS_OK;
}

int64_t ts_log_share_begin(const char *const *files, int count, ts_part part)
{
    int64_t total = 0;
    for (int i = 0; i < count; i++)
        total += file_bytes(files[i]);
    if (part.index == 0 || part.index == part.count)
        return part.index == 0 ? 0 : INT64_MAX;
    const int64_t even = ts_max(ts_part_of(part, total).first, 1);
    int64_t offset = even - 1;
    for (; count > 1 && offset >= file_bytes(*files); count--)
        offset -= file_bytes(*files++);
    char text[LINE_SEARCH];
    const int descriptor = open(*files, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return even;
    const char *end = memchr(text, '\n', (size_t)ts_max(pread(descriptor, text, sizeof text, offset), 0));
    close(descriptor);
    return even + (end ? end - text : 0);
}

ts_status ts_log_read_categories(ts_log *log, ts_inputs *inputs, const char *file, const ts_log_options *options,
                                 ts_log_rows *rows, ts_error *error)
{
    log_reader reader = {
        .log = log, .rows = rows, .share = &(ts_log_share){.end = INT64_MAX}, .all_bytes = file_bytes(file)};
    return read_file(&reader, inputs, file, options, error);
}
