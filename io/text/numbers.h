/* Text files of numbers, line by line, as people and programs save them.
 *
 * Commas, semicolons, bars, blanks and brackets separate fields; empty fields are dropped and quotes are removed. In a
 * line that semicolons or tabs divide, a comma is a decimal mark. A byte order mark, blank lines, comments from # on,
 * and a title or header above the first line of numbers are skipped. Lines end in LF, CRLF or CR. */
#pragma once

#include "io/fs/inputs.h"

#include <locale.h>
#include <stdio.h>

/* Starts zeroed. */
typedef struct {
    char name[TS_MAX_NAME];
    int64_t line;  /* the current line's number, from 1 */
    int64_t count; /* its fields; 0 at the end of the file */

    FILE *stream;
    locale_t c_locale; /* numbers read alike whatever locale the process has set */
    char *read, *rest; /* what getline returned, and the part of it that is yet to be split */
    size_t capacity;
    ts_buffer fields;
    int64_t headings; /* lines of words skipped so far */
    bool started;
} ts_text;

/* Opens a file and moves to its first line of numbers, so that a reader goes:
 *
 *     for (status = ts_text_open(...); !status && text.count > 0; status = ts_text_next(...)) */
ts_status ts_text_open(ts_text *text, ts_inputs *inputs, const char *file, ts_error *error);

ts_status ts_text_next(ts_text *text, ts_error *error);
void ts_text_close(ts_text *text);

/* Fields of the current line, from 0. A whole number may be spelled 3.0 or 3e0; a real may be NaN or infinite. */
const char *ts_text_field(const ts_text *text, int64_t field);
ts_status ts_text_integer(const ts_text *text, int64_t field, int64_t *value, ts_error *error);
ts_status ts_text_real(const ts_text *text, int64_t field, double *value, ts_error *error);

/* 1 or 0 for the words true and false in any letter case, and -1 for any other field. */
int ts_text_bool(const ts_text *text, int64_t field);

/* Appends all of the current line's fields as int64. */
ts_status ts_text_integers(const ts_text *text, ts_buffer *to, ts_error *error);
