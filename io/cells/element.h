/* A single-cell data set, whatever its format, described as the elements of the AnnData that it becomes. An element
 * only says where its data lies: nothing is read, and nothing but the root is kept open. */
#pragma once

#include "io/hdf5/node.h"

#include <string.h>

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
    bool escaped;       /* strings have &#NNN; for characters beyond ASCII */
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

static inline int ts_cells_count(const ts_cells *cells)
{
    return (int)(cells->elements.size / (int64_t)sizeof(ts_element));
}

static inline ts_element *ts_cells_at(const ts_cells *cells, int index)
{
    return (ts_element *)cells->elements.data + index;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `element` is declared here */
#define TS_FOR_ELEMENTS(element, cells)                                                                                \
    for (ts_element *element = (cells)->elements.data; element && element < ts_cells_at(cells, ts_cells_count(cells)); \
         element++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The element with this target that is not dropped, or NULL. */
static inline ts_element *ts_cells_find(const ts_cells *cells, const char *target)
{
    TS_FOR_ELEMENTS(element, cells)
    if (!element->dropped && strcmp(element->target, target) == 0)
        return element;
    return NULL;
}
