/* A job: what one operation reads, computes and writes. It knows nothing of flags, ranks or threads, and holds no MPI
 * or HDF5 call. The runner and the engine call its steps, and the steps call down into io and core. */
#pragma once

#include "app/jobs/options.h"
#include "app/jobs/report.h"
#include "core/base/isa.h"
#include "core/slice/selection.h"
#include "io/fs/atomic_file.h"
#include "io/output/output.h"
#include "partition/mpi/comm.h"

#include <stdatomic.h>

/* What the runner and a job tell each other. */
typedef struct {
    ts_inputs *inputs; /* the files that this rank has opened for reading */
    ts_report *report;
    const ts_comm *comm; /* for the load step of a job that loads together */
    ts_isa isa;
    bool dry_run;
    int readers; /* ranks that run open */

    ts_output *output;     /* for load, open and finish to declare in */
    int64_t batch_bytes;   /* that a batch should read and write together */
    int64_t largest_batch; /* the most that ts_run_fit_batches may make of it */
    ts_part part;          /* the share of the work that open is to plan: all of it, unless the output has parts */
    int64_t batches;       /* set by open */
    const void *totals;    /* for finish: the sum of all batches' totals */

    /* For a ts_serial_job, which has no `output` and writes any file itself. */
    const char *output_name;
    bool force;
    const atomic_bool *stop; /* set when it should give up with TS_STOPPED */
} ts_run;

enum { TS_MAX_BLOCKS = 8 };

/* The members of a job's state that the root hands to every rank, after load and again after open. */
typedef struct {
    /* What compute must know of the inputs and the output. It is copied, so it holds no pointers. */
    void *plan;
    size_t plan_bytes;

    /* Large blocks (a tree, a table, lists of indices), which hold no pointers either. Once filled, each moves to
     * memory that a node's ranks share, so views of it are taken in a later step. The runner frees them. */
    ts_buffer *blocks[TS_MAX_BLOCKS];
} ts_replicated;

/* A job's steps, in order. Any but init may be NULL: a job without compute does all its work in load, on the root's
 * threads. A failure in any step ends every rank. */
typedef struct {
    size_t state_bytes;
    int inputs, scratches; /* TS_BUFFERS_IN the structs that batch->in and batch->scratch point to */

    /* If set, the output is a folder of such files, which open adds to run->output with ts_output_add_file. */
    ts_member_predicate *is_member;

    /* If set, every rank runs load and keeps a share of the data. Only the root opens, but every rank reads its share
     * of every batch, and compute finds the shares end to end in each input, in rank order. */
    bool loads_together;

    /* On every rank: keeps the job's options, which outlive it, in a zeroed state. */
    ts_replicated (*init)(void *state, const void *options);

    /* On the root: reads what is held whole. */
    ts_status (*load)(void *state, ts_run *run, ts_error *error);

    /* On every rank that reads (the root, or all under parallel I/O): opens and checks the inputs, cuts the work into
     * batches and declares the output. */
    ts_status (*open)(void *state, ts_run *run, ts_error *error);

    /* On every rank: sets up for compute, from the options and what is replicated. */
    ts_status (*prepare)(void *state, ts_run *run, ts_error *error);

    /* Fills batch->in for batch->index, on a rank that has run open. Called from many threads at once, in any order. */
    ts_status (*read)(const void *state, ts_batch *batch, ts_error *error);

    /* Turns batch->in into batch->out, on any rank and on one thread, touching no file. Many run at once. */
    ts_status (*compute)(const void *state, ts_batch *batch, ts_error *error);

    /* On the root, after the last batch: declares attributes that depend on the counts. */
    ts_status (*finish)(void *state, ts_run *run, ts_error *error);

    /* On every rank, however far the job came. */
    void (*close)(void *state);
} ts_job;

/* Work that has no batches, because it only looks at files or writes another format than HDF5. It runs on the root. */
typedef ts_status ts_serial_job(const void *options, ts_run *run, ts_error *error);

/* Narrows the outermost axis of the work to this run's part. For open. */
static inline void ts_run_narrow(const ts_run *run, ts_axis *outermost)
{
    if (run->part.count > 1)
        ts_axis_narrow(outermost, ts_part_of(run->part, outermost->count));
}

/* Asks for batches of at least `bytes`, such as several of an input's compressed chunks. For open, before it cuts. */
static inline void ts_run_fit_batches(ts_run *run, int64_t bytes)
{
    run->batch_bytes = ts_max(run->batch_bytes, ts_min(bytes, run->largest_batch));
}

/* Has `write` fill a serial job's output, whole or not at all; a dry run only checks that it could. With `is_member`
 * the output is a folder. */
typedef ts_status ts_file_writer(const void *context, ts_atomic_file *file, ts_error *error);
ts_status ts_run_write_file(const ts_run *run, ts_member_predicate *is_member, ts_file_writer *write,
                            const void *context, ts_error *error);
