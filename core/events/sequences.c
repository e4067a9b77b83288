#include "core/events/sequences.h"

#include <stdlib.h>
#include <string.h>

enum { STRETCH = 1 << 16 }; /* pairs that a thread takes at a time */

void ts_log_rows_free(ts_log_rows *rows)
{
    ts_buffer_free(&rows->visits);
    ts_buffer_free(&rows->items);
    rows->count = 0;
}

void ts_item_list_free(ts_item_list *inventory)
{
    ts_buffer_free(&inventory->ids);
    ts_buffer_free(&inventory->categories);
    ts_buffer_free(&inventory->counts);
    inventory->count = 0;
}

void ts_sequences_free(ts_sequences *sequences)
{
    ts_buffer_free(&sequences->user_ids);
    ts_buffer_free(&sequences->offsets);
    ts_buffer_free(&sequences->times);
    ts_buffer_free(&sequences->values);
    ts_item_list_free(&sequences->items);
}

static void set_value(ts_sequences *sequences, int64_t event, int64_t item)
{
    if (sequences->value_type.width == 4)
        ((int32_t *)sequences->values.data)[event] = (int32_t)item;
    else
        ((int64_t *)sequences->values.data)[event] = item;
}

static void find_ranges(const ts_pair *pairs, int64_t count, ts_pair *lowest, ts_pair *highest)
{
    int64_t low_key = INT64_MAX;
    int64_t low_value = INT64_MAX;
    int64_t high_key = INT64_MIN;
    int64_t high_value = INT64_MIN;
#pragma omp parallel for reduction(min : low_key, low_value) reduction(max : high_key, high_value)
    for (int64_t i = 0; i < count; i++) {
        low_key = ts_min(low_key, pairs[i].key);
        high_key = ts_max(high_key, pairs[i].key);
        low_value = ts_min(low_value, pairs[i].value);
        high_value = ts_max(high_value, pairs[i].value);
    }
    *lowest = (ts_pair){low_key, low_value};
    *highest = (ts_pair){high_key, high_value};
}

static ts_status sort_with_own_spare(ts_pair *pairs, int64_t count, ts_error *error)
{
    ts_buffer spare = {0};
    const bool failed =
        ts_buffer_resize(&spare, count, sizeof *pairs, error) || ts_radix_sort(pairs, spare.data, count, error);
    ts_buffer_free(&spare);
    return failed ? TS_FAILED : TS_OK;
}

static bool starts_run(const ts_pair *pairs, int64_t i, int shift)
{
    return i == 0 || pairs[i].key >> shift != pairs[i - 1].key >> shift;
}

/* Fills `offsets` with the runs + 1 bounds of the runs of sorted keys that agree above their low `shift` bits. */
static ts_status find_runs(const ts_pair *pairs, int64_t count, int shift, ts_buffer *offsets, int64_t *runs,
                           ts_error *error)
{
    const int64_t stretches = ts_divide_up(count, STRETCH);
    int64_t *before = ts_allocate(stretches + 1, sizeof *before, error);
    if (!before)
        return TS_FAILED;
#pragma omp parallel for
    for (int64_t stretch = 0; stretch < stretches; stretch++) {
        int64_t found = 0;
        for (int64_t i = stretch * STRETCH; i < ts_min((stretch + 1) * STRETCH, count); i++)
            found += starts_run(pairs, i, shift);
        before[stretch + 1] = found;
    }
    for (int64_t stretch = 0; stretch < stretches; stretch++)
        before[stretch + 1] += before[stretch];
    *runs = before[stretches];
    const ts_status status = ts_buffer_resize(offsets, *runs + 1, sizeof(int64_t), error);
    if (status == TS_OK) {
        int64_t *bounds = offsets->data;
#pragma omp parallel for
        for (int64_t stretch = 0; stretch < stretches; stretch++)
            for (int64_t i = stretch * STRETCH, run = before[stretch]; run < before[stretch + 1]; i++) {
                bounds[run] = i;
                run += starts_run(pairs, i, shift);
            }
        bounds[*runs] = count;
    }
    free(before);
    return status;
}

/* Sets the item ids aside in file order, so that the pairs that hold them can be sorted. */
static ts_status copy_values(ts_sequences *sequences, const ts_pair *items, ts_error *error)
{
    ts_pair lowest;
    ts_pair highest;
    find_ranges(items, sequences->events, &lowest, &highest);
    sequences->value_type = lowest.key >= INT32_MIN && highest.key <= INT32_MAX ? TS_INT32 : TS_INT64;
    if (ts_buffer_resize(&sequences->values, sequences->events, sequences->value_type.width, error))
        return TS_FAILED;
#pragma omp parallel for
    for (int64_t i = 0; i < sequences->events; i++)
        set_value(sequences, i, items[i].key);
    return TS_OK;
}

ts_status ts_item_list_take(ts_item_list *inventory, ts_pair *items, int64_t rows, ts_error *error)
{
    if (sort_with_own_spare(items, rows, error) ||
        find_runs(items, rows, 0, &inventory->counts, &inventory->count, error) ||
        ts_buffer_resize(&inventory->ids, inventory->count, sizeof(int64_t), error) ||
        ts_buffer_resize(&inventory->categories, inventory->count, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *counts = inventory->counts.data; /* the runs' bounds, until the last loop */
#pragma omp parallel for
    for (int64_t item = 0; item < inventory->count; item++) {
        int64_t row = counts[item];
        while (items[row].value == TS_NO_CATEGORY && row + 1 < counts[item + 1])
            row++;
        ((int64_t *)inventory->ids.data)[item] = items[row].key;
        ((int64_t *)inventory->categories.data)[item] = items[row].value;
    }
    for (int64_t item = 0; item < inventory->count; item++)
        counts[item] = counts[item + 1] - counts[item];
    return TS_OK;
}

static void join(const ts_item_list *inventory, int64_t *column, const ts_item_list *from, const int64_t *from_column,
                 int64_t missing)
{
    const int64_t *ids = inventory->ids.data;
    const int64_t *from_ids = from->ids.data;
    for (int64_t i = 0, j = 0; i < inventory->count; i++) {
        while (j < from->count && from_ids[j] < ids[i])
            j++;
        column[i] = j < from->count && from_ids[j] == ids[i] ? from_column[j] : missing;
    }
}

void ts_item_list_copy_categories(ts_item_list *inventory, const ts_item_list *from)
{
    join(inventory, inventory->categories.data, from, from->categories.data, TS_NO_CATEGORY);
}

void ts_item_list_copy_counts(ts_item_list *inventory, const ts_item_list *from)
{
    join(inventory, inventory->counts.data, from, from->counts.data, 0);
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

/* Replaces the visits' users, or else their times, by ranks. */
static ts_status rank(key_part *part, bool users, ts_pair *visits, ts_pair *work, int64_t count, ts_error *error)
{
#pragma omp parallel for
    for (int64_t i = 0; i < count; i++)
        work[i] = (ts_pair){users ? visits[i].key : visits[i].value, i};
    int64_t distinct;
    if (sort_with_own_spare(work, count, error) || find_runs(work, count, 0, &part->ranked, &distinct, error))
        return TS_FAILED;
    int64_t *ranked = part->ranked.data; /* the runs' bounds, until the last loop */
#pragma omp parallel for
    for (int64_t run = 0; run < distinct; run++)
        for (int64_t i = ranked[run]; i < ranked[run + 1]; i++)
            *(users ? &visits[work[i].value].key : &visits[work[i].value].value) = run;
    for (int64_t run = 0; run < distinct; run++)
        ranked[run] = work[ranked[run]].key / part->step;
    part->bits = ts_bits_between(0, distinct - 1);
    return TS_OK;
}

/* Turns each visit into (user and time, item). */
static ts_status pack(const ts_sequences *sequences, ts_log_rows *rows, key_part *user, key_part *time, ts_error *error)
{
    ts_pair *visits = rows->visits.data;
    ts_pair lowest;
    ts_pair highest;
    find_ranges(visits, rows->count, &lowest, &highest);
    user->lowest = lowest.key;
    user->bits = ts_bits_between(lowest.key, highest.key);
    time->lowest = lowest.value / time->step;
    time->bits = ts_bits_between(time->lowest, highest.value / time->step);
    if ((user->bits + time->bits > 63 && rank(user, true, visits, rows->items.data, rows->count, error)) ||
        (user->bits + time->bits > 63 && rank(time, false, visits, rows->items.data, rows->count, error)))
        return TS_FAILED;
    if (user->bits + time->bits > 63)
        return ts_fail(error, "the distinct users times the distinct times are past the limit of 2^62");
    const ts_integers values = ts_sequences_values(sequences);
#pragma omp parallel for
    for (int64_t i = 0; i < rows->count; i++)
        visits[i] = (ts_pair){encode(user, visits[i].key) << time->bits | encode(time, visits[i].value),
                              ts_integers_at(values, i)};
    return TS_OK;
}

static ts_status unpack(ts_sequences *sequences, const ts_pair *visits, const key_part *user, const key_part *time,
                        ts_error *error)
{
    if (find_runs(visits, sequences->events, time->bits, &sequences->offsets, &sequences->users, error) ||
        ts_buffer_resize(&sequences->user_ids, sequences->users, sizeof(int64_t), error) ||
        ts_buffer_resize(&sequences->times, sequences->events, sizeof(int64_t), error))
        return TS_FAILED;
    const int64_t *offsets = sequences->offsets.data;
    const int64_t time_mask = INT64_MAX >> (63 - time->bits);
#pragma omp parallel for
    for (int64_t i = 0; i < sequences->users; i++)
        ((int64_t *)sequences->user_ids.data)[i] = decode(user, visits[offsets[i]].key >> time->bits);
#pragma omp parallel for
    for (int64_t i = 0; i < sequences->events; i++) {
        ((int64_t *)sequences->times.data)[i] = decode(time, visits[i].key & time_mask);
        set_value(sequences, i, visits[i].value);
    }
    return TS_OK;
}

ts_status ts_sequences_build(ts_sequences *sequences, ts_log_rows *rows, int64_t time_step, ts_error *error)
{
    key_part user = {.step = 1};
    key_part time = {.step = time_step};
    sequences->events = rows->count;

    /* Once the inventory is made, the items' pairs serve as working space. */
    bool failed = copy_values(sequences, rows->items.data, error) ||
                  ts_item_list_take(&sequences->items, rows->items.data, rows->count, error) ||
                  pack(sequences, rows, &user, &time, error) ||
                  ts_radix_sort(rows->visits.data, rows->items.data, rows->count, error);
    ts_buffer_free(&rows->items);
    failed = failed || unpack(sequences, rows->visits.data, &user, &time, error);
    ts_log_rows_free(rows);
    ts_buffer_free(&user.ranked);
    ts_buffer_free(&time.ranked);
    return failed ? TS_FAILED : TS_OK;
}

static void drop_unseen_items(ts_item_list *inventory)
{
    int64_t *ids = inventory->ids.data;
    int64_t *categories = inventory->categories.data;
    int64_t *counts = inventory->counts.data;
    int64_t kept = 0;
    for (int64_t i = 0; i < inventory->count; i++) {
        ids[kept] = ids[i];
        categories[kept] = categories[i];
        counts[kept] = counts[i];
        kept += counts[i] > 0;
    }
    inventory->count = kept;
}

/* Takes events, given by their items, out of the counts. */
static ts_status discount(ts_item_list *inventory, ts_pair *events, int64_t count, ts_error *error)
{
    if (sort_with_own_spare(events, count, error))
        return TS_FAILED;
    const int64_t *ids = inventory->ids.data;
    for (int64_t i = 0, item = 0; i < count; i++) {
        while (ids[item] != events[i].key)
            item++;
        ((int64_t *)inventory->counts.data)[item]--;
    }
    drop_unseen_items(inventory);
    return TS_OK;
}

ts_status ts_sequences_keep(ts_sequences *sequences, int64_t fewest, int64_t most, ts_error *error)
{
    ts_buffer room = {0}; /* only the pages that get written take memory */
    if (ts_buffer_resize(&room, sequences->events, sizeof(ts_pair), error))
        return TS_FAILED;
    const ts_integers values = ts_sequences_values(sequences);
    int64_t *offsets = sequences->offsets.data;
    int64_t *user_ids = sequences->user_ids.data;
    int64_t *times = sequences->times.data;
    ts_pair *dropped = room.data;
    int64_t users = 0;
    int64_t events = 0;
    for (int64_t user = 0, event = 0; user < sequences->users; user++) {
        const int64_t end = offsets[user + 1];
        if (end - event < fewest || end - event > most) {
            for (; event < end; event++)
                *dropped++ = (ts_pair){ts_integers_at(values, event), 0};
            continue;
        }
        for (; event < end; event++, events++) {
            times[events] = times[event];
            set_value(sequences, events, ts_integers_at(values, event));
        }
        user_ids[users++] = user_ids[user];
        offsets[users] = events;
    }
    const ts_status status = discount(&sequences->items, room.data, sequences->events - events, error);
    sequences->users = users;
    sequences->events = events;
    ts_buffer_free(&room);
    return status;
}

ts_status ts_sequences_renumber_items(ts_sequences *sequences, ts_error *error)
{
    int64_t *ids = sequences->items.ids.data;
    const int64_t count = sequences->items.count;
    if (ids[count - 1] == count)
        return TS_OK;
    int64_t *numbers = ts_allocate(ids[count - 1] + 1, sizeof *numbers, error);
    if (!numbers)
        return TS_FAILED;
    for (int64_t i = 0; i < count; i++) {
        numbers[ids[i]] = i + 1;
        ids[i] = i + 1;
    }
    const ts_integers values = ts_sequences_values(sequences);
#pragma omp parallel for
    for (int64_t i = 0; i < sequences->events; i++)
        set_value(sequences, i, numbers[ts_integers_at(values, i)]);
    free(numbers);
    return TS_OK;
}
