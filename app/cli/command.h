/* A command: its options and help, and the step from them to a job. */
#pragma once

#include "app/cli/provenance.h"
#include "app/run/runner.h"

/* One use of a command: the words that are not options, and the options that every command takes. */
typedef struct {
    const char *const *inputs;
    int input_count;
    int64_t threads; /* 0 unless given */
    bool alone, quiet, json, help;
    ts_provenance provenance;
    ts_runner runner;
} ts_invocation;

typedef enum {
    TS_WRITES_HDF5,  /* through ts_run_job */
    TS_WRITES_OTHER, /* through ts_run_serial */
    TS_PRINTS,       /* likewise, but it takes no -o, and prints its own --json */
} ts_command_kind;

enum { TS_MAX_OPTION_GROUPS = 6 };

typedef struct {
    const char *name;      /* "slice", "tree build" */
    const char *arguments; /* for the usage line: "INPUT -o OUT" */
    const char *summary;   /* one line, without a full stop */
    const char *example;   /* whole command lines */
    ts_command_kind kind;
    bool has_parts; /* it takes --parts */
    int min_inputs, max_inputs;
    size_t options_bytes; /* of the struct that `options` describes; usually the job's own */
    ts_option_group options[TS_MAX_OPTION_GROUPS];

    /* On every rank: checks how the parsed options combine, completes them, and runs one job. */
    ts_status (*run)(void *parsed, ts_invocation *call, ts_error *error);
} ts_command;
