/* Turning a block of a log's records into rows. The result depends on the parser and the block's bytes alone. */
#pragma once

#include "core/text/where.h"
#include "io/log/log.h"

typedef struct {
    const ts_log_format *format;
    const ts_log_options *options;
    const ts_log_ids *known_items; /* if not NULL, the only items that a row may have */
    ts_missing missing;
    ts_where filter[TS_MAX_WHERE]; /* the bound of a time is in ticks */
    bool lists_names[TS_TIME];     /* the roles whose text ids a block lists */
} ts_log_parser;

/* Borrows its arguments. `items` is consulted only if it is closed, or for a file of categories. */
ts_status ts_log_parser_init(ts_log_parser *parser, const ts_log_format *format, const ts_log_options *options,
                             const ts_log_ids *items, ts_error *error);

/* A block of records and what became of it. Starts zeroed. */
typedef struct {
    ts_buffer text; /* parsing unquotes fields where they lie */
    ts_log_rows rows;
    ts_buffer names[TS_TIME]; /* a ts_dict_entry for each text id; until they are entered, rows hold places in these */
    ts_buffer scratch;
    ts_time_unit unit; /* the coarsest that holds its times */
    int64_t lines, filtered, bad;
    int64_t first_bad; /* lines before the first bad one */
    ts_error cause;    /* why that one is bad */
} ts_log_block;

/* Parses a block's text, up to the first bad line unless those are skipped. Fails only for want of memory. */
ts_status ts_log_parse(const ts_log_parser *parser, ts_log_block *block, ts_error *error);

/* Enters a parsed block's text ids, and puts their codes in its rows. Any thread. */
ts_status ts_log_enter_names(const ts_log_parser *parser, ts_log_block *block, ts_log_ids ids[TS_TIME],
                             ts_error *error);

void ts_log_block_free(ts_log_block *block);
