#include "app/jobs/embedding/embedding.h"
#include "core/embedding/mapping.h"
#include "io/embedding/table.h"
#include "partition/plan/batching.h"

#include <inttypes.h>

typedef struct {
    const ts_prune_options *options;
    struct {
        int column;
    } plan;
    ts_table_file table;
    ts_list list;
    ts_buffer mapping, originals; /* int32 */
    ts_even_batches batching;
} prune_state;

typedef struct {
    ts_buffer rows;
} prune_in;

typedef union {
    ts_buffer spans, decode;
} prune_scratch;

static ts_replicated init(void *state, const void *options)
{
    prune_state *self = state;
    self->options = options;
    return (ts_replicated){&self->plan, sizeof self->plan};
}

static ts_status read_mapping(prune_state *self, ts_inputs *inputs, ts_error *error)
{
    const ts_table_file *table = &self->table;
    ts_list *list = &self->list;
    if (table->mapped)
        return ts_fail(error, "%s: the table is already pruned; start from the whole one", table->mapping.name);
    if (ts_mapping_open(list, inputs, self->options->mapping, error))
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
    if (ts_table_open(&self->table, run->inputs, self->options->input, error) || read_mapping(self, run->inputs, error))
        return error->status;
    const ts_matrix *rows = &self->table.rows;
    ts_table_spec pruned = self->table.spec;
    pruned.rows = self->originals.size / (int64_t)sizeof(int32_t);

    /* Reading a row by itself takes a few words of description, which outweigh a narrow one. */
    const int64_t row_cost = rows->columns * rows->array.type.width + 8 * (int64_t)sizeof(ts_span);
    ts_run_fit_batches(run, ts_size_multiply(rows->array.chunk_bytes, 4));
    self->batching = ts_batch_evenly(pruned.rows, row_cost, run->batch_bytes);
    run->batches = self->batching.batches;
    self->plan.column = ts_table_declare(run->output, pruned, rows->array.type, &self->mapping);
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    const prune_state *self = state;
    prune_in *in = batch->in;
    prune_scratch *scratch = batch->scratch;
    const ts_span kept = ts_even_batch(self->batching, batch->index);
    if (ts_buffer_resize(&scratch->spans, kept.count, sizeof(ts_span), error))
        return TS_FAILED;
    const int32_t *original = (const int32_t *)self->originals.data + kept.first;
    const int64_t columns = self->table.rows.columns;
    ts_span *spans = scratch->spans.data;
    for (int64_t i = 0; i < kept.count; i++)
        spans[i] = (ts_span){original[i] * columns, columns};
    return ts_matrix_gather(&self->table.rows, spans, kept.count, &in->rows, error);
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const prune_state *self = state;
    prune_in *in = batch->in;
    prune_scratch *scratch = batch->scratch;
    if (ts_raw_decode(&in->rows, TS_AS_STORED, &scratch->decode, error))
        return TS_FAILED;
    ts_buffer_swap(&in->rows, &batch->out[self->plan.column]);
    return TS_OK;
}

static void close_job(void *state)
{
    prune_state *self = state;
    ts_table_close(&self->table);
    ts_list_close(&self->list);
    ts_buffer_free(&self->mapping);
    ts_buffer_free(&self->originals);
}

const ts_job ts_table_prune_job = {
    .state_bytes = sizeof(prune_state),
    .inputs = TS_BUFFERS_IN(prune_in),
    .scratches = TS_BUFFERS_IN(prune_scratch),
    .init = init,
    .open = open_table,
    .read = read_batch,
    .compute = compute,
    .close = close_job,
};
