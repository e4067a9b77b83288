/* The batches of indices and weights come first, then those of offsets and lengths. */
#include "app/jobs/job.h"

#include "core/batch/ragged.h"
#include "core/generate/bags.h"
#include "io/ragged/ragged.h"
#include "partition/plan/batching.h"

#include <inttypes.h>

enum { INDICES, WEIGHTS, OFFSETS, LENGTHS }; /* the columns, as declared */
enum { ENTRY_COST = 12, BAG_COST = 16 };

typedef struct {
    ts_even_batches entries, bags;
} layout;

typedef struct {
    layout cuts;
    ts_bags_spec recipe;
    int corner_case, dtype, offset_dtype;
} generator;

static const ts_option options[] = {
    {"bags", "B", TS_OPTION_INTEGER, offsetof(generator, recipe.bags), "How many bags", .high = 4000000000,
     .required = true},
    {"rows", "N", TS_OPTION_INTEGER, offsetof(generator, recipe.rows), "Rows of the table that the bags index",
     .low = 1, .high = INT64_MAX, .required = true},
    {"average-length", "A", TS_OPTION_INTEGER, offsetof(generator, recipe.average_length),
     "Lengths are uniform on 1..min(2A+1, N)", .high = 1000000000, .required = true},
    {"corner-case", "none|empty|out-of-bound|unmatched-lengths", TS_OPTION_CHOICE, offsetof(generator, corner_case),
     "Make every bag empty, one index N, or the last length wrong by one", "none"},
    {"skew", "X", TS_OPTION_REAL, offsetof(generator, recipe.skew), "Draw row i about in proportion to (i+1)^-X", "0",
     .high = 8},
    {"dtype", "int32|int64", TS_OPTION_CHOICE, offsetof(generator, dtype), "The type of indices, offsets and lengths",
     "int64"},
    {"offset-dtype", "int32|int64", TS_OPTION_CHOICE, offsetof(generator, offset_dtype),
     "The type of offsets and lengths (default: that of --dtype)", .optional = true},
    {"seed", "S", TS_OPTION_SEED, offsetof(generator, recipe.seed), "The same seed gives the same bags", "0"},
    {0},
};

static ts_bags_spec recipe_of(const generator *self)
{
    ts_bags_spec recipe = self->recipe;
    recipe.corner_case = (ts_corner_case)self->corner_case;
    return recipe;
}

static ts_status choose_type(int dtype, int64_t largest, const char *what, ts_type *type, ts_error *error)
{
    *type = dtype == 0 ? TS_INT32 : TS_INT64;
    if (dtype == 0 && largest > INT32_MAX)
        return ts_invalid(error, "the %s reach %" PRId64 ", which int32 cannot hold; use int64", what, largest);
    return TS_OK;
}

static ts_status plan(void *state, ts_run *run, ts_error *error)
{
    generator *self = state;
    const ts_bags_spec recipe = recipe_of(self);
    const bool out_of_bound = recipe.corner_case == TS_CORNER_OUT_OF_BOUND;
    const bool unmatched = recipe.corner_case == TS_CORNER_UNMATCHED;
    if (recipe.bags == 0 && (out_of_bound || unmatched))
        return ts_invalid(error, "this --corner-case needs at least one bag to put its fault in");

    const int64_t total = ts_random_bags_count(&recipe);
    ts_dataset indices = {.path = "indices", .rank = 1, .shape = {total}, .computed = TS_INT64};
    const ts_dataset weights = {.path = "weights", .type = TS_FLOAT32, .rank = 1, .shape = {total}};
    ts_level_target level = {.bags = true, .sequences = recipe.bags};
    const int offset_dtype = self->offset_dtype < 0 ? self->dtype : self->offset_dtype;
    if (choose_type(self->dtype, recipe.rows - !out_of_bound, "indices", &indices.type, error) ||
        choose_type(offset_dtype, total + unmatched, "offsets", &level.type, error))
        return error->status;
    ts_output_stream(run->output, &indices);
    ts_output_stream(run->output, &weights);
    for (level.form = TS_LEVEL_OFFSETS; level.form <= TS_LEVEL_LENGTHS; level.form++)
        ts_level_declare(run->output, &level);
    ts_output_kind(run->output, "", "bags");

    self->cuts = (layout){ts_batch_evenly(total, ENTRY_COST, run->batch_bytes),
                          ts_batch_evenly(recipe.bags, BAG_COST, run->batch_bytes)};
    run->batches = self->cuts.entries.batches + self->cuts.bags.batches;
    return TS_OK;
}

static ts_status draw(const void *state, ts_batch *batch, ts_error *error)
{
    const generator *self = state;
    const ts_bags_spec recipe = recipe_of(self);
    ts_buffer *out = batch->out;
    if (batch->index < self->cuts.entries.batches) {
        const ts_span entries = ts_even_batch(self->cuts.entries, batch->index);
        if (ts_buffer_resize(&out[INDICES], entries.count, sizeof(int64_t), error) ||
            ts_buffer_resize(&out[WEIGHTS], entries.count, sizeof(float), error))
            return TS_FAILED;
        ts_random_bags_entries(&recipe, entries, self->cuts.entries.total, out[INDICES].data, out[WEIGHTS].data);
        return TS_OK;
    }
    const ts_span bags = ts_even_batch(self->cuts.bags, batch->index - self->cuts.entries.batches);
    if (ts_buffer_resize(&out[LENGTHS], bags.count, sizeof(int64_t), error))
        return TS_FAILED;
    ts_random_bags_lengths(&recipe, bags, out[LENGTHS].data);
    return ts_offsets_from_lengths(out[LENGTHS].data, bags.count, bags.first == 0, &out[OFFSETS],
                                   &batch->carry[OFFSETS], error);
}

const ts_command ts_generate_bags_command = {
    .name = "generate bags",
    .arguments = "-o OUT --bags B --rows N --average-length A",
    .summary = "Write seeded embedding bags with weights",
    .example = "treeslice generate bags --bags 1000 --rows 50000 --average-length 20 -o bags.h5",
    .state_bytes = sizeof(generator),
    .options = {{options, 0}},
    .job = {.open = plan, .common_bytes = sizeof(layout), .compute = draw},
};
