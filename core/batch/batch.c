#include "core/batch/batch.h"

#include <stdlib.h>
#include <string.h>

ts_status ts_batch_init(ts_batch *batch, ts_batch_layout layout, ts_error *error)
{
    *batch = (ts_batch){.in = ts_allocate(layout.inputs, sizeof(ts_buffer), error),
                        .scratch = ts_allocate(layout.scratches, sizeof(ts_buffer), error),
                        .out = ts_allocate(layout.columns, sizeof(ts_buffer), error),
                        .rebase = ts_allocate(layout.columns, sizeof(ts_rebase), error),
                        .totals = ts_allocate(TS_MAX_TOTALS, sizeof(int64_t), error)};
    return batch->in && batch->scratch && batch->out && batch->rebase && batch->totals ? TS_OK : TS_FAILED;
}

void ts_batch_reset(ts_batch *batch, ts_batch_layout layout, int64_t index)
{
    ts_buffer *in = batch->in;
    batch->index = index;
    for (int i = 0; i < layout.inputs; i++)
        in[i].size = 0;
    for (int column = 0; column < layout.columns; column++) {
        batch->out[column].size = 0;
        batch->rebase[column] = (ts_rebase){0};
    }
    memset(batch->totals, 0, TS_MAX_TOTALS * sizeof(int64_t));
}

static void free_buffers(ts_buffer *buffers, int count)
{
    for (int i = 0; buffers && i < count; i++)
        ts_buffer_free(buffers + i);
    free(buffers);
}

void ts_batch_free(ts_batch *batch, ts_batch_layout layout)
{
    free_buffers(batch->in, layout.inputs);
    free_buffers(batch->scratch, layout.scratches);
    free_buffers(batch->out, layout.columns);
    free(batch->rebase);
    free(batch->totals);
    *batch = (ts_batch){0};
}
