/* The public sampler, and the batches that draw with it. */
#include "core/api/tree.h"
#include "core/base/parallel.h"
#include "core/events/loader.h"
#include "core/sample/negatives.h"
#include "core/sample/weighted.h"

#include <stdlib.h>

enum { GRAIN_SLOTS = 1 << 20 };

struct treeslice_sampler {
    ts_sampler own;
    ts_buffer cumulative;
};

static ts_status plan_sampling(ts_sampling *plan, const ts_tree *tree, const treeslice_sampling *asked, ts_error *error)
{
    ts_negatives negatives = {.count = (int)asked->negatives_count, .fit = asked->fit, .weighted = asked->weighted};
    if (ts_api_check_range("the length of negatives", asked->negatives_count, 1, TS_COUNT(negatives.asked), error) ||
        ts_api_check_range("start_layer", ts_size_add(asked->skipped_layers, 1), 1, tree->layers, error))
        return TS_INVALID;
    for (int i = 0; i < negatives.count; i++) {
        negatives.asked[i] = asked->negatives[i];
        if (ts_api_check_range("negatives", negatives.asked[i], 0, INT64_MAX, error))
            return TS_INVALID;
    }
    if (asked->weighted && !tree->weights)
        return ts_fail(error, "the tree has no node weights, which " TS_PARAM(weighted) " needs");
    *plan = (ts_sampling){.positives = !asked->no_positive, .first_layer = (int)asked->skipped_layers};
    return ts_negatives_fit(plan, &negatives, tree, error);
}

treeslice_status treeslice_sampler_create(treeslice_sampler **sampler, const treeslice_tree *tree,
                                          const treeslice_sampling *sampling, treeslice_error *error)
{
    ts_error cause;
    ts_sampling plan;
    treeslice_sampler *made = ts_allocate(1, sizeof *made, &cause);
    const bool failed = !made || plan_sampling(&plan, &tree->view, sampling, &cause) ||
                        (sampling->weighted && ts_weighted_pack(&made->cumulative, &tree->view, &cause));
    if (failed)
        treeslice_sampler_free(made);
    else
        ts_sampler_init(&made->own, &plan, &tree->view, sampling->weighted ? &made->cumulative : NULL, ts_isa_best());
    *sampler = failed ? NULL : made;
    return ts_api_finish(failed, &cause, error);
}

void treeslice_sampler_free(treeslice_sampler *sampler)
{
    if (sampler)
        ts_buffer_free(&sampler->cumulative);
    free(sampler);
}

int64_t treeslice_sampler_width(const treeslice_sampler *sampler)
{
    return sampler->own.width;
}

void treeslice_sampler_columns(const treeslice_sampler *sampler, int32_t *layers, uint8_t *labels)
{
    ts_sampler_columns(&sampler->own, layers, labels);
}

typedef struct {
    ts_sampler sampler;
    const int64_t *items;
    char *nodes;
} drawing;

typedef struct {
    ts_buffer rows, positions, sampler;
} draw_buffers;

static ts_status draw_span(void *context, ts_span span, void *buffers, ts_error *error)
{
    const drawing *job = context;
    const ts_sampler *sampler = &job->sampler;
    draw_buffers *own = buffers;
    ts_buffer *rows = &own->rows, *positions = &own->positions;
    if (ts_api_tree_rows(&sampler->tree, job->items, span, rows, error) ||
        ts_buffer_resize(positions, span.count, sizeof(int64_t), error))
        return TS_FAILED;
    for (int64_t i = 0; i < span.count; i++)
        ((int64_t *)positions->data)[i] = span.first + i;
    const int width = sampler->tree.ids.width;
    const ts_samples samples = {job->nodes + span.first * sampler->width * width, .id_width = width};
    return ts_sample_rows(sampler, (ts_positives){span.count, rows->data, positions->data}, &samples, &own->sampler,
                          error);
}

treeslice_status treeslice_sample(const treeslice_sampler *sampler, const int64_t *items, int64_t count, uint64_t seed,
                                  uint32_t epoch, int64_t first_position, void *nodes, treeslice_error *error)
{
    ts_error cause;
    drawing job = {sampler->own, items, nodes};
    job.sampler.spec.seed = seed;
    job.sampler.spec.epoch = epoch;
    job.sampler.spec.first_position = first_position;
    const bool failed =
        ts_api_check_range("count", count, 0, INT64_MAX, &cause) ||
        ts_api_check_range("first_position", first_position, 0, INT64_MAX - ts_max(count - 1, 0), &cause) ||
        ts_parallel_try(count, ts_divide_up(GRAIN_SLOTS, job.sampler.width), draw_span, &job, &cause);
    return ts_api_finish(failed, &cause, error);
}

struct treeslice_batches {
    ts_loader loader;
};

static ts_status check_batching(const treeslice_batching *batching, ts_error *error)
{
    const bool failed = ts_api_check_range("history", batching->history, 1, INT32_MAX, error) ||
                        ts_api_check_range("min_history", batching->min_history, 0, INT32_MAX, error) ||
                        ts_api_check_range("batch_size", batching->batch_size, 1, INT64_MAX, error) ||
                        ts_api_check_range("world_size", batching->world_size, 1, INT32_MAX, error) ||
                        ts_api_check_range("rank", batching->rank, 0, batching->world_size - 1, error);
    return failed ? TS_INVALID : TS_OK;
}

treeslice_status treeslice_batches_create(treeslice_batches **batches, const treeslice_events *events,
                                          const treeslice_sampler *sampler, const treeslice_batching *batching,
                                          treeslice_error *error)
{
    const ts_loader_spec spec = {
        .users = {events->sequences.offsets, events->sequences.lists},
        .user_ids = events->users.ids,
        .items = ts_api_integers(events->sequences.values),
        .rule = {batching->history, batching->min_history},
        .batch_size = batching->batch_size,
        .rank = batching->rank,
        .ranks = batching->world_size,
        .shuffle = batching->shuffle,
        .ancestors = batching->ancestors,
    };
    ts_sampler seeded = sampler->own;
    seeded.spec.seed = batching->seed;
    ts_error cause;
    treeslice_batches *made = ts_allocate(1, sizeof *made, &cause);
    const bool failed = !made || check_batching(batching, &cause) ||
                        ts_api_check_ragged("events", &events->sequences, &cause) ||
                        ts_loader_init(&made->loader, &spec, &seeded, &cause);
    if (failed)
        treeslice_batches_free(made);
    *batches = failed ? NULL : made;
    return ts_api_finish(failed, &cause, error);
}

void treeslice_batches_free(treeslice_batches *batches)
{
    if (batches)
        ts_loader_free(&batches->loader);
    free(batches);
}

int64_t treeslice_batches_examples(const treeslice_batches *batches)
{
    return batches->loader.examples;
}

int64_t treeslice_batches_steps(const treeslice_batches *batches)
{
    return batches->loader.steps;
}

int64_t treeslice_batches_size(const treeslice_batches *batches, int64_t step)
{
    return step >= 0 && step < batches->loader.steps ? ts_loader_share(&batches->loader, step).count : 0;
}

treeslice_status treeslice_batches_fill(const treeslice_batches *batches, uint32_t epoch, int64_t step,
                                        const treeslice_batch *batch, treeslice_error *error)
{
    const ts_loader *loader = &batches->loader;
    const ts_loaded out = {batch->example, batch->user, batch->target, batch->history, batch->nodes, batch->ancestors};
    ts_error cause;
    const bool failed = ts_api_check_range("step", step, 0, loader->steps - 1, &cause) ||
                        ts_loader_fill(loader, epoch, ts_loader_share(loader, step), &out, &cause);
    return ts_api_finish(failed, &cause, error);
}
