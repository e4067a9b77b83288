/* The runner takes a job from its options to its committed output. Commands see it only through app/jobs/job.h. */
#pragma once

#include "app/cli/parse.h"
#include "io/output/checkpoint.h"
#include "io/output/writer.h"
#include "partition/mpi/engine.h"

typedef struct ts_runner {
    ts_comm *comm;
    ts_parsed parsed;
    const char *command_line;
    double started;

    /* Over all of the command's jobs, for --json. */
    int64_t batches, resumed_batches;
    ts_timings effort;
    struct json_t *report;
} ts_runner;

/* One job on its way. */
typedef struct {
    ts_run *run;
    const ts_job *job;
    void *state;
    ts_output output;
    ts_plan plan;
    ts_atomic_file atomic; /* on the root */
    char partial[sizeof(ts_atomic_file){0}.partial];
    ts_writer writer;
    bool resuming;            /* on the root: there is a checkpoint to go on from */
    ts_checkpoint checkpoint; /* on the root: that one, and later this run's own */
} ts_task;

static inline bool ts_is_root(const ts_run *run)
{
    return run->runner->comm->rank == 0;
}

/* resume.c, on the root. Finds a checkpoint before the job is opened, since it fixes the size of batches; then, with
 * the plan made, checks it and its partial file, or else creates the file anew. */
ts_status ts_find_checkpoint(ts_task *task, ts_error *error);
ts_status ts_resume_or_create(ts_task *task, ts_error *error);

/* stream.c. Runs the remaining batches into the partial file, with checkpoints. Returns TS_STOPPED after a signal.
 * Collective. */
ts_status ts_stream(ts_task *task, ts_error *error);
