/* The runner's state: what it was asked for, and one job on its way. */
#pragma once

#include "app/jobs/job.h"
#include "app/run/destination.h"
#include "io/output/checkpoint.h"
#include "partition/mpi/engine.h"

#include <stdio.h>

typedef enum { TS_IO_ROOT, TS_IO_PARALLEL } ts_io_mode;

/* A file that the command line names, and a hash of the option or position that names it. */
typedef struct {
    const char *name;
    uint32_t role;
} ts_named_file;

typedef struct {
    const char *output;
    int64_t batch_bytes; /* 0 to leave it to the job */
    int64_t parts;       /* 0 for one file */
    double checkpoint_every;
    ts_io_mode io;
    bool compress, force, resume, dry_run;
    FILE *table; /* where a dry run lists what it would write; may be NULL */
    ts_isa isa;

    const char *const *arguments; /* the inputs, as far as they are known before any is opened */
    int argument_count;
    const ts_buffer *named_files; /* of ts_named_file: the arguments, and the files in options */
    const char *command;          /* recorded in the output */
    uint32_t fingerprint;         /* of the options that the result depends on */
} ts_settings;

/* The caller fills the first four members, and frees `report.values` afterwards. */
typedef struct {
    const ts_comm *comm;
    ts_settings settings;
    ts_report report; /* gains "datasets"; progress and a summary are shown if anyone listens to its notes */
    ts_inputs *inputs;

    double started;
    int64_t batches, resumed_batches;
    ts_timings timings;
} ts_runner;

typedef struct {
    ts_runner *runner;
    const ts_job *job;
    void *state;
    ts_replicated replicated;
    enum { TS_BLOCK_EMPTY, TS_BLOCK_SHARED, TS_BLOCK_BORROWED } blocks[TS_MAX_BLOCKS];
    ts_run run;
    ts_plan plan;
    ts_outputs outputs;
    ts_writer *writer; /* on the ranks that write */

    /* If set, told of the cursor in place of the progress bar. */
    void (*progress)(void *observer, const ts_summary *cursor);
    void *observer;

    /* On the root. */
    ts_destination destination;
    bool resuming;            /* there is a checkpoint to go on from */
    ts_checkpoint checkpoint; /* that one, and later this run's own */
} ts_task;

static inline bool ts_task_is_root(const ts_task *task)
{
    return task->runner->comm->rank == 0;
}

/* Collective. */
static inline ts_status ts_task_agree(const ts_task *task, ts_status status, ts_error *error)
{
    return ts_comm_agree(task->runner->comm, status, error);
}
