/* Numbers combined over ranks, for code that knows nothing else about them. */
#pragma once

#include <stdint.h>

typedef enum { TS_SUM, TS_SUM_OF_EARLIER /* ranks, which is 0 on the first */, TS_LEAST } ts_reduction;

/* `reduce` works in place, and is collective. */
typedef struct {
    void (*reduce)(const void *context, ts_reduction reduction, int64_t *values, int count);
    const void *context;
} ts_reducer;

static inline void ts_reduce(ts_reducer reducer, ts_reduction reduction, int64_t *values, int count)
{
    reducer.reduce(reducer.context, reduction, values, count);
}
