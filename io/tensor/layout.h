/* A layout says where a tensor's arrays are; tensor.c opens, checks and reads them. */
#pragma once

#include "io/hdf5/find.h"
#include "io/tensor/description.h"

typedef struct {
    const char *name;
    ts_layout written_as;
    ts_node_predicate *fits;
    ts_status (*describe)(ts_description *description, const ts_node *node, ts_error *error);
} ts_known_layout;

/* The layout of a node, or NULL. */
const ts_known_layout *ts_layout_of(const ts_node *node);

/* Whether a node is a sparse tensor in a layout that we know, or that or a dense dataset. */
bool ts_is_sparse_tensor(const ts_node *node);
bool ts_is_tensor(const ts_node *node);

/* Whether an input is a file in one of the sparse formats that are not HDF5. Matrix Market's arrays count too. */
bool ts_is_sparse_file(const char *input);

/* Whether a node is a BIOM table, which holds its matrix twice. As a tensor it stands for the CSR copy. */
bool ts_is_biom_table(const ts_node *node);
