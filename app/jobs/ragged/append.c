#include "app/jobs/ragged/copy.h"

#include "io/array/checksum.h"
#include "io/hdf5/attribute.h"
#include "io/hdf5/find.h"

#include <limits.h>

/* Every input stays open, and HDF5 takes about a megabyte for each open file. */
enum { MOST_INPUTS = 512 };

typedef struct {
    ts_ragged_copy copy;
    int to; /* a ts_level_form, or -1 */

    const char *named; /* the first input that has `item_names`, and their checksum */
    ts_checksum names;
} appending;

static const ts_option options[] = {
    {"to", "offsets|lengths|absolute", TS_OPTION_CHOICE, offsetof(appending, to),
     "The form to write every level in (default: as in the first input)", .optional = true},
    {0},
};

/* An empty LoD may have no level at all. A sparse tensor has `values` too, but also a shape. */
static bool is_appendable(const ts_node *node)
{
    return ts_is_ragged(node) || (ts_node_has(node, "values") && !ts_attribute_exists(node, "shape"));
}

/* Each import numbers text items afresh, so a number means one item only under the same names. */
static ts_status check_item_names(appending *self, const ts_node *node, const char *input, ts_error *error)
{
    if (!ts_node_has(node, "item_names"))
        return TS_OK;
    ts_node names = {0};
    ts_checksum found;
    const bool failed = ts_node_open(&names, node, "item_names", error) || ts_dataset_checksum(&names, &found, error);
    ts_node_close(&names);
    if (failed)
        return TS_FAILED;
    if (!self->named) {
        self->named = input;
        self->names = found;
    }
    if (found.crc != self->names.crc || found.bytes != self->names.bytes)
        return ts_fail(error,
                       "%s: are not those of %s, so the two number their items differently; import the logs "
                       "together, or the later one with --ids-from",
                       names.name, self->named);
    return TS_OK;
}

static ts_status open_inputs(void *state, ts_run *run, ts_error *error)
{
    appending *self = state;
    if (run->argument_count > MOST_INPUTS)
        return ts_invalid(error, "there are %d inputs, but one run takes at most %d; append them in stages",
                          run->argument_count, MOST_INPUTS);
    for (int i = 0; i < run->argument_count; i++) {
        ts_node node = {0};
        const bool failed = ts_node_find(&node, run->inputs, run->arguments[i], is_appendable, TS_RAGGED_KIND, error) ||
                            check_item_names(self, &node, run->arguments[i], error) ||
                            ts_ragged_copy_add(&self->copy, &node, NULL, error);
        ts_node_close(&node);
        if (failed)
            return error->status;
    }
    return ts_ragged_copy_plan(&self->copy, NULL, self->to < 0 ? 0 : 1u << self->to, run, error);
}

const ts_command ts_lod_append_command = {
    .name = "lod append",
    .arguments = "INPUT INPUT... -o OUT",
    .summary = "Join ragged tensors or bags, one after another",
    .example = "treeslice lod append monday.h5 tuesday.h5 -o both.h5",
    .min_inputs = 2,
    .max_inputs = INT_MAX,
    .state_bytes = sizeof(appending),
    .options = {{options, 0}},
    .job = {.open = open_inputs,
            .read = ts_ragged_copy_read,
            .compute = ts_ragged_copy_compute,
            .close = ts_ragged_copy_close},
};
