/* A rank that fails on the way still sends and receives all that the others expect, and says so at the end. */
#include "app/jobs/events/import_ranks.h"

#include <sys/stat.h>
#include <unistd.h>

enum { NAMES_AT_ONCE = 1 << 16 };

bool ts_ranks_see(const ts_comm *comm, const char *const *inputs, int count)
{
    bool differs = false;
    for (int i = 0; i < count; i++) {
        struct stat found = {0};
        differs |= strcmp(inputs[i], "-") == 0 || stat(inputs[i], &found) != 0 || !S_ISREG(found.st_mode) ||
                   access(inputs[i], R_OK) != 0;
        const int64_t own[] = {found.st_size, found.st_mtim.tv_sec, found.st_mtim.tv_nsec};
        int64_t root[TS_COUNT(own)];
        ts_comm_broadcast(comm, memcpy(root, own, sizeof own), sizeof own);
        differs |= memcmp(own, root, sizeof own) != 0;
    }
    return !ts_comm_any(comm, differs);
}

/* The ranks up to one of them. */
typedef struct {
    int64_t ended;
    bool fit;    /* each began where the one before it ended */
    bool failed; /* one failed while they did, which makes the rest moot */
} shares_so_far;

bool ts_ranks_check_shares(const ts_comm *comm, const ts_log *log, ts_status status, int64_t *begin, bool *reads)
{
    shares_so_far before = {.fit = true};
    if (comm->rank > 0)
        ts_comm_receive_struct(comm, comm->rank - 1, &before, sizeof before);
    *reads = !before.failed && before.ended != *begin;
    *begin = before.ended;
    const bool fit = before.fit && !*reads;
    const shares_so_far own = {log->share.ended, fit, before.failed || (fit && status != TS_OK)};
    if (comm->rank + 1 < comm->ranks)
        ts_comm_send_struct(comm, comm->rank + 1, &own, sizeof own);
    return !ts_comm_any(comm, *reads);
}

typedef struct {
    int64_t lines, filtered, skipped;
    ts_bad_line first_bad;
    ts_time_unit unit;
} logs_so_far;

/* The totals go round the ranks, and back to the root. */
ts_status ts_ranks_join_logs(const ts_comm *comm, ts_log *log, ts_status status, ts_error *error)
{
    logs_so_far all = {0};
    if (comm->rank > 0)
        ts_comm_receive_struct(comm, comm->rank - 1, &all, sizeof all);
    log->first_bad.line += log->first_bad.relative ? all.lines : 0;
    if (log->stopped)
        ts_bad_line_describe(&log->first_bad, true, error);
    all = (logs_so_far){log->share.lines + (log->share.inside ? all.lines : 0), all.filtered + log->filtered,
                        all.skipped + log->skipped, all.skipped > 0 ? all.first_bad : log->first_bad,
                        all.unit > log->unit ? all.unit : log->unit};
    ts_comm_send_struct(comm, (comm->rank + 1) % comm->ranks, &all, sizeof all);
    if (comm->rank == 0) {
        ts_comm_receive_struct(comm, comm->ranks - 1, &all, sizeof all);
        log->filtered = all.filtered;
        log->skipped = all.skipped;
        log->unit = all.unit;
        log->first_bad = all.first_bad;
    }
    return ts_comm_agree(comm, status, error);
}

static int64_t count_names(const ts_string_dict *names)
{
    return names->numbered.size / (int64_t)sizeof(ts_pair);
}

/* Fills `text` with all names, each with its NUL, in the order of names->numbered. */
static ts_status pack_names(ts_string_dict *names, ts_buffer *text, ts_error *error)
{
    ts_buffer list = {0};
    bool failed =
        ts_string_dict_number(names, error) || ts_string_dict_list(names, NULL, count_names(names), &list, error);
    const char *const *texts = list.data;
    for (int64_t i = 0; i < count_names(names) && !failed; i++)
        failed = ts_buffer_append(text, texts[i], (int64_t)strlen(texts[i]) + 1, error);
    ts_buffer_free(&list);
    return failed ? TS_FAILED : TS_OK;
}

/* Enters packed names, and appends how many they are and then their codes. */
static ts_status enter_names(ts_string_dict *names, const ts_buffer *text, ts_buffer *codes, ts_error *error)
{
    ts_buffer entries = {0}, scratch = {0};
    const int64_t count_at = codes->size / (int64_t)sizeof(int64_t);
    bool failed = ts_buffer_append(codes, &(int64_t){0}, sizeof(int64_t), error) ||
                  ts_buffer_resize(&entries, NAMES_AT_ONCE, sizeof(ts_dict_entry), error);
    ts_dict_entry *list = entries.data;
    for (const char *next = text->data, *end = next + text->size; next < end && !failed;) {
        int64_t count = 0;
        for (; next < end && count < NAMES_AT_ONCE; next += list[count++].length + 1)
            list[count] = (ts_dict_entry){.text = next, .length = (int)strlen(next)};
        failed = ts_string_dict_enter(names, list, count, &scratch, error);
        ((int64_t *)codes->data)[count_at] += count;
        for (int64_t i = 0; i < count && !failed; i++)
            failed = ts_buffer_append(codes, &list[i].code, sizeof(int64_t), error);
    }
    ts_buffer_free(&entries);
    ts_buffer_free(&scratch);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_ranks_gather_names(const ts_comm *comm, ts_import *import, ts_error *error)
{
    ts_buffer text = {0};
    ts_status status = TS_OK;
    for (ts_role role = 0; role < TS_TIME; role++) {
        ts_log_ids *ids = &import->log.ids[role];
        if (comm->rank > 0) {
            text.size = 0;
            if (status == TS_OK && ids->kind == TS_IDS_TEXT)
                status = pack_names(&ids->names, &text, error);
            ts_comm_send(comm, 0, &text);
        }
        for (int rank = 1; comm->rank == 0 && rank < comm->ranks; rank++) {
            ts_comm_receive(comm, rank, &text);
            status = status ? status : enter_names(&ids->names, &text, &import->rank_codes[role], error);
        }
    }
    ts_buffer_free(&text);
    return ts_comm_agree(comm, status, error);
}

void ts_ranks_scatter_numbers(const ts_comm *comm, ts_import *import)
{
    for (ts_role role = 0; role < TS_TIME; role++) {
        ts_string_dict *names = &import->log.ids[role].names;
        ts_buffer *numbers = &import->rank_codes[role];
        if (comm->rank > 0)
            ts_comm_receive(comm, 0, numbers);
        int64_t *next = numbers->data;
        for (int64_t i = 0; comm->rank > 0 && i < count_names(names); i++)
            ts_string_dict_assign(names, ((const ts_pair *)names->numbered.data)[i].value, next[i]);
        for (int rank = 1; comm->rank == 0 && rank < comm->ranks; rank++) {
            const int64_t count = *next++;
            for (int64_t i = 0; i < count; i++)
                next[i] = ts_string_dict_number_of(names, next[i]);
            ts_comm_send(comm, rank, &(ts_buffer){next, count * (int64_t)sizeof *next});
            next += count;
        }
        ts_buffer_free(numbers);
    }
}

/* Up a binomial tree, so that no rank merges more than log2(ranks) lists. */
ts_status ts_ranks_join_lists(const ts_comm *comm, ts_id_list *list, ts_error *error)
{
    ts_status status = TS_OK;
    int distance = 1;
    for (; comm->rank % (2 * distance) == 0 && distance < comm->ranks; distance *= 2) {
        const int from = comm->rank + distance;
        if (from >= comm->ranks)
            continue;
        ts_id_list later = {0};
        ts_comm_receive_struct(comm, from, &later.count, sizeof later.count);
        ts_comm_receive(comm, from, &later.ids);
        ts_comm_receive(comm, from, &later.counts);
        ts_comm_receive(comm, from, &later.categories);
        status = status ? status : ts_id_list_merge(list, &later, error);
        ts_id_list_free(&later);
    }
    if (comm->rank > 0) {
        const int to = comm->rank - distance;
        ts_comm_send_struct(comm, to, &list->count, sizeof list->count);
        ts_comm_send(comm, to, &list->ids);
        ts_comm_send(comm, to, &list->counts);
        ts_comm_send(comm, to, &list->categories);
        ts_id_list_free(list);
    }
    return ts_comm_agree(comm, status, error);
}
