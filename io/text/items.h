/* A text list that names items by their text ids. */
#pragma once

#include "core/algo/names.h"
#include "io/text/lines.h"

/* Starts zeroed. */
typedef struct {
    int64_t columns;     /* values on the first line */
    int64_t uneven_line; /* the first line with more or fewer; 0 if there is none */
} ts_list_shape;

static inline void ts_list_shape_add(ts_list_shape *shape, int64_t line, int64_t values)
{
    shape->columns = shape->columns ? shape->columns : values;
    if (values != shape->columns && !shape->uneven_line)
        shape->uneven_line = line;
}

/* Reads all of `lines`, which is `whole`, and fills `numbers` with an int64 for each name. Leaves it empty if the list
 * is not one of names, but may be one of numbers. Refuses one that could be either. */
ts_status ts_lines_read_names(ts_lines *lines, const ts_names *known, ts_buffer *numbers, ts_list_shape *shape,
                              ts_error *error);
