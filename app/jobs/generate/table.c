#include "core/generate/table.h"
#include "app/jobs/job.h"
#include "io/embedding/table.h"
#include "partition/plan/batching.h"

typedef struct {
    ts_even_batches cuts; /* the common bytes */
    int64_t rows, dim;
    int bits; /* 0 to 4, for 32 down to 2 */
    uint64_t seed;
    ts_isa isa;
} table_state;

static const ts_option options[] = {
    {"rows", "N", TS_OPTION_INTEGER, offsetof(table_state, rows), "Rows of the table", .high = TS_MAX_TABLE_ROWS,
     .required = true},
    {"dim", "D", TS_OPTION_INTEGER, offsetof(table_state, dim), "Values in a row", "64", 1, TS_MAX_TABLE_DIM},
    {"bits", "32|16|8|4|2", TS_OPTION_CHOICE, offsetof(table_state, bits),
     "Bits of each value: float32, float16, or quantised", "32"},
    {"seed", "S", TS_OPTION_SEED, offsetof(table_state, seed), "The same seed gives the same table", "0"},
    {0},
};

static ts_table_spec shape_of(const table_state *self, int64_t rows)
{
    return (ts_table_spec){32 >> self->bits, rows, self->dim};
}

static ts_status declare(void *state, ts_run *run, ts_error *error)
{
    table_state *self = state;
    const ts_table_spec shape = shape_of(self, self->rows);
    if (ts_quantize_check(shape, error))
        return error->status = TS_INVALID;
    self->cuts = ts_batch_evenly(shape.rows, shape.dim * (int64_t)sizeof(float), run->batch_bytes);
    run->batches = self->cuts.batches;
    const ts_type floats = {TS_FLOAT, shape.bits / 8, false};
    ts_table_declare(run->output, shape, ts_table_is_fused(shape.bits) ? TS_UINT8 : floats, NULL);
    return TS_OK;
}

static ts_status choose_kernel(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    ((table_state *)state)->isa = run->isa;
    return TS_OK;
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const table_state *self = state;
    const ts_span rows = ts_even_batch(self->cuts, batch->index);
    const ts_table_spec shape = shape_of(self, rows.count);
    ts_buffer *floats = shape.bits == 32 ? batch->out : batch->scratch;
    if (ts_buffer_resize(floats, rows.count * shape.dim, sizeof(float), error) ||
        ts_buffer_resize(batch->out, rows.count, ts_table_row_bytes(shape), error))
        return TS_FAILED;
    float *values = floats->data;
    ts_random_table(self->seed, rows, shape.dim, values);
    if (shape.bits == 16) {
        uint16_t *halves = batch->out->data;
        for (int64_t i = 0; i < rows.count * shape.dim; i++)
            halves[i] = ts_half_from_float(values[i]);
    }
    return ts_table_is_fused(shape.bits) ? ts_quantize(self->isa, shape, values, rows.first, batch->out->data, error)
                                         : TS_OK;
}

const ts_command ts_generate_table_command = {
    .name = "generate table",
    .arguments = "-o OUT --rows N",
    .summary = "Write a seeded embedding table, uniform on [-1, 1)",
    .example = "treeslice generate table --rows 1000000 --dim 64 -o table.h5",
    .state_bytes = sizeof(table_state),
    .options = {{options}},
    .job = {.open = declare, .common_bytes = sizeof(ts_even_batches), .prepare = choose_kernel, .compute = compute},
};
