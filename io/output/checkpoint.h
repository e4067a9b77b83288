/* OUT.checkpoint: what a stopped run leaves beside OUT.partial, so that a later one can go on from there. */
#pragma once

#include "core/batch/column.h"
#include "io/fs/atomic_file.h"

typedef struct {
    char version[32];         /* another version may cut batches differently */
    uint32_t options, inputs; /* fingerprints of what the result depends on */
    int64_t batch_bytes, batches;
    ts_cursor cursor;
} ts_checkpoint;

bool ts_checkpoint_exists(const ts_atomic_file *output);

/* Reads the checkpoint, and each column's pending bytes. Fails if it is damaged or from another version. */
ts_status ts_checkpoint_load(const ts_atomic_file *output, ts_checkpoint *checkpoint, ts_buffer pending[TS_MAX_PARTS],
                             ts_error *error);

/* Writes and syncs a checkpoint under another name. It takes effect when the caller commits `staged`. */
ts_status ts_checkpoint_stage(const ts_atomic_file *output, ts_checkpoint checkpoint,
                              const ts_buffer pending[TS_MAX_PARTS], ts_atomic_file *staged, ts_error *error);

void ts_checkpoint_remove(const ts_atomic_file *output);
