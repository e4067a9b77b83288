/* Streaming the items of an input, under a selection whose lists only filter. The input is a list (an integer dataset,
 * .npy or text, flattened), a ragged tensor (its levels are carried to the output), or a sparse tensor (an entry's
 * coordinate on one axis is its item).
 *
 *     open:     ts_items_open(&items, &plan, &request, run, error);
 *               declare the job's own columns, with items.count rows;  ts_items_declare(&items, run->output);
 *     prepare:  ts_items_prepare(&items, &plan, run);
 *     read:     ts_items_read(&items, batch, scratch, error);
 *     compute:  ts_items_unpack(&plan, batch, scratch, &found, error);
 *
 * The job replicates `plan` and `items.lists`, and its struct of inputs is a ts_items_in. */
#pragma once

#include "app/jobs/input/entries.h"
#include "app/jobs/input/levels.h"
#include "app/jobs/input/selection.h"
#include "core/tree/tree.h"
#include "io/array/ids.h"
#include "io/array/list.h"

typedef enum { TS_ITEMS_LIST, TS_ITEMS_RAGGED, TS_ITEMS_SPARSE } ts_items_kind;

typedef struct {
    const char *input;
    const ts_selection_options *selection; /* NULL for everything */
    const int64_t *item_axis;              /* NULL for the one that the file names, or else the last */
    const char *tree;                      /* whose names a text list may use; may be NULL */
    ts_ids *tree_ids;                      /* that the input's must match; NULL if it holds something else than items */
    ts_format assumed;                     /* as for ts_tensor */
    int64_t cost;                          /* bytes that the job writes for each item */
} ts_items_request;

/* What compute knows. */
typedef struct {
    ts_items_kind kind;
    char name[TS_MAX_NAME]; /* of the items, for messages */
    int axes, item_axis;    /* an entry's coordinates; 0 unless the input is sparse */
    ts_entries_plan entries;
} ts_items_plan;

/* What a rank that reads knows. Starts zeroed, and must not move once it is open. */
typedef struct {
    const ts_items_plan *plan;
    int64_t count; /* items that the selection gives */
    bool bounded;  /* or at most gives, as for ts_dataset */

    ts_ids ids;   /* of an HDF5 input */
    ts_list list; /* with its shape before flattening */
    ts_selection selection;
    ts_buffer lists; /* of the selection */
    ts_even_batches batching;
    ts_ragged ragged;
    ts_levels levels;
    ts_tensor tensor;
    ts_entries entries;
} ts_items;

/* Opens the input, cuts the work and sets run->batches. */
ts_status ts_items_open(ts_items *items, ts_items_plan *plan, const ts_items_request *request, ts_run *run,
                        ts_error *error);

/* Declares the levels of a ragged input. */
void ts_items_declare(ts_items *items, ts_output *output);

void ts_items_prepare(ts_items *items, ts_items_plan *plan, const ts_run *run);
void ts_items_close(ts_items *items);

typedef struct {
    ts_buffer items, spans; /* of a list or a ragged tensor: raw chunks, and the ts_span that they come from */
    ts_levels_in levels;
    ts_entries_in entries;
} ts_items_in;

typedef struct {
    ts_buffer items, positions;
    ts_entries_scratch entries;
} ts_items_scratch;

/* Reads batch->index. Any thread. */
ts_status ts_items_read(const ts_items *items, ts_batch *batch, ts_items_scratch *scratch, ts_error *error);

/* The items of a batch, in the input's order. They borrow its inputs and its scratch. */
typedef struct {
    int64_t count;
    const int64_t *items;
    const int64_t *positions;            /* in the whole input */
    ts_integers coordinate[TS_MAX_RANK]; /* for each of plan->axes */
} ts_item_batch;

/* A batch of levels is computed here, and has no items. */
ts_status ts_items_unpack(const ts_items_plan *plan, ts_batch *batch, ts_items_scratch *scratch, ts_item_batch *found,
                          ts_error *error);

/* Fills `rows` with each item's row in a tree, as int32, or refuses an item that the tree lacks. */
ts_status ts_items_rows(const ts_items_plan *plan, const ts_item_batch *found, const ts_tree *tree, ts_buffer *rows,
                        ts_error *error);
