#include "core/events/sequences.h"

#include "core/base/parallel.h"

#include <stdlib.h>

enum { MIN_GRAIN = 1 << 14, MAX_PARTS = 256, AHEAD = 24 };

/* Every loop here costs about the same for each element, so a thread takes one part. */
static int64_t part_size(int64_t count)
{
    return ts_max(ts_even_grain(count, MIN_GRAIN), ts_divide_up(count, MAX_PARTS));
}

static void for_each_part(int64_t count, ts_loop_body *body, void *context)
{
    ts_parallel_for(count, part_size(count), body, context);
}

void ts_log_rows_free(ts_log_rows *rows)
{
    ts_buffer_free(&rows->user_times);
    ts_buffer_free(&rows->items);
    rows->count = 0;
}

void ts_sequences_free(ts_sequences *sequences)
{
    ts_buffer_free(&sequences->user_ids);
    ts_buffer_free(&sequences->offsets);
    ts_buffer_free(&sequences->times);
    ts_buffer_free(&sequences->values);
    ts_id_list_free(&sequences->items);
}

static void set_value(ts_sequences *sequences, int64_t event, int64_t item)
{
    ts_integers_set(sequences->values.data, sequences->value_type.width, event, item);
}

typedef struct {
    ts_pair lowest, highest;
} pair_range;

static pair_range widen(pair_range range, ts_pair low, ts_pair high)
{
    return (pair_range){{ts_min(range.lowest.key, low.key), ts_min(range.lowest.value, low.value)},
                        {ts_max(range.highest.key, high.key), ts_max(range.highest.value, high.value)}};
}

typedef struct {
    const ts_pair *pairs;
    int64_t grain;
    pair_range parts[MAX_PARTS];
} range_search;

static void find_part_range(void *context, int64_t first, int64_t end)
{
    range_search *search = context;
    pair_range range = {search->pairs[first], search->pairs[first]};
    for (int64_t i = first; i < end; i++)
        range = widen(range, search->pairs[i], search->pairs[i]);
    search->parts[first / search->grain] = range;
}

static pair_range find_range(const ts_pair *pairs, int64_t count)
{
    range_search search = {pairs, part_size(count)};
    ts_parallel_for(count, search.grain, find_part_range, &search);
    pair_range range = search.parts[0];
    for (int64_t part = 1; part * search.grain < count; part++)
        range = widen(range, search.parts[part].lowest, search.parts[part].highest);
    return range;
}

static ts_status sort_pairs(ts_pair *pairs, int64_t count, ts_error *error)
{
    ts_buffer scratch = {0};
    const bool failed =
        ts_buffer_resize(&scratch, count, sizeof *pairs, error) || ts_radix_sort(pairs, scratch.data, count, error);
    ts_buffer_free(&scratch);
    return failed ? TS_FAILED : TS_OK;
}

static bool starts_run(const ts_pair *pairs, int64_t i, int shift)
{
    return i == 0 || pairs[i].key >> shift != pairs[i - 1].key >> shift;
}

typedef struct {
    const ts_pair *pairs;
    int shift;
    int64_t grain, *bounds;
    int64_t before[MAX_PARTS + 1]; /* runs that start before each part */
} run_search;

static void count_runs(void *context, int64_t first, int64_t end)
{
    run_search *search = context;
    int64_t found = 0;
    for (int64_t i = first; i < end; i++)
        found += starts_run(search->pairs, i, search->shift);
    search->before[first / search->grain + 1] = found;
}

static void write_runs(void *context, int64_t first, int64_t end)
{
    const run_search *search = context;
    const int64_t part = first / search->grain, end_run = search->before[part + 1];
    for (int64_t i = first, run = search->before[part]; i < end && run < end_run; i++) {
        search->bounds[run] = i;
        run += starts_run(search->pairs, i, search->shift);
    }
}

/* Fills `offsets` with the runs + 1 bounds of the runs of sorted keys that agree above their low `shift` bits. */
static ts_status find_runs(const ts_pair *pairs, int64_t count, int shift, ts_buffer *offsets, int64_t *runs,
                           ts_error *error)
{
    run_search search = {pairs, shift, part_size(count)};
    ts_parallel_for(count, search.grain, count_runs, &search);
    for (int part = 0; part < MAX_PARTS; part++)
        search.before[part + 1] += search.before[part];
    *runs = search.before[MAX_PARTS];
    if (ts_buffer_resize(offsets, *runs + 1, sizeof(int64_t), error))
        return TS_FAILED;
    search.bounds = offsets->data;
    ts_parallel_for(count, search.grain, write_runs, &search);
    search.bounds[*runs] = count;
    return TS_OK;
}

typedef struct {
    ts_id_list *list;
    const ts_pair *rows;
} item_listing;

/* The list's counts still hold the bounds of each item's rows. */
static void list_items(void *context, int64_t first, int64_t end)
{
    const item_listing *job = context;
    const int64_t *bounds = job->list->counts.data;
    for (int64_t item = first; item < end; item++) {
        int64_t row = bounds[item];
        while (job->rows[row].value == TS_NO_CATEGORY && row + 1 < bounds[item + 1])
            row++;
        ((int64_t *)job->list->ids.data)[item] = job->rows[row].key;
        ((int64_t *)job->list->categories.data)[item] = job->rows[row].value;
    }
}

ts_status ts_list_items(ts_id_list *list, ts_pair *items, int64_t rows, ts_error *error)
{
    if (sort_pairs(items, rows, error) || find_runs(items, rows, 0, &list->counts, &list->count, error) ||
        ts_buffer_resize(&list->ids, list->count, sizeof(int64_t), error) ||
        ts_buffer_resize(&list->categories, list->count, sizeof(int64_t), error))
        return TS_FAILED;
    for_each_part(list->count, list_items, &(item_listing){list, items});
    int64_t *counts = list->counts.data;
    for (int64_t item = 0; item < list->count; item++)
        counts[item] = counts[item + 1] - counts[item];
    return TS_OK;
}

/* Items whose ids lie close together need no sort. Each part of the rows has a table with a slot for every id. */
typedef struct {
    const ts_pair *rows;
    int64_t lowest, slots, grain;
    ts_pair *tables; /* count, category */
} item_histogram;

static void count_items(void *context, int64_t first, int64_t end)
{
    const item_histogram job = *(const item_histogram *)context;
    ts_pair *table = job.tables + first / job.grain * job.slots;
    for (int64_t slot = 0; slot < job.slots; slot++)
        table[slot] = (ts_pair){0, TS_NO_CATEGORY};
    for (int64_t i = end - 1; i >= first; i--) { /* backwards, so that the first category is the one left */
        ts_prefetch(&table[job.rows[ts_max(i - AHEAD, first)].key - job.lowest]);
        ts_pair *slot = &table[job.rows[i].key - job.lowest];
        slot->key++;
        if (job.rows[i].value != TS_NO_CATEGORY)
            slot->value = job.rows[i].value;
    }
}

static ts_status list_counted_items(ts_id_list *list, const item_histogram *job, int64_t parts, ts_error *error)
{
    ts_pair *all = job->tables;
    for (int64_t part = 1; part < parts; part++)
        for (int64_t slot = 0; slot < job->slots; slot++) {
            const ts_pair later = job->tables[part * job->slots + slot];
            all[slot] =
                (ts_pair){all[slot].key + later.key, all[slot].value != TS_NO_CATEGORY ? all[slot].value : later.value};
        }
    for (int64_t slot = 0; slot < job->slots; slot++)
        list->count += all[slot].key > 0;
    if (ts_buffer_resize(&list->ids, list->count, sizeof(int64_t), error) ||
        ts_buffer_resize(&list->counts, list->count, sizeof(int64_t), error) ||
        ts_buffer_resize(&list->categories, list->count, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *ids = list->ids.data, *counts = list->counts.data, *categories = list->categories.data;
    for (int64_t slot = 0, item = 0; slot<job->slots; item += all[slot++].key> 0) {
        ids[item] = job->lowest + slot;
        counts[item] = all[slot].key;
        categories[item] = all[slot].value;
    }
    return TS_OK;
}

/* The tables together are no larger than the working space of a sort. */
static ts_status list_items_in_range(ts_id_list *list, ts_pair *items, int64_t rows, pair_range range, ts_error *error)
{
    const uint64_t distance = (uint64_t)range.highest.key - (uint64_t)range.lowest.key;
    if (distance >= (uint64_t)rows)
        return ts_list_items(list, items, rows, error);
    item_histogram job = {items, range.lowest.key, (int64_t)distance + 1};
    job.grain = ts_max(part_size(rows), ts_divide_up(rows, rows / job.slots));
    const int64_t parts = ts_divide_up(rows, job.grain);
    ts_buffer tables = {0};
    if (ts_buffer_resize(&tables, parts * job.slots, sizeof(ts_pair), error))
        return TS_FAILED;
    job.tables = tables.data;
    ts_parallel_for(rows, job.grain, count_items, &job);
    const ts_status status = list_counted_items(list, &job, parts, error);
    ts_buffer_free(&tables);
    return status;
}

/* A user and a time share one sort key. Each goes in as its distance from the lowest or, where that leaves too few
 * bits for the other, as its rank. */
typedef struct {
    int64_t lowest, step;
    int bits;
    ts_buffer ranked; /* the distinct numbers, if ranks stand for them */
} key_part;

static int64_t encode(const key_part *part, int64_t number)
{
    return part->ranked.data ? number : number / part->step - part->lowest;
}

static int64_t decode(const key_part *part, int64_t code)
{
    return part->ranked.data ? ((const int64_t *)part->ranked.data)[code] : part->lowest + code;
}

typedef struct {
    ts_pair *user_times, *sorted; /* the second has (number, row) */
    bool users;
    const ts_buffer *bounds; /* of the runs of equal numbers */
} ranking;

static void list_numbers(void *context, int64_t first, int64_t end)
{
    const ranking job = *(const ranking *)context;
    for (int64_t i = first; i < end; i++)
        job.sorted[i] = (ts_pair){job.users ? job.user_times[i].key : job.user_times[i].value, i};
}

static void write_ranks(void *context, int64_t first, int64_t end)
{
    const ranking job = *(const ranking *)context;
    const int64_t *bounds = job.bounds->data;
    for (int64_t run = first; run < end; run++)
        for (int64_t i = bounds[run]; i < bounds[run + 1]; i++) {
            ts_pair *user_time = &job.user_times[job.sorted[i].value];
            *(job.users ? &user_time->key : &user_time->value) = run;
        }
}

/* Replaces the rows' users, or else their times, by ranks. Overwrites the rows' items. */
static ts_status rank(key_part *part, bool users, ts_log_rows *rows, ts_error *error)
{
    ranking job = {rows->user_times.data, rows->items.data, users, &part->ranked};
    for_each_part(rows->count, list_numbers, &job);
    int64_t distinct;
    if (sort_pairs(job.sorted, rows->count, error) ||
        find_runs(job.sorted, rows->count, 0, &part->ranked, &distinct, error))
        return TS_FAILED;
    for_each_part(distinct, write_ranks, &job);
    int64_t *ranked = part->ranked.data;
    for (int64_t run = 0; run < distinct; run++)
        ranked[run] = job.sorted[ranked[run]].key / part->step;
    part->bits = ts_bits_between(0, distinct - 1);
    return TS_OK;
}

typedef struct {
    ts_sequences *sequences;
    ts_log_rows *rows;
    key_part user, time;
} builder;

static void copy_items(void *context, int64_t first, int64_t end)
{
    const builder *job = context;
    const ts_pair *items = job->rows->items.data;
    for (int64_t i = first; i < end; i++)
        set_value(job->sequences, i, items[i].key);
}

/* Sets the item ids aside in file order, so that the pairs that hold them can be sorted. */
static ts_status copy_values(builder *job, pair_range range, ts_error *error)
{
    ts_sequences *sequences = job->sequences;
    sequences->value_type = range.lowest.key >= INT32_MIN && range.highest.key <= INT32_MAX ? TS_INT32 : TS_INT64;
    if (ts_buffer_resize(&sequences->values, sequences->events, sequences->value_type.width, error))
        return TS_FAILED;
    for_each_part(sequences->events, copy_items, job);
    return TS_OK;
}

static void encode_visits(void *context, int64_t first, int64_t end)
{
    const builder job = *(const builder *)context;
    const ts_integers values = ts_sequences_values(job.sequences);
    ts_pair *user_times = job.rows->user_times.data;
    for (int64_t i = first; i < end; i++)
        user_times[i] =
            (ts_pair){encode(&job.user, user_times[i].key) << job.time.bits | encode(&job.time, user_times[i].value),
                      ts_integers_at(values, i)};
}

/* Turns each visit into (user and time, item). */
static ts_status pack(builder *job, ts_error *error)
{
    key_part *user = &job->user, *time = &job->time;
    const pair_range range = find_range(job->rows->user_times.data, job->rows->count);
    user->lowest = range.lowest.key;
    user->bits = ts_bits_between(range.lowest.key, range.highest.key);
    time->lowest = range.lowest.value / time->step;
    time->bits = ts_bits_between(time->lowest, range.highest.value / time->step);
    if ((user->bits + time->bits > 63 && rank(user, true, job->rows, error)) ||
        (user->bits + time->bits > 63 && rank(time, false, job->rows, error)))
        return TS_FAILED;
    if (user->bits + time->bits > 63)
        return ts_fail(error, "the distinct users times the distinct times are past the limit of 2^62");
    for_each_part(job->rows->count, encode_visits, job);
    return TS_OK;
}

static void decode_users(void *context, int64_t first, int64_t end)
{
    const builder job = *(const builder *)context;
    const ts_pair *user_times = job.rows->user_times.data;
    const int64_t *offsets = job.sequences->offsets.data;
    for (int64_t i = first; i < end; i++)
        ((int64_t *)job.sequences->user_ids.data)[i] = decode(&job.user, user_times[offsets[i]].key >> job.time.bits);
}

static void decode_events(void *context, int64_t first, int64_t end)
{
    const builder job = *(const builder *)context;
    const ts_pair *user_times = job.rows->user_times.data;
    const int64_t time_mask = INT64_MAX >> (63 - job.time.bits);
    for (int64_t i = first; i < end; i++) {
        ((int64_t *)job.sequences->times.data)[i] = decode(&job.time, user_times[i].key & time_mask);
        set_value(job.sequences, i, user_times[i].value);
    }
}

static ts_status unpack(builder *job, ts_error *error)
{
    ts_sequences *sequences = job->sequences;
    if (find_runs(job->rows->user_times.data, sequences->events, job->time.bits, &sequences->offsets, &sequences->users,
                  error) ||
        ts_buffer_resize(&sequences->user_ids, sequences->users, sizeof(int64_t), error) ||
        ts_buffer_resize(&sequences->times, sequences->events, sizeof(int64_t), error))
        return TS_FAILED;
    for_each_part(sequences->users, decode_users, job);
    for_each_part(sequences->events, decode_events, job);
    return TS_OK;
}

ts_status ts_sequences_build(ts_sequences *sequences, ts_log_rows *rows, int64_t time_step, ts_error *error)
{
    builder job = {sequences, rows, .user.step = 1, .time.step = time_step};
    sequences->events = rows->count;
    const pair_range items = find_range(rows->items.data, rows->count);

    /* Once the items are listed, their pairs serve as working space. */
    bool failed = copy_values(&job, items, error) ||
                  list_items_in_range(&sequences->items, rows->items.data, rows->count, items, error) ||
                  pack(&job, error) || ts_radix_sort(rows->user_times.data, rows->items.data, rows->count, error);
    ts_buffer_free(&rows->items);
    failed = failed || unpack(&job, error);
    ts_log_rows_free(rows);
    ts_buffer_free(&job.user.ranked);
    ts_buffer_free(&job.time.ranked);
    return failed ? TS_FAILED : TS_OK;
}
