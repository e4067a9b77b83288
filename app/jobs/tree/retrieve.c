#include "app/jobs/tree/tree.h"
#include "core/algo/vector.h"
#include "io/array/matrix.h"
#include "io/ragged/truth.h"
#include "io/tree/item_table.h"
#include "partition/plan/batching.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    int items, scores, hits, recall, precision, ndcg;
} retrieve_columns;

typedef struct {
    const ts_retrieve_options *options;
    struct {
        char queries_name[TS_MAX_NAME];
        ts_even_batches batching;
        retrieve_columns columns;
    } plan;
    ts_buffer tree_block, topology_block, node_embeddings;
    ts_matrix queries;
    ts_truth truth, excluded;
    ts_ids item_ids; /* the tree's */
    ts_tree tree;
    ts_topology topology;
} retrieve_state;

typedef struct {
    ts_buffer queries;
    ts_truth_batch truth, excluded;
} retrieve_in;

typedef struct {
    ts_buffer decode, judge;
    ts_beam beam;
} retrieve_scratch;

static ts_replicated init(void *state, const void *options)
{
    retrieve_state *self = state;
    self->options = options;
    return (ts_replicated){
        &self->plan, sizeof self->plan, {&self->tree_block, &self->topology_block, &self->node_embeddings}};
}

static ts_tree view_tree(const retrieve_state *self)
{
    ts_tree tree = ts_tree_view(&self->tree_block);
    ts_node_embeddings_attach(&tree, &self->node_embeddings);
    return tree;
}

static ts_status load(void *state, ts_run *run, ts_error *error)
{
    retrieve_state *self = state;
    const char *given = self->options->embeddings;
    if (ts_tree_source_load(run->inputs, &self->options->tree, given ? 0 : TS_TREE_EMBEDDINGS, &self->tree_block,
                            error) ||
        ts_tree_source_link(&self->options->tree, &self->tree_block, &self->topology_block, error))
        return error->status;
    ts_tree tree = view_tree(self);
    if (given && ts_node_embeddings_read(&self->node_embeddings, &tree, run->inputs, given, error))
        return TS_FAILED;
    tree = view_tree(self);
    const char *name = given ? given : ts_tree_source_name(&self->options->tree);
    if (!tree.embeddings)
        return ts_fail(error, "%s: has no embeddings to score its nodes by; give them with " TS_PARAM(embeddings),
                       name);
    /* The root is never scored. */
    const int64_t bad = ts_first_not_finite(tree.embeddings + tree.dim, tree.nodes * tree.dim);
    if (bad >= 0)
        return ts_fail(error, "%s: the embedding of node %" PRId64 " has %s in column %" PRId64, name,
                       ts_node_id(&tree, 1 + bad / tree.dim), ts_not_finite_name(tree.embeddings[tree.dim + bad]),
                       bad % tree.dim);
    return TS_OK;
}

static void declare(retrieve_state *self, ts_output *output)
{
    const int64_t count = self->queries.rows;
    retrieve_columns *columns = &self->plan.columns;
    ts_output_kind(output, "", "retrieved");
    ts_numbering_declare(output, "item", &self->item_ids.numbering);
    columns->items =
        ts_output_stream(output, &(ts_dataset){"items", TS_INT64, .rank = 2, .shape = {count, self->options->top}});
    columns->scores =
        ts_output_stream(output, &(ts_dataset){"scores", TS_FLOAT32, .rank = 2, .shape = {count, self->options->top}});
    ts_output_integer(output, "", "beam", self->options->beam);
    ts_output_text(output, "", "metric", self->options->metric == TS_INNER_PRODUCT ? "dot" : "distance");
    if (!self->options->truth)
        return;
    columns->hits = ts_output_stream(output, &(ts_dataset){"hits", TS_INT64, .rank = 1, .shape = {count}});
    columns->recall = ts_output_stream(output, &(ts_dataset){"recall", TS_FLOAT64, .rank = 1, .shape = {count}});
    columns->precision = ts_output_stream(output, &(ts_dataset){"precision", TS_FLOAT64, .rank = 1, .shape = {count}});
    columns->ndcg = ts_output_stream(output, &(ts_dataset){"ndcg", TS_FLOAT64, .rank = 1, .shape = {count}});
}

/* Opens a list of items for each query, if `input` is given. */
static ts_status open_lists(retrieve_state *self, ts_truth *lists, const char *input, const char *group,
                            const ts_run *run, ts_error *error)
{
    if (!input)
        return TS_OK;
    if (ts_truth_open(lists, run->inputs, input, group, &self->item_ids, error) ||
        ts_ids_match(&self->item_ids, &lists->ids, error))
        return TS_FAILED;
    if (lists->queries != self->queries.rows)
        return ts_fail(error, "%s: has the items of %" PRId64 " queries, but %s has %" PRId64, lists->name,
                       lists->queries, self->queries.array.name, self->queries.rows);
    return TS_OK;
}

static ts_status open_inputs(void *state, ts_run *run, ts_error *error)
{
    retrieve_state *self = state;
    const ts_tree tree = view_tree(self);
    const ts_matrix *queries = &self->queries;
    if (ts_matrix_open(&self->queries, run->inputs, self->options->input, error))
        return TS_FAILED;
    memcpy(self->plan.queries_name, queries->array.name, sizeof self->plan.queries_name);
    if (queries->columns != tree.dim)
        return ts_fail(error, "%s: its queries have %" PRId64 " columns, but the tree's embeddings have %" PRId64,
                       queries->array.name, queries->columns, tree.dim);
    const char *tree_input = self->options->tree.tree;
    if ((tree_input && ts_tree_ids_open(&self->item_ids, run->inputs, tree_input, error)) ||
        open_lists(self, &self->truth, self->options->truth, "truth", run, error) ||
        open_lists(self, &self->excluded, self->options->exclude, "seen", run, error))
        return TS_FAILED;

    /* A query's work is in the embeddings that it visits, which are counted at a discount for being in memory. */
    const int64_t visits = ts_min(ts_size_multiply(self->options->beam, 2 * tree.layers), tree.nodes);
    const int64_t listed = ts_size_add(self->truth.items, self->excluded.items) / ts_max(queries->rows, 1);
    const int64_t cost = tree.dim * 4 + self->options->top * 12 + ts_size_multiply(listed, 8) + visits * tree.dim / 4;
    self->plan.batching = ts_batch_evenly(queries->rows, cost, run->batch_bytes);
    run->batches = self->plan.batching.batches;
    declare(self, run->output);
    return TS_OK;
}

static ts_status prepare(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    (void)run;
    retrieve_state *self = state;
    self->tree = view_tree(self);
    self->topology = ts_topology_view(&self->topology_block, &self->tree);
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    const retrieve_state *self = state;
    const ts_span rows = ts_even_batch(self->plan.batching, batch->index);
    const ts_span elements = {rows.first * self->queries.columns, rows.count * self->queries.columns};
    retrieve_in *in = batch->in;
    if ((self->options->truth && ts_truth_gather(&self->truth, rows, &in->truth, error)) ||
        (self->options->exclude && ts_truth_gather(&self->excluded, rows, &in->excluded, error)))
        return TS_FAILED;
    return ts_matrix_gather(&self->queries, &elements, 1, &in->queries, error);
}

static ts_status decode_lists(ts_truth_batch *batch, ts_item_lists *lists, ts_buffer *scratch, ts_error *error)
{
    const ts_status status = ts_raw_decode(&batch->items, TS_INT64, scratch, error);
    *lists = (ts_item_lists){batch->offsets.data, batch->items.data};
    return status;
}

static ts_status judge(const retrieve_state *self, int64_t count, ts_batch *batch, ts_error *error)
{
    const retrieve_columns *columns = &self->plan.columns;
    retrieve_in *in = batch->in;
    retrieve_scratch *scratch = batch->scratch;
    ts_buffer *out = batch->out;
    ts_item_lists truth;
    if (decode_lists(&in->truth, &truth, &scratch->decode, error) ||
        ts_buffer_resize(&out[columns->hits], count, sizeof(int64_t), error) ||
        ts_buffer_resize(&out[columns->recall], count, sizeof(double), error) ||
        ts_buffer_resize(&out[columns->precision], count, sizeof(double), error) ||
        ts_buffer_resize(&out[columns->ndcg], count, sizeof(double), error))
        return TS_FAILED;
    const ts_quality_columns each = {out[columns->hits].data, out[columns->recall].data, out[columns->precision].data,
                                     out[columns->ndcg].data};
    return ts_quality_judge(out[columns->items].data, count, self->options->top, truth, each, batch->totals,
                            &scratch->judge, error);
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const retrieve_state *self = state;
    retrieve_in *in = batch->in;
    retrieve_scratch *scratch = batch->scratch;
    ts_buffer *items = &batch->out[self->plan.columns.items], *scores = &batch->out[self->plan.columns.scores];
    const ts_span rows = ts_even_batch(self->plan.batching, batch->index);
    const int64_t count = rows.count;
    const int64_t dim = self->tree.dim;
    if (ts_raw_decode(&in->queries, TS_FLOAT32, &scratch->decode, error) ||
        ts_buffer_resize(items, count * self->options->top, sizeof(int64_t), error) ||
        ts_buffer_resize(scores, count * self->options->top, sizeof(float), error))
        return TS_FAILED;
    const float *queries = in->queries.data;
    const int64_t bad = ts_first_not_finite(queries, count * dim);
    if (bad >= 0)
        return ts_fail(error, "%s: query %" PRId64 " has %s in column %" PRId64, self->plan.queries_name,
                       rows.first + bad / dim, ts_not_finite_name(queries[bad]), bad % dim);
    ts_search search = {&self->tree, &self->topology, self->options->metric, self->options->beam, self->options->top};
    if ((self->options->exclude && decode_lists(&in->excluded, &search.excluded, &scratch->decode, error)) ||
        ts_search_run(&search, queries, count, items->data, scores->data, &scratch->beam, error))
        return TS_FAILED;
    return self->options->truth ? judge(self, count, batch, error) : TS_OK;
}

static ts_status finish(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    const retrieve_state *self = state;
    if (!self->options->truth)
        return TS_OK;
    const ts_quality_sums *sums = run->totals;
    ts_report_number(run->report, "judged_queries", (double)sums->judged);
    if (sums->judged == 0) {
        ts_report_note(run->report, "no query has a relevant item, so there is nothing to measure");
        return TS_OK;
    }
    const int64_t top = self->options->top;
    const ts_quality means = ts_quality_means(sums, top);
    ts_report_number(run->report, "recall", means.recall);
    ts_report_number(run->report, "precision", means.precision);
    ts_report_number(run->report, "hit_rate", means.hit_rate);
    ts_report_number(run->report, "ndcg", means.ndcg);
    ts_report_note(run->report,
                   "recall@%" PRId64 " %.4f, precision@%" PRId64 " %.4f, hit rate %.4f, NDCG %.4f, over %" PRId64
                   " queries",
                   top, means.recall, top, means.precision, means.hit_rate, means.ndcg, sums->judged);
    return TS_OK;
}

static void close_job(void *state)
{
    retrieve_state *self = state;
    ts_matrix_close(&self->queries);
    ts_truth_close(&self->truth);
    ts_truth_close(&self->excluded);
    ts_ids_close(&self->item_ids);
}

const ts_job ts_retrieve_job = {
    .state_bytes = sizeof(retrieve_state),
    .inputs = TS_BUFFERS_IN(retrieve_in),
    .scratches = TS_BUFFERS_IN(retrieve_scratch),
    .init = init,
    .load = load,
    .open = open_inputs,
    .prepare = prepare,
    .read = read_batch,
    .compute = compute,
    .finish = finish,
    .close = close_job,
};
