/* Finding the selected entries of a batch that has been read. */
#include "app/jobs/input/entries.h"

int64_t ts_entries_position(const ts_batch *batch, int64_t entry)
{
    const ts_span *span = batch->in[TS_IN_SPANS].data;
    for (; entry >= span->count; span++)
        entry -= span->count;
    return span->first + entry;
}

int64_t ts_entries_row_coordinate(const ts_entries_plan *plan, const ts_batch *batch, int axis, int64_t row)
{
    const int compressed = ts_compressed_axis(&plan->spec);
    const int64_t period = plan->selection.axis[compressed].count;
    row += batch->note[TS_NOTE_FIRST_ROW];
    return ts_axis_at(&plan->selection.axis[axis], axis == compressed ? row % period : row / period);
}

ts_status ts_entries_filter(const ts_entries_plan *plan, ts_batch *batch, ts_filter *sieve, ts_error *error)
{
    if (ts_filter_start(sieve, plan->isa, batch->note[TS_NOTE_ENTRIES], &batch->scratch[0], error))
        return TS_FAILED;
    for (int axis = 0; axis < plan->axes; axis++) {
        if (!ts_entries_stores(plan, axis))
            continue;
        if (ts_raw_decode(&batch->in[axis], plan->working[axis], &batch->scratch[1], error))
            return TS_FAILED;
        const ts_integers coordinates = {batch->in[axis].data, sieve->count, plan->working[axis].width};
        const int64_t outside = ts_filter_mark(sieve, &plan->selection.axis[axis], coordinates.data, coordinates.width);
        if (outside >= 0)
            return ts_tensor_refuse_coordinate(&plan->spec, axis, ts_entries_position(batch, outside),
                                               ts_integers_at(coordinates, outside), error);
    }
    if (plan->overlaps && batch->index > 0)
        ts_filter_drop(sieve, 0);
    ts_filter_count(sieve);
    return TS_OK;
}

static ts_status list_positions(ts_batch *batch, const ts_filter *sieve, ts_error *error)
{
    ts_buffer *positions = &batch->in[TS_IN_POSITIONS];
    if (ts_buffer_resize(positions, sieve->count, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *position = positions->data;
    const ts_span *span = batch->in[TS_IN_SPANS].data;
    for (int64_t done = 0; done < sieve->count; done += span++->count)
        for (int64_t i = 0; i < span->count; i++)
            position[done + i] = span->first + i;
    ts_filter_pack(sieve, position, position, sizeof *position);
    return TS_OK;
}

static ts_status spell_out_rows(const ts_entries_plan *plan, ts_batch *batch, int axis, int64_t kept, ts_error *error)
{
    if (ts_buffer_resize(&batch->in[axis], kept, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *coordinates = batch->in[axis].data;
    const int64_t *offsets = batch->in[TS_IN_OFFSETS].data;
    for (int64_t row = 0, entry = 0; entry < kept; row++) {
        const int64_t coordinate = ts_entries_row_coordinate(plan, batch, axis, row);
        for (; entry < offsets[row + 1]; entry++)
            coordinates[entry] = coordinate;
    }
    return TS_OK;
}

ts_status ts_entries_select(const ts_entries_plan *plan, ts_batch *batch, ts_selected_entries *kept, ts_error *error)
{
    ts_filter sieve;
    if (ts_entries_filter(plan, batch, &sieve, error) || list_positions(batch, &sieve, error))
        return TS_FAILED;
    ts_buffer *offsets = &batch->in[TS_IN_OFFSETS];
    ts_filter_offsets(&sieve, offsets->data, offsets->size / (int64_t)sizeof(int64_t));
    kept->count = sieve.kept;
    kept->positions = batch->in[TS_IN_POSITIONS].data;
    for (int axis = 0; axis < plan->axes; axis++) {
        const bool stored = ts_entries_stores(plan, axis);
        const int width = stored ? plan->working[axis].width : (int)sizeof(int64_t);
        if (stored)
            ts_filter_pack(&sieve, batch->in[axis].data, batch->in[axis].data, width);
        else if (spell_out_rows(plan, batch, axis, sieve.kept, error))
            return TS_FAILED;
        kept->coordinate[axis] = (ts_integers){batch->in[axis].data, sieve.kept, width};
    }
    return TS_OK;
}
