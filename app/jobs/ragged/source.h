/* One open input of a ragged copy. Its batches are those of its values, then those of its user ids, then those of its
 * levels. */
#pragma once

#include "app/jobs/input/levels.h"

/* The datasets that are copied row by row. All but the last have a row for each value. */
enum { TS_VALUES, TS_WEIGHTS, TS_TIMES, TS_USER_IDS, TS_CARRIED };

const char *ts_carried_name(int which);

/* Starts zeroed, and must not move once it is open. */
typedef struct {
    ts_ragged ragged;
    ts_array times, user_ids;
    ts_buffer time_unit; /* a string, if the times have one */
    const ts_array *carried[TS_CARRIED];
    bool names_items;
    char left_out[TS_MAX_NAME]; /* the group's other members, each after a space */

    /* Set by ts_copy_source_cut. */
    ts_levels levels;
    ts_spill value_spill, user_spill;
    int64_t value_batches, user_batches, batches;
} ts_copy_source;

typedef struct {
    ts_buffer carried[TS_CARRIED]; /* raw chunks; empty where the batch has no rows */
    ts_levels_in levels;
} ts_copy_in;

typedef struct {
    ts_buffer rows, elements; /* of ts_span */
    ts_buffer decode;
} ts_copy_scratch;

ts_status ts_copy_source_open(ts_copy_source *source, const ts_node *node, ts_error *error);

/* `selected` and `forms` are as in ts_levels_request. */
ts_status ts_copy_source_cut(ts_copy_source *source, const ts_axis *selected, unsigned forms, ts_run *run,
                             ts_error *error);

/* Reads one of its batches. Refuses a uint64 past INT64_MAX in a dataset that is `made_signed`. Any thread. */
ts_status ts_copy_source_read(const ts_copy_source *source, int64_t index, const bool made_signed[TS_CARRIED],
                              ts_copy_in *in, ts_copy_scratch *scratch, ts_error *error);

void ts_copy_source_close(ts_copy_source *source);
