#include "core/sample/labels.h"

#include <string.h>

static int64_t period_of(int64_t row)
{
    return ts_divide_up(TS_LINE, row) * row;
}

int64_t ts_flags_space(const ts_sampler *sampler, const ts_samples *samples)
{
    if (!samples->labels)
        return 0;
    return (ts_divide_up(period_of(sampler->width * samples->flag_width), TS_LINE) + 1) * 2 * TS_LINE;
}

ts_flags ts_flags_model(const ts_sampler *sampler, const ts_samples *samples, char *space)
{
    if (!samples->labels)
        return (ts_flags){0};
    const int64_t row = sampler->width * samples->flag_width, half = ts_flags_space(sampler, samples) / 2;
    char *labels = space, *mask = space + half;
    memset(labels, 0, (size_t)sampler->width);
    memset(mask, 1, (size_t)sampler->width);
    for (int i = 0; i < sampler->layers; i++)
        labels[sampler->layer[i].column] = (char)sampler->spec.positives;
    for (char *model = labels; model <= mask; model += half) {
        ts_convert(model, (ts_type){TS_UNSIGNED, samples->flag_width}, model, TS_UINT8, sampler->width);
        for (int64_t i = row; i < half; i++)
            model[i] = model[i - row];
    }
    return (ts_flags){samples->labels,          samples->mask,
                      .model_labels = labels,   .model_mask = mask,
                      .period = period_of(row), .width = samples->flag_width};
}

void ts_flags_advance(ts_flags *flags, int64_t slots)
{
    if (!flags->labels)
        return;
    flags->labels += flags->size;
    flags->mask += flags->size;
    flags->size = slots * flags->width;
    flags->written = flags->phase = 0;
}

void ts_flags_finish(ts_flags *flags)
{
    for (; flags->written < flags->size; flags->phase = 0) {
        const int64_t size = ts_min(flags->period - flags->phase, flags->size - flags->written);
        memcpy(flags->labels + flags->written, flags->model_labels + flags->phase, (size_t)size);
        memcpy(flags->mask + flags->written, flags->model_mask + flags->phase, (size_t)size);
        flags->written += size;
    }
}

static void clear(const ts_flags *flags, int64_t first, int64_t end)
{
    if (first < end) {
        memset(flags->labels + first * flags->width, 0, (size_t)((end - first) * flags->width));
        memset(flags->mask + first * flags->width, 0, (size_t)((end - first) * flags->width));
    }
}

void ts_flags_clear_padding(const ts_flags *flags, const ts_sampler *sampler, ts_positives entries)
{
    for (int64_t i = 0; flags->labels && i < entries.count; i++) {
        const int32_t *path = ts_tree_path(&sampler->tree, entries.rows[i]);
        const int64_t row = i * sampler->width;
        int64_t first = row; /* of a run of padded slots */
        for (const ts_sampled_layer *layer = sampler->layer; layer < sampler->layer + sampler->layers; layer++)
            if (path[layer->layer] != TS_PADDING) {
                clear(flags, first, row + layer->column);
                first = row + layer->column + layer->slots;
            }
        clear(flags, first, row + sampler->width);
    }
}
