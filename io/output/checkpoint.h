/* OUT.checkpoint: what a stopped run leaves beside OUT.partial, so that a later one can go on from there. */
#pragma once

#include "io/fs/atomic_file.h"

/* Starts zeroed. */
typedef struct {
    struct {
        char version[32];         /* another version may cut batches differently */
        uint32_t options, inputs; /* fingerprints of what the result depends on */
        int64_t batch_bytes, batches;
    } plan;
    ts_buffer writer; /* from ts_writer_save */
} ts_checkpoint;

bool ts_checkpoint_exists(const char *output);

/* Fails if the checkpoint is damaged or from another version. */
ts_status ts_checkpoint_load(ts_checkpoint *checkpoint, const char *output, ts_error *error);

/* Writes and syncs a checkpoint under another name. It takes effect when the caller commits `staged`. */
ts_status ts_checkpoint_stage(ts_checkpoint *checkpoint, const char *output, ts_inputs *inputs, ts_atomic_file *staged,
                              ts_error *error);

void ts_checkpoint_remove(const char *output);
