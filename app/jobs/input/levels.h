/* Streaming the levels of a ragged input to a job's output, under a selection of the outermost level.
 *
 * The levels travel in batches of their own, which a job adds to those that it has:
 *
 *     open:     ts_levels_open(&levels, &ragged, &request, run, error);  ts_levels_declare(&levels, run->output);
 *               run->batches = own + levels.batches;
 *     read:     if (batch->index >= own)
 *                   return ts_levels_read(&levels, batch->index - own, &in->levels, &scratch->spans, error);
 *     compute:  if (ts_levels_were_read(&in->levels))
 *                   return ts_levels_compute(&in->levels, batch, error);
 *
 * A job that streams the selected values takes own = ts_levels_batches(&levels, ragged.depth), and asks
 * ts_levels_spans which rows each of those batches holds. */
#pragma once

#include "app/jobs/job.h"
#include "core/slice/selection.h"
#include "io/array/spill.h"
#include "io/ragged/ragged.h"
#include "partition/plan/batching.h"

/* All zero asks for every level of every sequence, in the forms that the input has. */
typedef struct {
    const ts_axis *selected; /* of the outermost sequences, and borrowed until the levels are closed; NULL for all */
    bool drops_innermost;    /* the output has a row for each innermost sequence, not for each value */
    int64_t row_cost;        /* bytes read and written for each row of the values, for cutting them into batches */
    unsigned forms;          /* if not 0, bit 1 << form for each form to write */
} ts_levels_request;

/* A level as it is written. */
typedef struct {
    unsigned forms;
    int column[TS_LEVEL_FORMS]; /* -1 for a form that is not */
} ts_level_columns;

/* Starts zeroed. */
typedef struct {
    const ts_ragged *ragged;             /* borrowed */
    const ts_axis *selected;             /* as requested */
    int count;                           /* levels that are written */
    int64_t elements[TS_MAX_LEVELS + 1]; /* selected at each depth up to `count`; the last are the output's rows */
    int64_t batches;                     /* of the levels */
    bool follows;                        /* the columns have begun with another input's batches */
    ts_level_columns written[TS_MAX_LEVELS];
    ts_row_batches batching[TS_MAX_LEVELS + 1];
} ts_levels;

/* Finds what is selected at each depth, and cuts it into batches of run->batch_bytes. */
ts_status ts_levels_open(ts_levels *levels, const ts_ragged *ragged, const ts_levels_request *request,
                         const ts_run *run, ts_error *error);

/* Declares the levels' columns, in the input's types unless the result needs wider ones. */
void ts_levels_declare(ts_levels *levels, ts_output *output);

typedef struct {
    ts_level_columns written;
    int64_t sequences;
    ts_type type[TS_LEVEL_FORMS];    /* that the inputs share, or else int64 */
    int64_t largest[TS_LEVEL_FORMS]; /* number that the type must hold */
} ts_level_total;

/* The levels of inputs of one depth that are written one after another, in the forms of the first. Starts zeroed. */
typedef struct {
    int parts, count;
    ts_level_total level[TS_MAX_LEVELS];
} ts_levels_total;

/* In place of ts_levels_declare: add each input, declare the total, and join each input to it. `bags` gives the level
 * the names that bags have. Every input but the first `follows`. */
void ts_levels_add(ts_levels_total *total, const ts_levels *levels);
void ts_levels_declare_total(ts_levels_total *total, bool bags, ts_output *output);
void ts_levels_join(ts_levels *levels, const ts_levels_total *total, bool follows);

void ts_levels_close(ts_levels *levels);

/* A member of a job's struct of inputs. */
typedef struct {
    ts_buffer header;              /* empty in the job's own batches */
    ts_buffer lengths, row_counts; /* int64: each sequence's elements one level down, and its rows of the values */
} ts_levels_in;

/* Reads one of the levels' batches; `index` counts from 0. Any thread. */
ts_status ts_levels_read(const ts_levels *levels, int64_t index, ts_levels_in *in, ts_buffer *scratch, ts_error *error);

static inline bool ts_levels_were_read(const ts_levels_in *in)
{
    return in->header.size > 0;
}

/* The compute step of such a batch, which needs no state. */
ts_status ts_levels_compute(ts_levels_in *in, ts_batch *batch, ts_error *error);

/* How many batches the selected elements at a depth make; at least 1. */
static inline int64_t ts_levels_batches(const ts_levels *levels, int depth)
{
    return levels->batching[depth].batches;
}

/* Fills `spans` with the ts_span of the input's elements at `depth` that one such batch holds, in the order of the
 * output. None is empty. Any thread. */
ts_status ts_levels_spans(const ts_levels *levels, int depth, int64_t index, ts_buffer *spans, ts_error *error);

/* Where the selection is out of order and a copy pays, opens a spill of arrays that have a row for each element at
 * `depth`. A batch then gathers its ts_levels_wanted from that. */
ts_status ts_levels_spill(const ts_levels *levels, int depth, const ts_spill_source *sources, int count,
                          const ts_run *run, ts_spill *spill, ts_error *error);

static inline ts_span ts_levels_wanted(const ts_levels *levels, int depth, int64_t index)
{
    return ts_row_batches_at(&levels->batching[depth], index).entries;
}
