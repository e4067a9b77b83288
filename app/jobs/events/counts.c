/* A COO tensor of how often each user met each item. */
#include "app/jobs/events/import.h"

#include "core/events/counts.h"
#include "io/tensor/declare.h"
#include "io/tensor/item_axis.h"
#include "partition/plan/batching.h"

#include <inttypes.h>

typedef struct {
    const ts_import_options *options;
    struct {
        ts_tensor_target target; /* without a source, so it holds no pointers */
        ts_tensor_columns columns;
        ts_even_batches batching;
        int64_t first_bucket;
    } plan;
    ts_buffer entries; /* of ts_count */
    ts_import import;
} counts_state;

static ts_replicated init(void *state, const void *options)
{
    counts_state *self = state;
    self->options = options;
    return (ts_replicated){&self->plan, sizeof self->plan, {&self->entries}};
}

/* An id is its own coordinate, so an axis ends at the highest. */
static ts_status measure_axis(const ts_buffer *list, int64_t count, ts_role role, int64_t *length, ts_error *error)
{
    const int64_t *ids = list->data;
    if (ids[0] < 0 || ids[count - 1] == INT64_MAX)
        return ts_fail(error, "the %s %" PRId64 " cannot be a coordinate; " TS_PARAM(text) " %s numbers the ids from 1",
                       ts_role_name(role), ids[0] < 0 ? ids[0] : INT64_MAX, ts_role_name(role));
    *length = ids[count - 1] + 1;
    return TS_OK;
}

static ts_status measure_buckets(counts_state *self, const ts_count *entries, ts_error *error)
{
    int64_t first = INT64_MAX;
    int64_t last = INT64_MIN;
    for (int64_t i = 0; i < self->plan.target.spec.nnz; i++) {
        first = ts_min(first, entries[i].bucket);
        last = ts_max(last, entries[i].bucket);
    }
    if (ts_bits_between(first, last) > 62)
        return ts_fail(error, "the times span more than 2^62 buckets");
    self->plan.first_bucket = first;
    self->plan.target.spec.shape[TS_COUNTS_TIME_AXIS] = last - first + 1;
    return TS_OK;
}

static ts_status load(void *state, ts_run *run, ts_error *error)
{
    counts_state *self = state;
    ts_sequences *sequences = &self->import.sequences;
    ts_tensor_spec *spec = &self->plan.target.spec;
    if (ts_import_load(&self->import, self->options, false, run, error))
        return error->status;
    const int64_t length =
        ts_size_multiply(self->options->bucket_seconds, ts_time_ratio(TS_SECONDS, self->import.log.unit));
    if (measure_axis(&sequences->user_ids, sequences->users, TS_USER, &spec->shape[TS_COUNTS_USER_AXIS], error) ||
        measure_axis(&sequences->items.ids, sequences->items.count, TS_ITEM, &spec->shape[TS_COUNTS_ITEM_AXIS],
                     error) ||
        ts_count_events(sequences, length, &self->entries, error))
        return ts_error_at(error, "%s", self->options->inputs[0]);
    spec->nnz = self->entries.size / (int64_t)sizeof(ts_count);
    if (measure_buckets(self, self->entries.data, error))
        return ts_error_at(error, "%s", self->options->inputs[0]);
    spec->format = TS_COO;
    spec->rank = spec->sparse_dim = self->options->bucket_seconds ? 3 : 2;
    spec->value_type = TS_INT64;
    for (int axis = 0; axis < spec->rank; axis++) {
        spec->order[axis] = axis;
        spec->index_type[axis] = TS_INT64;
    }
    self->plan.target.coalesced = 1;
    return TS_OK;
}

static ts_status open_counts(void *state, ts_run *run, ts_error *error)
{
    counts_state *self = state;
    self->plan.batching = ts_batch_evenly(self->plan.target.spec.nnz, sizeof(ts_count), run->batch_bytes);
    run->batches = self->plan.batching.batches;
    return ts_tensor_declare(run->output, &self->plan.target, &self->plan.columns, error);
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const counts_state *self = state;
    const ts_span span = ts_even_batch(self->plan.batching, batch->index);
    const ts_count *entries = (const ts_count *)self->entries.data + span.first;
    const int rank = self->plan.target.spec.rank;
    int64_t *to[TS_COUNTS_TIME_AXIS + 2] = {0}; /* the coordinates, then the values */
    for (int part = 0; part <= rank; part++) {
        ts_buffer *out = &batch->out[part < rank ? self->plan.columns.index[part] : self->plan.columns.values];
        if (ts_buffer_resize(out, span.count, sizeof(int64_t), error))
            return TS_FAILED;
        to[part] = out->data;
    }
    for (int64_t i = 0; i < span.count; i++) {
        const ts_count entry = entries[i];
        const int64_t at[TS_COUNTS_TIME_AXIS + 1] = {entry.user, entry.item, entry.bucket - self->plan.first_bucket};
        for (int part = 0; part <= rank; part++)
            to[part][i] = part < rank ? at[part] : entry.count;
    }
    return TS_OK;
}

static ts_status finish(void *state, ts_run *run, ts_error *error)
{
    counts_state *self = state;
    ts_import_declare_ids(&self->import, run->output);
    ts_item_axis_declare(run->output, "", &self->plan.target.spec,
                         (ts_item_axis){TS_ITEMS_ON_AXIS, TS_COUNTS_ITEM_AXIS});
    if (self->options->bucket_seconds) {
        ts_output_integer(run->output, "", "bucket_seconds", self->options->bucket_seconds);
        ts_output_integer(run->output, "", "first_bucket", self->plan.first_bucket);
    }
    return ts_tensor_finish(run->output, &self->plan.target, &self->plan.columns, error);
}

static void close_job(void *state)
{
    ts_import_free(&((counts_state *)state)->import);
}

const ts_job ts_import_counts_job = {
    .state_bytes = sizeof(counts_state),
    .init = init,
    .load = load,
    .open = open_counts,
    .compute = compute,
    .finish = finish,
    .close = close_job,
};
