/* Re-reading a file to check its checksums, its structure and the rules of samples. */
#pragma once

#include "app/jobs/input/tree.h"
#include "app/jobs/job.h"

typedef struct {
    const char *input;
    ts_tree_source tree; /* that samples were drawn from; all NULL for only the rules that need none */
} ts_verify_options;

/* If all is well, reports "ok", "datasets" (those with a checksum), "datasets_without_crc32", "bytes", "tree" (whether
 * one was given) and "objects", a list with the `path` and the `kind` of each. */
ts_serial_job ts_verify;
