/* From the words of a command line to a command's state. */
#pragma once

#include "app/jobs/job.h"

/* The options that every command takes. */
typedef struct {
    const char *output;
    int64_t threads, batch_bytes; /* TS_UNSET unless given */
    int io;
    double checkpoint_every;
    bool compress, force, resume, dry_run, quiet, json, help;
} ts_settings;

enum { TS_IO_ROOT, TS_IO_PARALLEL };

typedef struct {
    ts_settings settings;
    char **inputs; /* within argv */
    int input_count;
    uint32_t fingerprint; /* of the command's own options, in any order */
} ts_parsed;

/* Parses the words after the command's name, which is argv[0]. Under --help nothing is required. Reorders argv. */
ts_status ts_parse(const ts_command *command, int argc, char **argv, void *state, ts_parsed *parsed, ts_error *error);

ts_status ts_print_help(const ts_command *command, ts_error *error);
