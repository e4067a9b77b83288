/* The items that each query should have found: a ragged tensor of one level, or an array with a row for each query. */
#pragma once

#include "io/array/list.h"
#include "io/ragged/ragged.h"

/* Starts zeroed, and must not move once it is open. */
typedef struct {
    const char *name;
    int64_t queries, items;
    ts_ragged ragged; /* its depth is 0 if `list` is open instead */
    ts_list list;
} ts_truth;

/* Opens "FILE" or "FILE:/path". In a file of test users, that is the group `truth`. */
ts_status ts_truth_open(ts_truth *truth, ts_inputs *inputs, const char *input, ts_error *error);

void ts_truth_close(ts_truth *truth);

/* Reads a span of queries: their int64 offsets, counted from the file's first item, and their items as raw chunks. */
ts_status ts_truth_gather(const ts_truth *truth, ts_span queries, ts_buffer *offsets, ts_buffer *raw, ts_error *error);
