#include "core/embedding/pool.h"
#include "app/jobs/embedding/embedding.h"
#include "app/jobs/input/levels.h"
#include "io/embedding/table.h"
#include "io/ragged/bags.h"

#include <stdio.h>

enum { SCAN_ROWS = 1 << 16 };

typedef struct {
    ts_table_spec shape;
    bool mapped, weighted;
    ts_type index_type;
    char index_name[TS_MAX_NAME];
    ts_tensor_spec matrix; /* of rank 0 unless the bags are its rows */
    int out_column;
} pool_plan;

typedef struct {
    const ts_pool_options *options;
    pool_plan plan;
    ts_buffer rows, mapping, positional_weights;
    ts_bags_file bags;
    ts_axis outermost; /* the sequences, or else the bags, of this run's part */
    ts_span own;       /* their bags */
    ts_row_batches batching;
    ts_levels levels;
    ts_pooling pooling;
} pool_state;

typedef struct {
    ts_buffer header; /* the ts_span of its bags */
    ts_buffer offsets, indices, weights;
    ts_levels_in levels;
} pool_in;

/* Its members are in use one after another. */
typedef union {
    ts_buffer spans, decode;
    ts_pool_scratch kernel;
} pool_scratch;

static ts_replicated init(void *state, const void *options)
{
    pool_state *self = state;
    self->options = options;
    return (ts_replicated){&self->plan, sizeof self->plan, {&self->rows, &self->mapping, &self->positional_weights}};
}

static ts_status load_table(void *state, ts_run *run, ts_error *error)
{
    pool_state *self = state;
    ts_table_file table = {0};
    const bool failed = (self->options->positional &&
                         ts_vector_load(run->inputs, self->options->positional, &self->positional_weights, error)) ||
                        ts_table_open(&table, run->inputs, self->options->table, error) ||
                        (table.mapped && ts_mapping_load(&table.mapping, table.spec.rows, &self->mapping, error)) ||
                        (!run->dry_run && ts_table_load_rows(&table, &self->rows, error));
    self->plan.shape = table.spec;
    self->plan.mapped = table.mapped;
    ts_table_close(&table);
    return failed ? error->status : TS_OK;
}

/* A bag is added up in order, so no cut goes through one. */
static ts_status cut_bags(const ts_rows *bags, ts_span own, ts_row_batches *batching, ts_error *error)
{
    ts_buffer offsets = {0};
    ts_buffer spans = {0};
    bool failed = ts_buffer_resize(&offsets, SCAN_ROWS + 1, sizeof(int64_t), error) ||
                  ts_buffer_resize(&spans, SCAN_ROWS, sizeof(ts_span), error);
    int64_t *at = offsets.data;
    ts_span *entries = spans.data;
    for (int64_t first = own.first; first < own.first + own.count && !failed; first += SCAN_ROWS) {
        const int64_t count = ts_min(SCAN_ROWS, own.first + own.count - first);
        failed = ts_rows_offsets(bags, (ts_span){first, count}, at, error);
        for (int64_t i = 0; i < count && !failed; i++)
            entries[i] = (ts_span){at[i], at[i + 1] - at[i]};
        failed = failed || ts_row_batches_add(batching, entries, count, error);
    }
    ts_buffer_free(&offsets);
    ts_buffer_free(&spans);
    return failed ? TS_FAILED : ts_row_batches_finish(batching, error);
}

static ts_status choose_bags(pool_state *self, const ts_run *run, ts_error *error)
{
    const ts_bags_file *bags = &self->bags;
    const bool nested = bags->is_ragged && bags->ragged.depth > 1;
    self->outermost = ts_axis_whole(nested ? ts_ragged_count(&bags->ragged, 0) : bags->rows->count);
    ts_run_narrow(run, &self->outermost);
    self->own = (ts_span){self->outermost.first, self->outermost.count};
    return nested ? ts_ragged_descend_spans(&bags->ragged, 0, bags->ragged.depth - 1, &self->own, 1, error) : TS_OK;
}

static ts_status open_bags(void *state, ts_run *run, ts_error *error)
{
    pool_state *self = state;
    pool_plan *plan = &self->plan;
    const ts_bags_file *bags = &self->bags;
    self->bags.matrix.assumed = self->options->assumed;
    if (ts_bags_open(&self->bags, run->inputs, self->options->input,
                     !self->options->no_weights && !self->options->positional, error))
        return error->status;
    plan->weighted = bags->weighted;
    plan->matrix = bags->matrix.spec;
    plan->index_type = ts_type_working(bags->indices->type);
    snprintf(plan->index_name, sizeof plan->index_name, "%s", bags->indices->name);

    ts_run_fit_batches(run, ts_size_multiply(ts_bags_chunk_bytes(bags), 8));
    self->batching = (ts_row_batches){.batch_bytes = run->batch_bytes,
                                      .row_cost = (int64_t)sizeof(int64_t) + plan->shape.dim * (int64_t)sizeof(float),
                                      .entry_cost = plan->index_type.width + (int64_t)sizeof(float),
                                      .whole_rows = true};
    if (choose_bags(self, run, error) || cut_bags(bags->rows, self->own, &self->batching, error))
        return TS_FAILED;

    const ts_dataset out = {.path = "out", .type = TS_FLOAT32, .rank = 2, .shape = {self->own.count, plan->shape.dim}};
    plan->out_column = ts_output_stream(run->output, &out);
    ts_output_kind(run->output, "", "pooled");
    ts_output_text(run->output, "", "mode", self->options->mode == TS_POOL_MEAN ? "mean" : "sum");
    if (bags->is_ragged && bags->ragged.depth > 1) {
        if (ts_levels_open(&self->levels, &bags->ragged,
                           &(ts_levels_request){.selected = &self->outermost, .drops_innermost = true}, run, error))
            return error->status;
        ts_levels_declare(&self->levels, run->output);
    }
    run->batches = self->batching.batches + self->levels.batches;
    return TS_OK;
}

static ts_status prepare(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    pool_state *self = state;
    self->pooling = (ts_pooling){.table = {.spec = self->plan.shape,
                                           .data = self->rows.data,
                                           .mapped = self->plan.mapped,
                                           .mapping = self->mapping.data,
                                           .original_rows = self->mapping.size / (int64_t)sizeof(int32_t)},
                                 .isa = run->isa,
                                 .mean = self->options->mode == TS_POOL_MEAN,
                                 .by_position = self->options->positional != NULL,
                                 .positional = self->positional_weights.data,
                                 .positions = self->positional_weights.size / (int64_t)sizeof(float)};
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    const pool_state *self = state;
    pool_in *in = batch->in;
    pool_scratch *scratch = batch->scratch;
    if (batch->index >= self->batching.batches)
        return ts_levels_read(&self->levels, batch->index - self->batching.batches, &in->levels, &scratch->spans,
                              error);
    ts_row_batch cut = ts_row_batches_at(&self->batching, batch->index);
    cut.rows.first += self->own.first;
    if (ts_buffer_append(&in->header, &cut.rows, sizeof cut.rows, error) ||
        ts_buffer_resize(&in->offsets, cut.rows.count + 1, sizeof(int64_t), error) ||
        ts_rows_offsets(self->bags.rows, cut.rows, in->offsets.data, error))
        return TS_FAILED;
    const int64_t *at = in->offsets.data;
    const ts_span entries = {at[0], at[cut.rows.count] - at[0]};
    return ts_bags_gather(&self->bags, entries, &in->indices, &in->weights, error);
}

/* The kernel holds indices to the table's rows, which is enough unless the matrix has fewer columns than that. */
static ts_status check_columns(const pool_state *self, ts_bags bags, ts_error *error)
{
    const ts_tensor_spec *matrix = &self->plan.matrix;
    const ts_table *table = &self->pooling.table;
    const int axis = matrix->rank - 1;
    if (axis < 0 || matrix->shape[axis] >= (table->mapped ? table->original_rows : table->spec.rows))
        return TS_OK;
    for (int64_t i = 0; i < bags.indices.count; i++) {
        const int64_t column = ts_integers_at(bags.indices, i);
        if (column < 0 || column >= matrix->shape[axis])
            return ts_tensor_refuse_coordinate(matrix, axis, bags.offsets.at[0] + i, column, error);
    }
    return TS_OK;
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    pool_in *in = batch->in;
    pool_scratch *scratch = batch->scratch;
    if (ts_levels_were_read(&in->levels))
        return ts_levels_compute(&in->levels, batch, error);
    const pool_state *self = state;
    const pool_plan *plan = &self->plan;
    const ts_span span = *(const ts_span *)in->header.data;
    if (ts_raw_decode(&in->indices, plan->index_type, &scratch->decode, error) ||
        (plan->weighted && ts_raw_decode(&in->weights, TS_FLOAT32, &scratch->decode, error)) ||
        ts_buffer_resize(&batch->out[plan->out_column], span.count * plan->shape.dim, sizeof(float), error))
        return TS_FAILED;
    const int width = plan->index_type.width;
    const ts_bags bags = {.offsets = {in->offsets.data, span.count},
                          .indices = {in->indices.data, in->indices.size / width, width},
                          .weights = plan->weighted ? in->weights.data : NULL,
                          .first = span.first};
    if (check_columns(self, bags, error))
        return TS_FAILED;
    if (ts_pool(&self->pooling, bags, batch->out[plan->out_column].data, &scratch->kernel, error))
        return ts_error_at(error, "%s", plan->index_name);
    return TS_OK;
}

static void close_job(void *state)
{
    pool_state *self = state;
    ts_levels_close(&self->levels);
    ts_row_batches_free(&self->batching);
    ts_bags_close(&self->bags);
}

const ts_job ts_pool_job = {
    .state_bytes = sizeof(pool_state),
    .inputs = TS_BUFFERS_IN(pool_in),
    .scratches = TS_BUFFERS_IN(pool_scratch),
    .init = init,
    .load = load_table,
    .open = open_bags,
    .prepare = prepare,
    .read = read_batch,
    .compute = compute,
    .close = close_job,
};
