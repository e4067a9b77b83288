#include "io/text/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#define HEAD_BYTES TS_MIB
#define PACKED_BYTES (64 * TS_KIB)
#define GZIP_MAGIC "\x1f\x8b"

/* Reads `size` bytes as they are stored, or fewer at the end of the file. */
static ts_status read_stored(ts_source *source, char *to, int64_t size, int64_t *got, ts_error *error)
{
    for (*got = 0; *got < size;) {
        const ssize_t count = read(source->descriptor, to + *got, (size_t)(size - *got));
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return ts_fail(error, "%s: %s", source->name, strerror(errno));
        *got += ts_max(count, 0);
    }
    source->position += *got;
    return TS_OK;
}

/* zlib's gzread takes whatever follows a member and is not a header for the end of the file, which would lose every
 * member from a damaged one on. */
static ts_status read_gzip(ts_source *source, char *to, int64_t size, int64_t *got, ts_error *error)
{
    z_stream *stream = source->stream;
    stream->next_out = (Bytef *)to;
    stream->avail_out = (uInt)size;
    while (stream->avail_out > 0) {
        if (stream->avail_in == 0) {
            if (read_stored(source, source->packed.data, PACKED_BYTES, got, error))
                return TS_FAILED;
            if (*got == 0 && source->between_members)
                break;
            stream->next_in = source->packed.data;
            stream->avail_in = (uInt)*got;
        }
        const int code = inflate(stream, Z_NO_FLUSH);
        if (code != Z_OK && code != Z_STREAM_END)
            return ts_fail(error, "%s: the gzip data is %s", source->name,
                           code == Z_BUF_ERROR ? "cut short" : "damaged");
        source->between_members = code == Z_STREAM_END;
        if (source->between_members)
            inflateReset(stream);
    }
    *got = size - stream->avail_out;
    return TS_OK;
}

/* Appends up to `bytes` of the file's text. */
static ts_status read_more(ts_source *source, int64_t bytes, ts_buffer *to, ts_error *error)
{
    const int64_t old_size = to->size;
    int64_t got;
    if (ts_buffer_resize(to, old_size + bytes, 1, error) ||
        (source->gzip ? read_gzip : read_stored)(source, (char *)to->data + old_size, bytes, &got, error))
        return TS_FAILED;
    to->size = old_size + got;
    source->ended = got < bytes;
    return TS_OK;
}

/* Gives the file's last line an end, in place of any Ctrl-Z of DOS. */
static ts_status end_last_line(ts_buffer *text, ts_error *error)
{
    const char *bytes = text->data;
    text->size -= text->size > 0 && bytes[text->size - 1] == '\x1a';
    return text->size > 0 && bytes[text->size - 1] != '\n' ? ts_buffer_append(text, "\n", 1, error) : TS_OK;
}

static ts_status refuse_long_line(const ts_source *source, ts_error *error)
{
    return ts_fail(error, "%s: has a line longer than the limit of %d MiB", source->name,
                   (int)(source->longest_line / TS_MIB));
}

/* Reads the first two bytes, and leaves them as the start of the text or of the gzip data. */
static ts_status detect_gzip(ts_source *source, ts_error *error)
{
    if (read_more(source, 2, &source->start, error))
        return TS_FAILED;
    if (source->ended || memcmp(source->start.data, GZIP_MAGIC, 2) != 0)
        return TS_OK;
    source->start.size = 0;
    if (ts_buffer_resize(&source->packed, PACKED_BYTES, 1, error) ||
        !(source->stream = ts_allocate(1, sizeof(z_stream), error)))
        return TS_FAILED;
    source->stream->next_in = memcpy(source->packed.data, GZIP_MAGIC, 2);
    source->stream->avail_in = 2;
    source->gzip = inflateInit2(source->stream, 16 + MAX_WBITS) == Z_OK;
    return source->gzip ? TS_OK : ts_fail(error, "%s: there is no memory to inflate it", source->name);
}

#define PIPE(command) "pipe it in, as in: " command " FILE | treeslice ... -"
#define EXCEL "an Excel workbook; save the sheet as CSV, or call pandas.read_excel(FILE).to_csv(CSV, index=False)"
#define PARQUET "a Parquet file; read it in Python with treeslice.Events.from_parquet, or save it as CSV"
#define MAGIC(bytes) bytes, sizeof(bytes) - 1

/* What a file that is not UTF-8 text is, or NULL. */
static const char *other_format(const char *text, int64_t size)
{
    static const struct {
        int64_t at;
        const char *magic;
        int64_t length;
        const char *what;
    } formats[] = {
        {0, MAGIC("PK\x03\x04"), "a zip archive; " PIPE("unzip -p")},
        {0, MAGIC("\x28\xb5\x2f\xfd"), "compressed with zstd; " PIPE("zstd -dc")},
        {1, MAGIC("\x2a\x4d\x18"), "compressed with zstd; " PIPE("zstd -dc")},
        {4, MAGIC("1AY&SY"), "compressed with bzip2; " PIPE("bzip2 -dc")},
        {0,
         MAGIC("\xfd"
               "7zXZ"),
         "compressed with xz; " PIPE("xz -dc")},
        {0, MAGIC(GZIP_MAGIC), "compressed twice with gzip; " PIPE("gzip -dc")},
        {257, MAGIC("ustar\0"), "a tar archive; " PIPE("tar -xOf")},
        {257, MAGIC("ustar  \0"), "a tar archive; " PIPE("tar -xOf")},
        {0, MAGIC("PAR1\x15"), PARQUET},
        {0, MAGIC("\xd0\xcf\x11\xe0"), EXCEL},
        {0, MAGIC("\x89HDF"), "HDF5 where text is expected; HDF5 is read neither from a pipe nor from gzip"},
        {0, MAGIC("\x93NUMPY"), "a .npy file where text is expected; those are read neither from a pipe nor from gzip"},
        {0, MAGIC("\xff\xfe"), "UTF-16 text; save it as UTF-8, or " PIPE("iconv -f UTF-16 -t UTF-8")},
        {0, MAGIC("\xfe\xff"), "UTF-16 text; save it as UTF-8, or " PIPE("iconv -f UTF-16 -t UTF-8")},
    };
    const bool zip = size > 4 && memcmp(text, "PK\x03\x04", 4) == 0;
    if (zip &&
        (memmem(text, (size_t)size, MAGIC("[Content_Types].xml")) || memmem(text, (size_t)size, MAGIC("xl/work"))))
        return EXCEL;
    for (int i = 0; i < TS_COUNT(formats); i++)
        if (size >= formats[i].at + formats[i].length &&
            memcmp(text + formats[i].at, formats[i].magic, (size_t)formats[i].length) == 0)
            return formats[i].what;
    if (!memchr(text, '\0', (size_t)ts_clamp(size, 0, 16)))
        return NULL;
    return size > 4 && memcmp(text, "PAR1", 4) == 0 ? PARQUET : "binary or UTF-16, but must be UTF-8 text";
}

static ts_status read_head(ts_source *source, ts_error *error)
{
    ts_buffer *start = &source->start;
    int64_t whole = 0;
    while (whole <= start->size / 2 && !source->ended && start->size < source->longest_line) {
        if (read_more(source, ts_max(HEAD_BYTES, start->size), start, error))
            return TS_FAILED;
        const char *what = other_format(start->data, start->size);
        if (what)
            return ts_fail(error, "%s: is %s", source->name, what);
        whole = ts_whole_lines(start->data, start->size);
    }
    if (source->ended && end_last_line(start, error))
        return TS_FAILED;
    if (whole == 0 && !source->ended)
        return refuse_long_line(source, error);
    source->head_is_all = source->ended;
    source->head = start->data;
    source->head_end = source->head + (source->ended ? start->size : whole);
    if (source->head_end - source->head > 3)
        source->head = ts_skip_mark(source->head);
    ts_source_skip_to(source, source->head);
    return TS_OK;
}

ts_status ts_source_open(ts_source *source, ts_inputs *inputs, const char *file, ts_error *error)
{
    const bool standard = strcmp(file, "-") == 0;
    snprintf(source->name, sizeof source->name, "%s", standard ? "standard input" : file);
    source->longest_line = source->longest_line ? source->longest_line : 16 * TS_MIB;
    if (ts_inputs_add_stream(inputs, file, error))
        return error->status;
    source->descriptor = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(file, O_RDONLY | O_CLOEXEC);
    source->open = source->descriptor >= 0;
    if (!source->open)
        return ts_fail(error, "%s: %s", source->name, strerror(errno));
    return detect_gzip(source, error) || read_head(source, error) ? TS_FAILED : TS_OK;
}

void ts_source_skip_to(ts_source *source, const char *line)
{
    source->start_at = line - (const char *)source->start.data;
}

int64_t ts_source_offset(const ts_source *source)
{
    return source->position - (source->start.size - source->start_at) - source->rest.size;
}

ts_status ts_source_seek(ts_source *source, int64_t offset, ts_error *error)
{
    source->start_at = source->start.size;
    source->position = offset;
    return lseek(source->descriptor, offset, SEEK_SET) < 0 ? ts_fail(error, "%s: %s", source->name, strerror(errno))
                                                           : TS_OK;
}

/* Appends up to `bytes` that have not been handed out. */
static ts_status take_more(ts_source *source, int64_t bytes, ts_buffer *to, ts_error *error)
{
    const int64_t held = ts_min(bytes, source->start.size - source->start_at);
    if (held == 0)
        return read_more(source, bytes, to, error);
    source->start_at += held;
    return ts_buffer_append(to, (const char *)source->start.data + source->start_at - held, held, error);
}

static bool is_used_up(const ts_source *source)
{
    return source->ended && source->start_at == source->start.size;
}

ts_status ts_source_read(ts_source *source, int64_t bytes, const ts_dialect *dialect, ts_buffer *block, ts_error *error)
{
    block->size = 0;
    const int64_t left = source->limit ? source->limit - ts_source_offset(source) : INT64_MAX;
    if (left <= 0)
        return TS_OK;
    if (left > source->rest.size)
        bytes = ts_min(bytes, left - source->rest.size);
    if (ts_buffer_append(block, source->rest.data, source->rest.size, error))
        return TS_FAILED;
    source->rest.size = 0;
    int64_t whole = 0;
    for (bytes = ts_min(bytes, source->longest_line / 4); whole == 0 && !is_used_up(source); bytes = block->size) {
        if (block->size >= source->longest_line)
            return refuse_long_line(source, error);
        if (take_more(source, ts_min(bytes, source->longest_line - block->size), block, error))
            return TS_FAILED;
        whole =
            dialect ? ts_whole_records(block->data, block->size, *dialect) : ts_whole_lines(block->data, block->size);
    }
    if (is_used_up(source))
        return end_last_line(block, error);
    const int64_t rest = block->size - whole;
    block->size = whole;
    return ts_buffer_append(&source->rest, (const char *)block->data + whole, rest, error);
}

void ts_source_close(ts_source *source)
{
    if (source->gzip)
        inflateEnd(source->stream);
    if (source->open)
        close(source->descriptor);
    free(source->stream);
    ts_buffer_free(&source->packed);
    ts_buffer_free(&source->start);
    ts_buffer_free(&source->rest);
    *source = (ts_source){0};
}
