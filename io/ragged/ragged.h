/* Finding, opening and declaring ragged (LoD) tensors and bags in a file. */
#pragma once

#include "io/output/output.h"
#include "io/ragged/levels.h"

/* Whether a node is a ragged tensor or bags; whether it is bags; whether it has levels, whatever they cut. */
bool ts_is_ragged(const ts_node *node);
bool ts_is_bags(const ts_node *node);
bool ts_has_levels(const ts_node *node);

#define TS_RAGGED_KIND "a ragged tensor or bags" /* for ts_node_find */

/* Opens a ragged tensor or bags, and checks that its levels nest and its weights are as many as its values. Offsets
 * are looked at only at their ends, and otherwise checked as they are read. */
ts_status ts_ragged_open(ts_ragged *ragged, const ts_node *node, ts_error *error);

/* The same for the levels that were carried to an output whose rows are in the dataset `values`, such as "out". */
ts_status ts_ragged_open_over(ts_ragged *ragged, const ts_node *node, const char *values, ts_error *error);

void ts_ragged_close(ts_ragged *ragged);

/* Checks that each row of the values is one integer; `what` is its meaning in messages ("item"). */
ts_status ts_ragged_check_ids(ts_ragged *ragged, const char *what, ts_error *error);

/* Opens the dataset `path` of `node` if there is one, and checks that it has a row for each element at `depth`. */
ts_status ts_ragged_open_sibling(ts_array *array, const ts_ragged *ragged, const ts_node *node, const char *path,
                                 int depth, ts_error *error);

/* "offsets", "lengths" or "absolute". */
const char *ts_level_form_name(ts_level_form form);

/* Whether a dataset of this name holds one of the tensor's levels, in any form. */
bool ts_ragged_has_level_named(const ts_ragged *ragged, const char *name);

/* A level to be written. */
typedef struct {
    const char *group; /* of the output; NULL for its own object */
    bool bags;         /* name it `offsets` or `lengths`, without a number */
    int level;
    ts_level_form form;
    ts_type type;
    int64_t sequences;
} ts_level_target;

/* Declares a streamed level and returns its column, which compute fills with int64: offsets with a ts_rebase and the
 * leading 0, or lengths. core/batch/ragged.h makes them. */
int ts_level_declare(ts_output *output, const ts_level_target *target);
