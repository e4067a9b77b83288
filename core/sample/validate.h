/* The rules that every row of samples obeys, checked without the sampler's code. */
#pragma once

#include "core/tree/tree.h"

/* Starts zeroed. The caller sets the first three members, which are borrowed like the tree. */
typedef struct {
    int64_t width;
    const int64_t *column_layer;    /* from 1; never decreases */
    const int64_t *column_label;    /* 1 for a positive, which is its layer's first column */
    const ts_tree *tree;            /* NULL for only the rules that need none */
    bool weighted;                  /* no negative has the weight 0 */
    ts_id_map nodes[TS_MAX_LAYERS]; /* one for each layer, so that those of small layers stay in the cache */
    ts_buffer slots[TS_MAX_LAYERS];
} ts_sample_validator;

/* Adds the rules that need the tree, which has weights if the draws were `weighted`. */
ts_status ts_sample_validator_take_tree(ts_sample_validator *validator, const ts_tree *tree, bool weighted,
                                        ts_error *error);

void ts_sample_validator_free(ts_sample_validator *validator);

/* Consecutive rows. `labels` and `mask` are NULL if the samples are compact, and `coords` if they have none. */
typedef struct {
    ts_span rows;
    const int64_t *items, *out, *labels, *mask, *coords;
    int64_t axes; /* of `coords` */
} ts_sample_view;

/* Checks that the columns are as ts_sample_validator describes them, with a positive in every layer or in none. */
ts_status ts_check_sample_columns(const ts_sample_validator *validator, ts_error *error);

/* Checks that each layer from `start_layer` on has negatives[layer - 1] columns of negatives, and no other has a
 * column. */
ts_status ts_check_sample_counts(const ts_sample_validator *validator, const int64_t *negatives, int layers,
                                 int64_t start_layer, ts_error *error);

/* Fails at the first slot that breaks a rule, naming its row and column. */
ts_status ts_check_sample_rows(const ts_sample_validator *validator, const ts_sample_view *block, ts_buffer *work,
                               ts_error *error);
