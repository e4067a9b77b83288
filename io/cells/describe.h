/* What the readers of each single-cell format share. Private to io/cells.
 *
 * Describing cannot fail: what is wrong with an element becomes its `refusal`, and matters only to a job that needs
 * that element. */
#pragma once

#include "io/cells/element.h"

/* A text that lasts as long as `cells`. */
__attribute__((format(printf, 2, 3))) const char *ts_cells_text(ts_cells *cells, const char *format, ...);

/* The path, from the file's root, of `name` below `parent`. */
const char *ts_cells_path(ts_cells *cells, const ts_node *parent, const char *name);

/* Adds an element, and returns its number. */
int ts_cells_add(ts_cells *cells, ts_element element);

void ts_cells_add_group(ts_cells *cells, const char *target, const char *encoding, const char *origin);
void ts_cells_add_matrix(ts_cells *cells, const char *target, const char *path, int rows, int columns);
void ts_cells_add_refusal(ts_cells *cells, const char *target, const char *why);

/* A frame's columns are added straight after it, the index first. */
int ts_cells_add_frame(ts_cells *cells, const char *target, int axis, const char *origin);
void ts_cells_add_column(ts_cells *cells, int frame, ts_element column);

/* The names of a group's members in order, or of a compound dataset's as they are stored, ending with NULL. None if
 * there is no such `path` below `parent`. They last as long as `cells`. */
const char *const *ts_cells_members(ts_cells *cells, const ts_node *parent, const char *path);

/* The same for an attribute that holds strings. */
const char *const *ts_cells_attribute_texts(ts_cells *cells, const ts_node *node, const char *name);

bool ts_is_anndata(const ts_node *node);
bool ts_is_10x(const ts_node *node);
bool ts_is_loom(const ts_node *node);
bool ts_is_seurat_matrix(const ts_node *node);

void ts_describe_anndata(ts_cells *cells);
void ts_describe_10x(ts_cells *cells);
void ts_describe_biom(ts_cells *cells);
void ts_describe_loom(ts_cells *cells);
void ts_describe_seurat(ts_cells *cells);
