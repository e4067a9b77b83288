/* The groups of a split: which file each selected cell or gene goes to, and what that file is called. */
#pragma once

#include "core/slice/selection.h"
#include "io/cells/annotation.h"
#include "io/output/output.h"

enum { TS_MAX_GROUPS = 1000 };

/* Where a place of the selection goes. */
typedef struct {
    const int32_t *file;  /* by place */
    const int32_t *place; /* by place: its place among those of its file */
} ts_group_map;

/* Starts zeroed. */
typedef struct {
    int count;
    ts_output *output[TS_MAX_GROUPS];
    int64_t size[TS_MAX_GROUPS];
    ts_buffer block; /* the arrays of a ts_group_map, one after the other */
} ts_groups;

static inline ts_group_map ts_groups_map(const ts_groups *groups)
{
    const int32_t *both = groups->block.data;
    return (ts_group_map){both, both ? both + groups->block.size / 2 / (int64_t)sizeof *both : NULL};
}

/* Adds a file to `folder` for each value that the selected rows of a sorted column have. `by` is the column's name. */
ts_status ts_groups_open(ts_groups *groups, const ts_annotation *column, const char *by, const ts_axis *selected,
                         ts_output *folder, ts_error *error);
