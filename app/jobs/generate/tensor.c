/* The batches of entries come first, then those of pointers. */
#include "core/generate/tensor.h"
#include "app/jobs/generate/generate.h"
#include "io/tensor/declare.h"
#include "partition/plan/batching.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

typedef struct {
    const ts_generate_tensor_options *options;
    struct {
        ts_tensor_target target; /* without a source, so it holds no pointers */
        ts_random_tensor random; /* its axes are in the target's `order` */
        ts_tensor_columns columns;
        int64_t scalars; /* of each entry */
        ts_even_batches entries, pointers;
    } plan;
} generator;

static ts_replicated init(void *state, const void *options)
{
    generator *self = state;
    self->options = options;
    return (ts_replicated){&self->plan, sizeof self->plan};
}

/* Sets the axes of the target, and of the random tensor. */
static void describe_axes(const generator *self, ts_tensor_spec *spec, ts_random_tensor *random)
{
    spec->format = self->options->format;
    spec->rank = self->options->shape.count;
    random->rank = spec->format == TS_DENSE ? 0 : spec->rank - (int)self->options->dense_dim;
    spec->sparse_dim = ts_is_compressed(spec) ? 2 : random->rank;
    spec->pointer_type = ts_type_signed(self->options->index_width);
    for (int axis = 0; axis < spec->rank; axis++) {
        spec->shape[axis] = self->options->shape.value[axis];
        spec->order[axis] = spec->format == TS_CSC && axis >= spec->rank - 2 ? 2 * spec->rank - 3 - axis : axis;
        spec->index_type[axis] = ts_type_holding(spec->pointer_type, spec->shape[axis] - 1);
        random->shape[spec->order[axis]] = spec->shape[axis];
    }
}

static ts_status count_entries(const generator *self, ts_tensor_spec *spec, ts_random_tensor *random, ts_error *error)
{
    if (spec->format == TS_DENSE) {
        spec->nnz = ts_size_product(spec->shape, spec->rank);
        return TS_OK;
    }
    const int64_t cells = ts_size_product(random->shape, random->rank);
    double wanted = self->options->density;
    for (int axis = 0; axis < random->rank; axis++)
        wanted *= (double)random->shape[axis];
    spec->nnz = self->options->nnz != TS_UNSET ? self->options->nnz : wanted < (double)cells ? llround(wanted) : cells;
    random->nnz = spec->nnz;
    if (spec->nnz > cells)
        return ts_invalid(error, TS_PARAM(nnz) ": is %" PRId64 ", but the shape has only %" PRId64 " cells", spec->nnz,
                          cells);
    return TS_OK;
}

static ts_status declare(void *state, ts_run *run, ts_error *error)
{
    generator *self = state;
    ts_tensor_target *target = &self->plan.target;
    ts_tensor_spec *spec = &target->spec;
    ts_random_tensor *random = &self->plan.random;
    *target = (ts_tensor_target){.spec.value_type = self->options->value_type, .coalesced = 1, .exact = true};
    *random = (ts_random_tensor){.seed = self->options->seed, .skew = self->options->skew};
    snprintf(spec->name, sizeof spec->name, "%s", run->output_name);
    describe_axes(self, spec, random);
    if (count_entries(self, spec, random, error))
        return TS_INVALID;
    self->plan.scalars =
        ts_size_product(spec->shape + spec->rank - self->options->dense_dim, (int)self->options->dense_dim);
    const int64_t cost = 8 * ts_min(ts_size_add(self->plan.scalars, random->rank), INT64_MAX / 8);
    if (ts_size_multiply(spec->nnz, cost) == INT64_MAX)
        return ts_invalid(
            error, TS_PARAM(shape) ": the tensor would be larger than any file; give a smaller one, or " TS_PARAM(nnz));

    /* Asked about an empty tensor, this only looks at the option and the output's name. */
    ts_tensor empty = {0};
    if (ts_tensor_choose_layout(&empty, empty.spec.shape, run->output, self->options->layout, &target->layout, error) ||
        ts_tensor_declare(run->output, target, &self->plan.columns, error))
        return error->status;
    self->plan.entries = ts_batch_evenly(spec->nnz, cost, run->batch_bytes);
    if (ts_is_compressed(spec)) {
        const int64_t leading = self->plan.columns.pointers_restart ? spec->shape[0] : 1;
        const int64_t pointers = ts_size_add(ts_size_product(random->shape, spec->rank - 1), leading);
        self->plan.pointers = ts_batch_evenly(pointers, sizeof(int64_t), run->batch_bytes);
    }
    run->batches = self->plan.entries.batches + self->plan.pointers.batches;
    return TS_OK;
}

static ts_status draw_coordinates(const generator *self, ts_span entries, ts_batch *batch, ts_error *error)
{
    const ts_tensor_spec *spec = &self->plan.target.spec;
    const ts_tensor_columns *columns = &self->plan.columns;
    const int rank = self->plan.random.rank;
    const int first = spec->format == TS_COO ? 0 : rank - 1;
    int64_t *coordinates[TS_MAX_RANK] = {0};
    for (int key = first; key < rank; key++) {
        ts_buffer *out = &batch->out[columns->index[spec->order[key]]];
        if (ts_buffer_resize(out, entries.count, sizeof(int64_t), error))
            return TS_FAILED;
        coordinates[key] = out->data;
    }
    ts_random_coordinates(&self->plan.random, entries, coordinates);
    for (const int *axis = spec->order + first; axis < spec->order + rank; axis++)
        if (ts_convert_buffer(&batch->out[columns->index[*axis]], columns->index_type[*axis], TS_INT64, error))
            return TS_FAILED;
    return TS_OK;
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const generator *self = state;
    const ts_tensor_spec *spec = &self->plan.target.spec;
    const ts_tensor_columns *columns = &self->plan.columns;
    if (batch->index >= self->plan.entries.batches) {
        const ts_span span = ts_even_batch(self->plan.pointers, batch->index - self->plan.entries.batches);
        if (ts_buffer_resize(&batch->out[columns->pointers], span.count, sizeof(int64_t), error))
            return TS_FAILED;
        ts_random_pointers(&self->plan.random, span, columns->pointers_restart, batch->out[columns->pointers].data);
        return TS_OK;
    }
    const ts_span entries = ts_even_batch(self->plan.entries, batch->index);
    const ts_span scalars = {entries.first * self->plan.scalars, entries.count * self->plan.scalars};
    if (ts_buffer_resize(&batch->out[columns->values], scalars.count, spec->value_type.width, error))
        return TS_FAILED;
    ts_random_values(self->options->seed, scalars, spec->value_type, batch->out[columns->values].data);
    return spec->format == TS_DENSE ? TS_OK : draw_coordinates(self, entries, batch, error);
}

static ts_status finish(void *state, ts_run *run, ts_error *error)
{
    const generator *self = state;
    return ts_tensor_finish(run->output, &self->plan.target, &self->plan.columns, error);
}

const ts_job ts_generate_tensor_job = {
    .state_bytes = sizeof(generator),
    .init = init,
    .open = declare,
    .compute = compute,
    .finish = finish,
};
