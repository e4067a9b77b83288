#include "core/tree/item_table.h"

#include "core/algo/id_map.h"
#include "core/algo/vector.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

void ts_item_table_free(ts_item_table *catalogue)
{
    ts_buffer_free(&catalogue->ids);
    ts_buffer_free(&catalogue->categories);
    ts_buffer_free(&catalogue->counts);
    ts_buffer_free(&catalogue->vectors);
}

static int64_t id_of(const ts_item_table *catalogue, int64_t row)
{
    return catalogue->ids.data ? ((const int64_t *)catalogue->ids.data)[row] : row;
}

/* The caller frees lookup->slots. */
static ts_status index_ids(const ts_item_table *catalogue, ts_id_map *lookup, ts_error *error)
{
    if (!catalogue->ids.data) {
        lookup->plan = (ts_id_map_plan){.form = TS_ID_MAP_RANGE, .highest = catalogue->items - 1};
        return TS_OK;
    }
    lookup->ids = (ts_integers){catalogue->ids.data, catalogue->items, sizeof(int64_t)};
    lookup->plan = ts_id_map_choose(lookup->ids);
    int32_t *slots = ts_allocate(lookup->plan.slots, sizeof *slots, error);
    lookup->slots = slots;
    if (!slots)
        return TS_FAILED;
    const int64_t repeat = ts_id_map_fill(lookup->plan, lookup->ids, slots);
    return repeat < 0 ? TS_OK
                      : ts_fail(error, "%s: has item %" PRId64 " twice", catalogue->name, id_of(catalogue, repeat));
}

ts_status ts_item_table_check(const ts_item_table *catalogue, ts_error *error)
{
    if (catalogue->items == 0)
        return ts_fail(error, "%s: is empty: it has no items to build a tree of", catalogue->name);
    if (catalogue->items > TS_MAX_BALANCED_ITEMS)
        return ts_fail(error, "%s: has %" PRId64 " items, but a tree is built of at most %" PRId64, catalogue->name,
                       catalogue->items, TS_MAX_BALANCED_ITEMS);
    const float *vectors = catalogue->vectors.data;
    const int64_t bad = ts_first_not_finite(vectors, catalogue->items * catalogue->dim);
    if (bad >= 0)
        return ts_fail(error, "%s: row %" PRId64 " (item %" PRId64 ") has %s in column %" PRId64, catalogue->name,
                       bad / catalogue->dim, id_of(catalogue, bad / catalogue->dim), ts_not_finite_name(vectors[bad]),
                       bad % catalogue->dim);
    const double *counts = catalogue->counts.data;
    for (int64_t row = 0; counts && row < catalogue->items; row++)
        if (!isfinite(counts[row]) || counts[row] < 0)
            return ts_fail(error, "%s: item %" PRId64 " has a count of %g", catalogue->name, id_of(catalogue, row),
                           counts[row]);
    ts_id_map lookup = {0};
    const ts_status status = index_ids(catalogue, &lookup, error);
    free((void *)lookup.slots);
    return status;
}

ts_status ts_item_table_take_counts(ts_item_table *catalogue, const ts_item_table *source, ts_error *error)
{
    if (!source->counts.data)
        return ts_fail(error, "%s: has no item_counts", source->name);
    ts_id_map lookup = {0};
    const bool failed = index_ids(source, &lookup, error) ||
                        ts_buffer_resize(&catalogue->counts, catalogue->items, sizeof(double), error);
    double *counts = catalogue->counts.data;
    bool any = false;
    for (int64_t row = 0; !failed && row < catalogue->items; row++) {
        const int64_t found = ts_id_map_find(&lookup, id_of(catalogue, row));
        counts[row] = found < 0 ? 0 : ((const double *)source->counts.data)[found];
        any |= found >= 0;
    }
    free((void *)lookup.slots);
    if (failed)
        return TS_FAILED;
    return any ? TS_OK : ts_fail(error, "%s: has none of the items of %s", source->name, catalogue->name);
}

ts_status ts_item_table_take_vectors(ts_item_table *catalogue, const ts_item_table *source, ts_error *error)
{
    const int64_t row_bytes = source->dim * (int64_t)sizeof(float);
    ts_id_map lookup = {0};
    ts_status status = index_ids(source, &lookup, error);
    if (status == TS_OK)
        status = ts_buffer_resize(&catalogue->vectors, catalogue->items, row_bytes, error);
    catalogue->dim = source->dim;
    for (int64_t row = 0; status == TS_OK && row < catalogue->items; row++) {
        const int64_t found = ts_id_map_find(&lookup, id_of(catalogue, row));
        if (found < 0)
            status = ts_fail(error, "%s: has no vector for item %" PRId64, source->name, id_of(catalogue, row));
        else
            memcpy((char *)catalogue->vectors.data + row * row_bytes,
                   (const char *)source->vectors.data + found * row_bytes, (size_t)row_bytes);
    }
    free((void *)lookup.slots);
    return status;
}
