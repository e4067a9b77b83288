#include "io/tensor/description.h"

#include "io/array/read.h"

#include <inttypes.h>

ts_status ts_description_read_shape(ts_description *description, const ts_array *shape, ts_error *error)
{
    if (shape->count < 1 || shape->count > TS_MAX_RANK)
        return ts_fail(error, "%s: has %" PRId64 " values, but a shape has 1..%d", shape->name, shape->count,
                       TS_MAX_RANK);
    description->rank = (int)shape->count;
    return ts_array_read(shape, (ts_span){0, shape->count}, TS_INT64, description->shape, error);
}
