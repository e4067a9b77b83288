/* A text file with an id and then a vector on each line, as CSV or in word2vec's form. */
#pragma once

#include "core/algo/names.h"
#include "io/fs/inputs.h"

/* Starts zeroed. */
typedef struct {
    int64_t count, dim;
    ts_buffer ids;    /* int64 */
    ts_buffer values; /* float32 [count, dim], all finite */
    bool quoted;      /* every id stands in quotes */
    ts_names names;   /* if any id is text then all are, and they are numbered from 1 in byte order */
} ts_text_vectors;

ts_status ts_text_vectors_read(ts_text_vectors *vectors, ts_inputs *inputs, const char *file, ts_error *error);

/* Numbers `count` texts, each followed by a NUL, from 1 in byte order, and refuses one that repeats. */
ts_status ts_number_texts(ts_names *names, const char *texts, int64_t count, int64_t *numbers, ts_error *error);

void ts_text_vectors_free(ts_text_vectors *vectors);
