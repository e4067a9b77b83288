/* Finding a single-cell data set in a file, and choosing what of it is written. */
#pragma once

#include "io/cells/element.h"

/* Whether a node is the root of a data set, and whether it lies in one. */
bool ts_is_cells(const ts_node *node);
bool ts_is_in_cells(const ts_node *node);

/* Opens the data set that "FILE:/path" names, or a file's only one. Leaves `node` closed if there is none. */
ts_status ts_cells_choose(ts_node *node, ts_inputs *inputs, const char *input, ts_error *error);

/* Describes the data set at `node`, or the nearest one around it. Leaves `format` NULL if there is none. */
ts_status ts_cells_open(ts_cells *cells, const ts_node *node, ts_error *error);
void ts_cells_close(ts_cells *cells);

/* What the numbered axes of a data set, or of one matrix in it, stand for. */
typedef struct {
    int role[2];                /* TS_OBS, TS_VAR, or TS_UNSLICED for any other axis */
    const ts_element *frame[2]; /* that annotates it, or NULL */
    const ts_element *matrix;   /* NULL for the whole data set */
} ts_cells_axes;

/* The axes of what lies at `node`. False if that is neither the data set nor one of its matrices. */
bool ts_cells_axes_of(const ts_cells *cells, const ts_node *node, ts_cells_axes *axes);

/* Leaves only one matrix, as X, and the names of its rows and columns. `shape` is the matrix's as it is stored. */
ts_status ts_cells_narrow(ts_cells *cells, const ts_cells_axes *axes, const int64_t *shape, ts_error *error);

/* Drops the element at `path`, with all below it. */
ts_status ts_cells_drop(ts_cells *cells, const char *path, ts_error *error);

/* Refuses, by name, the first element that cannot be sliced. Matrices are checked as they are opened. */
ts_status ts_cells_check(const ts_cells *cells, ts_error *error);

/* Adds to a failure how to go on without the element. */
ts_status ts_cells_suggest_drop(const ts_element *element, ts_error *error);

/* Refuses an input that holds a categorical's codes, which look like indices and are not. Any other passes. */
ts_status ts_cells_refuse_codes(ts_inputs *inputs, const char *input, ts_error *error);
