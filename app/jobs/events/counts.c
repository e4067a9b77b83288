/* The job behind import --counts: a COO tensor of how often each user met each item. */
#include "app/jobs/events/import.h"

#include <inttypes.h>

enum { COUNTS }; /* the shared block: a ts_count for each entry */
enum { USER_AXIS, ITEM_AXIS, TIME_AXIS };

/* An id is its own coordinate, so an axis ends at the highest. */
static ts_status measure_axis(const ts_buffer *list, int64_t count, ts_role role, int64_t *length, ts_error *error)
{
    const int64_t *ids = list->data;
    if (ids[0] < 0 || ids[count - 1] == INT64_MAX)
        return ts_fail(error, "the %s %" PRId64 " cannot be a coordinate; --text %s numbers the ids from 1",
                       ts_role_name(role), ids[0] < 0 ? ids[0] : INT64_MAX, ts_role_name(role));
    *length = ids[count - 1] + 1;
    return TS_OK;
}

static ts_status measure_buckets(ts_import_state *self, const ts_count *entries, ts_error *error)
{
    int64_t first = INT64_MAX;
    int64_t last = INT64_MIN;
    for (int64_t i = 0; i < self->target.spec.nnz; i++) {
        first = ts_min(first, entries[i].bucket);
        last = ts_max(last, entries[i].bucket);
    }
    if (ts_bits_between(first, last) > 62)
        return ts_fail(error, "the times span more than 2^62 buckets");
    self->first_bucket = first;
    self->target.spec.shape[TIME_AXIS] = last - first + 1;
    return TS_OK;
}

/* Dates such as 20171125, and a spreadsheet's days, put events in the right order but in the wrong buckets. */
static void doubt_early_times(const ts_import_state *self, const ts_run *run)
{
    const int64_t end_of_1972 = 94694400;
    const int64_t last = self->first_bucket + self->target.spec.shape[TIME_AXIS] - 1;
    if (self->bucket && self->log.time_unit < 0 && !self->log.time_format && last < end_of_1972 / self->bucket_seconds)
        ts_run_say(run, "all times are before 1973; if they are not seconds, give --time-unit or --time-format");
}

static ts_status load_counts(void *state, ts_run *run, ts_error *error)
{
    ts_import_state *self = state;
    ts_sequences *sequences = &self->import.sequences;
    ts_tensor_spec *spec = &self->target.spec;
    if (ts_import_load(self, run, error))
        return error->status;
    const int64_t length = ts_size_multiply(self->bucket_seconds, ts_time_ratio(TS_SECONDS, self->import.log.unit));
    if (measure_axis(&sequences->user_ids, sequences->users, TS_USER, &spec->shape[USER_AXIS], error) ||
        measure_axis(&sequences->items.ids, sequences->items.count, TS_ITEM, &spec->shape[ITEM_AXIS], error) ||
        ts_count_events(sequences, length, &run->shared[COUNTS], error))
        return ts_error_at(error, "%s", run->arguments[0]);
    spec->nnz = run->shared[COUNTS].size / (int64_t)sizeof(ts_count);
    if (measure_buckets(self, run->shared[COUNTS].data, error))
        return ts_error_at(error, "%s", run->arguments[0]);
    doubt_early_times(self, run);
    spec->format = TS_COO;
    spec->rank = spec->sparse_dim = self->bucket ? 3 : 2;
    spec->value_type = TS_INT64;
    for (int axis = 0; axis < spec->rank; axis++) {
        spec->order[axis] = axis;
        spec->index_type[axis] = TS_INT64;
    }
    self->target.coalesced = 1;
    return TS_OK;
}

static ts_status open_counts(void *state, ts_run *run, ts_error *error)
{
    ts_import_state *self = state;
    self->cuts = ts_batch_evenly(self->target.spec.nnz, sizeof(ts_count), run->batch_bytes);
    run->batches = self->cuts.batches;
    return ts_tensor_declare(run->output, &self->target, &self->columns, error);
}

static ts_status prepare_counts(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    ((ts_import_state *)state)->entries = run->shared[COUNTS].data;
    return TS_OK;
}

static ts_status compute_counts(const void *state, ts_batch *batch, ts_error *error)
{
    const ts_import_state *self = state;
    const ts_span span = ts_even_batch(self->cuts, batch->index);
    const int rank = self->target.spec.rank;
    int64_t *to[TIME_AXIS + 2] = {0}; /* the coordinates, then the values */
    for (int part = 0; part <= rank; part++) {
        ts_buffer *out = &batch->out[part < rank ? self->columns.index[part] : self->columns.values];
        if (ts_buffer_resize(out, span.count, sizeof(int64_t), error))
            return TS_FAILED;
        to[part] = out->data;
    }
    for (int64_t i = 0; i < span.count; i++) {
        const ts_count entry = self->entries[span.first + i];
        const int64_t at[TIME_AXIS + 1] = {entry.user, entry.item, entry.bucket - self->first_bucket};
        for (int part = 0; part <= rank; part++)
            to[part][i] = part < rank ? at[part] : entry.count;
    }
    return TS_OK;
}

static ts_status finish_counts(void *state, ts_run *run, ts_error *error)
{
    ts_import_state *self = state;
    ts_import_declare_ids(&self->import, run->output);
    if (self->bucket) {
        ts_output_integer(run->output, "", "bucket_seconds", self->bucket_seconds);
        ts_output_integer(run->output, "", "first_bucket", self->first_bucket);
    }
    return ts_tensor_finish(run->output, &self->target, &self->columns, error);
}

const ts_job ts_counts_job = {
    .load = load_counts,
    .open = open_counts,
    .common_bytes = offsetof(ts_import_state, log),
    .prepare = prepare_counts,
    .compute = compute_counts,
    .finish = finish_counts,
    .close = ts_import_close,
};
