/* Resolving the selection that a job is given against its input's shape. */
#pragma once

#include "app/jobs/options.h"
#include "core/slice/selection.h"
#include "io/fs/inputs.h"

/* All zero selects everything. */
typedef struct {
    const char *select;                 /* in NumPy's notation */
    ts_integer_list axes, starts, ends; /* in Paddle's; equally long */
    ts_axis_inputs take;                /* lists, and masks of bools */
    ts_axis_inputs mask;                /* masks, which may also be 0 and 1; they thin out what the others select */
} ts_selection_options;

typedef enum {
    TS_LISTS_REORDER, /* the output follows a list, repeats included */
    TS_LISTS_FILTER,  /* a list only says what is kept, so it comes out strictly increasing */
} ts_list_use;

/* Resolves the options against a shape, reading the lists into the empty block `lists`. For a job's open step.
 * A replicated block moves afterwards, so prepare calls ts_selection_attach. */
ts_status ts_selection_open(ts_selection *selection, ts_inputs *inputs, const ts_selection_options *options, int rank,
                            const int64_t *shape, ts_list_use use, ts_buffer *lists, ts_error *error);

/* Selects int64 `indices` on an axis, in place of what it had. */
ts_status ts_selection_replace(ts_selection *selection, int axis, ts_buffer *indices, ts_buffer *lists,
                               ts_error *error);
