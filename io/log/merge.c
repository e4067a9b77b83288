#include "io/log/merge.h"

#include "core/algo/id_map.h"
#include "core/base/parallel.h"

#include <inttypes.h>
#include <stdlib.h>

static ts_status add_users(ts_merge *merge, int64_t run, ts_error *error)
{
    ts_id_list own = {ts_runs_at(merge->runs, run)->header.users};
    ts_status status = ts_runs_read_users(merge->runs, run, (ts_span){0, own.count}, &own.ids, &own.counts, error);
    int64_t *counts = own.counts.data;
    for (int64_t i = 0; i < own.count && status == TS_OK; i++)
        counts[i] = counts[i + 1] - counts[i];
    if (status == TS_OK)
        status = ts_id_list_merge(&merge->users, &own, error);
    ts_id_list_free(&own);
    return status;
}

ts_status ts_merge_open(ts_merge *merge, ts_runs *runs, ts_error *error)
{
    merge->runs = runs;
    for (int64_t run = 0; run < runs->count; run++) {
        merge->width = (int)ts_max(merge->width, ts_runs_at(runs, run)->header.width);
        if (add_users(merge, run, error))
            return TS_FAILED;
    }
    return TS_OK;
}

ts_status ts_merge_keep_users(ts_merge *merge, int64_t fewest, int64_t most, ts_error *error)
{
    if (ts_buffer_resize(&merge->user_ids, merge->users.count, sizeof(int64_t), error) ||
        ts_buffer_resize(&merge->offsets, merge->users.count + 1, sizeof(int64_t), error))
        return TS_FAILED;
    const int64_t *ids = merge->users.ids.data, *counts = merge->users.counts.data;
    int64_t *kept = merge->user_ids.data, *offsets = merge->offsets.data;
    offsets[0] = 0;
    for (int64_t i = 0; i < merge->users.count; i++)
        if (counts[i] >= ts_max(fewest, 1) && counts[i] <= most) {
            merge->events += counts[i];
            kept[merge->kept_users++] = ids[i];
            offsets[merge->kept_users] = merge->events;
        }
    merge->user_ids.size = merge->kept_users * (int64_t)sizeof *kept;
    merge->drops_users = merge->kept_users < merge->users.count;
    return TS_OK;
}

ts_status ts_merge_cut_runs(ts_merge *merge, const ts_cut *cuts, int64_t batches, ts_reducer ranks, ts_error *error)
{
    merge->cuts = (ts_cuts){merge->runs, merge->unit, merge->timed, batches};
    return ts_cuts_find(&merge->cuts, cuts, ranks, error);
}

typedef struct {
    ts_buffer ids, offsets;
} user_buffers;

/* Appends a piece for each kept user that a run has in a batch, whose events there are to follow `before` others. */
static ts_status list_pieces(const ts_merge *merge, int64_t batch, int64_t run, int64_t before, user_buffers *buffers,
                             ts_buffer *pieces, ts_error *error)
{
    const ts_span events = ts_cuts_events(&merge->cuts, batch, run);
    const int64_t first = ts_cuts_place(&merge->cuts, batch, run)->user,
                  listed = pieces->size / (int64_t)sizeof(ts_piece);
    const int64_t count =
        ts_min(ts_cuts_place(&merge->cuts, batch + 1, run)->user + 1, ts_runs_at(merge->runs, run)->header.users) -
        first;
    if (ts_runs_read_users(merge->runs, run, (ts_span){first, count}, &buffers->ids, &buffers->offsets, error) ||
        ts_buffer_resize(pieces, listed + count, sizeof(ts_piece), error))
        return TS_FAILED;
    const int64_t *ids = buffers->ids.data, *offsets = buffers->offsets.data, *kept = merge->user_ids.data;
    ts_piece *next = (ts_piece *)pieces->data + listed;
    const bool drops = merge->drops_users;
    const int64_t known = merge->user_ids.size / (int64_t)sizeof *kept;
    for (int64_t i = 0, number = ts_lower_bound(kept, known, ids[0]); i < count; i++) {
        const int64_t start = ts_max(offsets[i] - events.first, 0);
        const int64_t end = ts_min(offsets[i + 1] - events.first, events.count);
        if (end <= start)
            continue;
        while (drops && number < known && kept[number] < ids[i])
            number++;
        if (!drops || (number < known && kept[number] == ids[i]))
            *next++ = (ts_piece){merge->renumbers_users ? number + 1 : ids[i], before + start, end - start};
    }
    pieces->size = (char *)next - (char *)pieces->data;
    return TS_OK;
}

ts_status ts_merge_read(const ts_merge *merge, int64_t batch, ts_pieces *to, ts_error *error)
{
    user_buffers buffers = {0};
    int64_t total = 0;
    bool failed = false;
    for (int64_t run = 0; run < merge->runs->count && !failed; run++) {
        const ts_span events = ts_cuts_events(&merge->cuts, batch, run);
        failed = events.count > 0 && (list_pieces(merge, batch, run, total, &buffers, &to->pieces, error) ||
                                      ts_runs_read(merge->runs, run, TS_RUN_VALUES, events,
                                                   ts_type_signed(merge->width), &to->values, error) ||
                                      ts_runs_read_times(merge->runs, run, events, merge->unit, &to->times, error));
        total += events.count;
    }
    const ts_share share = {to->pieces.size / (int64_t)sizeof(ts_piece), total};
    failed = failed || (total > 0 && ts_buffer_append(&to->shares, &share, sizeof share, error));
    const int32_t *numbers = merge->item_numbers.size > 0 ? merge->item_numbers.data : NULL;
    int32_t *values = to->values.data;
    for (int64_t i = 0; numbers && i < total && !failed; i++)
        values[i] = numbers[values[i]];
    ts_buffer_free(&buffers.ids);
    ts_buffer_free(&buffers.offsets);
    return failed ? TS_FAILED : TS_OK;
}

typedef struct {
    ts_merge *merge;
    ts_id_map items; /* if users are dropped */
    ts_pair *ranges; /* each batch's first and last time */
} survey;

typedef struct {
    ts_pieces read;
    user_buffers users;
} survey_buffers;

static ts_status subtract_events(const survey *job, const int64_t *values, int64_t first, int64_t end, ts_error *error)
{
    int64_t *counts = job->merge->runs->items.counts.data;
    for (int64_t i = first; i < end; i++) {
        const int64_t item = ts_id_map_find(&job->items, values[i]);
        if (item < 0)
            return ts_fail(error, "item %" PRId64 " has events, but is not among the item_ids", values[i]);
        __atomic_fetch_sub(&counts[item], 1, __ATOMIC_RELAXED);
    }
    return TS_OK;
}

static bool rises(const int64_t *times, int64_t count)
{
    bool falls = false;
    for (int64_t i = 1; i < count; i++)
        falls |= times[i] < times[i - 1];
    return !falls;
}

static ts_status survey_run(const survey *job, int64_t batch, int64_t run, survey_buffers *buffers, ts_error *error)
{
    const ts_merge *merge = job->merge;
    const ts_array *earlier = ts_runs_at(merge->runs, run)->column[TS_RUN_TIMES].array;
    const ts_span events = ts_cuts_events(&merge->cuts, batch, run);
    const bool drops = merge->drops_users;
    ts_pieces *read = &buffers->read;
    read->pieces.size = read->values.size = read->times.size = 0;
    if (events.count == 0 || (!drops && !earlier))
        return TS_OK;
    if (list_pieces(merge, batch, run, 0, &buffers->users, &read->pieces, error) ||
        ts_runs_read_times(merge->runs, run, events, merge->unit, &read->times, error) ||
        (drops && ts_runs_read(merge->runs, run, TS_RUN_VALUES, events, TS_INT64, &read->values, error)))
        return TS_FAILED;
    const ts_piece *pieces = read->pieces.data;
    ts_pair *range = &job->ranges[batch];
    int64_t done = 0;
    for (int64_t i = 0; i < read->pieces.size / (int64_t)sizeof *pieces; i++) {
        if (subtract_events(job, read->values.data, done, pieces[i].first, error))
            return TS_FAILED;
        done = pieces[i].first + pieces[i].count;
        if (read->times.size == 0)
            continue;
        const int64_t *times = (const int64_t *)read->times.data + pieces[i].first;
        if (earlier && !rises(times, pieces[i].count))
            return ts_fail(error, "%s: the events of user %" PRId64 " are not in time order", earlier->name,
                           pieces[i].user);
        *range = (ts_pair){ts_min(range->key, times[0]), ts_max(range->value, times[pieces[i].count - 1])};
    }
    return subtract_events(job, read->values.data, done, events.count, error);
}

static ts_status survey_batch(void *context, ts_span chunk, void *buffers, ts_error *error)
{
    const survey *job = context;
    job->ranges[chunk.first] = (ts_pair){INT64_MAX, INT64_MIN};
    for (int64_t run = 0; run < job->merge->runs->count; run++)
        if (survey_run(job, chunk.first, run, buffers, error))
            return TS_FAILED;
    return TS_OK;
}

static void include_times(ts_merge *merge, int64_t first, int64_t last)
{
    merge->first_time = ts_min(merge->first_time, first);
    merge->last_time = ts_max(merge->last_time, last);
}

ts_status ts_merge_survey(ts_merge *merge, ts_error *error)
{
    ts_id_list *items = &merge->runs->items;
    const bool drops = merge->drops_users;
    ts_buffer slots = {0};
    int64_t repeat;
    survey job = {merge, .ranges = ts_allocate(merge->cuts.batches, sizeof(ts_pair), error)};
    const bool failed =
        !job.ranges ||
        (drops && items->count > 0 &&
         ts_id_map_build(&job.items, (ts_integers){items->ids.data, items->count, 8}, &slots, &repeat, error)) ||
        ts_parallel_try(merge->cuts.batches, 1, survey_batch, &job, error);
    merge->first_time = INT64_MAX;
    merge->last_time = INT64_MIN;
    for (int64_t batch = 0; batch < merge->cuts.batches && !failed; batch++)
        include_times(merge, job.ranges[batch].key, job.ranges[batch].value);
    for (int64_t run = 0; run < merge->runs->count && !drops; run++) {
        const ts_sorted_run *own = ts_runs_at(merge->runs, run);
        const int64_t ratio = ts_time_ratio(own->header.unit, merge->unit);
        if (!own->column[TS_RUN_TIMES].array)
            include_times(merge, own->header.first_time * ratio, own->header.last_time * ratio);
    }
    ts_buffer_free(&slots);
    free(job.ranges);
    return failed ? TS_FAILED : TS_OK;
}

void ts_merge_free(ts_merge *merge)
{
    ts_id_list_free(&merge->users);
    ts_buffer_free(&merge->user_ids);
    ts_buffer_free(&merge->offsets);
    ts_buffer_free(&merge->item_numbers);
    ts_buffer_free(&merge->cuts.places);
}
