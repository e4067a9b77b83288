/* How one log file's records become rows. Private to the log reader. */
#pragma once

#include "io/log/log.h"

enum { TS_NO_COLUMN = -1 };

typedef struct {
    int column;
    bool less, equal, greater; /* the outcomes that pass */
    const char *values;        /* for = and !=, separated by commas */
    bool ordered;              /* the column must hold numbers, or times if it is the time column */
    ts_decimal bound;          /* of an ordered filter; for a time, `whole` is in ticks */
} ts_where;

typedef struct {
    const ts_delimited *file;
    const ts_log_options *options;
    ts_log_ids *ids;
    bool is_category_file; /* a file of items and categories */
    int column[TS_ROLES];
    int needed; /* fields that a record must have */
    ts_time_unit unit, tick;
    const char *time_format; /* the user's, or that of dates written as digits alone; otherwise NULL */
    int filter_count;
    ts_where filter[TS_MAX_WHERE];
} ts_log_columns;

/* A ts_name_test, whose context is the ts_log_options. */
bool ts_is_column_name(ts_field field, const void *options);

/* Finds the columns of `columns->file`, and from its sample decides the kinds of the log's ids and times. */
ts_status ts_log_columns_find(ts_log_columns *columns, ts_log *log, ts_error *error);

/* Finds the column that a user gave by its name, or by its number from 1. */
ts_status ts_log_find_column(const ts_delimited *file, ts_field given, int *column, ts_error *error);

/* Parses "COLUMN>=VALUE", once the time column and its unit are known. */
ts_status ts_log_parse_where(const ts_log_columns *columns, const char *text, ts_where *filter, ts_error *error);

/* A block of records and what became of it. Starts zeroed. */
typedef struct {
    ts_buffer text;
    ts_log_rows rows;
    ts_buffer names[TS_TIME]; /* a ts_dict_entry for each text id; until they are entered, rows hold places in these */
    ts_buffer scratch;
    ts_time_unit unit; /* the coarsest that holds its times */
    int64_t lines, filtered, bad;
    int64_t first_bad; /* lines before the first bad one */
    ts_error cause;    /* why that one is bad */
} ts_log_block;

void ts_log_block_free(ts_log_block *block);

/* Parses a block's text, up to the first bad line unless those are skipped. Fails only for want of memory. */
ts_status ts_log_parse(const ts_log_columns *columns, ts_log_block *block, ts_error *error);

/* Reads a field as a time in ticks, or says why it is none. */
ts_status ts_log_parse_time(const ts_log_columns *columns, ts_field field, int64_t *ticks, ts_error *error);
