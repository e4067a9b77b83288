#include "app/jobs/ragged/copy.h"

#include <stdlib.h>
#include <string.h>

/* An input without sequences takes any depth and type, so it is set aside. */
ts_status ts_ragged_copy_add(ts_ragged_copy *copy, const ts_node *node, const ts_ragged **opened, ts_error *error)
{
    if (!copy->sources && !(copy->sources = ts_allocate(1, sizeof *copy->sources, error)))
        return TS_FAILED;
    ts_copy_source *source = ts_allocate(1, sizeof *source, error);
    if (!source || ts_copy_source_open(source, node, error) || ts_copied_ids_add(&copy->ids, node, error)) {
        ts_copy_source_free(source);
        return TS_FAILED;
    }
    if (opened)
        *opened = &source->ragged;
    if (ts_ragged_count(&source->ragged, 0) > 0)
        return ts_copy_sources_add(copy->sources, source, error);
    const bool deepest = !copy->empty || source->ragged.depth > copy->empty->ragged.depth;
    ts_copy_source_free(deepest ? copy->empty : source);
    copy->empty = deepest ? source : copy->empty;
    return TS_OK;
}

/* What the inputs so far have of one carried dataset. */
typedef struct {
    const ts_array *model;     /* whose rows the others must match */
    char lacking[TS_MAX_NAME]; /* an input that has rows, but not this dataset */
    int64_t rows;
    bool any_signed, any_uint64;
} carried_total;

/* What is learnt from one input after another. Those that it points into are held to the end. */
typedef struct {
    const ts_copy_source *first;
    const ts_copy_source *timed; /* the first whose times have a unit */
    carried_total carried[TS_CARRIED];
    bool bags;
    bool points_to_latest;
} survey;

static ts_status check_depth(const ts_ragged *ragged, const ts_ragged *first, ts_error *error)
{
    if (ragged->depth == 0)
        return ts_fail(error, "%s: has no level: none of offsets_0, lengths_0 and absolute_0", ragged->name);
    if (ragged->depth != first->depth)
        return ts_fail(error, "%s: has depth %d, but %s has depth %d; only inputs with as many levels append",
                       ragged->name, ragged->depth, first->name, first->depth);
    return TS_OK;
}

static ts_status check_rows_match(const ts_array *array, const ts_array *model, bool *widens, ts_error *error)
{
    if (array->rank != model->rank ||
        memcmp(array->shape + 1, model->shape + 1, (size_t)(model->rank - 1) * sizeof *model->shape) != 0)
        return ts_fail(error, "%s: the shape of its rows is not that of %s", array->name, model->name);
    if (ts_array_same_type(array, model))
        return TS_OK;
    *widens = ts_type_is_integer(array->type) && ts_type_is_integer(model->type);
    if (*widens)
        return TS_OK;
    const char *name = ts_type_name(array->type);
    const bool alike = strcmp(name, ts_type_name(model->type)) == 0;
    return ts_fail(error, "%s: holds %s, but %s holds %s%s", array->name, name, model->name, ts_type_name(model->type),
                   alike ? " of another byte order or layout" : "");
}

/* A dataset without rows says nothing of its type: NumPy makes it float64. */
static ts_status survey_carried(survey *self, const ts_copy_source *source, int which, bool *widens, ts_error *error)
{
    carried_total *total = &self->carried[which];
    const ts_array *array = source->carried[which];
    const int depth = which == TS_USER_IDS ? 0 : source->ragged.depth;
    total->rows = ts_size_add(total->rows, source->levels.elements[depth]);
    if (!array->storage) {
        if (ts_ragged_count(&source->ragged, depth) > 0)
            memcpy(total->lacking, source->ragged.name, sizeof total->lacking);
    } else if (!total->model || (total->model->shape[0] == 0 && array->shape[0] > 0)) {
        total->model = array;
        self->points_to_latest = true;
    } else if (array->shape[0] > 0 && check_rows_match(array, total->model, widens, error)) {
        return TS_FAILED;
    }
    total->any_signed |= array->count > 0 && array->type.kind == TS_SIGNED;
    total->any_uint64 |= array->count > 0 && array->type.kind == TS_UNSIGNED && array->type.width == 8;
    if (total->model && *total->lacking)
        return ts_fail(error, "%s: has no %s to go with %s", total->lacking, ts_carried_name(which),
                       total->model->name);
    return TS_OK;
}

static ts_status survey_time_unit(survey *self, const ts_copy_source *source, ts_error *error)
{
    const char *unit = source->time_unit.data;
    if (unit && !self->timed) {
        self->timed = source;
        self->points_to_latest = true;
    }
    if (unit && strcmp(unit, self->timed->time_unit.data) != 0)
        return ts_fail(error, "%s: has the unit %s, but %s has %s", source->times.name, unit, self->timed->times.name,
                       (const char *)self->timed->time_unit.data);
    return TS_OK;
}

static ts_status plan_input(ts_ragged_copy *copy, survey *self, int i, const ts_axis *selected, ts_run *run,
                            ts_error *error)
{
    ts_copy_source *source = ts_copy_sources_hold(copy->sources, i, error);
    if (!source)
        return TS_FAILED;
    self->first = i == 0 ? source : self->first;
    self->points_to_latest = i == 0;
    self->bags = self->bags && source->ragged.bags;
    if (check_depth(&source->ragged, &self->first->ragged, error) ||
        ts_copy_source_cut(source, selected, copy->sources->forms, run, error) ||
        ts_copied_ids_list_users(&copy->ids, &source->user_ids, selected, error) ||
        survey_time_unit(self, source, error))
        return TS_FAILED;
    for (int which = 0; which < TS_CARRIED; which++)
        if (survey_carried(self, source, which, &copy->plan->widens[which], error))
            return TS_FAILED;
    ts_levels_add(&copy->levels, &source->levels);
    ts_copy_input *input = ts_copy_input_at(copy->sources, i);
    input->first_batch = run->batches;
    input->batches = source->batches;
    input->batch_bytes = run->batch_bytes;
    run->batches += source->batches;
    if (*source->left_out)
        ts_report_note(run->report, "%s: not carried over:%s", source->ragged.name, source->left_out);
    if (!self->points_to_latest)
        ts_copy_sources_release(copy->sources, i);
    return TS_OK;
}

static int declare_carried(ts_ragged_copy *copy, const survey *found, int which, ts_output *output)
{
    const carried_total *total = &found->carried[which];
    const bool widens = copy->plan->widens[which];
    const bool indices = found->bags && which == TS_VALUES;
    const ts_type wide = {total->any_uint64 && !total->any_signed ? TS_UNSIGNED : TS_SIGNED, 8, false};
    copy->made_signed[which] = widens && total->any_signed;
    /* An empty list of indices reads as integers, whatever its type in the file. */
    ts_dataset dataset = {.path = indices ? "indices" : ts_carried_name(which),
                          .type = widens ? wide : total->model->type,
                          .file_type = widens || indices ? 0 : ts_array_file_type(total->model),
                          .rank = total->model->rank};
    memcpy(dataset.shape, total->model->shape, sizeof dataset.shape);
    dataset.shape[0] = total->rows;
    return ts_output_stream(output, &dataset);
}

static ts_status declare(ts_ragged_copy *copy, const survey *found, ts_output *output, ts_error *error)
{
    for (int which = 0; which < TS_CARRIED; which++)
        copy->plan->column[which] = found->carried[which].model ? declare_carried(copy, found, which, output) : -1;
    ts_output_kind(output, "", found->bags ? "bags" : "ragged");
    if (found->timed)
        ts_output_text(output, ts_carried_name(TS_TIMES), "unit", found->timed->time_unit.data);
    ts_levels_declare_total(&copy->levels, found->bags, output);
    return ts_copied_ids_declare(&copy->ids, copy->plan->column[TS_USER_IDS] >= 0, output, error);
}

ts_status ts_ragged_copy_plan(ts_ragged_copy *copy, const ts_axis *selected, unsigned forms, ts_run *run,
                              ts_error *error)
{
    ts_copy_sources *sources = copy->sources;
    if (sources->count == 0) {
        ts_copy_source *empty = copy->empty;
        copy->empty = NULL;
        if (ts_copy_sources_add(sources, empty, error))
            return TS_FAILED;
    }
    run->batches = 0;
    sources->run = *run;
    sources->forms = forms;
    /* Bags have no name for absolute offsets, so those make them a ragged tensor. */
    survey found = {.bags = !(forms & 1u << TS_LEVEL_ABSOLUTE)};
    for (int i = 0; i < sources->count; i++)
        if (plan_input(copy, &found, i, selected, run, error))
            return TS_FAILED;
    if (declare(copy, &found, run->output, error))
        return TS_FAILED;
    for (int i = 0; i < sources->count; i++)
        if (ts_copy_input_at(sources, i)->source)
            ts_levels_join(&ts_copy_input_at(sources, i)->source->levels, &copy->levels, i > 0);
    sources->levels = &copy->levels;
    return TS_OK;
}

ts_status ts_ragged_copy_read(const ts_ragged_copy *copy, ts_batch *batch, ts_error *error)
{
    const int i = ts_copy_sources_find(copy->sources, batch->index);
    const ts_copy_source *source = ts_copy_sources_hold(copy->sources, i, error);
    if (!source)
        return TS_FAILED;
    const int64_t index = batch->index - ts_copy_input_at(copy->sources, i)->first_batch;
    const ts_status status = ts_copy_source_read(source, index, copy->made_signed, batch->in, batch->scratch, error);
    ts_copy_sources_release(copy->sources, i);
    return status;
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
    if (copy->sources)
        ts_copy_sources_close(copy->sources);
    free(copy->sources);
    ts_copy_source_free(copy->empty);
    ts_copied_ids_close(&copy->ids);
}
