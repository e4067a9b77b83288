/* The inputs of a ragged copy, of which only a few are open at a time, since each takes several descriptors and about a
 * megabyte. The others are opened again, by name, when they are needed. */
#pragma once

#include "app/jobs/ragged/source.h"

enum { TS_KEPT_OPEN = 16 };

typedef struct {
    char name[TS_MAX_NAME];
    ts_copy_source *source; /* NULL while it is closed */
    int holders;
    int64_t first_batch, batches, batch_bytes; /* as it was first cut */
} ts_copy_input;

/* Starts zeroed. */
typedef struct {
    pthread_mutex_t lock;
    ts_buffer inputs; /* of ts_copy_input */
    int count;
    int recent[TS_KEPT_OPEN]; /* the inputs that were opened last, each of which is held */
    int64_t openings;

    /* Set once every input has been cut: how one that is opened again gets the same batches. */
    const ts_levels_total *levels;
    ts_run run;
    unsigned forms;
} ts_copy_sources;

static inline ts_copy_input *ts_copy_input_at(const ts_copy_sources *sources, int i)
{
    return (ts_copy_input *)sources->inputs.data + i;
}

/* Adds an open input, which was allocated and is taken over even on failure. */
ts_status ts_copy_sources_add(ts_copy_sources *sources, ts_copy_source *source, ts_error *error);

/* Keeps an input open until it is released, or the sources are closed. NULL on failure. Any thread. */
ts_copy_source *ts_copy_sources_hold(ts_copy_sources *sources, int i, ts_error *error);
void ts_copy_sources_release(ts_copy_sources *sources, int i);

/* The input that a batch belongs to. */
int ts_copy_sources_find(const ts_copy_sources *sources, int64_t batch);

/* Closes and frees an allocated source, or does nothing with NULL. */
void ts_copy_source_free(ts_copy_source *source);

void ts_copy_sources_close(ts_copy_sources *sources);
