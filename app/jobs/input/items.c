#include "app/jobs/input/items.h"

#include "app/jobs/input/annotations.h"
#include "io/tensor/item_axis.h"
#include "io/tree/tree_file.h"

#include <inttypes.h>
#include <stdio.h>

enum { ITEM_COST = 32 }; /* an item, its position, and at worst a span of its own */

#define ITEMS_KIND "a list of items, a ragged tensor or a sparse tensor"

static bool holds_items(const ts_node *node)
{
    return ts_is_ragged(node) || ts_is_sparse_tensor(node) || ts_is_list(node);
}

static ts_status open_selection(ts_items *items, const ts_items_request *request, int rank, const int64_t *shape,
                                ts_run *run, ts_error *error)
{
    static const ts_selection_options everything;
    return ts_selection_open(&items->selection, run->inputs, request->selection ? request->selection : &everything,
                             rank, shape, TS_LISTS_FILTER, &items->lists, error);
}

static ts_axes axes_of(const ts_items *items)
{
    return (ts_axes){items->selection.axis, items->selection.rank};
}

static ts_status plan_list(ts_items *items, ts_items_plan *plan, const ts_items_request *request, ts_run *run,
                           ts_error *error)
{
    const ts_list *list = &items->list;
    plan->kind = TS_ITEMS_LIST;
    snprintf(plan->name, sizeof plan->name, "%s", list->name);
    if (ts_list_check_integers(list, error) || open_selection(items, request, list->rank ? list->rank : 1,
                                                              list->rank ? list->shape : &list->count, run, error))
        return error->status;
    ts_run_narrow(run, items->selection.axis);
    items->count = ts_axes_selected(axes_of(items));
    items->batching = ts_batch_evenly(items->count, request->cost + ITEM_COST, run->batch_bytes);
    run->batches = items->batching.batches;
    return TS_OK;
}

static ts_status plan_ragged(ts_items *items, ts_items_plan *plan, const ts_items_request *request, ts_run *run,
                             ts_error *error)
{
    const ts_ragged *ragged = &items->ragged;
    const ts_array *values = &ragged->values;
    plan->kind = TS_ITEMS_RAGGED;
    snprintf(plan->name, sizeof plan->name, "%s", values->name);
    if (ts_ragged_check_ids(&items->ragged, "item", error))
        return TS_FAILED;
    if (open_selection(items, request, 1, &(int64_t){ts_ragged_count(ragged, 0)}, run, error))
        return error->status;
    ts_run_narrow(run, items->selection.axis);
    const ts_levels_request levels = {.selected = items->selection.axis, .row_cost = request->cost + ITEM_COST};
    if (ts_levels_open(&items->levels, ragged, &levels, run, error))
        return TS_FAILED;
    items->count = items->levels.elements[ragged->depth];
    run->batches = ts_levels_batches(&items->levels, ragged->depth) + items->levels.batches;
    return TS_OK;
}

/* `numbered` is cleared if the axis that is asked for is not the one that the file's item numbering is about. */
static ts_status choose_item_axis(const ts_tensor *tensor, const int64_t *asked, int *axis, bool *numbered,
                                  ts_error *error)
{
    const ts_tensor_spec *spec = &tensor->spec;
    ts_item_axis stated;
    if (ts_item_axis_read(tensor, &stated, error))
        return TS_FAILED;
    const int64_t counted = !asked ? stated.axis : *asked < 0 ? *asked + spec->rank : *asked;
    if (asked && (counted < 0 || counted >= ts_entry_axes(spec)))
        return ts_invalid(error,
                          TS_PARAM(item_axis) " is %" PRId64 ", but the entries of %s have coordinates on axes 0..%d",
                          *asked, spec->name, ts_entry_axes(spec) - 1);
    if (stated.state == TS_ITEMS_IN_DOUBT && !asked)
        return ts_fail(error,
                       "%s: is a slice that does not say which axis holds its items; give " TS_PARAM(
                           item_axis) " 1 if it comes from counts by time, and 2 for the last axis",
                       spec->name);
    if (stated.state == TS_ITEMS_RENUMBERED && counted == stated.axis)
        return ts_fail(error,
                       "%s: its coordinates on axis %d are no longer item ids, because a slice renumbered them; "
                       "use the whole tensor, in which `sample` can select items itself",
                       spec->name, stated.axis);
    *axis = (int)counted;
    *numbered = stated.state != TS_ITEMS_ON_AXIS || counted == stated.axis;
    return TS_OK;
}

static ts_status plan_sparse(ts_items *items, ts_items_plan *plan, const ts_items_request *request, ts_run *run,
                             ts_error *error)
{
    const ts_tensor_spec *spec = &items->tensor.spec;
    const int axes = ts_entry_axes(spec);
    bool numbered;
    if (choose_item_axis(&items->tensor, request->item_axis, &plan->item_axis, &numbered, error))
        return error->status;
    if (!numbered)
        items->ids.numbering = (ts_numbering){0};
    plan->kind = TS_ITEMS_SPARSE;
    plan->axes = axes;
    snprintf(plan->name, sizeof plan->name, "%s", spec->index_name);
    const ts_entries_request entries = {.cost = request->cost + ITEM_COST + axes * (int64_t)sizeof(int64_t)};
    if (open_selection(items, request, spec->rank, spec->shape, run, error))
        return error->status;
    ts_entries_narrow(spec, &items->selection, run);
    if (ts_entries_open(&items->entries, &plan->entries, &items->tensor, &items->selection, &entries, &items->lists,
                        run, error))
        return error->status;
    items->count = items->entries.most;
    items->bounded = !items->entries.exact;
    return TS_OK;
}

static ts_status open_node(ts_items *items, ts_items_plan *plan, const ts_node *node, const ts_items_request *given,
                           ts_run *run, ts_error *error)
{
    ts_selection_options selection = given->selection ? *given->selection : (ts_selection_options){0};
    ts_items_request numbered = *given;
    const ts_items_request *request = &numbered;
    numbered.selection = &selection;
    if (ts_number_named_axes(&selection, node, error))
        return error->status;
    items->tensor.assumed = request->assumed;
    if (request->tree_ids && ts_ids_open(&items->ids, node, "item", error))
        return TS_FAILED;
    if (ts_is_sparse_tensor(node))
        return ts_tensor_open(&items->tensor, node, error) ? TS_FAILED : plan_sparse(items, plan, request, run, error);
    if (ts_is_ragged(node))
        return ts_ragged_open(&items->ragged, node, error) ? TS_FAILED : plan_ragged(items, plan, request, run, error);
    return ts_list_open_node(&items->list, node, NULL, error) ? TS_FAILED : plan_list(items, plan, request, run, error);
}

/* Each rank that reads takes the tree's names itself. */
static ts_status open_list(ts_items *items, const ts_items_request *request, ts_inputs *inputs, ts_error *error)
{
    ts_ids known = {0};
    const bool failed = (request->tree && ts_tree_ids_open(&known, inputs, request->tree, error)) ||
                        ts_list_open_items(&items->list, inputs, request->input, &known, error);
    ts_ids_close(&known);
    if (failed)
        return error->status;
    const ts_selection_options *selection = request->selection;
    if (items->list.numbers_rows &&
        !(selection && (selection->select || selection->axes.count + selection->take.count > 0)))
        return ts_fail(
            error,
            "%s: its first column seems to number the rows; remove it, or if it holds items too, put all on one line",
            items->list.name);
    return TS_OK;
}

ts_status ts_items_open(ts_items *items, ts_items_plan *plan, const ts_items_request *request, ts_run *run,
                        ts_error *error)
{
    const char *input = request->input;
    items->plan = plan;
    ts_node node = {0};
    const bool failed =
        ts_input_means_hdf5(input) || ts_is_sparse_file(input)
            ? ts_node_find(&node, run->inputs, input, holds_items, ITEMS_KIND, error) ||
                  open_node(items, plan, &node, request, run, error)
            : open_list(items, request, run->inputs, error) || plan_list(items, plan, request, run, error);
    ts_node_close(&node);
    if (failed)
        return error->status;
    if (request->item_axis && plan->kind != TS_ITEMS_SPARSE)
        return ts_invalid(error, TS_PARAM(item_axis) " is for a sparse tensor, but the values of %s are the items",
                          plan->name);
    return request->tree_ids ? ts_ids_match(&items->ids, request->tree_ids, error) : TS_OK;
}

void ts_items_declare(ts_items *items, ts_output *output)
{
    if (items->plan->kind == TS_ITEMS_RAGGED)
        ts_levels_declare(&items->levels, output);
}

void ts_items_prepare(ts_items *items, ts_items_plan *plan, const ts_run *run)
{
    if (plan->kind == TS_ITEMS_SPARSE)
        ts_entries_prepare(&plan->entries, &items->lists, run);
    ts_selection_attach(&items->selection, &items->lists);
}

void ts_items_close(ts_items *items)
{
    ts_entries_close(&items->entries);
    ts_tensor_close(&items->tensor);
    ts_levels_close(&items->levels);
    ts_ragged_close(&items->ragged);
    ts_list_close(&items->list);
    ts_ids_close(&items->ids);
}

static ts_status list_spans(const ts_items *items, int64_t index, ts_buffer *spans, ts_error *error)
{
    for (ts_span wanted = ts_even_batch(items->batching, index); wanted.count > 0;) {
        const ts_span run = ts_axes_run(axes_of(items), wanted);
        if (ts_spans_add(spans, run, error))
            return TS_FAILED;
        wanted = (ts_span){wanted.first + run.count, wanted.count - run.count};
    }
    return TS_OK;
}

static int64_t span_count(const ts_buffer *spans)
{
    return spans->size / (int64_t)sizeof(ts_span);
}

ts_status ts_items_read(const ts_items *items, ts_batch *batch, ts_items_scratch *scratch, ts_error *error)
{
    ts_items_in *in = batch->in;
    ts_buffer *spans = &in->spans, *raw = &in->items;
    if (items->plan->kind == TS_ITEMS_SPARSE)
        return ts_entries_read(&items->entries, batch->index, &in->entries, &scratch->entries, error);
    if (items->plan->kind == TS_ITEMS_LIST) {
        if (list_spans(items, batch->index, spans, error))
            return TS_FAILED;
        return ts_list_gather(&items->list, spans->data, span_count(spans), raw, error);
    }
    const int depth = items->ragged.depth;
    const int64_t own = ts_levels_batches(&items->levels, depth);
    if (batch->index >= own)
        return ts_levels_read(&items->levels, batch->index - own, &in->levels, &scratch->positions, error);
    if (ts_levels_spans(&items->levels, depth, batch->index, spans, error))
        return TS_FAILED;
    return ts_array_gather(&items->ragged.values, spans->data, span_count(spans), raw, error);
}

static ts_status unpack_entries(const ts_items_plan *plan, ts_items_in *in, ts_items_scratch *scratch,
                                ts_item_batch *found, ts_error *error)
{
    ts_buffer *items = &scratch->items;
    ts_selected_entries kept;
    if (ts_entries_select(&plan->entries, &in->entries, &scratch->entries, &kept, error) ||
        ts_buffer_resize(items, kept.count, sizeof(int64_t), error))
        return TS_FAILED;
    const ts_integers chosen = kept.coordinate[plan->item_axis];
    if (kept.count > 0)
        ts_convert(items->data, TS_INT64, chosen.data, ts_type_signed(chosen.width), kept.count);
    *found = (ts_item_batch){kept.count, items->data, kept.positions};
    for (int axis = 0; axis < plan->axes; axis++)
        found->coordinate[axis] = kept.coordinate[axis];
    return TS_OK;
}

static ts_status unpack_spans(ts_items_in *in, ts_items_scratch *scratch, ts_item_batch *found, ts_error *error)
{
    ts_buffer *items = &in->items, *positions = &scratch->positions;
    if (ts_raw_decode(items, TS_INT64, &scratch->items, error) || ts_buffer_resize(positions, items->size, 1, error))
        return TS_FAILED;
    const ts_span *spans = in->spans.data;
    int64_t *position = positions->data;
    for (int64_t i = 0; i < span_count(&in->spans); i++)
        for (int64_t at = spans[i].first, end = at + spans[i].count; at < end; at++)
            *position++ = at;
    *found = (ts_item_batch){items->size / (int64_t)sizeof(int64_t), items->data, positions->data};
    return TS_OK;
}

ts_status ts_items_unpack(const ts_items_plan *plan, ts_batch *batch, ts_items_scratch *scratch, ts_item_batch *found,
                          ts_error *error)
{
    ts_items_in *in = batch->in;
    if (plan->kind == TS_ITEMS_SPARSE)
        return unpack_entries(plan, in, scratch, found, error);
    if (!ts_levels_were_read(&in->levels))
        return unpack_spans(in, scratch, found, error);
    *found = (ts_item_batch){0};
    return ts_levels_compute(&in->levels, batch, error);
}

ts_status ts_items_rows(const ts_items_plan *plan, const ts_item_batch *found, const ts_tree *tree, ts_buffer *rows,
                        ts_error *error)
{
    if (ts_buffer_resize(rows, found->count, sizeof(int32_t), error))
        return TS_FAILED;
    const int64_t stray = ts_tree_rows(tree, found->items, found->count, rows->data);
    return stray < 0 ? TS_OK
                     : ts_tree_refuse_item(tree, plan->name, found->positions[stray], found->items[stray], error);
}
