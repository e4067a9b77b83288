#include "core/embedding/pool.h"
#include "app/cli/tensor_options.h"
#include "app/jobs/input/levels.h"
#include "io/embedding/table.h"
#include "io/ragged/bags.h"

#include <stdio.h>

enum { SUM, MEAN };
enum { TABLE, MAPPING, POSITIONAL }; /* shared blocks */
enum { OFFSETS, INDICES, WEIGHTS };  /* what a batch reads */
enum { FIRST_BAG };                  /* its note */
enum { OUT };                        /* the output's first column */
enum { SCAN_ROWS = 1 << 16 };

typedef struct {
    ts_table_spec shape;
    bool mapped, weighted;
    ts_type index_type;
    char index_name[TS_MAX_NAME];
    ts_tensor_spec matrix; /* of rank 0 unless the bags are its rows */
} pool_common;

typedef struct {
    pool_common common;
    const char *table, *positional;
    int mode, assume;
    bool no_weights;

    ts_bags_file bags;
    ts_row_batches cuts;
    ts_levels levels;
    ts_pooling pooling;
} pool_state;

static const ts_option options[] = {
    {"table", "INPUT", TS_OPTION_TEXT, offsetof(pool_state, table), "The embedding table", .required = true},
    {"mode", "sum|mean", TS_OPTION_CHOICE, offsetof(pool_state, mode), "How a bag's rows are combined", "sum"},
    {"positional-weights", "INPUT", TS_OPTION_TEXT, offsetof(pool_state, positional),
     "A weight for each place in a bag, instead of the bags' own"},
    {"no-weights", NULL, TS_OPTION_FLAG, offsetof(pool_state, no_weights),
     "Ignore the bags' weights, or a CSR matrix's values"},
    {0},
};

static ts_status load_table(void *state, ts_run *run, ts_error *error)
{
    pool_state *pool = state;
    ts_table_file table = {0};
    const bool failed =
        (pool->positional && ts_vector_load(run->inputs, pool->positional, &run->shared[POSITIONAL], error)) ||
        ts_table_open(&table, run->inputs, pool->table, error) ||
        (table.mapped && ts_mapping_load(&table.mapping, table.spec.rows, &run->shared[MAPPING], error)) ||
        (!run->dry_run && ts_table_load_rows(&table, &run->shared[TABLE], error));
    pool->common.shape = table.spec;
    pool->common.mapped = table.mapped;
    ts_table_close(&table);
    return failed ? error->status : TS_OK;
}

/* A bag is added up in order, so no cut goes through one. */
static ts_status cut_bags(const ts_rows *bags, ts_row_batches *cuts, ts_error *error)
{
    ts_buffer offsets = {0};
    ts_buffer spans = {0};
    bool failed = ts_buffer_resize(&offsets, SCAN_ROWS + 1, sizeof(int64_t), error) ||
                  ts_buffer_resize(&spans, SCAN_ROWS, sizeof(ts_span), error);
    int64_t *at = offsets.data;
    ts_span *entries = spans.data;
    for (int64_t first = 0; first < bags->count && !failed; first += SCAN_ROWS) {
        const int64_t count = ts_min(SCAN_ROWS, bags->count - first);
        failed = ts_rows_offsets(bags, (ts_span){first, count}, at, error);
        for (int64_t i = 0; i < count && !failed; i++)
            entries[i] = (ts_span){at[i], at[i + 1] - at[i]};
        failed = failed || ts_row_batches_add(cuts, entries, count, error);
    }
    ts_buffer_free(&offsets);
    ts_buffer_free(&spans);
    return failed ? TS_FAILED : ts_row_batches_finish(cuts, error);
}

static ts_status open_bags(void *state, ts_run *run, ts_error *error)
{
    pool_state *pool = state;
    pool_common *common = &pool->common;
    const ts_bags_file *bags = &pool->bags;
    pool->bags.matrix.assumed = ts_assumed_format(pool->assume);
    if (ts_bags_open(&pool->bags, run->inputs, run->arguments[0], !pool->no_weights && !pool->positional, error))
        return error->status;
    common->weighted = bags->weighted;
    common->matrix = bags->matrix.spec;
    common->index_type = ts_type_working(bags->indices->type);
    snprintf(common->index_name, sizeof common->index_name, "%s", bags->indices->name);

    ts_run_fit_batches(run, ts_size_multiply(ts_bags_chunk_bytes(bags), 8));
    pool->cuts = (ts_row_batches){.batch_bytes = run->batch_bytes,
                                  .row_cost = (int64_t)sizeof(int64_t) + common->shape.dim * (int64_t)sizeof(float),
                                  .entry_cost = common->index_type.width + (int64_t)sizeof(float),
                                  .whole_rows = true};
    if (cut_bags(bags->rows, &pool->cuts, error))
        return TS_FAILED;

    const ts_dataset out = {
        .path = "out", .type = TS_FLOAT32, .rank = 2, .shape = {bags->rows->count, common->shape.dim}};
    ts_output_stream(run->output, &out);
    ts_output_kind(run->output, "", "pooled");
    ts_output_text(run->output, "", "mode", pool->mode == MEAN ? "mean" : "sum");
    if (bags->is_ragged && bags->ragged.depth > 1) {
        if (ts_levels_open(&pool->levels, &bags->ragged, &(ts_levels_request){.drops_innermost = true}, run, error))
            return error->status;
        ts_levels_declare(&pool->levels, run->output);
    }
    run->batches = pool->cuts.batches + pool->levels.batches;
    return TS_OK;
}

static ts_status prepare(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    pool_state *pool = state;
    const ts_buffer *shared = run->shared;
    pool->pooling = (ts_pooling){.table = {.spec = pool->common.shape,
                                           .data = shared[TABLE].data,
                                           .mapped = pool->common.mapped,
                                           .mapping = shared[MAPPING].data,
                                           .original_rows = shared[MAPPING].size / (int64_t)sizeof(int32_t)},
                                 .isa = run->isa,
                                 .mean = pool->mode == MEAN,
                                 .by_position = pool->positional != NULL,
                                 .positional = shared[POSITIONAL].data,
                                 .positions = shared[POSITIONAL].size / (int64_t)sizeof(float)};
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    const pool_state *pool = state;
    if (batch->index >= pool->cuts.batches)
        return ts_levels_read(&pool->levels, batch->index - pool->cuts.batches, batch, error);
    const ts_row_batch cut = ts_row_batches_at(&pool->cuts, batch->index);
    batch->note[FIRST_BAG] = cut.rows.first;
    if (ts_buffer_resize(&batch->in[OFFSETS], cut.rows.count + 1, sizeof(int64_t), error) ||
        ts_rows_offsets(pool->bags.rows, cut.rows, batch->in[OFFSETS].data, error))
        return TS_FAILED;
    const int64_t *at = batch->in[OFFSETS].data;
    const ts_span entries = {at[0], at[cut.rows.count] - at[0]};
    return ts_bags_gather(&pool->bags, entries, &batch->in[INDICES], &batch->in[WEIGHTS], error);
}

/* The kernel holds indices to the table's rows, which is enough unless the matrix has fewer columns than that. */
static ts_status check_columns(const pool_state *pool, ts_bags bags, ts_error *error)
{
    const ts_tensor_spec *matrix = &pool->common.matrix;
    const ts_table *table = &pool->pooling.table;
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
    if (ts_levels_own(batch))
        return ts_levels_compute(batch, error);
    const pool_state *pool = state;
    const pool_common *common = &pool->common;
    ts_buffer *in = batch->in;
    const int64_t count = in[OFFSETS].size / (int64_t)sizeof(int64_t) - 1;
    if (ts_raw_decode(&in[INDICES], common->index_type, batch->scratch, error) ||
        (common->weighted && ts_raw_decode(&in[WEIGHTS], TS_FLOAT32, batch->scratch, error)) ||
        ts_buffer_resize(&batch->out[OUT], count * common->shape.dim, sizeof(float), error))
        return TS_FAILED;
    const int width = common->index_type.width;
    const ts_bags bags = {.offsets = {in[OFFSETS].data, count},
                          .indices = {in[INDICES].data, in[INDICES].size / width, width},
                          .weights = common->weighted ? in[WEIGHTS].data : NULL,
                          .first = batch->note[FIRST_BAG]};
    if (check_columns(pool, bags, error))
        return TS_FAILED;
    if (ts_pool(&pool->pooling, bags, batch->out[OUT].data, batch->scratch, error))
        return ts_error_at(error, "%s", common->index_name);
    return TS_OK;
}

static void close_bags(void *state)
{
    pool_state *pool = state;
    ts_levels_close(&pool->levels);
    ts_row_batches_free(&pool->cuts);
    ts_bags_close(&pool->bags);
}

const ts_command ts_pool_command = {
    .name = "pool",
    .arguments = "INPUT -o OUT --table INPUT",
    .summary = "Sum or average each bag's rows of an embedding table",
    .example = "treeslice pool bags.h5 --table embeddings.npy --mode mean -o pooled.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .state_bytes = sizeof(pool_state),
    .options = {{options}, {ts_assume_option_table, offsetof(pool_state, assume)}},
    .job = {.load = load_table,
            .open = open_bags,
            .common_bytes = sizeof(pool_common),
            .prepare = prepare,
            .read = read_batch,
            .compute = compute,
            .close = close_bags},
};
