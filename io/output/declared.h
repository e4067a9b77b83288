/* What a ts_output holds: the runner's and the writer's view of io/output/output.h. Commands do not include this. */
#pragma once

#include "core/batch/column.h"
#include "io/output/output.h"

typedef enum { TS_STREAMED, TS_IN_MEMORY, TS_STRINGS } ts_filling;

typedef struct {
    char path[TS_MAX_NAME]; /* from the file's root */
    ts_dataset spec;
    ts_filling filling;
    int column, columns;
    const void *data;
    ts_string_source *next;
    void *context;
    int64_t chunk[TS_MAX_RANK]; /* all 0 for contiguous storage */
    int64_t chunk_count;        /* elements in a chunk */
} ts_declared_dataset;

typedef struct {
    char path[TS_MAX_NAME], name[128];
    ts_type type;     /* TS_OPAQUE for strings, each closed by a NUL */
    int count;        /* -1 for a scalar */
    ts_buffer values; /* owned */
} ts_declared_attribute;

struct ts_output {
    char file[TS_MAX_NAME], path[TS_MAX_NAME];
    const char *command;
    bool compress;
    ts_buffer datasets, attributes;
    int columns;
    ts_cursor cursor; /* how far the columns are written */
    ts_error failure; /* of the first declaration that failed */
};

/* `name` is "FILE" or "FILE:/path". `command` is borrowed. */
ts_status ts_output_init(ts_output *output, const char *name, const char *command, bool compress, ts_error *error);
void ts_output_free(ts_output *output);

/* Reports the first declaration that failed. */
ts_status ts_output_status(const ts_output *output, ts_error *error);

ts_declared_dataset *ts_output_datasets(const ts_output *output, int *count);

/* How the elements of a dataset are encoded. */
ts_column ts_declared_column(const ts_output *output, const ts_declared_dataset *dataset);

/* A dataset's shape when the columns have come as far as `cursor`. */
void ts_declared_shape(const ts_declared_dataset *dataset, const ts_cursor *cursor, int64_t *shape);

/* A dataset's bytes before compression: at most, if it is bounded; 0 for strings. */
int64_t ts_declared_bytes(const ts_declared_dataset *dataset);
