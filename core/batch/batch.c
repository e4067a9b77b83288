#include "core/batch/batch.h"

void ts_batch_free(ts_batch *batch)
{
    for (int part = 0; part < TS_MAX_PARTS; part++) {
        ts_buffer_free(&batch->in[part]);
        ts_buffer_free(&batch->out[part]);
    }
    for (int i = 0; i < TS_SCRATCHES; i++)
        ts_buffer_free(&batch->scratch[i]);
}
