#include "io/strings.h"

#include "io/h5.h"

#include <stdlib.h>
#include <string.h>

int64_t ts_strings_count(const ts_node *strings)
{
    if (!ts_node_is_dataset(strings))
        return -1;
    hid_t type = H5Dget_type(strings->id);
    hid_t space = H5Dget_space(strings->id);
    const bool fits = H5Tget_class(type) == H5T_STRING && H5Sget_simple_extent_ndims(space) == 1;
    const int64_t count = fits ? H5Sget_simple_extent_npoints(space) : -1;
    ts_h5_close(&space);
    ts_h5_close(&type);
    return count;
}

ts_status ts_strings_read(const ts_node *strings, ts_span span, ts_buffer *text, ts_error *error)
{
    hid_t type = H5Dget_type(strings->id);
    const bool variable = H5Tis_variable_str(type) > 0;
    const size_t width = H5Tget_size(type);
    void *stored = ts_allocate(span.count, (int64_t)width, error);
    bool failed = !stored || ts_h5_read(strings->id, type, span, stored, strings->name, error);
    for (int64_t i = 0; i < span.count && !failed; i++) {
        const char *string = variable ? ((char **)stored)[i] : (char *)stored + (size_t)i * width;
        const size_t length = string ? strnlen(string, variable ? SIZE_MAX / 2 : width) : 0;
        failed = ts_buffer_append(text, string, (int64_t)length, error) || ts_buffer_append(text, "", 1, error);
    }
    for (int64_t i = 0; stored && variable && i < span.count; i++)
        H5free_memory(((char **)stored)[i]);
    free(stored);
    ts_h5_close(&type);
    return failed ? TS_FAILED : TS_OK;
}
