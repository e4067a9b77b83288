/* Finding the selected entries of a batch that has been read. */
#include "app/jobs/input/entries.h"

int64_t ts_entries_position(const ts_entries_in *in, int64_t entry)
{
    const ts_span *span = in->spans.data;
    for (; entry >= span->count; span++)
        entry -= span->count;
    return span->first + entry;
}

int64_t ts_entries_row_coordinate(const ts_entries_plan *plan, const ts_entries_in *in, int axis, int64_t row)
{
    const int compressed = ts_compressed_axis(&plan->spec);
    const int64_t period = plan->selection.axis[compressed].count;
    row += ts_entries_header_of(in)->first_row;
    return ts_axis_at(&plan->selection.axis[axis], axis == compressed ? row % period : row / period);
}

ts_status ts_entries_filter(const ts_entries_plan *plan, ts_entries_in *in, ts_entries_scratch *scratch,
                            ts_filter *filter, ts_error *error)
{
    if (ts_filter_start(filter, plan->isa, ts_entries_header_of(in)->entries, &scratch->filter, error))
        return TS_FAILED;
    for (int axis = 0; axis < plan->axes; axis++) {
        if (!ts_entries_stores(plan, axis))
            continue;
        if (ts_raw_decode(&in->index[axis], plan->working[axis], &scratch->decode, error))
            return TS_FAILED;
        const ts_integers coordinates = {in->index[axis].data, filter->count, plan->working[axis].width};
        const int64_t outside =
            ts_filter_mark(filter, &plan->selection.axis[axis], coordinates.data, coordinates.width);
        if (outside >= 0)
            return ts_tensor_refuse_coordinate(&plan->spec, axis, ts_entries_position(in, outside),
                                               ts_integers_at(coordinates, outside), error);
    }
    if (ts_entries_header_of(in)->overlaps)
        ts_filter_drop(filter, 0);
    ts_filter_count(filter);
    return TS_OK;
}

static ts_status list_positions(ts_entries_in *in, const ts_filter *filter, ts_error *error)
{
    ts_buffer *positions = &in->positions;
    if (ts_buffer_resize(positions, filter->count, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *position = positions->data;
    const ts_span *span = in->spans.data;
    for (int64_t done = 0; done < filter->count; done += span++->count)
        for (int64_t i = 0; i < span->count; i++)
            position[done + i] = span->first + i;
    ts_filter_pack(filter, position, position, sizeof *position);
    return TS_OK;
}

static ts_status spell_out_rows(const ts_entries_plan *plan, ts_entries_in *in, int axis, int64_t kept, ts_error *error)
{
    if (ts_buffer_resize(&in->index[axis], kept, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *coordinates = in->index[axis].data;
    const int64_t *offsets = in->offsets.data;
    for (int64_t row = 0, entry = 0; entry < kept; row++) {
        const int64_t coordinate = ts_entries_row_coordinate(plan, in, axis, row);
        for (; entry < offsets[row + 1]; entry++)
            coordinates[entry] = coordinate;
    }
    return TS_OK;
}

ts_status ts_entries_select(const ts_entries_plan *plan, ts_entries_in *in, ts_entries_scratch *scratch,
                            ts_selected_entries *kept, ts_error *error)
{
    ts_filter filter;
    if (ts_entries_filter(plan, in, scratch, &filter, error) || list_positions(in, &filter, error))
        return TS_FAILED;
    ts_buffer *offsets = &in->offsets;
    ts_filter_offsets(&filter, offsets->data, offsets->size / (int64_t)sizeof(int64_t));
    kept->count = filter.kept;
    kept->positions = in->positions.data;
    for (int axis = 0; axis < plan->axes; axis++) {
        const bool stored = ts_entries_stores(plan, axis);
        const int width = stored ? plan->working[axis].width : (int)sizeof(int64_t);
        if (stored)
            ts_filter_pack(&filter, in->index[axis].data, in->index[axis].data, width);
        else if (spell_out_rows(plan, in, axis, filter.kept, error))
            return TS_FAILED;
        kept->coordinate[axis] = (ts_integers){in->index[axis].data, filter.kept, width};
    }
    return TS_OK;
}
