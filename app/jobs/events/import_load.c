/* The load step of an import: from its inputs to sorted runs on the root, and the plan of their merge. */
#include "app/jobs/events/import.h"

#include "app/jobs/events/choices.h"
#include "app/jobs/events/import_ranks.h"
#include "io/log/earlier.h"
#include "partition/plan/batching.h"
#include "partition/plan/cgroup.h"

#include <inttypes.h>
#include <unistd.h>

#define USUAL_BLOCK (256 * TS_KIB) /* a block and its rows stay in a core's own cache */

/* What a user and an event add to a batch. */
enum { USER_BYTES = 24, EVENT_BYTES = 24 };

/* The first input that holds events, from `first` on, or else their count. */
static int next_events(const ts_import_options *options, int first)
{
    while (first < options->input_count && !ts_input_is_hdf5(options->inputs[first]))
        first++;
    return first;
}

/* The other half is for text ids, the lists of users and items, and the file system's cache. */
static int64_t usual_memory(const ts_comm *comm)
{
    const int64_t installed = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return ts_min(installed, ts_cgroup_memory("")) / 2 / ts_comm_neighbours(comm);
}

/* Readies a zeroed import for the first row. */
static ts_status begin(ts_import *import, const ts_import_options *options, const ts_run *run, ts_error *error)
{
    ts_import_begin(import, run->inputs, options->memory ? options->memory : usual_memory(run->comm));
    for (ts_role role = 0; role < TS_TIME; role++)
        if (options->text[role] && ts_log_ids_make_text(&import->log.ids[role], error))
            return TS_FAILED;
    return options->ids_from ? ts_import_reuse_ids(import, run->inputs, options->ids_from, error) : TS_OK;
}

/* Takes the numbers of the first events among the inputs, and sets `done` past the events that come before all logs. */
static ts_status begin_on_root(ts_import *import, const ts_import_options *options, const ts_run *run, int *done,
                               ts_error *error)
{
    const int first = next_events(options, 0);
    if (first < options->input_count && options->ids_from)
        return ts_invalid(error,
                          "%s: earlier events keep their own numbers, so they do not go with " TS_PARAM(ids_from),
                          options->inputs[first]);
    if (begin(import, options, run, error) ||
        (first < options->input_count && ts_import_keep_numbers(import, run->inputs, options->inputs[first], error)))
        return TS_FAILED;
    import->log.on_format = ts_report_log_format;
    import->log.context = run->report;
    if (import->earlier_has_categories && (options->categories || options->log.column[TS_CATEGORY]))
        ts_report_note(run->report, "the items keep the categories that they have in %s", options->ids_from);
    if (first < options->input_count && options->log.filter_count > 0)
        ts_report_note(run->report, TS_PARAM(where) " tests the rows of logs, and not the events of %s",
                       options->inputs[first]);
    for (; *done < options->input_count && ts_input_is_hdf5(options->inputs[*done]); ++*done)
        if (ts_import_add_events(import, run->inputs, options->inputs[*done], *done == 0, error))
            return TS_FAILED;
    return TS_OK;
}

static ts_log_options log_options(const ts_import *import, const ts_import_options *options)
{
    ts_log_options logs = options->log;
    logs.block_bytes = logs.block_bytes ? logs.block_bytes : USUAL_BLOCK;
    if (import->earlier_has_categories || options->categories)
        logs.column[TS_CATEGORY] = "none";
    return logs;
}

static ts_status read_alone(ts_import *import, const ts_import_options *options, const ts_run *run, int done,
                            ts_error *error)
{
    const ts_log_options logs = log_options(import, options);
    for (int end; done < options->input_count; done = end + 1) {
        end = next_events(options, done);
        if (ts_log_read(&import->log, run->inputs, options->inputs + done, end - done, &logs, error) ||
            (end < options->input_count &&
             ts_import_add_events(import, run->inputs, options->inputs[end], false, error)))
            return error->status;
    }
    return TS_OK;
}

/* Each rank takes its share to begin at a line's start. One that turns out to have begun inside quotes, which the root
 * never does, reads its share again. Collective. */
static ts_status read_together(ts_import *import, const ts_import_options *options, const ts_run *run, int done,
                               ts_error *error)
{
    const ts_comm *comm = run->comm;
    const char *const *files = options->inputs + done;
    const int count = options->input_count - done;
    ts_log_schema schema = ts_log_schema_of(&import->log);
    ts_comm_broadcast(comm, &schema, sizeof schema);
    int64_t first = ts_log_share_begin(files, count, (ts_part){comm->rank, comm->ranks});
    const int64_t end = ts_log_share_begin(files, count, (ts_part){comm->rank + 1, comm->ranks});
    ts_status status = TS_OK;
    bool reads = true;
    do {
        if (reads && comm->rank > 0) {
            ts_import_free(import);
            status =
                begin(import, options, run, error) || ts_log_adopt(&import->log, &schema, error) ? TS_FAILED : TS_OK;
        }
        if (reads) {
            const ts_log_options logs = log_options(import, options);
            import->log.share = (ts_log_share){first, ts_max(first, end), ts_max(first, end)};
            status = status ? status : ts_log_read(&import->log, run->inputs, files, count, &logs, error);
        }
    } while (!ts_ranks_check_shares(comm, &import->log, status, &first, &reads));
    return ts_ranks_join_logs(comm, &import->log, status, error);
}

static ts_status read_categories(ts_import *import, const ts_import_options *options, const ts_run *run,
                                 ts_error *error)
{
    const ts_log_options logs = log_options(import, options);
    import->has_category_file = options->categories && !import->earlier_has_categories;
    if (!import->has_category_file || import->log.files == 0)
        return TS_OK;
    const ts_log_options categories = {
        .column = {[TS_ITEM] = options->categories_item, [TS_CATEGORY] = options->log.column[TS_CATEGORY]},
        .categories_only = true,
        .missing = logs.missing,
        .dialect.quotes = logs.dialect.quotes,
        .skip_bad_lines = logs.skip_bad_lines,
        .block_bytes = logs.block_bytes};
    return ts_log_read_categories(&import->log, run->inputs, options->categories, &categories, &import->category_rows,
                                  error);
}

/* Collective. */
static ts_status make_runs(ts_import *import, const ts_import_options *options, const ts_run *run, ts_error *error)
{
    const ts_comm *comm = run->comm;
    const bool root = comm->rank == 0;
    int done = 0;
    if (ts_comm_agree(comm, root ? begin_on_root(import, options, run, &done, error) : TS_OK, error))
        return error->status;
    ts_comm_broadcast(comm, &done, sizeof done);
    const bool together = comm->ranks > 1 && done < options->input_count &&
                          !ts_comm_any(comm, root && next_events(options, done) < options->input_count) &&
                          ts_ranks_see(comm, options->inputs + done, options->input_count - done) &&
                          (!options->ids_from || ts_ranks_see(comm, &options->ids_from, 1));
    if (!together && !root)
        return TS_OK;
    const ts_comm alone = TS_LONE_RANK;
    comm = together ? comm : &alone;
    if ((together ? read_together : read_alone)(import, options, run, done, error) ||
        ts_ranks_gather_names(comm, import, error) ||
        ts_comm_agree(comm,
                      root && (read_categories(import, options, run, error) || ts_import_number(import, error))
                          ? error->status
                          : TS_OK,
                      error))
        return error->status;
    ts_ranks_scatter_numbers(comm, import);
    if (ts_comm_agree(comm, ts_import_sort(import, error), error))
        return error->status;
    return ts_ranks_gather_runs(comm, &import->runs, error);
}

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
    if (log->undated && !log->undated_events && next_events(options, 0) < options->input_count) {
        ts_time_refuse_undated(error);
        return ts_error_at(error, "%s: its times are dates, unlike a log's", options->inputs[next_events(options, 0)]);
    }
    ts_report_times(run->report, merge->first_time, merge->last_time, merge->unit);
    return TS_OK;
}

static void report(const ts_import *import, ts_run *run)
{
    const ts_log *log = &import->log;
    const ts_merge *merge = &import->merge;
    const int64_t filtered = log->filtered + import->runs.events - merge->events;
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
    ts_report_number(run->report, "spilled_bytes", (double)import->runs.spill.size);
    ts_report_number(run->report, "skipped_lines", (double)log->skipped);
}

static ts_status cut_batches(ts_merge *merge, int64_t batch_bytes, bool whole_users, ts_error *error)
{
    const int64_t *ids = merge->users.ids.data, *counts = merge->users.counts.data;
    ts_row_batches batching = {batch_bytes, USER_BYTES, EVENT_BYTES, whole_users};
    ts_buffer cuts = {0};
    bool failed = false;
    for (int64_t user = 0; user < merge->users.count && !failed; user++)
        failed = ts_row_batches_add(&batching, &(ts_span){0, counts[user]}, 1, error);
    failed = failed || ts_row_batches_finish(&batching, error);
    for (int64_t i = 0; i < batching.batches && !failed; i++) {
        const ts_row_batch batch = ts_row_batches_at(&batching, i);
        failed =
            ts_buffer_append(&cuts, &(ts_merge_cut){ids[batch.rows.first], batch.skipped}, sizeof(ts_merge_cut), error);
    }
    failed = failed || ts_merge_cut_runs(merge, cuts.data, batching.batches, error);
    ts_row_batches_free(&batching);
    ts_buffer_free(&cuts);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_import_load(ts_import *import, const ts_import_options *options, bool counts, ts_run *run, ts_error *error)
{
    ts_merge *merge = &import->merge;
    if (make_runs(import, options, run, error))
        return error->status;
    if (run->comm->rank > 0) {
        ts_import_free(import);
        return TS_OK;
    }
    if (import->runs.events == 0)
        return refuse_no_rows(&import->log, options, error);
    if (options->bucket_seconds && !import->log.has[TS_TIME])
        return ts_invalid(error, TS_PARAM(bucket) " needs a " TS_PARAM(time) " column");
    if (ts_merge_open(merge, &import->runs, import->log.unit, options->min_events,
                      options->max_events ? options->max_events : INT64_MAX, error))
        return TS_FAILED;
    if (merge->kept_users == 0)
        return ts_fail(error, "%s: " TS_PARAM(min_events) " and " TS_PARAM(max_events) " leave no user",
                       options->inputs[0]);
    if (cut_batches(merge, run->batch_bytes, counts, error) || ts_merge_survey(merge, error) ||
        ts_import_list_ids(import, error) || check_categories(import, options, run, error) ||
        (import->log.has[TS_TIME] && check_times(import, options, run, error)))
        return TS_FAILED;
    if (!counts && !import->log.has[TS_TIME] && !options->log.column[TS_TIME])
        ts_report_note(run->report, "no " TS_PARAM(time) " column, so each user's events keep their order in the file");
    report(import, run);
    return TS_OK;
}
