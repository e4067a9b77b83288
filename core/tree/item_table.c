#include "core/tree/item_table.h"

#include "core/algo/id_map.h"
#include "core/algo/vector.h"
#include "core/base/c_locale.h"

#include <inttypes.h>
#include <math.h>

void ts_item_table_free(ts_item_table *table)
{
    ts_buffer_free(&table->ids);
    ts_buffer_free(&table->categories);
    ts_buffer_free(&table->counts);
    ts_buffer_free(&table->vectors);
    ts_names_free(&table->names);
}

static ts_status index_ids(const ts_item_table *table, ts_id_map *map, ts_buffer *slots, ts_error *error)
{
    if (!table->ids.data) {
        map->plan = (ts_id_map_plan){.form = TS_ID_MAP_RANGE, .highest = table->items - 1};
        return TS_OK;
    }
    int64_t repeat;
    if (ts_id_map_build(map, (ts_integers){table->ids.data, table->items, 8}, slots, &repeat, error))
        return TS_FAILED;
    return repeat < 0 ? TS_OK
                      : ts_fail(error, "%s: has item %" PRId64 " twice", table->name, ts_item_table_id(table, repeat));
}

ts_status ts_item_table_check(const ts_item_table *table, ts_error *error)
{
    if (table->items == 0)
        return ts_fail(error, "%s: is empty: it has no items to build a tree of", table->name);
    if (table->items > TS_MAX_BALANCED_ITEMS)
        return ts_fail(error, "%s: has %" PRId64 " items, but a tree is built of at most %" PRId64, table->name,
                       table->items, TS_MAX_BALANCED_ITEMS);
    const float *vectors = table->vectors.data;
    const int64_t bad = ts_first_not_finite(vectors, table->items * table->dim);
    if (bad >= 0)
        return ts_fail(error, "%s: row %" PRId64 " (item %" PRId64 ") has %s in column %" PRId64, table->name,
                       bad / table->dim, ts_item_table_id(table, bad / table->dim), ts_not_finite_name(vectors[bad]),
                       bad % table->dim);
    const double *counts = table->counts.data;
    for (int64_t row = 0; counts && row < table->items; row++)
        if (!isfinite(counts[row]) || counts[row] < 0)
            return ts_fail(error, "%s: item %" PRId64 " has a count of %s", table->name, ts_item_table_id(table, row),
                           ts_format_float(counts[row]).text);
    ts_id_map map = {0};
    ts_buffer slots = {0};
    const ts_status status = index_ids(table, &map, &slots, error);
    ts_buffer_free(&slots);
    return status;
}

ts_status ts_item_table_take_counts(ts_item_table *table, const ts_item_table *source, ts_error *error)
{
    if (!source->counts.data)
        return ts_fail(error, "%s: has no item_counts", source->name);
    ts_id_map map = {0};
    ts_buffer slots = {0};
    const bool failed =
        index_ids(source, &map, &slots, error) || ts_buffer_resize(&table->counts, table->items, sizeof(double), error);
    double *counts = table->counts.data;
    bool any = false;
    for (int64_t row = 0; !failed && row < table->items; row++) {
        const int64_t found = ts_id_map_find(&map, ts_item_table_id(table, row));
        counts[row] = found < 0 ? 0 : ((const double *)source->counts.data)[found];
        any |= found >= 0;
    }
    ts_buffer_free(&slots);
    if (failed)
        return TS_FAILED;
    return any ? TS_OK : ts_fail(error, "%s: has none of the items of %s", source->name, table->name);
}

ts_status ts_item_table_take_vectors(ts_item_table *table, const ts_item_table *source, ts_error *error)
{
    const int64_t row_bytes = source->dim * (int64_t)sizeof(float);
    ts_id_map map = {0};
    ts_buffer slots = {0};
    ts_status status = index_ids(source, &map, &slots, error);
    if (status == TS_OK)
        status = ts_buffer_resize(&table->vectors, table->items, row_bytes, error);
    table->dim = source->dim;
    for (int64_t row = 0; status == TS_OK && row < table->items; row++) {
        const int64_t found = ts_id_map_find(&map, ts_item_table_id(table, row));
        if (found < 0)
            status = ts_fail(error, "%s: has no vector for item %" PRId64, source->name, ts_item_table_id(table, row));
        else
            memcpy((char *)table->vectors.data + row * row_bytes,
                   (const char *)source->vectors.data + found * row_bytes, (size_t)row_bytes);
    }
    ts_buffer_free(&slots);
    return status;
}
