/* The option tables that several commands share, and the rules for how their flags combine. */
#pragma once

#include "app/cli/options.h"
#include "app/jobs/input/selection.h"
#include "app/jobs/input/tree.h"

/* Each describes: a ts_selection_options, a ts_tree_source, an int for ts_tensor_choose_layout, and the ts_format
 * that a ts_tensor has `assumed`. */
extern const ts_option ts_selection_flags[], ts_tree_flags[], ts_layout_flags[], ts_assume_flags[];

/* Describes an int64_t, which is TS_UNSET unless it is given. */
extern const ts_option ts_item_axis_flags[];

/* The codes of "int32|int64": widths in bytes. */
extern const int ts_integer_widths[];

/* The codes of "offsets|lengths|absolute": sets of one ts_level_form. */
extern const int ts_level_form_bits[];

ts_status ts_check_selection_flags(const ts_selection_options *selection, ts_error *error);

/* Checks that exactly one tree is named. `argument`, if not NULL, is taken in place of --tree. */
ts_status ts_check_tree_flags(ts_tree_source *source, const char *argument, ts_error *error);
