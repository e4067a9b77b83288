#include "app/jobs/events/import_runs.h"

#include "app/jobs/events/choices.h"
#include "app/jobs/events/import_ranks.h"
#include "io/log/earlier.h"
#include "partition/plan/cgroup.h"

#include <malloc.h>
#include <unistd.h>

#define USUAL_BLOCK (256 * TS_KIB) /* a block and its rows stay in a core's own cache */

int ts_import_next_events(const ts_import_options *options, int first)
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
    /* By default glibc keeps freed blocks of up to 32 MiB, and those of many runs would add up to more than allowed. */
    mallopt(M_MMAP_THRESHOLD, (int)(8 * TS_MIB));
    mallopt(M_TRIM_THRESHOLD, (int)(16 * TS_MIB));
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
    const int first = ts_import_next_events(options, 0);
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
        end = ts_import_next_events(options, done);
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

ts_status ts_import_make_runs(ts_import *import, const ts_import_options *options, const ts_run *run, ts_error *error)
{
    const ts_comm *comm = run->comm;
    const bool root = comm->rank == 0;
    int done = 0;
    if (ts_comm_agree(comm, root ? begin_on_root(import, options, run, &done, error) : TS_OK, error))
        return error->status;
    ts_comm_broadcast(comm, &done, sizeof done);
    const bool together = comm->ranks > 1 && done < options->input_count &&
                          !ts_comm_any(comm, root && ts_import_next_events(options, done) < options->input_count) &&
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
    return ts_import_sort(import, error);
}
