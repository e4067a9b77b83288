/* A single-cell data set, whatever its format, described as the elements of the AnnData that it becomes. An element
 * only says where its data lies: nothing is read, and nothing but the root is kept open. */
#pragma once

#include "io/hdf5/node.h"

/* The axes of an AnnData. */
enum { TS_UNSLICED = -1, TS_OBS, TS_VAR };

static inline const char *ts_cells_axis_name(int axis)
{
    return axis == TS_OBS ? "obs" : "var";
}

typedef enum {
    TS_ELEMENT_GROUP,
    TS_ELEMENT_FRAME,   /* a data frame; its index and then its columns follow it */
    TS_ELEMENT_COLUMN,  /* plain, nullable or categorical */
    TS_ELEMENT_MATRIX,  /* sparse, or dense with two or more axes */
    TS_ELEMENT_ARRAY,   /* any other dataset */
    TS_ELEMENT_IGNORED, /* what the format's usual reader gives no place in an AnnData */
} ts_element_kind;

/* Where values lie in the input. */
typedef struct {
    const char *path;   /* from the file's root; NULL if there are none */
    const char *member; /* if set, this member of a compound */
    int64_t field;      /* if not 0, this column of a 2-D dataset, counted from 1 */
} ts_source;

typedef struct {
    ts_element_kind kind;
    const char *target;   /* its path in the AnnData: "obsm/X_pca" */
    int along[2];         /* the axis that each of its first two axes is cut with, or TS_UNSLICED */
    const char *origin;   /* the object whose attributes it keeps, or NULL */
    const char *encoding; /* the `encoding-type` of a group or a nullable column; NULL to keep the origin's */
    ts_source values;     /* of a categorical, the codes; an index that has none is the positions */
    const char *refusal;  /* why it cannot be sliced, or NULL */
    bool dropped;

    int columns; /* of a frame, with its index */

    /* Of a column. */
    const char *name;
    ts_source mask, categories;
    int first_code; /* R counts from 1 */
    bool ordered;
    bool prunes; /* categories that no selected row has are dropped */
} ts_element;

/* Starts zeroed. */
typedef struct {
    ts_node root;
    const char *format; /* "anndata", "10x", "biom", "loom" or "h5seurat"; NULL if the input is none of them */
    bool transposed;    /* its matrices are stored as genes by cells */
    int64_t length[2];
    ts_buffer elements, texts;
    ts_error failure; /* of the first addition that ran out of memory */
} ts_cells;

/* Whether a node is the root of a data set, and whether it lies in one. */
bool ts_is_cells(const ts_node *node);
bool ts_is_in_cells(const ts_node *node);

/* Opens the data set that "FILE:/path" names, or a file's only one. Leaves `node` closed if there is none. */
ts_status ts_cells_choose(ts_node *node, ts_inputs *inputs, const char *input, ts_error *error);

/* Describes the data set at `node`, or the nearest one around it. Leaves `format` NULL if there is none. */
ts_status ts_cells_open(ts_cells *cells, const ts_node *node, ts_error *error);
void ts_cells_close(ts_cells *cells);

static inline int ts_cells_count(const ts_cells *cells)
{
    return (int)(cells->elements.size / (int64_t)sizeof(ts_element));
}

static inline ts_element *ts_cells_at(const ts_cells *cells, int index)
{
    return (ts_element *)cells->elements.data + index;
}

#define TS_FOR_ELEMENTS(element, cells)                                                                                \
    for (ts_element *element = (cells)->elements.data; element && element < ts_cells_at(cells, ts_cells_count(cells)); \
         element++)

/* The element with this target that is not dropped, or NULL. */
ts_element *ts_cells_find(const ts_cells *cells, const char *target);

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
