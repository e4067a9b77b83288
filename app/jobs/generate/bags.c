/* The batches of indices and weights come first, then those of offsets and lengths. */
#include "app/jobs/generate/generate.h"
#include "core/batch/ragged.h"
#include "io/ragged/ragged.h"
#include "partition/plan/batching.h"

#include <inttypes.h>

enum { ENTRY_COST = 12, BAG_COST = 16 };

typedef struct {
    int indices, weights, offsets, lengths;
} bags_columns;

typedef struct {
    const ts_generate_bags_options *options;
    struct {
        ts_even_batches entries, bags;
        bags_columns columns;
    } plan;
} generator;

static ts_replicated init(void *state, const void *options)
{
    generator *self = state;
    self->options = options;
    return (ts_replicated){&self->plan, sizeof self->plan};
}

static ts_status choose_type(int width, int64_t largest, const char *what, ts_type *type, ts_error *error)
{
    *type = ts_type_signed(width);
    if (width == sizeof(int32_t) && largest > INT32_MAX)
        return ts_invalid(error, "the %s reach %" PRId64 ", which int32 cannot hold; use int64", what, largest);
    return TS_OK;
}

static ts_status declare(void *state, ts_run *run, ts_error *error)
{
    generator *self = state;
    const ts_bags_spec *spec = &self->options->spec;
    const bool out_of_bound = spec->corner_case == TS_CORNER_OUT_OF_BOUND;
    const bool unmatched = spec->corner_case == TS_CORNER_UNMATCHED;
    const int64_t total = ts_random_bags_count(spec);
    ts_dataset indices = {.path = "indices", .rank = 1, .shape = {total}, .computed = TS_INT64};
    const ts_dataset weights = {.path = "weights", .type = TS_FLOAT32, .rank = 1, .shape = {total}};
    ts_level_target level = {.bags = true, .sequences = spec->bags};
    if (choose_type(self->options->index_width, spec->rows - !out_of_bound, "indices", &indices.type, error) ||
        choose_type(self->options->offset_width, total + unmatched, "offsets", &level.type, error))
        return error->status;
    bags_columns *columns = &self->plan.columns;
    columns->indices = ts_output_stream(run->output, &indices);
    columns->weights = ts_output_stream(run->output, &weights);
    level.form = TS_LEVEL_OFFSETS;
    columns->offsets = ts_level_declare(run->output, &level);
    level.form = TS_LEVEL_LENGTHS;
    columns->lengths = ts_level_declare(run->output, &level);
    ts_output_kind(run->output, "", "bags");

    self->plan.entries = ts_batch_evenly(total, ENTRY_COST, run->batch_bytes);
    self->plan.bags = ts_batch_evenly(spec->bags, BAG_COST, run->batch_bytes);
    run->batches = self->plan.entries.batches + self->plan.bags.batches;
    return TS_OK;
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const generator *self = state;
    const ts_bags_spec *spec = &self->options->spec;
    const bags_columns *columns = &self->plan.columns;
    ts_buffer *out = batch->out;
    if (batch->index < self->plan.entries.batches) {
        const ts_span entries = ts_even_batch(self->plan.entries, batch->index);
        if (ts_buffer_resize(&out[columns->indices], entries.count, sizeof(int64_t), error) ||
            ts_buffer_resize(&out[columns->weights], entries.count, sizeof(float), error))
            return TS_FAILED;
        ts_random_bags_entries(spec, entries, self->plan.entries.total, out[columns->indices].data,
                               out[columns->weights].data);
        return TS_OK;
    }
    const ts_span bags = ts_even_batch(self->plan.bags, batch->index - self->plan.entries.batches);
    if (ts_buffer_resize(&out[columns->lengths], bags.count, sizeof(int64_t), error))
        return TS_FAILED;
    ts_random_bags_lengths(spec, bags, out[columns->lengths].data);
    return ts_offsets_from_lengths(out[columns->lengths].data, bags.count, bags.first == 0, &out[columns->offsets],
                                   &batch->rebase[columns->offsets], error);
}

const ts_job ts_generate_bags_job = {
    .state_bytes = sizeof(generator),
    .init = init,
    .open = declare,
    .compute = compute,
};
