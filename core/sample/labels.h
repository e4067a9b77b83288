/* The sampler's labels and mask. Rows without padding all have the same, so they are copied from a model, and padded
 * layers are cleared afterwards. */
#pragma once

#include "core/sample/sampler.h"

/* The flags of some rows, part of the way through being written. Sizes are in bytes. */
typedef struct {
    char *labels, *mask;
    int64_t size, written;
    const char *model_labels, *model_mask; /* whole rows that fill `period`, and a line more */
    int64_t period, phase;                 /* at least a line; `written` modulo that */
    int width;                             /* of a flag */
} ts_flags;

/* The room that ts_flags_model needs: a multiple of TS_LINE, and 0 if `samples` has no flags. */
int64_t ts_flags_space(const ts_sampler *sampler, const ts_samples *samples);

/* Writes the model into `space`, and returns the flags of none of the rows. */
ts_flags ts_flags_model(const ts_sampler *sampler, const ts_samples *samples, char *space);

/* Moves on to the flags of the next `slots` slots, which are whole rows. */
void ts_flags_advance(ts_flags *flags, int64_t slots);

/* Writes whatever is left. */
void ts_flags_finish(ts_flags *flags);

/* Clears, in finished flags, the layers where an entry's path is padding. */
void ts_flags_clear_padding(const ts_flags *flags, const ts_sampler *sampler, ts_positives entries);
