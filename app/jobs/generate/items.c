#include "app/jobs/job.h"

#include "core/algo/random.h"
#include "partition/plan/batching.h"

enum { PURPOSE = 0x6974656d }; /* "item" */

typedef struct {
    ts_even_batches cuts;
    int64_t count, items;
    double skew;
    uint64_t seed;
} generator;

static const ts_option options[] = {
    {"count", "C", TS_OPTION_INTEGER, offsetof(generator, count), "How long the list is", .high = (int64_t)1 << 48,
     .required = true},
    {"items", "N", TS_OPTION_INTEGER, offsetof(generator, items), "Draw from the items 0..N-1", .low = 1,
     .high = INT64_MAX, .required = true},
    {"skew", "X", TS_OPTION_REAL, offsetof(generator, skew), "Draw item i about in proportion to (i+1)^-X", "0",
     .high = 8},
    {"seed", "S", TS_OPTION_SEED, offsetof(generator, seed), "The same seed gives the same list", "0"},
    {0},
};

static ts_status plan(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    generator *self = state;
    self->cuts = ts_batch_evenly(self->count, sizeof(int64_t), run->batch_bytes);
    run->batches = self->cuts.batches;
    ts_output_stream(run->output, &(ts_dataset){"items", TS_INT64, .rank = 1, .shape = {self->count}});
    ts_output_kind(run->output, "", "items");
    return TS_OK;
}

static ts_status draw(const void *state, ts_batch *batch, ts_error *error)
{
    const generator *self = state;
    const ts_span span = ts_even_batch(self->cuts, batch->index);
    if (ts_buffer_resize(&batch->out[0], span.count, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *items = batch->out[0].data;
    for (int64_t i = 0; i < span.count; i++) {
        ts_random random = ts_random_at(self->seed, PURPOSE, (uint64_t)(span.first + i));
        items[i] = ts_random_popular(&random, self->items, self->skew);
    }
    return TS_OK;
}

const ts_command ts_generate_items_command = {
    .name = "generate items",
    .arguments = "-o OUT --count C --items N",
    .summary = "Write a seeded list of items",
    .example = "treeslice generate items --count 100000 --items 50000 --skew 1 -o items.h5",
    .state_bytes = sizeof(generator),
    .options = {{options, 0}},
    .job = {.open = plan, .common_bytes = sizeof(ts_even_batches), .compute = draw},
};
