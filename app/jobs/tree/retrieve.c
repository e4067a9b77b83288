#include "app/cli/tree_options.h"
#include "app/jobs/job.h"
#include "core/algo/vector.h"
#include "core/tree/beam.h"
#include "io/array/matrix.h"
#include "io/ragged/truth.h"
#include "io/tree/item_table.h"
#include "partition/plan/batching.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { TREE, LINKS, EMBEDDINGS };                /* shared blocks */
enum { QUERIES, TRUTH_OFFSETS, TRUTH_ITEMS };    /* what a batch reads */
enum { ITEMS, SCORES, HITS, RECALL, PRECISION }; /* what it writes */
enum { FIRST, COUNT };                           /* its notes */

/* Recalls are added up as whole multiples of this, so that their mean is the same however the queries are cut. */
#define RECALL_UNIT 0x1p-30

typedef struct {
    char queries_name[TS_MAX_NAME]; /* common to all ranks */

    ts_tree_options source;
    int64_t top, beam;
    int metric; /* ts_metric */
    const char *truth_input, *embeddings_input;

    ts_matrix queries;
    ts_truth truth;
    ts_even_batches cuts;
    ts_tree tree;
    ts_topology topology;
} retrieve_state;

static const ts_option options[] = {
    {"top", "K", TS_OPTION_INTEGER, offsetof(retrieve_state, top), "Items to find for each query", .low = 1,
     .high = 1 << 24, .required = true},
    {"beam", "N", TS_OPTION_INTEGER, offsetof(retrieve_state, beam), "Nodes kept in each layer (default: K)", .low = 1,
     .high = INT64_MAX, .optional = true},
    {"metric", "dot|distance", TS_OPTION_CHOICE, offsetof(retrieve_state, metric),
     "Rank by the highest inner product, or by the lowest squared distance", "dot"},
    {"truth", "INPUT", TS_OPTION_TEXT, offsetof(retrieve_state, truth_input),
     "Each query's relevant items, for recall and precision"},
    {"embeddings", "INPUT", TS_OPTION_TEXT, offsetof(retrieve_state, embeddings_input),
     "Node embeddings in place of the tree's: the root's, then in layer order"},
    {0},
};

static ts_tree view_tree(const ts_run *run)
{
    ts_tree tree = ts_tree_view(&run->shared[TREE]);
    ts_node_embeddings_attach(&tree, &run->shared[EMBEDDINGS]);
    return tree;
}

static ts_status load(void *state, ts_run *run, ts_error *error)
{
    const retrieve_state *self = state;
    const char *given = self->embeddings_input;
    if (ts_tree_options_load(run->inputs, &self->source, given ? 0 : TS_TREE_EMBEDDINGS, &run->shared[TREE], error) ||
        ts_tree_options_link(&self->source, &run->shared[TREE], &run->shared[LINKS], error))
        return error->status;
    ts_tree tree = view_tree(run);
    if (given && ts_node_embeddings_read(&run->shared[EMBEDDINGS], &tree, run->inputs, given, error))
        return TS_FAILED;
    tree = view_tree(run);
    const char *name = given ? given : ts_tree_options_name(&self->source);
    if (!tree.embeddings)
        return ts_fail(error, "%s: has no embeddings to score its nodes by; give them with --embeddings", name);
    /* The root is never scored. */
    const int64_t bad = ts_first_not_finite(tree.embeddings + tree.dim, tree.nodes * tree.dim);
    if (bad >= 0)
        return ts_fail(error, "%s: the embedding of node %" PRId64 " has %s in column %" PRId64, name,
                       ts_node_id(&tree, 1 + bad / tree.dim), ts_not_finite_name(tree.embeddings[tree.dim + bad]),
                       bad % tree.dim);
    return TS_OK;
}

static int64_t beam_of(const retrieve_state *self)
{
    return self->beam == TS_UNSET ? self->top : self->beam;
}

static void declare(const retrieve_state *self, ts_output *output)
{
    const int64_t count = self->queries.rows;
    ts_output_kind(output, "", "retrieved");
    ts_output_stream(output, &(ts_dataset){"items", TS_INT64, .rank = 2, .shape = {count, self->top}});
    ts_output_stream(output, &(ts_dataset){"scores", TS_FLOAT32, .rank = 2, .shape = {count, self->top}});
    ts_output_integer(output, "", "beam", beam_of(self));
    ts_output_text(output, "", "metric", self->metric == TS_INNER_PRODUCT ? "dot" : "distance");
    if (!self->truth_input)
        return;
    ts_output_stream(output, &(ts_dataset){"hits", TS_INT64, .rank = 1, .shape = {count}});
    ts_output_stream(output, &(ts_dataset){"recall", TS_FLOAT64, .rank = 1, .shape = {count}});
    ts_output_stream(output, &(ts_dataset){"precision", TS_FLOAT64, .rank = 1, .shape = {count}});
}

static ts_status open_inputs(void *state, ts_run *run, ts_error *error)
{
    retrieve_state *self = state;
    const ts_tree tree = view_tree(run);
    const ts_matrix *queries = &self->queries;
    if (ts_matrix_open(&self->queries, run->inputs, run->arguments[0], error) ||
        (self->truth_input && ts_truth_open(&self->truth, run->inputs, self->truth_input, error)))
        return TS_FAILED;
    memcpy(self->queries_name, queries->array.name, sizeof self->queries_name);
    if (queries->columns != tree.dim)
        return ts_fail(error, "%s: its queries have %" PRId64 " columns, but the tree's embeddings have %" PRId64,
                       queries->array.name, queries->columns, tree.dim);
    if (self->truth_input && self->truth.queries != queries->rows)
        return ts_fail(error, "%s: has the items of %" PRId64 " queries, but %s has %" PRId64, self->truth.name,
                       self->truth.queries, queries->array.name, queries->rows);

    /* A query's work is in the embeddings that it visits, which are counted at a discount for being in memory. */
    const int64_t visits = ts_min(ts_size_multiply(beam_of(self), 2 * tree.layers), tree.nodes);
    const int64_t truth_items = self->truth.items / ts_max(queries->rows, 1);
    const int64_t cost = tree.dim * 4 + self->top * 12 + ts_size_multiply(truth_items, 8) + visits * tree.dim / 4;
    self->cuts = ts_batch_evenly(queries->rows, cost, run->batch_bytes);
    run->batches = self->cuts.batches;
    declare(self, run->output);
    return TS_OK;
}

static ts_status prepare(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    retrieve_state *self = state;
    self->tree = view_tree(run);
    self->topology = ts_topology_view(&run->shared[LINKS], &self->tree);
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    const retrieve_state *self = state;
    const ts_span rows = ts_even_batch(self->cuts, batch->index);
    const ts_span elements = {rows.first * self->queries.columns, rows.count * self->queries.columns};
    batch->note[FIRST] = rows.first;
    batch->note[COUNT] = rows.count;
    if (self->truth_input &&
        ts_truth_gather(&self->truth, rows, &batch->in[TRUTH_OFFSETS], &batch->in[TRUTH_ITEMS], error))
        return TS_FAILED;
    return ts_matrix_gather(&self->queries, &elements, 1, &batch->in[QUERIES], error);
}

/* The columns' totals are the hits, the recalls, and the number of queries that have any relevant item. */
static ts_status judge(const retrieve_state *self, ts_batch *batch, ts_error *error)
{
    const int64_t count = batch->note[COUNT];
    if (ts_raw_decode(&batch->in[TRUTH_ITEMS], TS_INT64, batch->scratch, error))
        return TS_FAILED;
    for (int column = HITS; column <= PRECISION; column++)
        if (ts_buffer_resize(&batch->out[column], count, 8, error))
            return TS_FAILED;
    const int64_t *items = batch->out[ITEMS].data;
    const int64_t *at = batch->in[TRUTH_OFFSETS].data;
    int64_t *truth = batch->in[TRUTH_ITEMS].data;
    int64_t *hits = batch->out[HITS].data;
    double *recall = batch->out[RECALL].data;
    double *precision = batch->out[PRECISION].data;
    for (int64_t i = 0; i < count; i++) {
        const ts_hits found = ts_count_hits(items + i * self->top, self->top, truth + at[i] - at[0], at[i + 1] - at[i]);
        hits[i] = found.hits;
        recall[i] = precision[i] = NAN;
        if (found.relevant == 0)
            continue;
        recall[i] = (double)found.hits / (double)found.relevant;
        precision[i] = (double)found.hits / (double)self->top;
        batch->carry[HITS].advance += found.hits;
        batch->carry[RECALL].advance += llround(recall[i] / RECALL_UNIT);
        batch->carry[PRECISION].advance++;
    }
    return TS_OK;
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const retrieve_state *self = state;
    const int64_t count = batch->note[COUNT];
    const int64_t dim = self->tree.dim;
    if (ts_raw_decode(&batch->in[QUERIES], TS_FLOAT32, batch->scratch, error) ||
        ts_buffer_resize(&batch->out[ITEMS], count * self->top, sizeof(int64_t), error) ||
        ts_buffer_resize(&batch->out[SCORES], count * self->top, sizeof(float), error))
        return TS_FAILED;
    const float *queries = batch->in[QUERIES].data;
    const int64_t bad = ts_first_not_finite(queries, count * dim);
    if (bad >= 0)
        return ts_fail(error, "%s: query %" PRId64 " has %s in column %" PRId64, self->queries_name,
                       batch->note[FIRST] + bad / dim, ts_not_finite_name(queries[bad]), bad % dim);
    const ts_search search = {&self->tree, &self->topology, (ts_metric)self->metric, beam_of(self), self->top};
    if (ts_search_run(&search, queries, count, batch->out[ITEMS].data, batch->out[SCORES].data, batch->scratch, error))
        return TS_FAILED;
    return self->truth_input ? judge(self, batch, error) : TS_OK;
}

static ts_status finish(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    const retrieve_state *self = state;
    if (!self->truth_input)
        return TS_OK;
    const int64_t judged = ts_output_total(run->output, PRECISION);
    ts_run_report(run, "judged_queries", (double)judged);
    if (judged == 0) {
        ts_run_say(run, "no query has a relevant item, so there is no recall or precision");
        return TS_OK;
    }
    const double recall = (double)ts_output_total(run->output, RECALL) * RECALL_UNIT / (double)judged;
    const double precision = (double)ts_output_total(run->output, HITS) / (double)self->top / (double)judged;
    ts_run_report(run, "recall", recall);
    ts_run_report(run, "precision", precision);
    ts_run_say(run, "recall@%" PRId64 " %.4f, precision@%" PRId64 " %.4f, over %" PRId64 " queries", self->top, recall,
               self->top, precision, judged);
    return TS_OK;
}

static void close_job(void *state)
{
    retrieve_state *self = state;
    ts_matrix_close(&self->queries);
    ts_truth_close(&self->truth);
}

const ts_command ts_retrieve_command = {
    .name = "retrieve",
    .arguments = "INPUT -o OUT --tree TREE --top K",
    .summary = "Find each query vector's best items by beam search",
    .example = "treeslice retrieve queries.npy --tree tree.h5 --top 50 --beam 200 --truth test.h5 -o found.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .state_bytes = sizeof(retrieve_state),
    .options = {{ts_tree_option_table, offsetof(retrieve_state, source)}, {options}},
    .job = {.load = load,
            .open = open_inputs,
            .common_bytes = offsetof(retrieve_state, source),
            .prepare = prepare,
            .read = read_batch,
            .compute = compute,
            .finish = finish,
            .close = close_job},
};
