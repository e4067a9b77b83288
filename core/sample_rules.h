/* The rules that every row of samples obeys, checked without the sampler's code. */
#pragma once

#include "core/tree.h"

/* Borrowed. */
typedef struct {
    int64_t width;
    const int64_t *column_layer; /* from 1; never decreases */
    const int64_t *column_label; /* 1 for a positive, which is its layer's first column */
    const ts_tree *tree;         /* NULL for only the rules that need none; otherwise it has each column's layer */
    ts_lookup nodes;             /* of tree->ids */
    bool weighted;               /* no negative has the weight 0 */
} ts_sample_rules;

/* Consecutive rows. `labels` and `mask` are NULL if the samples are compact. */
typedef struct {
    ts_span rows;
    const int64_t *items, *out, *labels, *mask;
} ts_sample_block;

/* Checks that the columns are as ts_sample_rules describes them, with a positive in every layer or in none. */
ts_status ts_check_sample_columns(const ts_sample_rules *rules, ts_error *error);

/* Fails at the first slot that breaks a rule, naming its row and column. */
ts_status ts_check_sample_rows(const ts_sample_rules *rules, const ts_sample_block *block, ts_buffer *work,
                               ts_error *error);
