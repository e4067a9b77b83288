/* Element types as files store them, and conversion to the few that kernels work on. */
#pragma once

#include "core/base/memory.h"

typedef enum { TS_OPAQUE, TS_SIGNED, TS_UNSIGNED, TS_FLOAT, TS_BOOL, TS_COMPLEX } ts_kind;

typedef struct {
    ts_kind kind;
    int width;    /* bytes: 1, 2, 4 or 8 for integers, 2, 4 or 8 for floats */
    bool swapped; /* the byte order is not this machine's */
} ts_type;

#define TS_UINT8 ((ts_type){TS_UNSIGNED, 1, false})
#define TS_INT32 ((ts_type){TS_SIGNED, 4, false})
#define TS_INT64 ((ts_type){TS_SIGNED, 8, false})
#define TS_FLOAT32 ((ts_type){TS_FLOAT, 4, false})
#define TS_FLOAT64 ((ts_type){TS_FLOAT, 8, false})

static inline ts_type ts_type_signed(int width)
{
    return (ts_type){TS_SIGNED, width, false};
}

bool ts_type_equal(ts_type a, ts_type b);
bool ts_type_is_integer(ts_type type);

/* NumPy's name: "int32", "float16", "bool", "complex64"; "opaque" for the rest. */
const char *ts_type_name(ts_type type);

/* `type`, an integer type, if it can hold `largest`; otherwise the narrower of int32 and int64 that can. */
ts_type ts_type_holding(ts_type type, int64_t largest);

/* The narrower of int32 and int64 that holds every value of an integer type. */
ts_type ts_type_working(ts_type type);

/* Converts `count` integers, bools or floats. Integers narrow by truncation, so a uint64 past INT64_MAX becomes a
 * negative int64 and fails the caller's range check. Floats convert only to native float32 or float64.
 * `to` may be `from`, if it can hold the wider of the two. */
void ts_convert(void *to, ts_type to_type, const void *from, ts_type from_type, int64_t count);

/* Converts a buffer's contents in place. Costs nothing when the types are equal. */
ts_status ts_convert_buffer(ts_buffer *buffer, ts_type to_type, ts_type from_type, ts_error *error);

/* A borrowed array of native int32 (width 4) or int64 (width 8). */
typedef struct {
    const void *data;
    int64_t count;
    int width;
} ts_integers;

static inline int64_t ts_integers_at(ts_integers integers, int64_t i)
{
    return integers.width == 4 ? ((const int32_t *)integers.data)[i] : ((const int64_t *)integers.data)[i];
}

static inline void ts_integers_set(void *integers, int width, int64_t i, int64_t value)
{
    if (width == 4)
        ((int32_t *)integers)[i] = (int32_t)value;
    else
        ((int64_t *)integers)[i] = value;
}
