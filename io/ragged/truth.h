/* A list of items for each query, such as those that it should find or must leave out: a ragged tensor of one level, or
 * an array with a row for each query. */
#pragma once

#include "io/array/ids.h"
#include "io/array/list.h"
#include "io/ragged/ragged.h"

/* Starts zeroed, and must not move once it is open. */
typedef struct {
    const char *name;
    int64_t queries, items;
    ts_ragged ragged; /* its depth is 0 if `list` is open instead */
    ts_list list;
    ts_ids ids;
} ts_truth;

/* Opens "FILE" or "FILE:/path". In a file of test users, that is the `group`: "truth" or "seen".
 * A text list may use the names of `known`. */
ts_status ts_truth_open(ts_truth *truth, ts_inputs *inputs, const char *input, const char *group, ts_ids *known,
                        ts_error *error);

void ts_truth_close(ts_truth *truth);

/* The lists of some queries, as they travel from a job's read step to compute. */
typedef struct {
    ts_buffer offsets; /* int64, from 0 */
    ts_buffer items;   /* raw chunks */
} ts_truth_batch;

ts_status ts_truth_gather(const ts_truth *truth, ts_span queries, ts_truth_batch *batch, ts_error *error);
