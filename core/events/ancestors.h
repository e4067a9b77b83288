/* A history's nodes in every layer of a tree: its items' paths, transposed. */
#pragma once

#include "core/tree/tree.h"

typedef struct {
    const int32_t *rows; /* of the tree */
    int64_t count;
} ts_rows_run;

/* Writes [layers, length] ids of the tree's width, padded on the left with 0, for at most `length` rows. Meanwhile it
 * asks for the paths of `next`. */
void ts_ancestors_by_layer(const ts_tree *tree, ts_rows_run own, ts_rows_run next, int64_t length, void *ids);
