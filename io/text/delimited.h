/* A delimited text file, plain or gzip: its dialect, its header, and its records in blocks for threads to share. */
#pragma once

#include "core/text/csv.h"
#include "io/fs/inputs.h"

/* The first records of a file, from which its dialect and the kinds of its columns are told. */
enum { TS_SAMPLE_RECORDS = 1000 };

/* In the order of "auto|yes|no". */
typedef enum { TS_HEADER_AUTO, TS_HEADER_YES, TS_HEADER_NO } ts_header_choice;

/* Says whether a field is the name of a column that the caller is looking for. */
typedef bool ts_name_test(ts_field field, const void *context);

typedef struct {
    ts_dialect separator; /* found out if its byte is 0 */
    ts_header_choice header;
    ts_name_test *is_name;
    const void *context;
} ts_dialect_hints;

/* Starts zeroed. */
typedef struct {
    const char *name;
    ts_dialect separator;
    int width;                       /* fields in a record */
    ts_record header;                /* has no fields if the file has no header */
    ts_field header_line;            /* with its line end */
    int64_t first_line;              /* the number of the first line below the title and the header */
    const char *sample, *sample_end; /* whole records from that line on */

    struct gzFile_s *stream;
    bool ended;
    ts_buffer start;   /* what the header and the sample point into */
    ts_buffer pending; /* read, but not handed out */
} ts_delimited;

/* Opens a file, and skips a byte order mark, a title and the header. Refuses one that is not text. */
ts_status ts_delimited_open(ts_delimited *file, ts_inputs *inputs, const char *name, const ts_dialect_hints *hints,
                            ts_error *error);

/* Whether a file that has just been opened has nothing but empty records below its header. */
bool ts_delimited_is_empty(const ts_delimited *file);

/* Fills `block` with about `bytes` of whole records, the last with its line end. It is empty at the end of the file. */
ts_status ts_delimited_read(ts_delimited *file, int64_t bytes, ts_buffer *block, ts_error *error);

/* How many bytes of the file, as stored, have been read. */
int64_t ts_delimited_position(const ts_delimited *file);

void ts_delimited_close(ts_delimited *file);
