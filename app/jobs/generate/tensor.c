/* The batches of entries come first, then those of pointers. */
#include "app/jobs/job.h"

#include "app/cli/tensor_options.h"
#include "core/generate/tensor.h"
#include "io/tensor/declare.h"
#include "partition/plan/batching.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

typedef struct {
    struct {
        ts_tensor_target target; /* without a source, so it holds no pointers */
        ts_random_tensor recipe; /* its axes are in the target's `order` */
        ts_tensor_columns columns;
        int64_t scalars; /* of each entry */
        ts_even_batches entries, pointers;
    } common;
    const char *shape;
    int64_t nnz, dense_dim;
    double density, skew;
    uint64_t seed;
    int format, dtype, index_dtype, layout;
} generator;

#define MEMBER(name) offsetof(generator, name)

static const ts_option options[] = {
    {"shape", "N,...", TS_OPTION_TEXT, MEMBER(shape), "The length of each axis", .required = true},
    {"nnz", "N", TS_OPTION_INTEGER, MEMBER(nnz), "How many entries are stored", .high = INT64_MAX, .optional = true},
    {"density", "D", TS_OPTION_REAL, MEMBER(density), "Without --nnz, the share of cells that are stored", "0.01",
     .high = 1},
    {"format", "coo|csr|csc|dense", TS_OPTION_CHOICE, MEMBER(format), "CSR and CSC have two axes, or three for a batch",
     "coo"},
    {"dense-dim", "N", TS_OPTION_INTEGER, MEMBER(dense_dim), "How many of COO's last axes are dense", "0",
     .high = TS_MAX_RANK - 1},
    {"skew", "X", TS_OPTION_REAL, MEMBER(skew),
     "Draw index i of the innermost sparse axis about in proportion to (i+1)^-X", "0", .high = 8},
    {"dtype", "float32|float64|int8|uint8|int16|int32|int64|bool", TS_OPTION_CHOICE, MEMBER(dtype),
     "The type of the values", "float32"},
    {"index-dtype", "int32|int64", TS_OPTION_CHOICE, MEMBER(index_dtype),
     "The type of coordinates and pointers, widened where they need it", "int32"},
    {"seed", "S", TS_OPTION_SEED, MEMBER(seed), "The same seed gives the same tensor", "0"},
    {0},
};

static const ts_type value_types[] = {{TS_FLOAT, 4},  {TS_FLOAT, 8},  {TS_SIGNED, 1}, {TS_UNSIGNED, 1},
                                      {TS_SIGNED, 2}, {TS_SIGNED, 4}, {TS_SIGNED, 8}, {TS_BOOL, 1}};

/* Sets the axes of the target, and the recipe's but for its count. */
static ts_status describe_axes(const generator *self, ts_tensor_spec *spec, ts_random_tensor *recipe, ts_error *error)
{
    spec->format = (ts_format)self->format;
    if (ts_option_integers("shape", self->shape, spec->shape, TS_MAX_RANK, &spec->rank, error))
        return TS_INVALID;
    const bool compressed = ts_is_compressed(spec);
    if (compressed && spec->rank != 2 && spec->rank != 3)
        return ts_invalid(error, "--shape: has %d axes, but CSR and CSC have 2, or 3 for a batch", spec->rank);
    if (self->dense_dim > 0 && (spec->format != TS_COO || self->dense_dim >= spec->rank))
        return ts_invalid(error, "--dense-dim: needs --format coo, and must leave a sparse axis");
    recipe->rank = spec->format == TS_DENSE ? 0 : spec->rank - (int)self->dense_dim;
    spec->sparse_dim = compressed ? 2 : recipe->rank;
    spec->pointer_type = self->index_dtype == 0 ? TS_INT32 : TS_INT64;
    for (int axis = 0; axis < spec->rank; axis++) {
        if (spec->shape[axis] < 0)
            return ts_invalid(error, "--shape: axis %d has the negative length %" PRId64, axis, spec->shape[axis]);
        spec->order[axis] = spec->format == TS_CSC && axis >= spec->rank - 2 ? 2 * spec->rank - 3 - axis : axis;
        spec->index_type[axis] = ts_type_holding(spec->pointer_type, spec->shape[axis] - 1);
        recipe->shape[spec->order[axis]] = spec->shape[axis];
    }
    return TS_OK;
}

static ts_status count_entries(const generator *self, ts_tensor_spec *spec, ts_random_tensor *recipe, ts_error *error)
{
    if (spec->format == TS_DENSE) {
        spec->nnz = ts_size_product(spec->shape, spec->rank);
        return self->nnz == TS_UNSET ? TS_OK : ts_invalid(error, "--nnz: a dense tensor stores every element");
    }
    const int64_t cells = ts_size_product(recipe->shape, recipe->rank);
    double wanted = self->density;
    for (int axis = 0; axis < recipe->rank; axis++)
        wanted *= (double)recipe->shape[axis];
    spec->nnz = self->nnz != TS_UNSET ? self->nnz : wanted < (double)cells ? llround(wanted) : cells;
    recipe->nnz = spec->nnz;
    if (spec->nnz > cells)
        return ts_invalid(error, "--nnz: is %" PRId64 ", but the shape has only %" PRId64 " cells", spec->nnz, cells);
    return TS_OK;
}

static ts_status plan(void *state, ts_run *run, ts_error *error)
{
    generator *self = state;
    ts_tensor_target *target = &self->common.target;
    ts_tensor_spec *spec = &target->spec;
    ts_random_tensor *recipe = &self->common.recipe;
    *target = (ts_tensor_target){.spec.value_type = value_types[self->dtype], .coalesced = 1, .exact = true};
    *recipe = (ts_random_tensor){.seed = self->seed, .skew = self->skew};
    snprintf(spec->name, sizeof spec->name, "%s", run->output_name);
    if (describe_axes(self, spec, recipe, error) || count_entries(self, spec, recipe, error))
        return TS_INVALID;
    self->common.scalars = ts_size_product(spec->shape + spec->rank - self->dense_dim, (int)self->dense_dim);
    const int64_t cost = 8 * ts_min(ts_size_add(self->common.scalars, recipe->rank), INT64_MAX / 8);
    if (ts_size_multiply(spec->nnz, cost) == INT64_MAX)
        return ts_invalid(error, "--shape: the tensor would be larger than any file; give a smaller one, or --nnz");

    /* Asked about an empty tensor, this only looks at the option and the output's name. */
    ts_tensor empty = {0};
    if (ts_tensor_choose_layout(&empty, empty.spec.shape, run->output, self->layout, &target->layout, error) ||
        ts_tensor_declare(run->output, target, &self->common.columns, error))
        return error->status;
    self->common.entries = ts_batch_evenly(spec->nnz, cost, run->batch_bytes);
    if (ts_is_compressed(spec)) {
        const int64_t leading = self->common.columns.pointers_restart ? spec->shape[0] : 1;
        const int64_t pointers = ts_size_add(ts_size_product(recipe->shape, spec->rank - 1), leading);
        self->common.pointers = ts_batch_evenly(pointers, sizeof(int64_t), run->batch_bytes);
    }
    run->batches = self->common.entries.batches + self->common.pointers.batches;
    return TS_OK;
}

static ts_status draw_coordinates(const generator *self, ts_span entries, ts_batch *batch, ts_error *error)
{
    const ts_tensor_spec *spec = &self->common.target.spec;
    const ts_tensor_columns *columns = &self->common.columns;
    const int rank = self->common.recipe.rank;
    const int first = spec->format == TS_COO ? 0 : rank - 1;
    int64_t *coordinates[TS_MAX_RANK] = {0};
    for (int key = first; key < rank; key++) {
        ts_buffer *out = &batch->out[columns->index[spec->order[key]]];
        if (ts_buffer_resize(out, entries.count, sizeof(int64_t), error))
            return TS_FAILED;
        coordinates[key] = out->data;
    }
    ts_random_coordinates(&self->common.recipe, entries, coordinates);
    for (const int *axis = spec->order + first; axis < spec->order + rank; axis++)
        if (ts_convert_buffer(&batch->out[columns->index[*axis]], columns->index_type[*axis], TS_INT64, error))
            return TS_FAILED;
    return TS_OK;
}

static ts_status draw(const void *state, ts_batch *batch, ts_error *error)
{
    const generator *self = state;
    const ts_tensor_spec *spec = &self->common.target.spec;
    const ts_tensor_columns *columns = &self->common.columns;
    if (batch->index >= self->common.entries.batches) {
        const ts_span span = ts_even_batch(self->common.pointers, batch->index - self->common.entries.batches);
        if (ts_buffer_resize(&batch->out[columns->pointers], span.count, sizeof(int64_t), error))
            return TS_FAILED;
        ts_random_pointers(&self->common.recipe, span, columns->pointers_restart, batch->out[columns->pointers].data);
        return TS_OK;
    }
    const ts_span entries = ts_even_batch(self->common.entries, batch->index);
    const ts_span scalars = {entries.first * self->common.scalars, entries.count * self->common.scalars};
    if (ts_buffer_resize(&batch->out[columns->values], scalars.count, spec->value_type.width, error))
        return TS_FAILED;
    ts_random_values(self->seed, scalars, spec->value_type, batch->out[columns->values].data);
    return spec->format == TS_DENSE ? TS_OK : draw_coordinates(self, entries, batch, error);
}

static ts_status finish(void *state, ts_run *run, ts_error *error)
{
    const generator *self = state;
    return ts_tensor_finish(run->output, &self->common.target, &self->common.columns, error);
}

const ts_command ts_generate_tensor_command = {
    .name = "generate tensor",
    .arguments = "-o OUT --shape N,... [--nnz N]",
    .summary = "Write a seeded tensor of sorted, distinct entries",
    .example = "treeslice generate tensor --shape 10000,30,5000 --nnz 1000000 --skew 1 -o clicks.h5",
    .state_bytes = sizeof(generator),
    .options = {{options, 0}, {ts_layout_option_table, MEMBER(layout)}},
    .job = {.open = plan, .common_bytes = MEMBER(shape), .compute = draw, .finish = finish},
};
