/* The load step of an import is a sample sort up to its exchange, which the engine does as it runs the batches. Each
 * rank sorts its rows into runs. The splitters are the batches' cuts, and come from exact counts in place of a sample.
 */
#include "app/jobs/events/import.h"

#include "app/jobs/events/choices.h"
#include "app/jobs/events/import_ranks.h"
#include "app/jobs/events/import_runs.h"
#include "partition/plan/batching.h"

#include <inttypes.h>

/* What a user and an event add to a batch. */
enum { USER_BYTES = 24, EVENT_BYTES = 24 };

/* Of all ranks' runs. */
typedef struct {
    int64_t events, spilled_bytes;
} totals;

static ts_status refuse_no_rows(const ts_log *log, const ts_import_options *options, ts_error *error)
{
    ts_error_set(error, TS_FAILED, "%s%s: has no rows", options->inputs[0],
                 options->input_count > 1 ? " and the rest" : "");
    if (log->filtered > 0)
        ts_error_append(error, " that pass " TS_PARAM(where));
    ts_error first;
    if (log->skipped > 0 && ts_bad_line_describe(&log->first_bad, false, &first))
        ts_error_append(error, " but bad ones; the first is %s", first.message);
    return TS_FAILED;
}

static ts_status check_categories(const ts_import *import, const ts_import_options *options, const ts_run *run,
                                  ts_error *error)
{
    const ts_id_list *items = &import->runs.items;
    int64_t without = 0;
    for (int64_t i = 0; i < items->count; i++)
        without += ((const int64_t *)items->categories.data)[i] == TS_NO_CATEGORY;
    if (without == items->count && import->has_category_file)
        return ts_fail(error,
                       "%s: gives none of the log's items a category; name its columns with " TS_PARAM(
                           categories_item) " "
                                            "and " TS_PARAM(category),
                       options->categories);
    if (without > 0 && import->log.has[TS_CATEGORY])
        ts_report_note(run->report, "%" PRId64 " of %" PRId64 " items have no category, and get -1", without,
                       items->count);
    return TS_OK;
}

/* Day numbers, and dates such as 171125, put events in the right order but in the wrong buckets. Small numbers count as
 * seconds only if they start near 0, as those do not, and outlast a bucket, as days from 0 would not. */
static ts_status check_times(const ts_import *import, const ts_import_options *options, ts_run *run, ts_error *error)
{
    const ts_merge *merge = &import->merge;
    const ts_log *log = &import->log;
    const int64_t second = ts_time_ratio(TS_SECONDS, merge->unit);
    const bool undated = log->undated || (log->undated_events && options->log.time_unit == TS_UNIT_UNSAID);
    if (options->bucket_seconds && undated &&
        (merge->first_time / second >= 10000 || merge->last_time / second < options->bucket_seconds)) {
        ts_time_refuse_undated(error);
        return ts_error_at(error, "%s: " TS_PARAM(bucket), options->inputs[0]);
    }
    if (log->undated && !log->undated_events && ts_import_next_events(options, 0) < options->input_count) {
        ts_time_refuse_undated(error);
        return ts_error_at(error, "%s: its times are dates, unlike a log's",
                           options->inputs[ts_import_next_events(options, 0)]);
    }
    ts_report_times(run->report, merge->first_time, merge->last_time, merge->unit);
    return TS_OK;
}

static void report(const ts_import *import, totals all, ts_run *run)
{
    const ts_log *log = &import->log;
    const ts_merge *merge = &import->merge;
    const int64_t filtered = log->filtered + all.events - merge->events;
    ts_error first;
    if (log->skipped > 0 && ts_bad_line_describe(&log->first_bad, false, &first))
        ts_report_note(run->report, "skipped %" PRId64 " bad line%s, the first at %s", log->skipped,
                       log->skipped == 1 ? "" : "s", first.message);
    ts_report_note(run->report,
                   "events: %" PRId64 ", users: %" PRId64 ", items: %" PRId64 ", rows filtered out: %" PRId64,
                   merge->events, merge->kept_users, import->runs.items.count, filtered);
    ts_report_number(run->report, "events", (double)merge->events);
    ts_report_number(run->report, "users", (double)merge->kept_users);
    ts_report_number(run->report, "items", (double)import->runs.items.count);
    ts_report_number(run->report, "filtered_rows", (double)filtered);
    ts_report_number(run->report, "spilled_bytes", (double)all.spilled_bytes);
    ts_report_number(run->report, "skipped_lines", (double)log->skipped);
}

static ts_status cut_batches(const ts_id_list *users, int64_t batch_bytes, bool whole_users, ts_buffer *cuts,
                             ts_error *error)
{
    const int64_t *ids = users->ids.data, *counts = users->counts.data;
    ts_row_batches batching = {batch_bytes, USER_BYTES, EVENT_BYTES, whole_users};
    bool failed = false;
    for (int64_t user = 0; user < users->count && !failed; user++)
        failed = ts_row_batches_add(&batching, &(ts_span){0, counts[user]}, 1, error);
    failed = failed || ts_row_batches_finish(&batching, error);
    for (int64_t i = 0; i < batching.batches && !failed; i++) {
        const ts_row_batch batch = ts_row_batches_at(&batching, i);
        failed = ts_buffer_append(cuts, &(ts_cut){ids[batch.rows.first], batch.skipped}, sizeof(ts_cut), error);
    }
    ts_row_batches_free(&batching);
    return failed ? TS_FAILED : TS_OK;
}

/* On the root, once it has all users. */
static ts_status choose_users(ts_import *import, const ts_import_options *options, totals all, ts_error *error)
{
    ts_merge *merge = &import->merge;
    merge->unit = import->log.unit;
    merge->timed = import->log.has[TS_TIME];
    if (all.events == 0)
        return refuse_no_rows(&import->log, options, error);
    if (options->bucket_seconds && !merge->timed)
        return ts_invalid(error, TS_PARAM(bucket) " needs a " TS_PARAM(time) " column");
    if (ts_merge_keep_users(merge, options->min_events, options->max_events ? options->max_events : INT64_MAX, error))
        return TS_FAILED;
    if (merge->kept_users == 0)
        return ts_fail(error, "%s: " TS_PARAM(min_events) " and " TS_PARAM(max_events) " leave no user",
                       options->inputs[0]);
    return TS_OK;
}

/* Has every rank find the root's cuts in its own runs, and survey them. Collective. */
static ts_status split_runs(const ts_comm *comm, ts_merge *merge, ts_buffer *cuts, ts_error *error)
{
    struct {
        ts_time_unit unit;
        bool timed, drops_users;
    } chosen = {merge->unit, merge->timed, merge->drops_users};
    ts_comm_broadcast(comm, &chosen, sizeof chosen);
    merge->unit = chosen.unit;
    merge->timed = chosen.timed;
    merge->drops_users = chosen.drops_users;
    if (ts_comm_broadcast_buffer(comm, cuts, error) ||
        (merge->drops_users && ts_comm_broadcast_buffer(comm, &merge->user_ids, error)))
        return error->status;
    const ts_reducer ranks = ts_comm_reducer(comm);
    const int64_t batches = cuts->size / (int64_t)sizeof(ts_cut);
    if (ts_comm_agree(comm, ts_merge_cut_runs(merge, cuts->data, batches, ranks, error), error) ||
        ts_comm_agree(comm, ts_merge_survey(merge, error), error))
        return error->status;
    int64_t least[] = {merge->first_time, ~merge->last_time, -merge->width};
    ts_reduce(ranks, TS_LEAST, least, TS_COUNT(least));
    merge->first_time = least[0];
    merge->last_time = ~least[1];
    merge->width = (int)-least[2];
    return TS_OK;
}

/* On the root, once it has all items. */
static ts_status settle_ids(ts_import *import, const ts_import_options *options, bool counts, totals all, ts_run *run,
                            ts_error *error)
{
    if (import->merge.events < all.events)
        ts_id_list_drop_unseen(&import->runs.items);
    if (ts_import_list_ids(import, error) || check_categories(import, options, run, error) ||
        (import->merge.timed && check_times(import, options, run, error)))
        return error->status;
    if (!counts && !import->merge.timed && !options->log.column[TS_TIME])
        ts_report_note(run->report, "no " TS_PARAM(time) " column, so each user's events keep their order in the file");
    report(import, all, run);
    return TS_OK;
}

ts_status ts_import_load(ts_import *import, const ts_import_options *options, bool counts, ts_run *run, ts_error *error)
{
    const ts_comm *comm = run->comm;
    const bool root = comm->rank == 0;
    ts_merge *merge = &import->merge;
    if (ts_comm_agree(comm, ts_import_make_runs(import, options, run, error), error))
        return error->status;
    if (!root)
        ts_log_free(&import->log);
    int64_t sums[] = {import->runs.events, import->runs.spill.size};
    ts_reduce(ts_comm_reducer(comm), TS_SUM, sums, TS_COUNT(sums));
    const totals all = {sums[0], sums[1]};
    if (ts_comm_agree(comm, ts_merge_open(merge, &import->runs, error), error) ||
        ts_ranks_join_lists(comm, &merge->users, error))
        return error->status;

    ts_buffer cuts = {0};
    ts_status status = root ? choose_users(import, options, all, error) : TS_OK;
    if (root && status == TS_OK)
        status = cut_batches(&merge->users, run->batch_bytes, counts, &cuts, error);
    ts_id_list_free(&merge->users);
    status = ts_comm_agree(comm, status, error) ? error->status : split_runs(comm, merge, &cuts, error);
    ts_buffer_free(&cuts);
    if (status || ts_ranks_join_lists(comm, &import->runs.items, error) ||
        ts_comm_agree(comm, root ? settle_ids(import, options, counts, all, run, error) : TS_OK, error))
        return error->status;
    ts_comm_broadcast(comm, &merge->renumbers_users, sizeof merge->renumbers_users);
    return ts_comm_broadcast_buffer(comm, &merge->item_numbers, error);
}
