#include "app/jobs/input/blocks.h"

#include "io/tensor/gather.h"

/* The axes before the first that is out of order select slabs, in each of which the same blocks are taken. */
ts_status ts_blocks_spill(ts_spill *spill, const ts_tensor *tensor, const ts_selection *selection, int block_axis,
                          const ts_run *run, ts_error *error)
{
    int first = 0;
    while (first < block_axis && selection->axis[first].increasing)
        first++;
    const ts_axes axes = {selection->axis + first, block_axis - first};
    const int64_t blocks = ts_axes_selected(axes);
    if (axes.count == 0 || blocks > ts_spill_row_limit(axes) || run->batches == 1 || run->dry_run)
        return TS_OK;
    ts_buffer spans = {0};
    bool failed = false;
    for (int64_t done = 0; done < blocks && !failed;) {
        const ts_span adjacent = ts_axes_run(axes, (ts_span){done, blocks - done});
        failed = ts_spans_add(&spans, adjacent, error);
        done += adjacent.count;
    }
    ts_spill_request request = {.source = {ts_tensor_values_source(tensor)},
                                .rows = spans.data,
                                .count = spans.size / (int64_t)sizeof(ts_span),
                                .slabs = {selection->axis, first},
                                .slab_rows = ts_axes_length(axes),
                                .readers = run->readers};
    request.source->scale *= ts_axes_length((ts_axes){selection->axis + block_axis, selection->rank - block_axis});
    failed = failed || ts_spill_open(spill, &request, error);
    ts_buffer_free(&spans);
    return failed ? TS_FAILED : TS_OK;
}
