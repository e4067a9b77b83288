/* A selection: which indices of each axis are kept, and in what order. */
#pragma once

#include "core/algo/id_map.h"

/* One axis's share. Its i-th index is list[i], or first + i * step if it is a range. */
typedef struct {
    int64_t length; /* of the input's axis */
    int64_t first, step, count;
    bool listed;     /* a list that rises evenly, as a mask of one run does, becomes a range */
    bool increasing; /* strictly; true of every range */
    int64_t repeats; /* the most times that an index occurs; 1 until ts_selection_invert has counted */

    int64_t list_at, inverse_at; /* where its arrays lie in the block of lists; inverse_at is 0 if it has none */
    const int64_t *list;         /* views of that block; NULL for a range */
    ts_id_map places;            /* an index's first place in the list */
    const int32_t *next;         /* for each place, the next that has the same index, or -1 */
} ts_axis;

/* Its lists lie in a block apart, which holds no pointers. Whoever copies the selection to another process, or moves
 * the block, calls ts_selection_attach. */
typedef struct {
    int rank;
    ts_axis axis[TS_MAX_RANK];
} ts_selection;

static inline ts_axis ts_axis_whole(int64_t length)
{
    return (ts_axis){length, .step = 1, .count = length, .increasing = true, .repeats = 1};
}

/* Selects everything. */
void ts_selection_init(ts_selection *selection, int rank, const int64_t *shape);

/* Applies NumPy's notation: "100:200,...,-5::2". A lone index must exist, and keeps its axis. */
ts_status ts_selection_parse(ts_selection *selection, const char *text, ts_error *error);

/* Counts a negative axis from the end, and refuses one that the selection lacks. */
ts_status ts_selection_find_axis(const ts_selection *selection, int64_t number, int *axis, ts_error *error);

/* Applies start:stop:step, for a positive step. Negative bounds count from the end, and both are clamped. */
void ts_axis_set_range(ts_axis *axis, int64_t start, int64_t stop, int64_t step);

/* Keeps only a span of an axis's places. A list must not have been inverted. */
void ts_axis_narrow(ts_axis *axis, ts_span places);

/* Applies a list of int64 indices, of which negative ones count from the end, and moves it to the end of `lists`.
 * If it `filters`, its order and its repeats are dropped. */
ts_status ts_selection_take(ts_selection *selection, int axis, ts_buffer *indices, bool filters, ts_buffer *lists,
                            ts_error *error);

/* Fills in an axis's `places`, `next` and `repeats`. A range needs nothing. */
ts_status ts_selection_invert(ts_selection *selection, int axis, ts_buffer *lists, ts_error *error);

void ts_selection_attach(ts_selection *selection, const ts_buffer *lists);

static inline bool ts_axis_is_whole(const ts_axis *axis)
{
    return !axis->listed && axis->count == axis->length;
}

static inline int64_t ts_axis_at(const ts_axis *axis, int64_t place)
{
    return axis->listed ? axis->list[place] : axis->first + place * axis->step;
}

/* Consecutive axes of something that is stored in full, and so can be numbered in row-major order. */
typedef struct {
    const ts_axis *axis;
    int count;
} ts_axes;

/* How many cells they have, and how many they select. Both saturate. */
int64_t ts_axes_length(ts_axes axes);
int64_t ts_axes_selected(ts_axes axes);

/* The input's cells that start the selected cells `wanted`, as far as they are adjacent along the last axis. */
ts_span ts_axes_run(ts_axes axes, ts_span wanted);

/* Adds a span to a buffer of them, joining it to the last if they meet. */
ts_status ts_spans_add(ts_buffer *spans, ts_span span, ts_error *error);
