#include "io/log/cuts.h"

#include "core/events/splitters.h"

#include <string.h>

/* Puts each cut at the start of its user. */
static ts_status find_users(ts_cuts *found, int64_t run, const ts_cut *cuts, ts_error *error)
{
    const ts_run_header *header = &ts_runs_at(found->runs, run)->header;
    ts_buffer id_list = {0}, offset_list = {0};
    const ts_status status =
        ts_runs_read_users(found->runs, run, (ts_span){0, header->users}, &id_list, &offset_list, error);
    const int64_t *ids = id_list.data, *offsets = offset_list.data;
    for (int64_t cut = 0; cut < found->batches && status == TS_OK; cut++) {
        const int64_t user = ts_lower_bound(ids, header->users, cuts[cut].user);
        const bool has_user = user < header->users && ids[user] == cuts[cut].user;
        *ts_cuts_place(found, cut, run) = (ts_cut_place){user, offsets[user], offsets[user + has_user]};
    }
    *ts_cuts_place(found, found->batches, run) = (ts_cut_place){header->users, header->events, header->events};
    ts_buffer_free(&id_list);
    ts_buffer_free(&offset_list);
    return status;
}

/* Cuts that are moved into their users together. No two have the same user. */
typedef struct {
    int64_t first;
    int count;
    int64_t wanted[TS_MERGES_AT_ONCE]; /* events that each is yet to pass */
    ts_buffer lists;                   /* [count, runs] of ts_integers: the times of the events that it might */
    ts_buffer times;
} cut_group;

/* A run has about a batch's worth of those times, which is what one cut may need by itself. */
static void choose_group(cut_group *group, const ts_cut *cuts, int64_t batches)
{
    enum { MOST_EVENTS = 1 << 16 };
    group->first += group->count;
    group->count = 0;
    for (int64_t cut = group->first, events = 0;
         cut < batches && group->count < TS_MERGES_AT_ONCE && events < MOST_EVENTS; cut++) {
        const bool same_user = cuts[cut].user == cuts[cut - 1].user;
        if (same_user && group->count > 0)
            return;
        events += group->wanted[group->count++] = cuts[cut].skipped - (same_user ? cuts[cut - 1].skipped : 0);
    }
}

/* Events without times all tie, and so keep the order of the ranks and runs. */
static ts_status read_candidates(const ts_cuts *found, cut_group *group, ts_error *error)
{
    const int64_t runs = found->runs->count, count = group->count * runs;
    if (ts_buffer_resize(&group->lists, count, sizeof(ts_integers), error))
        return TS_FAILED;
    ts_integers *lists = group->lists.data;
    const ts_cut_place *places = ts_cuts_place(found, group->first, 0);
    int64_t total = 0;
    group->times.size = 0;
    for (int64_t i = 0; i < count; total += lists[i++].count) {
        lists[i] = (ts_integers){NULL, ts_min(group->wanted[i / runs], places[i].user_end - places[i].event), 8};
        if (ts_runs_read_times(found->runs, i % runs, (ts_span){places[i].event, lists[i].count}, found->unit,
                               &group->times, error))
            return TS_FAILED;
    }
    if (ts_buffer_resize(&group->times, total, sizeof(int64_t), error))
        return TS_FAILED;
    if (!found->timed)
        memset(group->times.data, 0, (size_t)group->times.size);
    for (int64_t i = 0, first = 0; i < count; first += lists[i++].count)
        lists[i].data = (const int64_t *)group->times.data + first;
    return TS_OK;
}

ts_status ts_cuts_find(ts_cuts *found, const ts_cut *cuts, ts_reducer ranks, ts_error *error)
{
    const int64_t runs = found->runs->count, batches = found->batches;
    bool failed = ts_buffer_resize(&found->places, ts_size_multiply(batches + 1, runs), sizeof(ts_cut_place), error);
    for (int64_t run = 0; run < runs && !failed; run++)
        failed = find_users(found, run, cuts, error);
    cut_group group = {.first = 1};
    for (choose_group(&group, cuts, batches); group.count > 0; choose_group(&group, cuts, batches)) {
        if (!failed && cuts[group.first].user == cuts[group.first - 1].user)
            memcpy(ts_cuts_place(found, group.first, 0), ts_cuts_place(found, group.first - 1, 0),
                   (size_t)runs * sizeof(ts_cut_place));
        failed = failed || read_candidates(found, &group, error);
        ts_integers *lists = group.lists.data;
        ts_keep_earliest(lists, group.count, failed ? 0 : runs, group.wanted, ranks);
        for (int64_t i = 0; i < group.count * runs && !failed; i++)
            ts_cuts_place(found, group.first, 0)[i].event += lists[i].count;
    }
    ts_buffer_free(&group.lists);
    ts_buffer_free(&group.times);
    return failed ? TS_FAILED : TS_OK;
}
