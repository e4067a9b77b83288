#include "app/cli/tensor_options.h"
#include "app/cli/tree_options.h"
#include "app/jobs/input/items.h"
#include "core/sample/negatives.h"
#include "core/sample/weighted.h"

#include <inttypes.h>

enum { TREE, ODDS };                  /* shared blocks */
enum { OUT, ITEMS, LABELS, MASK };    /* columns, as declared; `coords` comes last */
enum { SCRATCH_ROWS, SCRATCH_DRAWS }; /* of a batch */

typedef struct {
    ts_sampling sampling;
    ts_items_plan items;
} sample_plan;

typedef struct {
    sample_plan plan;

    const char *negatives;
    int64_t epoch, start_layer, item_axis;
    int dtype, assume;
    bool no_positive, fit, compact, weighted;
    ts_tree_options tree;
    ts_selection_options selection;

    ts_items items;
    ts_sampler sampler;
    ts_buffer column_layer, column_label;
} sample;

static const ts_option options[] = {
    {"negatives", "N|N,N,...", TS_OPTION_TEXT, offsetof(sample, negatives),
     "Negatives in every layer, capped where one is smaller; or a count for each layer", .required = true},
    {"fit", NULL, TS_OPTION_FLAG, offsetof(sample, fit), "Cap and cut a list of counts to fit the tree"},
    {"seed", "S", TS_OPTION_SEED, offsetof(sample, plan.sampling.seed), "The same seed gives the same samples", "0"},
    {"epoch", "E", TS_OPTION_INTEGER, offsetof(sample, epoch), "Each epoch has draws of its own", "0",
     .high = UINT32_MAX},
    {"first-position", "N", TS_OPTION_INTEGER, offsetof(sample, plan.sampling.first_position),
     "Added to every position, so that the files of a data set do not share draws", "0", .high = INT64_MAX},
    {"no-positive", NULL, TS_OPTION_FLAG, offsetof(sample, no_positive), "Leave out the item's own nodes"},
    {"weighted", NULL, TS_OPTION_FLAG, offsetof(sample, weighted), "Draw in proportion to the tree's node weights"},
    {"start-layer", "L", TS_OPTION_INTEGER, offsetof(sample, start_layer), "Skip the layers above this one", "1",
     .low = 1, .high = TS_MAX_LAYERS},
    {"item-axis", "A", TS_OPTION_INTEGER, offsetof(sample, item_axis),
     "The axis of a sparse tensor that holds the items (default: the last sparse one)", .low = -TS_MAX_RANK,
     .high = TS_MAX_RANK, .optional = true},
    {"dtype", "int32|int64", TS_OPTION_CHOICE, offsetof(sample, dtype), "One type for out, labels and mask",
     .optional = true},
    {"compact", NULL, TS_OPTION_FLAG, offsetof(sample, compact), "Leave out labels and mask, which follow from out"},
    {0},
};

static ts_type id_type(const sample *self)
{
    return self->dtype == 1 || self->sampler.tree.ids.width == 8 ? TS_INT64 : TS_INT32;
}

static ts_type flag_type(const sample *self)
{
    return self->dtype < 0 ? TS_UINT8 : id_type(self);
}

static ts_status parse_negatives(const sample *self, ts_negatives *negatives, ts_error *error)
{
    *negatives = (ts_negatives){.fit = self->fit, .weighted = self->weighted};
    if (ts_option_integers("negatives", self->negatives, negatives->asked, TS_COUNT(negatives->asked),
                           &negatives->count, error))
        return error->status;
    for (int i = 0; i < negatives->count; i++)
        if (negatives->asked[i] < 0)
            return ts_invalid(error, "--negatives has %" PRId64 ", but a count is at least 0", negatives->asked[i]);
    return TS_OK;
}

static ts_status check_tree(const sample *self, const ts_tree *tree, ts_error *error)
{
    const char *name = ts_tree_options_name(&self->tree);
    if (self->start_layer > tree->layers)
        return ts_fail(error, "%s: has %d layers, but --start-layer is %" PRId64, name, tree->layers,
                       self->start_layer);
    if (self->weighted && !tree->weights)
        return ts_fail(error, "%s: has no node weights, which --weighted needs", name);
    if (self->dtype == 0 && tree->ids.width == 8)
        return ts_fail(error, "%s: has node ids that --dtype int32 cannot hold", name);
    return TS_OK;
}

static ts_status load_tree(void *state, ts_run *run, ts_error *error)
{
    sample *self = state;
    ts_negatives negatives;
    if (parse_negatives(self, &negatives, error) ||
        ts_tree_options_load(run->inputs, &self->tree, self->weighted ? TS_TREE_WEIGHTS : 0, &run->shared[TREE], error))
        return error->status;
    const ts_tree tree = ts_tree_view(&run->shared[TREE]);
    ts_sampling *sampling = &self->plan.sampling;
    sampling->epoch = (uint32_t)self->epoch;
    sampling->positives = !self->no_positive;
    sampling->first_layer = (int)self->start_layer - 1;
    if (check_tree(self, &tree, error) || ts_negatives_fit(sampling, &negatives, &tree, error))
        return error->status;
    return self->weighted ? ts_weighted_pack(&run->shared[ODDS], &tree, error) : TS_OK;
}

static void view_tree(sample *self, const ts_run *run)
{
    const ts_tree tree = ts_tree_view(&run->shared[TREE]);
    ts_sampler_init(&self->sampler, &self->plan.sampling, &tree, self->weighted ? &run->shared[ODDS] : NULL, run->isa);
}

/* Declares a dataset with a row of `width` for each item, or a single value if `width` is 0. */
static void stream_rows(const sample *self, ts_output *output, const char *path, ts_type type, int64_t width)
{
    ts_output_stream(output, &(ts_dataset){path, type, .rank = width ? 2 : 1, .shape = {self->items.count, width},
                                           .bounded = self->items.bounded});
}

static void declare(sample *self, ts_output *output)
{
    const ts_sampler *sampler = &self->sampler;
    stream_rows(self, output, "out", id_type(self), sampler->width);
    stream_rows(self, output, "items", TS_INT64, 0);
    if (!self->compact) {
        stream_rows(self, output, "labels", flag_type(self), sampler->width);
        stream_rows(self, output, "mask", flag_type(self), sampler->width);
    }
    if (self->plan.items.axes > 0)
        stream_rows(self, output, "coords", TS_INT64, self->plan.items.axes);
    ts_items_declare(&self->items, output);

    ts_sampler_columns(sampler, self->column_layer.data, self->column_label.data);
    ts_output_vector(output, "column_layer", TS_INT32, sampler->width, self->column_layer.data);
    ts_output_vector(output, "column_label", TS_UINT8, sampler->width, self->column_label.data);
    ts_output_kind(output, "", "samples");
    ts_output_unsigned(output, "", "seed", sampler->spec.seed);
    ts_output_integer(output, "", "epoch", sampler->spec.epoch);
    ts_output_integer(output, "", "first_position", sampler->spec.first_position);
    ts_output_integers(output, "", "negatives", sampler->spec.negatives, sampler->tree.layers);
    ts_output_integer(output, "", "start_layer", self->start_layer);
    ts_output_flag(output, "", "weighted", self->weighted);
    ts_output_integer(output, "", "tree_fingerprint", sampler->tree.fingerprint);
}

static ts_status open_items(void *state, ts_run *run, ts_error *error)
{
    sample *self = state;
    view_tree(self, run);
    const int64_t width = self->sampler.width;
    const ts_items_request request = {
        .selection = &self->selection,
        .item_axis = self->item_axis == TS_UNSET ? NULL : &self->item_axis,
        .assumed = ts_assumed_format(self->assume),
        .cost = width * (id_type(self).width + (self->compact ? 0 : 2 * flag_type(self).width)),
    };
    if (ts_items_open(&self->items, &self->plan.items, &request, run, error) ||
        ts_buffer_resize(&self->column_layer, width, sizeof(int32_t), error) ||
        ts_buffer_resize(&self->column_label, width, 1, error))
        return error->status;
    declare(self, run->output);
    return TS_OK;
}

static ts_status prepare(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    sample *self = state;
    view_tree(self, run);
    ts_items_prepare(&self->items, &self->plan.items, run);
    return TS_OK;
}

static ts_status read_items(const void *state, ts_batch *batch, ts_error *error)
{
    return ts_items_read(&((const sample *)state)->items, batch, error);
}

static ts_status write_coordinates(const ts_item_batch *found, int axes, ts_buffer *column, ts_error *error)
{
    if (ts_buffer_resize(column, found->count * axes, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *coordinates = column->data;
    for (int axis = 0; axis < axes; axis++)
        for (int64_t i = 0; i < found->count; i++)
            coordinates[i * axes + axis] = ts_integers_at(found->coordinate[axis], i);
    return TS_OK;
}

static ts_status draw(const sample *self, const ts_item_batch *found, ts_batch *batch, ts_error *error)
{
    ts_buffer *out = batch->out, *rows = &batch->scratch[SCRATCH_ROWS];
    const int64_t slots = found->count * self->sampler.width;
    const int id_width = id_type(self).width, flag_width = flag_type(self).width;
    if (found->positions[found->count - 1] > INT64_MAX - self->sampler.spec.first_position)
        return ts_fail(error, "%s: --first-position puts its last entries past 2^63 - 1", self->plan.items.name);
    if (ts_items_rows(&self->plan.items, found, &self->sampler.tree, rows, error) ||
        ts_buffer_resize(&out[OUT], slots, id_width, error) ||
        (!self->compact && (ts_buffer_resize(&out[LABELS], slots, flag_width, error) ||
                            ts_buffer_resize(&out[MASK], slots, flag_width, error))))
        return TS_FAILED;
    const ts_samples samples = {out[OUT].data, self->compact ? NULL : out[LABELS].data,
                                self->compact ? NULL : out[MASK].data, id_width, flag_width};
    return ts_sample_rows(&self->sampler, (ts_positives){found->count, rows->data, found->positions}, &samples,
                          &batch->scratch[SCRATCH_DRAWS], error);
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const sample *self = state;
    const int axes = self->plan.items.axes;
    ts_item_batch found;
    if (ts_items_unpack(&self->plan.items, batch, &found, error))
        return TS_FAILED;
    if (found.count == 0)
        return TS_OK;
    if (axes > 0 && write_coordinates(&found, axes, &batch->out[self->compact ? LABELS : MASK + 1], error))
        return TS_FAILED;
    if (ts_buffer_append(&batch->out[ITEMS], found.items, found.count * (int64_t)sizeof(int64_t), error))
        return TS_FAILED;
    return draw(self, &found, batch, error);
}

static void close_items(void *state)
{
    sample *self = state;
    ts_items_close(&self->items);
    ts_buffer_free(&self->column_layer);
    ts_buffer_free(&self->column_label);
}

const ts_command ts_sample_command = {
    .name = "sample",
    .arguments = "INPUT -o OUT --tree TREE --negatives N|N,N,...",
    .summary = "Draw layer-wise negative samples for each item of a list or entry of a tensor",
    .example = "treeslice sample items.h5 --tree tree.h5 --negatives 4 --seed 1 -o samples.h5\n"
               "treeslice sample clicks.h5 --select ':,0:7,:' --tree tree.h5 --negatives 1,2,4,8 -o week.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .state_bytes = sizeof(sample),
    .options = {{options, 0},
                {ts_tree_option_table, offsetof(sample, tree)},
                {ts_selection_option_table, offsetof(sample, selection)},
                {ts_assume_option_table, offsetof(sample, assume)}},
    .job = {.load = load_tree,
            .open = open_items,
            .common_bytes = sizeof(sample_plan),
            .prepare = prepare,
            .read = read_items,
            .compute = compute,
            .close = close_items},
};
