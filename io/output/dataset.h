/* The description of a dataset that is to be written. */
#pragma once

#include "core/base/type.h"

typedef struct {
    const char *path;
    ts_type type;
    int64_t file_type; /* if not 0, the HDF5 type to store, from ts_array_file_type; `type` gives its width */
    int rank;
    int64_t shape[TS_MAX_RANK];

    /* The rest concerns streamed datasets only. */
    bool bounded;     /* the streamed axis is at most this long, and ends up as long as the batches make it */
    bool striped;     /* 2-D and streamed along axis 1: each of its shape[0] rows is a column of its own */
    ts_type computed; /* if set, compute writes this type, and the engine converts it to `type`; int64 for offsets */
    bool offsets;     /* one run of offsets from 0, so that a later part's go on from this one's */
} ts_dataset;

/* Appends each string of a span to `text`, with a closing NUL. */
typedef ts_status ts_string_source(void *context, ts_span span, ts_buffer *text, ts_error *error);

/* All the files of a job, in the order in which they were added, while they are open on the root. */
typedef struct {
    const int64_t *id; /* hid_t */
    int count;
    bool compress;
    const char *name; /* of the first, or of their folder */
} ts_open_files;

typedef ts_status ts_output_completion(void *context, const ts_open_files *files, ts_error *error);
