#include "app/jobs/job.h"
#include "io/embedding/table.h"
#include "partition/plan/batching.h"

#include <stdio.h>

enum { FIRST_ROW };

typedef struct {
    ts_table_spec fused;
    char name[TS_MAX_NAME];
} quantize_common;

typedef struct {
    quantize_common common;
    int bits; /* 0, 1 or 2, for 8, 4 or 2 */
    ts_table_file table;
    ts_buffer mapping;
    ts_even_batches cuts;
    ts_isa isa;
} quantize_state;

static const ts_option options[] = {
    {"bits", "8|4|2", TS_OPTION_CHOICE, offsetof(quantize_state, bits), "Bits of each value", .required = true},
    {0},
};

static ts_status open_table(void *state, ts_run *run, ts_error *error)
{
    quantize_state *self = state;
    ts_table_file *table = &self->table;
    if (ts_table_open(table, run->inputs, run->arguments[0], error))
        return error->status;
    const ts_array *rows = &table->rows.array;
    if (ts_table_is_fused(table->spec.bits))
        return ts_fail(error, "%s: is already quantised to %d bits; start from the floats", rows->name,
                       table->spec.bits);
    const ts_table_spec fused = {8 >> self->bits, table->spec.rows, table->spec.dim};
    if (ts_quantize_check(fused, error))
        return ts_error_at(error, "%s", rows->name);
    if (table->mapped && ts_mapping_load(&table->mapping, fused.rows, &self->mapping, error))
        return TS_FAILED;
    self->common.fused = fused;
    snprintf(self->common.name, sizeof self->common.name, "%s", rows->name);

    ts_run_fit_batches(run, ts_size_multiply(rows->chunk_bytes, 4));
    const int64_t row_cost = fused.dim * ts_max(rows->type.width, sizeof(float)) + ts_table_row_bytes(fused);
    self->cuts = ts_batch_evenly(fused.rows, row_cost, run->batch_bytes);
    run->batches = self->cuts.batches;
    ts_table_declare(run->output, fused, TS_UINT8, table->mapped ? &self->mapping : NULL);
    return TS_OK;
}

static ts_status choose_kernel(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    ((quantize_state *)state)->isa = run->isa;
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    const quantize_state *self = state;
    const ts_span rows = ts_even_batch(self->cuts, batch->index);
    const ts_span values = {rows.first * self->table.spec.dim, rows.count * self->table.spec.dim};
    batch->note[FIRST_ROW] = rows.first;
    return ts_matrix_gather(&self->table.rows, &values, 1, batch->in, error);
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const quantize_state *self = state;
    if (ts_raw_decode(batch->in, TS_FLOAT32, batch->scratch, error))
        return TS_FAILED;
    ts_table_spec shape = self->common.fused;
    shape.rows = batch->in->size / (int64_t)sizeof(float) / shape.dim;
    if (ts_buffer_resize(batch->out, shape.rows, ts_table_row_bytes(shape), error))
        return TS_FAILED;
    if (ts_quantize(self->isa, shape, batch->in->data, batch->note[FIRST_ROW], batch->out->data, error))
        return ts_error_at(error, "%s", self->common.name);
    return TS_OK;
}

static void close_table(void *state)
{
    quantize_state *self = state;
    ts_table_close(&self->table);
    ts_buffer_free(&self->mapping);
}

const ts_command ts_table_quantize_command = {
    .name = "table quantize",
    .arguments = "INPUT -o OUT --bits 8|4|2",
    .summary = "Quantise an embedding table to FBGEMM's fused rows",
    .example = "treeslice table quantize embeddings.npy --bits 4 -o table.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .state_bytes = sizeof(quantize_state),
    .options = {{options}},
    .job = {.open = open_table,
            .common_bytes = sizeof(quantize_common),
            .prepare = choose_kernel,
            .read = read_batch,
            .compute = compute,
            .close = close_table},
};
