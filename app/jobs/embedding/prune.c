#include "app/jobs/job.h"
#include "io/embedding/table.h"
#include "partition/plan/batching.h"

#include <inttypes.h>

typedef struct {
    const char *mapping_input;
    ts_table_file table;
    ts_list list;
    ts_buffer mapping, originals; /* int32 */
    ts_even_batches cuts;
} prune_state;

static const ts_option options[] = {
    {"mapping", "INPUT", TS_OPTION_TEXT, offsetof(prune_state, mapping_input),
     "Each row's new number, or -1 to drop it", .required = true},
    {0},
};

static ts_status read_mapping(prune_state *self, ts_inputs *inputs, ts_error *error)
{
    const ts_table_file *table = &self->table;
    ts_list *list = &self->list;
    if (table->mapped)
        return ts_fail(error, "%s: the table is already pruned; start from the whole one", table->mapping.name);
    if (ts_mapping_open(list, inputs, self->mapping_input, error))
        return error->status;
    if (list->count != table->spec.rows)
        return ts_fail(error, "%s: maps %" PRId64 " rows, but %s has %" PRId64, list->name, list->count,
                       table->rows.array.name, table->spec.rows);
    if (ts_mapping_load(list, table->spec.rows, &self->mapping, error))
        return TS_FAILED;
    if (ts_mapping_invert(self->mapping.data, list->count, &self->originals, error))
        return ts_error_at(error, "%s", list->name);
    return TS_OK;
}

static ts_status open_table(void *state, ts_run *run, ts_error *error)
{
    prune_state *self = state;
    if (ts_table_open(&self->table, run->inputs, run->arguments[0], error) || read_mapping(self, run->inputs, error))
        return error->status;
    const ts_matrix *rows = &self->table.rows;
    ts_table_spec pruned = self->table.spec;
    pruned.rows = self->originals.size / (int64_t)sizeof(int32_t);

    /* Fetching a row by itself takes a few words of description, which outweigh a narrow one. */
    const int64_t row_cost = rows->columns * rows->array.type.width + 8 * (int64_t)sizeof(ts_span);
    ts_run_fit_batches(run, ts_size_multiply(rows->array.chunk_bytes, 4));
    self->cuts = ts_batch_evenly(pruned.rows, row_cost, run->batch_bytes);
    run->batches = self->cuts.batches;
    ts_table_declare(run->output, pruned, rows->array.type, &self->mapping);
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    const prune_state *self = state;
    const ts_span kept = ts_even_batch(self->cuts, batch->index);
    if (ts_buffer_resize(batch->scratch, kept.count, sizeof(ts_span), error))
        return TS_FAILED;
    const int32_t *original = (const int32_t *)self->originals.data + kept.first;
    const int64_t columns = self->table.rows.columns;
    ts_span *spans = batch->scratch->data;
    for (int64_t i = 0; i < kept.count; i++)
        spans[i] = (ts_span){original[i] * columns, columns};
    return ts_matrix_gather(&self->table.rows, spans, kept.count, batch->in, error);
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    (void)state;
    if (ts_raw_decode(batch->in, TS_AS_STORED, batch->scratch, error))
        return TS_FAILED;
    ts_buffer_swap(batch->in, batch->out);
    return TS_OK;
}

static void close_table(void *state)
{
    prune_state *self = state;
    ts_table_close(&self->table);
    ts_list_close(&self->list);
    ts_buffer_free(&self->mapping);
    ts_buffer_free(&self->originals);
}

const ts_command ts_table_prune_command = {
    .name = "table prune",
    .arguments = "INPUT -o OUT --mapping INPUT",
    .summary = "Drop rows of an embedding table, and keep the mapping with it",
    .example = "treeslice table prune table.h5 --mapping mapping.npy -o pruned.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .state_bytes = sizeof(prune_state),
    .options = {{options}},
    .job = {.open = open_table, .read = read_batch, .compute = compute, .close = close_table},
};
