/* An input's batches are those of its values, then those of its user ids, then those of its levels. */
#include "app/jobs/ragged/copy.h"

#include "io/hdf5/attribute.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The datasets that are copied row by row. All but the last have a row for each value. */
enum { VALUES, WEIGHTS, TIMES, USER_IDS };
static const char *const carried_names[TS_CARRIED] = {"values", "weights", "times", "user_ids"};

enum { CHUNKS_PER_BATCH = 8 };

struct ts_copy_source {
    ts_ragged ragged;
    ts_array times, user_ids;
    ts_buffer time_unit; /* a string, if the times have one */
    const ts_array *carried[TS_CARRIED];
    ts_levels levels;
    int64_t value_batches, user_batches, batches;
    bool names_items;
    char left_out[TS_MAX_NAME]; /* the group's other members, each after a space */
};

static ts_copy_source *source_at(const ts_ragged_copy *copy, int i)
{
    return ((ts_copy_source **)copy->sources.data)[i];
}

static void close_source(ts_copy_source *source)
{
    ts_levels_close(&source->levels);
    ts_array_close(&source->user_ids);
    ts_buffer_free(&source->time_unit);
    ts_array_close(&source->times);
    ts_ragged_close(&source->ragged);
    free(source);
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

ts_status ts_ragged_copy_add(ts_ragged_copy *copy, const ts_node *node, const ts_ragged **opened, ts_error *error)
{
    ts_copy_source *source = ts_allocate(1, sizeof *source, error);
    if (!source || ts_buffer_append(&copy->sources, &source, sizeof(void *), error)) {
        free(source);
        return TS_FAILED;
    }
    copy->count++;
    ts_ragged *ragged = &source->ragged;
    source->carried[VALUES] = &ragged->values;
    source->carried[WEIGHTS] = &ragged->weights;
    source->carried[TIMES] = &source->times;
    source->carried[USER_IDS] = &source->user_ids;
    if (opened)
        *opened = ragged;
    if (ts_ragged_open(ragged, node, error) ||
        ts_ragged_open_sibling(&source->times, ragged, node, carried_names[TIMES], ragged->depth, error) ||
        ts_ragged_open_sibling(&source->user_ids, ragged, node, carried_names[USER_IDS], 0, error) ||
        ts_copied_ids_add(&copy->ids, node, error))
        return TS_FAILED;
    source->names_items = ts_node_has(node, "item_names");
    return ts_node_walk(node, survey_member, source, error);
}

/* An input without sequences takes any depth and type, so it is set aside. If all are empty, the deepest stays. */
static void set_empty_sources_aside(ts_ragged_copy *copy)
{
    ts_copy_source **sources = copy->sources.data;
    ts_copy_source *stays = sources[0];
    bool all_empty = true;
    for (int i = 0; i < copy->count; i++) {
        all_empty = all_empty && ts_ragged_count(&sources[i]->ragged, 0) == 0;
        if (sources[i]->ragged.depth > stays->ragged.depth)
            stays = sources[i];
    }
    int kept = 0;
    for (int i = 0; i < copy->count; i++) {
        ts_copy_source *source = sources[i];
        if (all_empty ? source == stays : ts_ragged_count(&source->ragged, 0) > 0) {
            sources[i] = sources[kept];
            sources[kept++] = source;
        }
    }
    copy->count = kept;
}

static ts_status check_depths(const ts_ragged_copy *copy, ts_error *error)
{
    const ts_ragged *first = &source_at(copy, 0)->ragged;
    for (int i = 0; i < copy->count; i++) {
        const ts_ragged *ragged = &source_at(copy, i)->ragged;
        if (ragged->depth == 0)
            return ts_fail(error, "%s: has no level: none of offsets_0, lengths_0 and absolute_0", ragged->name);
        if (ragged->depth != first->depth)
            return ts_fail(error, "%s: has depth %d, but %s has depth %d; only inputs with as many levels append",
                           ragged->name, ragged->depth, first->name, first->depth);
    }
    return TS_OK;
}

static int64_t row_elements(const ts_array *array)
{
    return ts_size_product(array->shape + 1, array->rank - 1);
}

static bool fits_int64(ts_type type)
{
    return type.kind == TS_SIGNED || (type.kind == TS_UNSIGNED && type.width < 8);
}

static ts_status check_rows_match(const ts_array *array, const ts_array *model, bool *widens, ts_error *error)
{
    if (array->rank != model->rank ||
        memcmp(array->shape + 1, model->shape + 1, (size_t)(model->rank - 1) * sizeof *model->shape) != 0)
        return ts_fail(error, "%s: the shape of its rows is not that of %s", array->name, model->name);
    if (ts_array_same_type(array, model))
        return TS_OK;
    *widens = fits_int64(array->type) && fits_int64(model->type);
    if (*widens)
        return TS_OK;
    const char *name = ts_type_name(array->type);
    const bool alike = strcmp(name, ts_type_name(model->type)) == 0;
    return ts_fail(error, "%s: holds %s, but %s holds %s%s", array->name, name, model->name, ts_type_name(model->type),
                   alike ? " of another byte order or layout" : "");
}

/* Finds the input whose rows the others must match. One without rows says nothing: NumPy makes it float64. */
static ts_status find_model(ts_ragged_copy *copy, int which, const ts_array **model, ts_error *error)
{
    const ts_copy_source *lacks = NULL;
    *model = NULL;
    for (int i = 0; i < copy->count; i++) {
        const ts_copy_source *source = source_at(copy, i);
        const ts_array *array = source->carried[which];
        if (!array->storage) {
            if (ts_ragged_count(&source->ragged, which == USER_IDS ? 0 : source->ragged.depth) > 0)
                lacks = source;
        } else if (!*model || (*model)->shape[0] == 0) {
            *model = array;
        } else if (array->shape[0] > 0 && check_rows_match(array, *model, &copy->plan->widens[which], error)) {
            return TS_FAILED;
        }
    }
    if (*model && lacks)
        return ts_fail(error, "%s: has no %s to go with %s", lacks->ragged.name, carried_names[which], (*model)->name);
    return TS_OK;
}

static ts_status cut_source(ts_copy_source *source, const ts_axis *selected, unsigned forms, ts_run *run,
                            ts_error *error)
{
    ts_levels_request request = {.selected = selected, .forms = forms};
    for (int which = 0; which < USER_IDS; which++) {
        const ts_array *array = source->carried[which];
        if (!array->storage)
            continue;
        request.row_cost = ts_size_add(request.row_cost, ts_size_multiply(row_elements(array), 2 * array->type.width));
        ts_run_fit_batches(run, CHUNKS_PER_BATCH * array->chunk_bytes);
    }
    if ((selected && selected->listed && ts_ragged_preload(&source->ragged, selected->count, error)) ||
        ts_levels_open(&source->levels, &source->ragged, &request, run, error))
        return TS_FAILED;
    source->value_batches = ts_levels_batches(&source->levels, source->ragged.depth);
    source->user_batches = source->user_ids.storage ? ts_levels_batches(&source->levels, 0) : 0;
    source->batches = source->value_batches + source->user_batches + source->levels.batches;
    run->batches += source->batches;
    if (*source->left_out)
        ts_report_note(run->report, "%s: not carried over:%s", source->ragged.name, source->left_out);
    return TS_OK;
}

static int declare_carried(const ts_ragged_copy *copy, int which, const ts_array *model, bool bags, ts_output *output)
{
    /* An empty list of indices reads as integers, whatever its type in the file. */
    const bool retyped = copy->plan->widens[which] || (bags && which == VALUES);
    ts_dataset dataset = {.path = bags && which == VALUES ? "indices" : carried_names[which],
                          .type = copy->plan->widens[which] ? TS_INT64 : model->type,
                          .file_type = retyped ? 0 : ts_array_file_type(model),
                          .rank = model->rank};
    memcpy(dataset.shape, model->shape, sizeof dataset.shape);
    dataset.shape[0] = 0;
    for (int i = 0; i < copy->count; i++) {
        const ts_levels *levels = &source_at(copy, i)->levels;
        dataset.shape[0] = ts_size_add(dataset.shape[0], levels->elements[which == USER_IDS ? 0 : levels->count]);
    }
    return ts_output_stream(output, &dataset);
}

static ts_status declare_time_unit(const ts_ragged_copy *copy, ts_output *output, ts_error *error)
{
    const ts_copy_source *first = NULL;
    for (int i = 0; i < copy->count; i++) {
        const ts_copy_source *source = source_at(copy, i);
        const char *unit = source->time_unit.data;
        if (unit && !first)
            first = source;
        else if (unit && strcmp(unit, first->time_unit.data) != 0)
            return ts_fail(error, "%s: has the unit %s, but %s has %s", source->times.name, unit, first->times.name,
                           (const char *)first->time_unit.data);
    }
    if (first)
        ts_output_text(output, carried_names[TIMES], "unit", first->time_unit.data);
    return TS_OK;
}

static ts_status declare_levels(const ts_ragged_copy *copy, bool bags, ts_output *output, ts_error *error)
{
    ts_levels **parts = ts_allocate(copy->count, sizeof(void *), error);
    if (!parts)
        return TS_FAILED;
    for (int i = 0; i < copy->count; i++) {
        parts[i] = &source_at(copy, i)->levels;
        parts[i]->bags = bags;
    }
    ts_levels_declare_joined(parts, copy->count, output);
    free(parts);
    return TS_OK;
}

ts_status ts_ragged_copy_plan(ts_ragged_copy *copy, const ts_axis *selected, unsigned forms, ts_run *run,
                              ts_error *error)
{
    set_empty_sources_aside(copy);
    if (check_depths(copy, error))
        return TS_FAILED;
    run->batches = 0;
    for (int i = 0; i < copy->count; i++)
        if (cut_source(source_at(copy, i), selected, forms, run, error) ||
            ts_copied_ids_list_users(&copy->ids, &source_at(copy, i)->user_ids, selected, error))
            return TS_FAILED;

    /* Bags have no name for absolute offsets, so those make them a ragged tensor. */
    bool bags = !(forms & 1u << TS_LEVEL_ABSOLUTE);
    for (int i = 0; i < copy->count; i++)
        bags = bags && source_at(copy, i)->ragged.bags;
    for (int which = 0; which < TS_CARRIED; which++) {
        const ts_array *model;
        if (find_model(copy, which, &model, error))
            return TS_FAILED;
        copy->plan->column[which] = model ? declare_carried(copy, which, model, bags, run->output) : -1;
    }
    ts_output_kind(run->output, "", bags ? "bags" : "ragged");
    if (ts_copied_ids_declare(&copy->ids, copy->plan->column[USER_IDS] >= 0, run->output, error))
        return TS_FAILED;
    return declare_time_unit(copy, run->output, error) ? TS_FAILED : declare_levels(copy, bags, run->output, error);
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

static ts_status read_carried(const ts_ragged_copy *copy, const ts_copy_source *source, bool users, int64_t index,
                              ts_batch *batch, ts_error *error)
{
    ts_copy_in *in = batch->in;
    ts_copy_scratch *scratch = batch->scratch;
    ts_buffer *rows = &scratch->rows;
    if (ts_levels_spans(&source->levels, users ? 0 : source->ragged.depth, index, rows, error))
        return TS_FAILED;
    for (int which = 0; which < TS_CARRIED; which++) {
        const bool wanted = (which == USER_IDS) == users && copy->plan->column[which] >= 0 && rows->size > 0;
        if (wanted && gather_rows(source->carried[which], rows, &scratch->elements, &in->carried[which], error))
            return TS_FAILED;
    }
    return TS_OK;
}

ts_status ts_ragged_copy_read(const ts_ragged_copy *copy, ts_batch *batch, ts_error *error)
{
    ts_copy_in *in = batch->in;
    ts_copy_scratch *scratch = batch->scratch;
    int64_t index = batch->index;
    const ts_copy_source *source = source_at(copy, 0);
    for (int i = 1; index >= source->batches; i++) {
        index -= source->batches;
        source = source_at(copy, i);
    }
    if (index < source->value_batches)
        return read_carried(copy, source, false, index, batch, error);
    index -= source->value_batches;
    if (index < source->user_batches)
        return read_carried(copy, source, true, index, batch, error);
    return ts_levels_read(&source->levels, index - source->user_batches, &in->levels, &scratch->rows, error);
}

ts_status ts_ragged_copy_compute(const ts_copy_plan *plan, ts_batch *batch, ts_error *error)
{
    ts_copy_in *in = batch->in;
    ts_copy_scratch *scratch = batch->scratch;
    if (ts_levels_were_read(&in->levels))
        return ts_levels_compute(&in->levels, batch, error);
    for (int which = 0; which < TS_CARRIED; which++) {
        ts_buffer *rows = &in->carried[which];
        if (rows->size == 0)
            continue;
        if (ts_raw_decode(rows, plan->widens[which] ? TS_INT64 : TS_AS_STORED, &scratch->decode, error))
            return TS_FAILED;
        ts_buffer_swap(rows, &batch->out[plan->column[which]]);
    }
    return TS_OK;
}

void ts_ragged_copy_close(ts_ragged_copy *copy)
{
    ts_buffer *sources = &copy->sources;
    for (int i = 0; i < sources->size / (int64_t)sizeof(void *); i++)
        close_source(source_at(copy, i));
    ts_buffer_free(sources);
    ts_copied_ids_close(&copy->ids);
}
