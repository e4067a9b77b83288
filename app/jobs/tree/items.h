/* Reading the items that a tree is built of, or that join one. */
#pragma once

#include "core/tree/build.h"
#include "io/array/ids.h"
#include "io/tree/item_table.h"

typedef struct {
    const char *input;      /* events, or embeddings for k-means */
    const char *embeddings; /* of the items of events */
    const char *ids;        /* of the rows of either embeddings */
    const char *counts;     /* events that give the weights */
} ts_item_source;

/* The method that suits an input: by category for events and examples. */
ts_tree_method ts_item_source_method(const ts_item_source *source, ts_inputs *inputs);

/* Refuses the options that do not go with a method. */
ts_status ts_item_source_check(const ts_item_source *source, ts_tree_method method, ts_error *error);

/* Joins the numbering of each input to `ids`, and so refuses inputs that number their items differently. */
ts_status ts_item_source_read(const ts_item_source *source, ts_tree_method method, ts_inputs *inputs,
                              ts_item_table *items, ts_ids *ids, ts_error *error);

/* The row of the first item of a tree that has no name although others have, or -1. */
int64_t ts_first_unnamed(const ts_ids *ids, const ts_tree *tree);

/* Declares the numbering of a tree's items and, if each has one, their names. */
ts_status ts_tree_declare_ids(ts_output *output, const ts_tree *tree, ts_ids *ids, ts_error *error);
