/* Merging runs of events that are each sorted by user and time. Of two events at one time, the earlier run's is first.
 */
#pragma once

#include "core/algo/radix_sort.h"
#include "core/base/type.h"

/* What one run has of one user: `count` events in time order, from event `first` on. */
typedef struct {
    int64_t user, first, count;
} ts_piece;

/* How much one rank has added. Its pieces count from its own first event. */
typedef struct {
    int64_t pieces, events;
} ts_share;

/* Parts of runs, one after another. An event that is in no piece is dropped. */
typedef struct {
    ts_buffer pieces; /* ts_piece, none of them empty, in the order of their events */
    ts_buffer values; /* item ids */
    ts_buffer times;  /* int64; empty if the events have none */
    ts_buffer shares; /* ts_share; may be empty if there is only one */
} ts_pieces;

typedef struct {
    ts_buffer users; /* a ts_pair for each, in id order: its id, and where its events end */
    ts_buffer values, times;
    ts_buffer order, pairs; /* working space */
} ts_merged;

/* Uses up `from`, whose values have `width` bytes. It runs on the calling thread. */
ts_status ts_pieces_merge(ts_pieces *from, int width, ts_merged *to, ts_error *error);

void ts_pieces_free(ts_pieces *pieces);
void ts_merged_free(ts_merged *merged);
