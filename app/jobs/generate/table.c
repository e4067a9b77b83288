#include "core/generate/table.h"
#include "app/jobs/generate/generate.h"
#include "core/embedding/quantize.h"
#include "io/embedding/table.h"
#include "partition/plan/batching.h"

typedef struct {
    const ts_generate_table_options *options;
    struct {
        ts_even_batches batching;
        int column;
    } plan;
    ts_isa isa;
} generator;

typedef struct {
    ts_buffer floats;
} table_scratch;

static ts_replicated init(void *state, const void *options)
{
    generator *self = state;
    self->options = options;
    return (ts_replicated){&self->plan, sizeof self->plan};
}

static ts_status declare(void *state, ts_run *run, ts_error *error)
{
    generator *self = state;
    const ts_table_spec shape = self->options->spec;
    if (ts_quantize_check(shape, error))
        return error->status = TS_INVALID;
    self->plan.batching = ts_batch_evenly(shape.rows, shape.dim * (int64_t)sizeof(float), run->batch_bytes);
    run->batches = self->plan.batching.batches;
    const ts_type floats = {TS_FLOAT, shape.bits / 8, false};
    self->plan.column = ts_table_declare(run->output, shape, ts_table_is_fused(shape.bits) ? TS_UINT8 : floats, NULL);
    return TS_OK;
}

static ts_status prepare(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    ((generator *)state)->isa = run->isa;
    return TS_OK;
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const generator *self = state;
    const ts_span rows = ts_even_batch(self->plan.batching, batch->index);
    const ts_table_spec shape = {self->options->spec.bits, rows.count, self->options->spec.dim};
    table_scratch *scratch = batch->scratch;
    ts_buffer *out = &batch->out[self->plan.column];
    ts_buffer *floats = shape.bits == 32 ? out : &scratch->floats;
    if (ts_buffer_resize(floats, rows.count * shape.dim, sizeof(float), error) ||
        ts_buffer_resize(out, rows.count, ts_table_row_bytes(shape), error))
        return TS_FAILED;
    float *values = floats->data;
    ts_random_table(self->options->seed, rows, shape.dim, values);
    if (shape.bits == 16) {
        uint16_t *halves = out->data;
        for (int64_t i = 0; i < rows.count * shape.dim; i++)
            halves[i] = ts_half_from_float(values[i]);
    }
    return ts_table_is_fused(shape.bits) ? ts_quantize(self->isa, shape, values, rows.first, out->data, error) : TS_OK;
}

const ts_job ts_generate_table_job = {
    .state_bytes = sizeof(generator),
    .scratches = TS_BUFFERS_IN(table_scratch),
    .init = init,
    .open = declare,
    .prepare = prepare,
    .compute = compute,
};
