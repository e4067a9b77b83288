/* The bytes of a text file, plain or gzip, from a file, a pipe or standard input, in blocks of whole lines. */
#pragma once

#include "core/text/csv.h"
#include "io/fs/inputs.h"

/* Starts zeroed. */
typedef struct {
    char name[TS_MAX_NAME]; /* for messages */
    int64_t longest_line;   /* may be set before opening; 16 MiB otherwise */
    int64_t limit;          /* may be set for a plain file: no block starts at this offset or later; or 0 */
    int64_t position;       /* bytes of the file, as stored, that have been read */

    /* The whole lines among the first MiB or more, past any byte order mark, until the source is closed. They are the
     * same however the file is read afterwards. */
    const char *head, *head_end;
    bool head_is_all;

    bool open, gzip, between_members, ended;
    int descriptor;
    struct z_stream_s *stream;
    ts_buffer packed; /* read, but not inflated */
    ts_buffer start;  /* holds the head */
    int64_t start_at; /* how much of that has been handed out */
    ts_buffer rest;   /* what followed the last block's last line */
} ts_source;

/* Opens a file, or standard input for "-", and reads its head. Refuses one that is not text, and names its format and
 * the way to read it. */
ts_status ts_source_open(ts_source *source, ts_inputs *inputs, const char *file, ts_error *error);

/* Makes the first block start at `line`, which lies in the head. */
void ts_source_skip_to(ts_source *source, const char *line);

/* For a plain file that is longer than its head: where the next block starts, and making it start elsewhere. */
int64_t ts_source_offset(const ts_source *source);
ts_status ts_source_seek(ts_source *source, int64_t offset, ts_error *error);

/* Fills `block` with about `bytes` of whole lines, or of whole records if there is a `dialect`. Its last byte is LF or
 * CR, and it is empty at the end of the file. Gzip data must be sound to its last byte. */
ts_status ts_source_read(ts_source *source, int64_t bytes, const ts_dialect *dialect, ts_buffer *block,
                         ts_error *error);

void ts_source_close(ts_source *source);
