/* A text file of values, line by line: a list, a tree's layers, or vectors.
 *
 * A line is split into fields by the first of semicolon, tab, bar, comma and blank that it has, and each field is a
 * list of values. Empty lines, empty fields at the end of a line and comments from # on are dropped. A comma is a
 * decimal mark in quotes, and between semicolons, tabs or bars. */
#pragma once

#include "core/algo/names.h"
#include "io/text/source.h"

/* Starts zeroed, but for the settings. */
typedef struct {
    bool keyed;            /* a setting: a line's first field is an id, and so one value whatever it holds */
    bool whole;            /* a setting: hold all of the file, so that it can be rewound */
    char separator;        /* a setting: that of every line, and there are no comments; or 0 */
    const ts_names *known; /* a setting: a line that is one of these is no comment; or NULL */

    int64_t line;          /* the current line's number, from 1 */
    ts_field text;         /* all of it */
    int64_t count;         /* its values; 0 at the end of the file */
    const ts_field *value; /* an empty field is an empty value */

    /* After ts_lines_skip_headings. */
    int64_t header_count; /* fields in the header; 0 if there is none */
    bool header_aligned;  /* the rows have its separator, and that is no blank */
    bool header_unnamed;  /* its first field is empty, as above the row labels of pandas and R */

    ts_source source;
    ts_buffer block, values;
    const char *at, *end;
    char split_by;  /* the current line's separator */
    bool after_gap; /* an empty line stands before it */
    bool mixed;     /* blanks split several of its fields, as if its commas were decimal marks */
    int64_t margin; /* empty columns to the left of all rows */
    int64_t fields; /* of the current line, up to the last that has a value */
    int64_t skipped_line;
} ts_lines;

/* Opens a file, before its first line. */
ts_status ts_lines_open(ts_lines *lines, ts_inputs *inputs, const char *file, ts_error *error);

/* Moves to the next line that has a value. */
ts_status ts_lines_next(ts_lines *lines, ts_error *error);

/* Moves from the start to the first row, past a header and its title, so that a reader goes:
 *
 *     for (status = ts_lines_skip_headings(...); !status && lines.count > 0; status = ts_lines_next(...))
 *
 * Refuses lines of words that are not those, and a file that has nothing else. */
ts_status ts_lines_skip_headings(ts_lines *lines, ts_error *error);

void ts_lines_rewind(ts_lines *lines);
void ts_lines_close(ts_lines *lines);

/* Fails with "FILE: line 3, field 2: 'x' " and `what`. Values count from 0. */
ts_status ts_lines_refuse(const ts_lines *lines, int64_t value, const char *what, ts_error *error);

/* Appends the current line's values from `first` on as int64. Empty ones are refused unless `gaps` are allowed. */
ts_status ts_lines_integers(const ts_lines *lines, int64_t first, bool gaps, ts_buffer *to, ts_error *error);

/* Whether the values after the first count 0,1,2,... or 1,2,3,..., as pandas names columns. */
bool ts_lines_number_columns(const ts_lines *lines);
