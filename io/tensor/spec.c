#include "io/tensor/spec.h"

#include <inttypes.h>

ts_status ts_tensor_refuse_coordinate(const ts_tensor_spec *spec, int axis, int64_t entry, int64_t coordinate,
                                      ts_error *error)
{
    return ts_fail(error,
                   "%s: entry %" PRId64 " has coordinate %" PRId64 " on axis %d, outside the shape, where that "
                   "axis has length %" PRId64,
                   spec->index_name, entry, coordinate, axis, spec->shape[axis]);
}

const char *ts_format_name(ts_format format)
{
    static const char *const names[] = {"coo", "csr", "csc", "dense"};
    return names[format];
}
