#include "app/jobs/job.h"
#include "core/generate/table.h"
#include "partition/plan/batching.h"

enum { FIRST_ROW, ROWS, FIRST_KEPT };

typedef struct {
    int64_t rows;
    double sparsity;
    uint64_t seed;
    ts_even_batches cuts;
    ts_buffer kept_before; /* an int64 for each batch, and the total */
} mapping_state;

static const ts_option options[] = {
    {"rows", "N", TS_OPTION_INTEGER, offsetof(mapping_state, rows), "Rows of the whole table",
     .high = TS_MAX_TABLE_ROWS, .required = true},
    {"sparsity", "P", TS_OPTION_REAL, offsetof(mapping_state, sparsity), "The probability that a row is pruned",
     .high = 1, .required = true},
    {"seed", "S", TS_OPTION_SEED, offsetof(mapping_state, seed), "The same seed gives the same mapping", "0"},
    {0},
};

/* Kept rows are numbered through the whole mapping, so a first pass counts those of each batch. */
static ts_status count_kept(void *state, ts_run *run, ts_error *error)
{
    mapping_state *self = state;
    self->cuts = ts_batch_evenly(self->rows, sizeof(int32_t), run->batch_bytes);
    run->batches = self->cuts.batches;
    if (ts_buffer_resize(&self->kept_before, run->batches + 1, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *before = self->kept_before.data;
#pragma omp parallel for
    for (int64_t i = 0; i < run->batches; i++)
        before[i + 1] = ts_random_mapping(self->seed, self->sparsity, ts_even_batch(self->cuts, i), 0, NULL);
    before[0] = 0;
    for (int64_t i = 0; i < run->batches; i++)
        before[i + 1] += before[i];

    ts_output_stream(run->output, &(ts_dataset){.path = "mapping", .type = TS_INT32, .rank = 1, .shape = {self->rows}});
    ts_output_kind(run->output, "", "mapping");
    ts_output_integer(run->output, "", "stored_rows", before[run->batches]);
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    (void)error;
    const mapping_state *self = state;
    const ts_span rows = ts_even_batch(self->cuts, batch->index);
    batch->note[FIRST_ROW] = rows.first;
    batch->note[ROWS] = rows.count;
    batch->note[FIRST_KEPT] = ((const int64_t *)self->kept_before.data)[batch->index];
    return TS_OK;
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const mapping_state *self = state;
    const ts_span rows = {batch->note[FIRST_ROW], batch->note[ROWS]};
    if (ts_buffer_resize(batch->out, rows.count, sizeof(int32_t), error))
        return TS_FAILED;
    ts_random_mapping(self->seed, self->sparsity, rows, batch->note[FIRST_KEPT], batch->out->data);
    return TS_OK;
}

static void release(void *state)
{
    ts_buffer_free(&((mapping_state *)state)->kept_before);
}

const ts_command ts_generate_mapping_command = {
    .name = "generate mapping",
    .arguments = "-o OUT --rows N --sparsity P",
    .summary = "Write a seeded mapping that prunes a table's rows",
    .example = "treeslice generate mapping --rows 1000000 --sparsity 0.7 -o mapping.h5",
    .state_bytes = sizeof(mapping_state),
    .options = {{options}},
    .job = {.open = count_kept, .read = read_batch, .compute = compute, .close = release},
};
