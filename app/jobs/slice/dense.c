/* Slicing a dense tensor. Its leading axes choose which blocks are read, and the others cut each block in memory, so
 * that a step or a list on a last axis does not become a read for every element. */
#include "app/jobs/slice/tensor.h"

#include "io/tensor/gather.h"

/* What it costs to keep track of a block that is read on its own, in bytes. */
enum { SPAN_COST = 80 };

/* A range is worth a read of its own once what it skips is longer than this. */
#define LONG_GAP (4 * TS_KIB)

static int64_t block_cost(ts_axes axes, int64_t width)
{
    return ts_size_multiply(ts_size_add(ts_axes_length(axes), ts_axes_selected(axes)), width);
}

/* Blocks take in as many axes as fit a batch, but never the first, nor one that is mostly skipped in long gaps. */
static int choose_block_axis(const ts_selection *selection, int64_t width, int64_t batch_bytes)
{
    int from = selection->rank;
    for (; from > 1; from--) {
        const ts_axis *axis = &selection->axis[from - 1];
        const int64_t cell = ts_size_multiply(ts_axes_length((ts_axes){axis + 1, selection->rank - from}), width);
        const int64_t runs = axis->listed || axis->step > 1 ? ts_max(1, axis->count) : 1;
        const bool sparing = ts_size_multiply(ts_max(0, axis->length - axis->count), cell) / runs > LONG_GAP;
        if (sparing || block_cost((ts_axes){axis, selection->rank - from + 1}, width) > batch_bytes)
            break;
    }
    return from;
}

void ts_slice_dense_plan(ts_slice *slice, const ts_selection *selection, ts_run *run)
{
    const ts_tensor_spec *spec = &slice->tensor.spec;
    ts_run_fit_batches(run, ts_size_multiply(16, ts_tensor_chunk_bytes(&slice->tensor)));
    slice->plan->entries = (ts_entries_plan){.spec = *spec, .selection = *selection};
    slice->plan->block_axis = choose_block_axis(selection, spec->value_type.width, run->batch_bytes);
    slice->target.spec.nnz = ts_axes_selected((ts_axes){selection->axis, selection->rank});

    const ts_axes leading = {selection->axis, slice->plan->block_axis};
    int64_t cost = block_cost(ts_slice_block_axes(slice->plan), spec->value_type.width);
    if (leading.count > 0) {
        const ts_axis *last = leading.axis + leading.count - 1;
        cost = ts_size_add(cost, SPAN_COST / (last->listed || last->step > 1 ? 1 : ts_max(1, last->count)));
    }
    slice->blocks = ts_batch_evenly(slice->target.spec.nnz > 0 ? ts_axes_selected(leading) : 0, cost, run->batch_bytes);
    run->batches = slice->blocks.batches;
}

ts_status ts_slice_dense_read(const ts_slice *slice, ts_batch *batch, ts_error *error)
{
    const ts_axes leading = {slice->plan->entries.selection.axis, slice->plan->block_axis};
    const int64_t cells = ts_axes_length(ts_slice_block_axes(slice->plan));
    const ts_span blocks = ts_even_batch(slice->blocks, batch->index);
    ts_entries_in *in = batch->in;
    ts_entries_scratch *scratch = batch->scratch;
    ts_buffer *spans = &scratch->row_spans;
    spans->size = 0;
    for (int64_t done = 0; done < blocks.count && !slice->spill.open;) {
        const ts_span run = ts_axes_run(leading, (ts_span){blocks.first + done, blocks.count - done});
        if (ts_spans_add(spans, (ts_span){run.first * cells, run.count * cells}, error))
            return TS_FAILED;
        done += run.count;
    }
    const ts_entries_header header = {.entries = blocks.count, .first_row = blocks.first};
    if (ts_buffer_append(&in->header, &header, sizeof header, error))
        return TS_FAILED;
    if (slice->spill.open)
        return ts_spill_gather(&slice->spill, 0, blocks, &in->values, error);
    return ts_tensor_gather_values(&slice->tensor, spans->data, spans->size / (int64_t)sizeof(ts_span), &in->values,
                                   error);
}

ts_status ts_slice_dense_compute(const ts_slice_plan *plan, ts_batch *batch, ts_error *error)
{
    ts_entries_in *in = batch->in;
    ts_entries_scratch *scratch = batch->scratch;
    if (ts_raw_decode(&in->values, TS_AS_STORED, &scratch->decode, error) ||
        ts_slice_dense(&in->values, ts_entries_header_of(in)->entries, ts_slice_block_axes(plan),
                       plan->entries.spec.value_type.width, &scratch->decode, error))
        return TS_FAILED;
    ts_buffer_swap(&in->values, &batch->out[plan->columns.values]);
    return TS_OK;
}
