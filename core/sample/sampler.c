/* Entries go in chunks that stay in cache, unless rows are very wide. A chunk's slots are drawn as 32-bit numbers,
 * turned into ids if they are not ids yet, and given their labels and mask. */
#include "core/sample/sampler.h"

#include "core/algo/fisher_yates.h"
#include "core/sample/kernel.h"
#include "core/sample/look_up.h"
#include "core/sample/weighted.h"

#include <string.h>

/* A chunk fits the first-level cache, or the second if it reads tables of nodes: it does so layer by layer, and should
 * find each page more than once. */
enum { CHUNK_SLOTS = 1 << 13, LONG_CHUNK_SLOTS = 1 << 17, MOST_LANES = 16 };

static const ts_sample_kernel *const kernels[TS_ISA_COUNT] = {
    [TS_PORTABLE] = &ts_sample_portable,
#ifdef TS_X86
    [TS_AVX2] = &ts_sample_avx2,
    [TS_AVX512] = &ts_sample_avx512,
#endif
};

int64_t ts_sampling_width(const ts_sampling *sampling, int layers)
{
    int64_t width = 0;
    for (int layer = sampling->first_layer; layer < layers; layer++)
        width += sampling->positives + sampling->negatives[layer];
    return width;
}

static ts_draw_method method_for(const ts_sampler *sampler, int64_t negatives, int64_t size)
{
    const ts_sample_kernel *kernel = kernels[sampler->isa];
    if (negatives >= TS_TILE)
        return TS_ONE_BY_ONE;
    if (sampler->cumulative)
        return TS_SCAN_CUTS;
    if (negatives >= kernel->check_from && 4 * negatives * negatives < size) /* under one row in eight is drawn again */
        return TS_CHECK_AFTER;
    return negatives < kernel->one_by_one_from ? TS_WALK_BACK : TS_ONE_BY_ONE;
}

void ts_sampler_init(ts_sampler *sampler, const ts_sampling *sampling, const ts_tree *tree, const ts_buffer *cumulative,
                     ts_isa isa)
{
    *sampler = (ts_sampler){*sampling, *tree, cumulative, isa, .looks_up = tree->ids.width == 8};
    for (int layer = sampling->first_layer; layer < tree->layers; layer++)
        sampler->looks_up |= tree->first_id[layer] == 0;
    for (int layer = sampling->first_layer; layer < tree->layers; layer++) {
        const int64_t negatives = sampling->negatives[layer], size = ts_tree_layer_size(tree, layer);
        const int64_t slots = sampling->positives + negatives;
        if (slots > 0)
            sampler->layer[sampler->layers++] = (ts_sampled_layer){
                .layer = (uint32_t)layer,
                .size = (uint32_t)size,
                .negatives = (uint32_t)negatives,
                .column = (uint32_t)sampler->width,
                .slots = (uint32_t)slots,
                .base = (uint32_t)(sampler->looks_up ? tree->layer_offset[layer] + 1 : tree->first_id[layer]),
                .method = method_for(sampler, negatives, size),
            };
        sampler->width += slots;
    }
}

void ts_sampler_columns(const ts_sampler *sampler, int32_t *layers, uint8_t *labels)
{
    for (const ts_sampled_layer *layer = sampler->layer; layer < sampler->layer + sampler->layers; layer++)
        for (uint32_t slot = 0; slot < layer->slots; slot++) {
            *layers++ = (int32_t)layer->layer + 1;
            *labels++ = sampler->spec.positives && slot == 0;
        }
}

/* A call's working space. */
typedef struct {
    int64_t chunk_rows;
    char *cuts;        /* for weighted draws in lanes */
    char *pattern;     /* for the flags */
    uint32_t *numbers; /* a chunk's slots, when they are not drawn straight into `out` */
    uint32_t *draws;   /* for one layer of one entry */
    ts_seen_table seen;
} workspace;

static void draw_uniformly(const ts_sampler *sampler, ts_sampled_layer layer, int64_t position, uint32_t positive,
                           uint32_t *slots, uint32_t *space)
{
    uint32_t *picks = space;
    kernels[sampler->isa]->picks(&sampler->spec, &layer, position, picks);
    ts_fisher_yates(picks, layer.negatives, layer.size - 1, picks + layer.negatives);
    for (uint32_t j = 0; j < layer.negatives; j++)
        slots[j] = layer.base + picks[j] + ((int32_t)picks[j] >= (int32_t)positive);
}

static void draw_by_weight(const ts_sampler *sampler, ts_sampled_layer layer, int64_t position, uint32_t positive,
                           uint32_t *slots, uint32_t *space)
{
    ts_word_stream stream = ts_main_words(&sampler->spec, position, layer.layer);
    ts_weighted_draw(sampler, &layer, positive, &stream, slots, space);
    for (uint32_t j = 0; j < layer.negatives; j++)
        slots[j] += layer.base;
}

/* Draws a layer for the entries that the kernel has left it undone or wrong in. Returns whether a path had padding. */
static bool complete_layer(const ts_sampler *sampler, const ts_sampled_layer *layer, const ts_sample_chunk *chunk,
                           workspace *work)
{
    bool padded = false;
    for (int64_t i = 0; i < chunk->entries.count; i++) {
        uint32_t *slots = chunk->out + i * sampler->width + layer->column, *negatives = slots + sampler->spec.positives;
        if (layer->method == TS_CHECK_AFTER) {
            const bool is_padding = *slots == 0;
            if (is_padding || !ts_has_duplicate(negatives, layer->negatives, &work->seen))
                continue;
        }
        const int32_t positive = ts_tree_place(&sampler->tree, chunk->entries.rows[i], (int)layer->layer);
        if (positive == TS_PADDING) {
            memset(slots, 0, layer->slots * sizeof *slots);
            padded = true;
            continue;
        }
        if (sampler->spec.positives)
            *slots = layer->base + (uint32_t)positive;
        (sampler->cumulative ? draw_by_weight : draw_uniformly)(sampler, *layer, chunk->entries.positions[i],
                                                                (uint32_t)positive, negatives, work->draws);
    }
    return padded;
}

static void draw_chunk(const ts_sampler *sampler, ts_sample_chunk *chunk, workspace *work)
{
    const ts_sample_kernel *kernel = kernels[sampler->isa];
    bool padded =
        sampler->cumulative ? kernel->draw_weighted(sampler, chunk, work->cuts) : kernel->draw(sampler, chunk);
    for (const ts_sampled_layer *layer = sampler->layer; layer < sampler->layer + sampler->layers; layer++)
        if (layer->method == TS_CHECK_AFTER || layer->method == TS_ONE_BY_ONE)
            padded |= complete_layer(sampler, layer, chunk, work);
    ts_labels_finish(&chunk->writer);
    if (padded)
        ts_labels_clear_padding(&chunk->writer, sampler, chunk->entries);
}

static ts_status lay_out(workspace *work, const ts_sampler *sampler, int64_t entries, const ts_samples *samples,
                         ts_buffer *scratch, ts_error *error)
{
    int64_t draws = 0, cuts = 0;
    for (const ts_sampled_layer *layer = sampler->layer; layer < sampler->layer + sampler->layers; layer++) {
        draws = ts_max(draws, sampler->cumulative ? ts_weighted_space(layer->negatives)
                                                  : layer->negatives + TS_PICKS_AT_ONCE +
                                                        ts_fisher_yates_space(layer->size - 1, layer->negatives));
        if (layer->method == TS_SCAN_CUTS)
            cuts = ts_max(cuts, ((int64_t)layer->negatives + 2) * TS_WEIGHTED_GROUPS * TS_WEIGHTED_CUT_BYTES);
    }
    const int64_t step = sampler->cumulative ? TS_WEIGHTED_GROUP : MOST_LANES;
    const int64_t slots = sampler->cumulative || sampler->looks_up ? LONG_CHUNK_SLOTS : CHUNK_SLOTS;
    work->chunk_rows = ts_min(ts_divide_up(slots, sampler->width * step) * step, entries);
    if (sampler->cumulative)
        cuts += ts_divide_up(work->chunk_rows, TS_WEIGHTED_GROUP) * sampler->layers * TS_WEIGHTED_PATH_BYTES;
    const int64_t pattern = ts_labels_space(sampler, samples);
    const int64_t numbers = samples->id_width == 4 ? 0 : work->chunk_rows * sampler->width;
    if (ts_buffer_resize(scratch, cuts + pattern + (draws + numbers) * 4, 1, error))
        return TS_FAILED;
    work->cuts = scratch->data;
    work->pattern = work->cuts + cuts;
    work->draws = (uint32_t *)(work->pattern + pattern);
    work->numbers = work->draws + draws;
    return TS_OK;
}

static ts_positives chunk_at(ts_positives positives, int64_t first, int64_t count)
{
    return (ts_positives){ts_min(count, positives.count - first), positives.rows + first, positives.positions + first};
}

ts_status ts_sample_rows(const ts_sampler *sampler, ts_positives positives, const ts_samples *samples,
                         ts_buffer *scratch, ts_error *error)
{
    workspace work = {0};
    if (lay_out(&work, sampler, positives.count, samples, scratch, error))
        return TS_FAILED;
    ts_sample_chunk chunk = {.writer = ts_labels_start(sampler, samples, work.pattern)};
    ts_prefetch_first_paths(&sampler->tree.paths, positives.rows, positives.count);
    const bool direct = samples->id_width == 4;
    for (int64_t first = 0; first < positives.count; first += work.chunk_rows) {
        void *out = (char *)samples->out + first * sampler->width * samples->id_width;
        chunk.entries = chunk_at(positives, first, work.chunk_rows);
        chunk.remaining = positives.count - first;
        chunk.out = direct ? out : work.numbers;
        const int64_t slots = chunk.entries.count * sampler->width;
        ts_labels_advance(&chunk.writer, slots);
        draw_chunk(sampler, &chunk, &work);
        if (sampler->looks_up)
            ts_look_up_ids(sampler, chunk.out, chunk.entries.count, out, samples->id_width);
        else if (!direct)
            ts_convert(out, TS_INT64, chunk.out, TS_INT32, slots);
    }
    return TS_OK;
}
