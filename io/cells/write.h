/* Writing an AnnData but for its matrices, which stream through the engine. */
#pragma once

#include "core/slice/selection.h"
#include "io/cells/cells.h"
#include "io/output/output.h"

/* What each output file takes of a data set. All is borrowed. */
typedef struct {
    const ts_cells *cells;
    const ts_axis *axis[2]; /* TS_OBS and TS_VAR */
    int split;              /* the axis whose places are dealt among the files, or TS_UNSLICED */
    const int32_t *file_of; /* each of those places' file */
    const int64_t *rows_of; /* how many each file gets */
} ts_cells_slice;

/* A ts_output_completion, whose context is a ts_cells_slice. */
ts_status ts_cells_write(void *slice, const ts_open_files *files, ts_error *error);

/* Marks a file as the part of a split that is called `name` and holds `value` of `column`; NULL is a missing value. */
void ts_cells_mark_split(ts_output *output, const char *name, const char *column, const char *value);

/* A ts_member_predicate: whether a file has that mark, and still has that name. */
bool ts_is_split_member(const char *path, const char *name);
