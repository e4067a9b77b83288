#include "app/jobs/slice/cells.h"

#include "app/jobs/slice/ids.h"
#include "io/cells/values.h"
#include "io/hdf5/find.h"
#include "io/tensor/h5ad.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A batch of a split gives each file about this much, so that few of its compressed chunks straddle batches. */
#define FILE_SHARE (512 * TS_KIB)
#define LEAST_BATCH (64 * TS_KIB)
enum { ROWS_AT_ONCE = 1 << 14 };

static bool is_matrix(const ts_element *element)
{
    return element->kind == TS_ELEMENT_MATRIX && !element->dropped;
}

/* The axis of the AnnData that a matrix's stored axis is cut with. */
static int along(const ts_cells_job *self, const ts_element *matrix, int axis)
{
    return axis < 2 ? matrix->along[axis ^ self->cells.transposed] : TS_UNSLICED;
}

static bool is_split(const ts_cells_job *self, const ts_element *matrix, int axis)
{
    return self->rest.split != TS_UNSLICED && along(self, matrix, axis) == self->rest.split;
}

static ts_status open_matrix(const ts_cells_job *self, const ts_element *matrix, ts_tensor *tensor, ts_error *error)
{
    const ts_cells *cells = &self->cells;
    const ts_tensor_spec *spec = &tensor->spec;
    ts_node node = {0};
    const bool failed = ts_node_open(&node, &cells->root, matrix->values.path, error) ||
                        ts_node_check_format(&node, error) || ts_tensor_open(tensor, &node, error);
    ts_node_close(&node);
    if (failed)
        return TS_FAILED;
    if (spec->rank < 2 || (spec->rank > 2 && matrix->along[1] != TS_UNSLICED))
        return ts_fail(error, "%s: has %d axes, but a matrix has 2", spec->name, spec->rank);
    if (cells->transposed && spec->format == TS_DENSE && spec->value_type.kind == TS_OPAQUE)
        return ts_fail(error, "%s: does not hold numbers", spec->name);
    for (int axis = 0; axis < 2; axis++) {
        const int role = along(self, matrix, axis);
        if (role != TS_UNSLICED && spec->shape[axis] != cells->length[role])
            return ts_fail(error, "%s: axis %d has length %" PRId64 ", but %s has %" PRId64 " names", spec->name, axis,
                           spec->shape[axis], ts_cells_axis_name(role), cells->length[role]);
    }
    return TS_OK;
}

/* Adds the lengths of the selected rows of a sparse matrix to those of their files. */
static ts_status count_entries(const ts_cells_job *self, const ts_slice *slice, int64_t *entries, ts_error *error)
{
    const ts_axis *rows = &slice->plan->entries.selection.axis[ts_compressed_axis(&slice->tensor.spec)];
    int64_t *which = ts_allocate(ROWS_AT_ONCE, sizeof *which, error);
    ts_span *found = ts_allocate(ROWS_AT_ONCE, sizeof *found, error);
    bool failed = !which || !found;
    for (int64_t first = 0; first < rows->count && !failed; first += ROWS_AT_ONCE) {
        const int64_t count = ts_min(ROWS_AT_ONCE, rows->count - first);
        for (int64_t i = 0; i < count; i++)
            which[i] = ts_axis_at(rows, first + i);
        failed = ts_rows_locate(&slice->tensor.rows, which, count, found, error);
        for (int64_t i = 0; i < count && !failed; i++)
            entries[ts_groups_map(&self->groups).file[first + i]] += found[i].count;
    }
    free(found);
    free(which);
    return failed ? TS_FAILED : TS_OK;
}

/* Declares a matrix in each file, and numbers the plan's columns from the first of them. */
static ts_status declare_matrix(ts_cells_job *self, const ts_element *matrix, ts_slice *slice, ts_matrix_plan *plan,
                                ts_error *error)
{
    const ts_groups *groups = &self->groups;
    const ts_tensor_spec *stored = &slice->tensor.spec;
    const bool counted = plan->split.outer && stored->format != TS_DENSE;
    int64_t entries[TS_MAX_GROUPS] = {0};
    ts_item_axis items;
    if ((counted && count_entries(self, slice, entries, error)) ||
        ts_slice_item_axis(&slice->tensor, &plan->slice.entries.selection, &items, error))
        return TS_FAILED;
    if (items.state == TS_ITEMS_ON_AXIS && is_split(self, matrix, items.axis))
        items.state = TS_ITEMS_RENUMBERED;
    ts_tensor_columns *first = &plan->slice.columns;
    for (int file = 0; file < groups->count; file++) {
        ts_tensor_target target = slice->target;
        ts_tensor_columns columns;
        for (int axis = 0; axis < 2; axis++)
            if (is_split(self, matrix, axis))
                target.spec.shape[axis] = groups->size[file];
        if (counted)
            target.spec.nnz =
                ts_size_multiply(entries[file], plan->slice.entries.selection.axis[ts_inner_axis(stored)].repeats);
        target.exact = target.exact && !plan->split.inner;
        if (items.state == TS_ITEMS_RENUMBERED)
            ts_item_axis_declare(groups->output[file], matrix->target, &target.spec, items);
        if (ts_tensor_declare(groups->output[file], &target, file == 0 ? first : &columns, error))
            return error->status;
    }
    plan->first_column = first->values;
    first->values = 0;
    first->pointers -= plan->first_column;
    for (int axis = 0; axis < 2; axis++)
        first->index[axis] -= plan->first_column;
    return TS_OK;
}

static ts_status plan_matrix(ts_cells_job *self, const ts_element *matrix, int index, ts_run *run, ts_error *error)
{
    ts_slice *slice = self->slices + index;
    ts_matrix_plan *plan = self->matrices + index;
    const ts_tensor_spec *spec = &slice->tensor.spec;
    ts_selection selection;
    ts_selection_init(&selection, spec->rank, spec->shape);
    for (int axis = 0; axis < 2; axis++)
        if (along(self, matrix, axis) != TS_UNSLICED)
            selection.axis[axis] = self->selection.axis[along(self, matrix, axis)];
    ts_selection_attach(&selection, self->lists);

    const int files = self->groups.count;
    ts_run own = *run;
    own.output = self->groups.output[0];
    if (self->rest.split != TS_UNSLICED) {
        const int outer = spec->format == TS_DENSE ? self->cells.transposed
                          : spec->format == TS_COO ? spec->order[0]
                                                   : ts_compressed_axis(spec);
        plan->split =
            (ts_split){files, .outer = is_split(self, matrix, outer), .inner = is_split(self, matrix, !outer)};
        if (plan->split.outer || plan->split.inner)
            ts_run_fit_batches(&own, files * FILE_SHARE);
        else
            own.batch_bytes = own.largest_batch =
                ts_min(run->batch_bytes, ts_max(LEAST_BATCH, run->batch_bytes / files));
    }
    slice->plan = &plan->slice;
    slice->lists = self->lists;
    slice->target.element = matrix->target;
    slice->target.transposed = self->cells.transposed;
    if (ts_slice_cut(slice, &selection, TS_ANNDATA, &own, error) || declare_matrix(self, matrix, slice, plan, error))
        return error->status;
    plan->first_batch = run->batches;
    run->batches += own.batches;
    self->largest_batch = ts_max(self->largest_batch, own.batch_bytes);
    return TS_OK;
}

static bool index_is_compressed(const ts_cells *cells)
{
    const ts_source index = ts_cells_find(cells, "obs")[1].values;
    ts_values values = {0};
    ts_error ignored;
    const bool compressed =
        index.path && !ts_values_open(&values, &cells->root, index, TS_BY_ROWS, &ignored) && values.compressed;
    ts_values_close(&values);
    return compressed;
}

static ts_status plan_matrices(ts_cells_job *self, ts_format assumed, ts_run *run, ts_error *error)
{
    const ts_cells *cells = &self->cells;
    int count = 0;
    TS_FOR_ELEMENTS(element, cells)
    count += is_matrix(element);
    if (!(self->matrices = ts_allocate(count, sizeof *self->matrices, error)) ||
        !(self->slices = ts_allocate(count, sizeof *self->slices, error)))
        return TS_FAILED;
    bool compressed = count == 0 && index_is_compressed(cells);
    TS_FOR_ELEMENTS(element, cells)
    {
        if (!is_matrix(element))
            continue;
        ts_tensor *tensor = &self->slices[self->count++].tensor;
        tensor->assumed = assumed;
        if (open_matrix(self, element, tensor, error))
            return ts_cells_suggest_drop(element, error);
        compressed = compressed || ts_tensor_chunk_bytes(tensor) > 0;
    }
    for (int file = 0; compressed && file < self->groups.count; file++)
        ts_output_compress(self->groups.output[file]);

    /* X comes first, because it stands for its file in the run's summary. */
    run->batches = 0;
    for (int others = 0; others < 2; others++) {
        int index = 0;
        TS_FOR_ELEMENTS(element, cells)
        {
            if (is_matrix(element) && others == (strcmp(element->target, "X") != 0) &&
                plan_matrix(self, element, index, run, error))
                return error->status;
            index += is_matrix(element);
        }
    }
    run->batches = ts_max(run->batches, 1);
    run->batch_bytes = ts_max(run->batch_bytes, self->largest_batch);
    return ts_buffer_append(&self->plans, self->matrices, count * (int64_t)sizeof *self->matrices, error);
}

/* `stored` is the selection in the input's order of axes. */
static ts_status open_groups(ts_cells_job *self, const ts_annotated *input, const ts_selection *stored, const char *by,
                             ts_run *run, ts_error *error)
{
    const ts_element *element = NULL;
    ts_annotation column = {0};
    int axis = 0;
    if (input->axes.role[0] == input->axes.role[1])
        return ts_invalid(error, TS_PARAM(split_by) ": %s is a graph; split the whole file", input->name);
    const bool failed = ts_annotated_column(input, by, &element, &axis, error) ||
                        ts_annotation_load(&column, &self->cells, element, stored->axis[axis].length, error) ||
                        ts_annotation_sort(&column, error) ||
                        ts_groups_open(&self->groups, &column, by, stored->axis + axis, run->output, error);
    ts_annotation_free(&column);
    self->rest.split = axis ^ self->cells.transposed;
    return failed ? ts_error_at(error, TS_PARAM(split_by) " %s", by) : TS_OK;
}

static ts_status choose_elements(ts_cells *cells, const ts_annotated *input, const int64_t *shape, const ts_texts *drop,
                                 const ts_run *run, ts_error *error)
{
    if (input->axes.matrix && ts_cells_narrow(cells, &input->axes, shape, error))
        return TS_FAILED;
    for (int i = 0; i < drop->count; i++)
        if (ts_cells_drop(cells, drop->text[i], error))
            return error->status;
    TS_FOR_ELEMENTS(element, cells)
    if (element->kind == TS_ELEMENT_IGNORED && !element->dropped)
        ts_report_note(run->report, "%s of %s has no place in an AnnData, and is left out", element->target,
                       input->name);
    return ts_cells_check(cells, error);
}

ts_status ts_cells_job_open(ts_cells_job *self, const ts_annotated *input, const int64_t *shape,
                            const ts_slice_options *options, ts_run *run, ts_error *error)
{
    ts_selection stored;
    self->rest = (ts_cells_slice){&self->cells, {self->selection.axis, self->selection.axis + 1}, TS_UNSLICED};
    self->groups.count = 1;
    self->groups.output[0] = run->output;
    if (ts_annotated_select(&stored, input, run->inputs, &options->selection, &options->annotations, 2, shape,
                            self->lists, error))
        return error->status;
    self->selection.rank = 2;
    for (int axis = 0; axis < 2; axis++) {
        self->selection.axis[axis ^ self->cells.transposed] = stored.axis[axis];
        if (ts_h5ad_check_length(run->output, stored.axis[axis].count, error))
            return TS_FAILED;
    }
    if ((options->split_by && open_groups(self, input, &stored, options->split_by, run, error)) ||
        ts_h5ad_check_output(self->groups.output[0], options->layout, error) ||
        choose_elements(&self->cells, input, shape, &options->drop, run, error))
        return error->status;
    ts_output_complete_with(run->output, ts_cells_write, &self->rest);
    return plan_matrices(self, options->assumed, run, error);
}

ts_status ts_cells_job_prepare(ts_cells_job *self, const ts_run *run, ts_error *error)
{
    if (!self->matrices) {
        self->count = (int)(self->plans.size / (int64_t)sizeof *self->matrices);
        if (!(self->matrices = ts_allocate(self->count, sizeof *self->matrices, error)))
            return TS_FAILED;
    }
    for (int i = 0; i < self->count; i++) {
        self->matrices[i] = ((const ts_matrix_plan *)self->plans.data)[i];
        self->matrices[i].split.map = ts_groups_map(&self->groups);
        ts_entries_prepare(&self->matrices[i].slice.entries, self->lists, run);
    }
    ts_selection_attach(&self->selection, self->lists);
    self->rest.file_of = ts_groups_map(&self->groups).file;
    self->rest.rows_of = self->groups.size;
    return TS_OK;
}

/* The matrix that a batch belongs to, and the batch as that matrix numbers it and its columns. -1 if there is none. */
static int locate(const ts_cells_job *self, const ts_batch *batch, ts_batch *own)
{
    int found = -1;
    for (int i = 0; i < self->count; i++)
        if (self->matrices[i].first_batch <= batch->index &&
            (found < 0 || self->matrices[i].first_batch > self->matrices[found].first_batch))
            found = i;
    *own = *batch;
    if (found >= 0) {
        own->index -= self->matrices[found].first_batch;
        own->out += self->matrices[found].first_column;
        own->rebase += self->matrices[found].first_column;
    }
    return found;
}

ts_status ts_cells_job_read(const ts_cells_job *self, ts_batch *batch, ts_error *error)
{
    ts_batch own;
    const int matrix = locate(self, batch, &own);
    return matrix < 0 ? TS_OK : ts_slice_read(self->slices + matrix, &own, error);
}

ts_status ts_cells_job_compute(const ts_cells_job *self, ts_batch *batch, ts_error *error)
{
    ts_batch own;
    const int matrix = locate(self, batch, &own);
    if (matrix < 0)
        return TS_OK;
    const ts_matrix_plan *plan = self->matrices + matrix;
    if (plan->split.files == 0)
        return ts_slice_compute(&plan->slice, &own, error);
    ts_rebase unused[TS_MATRIX_COLUMNS] = {0};
    ts_batch whole = own;
    whole.out = ((ts_cells_scratch *)batch->scratch)->sliced;
    whole.rebase = unused;
    for (int column = 0; column < TS_MATRIX_COLUMNS; column++)
        whole.out[column].size = 0;
    if (ts_slice_compute(&plan->slice, &whole, error))
        return TS_FAILED;
    const bool dense = plan->slice.entries.spec.format == TS_DENSE && !plan->slice.transposes;
    return (dense ? ts_split_dense : ts_split_sparse)(&plan->split, &plan->slice, whole.out, &own, error);
}

void ts_cells_job_close(ts_cells_job *self)
{
    for (int i = 0; self->slices && i < self->count; i++)
        ts_slice_close(self->slices + i);
    free(self->slices);
    free(self->matrices);
    ts_cells_close(&self->cells);
}
