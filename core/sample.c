/* Entries go in blocks that stay in cache. A block's slots are drawn as 32-bit numbers, turned into ids if they are
 * not ids yet, and given their labels and mask. */
#include "core/sample.h"

#include "core/odds.h"
#include "core/sample_kernel.h"
#include "core/shuffle.h"

#include <string.h>

enum { BLOCK_SLOTS = 8192, BLOCK_STEP = 16 /* entries; a multiple of every kernel's lanes */ };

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

void ts_sampler_init(ts_sampler *sampler, const ts_sampling *sampling, const ts_tree *tree, const ts_buffer *odds,
                     ts_isa isa)
{
    *sampler = (ts_sampler){*sampling, *tree, odds, isa, .looks_up = tree->ids.width == 8};
    for (int layer = sampling->first_layer; layer < tree->layers; layer++)
        sampler->looks_up |= tree->first_id[layer] == 0;
    for (int layer = sampling->first_layer; layer < tree->layers; layer++) {
        const int64_t slots = sampling->positives + sampling->negatives[layer];
        if (slots > 0)
            sampler->layer[sampler->layers++] = (ts_sampled_layer){
                .layer = (uint32_t)layer,
                .size = (uint32_t)ts_tree_layer_size(tree, layer),
                .negatives = (uint32_t)sampling->negatives[layer],
                .column = (uint32_t)sampler->width,
                .base = (uint32_t)(sampler->looks_up ? tree->layer_offset[layer] + 1 : tree->first_id[layer]),
            };
        sampler->width += slots;
    }
}

static uint32_t slots_of(const ts_sampler *sampler, const ts_sampled_layer *layer)
{
    return sampler->is.positives + layer->negatives;
}

void ts_sampler_columns(const ts_sampler *sampler, int32_t *layers, uint8_t *labels)
{
    for (const ts_sampled_layer *layer = sampler->layer; layer < sampler->layer + sampler->layers; layer++)
        for (uint32_t slot = 0; slot < slots_of(sampler, layer); slot++) {
            *layers++ = (int32_t)layer->layer + 1;
            *labels++ = sampler->is.positives && slot == 0;
        }
}

/* A call's working space. */
typedef struct {
    uint32_t *draws;     /* for one layer of one entry */
    uint32_t *numbers;   /* a block's slots, when they are not drawn straight into `out` */
    char *labels, *mask; /* of a row without padding */
    int64_t block;       /* entries */
} workspace;

static const int32_t *path_of(const ts_sampler *sampler, int32_t row)
{
    return sampler->tree.paths + (int64_t)row * sampler->tree.layers;
}

static void draw_uniformly(const ts_sampler *sampler, ts_sampled_layer layer, int64_t position, uint32_t positive,
                           uint32_t *slots, uint32_t *space)
{
    const ts_words stream = ts_main_words(&sampler->is, position, layer.layer);
    ts_words spare = ts_spare_words(&sampler->is, position, layer.layer);
    kernels[sampler->isa]->words(&stream, layer.negatives, space);
    const uint32_t others = layer.size - 1;
    for (uint32_t j = 0; j < layer.negatives; j++)
        slots[j] = j + ts_word_below(space[j], others - j, &spare);
    ts_shuffle(slots, layer.negatives, others, space);
    for (uint32_t j = 0; j < layer.negatives; j++)
        slots[j] += layer.base + (slots[j] >= positive);
}

static void draw_by_weight(const ts_sampler *sampler, ts_sampled_layer layer, int64_t position, uint32_t positive,
                           uint32_t *slots, uint32_t *space)
{
    ts_words stream = ts_main_words(&sampler->is, position, layer.layer);
    ts_odds_draw(sampler, &layer, positive, &stream, slots, space);
    for (uint32_t j = 0; j < layer.negatives; j++)
        slots[j] += layer.base;
}

/* Fills a layer entry by entry. Returns whether a path had padding there. */
static bool draw_layer(const ts_sampler *sampler, const ts_sampled_layer *layer, ts_positives block, uint32_t *out,
                       uint32_t *space)
{
    bool padded = false;
    for (int64_t i = 0; i < block.count; i++) {
        uint32_t *slots = out + i * sampler->width + layer->column;
        const int32_t positive = path_of(sampler, block.rows[i])[layer->layer];
        if (positive == TS_PADDING) {
            memset(slots, 0, slots_of(sampler, layer) * sizeof *slots);
            padded = true;
            continue;
        }
        if (sampler->is.positives)
            *slots++ = layer->base + (uint32_t)positive;
        if (sampler->odds)
            draw_by_weight(sampler, *layer, block.positions[i], (uint32_t)positive, slots, space);
        else
            draw_uniformly(sampler, *layer, block.positions[i], (uint32_t)positive, slots, space);
    }
    return padded;
}

static ts_positives block_at(ts_positives positives, int64_t first, int64_t count)
{
    return (ts_positives){ts_min(count, positives.count - first), positives.rows + first, positives.positions + first};
}

/* Asked for all at once, a block's paths wait for their page translations side by side. */
static void prefetch_paths(const ts_sampler *sampler, ts_positives block)
{
    const int last = sampler->tree.layers - 1;
    for (int64_t i = 0; i < block.count; i++) {
        const int32_t *path = path_of(sampler, block.rows[i]);
        for (int layer = 0; layer < last; layer += 16)
            ts_prefetch(path + layer);
        ts_prefetch(path + last);
    }
}

static bool draw_block(const ts_sampler *sampler, ts_positives block, uint32_t *out, uint32_t *space)
{
    const ts_sample_kernel *kernel = kernels[sampler->isa];
    bool padded = !sampler->odds && kernel->lanes(sampler, block, out);
    for (int i = 0; i < sampler->layers; i++)
        if (sampler->odds || sampler->layer[i].negatives >= kernel->narrow)
            padded |= draw_layer(sampler, &sampler->layer[i], block, out, space);
    return padded;
}

static inline void look_up(ts_integers ids, const uint32_t *numbers, int64_t count, void *out, int width)
{
    enum { AHEAD = 192 };
    for (int64_t i = 0; i < count; i++) {
        if (i + AHEAD < count)
            ts_prefetch((const char *)ids.data + (int64_t)numbers[i + AHEAD] * ids.width);
        const bool real = numbers[i] != 0;
        const int64_t id = ts_integers_at(ids, numbers[i] - real) & -(int64_t)real;
        if (width == 4)
            ((int32_t *)out)[i] = (int32_t)id;
        else
            ((int64_t *)out)[i] = id;
    }
}

static void write_ids(const ts_sampler *sampler, const uint32_t *numbers, int64_t count, void *out, int width)
{
    if (!sampler->looks_up)
        ts_convert(out, TS_INT64, numbers, TS_INT32, count);
    else if (width == 4)
        look_up((ts_integers){sampler->tree.ids.data, .width = 4}, numbers, count, out, 4);
    else
        look_up(sampler->tree.ids, numbers, count, out, 8);
}

/* Copies `model` to each entry's row, in runs that double, and clears the layers where its path is padding. */
static void write_flags(const ts_sampler *sampler, ts_positives block, bool padded, const char *model, char *row,
                        size_t width)
{
    const size_t bytes = (size_t)sampler->width * width;
    memcpy(row, model, bytes);
    for (int64_t done = 1; done < block.count; done *= 2)
        memcpy(row + (size_t)done * bytes, row, (size_t)ts_min(done, block.count - done) * bytes);
    for (int64_t i = 0; padded && i < block.count; i++, row += bytes) {
        const int32_t *path = path_of(sampler, block.rows[i]);
        for (const ts_sampled_layer *layer = sampler->layer; layer < sampler->layer + sampler->layers; layer++)
            if (path[layer->layer] == TS_PADDING)
                memset(row + layer->column * width, 0, slots_of(sampler, layer) * width);
    }
}

static void write_models(const ts_sampler *sampler, const workspace *work, int width)
{
    memset(work->labels, 0, (size_t)sampler->width);
    memset(work->mask, 1, (size_t)sampler->width);
    for (int i = 0; i < sampler->layers; i++)
        work->labels[sampler->layer[i].column] = (char)sampler->is.positives;
    const ts_type type = {TS_UNSIGNED, width};
    ts_convert(work->labels, type, work->labels, TS_UINT8, sampler->width);
    ts_convert(work->mask, type, work->mask, TS_UINT8, sampler->width);
}

static ts_status lay_out(workspace *work, const ts_sampler *sampler, int64_t entries, int flag_width,
                         ts_buffer *scratch, ts_error *error)
{
    int64_t draws = 0;
    for (const ts_sampled_layer *layer = sampler->layer; layer < sampler->layer + sampler->layers; layer++)
        draws = ts_max(draws, sampler->odds ? ts_odds_space(layer->negatives)
                                            : ts_max(layer->negatives + TS_WORDS_AT_ONCE,
                                                     ts_shuffle_space(layer->size - 1, layer->negatives)));
    work->block = ts_min(ts_divide_up(BLOCK_SLOTS, sampler->width * BLOCK_STEP) * BLOCK_STEP, entries);
    const int64_t model = ts_divide_up(sampler->width * flag_width, 8) * 8;
    if (ts_buffer_resize(scratch, 2 * model + (draws + work->block * sampler->width) * 4, 1, error))
        return TS_FAILED;
    work->labels = scratch->data;
    work->mask = work->labels + model;
    work->draws = (uint32_t *)(work->mask + model);
    work->numbers = work->draws + draws;
    return TS_OK;
}

ts_status ts_sample_rows(const ts_sampler *sampler, ts_positives positives, const ts_samples *samples,
                         ts_buffer *scratch, ts_error *error)
{
    const int flag_width = samples->labels ? samples->flag_width : 0;
    workspace work;
    if (lay_out(&work, sampler, positives.count, flag_width, scratch, error))
        return TS_FAILED;
    if (samples->labels)
        write_models(sampler, &work, flag_width);
    const bool direct = !sampler->looks_up && samples->id_width == 4;
    for (int64_t first = 0; first < positives.count; first += work.block) {
        const ts_positives block = block_at(positives, first, work.block);
        prefetch_paths(sampler, block_at(positives, first + block.count, work.block));
        const int64_t slot = first * sampler->width;
        void *out = (char *)samples->out + slot * samples->id_width;
        const bool padded = draw_block(sampler, block, direct ? out : work.numbers, work.draws);
        if (!direct)
            write_ids(sampler, work.numbers, block.count * sampler->width, out, samples->id_width);
        if (samples->labels) {
            const int64_t at = slot * flag_width;
            write_flags(sampler, block, padded, work.labels, (char *)samples->labels + at, (size_t)flag_width);
            write_flags(sampler, block, padded, work.mask, (char *)samples->mask + at, (size_t)flag_width);
        }
    }
    return TS_OK;
}
