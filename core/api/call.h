/* What every public function does: check its arguments, and turn core's error into the caller's. */
#pragma once

#include "core/base/type.h"
#include "core/tree/metrics.h"
#include "treeslice.h"

/* Ends a public function. `cause` is read only if it `failed`. */
treeslice_status ts_api_finish(bool failed, ts_error *cause, treeslice_error *error);

ts_status ts_api_check_range(const char *name, int64_t value, int64_t low, int64_t high, ts_error *error);
ts_status ts_api_check_integers(const char *name, treeslice_integers integers, ts_error *error);
ts_status ts_api_check_ragged(const char *name, const treeslice_ragged *ragged, ts_error *error);

/* Checks a ragged array, and views it as int64. Narrower values are copied to `wide`. */
ts_status ts_api_item_lists(ts_item_lists *lists, const char *name, const treeslice_ragged *ragged, ts_buffer *wide,
                            ts_error *error);

static inline ts_integers ts_api_integers(treeslice_integers integers)
{
    return (ts_integers){integers.data, integers.count, integers.width};
}

/* The caller's scoring function, as the context of ts_api_score, which core calls. */
typedef struct {
    treeslice_score_function *score;
    void *context;
} ts_api_scorer;

ts_status ts_api_score(void *scorer, const int64_t *queries, const int64_t *nodes, int64_t count, float *scores,
                       ts_error *error);
