/* The SELECTION of a command line: --select, --axes with --starts and --ends, and --take. */
#pragma once

#include "app/jobs/input/levels.h"
#include "core/slice/selection.h"

typedef struct {
    const char *select, *axes, *starts, *ends;
    ts_texts take;
} ts_selection_options;

extern const ts_option ts_selection_option_table[];

typedef enum {
    TS_LISTS_REORDER, /* the output follows a list, repeats included */
    TS_LISTS_FILTER,  /* a list only says what is kept, so it comes out strictly increasing */
} ts_list_use;

/* Resolves the options against a shape, reading the lists into the empty block `lists`. For a job's open step.
 * A block among ts_run.shared moves afterwards, so prepare calls ts_selection_attach. */
ts_status ts_selection_open(ts_selection *selection, ts_inputs *inputs, const ts_selection_options *options, int rank,
                            const int64_t *shape, ts_list_use use, ts_buffer *lists, ts_error *error);

/* The same for a ragged input, of which only the outermost level can be selected. `sequences` borrows from `lists`. */
ts_status ts_choose_sequences(ts_selected_sequences *sequences, ts_inputs *inputs, const ts_selection_options *options,
                              const ts_ragged *ragged, ts_list_use use, ts_buffer *lists, ts_error *error);
