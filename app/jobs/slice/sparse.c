/* Slicing COO, CSR and CSC. Entries are packed within the buffers that they were read into. */
#include "app/jobs/slice/tensor.h"

#include "core/algo/offsets.h"

#include <inttypes.h>
#include <string.h>

/* A list that does not increase leaves COO out of order, which Binsparse cannot hold. */
static ts_status settle_order(ts_slice *slice, const ts_selection *selection, bool binsparse_only, ts_error *error)
{
    ts_tensor_target *target = &slice->target;
    for (int axis = 0; target->spec.format == TS_COO && axis < target->spec.sparse_dim; axis++) {
        if (selection->axis[axis].increasing)
            continue;
        if (binsparse_only)
            return ts_fail(error,
                           "%s: Binsparse needs sorted entries, but the list for axis %d does not strictly increase, "
                           "so COO would come out unsorted; sort the list, or use " TS_PARAM(layout) " plain",
                           target->spec.name, axis);
        target->layout = target->layout == TS_BINSPARSE ? TS_PLAIN : target->layout;
        target->coalesced = target->coalesced < 0 ? -1 : 0;
    }
    slice->plan->sorted = target->layout == TS_BINSPARSE;
    slice->plan->claimed = target->spec.format == TS_COO && target->coalesced == 1;
    return TS_OK;
}

ts_status ts_slice_sparse_plan(ts_slice *slice, const ts_selection *selection, bool binsparse_only, ts_run *run,
                               ts_error *error)
{
    ts_tensor_spec *spec = &slice->target.spec;
    const bool coo = spec->format == TS_COO;
    if (settle_order(slice, selection, binsparse_only, error))
        return error->status;
    slice->plan->block_axis = ts_entry_axes(spec);
    const int64_t scalars =
        ts_size_product(spec->shape + slice->plan->block_axis, spec->rank - slice->plan->block_axis);
    ts_entries_request request = {.cost = ts_size_multiply(scalars, spec->value_type.width),
                                  .values = true,
                                  .whole_rows = slice->plan->sorted,
                                  .overlaps = (slice->plan->sorted && coo) || slice->plan->claimed};
    for (int axis = 0; axis < slice->plan->block_axis; axis++) {
        if (!coo && axis != ts_inner_axis(spec))
            continue;
        if (selection->axis[axis].listed)
            spec->index_type[axis] = ts_type_holding(spec->index_type[axis], spec->shape[axis] - 1);
        request.cost = ts_size_add(request.cost, spec->index_type[axis].width);
    }
    if (ts_entries_open(&slice->entries, &slice->plan->entries, &slice->tensor, selection, &request, slice->lists, run,
                        error))
        return error->status;
    spec->nnz = slice->entries.most;
    slice->target.exact = slice->entries.exact;
    return TS_OK;
}

/* Ranges and increasing lists keep COO in order, so it is enough that the input is. */
static ts_status check_sorted(const ts_slice_plan *slice, ts_batch *batch, ts_error *error)
{
    const ts_entries_plan *plan = &slice->entries;
    const ts_entries_in *in = batch->in;
    ts_integers keys[TS_MAX_RANK] = {{0}};
    for (int key = 0; key < plan->axes; key++) {
        const int axis = plan->spec.order[key];
        keys[key] = (ts_integers){in->index[axis].data, ts_entries_header_of(in)->entries, plan->working[axis].width};
    }
    const int64_t entry = ts_first_unsorted(keys, plan->axes);
    ((ts_slice_totals *)batch->totals)->unsorted = entry >= 0;
    if (entry < 0 || !slice->sorted)
        return TS_OK;
    bool same = true;
    for (int key = 0; key < plan->axes; key++)
        same = same && ts_integers_at(keys[key], entry) == ts_integers_at(keys[key], entry - 1);
    return ts_fail(
        error, "%s: entry %" PRId64 " %s, but Binsparse needs sorted, unique entries; use " TS_PARAM(layout) " plain",
        plan->spec.index_name, ts_entries_position(in, entry),
        same ? "is a duplicate of the one before it" : "comes before the one before it, so COO is unsorted");
}

static ts_status sort_rows(const ts_entries_plan *plan, ts_entry_arrays *kept, const ts_entries_in *in,
                           ts_reorder_scratch *scratch, ts_error *error)
{
    int64_t duplicate;
    if (ts_sort_rows(kept, 0, &duplicate, scratch, error))
        return TS_FAILED;
    if (duplicate < 0)
        return TS_OK;
    const int64_t row = ts_offsets_find((ts_offsets){kept->offsets, kept->rows}, duplicate);
    const int64_t place = ts_integers_at((ts_integers){kept->array[0]->data, 0, (int)kept->width[0]}, duplicate);
    ts_error_set(error, TS_FAILED, "%s: has duplicate entries at (", plan->spec.index_name);
    for (int axis = 0; axis < plan->axes; axis++)
        ts_error_append(error, "%s%" PRId64, axis > 0 ? ", " : "",
                        ts_entries_stores(plan, axis) ? ts_axis_at(&plan->selection.axis[axis], place)
                                                      : ts_entries_row_coordinate(plan, in, axis, row));
    return ts_error_append(error,
                           "), but Binsparse needs unique entries; sum them first, or use another " TS_PARAM(layout));
}

/* Leaves the kept entries' places on each stored axis, then their values, in the batch's output columns. */
static ts_status pack_entries(const ts_slice_plan *plan, const ts_filter *filter, ts_batch *batch,
                              ts_entry_arrays *kept, ts_error *error)
{
    ts_entries_in *in = batch->in;
    ts_entries_scratch *scratch = batch->scratch;
    const ts_tensor_columns *columns = &plan->columns;
    for (int axis = 0; axis < plan->entries.axes; axis++) {
        if (!ts_entries_stores(&plan->entries, axis))
            continue;
        ts_buffer *places = &batch->out[columns->index[axis]];
        ts_buffer_swap(places, &in->index[axis]);
        ts_filter_pack_places(filter, &plan->entries.selection.axis[axis], places->data, places->data,
                              plan->entries.working[axis].width);
        places->size = filter->kept * plan->entries.working[axis].width;
        if (ts_convert_buffer(places, columns->index_type[axis], plan->entries.working[axis], error))
            return TS_FAILED;
        kept->array[kept->arrays] = places;
        kept->width[kept->arrays++] = columns->index_type[axis].width;
    }
    ts_filter_offsets(filter, kept->offsets, kept->rows + 1);

    const ts_axes block = ts_slice_block_axes(plan);
    const int64_t width = plan->entries.spec.value_type.width;
    ts_buffer *values = &batch->out[columns->values];
    if (ts_raw_decode(&in->values, TS_AS_STORED, &scratch->decode, error))
        return TS_FAILED;
    ts_buffer_swap(values, &in->values);
    ts_filter_pack(filter, values->data, values->data, ts_size_multiply(ts_axes_length(block), width));
    values->size = filter->kept * ts_axes_length(block) * width;
    kept->array[kept->arrays] = values;
    kept->width[kept->arrays++] = ts_size_multiply(ts_axes_selected(block), width);
    return ts_slice_dense(values, filter->kept, block, width, &scratch->decode, error);
}

/* A row's pointer is written by the batch that ends it, and a leading 0 by the one that begins its matrix. */
static ts_status write_pointers(const ts_slice_plan *plan, const ts_entry_arrays *kept, ts_batch *batch,
                                ts_error *error)
{
    const ts_entries_header *header = ts_entries_header_of(batch->in);
    const bool restart = plan->columns.pointers_restart;
    const int64_t period =
        restart ? plan->entries.selection.axis[ts_compressed_axis(&plan->entries.spec)].count : INT64_MAX;
    ts_buffer *out = &batch->out[plan->columns.pointers];
    ts_rebase *rebase = &batch->rebase[plan->columns.pointers];
    if (kept->rows == 0) {
        if (ts_buffer_resize(out, restart ? plan->entries.selection.axis[0].count : 1, sizeof(int64_t), error))
            return TS_FAILED;
        memset(out->data, 0, (size_t)out->size);
        return TS_OK;
    }
    if (ts_buffer_resize(out, kept->rows + kept->rows / period + 1, sizeof(int64_t), error))
        return TS_FAILED;
    const int64_t ended = kept->rows - header->open_ended;
    int64_t *pointers = out->data;
    int64_t written = 0;
    int64_t base = 0;
    for (int64_t row = 0, stop; row < kept->rows; row = stop) {
        const int64_t within = (header->first_row + row) % period;
        if (within == 0 && (row > 0 || !header->continues)) {
            pointers[written++] = 0;
            base = kept->offsets[row];
            rebase->restarts = true;
        }
        stop = row + ts_min(period - within, kept->rows - row);
        for (int64_t i = row; i < ts_min(stop, ended); i++)
            pointers[written++] = kept->offsets[i + 1] - base;
        if (!rebase->restarts)
            rebase->rebased = written;
    }
    rebase->advance = kept->count - base;
    out->size = written * (int64_t)sizeof *pointers;
    return TS_OK;
}

ts_status ts_slice_sparse_compute(const ts_slice_plan *plan, ts_batch *batch, ts_error *error)
{
    const bool coo = plan->entries.spec.format == TS_COO;
    ts_entries_in *in = batch->in;
    ts_entries_scratch *scratch = batch->scratch;
    ts_filter filter;
    if (ts_entries_filter(&plan->entries, in, scratch, &filter, error) ||
        (plan->entries.overlaps && check_sorted(plan, batch, error)))
        return TS_FAILED;
    const ts_buffer *offsets = &in->offsets;
    ts_entry_arrays kept = {.count = filter.kept,
                            .offsets = coo ? NULL : offsets->data,
                            .rows = offsets->size / (int64_t)sizeof(int64_t) - 1};
    if (pack_entries(plan, &filter, batch, &kept, error))
        return TS_FAILED;
    for (int axis = 0; axis < plan->entries.axes; axis++) {
        const ts_axis *selected = &plan->entries.selection.axis[axis];
        if (selected->repeats > 1 && ts_repeat_entries(&kept, coo ? axis : 0, selected, &scratch->reorder, error))
            return TS_FAILED;
    }
    if (coo)
        return TS_OK;
    if (plan->sorted && sort_rows(&plan->entries, &kept, in, &scratch->reorder, error))
        return TS_FAILED;
    return write_pointers(plan, &kept, batch, error);
}
