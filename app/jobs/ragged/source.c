#include "app/jobs/ragged/source.h"

#include "io/hdf5/attribute.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { CHUNKS_PER_BATCH = 8 };

const char *ts_carried_name(int which)
{
    static const char *const names[TS_CARRIED] = {"values", "weights", "times", "user_ids"};
    return names[which];
}

/* Finds the unit of the times, and what is not carried over. */
static ts_status survey_member(const ts_node *member, void *context, bool *descend, ts_error *error)
{
    ts_copy_source *source = context;
    if (strcmp(member->name, source->times.name) == 0 && ts_attribute_exists(member, "unit"))
        return ts_attribute_text(member, "unit", &source->time_unit, error);
    *descend = strcmp(member->name, source->ragged.name) == 0;
    const char *name = strrchr(member->name, '/') + 1;
    bool kept = *descend || ts_ragged_has_level_named(&source->ragged, name) || strcmp(name, "user_names") == 0 ||
                (source->names_items && (strcmp(name, "item_names") == 0 || strcmp(name, "item_ids") == 0));
    for (int which = 0; which < TS_CARRIED; which++)
        kept = kept || strcmp(member->name, source->carried[which]->name) == 0;
    const size_t used = strlen(source->left_out);
    if (!kept)
        snprintf(source->left_out + used, sizeof source->left_out - used, " %s", name);
    return TS_OK;
}

ts_status ts_copy_source_open(ts_copy_source *source, const ts_node *node, ts_error *error)
{
    ts_ragged *ragged = &source->ragged;
    source->carried[TS_VALUES] = &ragged->values;
    source->carried[TS_WEIGHTS] = &ragged->weights;
    source->carried[TS_TIMES] = &source->times;
    source->carried[TS_USER_IDS] = &source->user_ids;
    if (ts_ragged_open(ragged, node, error) ||
        ts_ragged_open_sibling(&source->times, ragged, node, ts_carried_name(TS_TIMES), ragged->depth, error) ||
        ts_ragged_open_sibling(&source->user_ids, ragged, node, ts_carried_name(TS_USER_IDS), 0, error))
        return TS_FAILED;
    source->names_items = ts_node_has(node, "item_names");
    return ts_node_walk(node, survey_member, source, error);
}

void ts_copy_source_close(ts_copy_source *source)
{
    ts_spill_close(&source->user_spill);
    ts_spill_close(&source->value_spill);
    ts_levels_close(&source->levels);
    ts_array_close(&source->user_ids);
    ts_buffer_free(&source->time_unit);
    ts_array_close(&source->times);
    ts_ragged_close(&source->ragged);
}

static int64_t row_elements(const ts_array *array)
{
    return ts_size_product(array->shape + 1, array->rank - 1);
}

ts_status ts_copy_source_cut(ts_copy_source *source, const ts_axis *selected, unsigned forms, ts_run *run,
                             ts_error *error)
{
    ts_ragged *ragged = &source->ragged;
    ts_levels *levels = &source->levels;
    ts_levels_request request = {.selected = selected, .forms = forms};
    ts_spill_source arrays[TS_CARRIED] = {{0}};
    for (int which = 0; which < TS_CARRIED; which++) {
        const ts_array *array = source->carried[which];
        if (array->storage)
            arrays[which] = (ts_spill_source){array, 0, row_elements(array)};
        if (!array->storage || which == TS_USER_IDS)
            continue;
        request.row_cost = ts_size_add(request.row_cost, ts_size_multiply(row_elements(array), 2 * array->type.width));
        ts_run_fit_batches(run, CHUNKS_PER_BATCH * array->chunk_bytes);
    }
    const bool has_users = source->user_ids.storage != NULL;
    if ((selected && selected->listed && ts_ragged_preload(ragged, selected->count, selected->increasing, error)) ||
        ts_levels_open(levels, ragged, &request, run, error) ||
        ts_levels_spill(levels, ragged->depth, arrays, TS_USER_IDS, run, &source->value_spill, error) ||
        (has_users && ts_levels_spill(levels, 0, arrays + TS_USER_IDS, 1, run, &source->user_spill, error)))
        return TS_FAILED;
    source->value_batches = ts_levels_batches(levels, ragged->depth);
    source->user_batches = has_users ? ts_levels_batches(levels, 0) : 0;
    source->batches = source->value_batches + source->user_batches + levels->batches;
    return TS_OK;
}

static ts_status gather_rows(const ts_array *array, const ts_buffer *rows, ts_buffer *elements, ts_buffer *raw,
                             ts_error *error)
{
    const int64_t count = rows->size / (int64_t)sizeof(ts_span);
    const int64_t width = row_elements(array);
    if (ts_buffer_resize(elements, count, sizeof(ts_span), error))
        return TS_FAILED;
    const ts_span *row = rows->data;
    ts_span *span = elements->data;
    for (int64_t i = 0; i < count; i++)
        span[i] = (ts_span){row[i].first * width, row[i].count * width};
    return ts_array_gather(array, span, count, raw, error);
}

static ts_status check_fits_int64(const ts_array *array, ts_buffer *raw, ts_buffer *scratch, ts_error *error)
{
    if (array->type.kind != TS_UNSIGNED || array->type.width < 8)
        return TS_OK;
    if (ts_raw_decode(raw, TS_INT64, scratch, error))
        return TS_FAILED;
    const int64_t *values = raw->data;
    for (int64_t i = 0; i < raw->size / (int64_t)sizeof *values; i++)
        if (values[i] < 0)
            return ts_fail(error,
                           "%s: has the value %" PRIu64 ", which does not fit in int64, and another input's are "
                           "signed; save them all as one type",
                           array->name, (uint64_t)values[i]);
    return ts_raw_wrap(raw, TS_INT64, error);
}

ts_status ts_copy_source_read(const ts_copy_source *source, int64_t index, const bool made_signed[TS_CARRIED],
                              ts_copy_in *in, ts_copy_scratch *scratch, ts_error *error)
{
    const ts_levels *levels = &source->levels;
    const int64_t own = source->value_batches + source->user_batches;
    if (index >= own)
        return ts_levels_read(levels, index - own, &in->levels, &scratch->rows, error);
    const bool users = index >= source->value_batches;
    const int depth = users ? 0 : source->ragged.depth;
    const int first = users ? TS_USER_IDS : TS_VALUES;
    const ts_spill *spill = users ? &source->user_spill : &source->value_spill;
    index -= users ? source->value_batches : 0;
    const ts_span wanted = ts_levels_wanted(levels, depth, index);
    if (!spill->open && ts_levels_spans(levels, depth, index, &scratch->rows, error))
        return TS_FAILED;
    for (int which = first; which < (users ? TS_CARRIED : TS_USER_IDS) && wanted.count > 0; which++) {
        const ts_array *array = source->carried[which];
        ts_buffer *raw = &in->carried[which];
        if (array->storage && ((spill->open ? ts_spill_gather(spill, which - first, wanted, raw, error)
                                            : gather_rows(array, &scratch->rows, &scratch->elements, raw, error)) ||
                               (made_signed[which] && check_fits_int64(array, raw, &scratch->decode, error))))
            return TS_FAILED;
    }
    return TS_OK;
}
