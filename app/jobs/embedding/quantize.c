#include "core/embedding/quantize.h"
#include "app/jobs/embedding/embedding.h"
#include "io/embedding/table.h"
#include "partition/plan/batching.h"

#include <stdio.h>

typedef struct {
    const ts_quantize_options *options;
    struct {
        ts_table_spec fused;
        char name[TS_MAX_NAME];
        ts_even_batches batching;
        int column;
    } plan;
    ts_table_file table;
    ts_buffer mapping;
    ts_isa isa;
} quantize_state;

typedef struct {
    ts_buffer rows;
} quantize_in;

typedef struct {
    ts_buffer decode;
} quantize_scratch;

static ts_replicated init(void *state, const void *options)
{
    quantize_state *self = state;
    self->options = options;
    return (ts_replicated){&self->plan, sizeof self->plan};
}

static ts_status open_table(void *state, ts_run *run, ts_error *error)
{
    quantize_state *self = state;
    ts_table_file *table = &self->table;
    if (ts_table_open(table, run->inputs, self->options->input, error))
        return error->status;
    const ts_array *rows = &table->rows.array;
    if (ts_table_is_fused(table->spec.bits))
        return ts_fail(error, "%s: is already quantised to %d bits; start from the floats", rows->name,
                       table->spec.bits);
    const ts_table_spec fused = {self->options->bits, table->spec.rows, table->spec.dim};
    if (ts_quantize_check(fused, error))
        return ts_error_at(error, "%s", rows->name);
    if (table->mapped && ts_mapping_load(&table->mapping, fused.rows, &self->mapping, error))
        return TS_FAILED;
    self->plan.fused = fused;
    snprintf(self->plan.name, sizeof self->plan.name, "%s", rows->name);

    ts_run_fit_batches(run, ts_size_multiply(rows->chunk_bytes, 4));
    const int64_t row_cost = fused.dim * ts_max(rows->type.width, sizeof(float)) + ts_table_row_bytes(fused);
    self->plan.batching = ts_batch_evenly(fused.rows, row_cost, run->batch_bytes);
    run->batches = self->plan.batching.batches;
    self->plan.column = ts_table_declare(run->output, fused, TS_UINT8, table->mapped ? &self->mapping : NULL);
    return TS_OK;
}

static ts_status prepare(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    ((quantize_state *)state)->isa = run->isa;
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    const quantize_state *self = state;
    const ts_span rows = ts_even_batch(self->plan.batching, batch->index);
    const ts_span values = {rows.first * self->table.spec.dim, rows.count * self->table.spec.dim};
    quantize_in *in = batch->in;
    return ts_matrix_gather(&self->table.rows, &values, 1, &in->rows, error);
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const quantize_state *self = state;
    quantize_in *in = batch->in;
    quantize_scratch *scratch = batch->scratch;
    ts_buffer *out = &batch->out[self->plan.column];
    const ts_span rows = ts_even_batch(self->plan.batching, batch->index);
    const ts_table_spec shape = {self->plan.fused.bits, rows.count, self->plan.fused.dim};
    if (ts_raw_decode(&in->rows, TS_FLOAT32, &scratch->decode, error) ||
        ts_buffer_resize(out, shape.rows, ts_table_row_bytes(shape), error))
        return TS_FAILED;
    if (ts_quantize(self->isa, shape, in->rows.data, rows.first, out->data, error))
        return ts_error_at(error, "%s", self->plan.name);
    return TS_OK;
}

static void close_job(void *state)
{
    quantize_state *self = state;
    ts_table_close(&self->table);
    ts_buffer_free(&self->mapping);
}

const ts_job ts_table_quantize_job = {
    .state_bytes = sizeof(quantize_state),
    .inputs = TS_BUFFERS_IN(quantize_in),
    .scratches = TS_BUFFERS_IN(quantize_scratch),
    .init = init,
    .open = open_table,
    .prepare = prepare,
    .read = read_batch,
    .compute = compute,
    .close = close_job,
};
