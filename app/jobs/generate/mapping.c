#include "app/jobs/generate/generate.h"
#include "core/generate/table.h"
#include "partition/plan/batching.h"

typedef struct {
    const ts_generate_mapping_options *options;
    struct {
        ts_even_batches batching;
        int column;
    } plan;
    ts_buffer kept_before; /* an int64 for each batch, and the total */
} generator;

static ts_replicated init(void *state, const void *options)
{
    generator *self = state;
    self->options = options;
    return (ts_replicated){&self->plan, sizeof self->plan, {&self->kept_before}};
}

/* Kept rows are numbered through the whole mapping, so a first pass counts those of each batch. */
static ts_status declare(void *state, ts_run *run, ts_error *error)
{
    generator *self = state;
    self->plan.batching = ts_batch_evenly(self->options->rows, sizeof(int32_t), run->batch_bytes);
    run->batches = self->plan.batching.batches;
    if (ts_buffer_resize(&self->kept_before, run->batches + 1, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *before = self->kept_before.data;
#pragma omp parallel for
    for (int64_t i = 0; i < run->batches; i++)
        before[i + 1] = ts_random_mapping(self->options->seed, self->options->sparsity,
                                          ts_even_batch(self->plan.batching, i), 0, NULL);
    before[0] = 0;
    for (int64_t i = 0; i < run->batches; i++)
        before[i + 1] += before[i];

    self->plan.column = ts_output_stream(
        run->output, &(ts_dataset){.path = "mapping", .type = TS_INT32, .rank = 1, .shape = {self->options->rows}});
    ts_output_kind(run->output, "", "mapping");
    ts_output_integer(run->output, "", "stored_rows", before[run->batches]);
    return TS_OK;
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const generator *self = state;
    const ts_span rows = ts_even_batch(self->plan.batching, batch->index);
    const int64_t *kept_before = self->kept_before.data;
    ts_buffer *out = &batch->out[self->plan.column];
    if (ts_buffer_resize(out, rows.count, sizeof(int32_t), error))
        return TS_FAILED;
    ts_random_mapping(self->options->seed, self->options->sparsity, rows, kept_before[batch->index], out->data);
    return TS_OK;
}

const ts_job ts_generate_mapping_job = {
    .state_bytes = sizeof(generator),
    .init = init,
    .open = declare,
    .compute = compute,
};
