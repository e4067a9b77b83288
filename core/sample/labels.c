#include "core/sample/labels.h"

#include <string.h>

static int64_t period_of(int64_t row)
{
    return ts_divide_up(TS_LINE, row) * row;
}

int64_t ts_labels_space(const ts_sampler *sampler, const ts_samples *samples)
{
    if (!samples->labels)
        return 0;
    return (ts_divide_up(period_of(sampler->width * samples->flag_width), TS_LINE) + 1) * 2 * TS_LINE;
}

ts_label_writer ts_labels_start(const ts_sampler *sampler, const ts_samples *samples, char *space)
{
    if (!samples->labels)
        return (ts_label_writer){0};
    const int64_t row = sampler->width * samples->flag_width, half = ts_labels_space(sampler, samples) / 2;
    char *labels = space, *mask = space + half;
    memset(labels, 0, (size_t)sampler->width);
    memset(mask, 1, (size_t)sampler->width);
    for (int i = 0; i < sampler->layers; i++)
        labels[sampler->layer[i].column] = (char)sampler->spec.positives;
    for (char *pattern = labels; pattern <= mask; pattern += half) {
        ts_convert(pattern, (ts_type){TS_UNSIGNED, samples->flag_width}, pattern, TS_UINT8, sampler->width);
        for (int64_t i = row; i < half; i++)
            pattern[i] = pattern[i - row];
    }
    return (ts_label_writer){samples->labels,          samples->mask,
                             .label_pattern = labels,  .mask_pattern = mask,
                             .period = period_of(row), .width = samples->flag_width};
}

void ts_labels_advance(ts_label_writer *writer, int64_t slots)
{
    if (!writer->labels)
        return;
    writer->labels += writer->size;
    writer->mask += writer->size;
    writer->size = slots * writer->width;
    writer->written = writer->phase = 0;
}

void ts_labels_finish(ts_label_writer *writer)
{
    for (; writer->written < writer->size; writer->phase = 0) {
        const int64_t size = ts_min(writer->period - writer->phase, writer->size - writer->written);
        memcpy(writer->labels + writer->written, writer->label_pattern + writer->phase, (size_t)size);
        memcpy(writer->mask + writer->written, writer->mask_pattern + writer->phase, (size_t)size);
        writer->written += size;
    }
}

static void clear(const ts_label_writer *writer, int64_t first, int64_t end)
{
    if (first < end) {
        memset(writer->labels + first * writer->width, 0, (size_t)((end - first) * writer->width));
        memset(writer->mask + first * writer->width, 0, (size_t)((end - first) * writer->width));
    }
}

void ts_labels_clear_padding(const ts_label_writer *writer, const ts_sampler *sampler, ts_positives entries)
{
    for (int64_t i = 0; writer->labels && i < entries.count; i++) {
        const ts_path path = ts_tree_path(&sampler->tree, entries.rows[i]);
        const int64_t row = i * sampler->width;
        int64_t first = row; /* of a run of padded slots */
        for (const ts_sampled_layer *layer = sampler->layer; layer < sampler->layer + sampler->layers; layer++)
            if (ts_path_at(&path, (int)layer->layer) != TS_PADDING) {
                clear(writer, first, row + layer->column);
                first = row + layer->column + layer->slots;
            }
        clear(writer, first, row + sampler->width);
    }
}
