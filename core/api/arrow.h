/* Reading single values of Arrow arrays. The three structs are the ABI of Arrow's C data and stream interfaces. */
#pragma once

#include "core/text/datetime.h"

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

typedef enum {
    TS_ARROW_NULL,
    TS_ARROW_SIGNED,
    TS_ARROW_UNSIGNED,
    TS_ARROW_FLOAT,
    TS_ARROW_DECIMAL,
    TS_ARROW_STRING,
    TS_ARROW_STRING_VIEW,
    TS_ARROW_DAYS,
    TS_ARROW_TIMESTAMP,
} ts_arrow_kind;

typedef struct {
    ts_arrow_kind kind;
    int width;     /* of a value, or of a string's offset */
    int64_t scale; /* of a decimal or a timestamp: how many make one, or one second */
} ts_arrow_storage;

typedef struct {
    ts_arrow_storage values, indices; /* the second is of TS_ARROW_NULL unless there is a dictionary */
} ts_arrow_type;

/* False for a type that holds neither ids nor times. */
bool ts_arrow_type_of(const struct ArrowSchema *schema, ts_arrow_type *type);

typedef enum { TS_CELL_NULL, TS_CELL_NUMBER, TS_CELL_INSTANT, TS_CELL_TEXT, TS_CELL_INEXACT } ts_cell_kind;

enum { TS_CELL_DIGITS = 24 };

/* NaN is null. A number is inexact if it is past int64, or is a float too large to tell neighbouring ids apart. */
typedef struct {
    ts_cell_kind kind;
    ts_decimal number; /* seconds since 1970, for an instant */
    ts_field text;
} ts_cell;

static inline bool ts_arrow_is_null(const struct ArrowArray *array, int64_t row)
{
    const uint8_t *valid = array->null_count != 0 && array->n_buffers > 0 ? array->buffers[0] : NULL;
    return valid && !(valid[(array->offset + row) / 8] >> (array->offset + row) % 8 & 1);
}

/* A uint64 past int64 is text, as it is in a log, and its digits are written to `digits`. */
ts_cell ts_arrow_cell(const ts_arrow_type *type, const struct ArrowArray *array, int64_t row,
                      char digits[TS_CELL_DIGITS]);
