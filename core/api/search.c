/* The public beam search, and its metrics. */
#include "core/algo/vector.h"
#include "core/api/tree.h"
#include "core/base/parallel.h"
#include "core/tree/beam.h"

#include <inttypes.h>

enum { GRAIN = 64, LARGEST_TOP = 1 << 24 };

typedef struct {
    ts_search search;
    const float *vectors;
    int64_t *items;
    float *scores;
} searching;

static ts_status search_span(void *context, ts_span queries, void *buffers, ts_error *error)
{
    (void)buffers;
    const searching *job = context;
    ts_search search = job->search;
    if (search.excluded.offsets)
        search.excluded.offsets += queries.first;
    ts_beam beam = {0};
    const int64_t first = queries.first * search.top;
    const ts_status status = ts_search_run(&search, job->vectors + queries.first * search.tree->dim, queries.count,
                                           job->items + first, job->scores + first, &beam, error);
    ts_beam_free(&beam);
    return status;
}

static ts_status check_vectors(const treeslice_tree *tree, const treeslice_search *asked, ts_error *error)
{
    if (ts_api_check_embeddings(tree, error))
        return TS_FAILED;
    if (asked->dim != tree->view.dim)
        return ts_fail(error, "the queries have %" PRId64 " columns, but the tree's embeddings have %" PRId64,
                       asked->dim, tree->view.dim);
    const int64_t bad = ts_first_not_finite(asked->vectors, asked->queries * asked->dim);
    if (bad < 0)
        return TS_OK;
    return ts_fail(error, "query %" PRId64 " has %s in column %" PRId64, bad / asked->dim,
                   ts_not_finite_name(asked->vectors[bad]), bad % asked->dim);
}

static ts_status check_search(const treeslice_tree *tree, const treeslice_search *asked, ts_error *error)
{
    if (ts_api_check_range("queries", asked->queries, 0, INT64_MAX, error) ||
        ts_api_check_range("top", asked->top, 1, LARGEST_TOP, error) ||
        ts_api_check_range("beam", asked->beam, 1, INT64_MAX, error))
        return TS_INVALID;
    if (!asked->vectors == !asked->score)
        return ts_invalid(error, "give either vectors or a scoring function");
    if (asked->exclude && asked->exclude->lists != asked->queries)
        return ts_fail(error, "exclude: has the items of %" PRId64 " queries, but there are %" PRId64,
                       asked->exclude->lists, asked->queries);
    return asked->score ? ts_api_check_range("block", asked->block, 1, INT32_MAX, error)
                        : check_vectors(tree, asked, error);
}

treeslice_status treeslice_tree_search(const treeslice_tree *tree, const treeslice_search *search, int64_t *items,
                                       float *scores, treeslice_error *error)
{
    ts_error cause;
    ts_topology topology;
    ts_buffer wide = {0};
    ts_api_scorer scorer = {search->score, search->context};
    searching job = {{&tree->view, &topology, search->by_distance ? TS_SQUARED_DISTANCE : TS_INNER_PRODUCT,
                      search->beam, search->top},
                     search->vectors,
                     items,
                     scores};
    const bool failed =
        check_search(tree, search, &cause) || ts_api_topology(tree, &topology, &cause) ||
        (search->exclude && ts_api_item_lists(&job.search.excluded, "exclude", search->exclude, &wide, &cause)) ||
        (search->score ? ts_search_with(&job.search, (ts_scorer){ts_api_score, &scorer, search->block}, search->queries,
                                        items, scores, &cause)
                       : ts_parallel_try(search->queries, GRAIN, search_span, &job, &cause));
    ts_buffer_free(&wide);
    return ts_api_finish(failed, &cause, error);
}

treeslice_status treeslice_judge(const int64_t *items, int64_t top, const treeslice_ragged *truth,
                                 treeslice_metrics *means, treeslice_error *error)
{
    ts_error cause;
    ts_item_lists lists;
    ts_quality_sums sums = {0};
    ts_buffer wide = {0}, scratch = {0};
    const bool failed =
        ts_api_check_range("the items of a query", top, 1, LARGEST_TOP, &cause) ||
        ts_api_item_lists(&lists, "truth", truth, &wide, &cause) ||
        ts_quality_judge(items, truth->lists, top, lists, (ts_quality_columns){0}, &sums, &scratch, &cause);
    if (!failed) {
        const ts_quality quality = ts_quality_means(&sums, top);
        *means = (treeslice_metrics){quality.recall, quality.precision, quality.hit_rate, quality.ndcg};
    }
    ts_buffer_free(&wide);
    ts_buffer_free(&scratch);
    return ts_api_finish(failed, &cause, error);
}
