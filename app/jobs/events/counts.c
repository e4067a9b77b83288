/* A COO tensor of how often each user met each item. */
#include "app/jobs/events/import.h"

#include "core/events/counts.h"
#include "io/tensor/declare.h"
#include "io/tensor/item_axis.h"

#include <inttypes.h>

typedef struct {
    const ts_import_options *options;
    struct {
        ts_tensor_target target; /* without a source, so it holds no pointers */
        ts_tensor_columns columns;
        int width;
        int64_t bucket_length, first_bucket;
    } plan;
    ts_import import;
} counts_state;

typedef struct {
    ts_merged merged;
    ts_buffer entries; /* of ts_count */
} counts_scratch;

static ts_replicated init(void *state, const void *options)
{
    counts_state *self = state;
    self->options = options;
    return (ts_replicated){&self->plan, sizeof self->plan};
}

/* An id is its own coordinate, so an axis ends at the highest. */
static ts_status measure_axis(const int64_t *ids, int64_t count, ts_role role, int64_t *length, ts_error *error)
{
    if (ids[0] < 0 || ids[count - 1] == INT64_MAX)
        return ts_fail(error, "the %s %" PRId64 " cannot be a coordinate; " TS_PARAM(text) " %s numbers the ids from 1",
                       ts_role_name(role), ids[0] < 0 ? ids[0] : INT64_MAX, ts_role_name(role));
    *length = ids[count - 1] + 1;
    return TS_OK;
}

static ts_status measure_buckets(counts_state *self, ts_error *error)
{
    const ts_merge *merge = &self->import.merge;
    self->plan.bucket_length = ts_size_multiply(self->options->bucket_seconds, ts_time_ratio(TS_SECONDS, merge->unit));
    const int64_t first = ts_bucket_of(merge->first_time, self->plan.bucket_length);
    const int64_t last = ts_bucket_of(merge->last_time, self->plan.bucket_length);
    if (ts_bits_between(first, last) > 62)
        return ts_fail(error, "the times span more than 2^62 buckets");
    self->plan.first_bucket = first;
    self->plan.target.spec.shape[TS_COUNTS_TIME_AXIS] = last - first + 1;
    return TS_OK;
}

static ts_status load(void *state, ts_run *run, ts_error *error)
{
    counts_state *self = state;
    return ts_import_load(&self->import, self->options, true, run, error);
}

static ts_status open_counts(void *state, ts_run *run, ts_error *error)
{
    counts_state *self = state;
    const ts_merge *merge = &self->import.merge;
    const ts_id_list *items = &self->import.runs.items;
    ts_tensor_spec *spec = &self->plan.target.spec;
    if (measure_axis(ts_import_user_ids(&self->import), merge->kept_users, TS_USER, &spec->shape[TS_COUNTS_USER_AXIS],
                     error) ||
        measure_axis(items->ids.data, items->count, TS_ITEM, &spec->shape[TS_COUNTS_ITEM_AXIS], error) ||
        measure_buckets(self, error))
        return ts_error_at(error, "%s", self->options->inputs[0]);
    spec->nnz = merge->events;
    spec->format = TS_COO;
    spec->rank = spec->sparse_dim = self->options->bucket_seconds ? 3 : 2;
    spec->value_type = TS_INT64;
    for (int axis = 0; axis < spec->rank; axis++) {
        spec->order[axis] = axis;
        spec->index_type[axis] = TS_INT64;
    }
    self->plan.target.coalesced = 1;
    self->plan.width = merge->width;
    run->batches = merge->cuts.batches;
    return ts_tensor_declare(run->output, &self->plan.target, &self->plan.columns, error);
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    return ts_merge_read(&((const counts_state *)state)->import.merge, batch->index, batch->in, error);
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const counts_state *self = state;
    counts_scratch *scratch = batch->scratch;
    if (ts_pieces_merge(batch->in, self->plan.width, &scratch->merged, error) ||
        ts_count_events(&scratch->merged, self->plan.width, self->plan.bucket_length, &scratch->entries, error))
        return TS_FAILED;
    const ts_count *entries = scratch->entries.data;
    const int64_t count = scratch->entries.size / (int64_t)sizeof *entries;
    const int rank = self->plan.target.spec.rank;
    int64_t *to[TS_COUNTS_TIME_AXIS + 2] = {0}; /* the coordinates, then the values */
    for (int part = 0; part <= rank; part++) {
        ts_buffer *out = &batch->out[part < rank ? self->plan.columns.index[part] : self->plan.columns.values];
        if (ts_buffer_resize(out, count, sizeof(int64_t), error))
            return TS_FAILED;
        to[part] = out->data;
    }
    for (int64_t i = 0; i < count; i++) {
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
    .inputs = TS_BUFFERS_IN(ts_pieces),
    .scratches = TS_BUFFERS_IN(counts_scratch),
    .loads_together = true,
    .init = init,
    .load = load,
    .open = open_counts,
    .read = read_batch,
    .compute = compute,
    .finish = finish,
    .close = close_job,
};
