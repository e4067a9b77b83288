/* Fitting the negatives that a user asks for to a tree's layers. */
#pragma once

#include "core/sample/sampler.h"

typedef struct {
    int64_t asked[TS_MAX_LAYERS + 1]; /* not negative */
    int count;                        /* 1 for every layer alike; otherwise one for each layer, the skipped included */
    bool fit;                         /* cap and cut a list, instead of refusing it */
    bool weighted;                    /* only nodes with weight can be drawn */
} ts_negatives;

/* Sets sampling->negatives from sampling->first_layer on. A single count is capped at what each layer can give.
 * A list that does not fit is refused with a table of layers, sizes and counts. */
ts_status ts_negatives_fit(ts_sampling *sampling, const ts_negatives *negatives, const ts_tree *tree, ts_error *error);
