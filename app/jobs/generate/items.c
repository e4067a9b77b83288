#include "app/jobs/generate/generate.h"
#include "core/algo/random.h"
#include "partition/plan/batching.h"

enum { PURPOSE = 0x6974656d }; /* "item" */

typedef struct {
    const ts_generate_items_options *options;
    struct {
        ts_even_batches batching;
        int column;
    } plan;
} generator;

static ts_replicated init(void *state, const void *options)
{
    generator *self = state;
    self->options = options;
    return (ts_replicated){&self->plan, sizeof self->plan};
}

static ts_status declare(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    generator *self = state;
    self->plan.batching = ts_batch_evenly(self->options->count, sizeof(int64_t), run->batch_bytes);
    run->batches = self->plan.batching.batches;
    self->plan.column =
        ts_output_stream(run->output, &(ts_dataset){"items", TS_INT64, .rank = 1, .shape = {self->options->count}});
    ts_output_kind(run->output, "", "items");
    return TS_OK;
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const generator *self = state;
    const ts_span span = ts_even_batch(self->plan.batching, batch->index);
    if (ts_buffer_resize(&batch->out[self->plan.column], span.count, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *items = batch->out[self->plan.column].data;
    for (int64_t i = 0; i < span.count; i++) {
        ts_random random = ts_random_at(self->options->seed, PURPOSE, (uint64_t)(span.first + i));
        items[i] = ts_random_popular(&random, self->options->items, self->options->skew);
    }
    return TS_OK;
}

const ts_job ts_generate_items_job = {
    .state_bytes = sizeof(generator),
    .init = init,
    .open = declare,
    .compute = compute,
};
