/* Types that the options of several jobs are made of. Their strings are borrowed. */
#pragma once

#include <stdint.h>

/* An integer that was not given, where 0 has a meaning of its own. */
#define TS_UNSET INT64_MIN

enum { TS_MAX_REPEATS = 64, TS_MAX_INTEGERS = 256 };

typedef struct {
    int count;
    const char *text[TS_MAX_REPEATS];
} ts_texts;

typedef struct {
    int count;
    int64_t value[TS_MAX_INTEGERS];
} ts_integer_list;

/* The axes of cells and of genes, wherever they lie. */
#define TS_AXIS_OBS INT64_MIN
#define TS_AXIS_VAR (INT64_MIN + 1)

typedef struct {
    int64_t axis; /* a negative one counts from the end */
    const char *input;
} ts_axis_input;

typedef struct {
    int count;
    ts_axis_input at[TS_MAX_REPEATS];
} ts_axis_inputs;
