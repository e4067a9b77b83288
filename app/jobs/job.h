/* What a command is: options, and a job for the runner. A command holds no MPI or HDF5 call. */
#pragma once

#include "app/cli/options.h"
#include "core/base/isa.h"
#include "core/batch/batch.h"
#include "io/fs/atomic_file.h"
#include "io/output/output.h"

enum { TS_MAX_SHARED = 4, TS_MAX_OPTION_GROUPS = 4 };

/* What the runner and a job tell each other. */
typedef struct {
    const char *const *arguments;
    int argument_count;
    ts_inputs *inputs;       /* the files that this rank has opened for reading */
    const char *output_name; /* -o as typed */
    ts_isa isa;
    int threads; /* this rank's; OpenMP's default is set to it */
    bool dry_run, json, force, quiet;

    /* Bytes that a batch should read and write together. Unless --batch-size fixed it, ts_run_fit_batches adjusts it.
     */
    int64_t batch_bytes;
    bool batch_bytes_fixed;

    ts_output *output; /* for load, open and finish to declare in */
    int64_t batches;   /* set by open */

    /* Large blocks that compute needs (a tree, a table, lists of indices), filled by load or open. Afterwards the
     * runner moves them to memory that a node's ranks share, so they must hold no pointers; views of them are taken
     * in open (of load's blocks) and in prepare (of all). The runner frees them. */
    ts_buffer shared[TS_MAX_SHARED];

    struct ts_runner *runner;
} ts_run;

/* A job's steps, in order. Any may be NULL: a job without compute does all its work in load, on the root's threads.
 * `state` is the command's own struct, zeroed but for its options. A failure in any step ends every rank. */
typedef struct {
    /* On the root: reads what is held whole. */
    ts_status (*load)(void *state, ts_run *run, ts_error *error);

    /* On every rank that reads (the root, or all under --io parallel): opens and checks the inputs, cuts the work into
     * batches and declares the output. */
    ts_status (*open)(void *state, ts_run *run, ts_error *error);

    /* The state's first `common_bytes` are copied from the root to every rank after load and again after open. They
     * hold what compute must know of the inputs, and no pointers. */
    size_t common_bytes;

    /* On every rank: sets up for compute, from the options, the common bytes and the shared blocks. */
    ts_status (*prepare)(void *state, ts_run *run, ts_error *error);

    /* Fetches batch->index, on a rank that has run open. Called from many threads at once, in any order. */
    ts_status (*read)(const void *state, ts_batch *batch, ts_error *error);

    /* Turns batch->in into batch->out, on any rank and on one thread, touching no file. Many run at once. */
    ts_status (*compute)(const void *state, ts_batch *batch, ts_error *error);

    /* On the root, after the last batch: declares attributes that depend on the counts. */
    ts_status (*finish)(void *state, ts_run *run, ts_error *error);

    /* On every rank, however far the job came. */
    void (*close)(void *state);
} ts_job;

typedef struct {
    const char *name;      /* "slice", "tree build" */
    const char *arguments; /* for the usage line: "INPUT -o OUT" */
    const char *summary;   /* one line, without a full stop */
    const char *example;   /* whole command lines */
    int min_inputs, max_inputs;
    size_t state_bytes;
    ts_option_group options[TS_MAX_OPTION_GROUPS];

    /* A command sets one of these three. */
    ts_job job;                                                    /* writes the HDF5 file that -o names */
    ts_status (*jobs)(void *state, ts_run *run, ts_error *error);  /* on every rank; calls ts_run_job for each file */
    ts_status (*alone)(void *state, ts_run *run, ts_error *error); /* on the root; prints, or writes other formats */
    bool prints;                                                   /* takes no -o, and prints its own --json */
} ts_command;

/* Runs a job that writes `output_name`, and returns the same status on every rank. Only a command's first job can be
 * stopped and resumed, so the longest comes first. Collective. */
ts_status ts_run_job(ts_run *run, const ts_job *job, void *state, const char *output_name, ts_error *error);

/* Refuses an output that exists, unless --force is given, and one that is an input. ts_run_job does so itself; this is
 * for checking a later job's output before the first begins. Collective. */
ts_status ts_run_check_output(ts_run *run, const char *output_name, ts_error *error);

/* Has `write` fill the file that -o names, whole or not at all; a dry run only checks that it could. For `alone`. */
typedef ts_status ts_file_writer(const void *context, ts_atomic_file *file, ts_error *error);
ts_status ts_run_write_file(const ts_run *run, ts_file_writer *write, const void *context, ts_error *error);

/* Asks for batches of at least `bytes`, such as several of an input's compressed chunks. It is granted as far as the
 * memory bound allows, and ignored under --batch-size. For open, before it cuts. */
void ts_run_fit_batches(ts_run *run, int64_t bytes);

/* Prints a line for the user on standard error: on the root only, and not under --quiet. */
__attribute__((format(printf, 2, 3))) void ts_run_say(const ts_run *run, const char *format, ...);

/* Adds a number to the run's --json object. On the root. */
void ts_run_report(ts_run *run, const char *key, double value);
