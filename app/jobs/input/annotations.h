/* Selecting cells and genes by what obs and var say of them. */
#pragma once

#include "app/jobs/input/selection.h"
#include "io/cells/annotation.h"

/* All zero selects everything. */
typedef struct {
    ts_axis_inputs names; /* files of names, one a line */
    ts_texts where;       /* tests such as "obs.type=A,B" */
} ts_annotation_options;

/* Whether any option needs to know the input's cells and genes. */
bool ts_needs_annotations(const ts_selection_options *positions, const ts_annotation_options *options);

/* Gives the lists and masks of obs and var the numbers that those axes have in the matrix at `node`. */
ts_status ts_number_named_axes(ts_selection_options *positions, const ts_node *node, ts_error *error);

/* A data set, or one matrix of it, that is selected from. */
typedef struct {
    const char *name;      /* for messages */
    const ts_cells *cells; /* NULL if the input has no cells and genes */
    ts_cells_axes axes;
} ts_annotated;

/* As ts_selection_open, where an axis may also be obs or var. Every option refers to the input's own positions. Names
 * set an axis's order, as a list does; tests keep those of its selected positions that pass. */
ts_status ts_annotated_select(ts_selection *selection, const ts_annotated *input, ts_inputs *inputs,
                              const ts_selection_options *positions, const ts_annotation_options *options, int rank,
                              const int64_t *shape, ts_buffer *lists, ts_error *error);

/* Finds "obs.COLUMN" or "var.COLUMN", and the first numbered axis that it annotates. */
ts_status ts_annotated_column(const ts_annotated *input, const char *name, const ts_element **column, int *axis,
                              ts_error *error);
