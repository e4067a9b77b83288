/* Which axis of a sparse tensor holds items, as `import --counts` records it and `slice` keeps it. */
#pragma once

#include "io/output/output.h"
#include "io/tensor/tensor.h"

typedef struct {
    enum {
        TS_ITEMS_UNSTATED,   /* so they are taken to be on the last sparse axis */
        TS_ITEMS_ON_AXIS,    /* a coordinate on `axis` is an item */
        TS_ITEMS_RENUMBERED, /* it was, until a slice shifted or reordered that axis */
        TS_ITEMS_IN_DOUBT,   /* a slice of format 1, which may or may not come from counts by time */
    } state;
    int axis;
} ts_item_axis;

/* The axes of a tensor of counts. */
enum { TS_COUNTS_USER_AXIS, TS_COUNTS_ITEM_AXIS, TS_COUNTS_TIME_AXIS };

ts_status ts_item_axis_read(const ts_tensor *tensor, ts_item_axis *items, ts_error *error);

/* Declares the attributes of the tensor at `path`, so that ts_item_axis_read gives `items` again. */
void ts_item_axis_declare(ts_output *output, const char *path, const ts_tensor_spec *spec, ts_item_axis items);
