/* Streaming the selected entries of a sparse tensor, in batches of about equally many entries.
 *
 *     open:     ts_entries_open(&entries, &plan, &tensor, &selection, &request, lists, run, error);
 *     prepare:  ts_entries_prepare(&plan, lists, run);
 *     read:     ts_entries_read(&entries, batch->index, in, scratch, error);
 *     compute:  ts_entries_select(&plan, in, scratch, &kept, error);
 *
 * The job replicates `plan`, and `lists`, which is the selection's block. */
#pragma once

#include "app/jobs/job.h"
#include "core/slice/filter.h"
#include "core/slice/reorder.h"
#include "io/array/spill.h"
#include "io/tensor/tensor.h"
#include "partition/plan/batching.h"

/* What compute knows. */
typedef struct {
    ts_tensor_spec spec;
    ts_selection selection;
    ts_isa isa;
    int axes;                     /* that an entry has a coordinate on: the rank less the dense dimensions */
    ts_type working[TS_MAX_RANK]; /* int32 or int64: what a stored coordinate is computed as */
    bool overlaps;                /* as requested */
} ts_entries_plan;

/* What a rank that reads knows. Starts zeroed. */
typedef struct {
    const ts_tensor *tensor; /* borrowed */
    const ts_entries_plan *plan;
    bool values;
    int64_t most;         /* entries that the selection can give */
    bool exact;           /* it gives just that many */
    int64_t batches;      /* at least 1 */
    int64_t first;        /* of COO: the first entry of this run's part */
    ts_even_batches even; /* of COO, unless `rows` has batches */
    ts_row_batches rows;
    ts_buffer located; /* the ts_span of each row of a matrix, if they are taken out of order */
    ts_spill spill;    /* those rows, if a copy pays */
} ts_entries;

typedef struct {
    int64_t cost;    /* bytes that the job writes for each entry that is kept */
    bool values;     /* read the values too */
    bool whole_rows; /* never cut a compressed row */
    bool overlaps;   /* COO: a batch starts with the last entry of the one before, which is not kept again */
} ts_entries_request;

/* Narrows a selection to this run's part, and returns the axis that it cut. COO is left alone, and gives -1: its parts
 * share out the entries, which ts_entries_open sees to. */
int ts_entries_narrow(const ts_tensor_spec *spec, ts_selection *selection, const ts_run *run);

/* Cuts the work and sets run->batches. The selection is copied into the plan. */
ts_status ts_entries_open(ts_entries *entries, ts_entries_plan *plan, const ts_tensor *tensor,
                          const ts_selection *selection, const ts_entries_request *request, ts_buffer *lists,
                          ts_run *run, ts_error *error);

void ts_entries_prepare(ts_entries_plan *plan, const ts_buffer *lists, const ts_run *run);
void ts_entries_close(ts_entries *entries);

typedef struct {
    int64_t entries;
    int64_t first_row; /* counted among the selected rows of all selected matrices */
    bool continues;    /* that row began in an earlier batch */
    bool open_ended;   /* the last row goes on in the next */
    bool overlaps;     /* the first entry is the last of the batch before */
} ts_entries_header;

typedef struct {
    ts_buffer header;
    ts_buffer index[TS_MAX_RANK], values; /* raw chunks; coordinates by axis */
    ts_buffer spans;                      /* the ts_span of the input that the entries come from */
    ts_buffer offsets;                    /* CSR and CSC: int64 from 0, cutting the entries into rows */
    ts_buffer positions;                  /* made by ts_entries_select */
} ts_entries_in;

/* Its members are in use one after another. */
typedef union {
    struct {
        ts_buffer row_spans, row_numbers; /* while a batch is read */
    };
    struct {
        ts_buffer filter, decode; /* as long as its ts_filter is */
    };
    ts_reorder_scratch reorder;
} ts_entries_scratch;

/* Any thread. */
ts_status ts_entries_read(const ts_entries *entries, int64_t index, ts_entries_in *in, ts_entries_scratch *scratch,
                          ts_error *error);

static inline const ts_entries_header *ts_entries_header_of(const ts_entries_in *in)
{
    return in->header.data;
}

/* Whether entries have a stored coordinate on an axis. On the others, whole rows are selected as they are read. */
static inline bool ts_entries_stores(const ts_entries_plan *plan, int axis)
{
    return plan->spec.format == TS_COO ? axis < plan->axes : axis == ts_inner_axis(&plan->spec);
}

/* Decodes and checks a batch's coordinates, and marks the selected entries. */
ts_status ts_entries_filter(const ts_entries_plan *plan, ts_entries_in *in, ts_entries_scratch *scratch,
                            ts_filter *filter, ts_error *error);

/* The position in the input of one of the entries that a batch read. For messages. */
int64_t ts_entries_position(const ts_entries_in *in, int64_t entry);

/* The input's coordinate of a batch's row, on an axis that has no stored one. */
int64_t ts_entries_row_coordinate(const ts_entries_plan *plan, const ts_entries_in *in, int axis, int64_t row);

/* The kept entries of a batch, in the input's order. It borrows the batch's inputs, but not its scratch. */
typedef struct {
    int64_t count;
    const int64_t *positions;            /* in the input */
    ts_integers coordinate[TS_MAX_RANK]; /* for each of plan->axes: checked, and not shifted */
} ts_selected_entries;

/* For a selection whose lists only filter. */
ts_status ts_entries_select(const ts_entries_plan *plan, ts_entries_in *in, ts_entries_scratch *scratch,
                            ts_selected_entries *kept, ts_error *error);
