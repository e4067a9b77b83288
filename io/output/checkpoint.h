/* OUT.checkpoint: what a stopped run leaves beside OUT.partial, so that a later one can go on from there. */
#pragma once

#include "io/fs/atomic_file.h"

/* Starts zeroed. */
typedef struct {
    struct {
        char version[32];            /* another version may cut batches differently */
        uint32_t options, arguments; /* fingerprints of what the result depends on, beside the inputs' contents */
        int64_t batch_bytes, batches;
    } plan;
    ts_buffer inputs; /* from ts_inputs_save */
    ts_buffer ledger; /* from ts_ledger_export */
    ts_buffer writer; /* from ts_writer_save */
} ts_checkpoint;

bool ts_checkpoint_exists(const ts_atomic_file *output);

/* Refuses an output whose checkpoint would take the place of an input, or of any file that is no checkpoint. */
ts_status ts_checkpoint_check_name(const ts_atomic_file *output, ts_error *error);

/* Fails if the checkpoint is damaged or from another version. */
ts_status ts_checkpoint_load(ts_checkpoint *checkpoint, const ts_atomic_file *output, ts_error *error);

/* Writes and syncs a checkpoint under another name. It takes effect when the caller commits `staged`. A run that will
 * write no more `releases` its partial file. */
ts_status ts_checkpoint_stage(ts_checkpoint *checkpoint, const ts_atomic_file *output, bool releases,
                              ts_atomic_file *staged, ts_error *error);

/* Whether the partial file was released. Of several jobs that ask, only one is told so, with or without locks. */
bool ts_checkpoint_claim(const ts_atomic_file *output);

void ts_checkpoint_remove(const ts_atomic_file *output);
void ts_checkpoint_free(ts_checkpoint *checkpoint);
