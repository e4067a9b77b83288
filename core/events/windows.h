/* Training examples from users' sequences: each event with enough before it is a target, and those are its history. */
#pragma once

#include "core/base/memory.h"

typedef struct {
    int64_t history;     /* at most this many earlier events, and at least 1 */
    int64_t min_history; /* earlier events that a target needs */
} ts_window_rule;

typedef struct {
    int64_t examples;
    int64_t entries; /* of their histories; saturates */
} ts_window_sizes;

/* What the events at `positions` of one user's sequence give. */
ts_window_sizes ts_windows_measure(ts_window_rule rule, ts_span positions);

/* Where examples go. Up to TS_SLACK bytes after the last history are overwritten. `ends` gets each history's end,
 * counted in entries from `histories`. */
typedef struct {
    int width; /* of an item: 4 or 8 */
    char *targets, *histories;
    int64_t *users, *ends;
    ts_window_sizes filled;
} ts_windows;

/* Appends the examples of the events at `positions` of a user's sequence. `items` points at the first of them; the
 * history's worth before it can be read, and TS_SLACK bytes after the last. */
void ts_windows_add(ts_windows *windows, ts_window_rule rule, int64_t user, const char *items, ts_span positions);

/* Chooses `wanted` of `left` candidates as they come by, so that every subset is equally likely. */
typedef struct {
    uint64_t seed;
    int64_t wanted, left;
} ts_subset_sampler;

bool ts_subset_takes_next(ts_subset_sampler *sampler);
