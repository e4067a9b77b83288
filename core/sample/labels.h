/* The sampler's flags: its labels and its mask. Rows without padding all have the same, so they are copied from a
 * pattern, and padded layers are cleared afterwards. */
#pragma once

#include "core/sample/plan.h"

/* The flags of some rows, part of the way through being written. Sizes are in bytes. */
typedef struct {
    char *labels, *mask;
    int64_t size, written;
    const char *label_pattern, *mask_pattern; /* whole rows that fill `period`, and a line more */
    int64_t period, phase;                    /* at least a line; `written` modulo that */
    int width;                                /* of a flag */
} ts_label_writer;

/* The bytes that ts_labels_start needs: a multiple of TS_LINE, and 0 if `samples` has no flags. */
int64_t ts_labels_space(const ts_sampler *sampler, const ts_samples *samples);

/* Writes the pattern into `space`, and returns the flags of none of the rows. */
ts_label_writer ts_labels_start(const ts_sampler *sampler, const ts_samples *samples, char *space);

/* Moves on to the flags of the next `slots` slots, which are whole rows. */
void ts_labels_advance(ts_label_writer *writer, int64_t slots);

/* Writes whatever is left. */
void ts_labels_finish(ts_label_writer *writer);

/* Clears, in finished flags, the layers where an entry's path is padding. */
void ts_labels_clear_padding(const ts_label_writer *writer, const ts_sampler *sampler, ts_positives entries);
