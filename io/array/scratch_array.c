#include "io/array/scratch_array.h"

#include "core/base/parallel.h"
#include "io/array/read.h"
#include "io/array/storage.h"
#include "io/fs/scratch.h"

#include <stdio.h>

ts_status ts_scratch_array_create(ts_array *array, ts_inputs *inputs, const char *name, ts_type type, ts_error *error)
{
    *array = (ts_array){.type = type, .rank = 1, .inputs = inputs};
    snprintf(array->name, sizeof array->name, "%s", name);
    array->storage = ts_allocate(1, sizeof(ts_storage), error);
    return array->storage ? ts_scratch_open(inputs, &array->storage->descriptor, error) : TS_FAILED;
}

ts_status ts_scratch_array_write(const ts_array *array, ts_span span, const void *from, ts_error *error)
{
    const int width = array->type.width;
    return ts_scratch_write(array->inputs, array->storage->descriptor, from, span.count * width, span.first * width,
                            error);
}

void ts_scratch_array_reshape(ts_array *array, int rank, const int64_t *shape)
{
    array->rank = rank;
    for (int axis = 0; axis < rank; axis++)
        array->shape[axis] = shape[axis];
    array->count = ts_size_product(shape, rank);
}

typedef struct {
    const ts_array *from;
    ts_array to;
} array_copy;

static ts_status copy_block(void *context, ts_span block, void *buffers, ts_error *error)
{
    const array_copy *copy = context;
    ts_buffer *elements = buffers;
    if (ts_buffer_resize(elements, block.count, copy->to.type.width, error) ||
        ts_array_read(copy->from, block, copy->to.type, elements->data, error))
        return TS_FAILED;
    return ts_scratch_array_write(&copy->to, block, elements->data, error);
}

ts_status ts_array_move_to_scratch(ts_array *array, ts_error *error)
{
    array_copy copy = {array};
    const int64_t block = ts_max(4 * TS_MIB, array->chunk_bytes) / array->type.width;
    if (ts_scratch_array_create(&copy.to, array->inputs, array->name, array->type, error) ||
        ts_parallel_try(array->count, block, copy_block, &copy, error)) {
        ts_array_close(&copy.to);
        return TS_FAILED;
    }
    ts_scratch_array_reshape(&copy.to, array->rank, array->shape);
    ts_array_close(array);
    *array = copy.to;
    return TS_OK;
}
