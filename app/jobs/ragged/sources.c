#include "app/jobs/ragged/sources.h"

#include <stdlib.h>
#include <string.h>

void ts_copy_source_free(ts_copy_source *source)
{
    if (source)
        ts_copy_source_close(source);
    free(source);
}

static void let_go(ts_copy_input *input)
{
    if (--input->holders > 0)
        return;
    ts_copy_source_free(input->source);
    input->source = NULL;
}

static void keep_recent(ts_copy_sources *sources, int i)
{
    int *oldest = &sources->recent[sources->openings % TS_KEPT_OPEN];
    ts_copy_input_at(sources, i)->holders++;
    if (sources->openings++ >= TS_KEPT_OPEN)
        let_go(ts_copy_input_at(sources, *oldest));
    *oldest = i;
}

ts_status ts_copy_sources_add(ts_copy_sources *sources, ts_copy_source *source, ts_error *error)
{
    ts_copy_input input = {.source = source};
    memcpy(input.name, source->ragged.name, sizeof input.name);
    if (ts_buffer_append(&sources->inputs, &input, sizeof input, error)) {
        ts_copy_source_free(source);
        return TS_FAILED;
    }
    keep_recent(sources, sources->count++);
    return TS_OK;
}

static ts_status cut_again(const ts_copy_sources *sources, const ts_copy_input *input, ts_copy_source *source,
                           ts_error *error)
{
    ts_run run = sources->run;
    run.batch_bytes = input->batch_bytes;
    if (source->ragged.depth == sources->levels->count && ts_copy_source_cut(source, NULL, sources->forms, &run, error))
        return TS_FAILED;
    if (source->batches != input->batches)
        return ts_fail(error, "%s: changed while it was being read", input->name);
    ts_levels_join(&source->levels, sources->levels, input->first_batch > 0);
    return TS_OK;
}

static ts_status open_again(ts_copy_sources *sources, int i, ts_error *error)
{
    ts_copy_input *input = ts_copy_input_at(sources, i);
    ts_copy_source *source = ts_allocate(1, sizeof *source, error);
    ts_node node = {0};
    const bool failed = !source || ts_node_open_input(&node, sources->run.inputs, input->name, error) ||
                        ts_copy_source_open(source, &node, error) ||
                        (sources->levels && cut_again(sources, input, source, error));
    ts_node_close(&node);
    if (failed) {
        ts_copy_source_free(source);
        return TS_FAILED;
    }
    input->source = source;
    keep_recent(sources, i);
    return TS_OK;
}

ts_copy_source *ts_copy_sources_hold(ts_copy_sources *sources, int i, ts_error *error)
{
    ts_copy_input *input = ts_copy_input_at(sources, i);
    pthread_mutex_lock(&sources->lock);
    if (input->source || open_again(sources, i, error) == TS_OK)
        input->holders++;
    ts_copy_source *source = input->source;
    pthread_mutex_unlock(&sources->lock);
    return source;
}

void ts_copy_sources_release(ts_copy_sources *sources, int i)
{
    pthread_mutex_lock(&sources->lock);
    let_go(ts_copy_input_at(sources, i));
    pthread_mutex_unlock(&sources->lock);
}

int ts_copy_sources_find(const ts_copy_sources *sources, int64_t batch)
{
    int low = 0;
    for (int high = sources->count; high - low > 1;) {
        const int middle = low + (high - low) / 2;
        *(ts_copy_input_at(sources, middle)->first_batch <= batch ? &low : &high) = middle;
    }
    return low;
}

void ts_copy_sources_close(ts_copy_sources *sources)
{
    for (int i = 0; i < sources->count; i++)
        ts_copy_source_free(ts_copy_input_at(sources, i)->source);
    ts_buffer_free(&sources->inputs);
}
