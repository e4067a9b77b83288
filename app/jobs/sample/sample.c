#include "app/jobs/sample/sample.h"

#include "app/jobs/input/items.h"
#include "app/jobs/sample/seed.h"
#include "core/sample/negatives.h"
#include "core/sample/weighted.h"

#include <inttypes.h>
#include <string.h>

_Static_assert(TS_MAX_INTEGERS >= TS_MAX_LAYERS + 1, "a list has room for every layer's negatives");

typedef struct {
    int out, items, labels, mask, coords;
} sample_columns;

typedef struct {
    const ts_sample_options *options;
    struct {
        ts_sampling sampling;
        ts_items_plan items;
        sample_columns columns;
    } plan;
    ts_buffer tree_block, cumulative_weights;
    ts_ids tree_ids;   /* on the root */
    bool derives_seed; /* likewise */
    ts_items items;
    ts_sampler sampler;
    ts_buffer column_layer, column_label;
} sample_state;

typedef struct {
    ts_items_scratch items;
    ts_buffer rows, draws;
} sample_scratch;

static ts_replicated init(void *state, const void *options)
{
    sample_state *self = state;
    self->options = options;
    return (ts_replicated){
        &self->plan, sizeof self->plan, {&self->tree_block, &self->cumulative_weights, &self->items.lists}};
}

static ts_type id_type(const sample_state *self)
{
    return self->options->width == 8 || self->sampler.tree.ids.width == 8 ? TS_INT64 : TS_INT32;
}

static ts_type flag_type(const sample_state *self)
{
    return self->options->width == 0 ? TS_UINT8 : id_type(self);
}

static ts_status check_tree(const sample_state *self, const ts_tree *tree, ts_error *error)
{
    const char *name = ts_tree_source_name(&self->options->tree);
    if (self->options->start_layer > tree->layers)
        return ts_fail(error, "%s: has %d layers, but " TS_PARAM(start_layer) " is %" PRId64, name, tree->layers,
                       self->options->start_layer);
    if (self->options->weighted && !tree->weights)
        return ts_fail(error, "%s: has no node weights, which " TS_PARAM(weighted) " needs", name);
    if (self->options->width == 4 && tree->ids.width == 8)
        return ts_fail(error, "%s: has node ids that " TS_PARAM(dtype) " int32 cannot hold", name);
    return TS_OK;
}

static ts_status load_tree(void *state, ts_run *run, ts_error *error)
{
    sample_state *self = state;
    const ts_sample_options *options = self->options;
    if (ts_tree_source_load(run->inputs, &self->options->tree, self->options->weighted ? TS_TREE_WEIGHTS : 0,
                            &self->tree_block, error) ||
        ts_tree_source_ids(run->inputs, &options->tree, &self->tree_ids, error))
        return error->status;
    self->derives_seed = !options->has_seed && !run->dry_run;
    const ts_tree tree = ts_tree_view(&self->tree_block);
    ts_sampling *sampling = &self->plan.sampling;
    *sampling = (ts_sampling){.seed = options->seed,
                              .epoch = (uint32_t)options->epoch,
                              .first_position = options->first_position,
                              .positives = !options->no_positive,
                              .first_layer = (int)options->start_layer - 1};
    ts_negatives negatives = {.count = options->negatives.count, .fit = options->fit, .weighted = options->weighted};
    memcpy(negatives.asked, options->negatives.value, sizeof negatives.asked);
    if (check_tree(self, &tree, error) || ts_negatives_fit(sampling, &negatives, &tree, error))
        return error->status;
    return self->options->weighted ? ts_weighted_pack(&self->cumulative_weights, &tree, error) : TS_OK;
}

static void view_tree(sample_state *self, const ts_run *run)
{
    const ts_tree tree = ts_tree_view(&self->tree_block);
    ts_sampler_init(&self->sampler, &self->plan.sampling, &tree,
                    self->options->weighted ? &self->cumulative_weights : NULL, run->isa);
}

/* Declares a dataset with a row of `width` for each item, or a single value if `width` is 0. */
static int stream_rows(const sample_state *self, ts_output *output, const char *path, ts_type type, int64_t width)
{
    return ts_output_stream(output, &(ts_dataset){path, type, .rank = width ? 2 : 1,
                                                  .shape = {self->items.count, width}, .bounded = self->items.bounded});
}

static void declare(sample_state *self, ts_output *output)
{
    const ts_sampler *sampler = &self->sampler;
    sample_columns *columns = &self->plan.columns;
    columns->out = stream_rows(self, output, "out", id_type(self), sampler->width);
    columns->items = stream_rows(self, output, "items", TS_INT64, 0);
    if (!self->options->compact) {
        columns->labels = stream_rows(self, output, "labels", flag_type(self), sampler->width);
        columns->mask = stream_rows(self, output, "mask", flag_type(self), sampler->width);
    }
    if (self->plan.items.axes > 0)
        columns->coords = stream_rows(self, output, "coords", TS_INT64, self->plan.items.axes);
    ts_items_declare(&self->items, output);

    ts_sampler_columns(sampler, self->column_layer.data, self->column_label.data);
    ts_output_vector(output, "column_layer", TS_INT32, sampler->width, self->column_layer.data);
    ts_output_vector(output, "column_label", TS_UINT8, sampler->width, self->column_label.data);
    ts_output_kind(output, "", "samples");
    ts_numbering_declare(output, "item",
                         self->tree_ids.numbering.steps ? &self->tree_ids.numbering : &self->items.ids.numbering);
    ts_output_unsigned(output, "", "seed", self->plan.sampling.seed);
    ts_output_integer(output, "", "epoch", sampler->spec.epoch);
    ts_output_integer(output, "", "first_position", sampler->spec.first_position);
    ts_output_integers(output, "", "negatives", sampler->spec.negatives, sampler->tree.layers);
    ts_output_integer(output, "", "start_layer", self->options->start_layer);
    ts_output_flag(output, "", "weighted", self->options->weighted);
    ts_output_integer(output, "", "tree_fingerprint", sampler->tree.fingerprint);
}

static ts_status open_items(void *state, ts_run *run, ts_error *error)
{
    sample_state *self = state;
    view_tree(self, run);
    const int64_t width = self->sampler.width;
    const ts_items_request request = {
        .input = self->options->input,
        .selection = &self->options->selection,
        .item_axis = self->options->item_axis == TS_UNSET ? NULL : &self->options->item_axis,
        .tree = self->options->tree.tree,
        .tree_ids = &self->tree_ids,
        .assumed = self->options->assumed,
        .cost = width * (id_type(self).width + (self->options->compact ? 0 : 2 * flag_type(self).width)),
    };
    if (ts_items_open(&self->items, &self->plan.items, &request, run, error) ||
        (self->derives_seed && ts_derive_seed(&self->items, run, &self->plan.sampling.seed, error)) ||
        ts_buffer_resize(&self->column_layer, width, sizeof(int32_t), error) ||
        ts_buffer_resize(&self->column_label, width, 1, error))
        return error->status;
    declare(self, run->output);
    return TS_OK;
}

static ts_status prepare(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    sample_state *self = state;
    view_tree(self, run);
    ts_items_prepare(&self->items, &self->plan.items, run);
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    sample_scratch *scratch = batch->scratch;
    return ts_items_read(&((const sample_state *)state)->items, batch, &scratch->items, error);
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

static ts_status draw(const sample_state *self, const ts_item_batch *found, ts_batch *batch, ts_error *error)
{
    sample_scratch *scratch = batch->scratch;
    const sample_columns *columns = &self->plan.columns;
    ts_buffer *out = &batch->out[columns->out], *rows = &scratch->rows;
    const int64_t slots = found->count * self->sampler.width;
    const int id_width = id_type(self).width, flag_width = flag_type(self).width;
    if (found->positions[found->count - 1] > INT64_MAX - self->sampler.spec.first_position)
        return ts_fail(error, "%s: " TS_PARAM(first_position) " puts its last entries past 2^63 - 1",
                       self->plan.items.name);
    if (ts_items_rows(&self->plan.items, found, &self->sampler.tree, rows, error) ||
        ts_buffer_resize(out, slots, id_width, error))
        return TS_FAILED;
    ts_samples samples = {.out = out->data, .id_width = id_width, .flag_width = flag_width};
    if (!self->options->compact) {
        ts_buffer *labels = &batch->out[columns->labels], *mask = &batch->out[columns->mask];
        if (ts_buffer_resize(labels, slots, flag_width, error) || ts_buffer_resize(mask, slots, flag_width, error))
            return TS_FAILED;
        samples.labels = labels->data;
        samples.mask = mask->data;
    }
    return ts_sample_rows(&self->sampler, (ts_positives){found->count, rows->data, found->positions}, &samples,
                          &scratch->draws, error);
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const sample_state *self = state;
    const int axes = self->plan.items.axes;
    sample_scratch *scratch = batch->scratch;
    ts_item_batch found;
    if (ts_items_unpack(&self->plan.items, batch, &scratch->items, &found, error))
        return TS_FAILED;
    if (found.count == 0)
        return TS_OK;
    if (axes > 0 && write_coordinates(&found, axes, &batch->out[self->plan.columns.coords], error))
        return TS_FAILED;
    if (ts_buffer_append(&batch->out[self->plan.columns.items], found.items, found.count * (int64_t)sizeof(int64_t),
                         error))
        return TS_FAILED;
    return draw(self, &found, batch, error);
}

static void close_job(void *state)
{
    sample_state *self = state;
    ts_items_close(&self->items);
    ts_ids_close(&self->tree_ids);
    ts_buffer_free(&self->column_layer);
    ts_buffer_free(&self->column_label);
}

const ts_job ts_sample_job = {
    .state_bytes = sizeof(sample_state),
    .inputs = TS_BUFFERS_IN(ts_items_in),
    .scratches = TS_BUFFERS_IN(sample_scratch),
    .init = init,
    .load = load_tree,
    .open = open_items,
    .prepare = prepare,
    .read = read_batch,
    .compute = compute,
    .close = close_job,
};
