#include "app/jobs/events/import.h"

typedef struct {
    const ts_import_options *options;
    struct {
        int width;
        int values, times; /* columns; the second is -1 if there is none */
    } plan;
    ts_import import;
} import_state;

static ts_replicated init(void *state, const void *options)
{
    import_state *self = state;
    self->options = options;
    return (ts_replicated){&self->plan, sizeof self->plan};
}

static ts_status load(void *state, ts_run *run, ts_error *error)
{
    import_state *self = state;
    return ts_import_load(&self->import, self->options, false, run, error);
}

static ts_status open_events(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    import_state *self = state;
    const ts_merge *merge = &self->import.merge;
    ts_output *output = run->output;
    run->batches = merge->cuts.batches;
    self->plan.width = merge->width;
    self->plan.values =
        ts_output_stream(output, &(ts_dataset){"values", ts_type_signed(merge->width), .rank = 1, {merge->events}});
    self->plan.times = -1;
    ts_output_vector(output, "offsets_0", TS_INT64, merge->kept_users + 1, merge->offsets.data);
    if (self->import.log.has[TS_TIME]) {
        self->plan.times = ts_output_stream(output, &(ts_dataset){"times", TS_INT64, .rank = 1, {merge->events}});
        ts_output_text(output, "times", "unit", ts_time_unit_name(merge->unit));
    }
    ts_import_declare_ids(&self->import, output);
    ts_output_kind(output, "", "events");
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    return ts_merge_read(&((const import_state *)state)->import.merge, batch->index, batch->in, error);
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const import_state *self = state;
    ts_merged *merged = batch->scratch;
    if (ts_pieces_merge(batch->in, self->plan.width, merged, error))
        return TS_FAILED;
    ts_buffer_swap(&batch->out[self->plan.values], &merged->values);
    if (self->plan.times >= 0)
        ts_buffer_swap(&batch->out[self->plan.times], &merged->times);
    return TS_OK;
}

static void close_job(void *state)
{
    ts_import_free(&((import_state *)state)->import);
}

const ts_job ts_import_job = {
    .state_bytes = sizeof(import_state),
    .inputs = TS_BUFFERS_IN(ts_pieces),
    .scratches = TS_BUFFERS_IN(ts_merged),
    .loads_together = true,
    .init = init,
    .load = load,
    .open = open_events,
    .read = read_batch,
    .compute = compute,
    .close = close_job,
};
