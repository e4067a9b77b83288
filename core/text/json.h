/* JSON Lines as records: each line is an object, and its keys name the columns. */
#pragma once

#include "core/text/csv.h"

enum { TS_COLUMN_NAME_BYTES = 64 << 10 };

/* The names of a file's columns. It holds no pointers, and starts zeroed. */
typedef struct {
    int count;
    int start[TS_MAX_FIELDS + 1];
    char text[TS_COLUMN_NAME_BYTES];
} ts_column_names;

static inline ts_field ts_column_name(const ts_column_names *names, int column)
{
    return (ts_field){names->text + names->start[column], names->start[column + 1] - names->start[column], TS_BARE};
}

/* False if there is no room for another. */
bool ts_column_names_add(ts_column_names *names, ts_field name);

/* Whether text, which ends in a line end, starts as an object or an array of objects does, in JSON or in Python. */
bool ts_json_starts(const char *at, const char *end);

/* Adds the keys of the line at `at` that are new, as far as there is room. */
void ts_json_add_keys(ts_column_names *keys, const char *at);

/* Splits the line at `at` into a field for each of `keys`, which is empty if the key is absent or null, and returns
 * where the next line starts. Other keys are passed over. record->count is -1 if the line is not one object with each
 * key once, and 0 if it is blank. */
const char *ts_json_split(ts_record *record, const char *at, const char *end, const ts_column_names *keys);
