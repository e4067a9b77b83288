/* The command line as an output records it. Files get shared, so it has no folder and no value of a filter, which may
 * be a person's id. */
#pragma once

#include "app/cli/options.h"
#include "core/base/memory.h"

/* Starts zeroed. */
typedef struct {
    ts_buffer words;   /* in the order in which they were typed; they are borrowed */
    ts_buffer omitted; /* stretches of them */
    ts_buffer named;   /* a ts_named_file for each file */
    uint32_t files;    /* a hash of the files' base names */
} ts_provenance;

ts_status ts_provenance_init(ts_provenance *provenance, int count, char **words, ts_error *error);

/* Takes note of a file's name, or of an option's value, which lies within one of the words. */
ts_status ts_provenance_add_file(ts_provenance *provenance, const char *name, uint32_t role, ts_error *error);
ts_status ts_provenance_add_option(ts_provenance *provenance, const ts_option *option, const char *text,
                                   ts_error *error);

/* A hash of an option and its value. A file is known by its contents, so its name has no part in it. */
uint32_t ts_option_fingerprint(const ts_option *option, const char *text);

/* Writes the line, with a closing NUL, as a shell would take it back. */
ts_status ts_provenance_line(const ts_provenance *provenance, ts_buffer *line, ts_error *error);

void ts_provenance_free(ts_provenance *provenance);
