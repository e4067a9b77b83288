/* An external merge sort. Runs are sorted on all threads and stored as records, each an entry's int64 coordinates and
 * then its value, and are merged in one pass. */
#include "io/tensor/sort.h"

#include "core/algo/radix_sort.h"
#include "core/base/parallel.h"
#include "core/slice/reorder.h"
#include "io/array/scratch_array.h"
#include "io/tensor/gather.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define RUN_BYTES (8 * TS_MIB)
#define MERGE_BYTES (32 * TS_MIB) /* of all runs' buffers together */
enum { FEWEST_BUFFERED = 64 };

typedef struct {
    const ts_tensor *tensor;
    int axes;
    int64_t value_bytes, run_length;
    atomic_bool unsorted;
    ts_array records;
} sorter;

typedef struct {
    ts_buffer coordinates, raw, decode, pairs, records;
} run_buffers;

/* Leaves the checked coordinates in work->coordinates, one axis after another. */
static ts_status read_coordinates(const sorter *self, ts_span span, run_buffers *work, ts_error *error)
{
    const ts_tensor_spec *spec = &self->tensor->spec;
    work->coordinates.size = 0;
    for (int axis = 0; axis < self->axes; axis++) {
        if (ts_tensor_gather_index(self->tensor, axis, &span, 1, &work->raw, error) ||
            ts_raw_decode(&work->raw, TS_INT64, &work->decode, error) ||
            ts_buffer_append(&work->coordinates, work->raw.data, work->raw.size, error))
            return TS_FAILED;
        const int64_t *coordinate = work->raw.data;
        for (int64_t i = 0; i < span.count; i++)
            if ((uint64_t)coordinate[i] >= (uint64_t)spec->shape[axis])
                return ts_tensor_refuse_coordinate(spec, axis, span.first + i, coordinate[i], error);
    }
    return TS_OK;
}

static ts_status check_run(void *context, ts_span run, void *buffers, ts_error *error)
{
    sorter *self = context;
    run_buffers *work = buffers;
    run.count = ts_min(run.count + 1, self->tensor->spec.nnz - run.first);
    if (self->unsorted)
        return TS_OK;
    if (read_coordinates(self, run, work, error))
        return TS_FAILED;
    ts_integers keys[TS_MAX_RANK];
    for (int axis = 0; axis < self->axes; axis++)
        keys[axis] = (ts_integers){(int64_t *)work->coordinates.data + axis * run.count, run.count, sizeof(int64_t)};
    if (ts_first_unsorted(keys, self->axes) >= 0)
        self->unsorted = true;
    return TS_OK;
}

static ts_status sort_run(void *context, ts_span run, void *buffers, ts_error *error)
{
    const sorter *self = context;
    run_buffers *work = buffers;
    if (read_coordinates(self, run, work, error) || ts_tensor_gather_values(self->tensor, &run, 1, &work->raw, error) ||
        ts_raw_decode(&work->raw, TS_AS_STORED, &work->decode, error) ||
        ts_buffer_resize(&work->pairs, run.count, 2 * sizeof(ts_pair), error) ||
        ts_buffer_resize(&work->records, run.count, self->records.type.width, error))
        return TS_FAILED;
    const int64_t *coordinates = work->coordinates.data;
    ts_pair *pairs = work->pairs.data;
    for (int64_t i = 0; i < run.count; i++)
        pairs[i].value = i;
    for (int axis = self->axes - 1; axis >= 0; axis--) {
        for (int64_t i = 0; i < run.count; i++)
            pairs[i].key = coordinates[axis * run.count + pairs[i].value];
        ts_radix_sort_serial(pairs, pairs + run.count, run.count);
    }
    for (int64_t i = 0; i < run.count; i++) {
        int64_t *record = (int64_t *)((char *)work->records.data + i * self->records.type.width);
        for (int axis = 0; axis < self->axes; axis++)
            record[axis] = coordinates[axis * run.count + pairs[i].value];
        memcpy(record + self->axes, (char *)work->raw.data + pairs[i].value * self->value_bytes,
               (size_t)self->value_bytes);
    }
    return ts_scratch_array_write(&self->records, run, work->records.data, error);
}

/* A run that is being merged. Buffers lie in the order of their runs. */
typedef struct {
    const int64_t *record; /* the next */
    char *buffer;
    int64_t buffered;
    ts_span unread;
} cursor;

static bool comes_before(const cursor *a, const cursor *b, int axes)
{
    for (int axis = 0; axis < axes; axis++)
        if (a->record[axis] != b->record[axis])
            return a->record[axis] < b->record[axis];
    return a->buffer < b->buffer;
}

static void sift_down(cursor *heap, int64_t count, int64_t at, int axes)
{
    const cursor moved = heap[at];
    for (int64_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_before(heap + child + 1, heap + child, axes);
        if (!comes_before(heap + child, &moved, axes))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static ts_status refill(const sorter *self, cursor *run, int64_t room, ts_error *error)
{
    const ts_span span = {run->unread.first, ts_min(room, run->unread.count)};
    run->record = (const int64_t *)run->buffer;
    run->buffered = span.count;
    run->unread = (ts_span){span.first + span.count, run->unread.count - span.count};
    return ts_array_read(&self->records, span, self->records.type, run->buffer, error);
}

typedef struct {
    cursor *heap;
    int64_t runs, room;
    int64_t *coordinates; /* of a block of merged entries, one axis after another */
    char *values;
    ts_array index[TS_MAX_RANK], merged_values;
} merger;

static ts_status merge_block(const sorter *self, merger *merge, ts_span block, ts_error *error)
{
    cursor *first = merge->heap;
    for (int64_t i = 0; i < block.count; i++) {
        for (int axis = 0; axis < self->axes; axis++)
            merge->coordinates[axis * block.count + i] = first->record[axis];
        memcpy(merge->values + i * self->value_bytes, first->record + self->axes, (size_t)self->value_bytes);
        first->record += self->records.type.width / 8;
        if (--first->buffered == 0 && refill(self, first, merge->room, error))
            return TS_FAILED;
        if (first->buffered == 0)
            *first = merge->heap[--merge->runs];
        sift_down(merge->heap, merge->runs, 0, self->axes);
    }
    for (int axis = 0; axis < self->axes; axis++) {
        int64_t *coordinates = merge->coordinates + axis * block.count;
        ts_convert(coordinates, merge->index[axis].type, coordinates, TS_INT64, block.count);
        if (ts_scratch_array_write(merge->index + axis, block, coordinates, error))
            return TS_FAILED;
    }
    const int64_t scalars = self->value_bytes / merge->merged_values.type.width;
    return ts_scratch_array_write(&merge->merged_values, (ts_span){block.first * scalars, block.count * scalars},
                                  merge->values, error);
}

static ts_status merge_runs(const sorter *self, merger *merge, ts_error *error)
{
    const int64_t count = self->records.count, width = self->records.type.width;
    merge->runs = ts_divide_up(count, self->run_length);
    merge->room = ts_min(ts_min(self->run_length, count), ts_max(FEWEST_BUFFERED, MERGE_BYTES / width / merge->runs));
    const int64_t block = ts_min(self->run_length, count);
    char *buffers = ts_allocate(merge->runs * merge->room, width, error);
    bool failed = !buffers || !(merge->heap = ts_allocate(merge->runs, sizeof(cursor), error)) ||
                  !(merge->coordinates = ts_allocate(block * self->axes, sizeof(int64_t), error)) ||
                  !(merge->values = ts_allocate(block, self->value_bytes, error));
    for (int64_t run = merge->runs - 1; run >= 0 && !failed; run--) {
        const int64_t first = run * self->run_length;
        merge->heap[run] = (cursor){.buffer = buffers + run * merge->room * width,
                                    .unread = {first, ts_min(self->run_length, count - first)}};
        failed = refill(self, merge->heap + run, merge->room, error);
        sift_down(merge->heap, merge->runs, run, self->axes);
    }
    for (int64_t first = 0; first < count && !failed; first += block)
        failed = merge_block(self, merge, (ts_span){first, ts_min(block, count - first)}, error);
    free(merge->values);
    free(merge->coordinates);
    free(merge->heap);
    free(buffers);
    return failed ? TS_FAILED : TS_OK;
}

static void replace_array(ts_array *array, ts_array *replacement, int64_t count)
{
    ts_scratch_array_reshape(replacement, 1, &count);
    ts_array_close(array);
    *array = *replacement;
}

static ts_status sort_entries(sorter *self, ts_tensor *tensor, ts_error *error)
{
    const ts_tensor_spec *spec = &tensor->spec;
    ts_inputs *inputs = tensor->node.inputs;
    merger merge = {0};
    bool failed = ts_scratch_array_create(&self->records, inputs, spec->name, self->records.type, error) ||
                  ts_scratch_array_create(&merge.merged_values, inputs, spec->name, spec->value_type, error);
    for (int axis = 0; axis < self->axes && !failed; axis++)
        failed = ts_scratch_array_create(merge.index + axis, inputs, spec->name,
                                         ts_type_working(spec->index_type[axis]), error);
    ts_scratch_array_reshape(&self->records, 1, &spec->nnz);
    failed = failed || ts_parallel_try(spec->nnz, self->run_length, sort_run, self, error) ||
             merge_runs(self, &merge, error);
    ts_array_close(&self->records);
    tensor->packing = (ts_packing){.per_entry = self->value_bytes / spec->value_type.width};
    replace_array(&tensor->values, &merge.merged_values, spec->nnz * tensor->packing.per_entry);
    for (int axis = 0; axis < self->axes; axis++)
        replace_array(tensor->index + axis, merge.index + axis, spec->nnz);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_tensor_sort(ts_tensor *tensor, ts_error *error)
{
    ts_tensor_spec *spec = &tensor->spec;
    sorter self = {tensor, spec->sparse_dim, ts_size_multiply(tensor->packing.per_entry, tensor->values.type.width)};
    if (self.value_bytes > RUN_BYTES)
        return ts_fail(error, "%s: one entry takes over 8 MiB, which is the limit for sorting", spec->name);
    const int64_t width = 8 * (self.axes + ts_divide_up(self.value_bytes, 8));
    self.records.type = (ts_type){TS_OPAQUE, (int)width, false};
    self.run_length = ts_max(1, RUN_BYTES / width);
    /* The runs of a doubly compressed matrix serve only its own order. */
    self.unsorted = tensor->packing.doubly && spec->order[0] != 0 && spec->nnz > 0;
    if (ts_parallel_try(spec->nnz, self.run_length, check_run, &self, error) ||
        (self.unsorted && sort_entries(&self, tensor, error)))
        return TS_FAILED;
    for (int axis = 0; axis < self.axes; axis++)
        spec->order[axis] = axis;
    return TS_OK;
}

/* Sorted COO is compressed as it lies: only its pointers are missing, and those are counted from its coordinates. */
ts_status ts_tensor_compress(ts_tensor *tensor, ts_error *error)
{
    ts_tensor_spec *spec = &tensor->spec;
    const int outer = spec->order[0];
    spec->format = outer == 0 ? TS_CSR : TS_CSC;
    spec->pointer_type = ts_type_working(spec->index_type[outer]);
    tensor->rows = (ts_rows){.array = &tensor->index[outer],
                             .form = TS_ROWS_COORDINATES,
                             .count = spec->shape[outer],
                             .entries = spec->nnz,
                             .runs = tensor->packing.doubly ? &tensor->runs : NULL};
    return ts_rows_open(&tensor->rows, error);
}
