/* What a job has declared: the runner's and the writer's view of io/output/output.h. Jobs do not include this. */
#pragma once

#include "core/batch/column.h"
#include "io/output/dataset.h"

#include <limits.h>

typedef enum { TS_STREAMED, TS_IN_MEMORY, TS_STRINGS } ts_dataset_source;

typedef struct {
    char path[TS_MAX_NAME]; /* from the file's root */
    ts_dataset spec;
    ts_dataset_source source;
    int column, columns;
    const void *data;
    ts_string_source *next;
    void *context;
    int64_t chunk[TS_MAX_RANK]; /* all 0 for contiguous storage */
    int64_t chunk_count;        /* elements in a chunk */
    ts_column encoding;
} ts_declared_dataset;

typedef struct {
    char path[TS_MAX_NAME], name[128];
    ts_type type;     /* TS_OPAQUE for strings, each closed by a NUL */
    int count;        /* -1 for a scalar */
    ts_buffer values; /* owned */
} ts_declared_attribute;

/* One file. */
typedef struct ts_output {
    struct ts_outputs *all;
    struct ts_output *next;
    char file[TS_MAX_NAME], path[TS_MAX_NAME];
    char partial[PATH_MAX + TS_MAX_NAME + 16], own[TS_MAX_NAME + 32]; /* as in ts_atomic_file; set by the runner */
    bool compress;
    ts_buffer datasets, attributes;
} ts_output;

/* All the files of one job, whose columns are numbered through. Starts zeroed but for its first two members. */
typedef struct ts_outputs {
    const char *command; /* borrowed */
    bool compress;
    ts_output *folder; /* if the files lie in one; it is not among them, and holds no dataset */
    ts_output *first;
    ts_buffer columns;              /* a ts_column for each */
    ts_summary *cursor;             /* how far they are written, once all are declared; owned */
    ts_error failure;               /* of the first declaration that failed */
    ts_output_completion *complete; /* or NULL */
    void *context;
} ts_outputs;

/* Makes the outputs the files of a folder. Returns NULL, with the error set, on failure, as the next does. */
ts_output *ts_outputs_set_folder(ts_outputs *outputs, const char *name, ts_error *error);

/* Adds "FILE" or "FILE:/path", or a file in the folder by its name alone. */
ts_output *ts_outputs_add(ts_outputs *outputs, const char *name, ts_error *error);

/* Reports the first declaration that failed. */
ts_status ts_outputs_status(const ts_outputs *outputs, ts_error *error);

void ts_outputs_free(ts_outputs *outputs);

static inline int ts_outputs_columns(const ts_outputs *outputs)
{
    return (int)(outputs->columns.size / (int64_t)sizeof(ts_column));
}

/* Loops over the datasets of one file. */
#define TS_FOR_DATASETS(dataset, output)                                                                               \
    for (const ts_declared_dataset *(dataset) = (output)->datasets.data;                                               \
         (dataset) && (const char *)(dataset) < (const char *)(output)->datasets.data + (output)->datasets.size;       \
         (dataset)++)

/* A dataset's shape when its longest column has `count` elements. */
void ts_declared_shape(const ts_declared_dataset *dataset, int64_t count, int64_t *shape);

/* The elements of a dataset's longest column in a run of batches. */
int64_t ts_declared_count(const ts_declared_dataset *dataset, const ts_summary *batches);

/* A dataset's bytes before compression: at most, if it is bounded; 0 for strings. */
int64_t ts_declared_bytes(const ts_declared_dataset *dataset);
