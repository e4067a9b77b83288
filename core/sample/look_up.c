/* A large tree's ids span more pages than the TLB holds, and a prefetch does not hide a page walk. So the rows are
 * looked up layer by layer, which leaves the whole TLB to one layer's pages. */
#include "core/sample/look_up.h"

enum { CACHED_IDS = 1 << 14 /* layers with no more between them go together, without prefetching */, AHEAD = 96 };

TS_SPECIALISED void look_up_columns(ts_integers ids, const uint32_t *numbers, int64_t rows, int64_t width,
                                    ts_span columns, bool cached, void *out, int id_width)
{
    ids.data = (const char *)ids.data - ids.width; /* where the tree has padding's 0 */
    const int64_t end = rows * width, ahead = cached ? end : ts_divide_up(AHEAD, columns.count) * width;
    int64_t first = columns.first;
    for (; first + ahead < end; first += width)
#pragma GCC unroll 4
        for (int64_t i = first; i < first + columns.count; i++) {
            ts_prefetch((const char *)ids.data + (int64_t)numbers[i + ahead] * ids.width);
            ts_integers_set(out, id_width, i, ts_integers_at(ids, numbers[i]));
        }
    for (; first < end; first += width)
#pragma GCC unroll 4
        for (int64_t i = first; i < first + columns.count; i++)
            ts_integers_set(out, id_width, i, ts_integers_at(ids, numbers[i]));
}

void ts_look_up_ids(const ts_sampler *sampler, const uint32_t *numbers, int64_t rows, void *out, int id_width)
{
    const ts_integers narrow = {sampler->tree.ids.data, .width = 4}, wide = {sampler->tree.ids.data, .width = 8};
    const ts_sampled_layer *const end = sampler->layer + sampler->layers;
    for (const ts_sampled_layer *layer = sampler->layer; layer < end;) {
        ts_span columns = {layer->column, 0};
        int64_t nodes = 0;
        do {
            columns.count += layer->slots;
            nodes += layer->size;
        } while (++layer < end && nodes + layer->size <= CACHED_IDS);
        const bool cached = nodes <= CACHED_IDS;
        if (id_width == 4)
            look_up_columns(narrow, numbers, rows, sampler->width, columns, cached, out, 4);
        else if (sampler->tree.ids.width == 4)
            look_up_columns(narrow, numbers, rows, sampler->width, columns, cached, out, 8);
        else
            look_up_columns(wide, numbers, rows, sampler->width, columns, cached, out, 8);
    }
}
