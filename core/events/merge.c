#include "core/events/merge.h"

#include <string.h>

void ts_pieces_free(ts_pieces *pieces)
{
    ts_buffer_free(&pieces->pieces);
    ts_buffer_free(&pieces->values);
    ts_buffer_free(&pieces->times);
    ts_buffer_free(&pieces->shares);
}

void ts_merged_free(ts_merged *merged)
{
    ts_buffer_free(&merged->users);
    ts_buffer_free(&merged->values);
    ts_buffer_free(&merged->times);
    ts_buffer_free(&merged->order);
    ts_buffer_free(&merged->pairs);
}

/* Merges sorted (time, item) pairs into the `held` events that there are, from the back, so that later events cost
 * nothing but themselves. The steps have no branch, since the times of two runs may alternate at random. */
TS_SPECIALISED void merge_backwards(int64_t *times, void *values, int width, int64_t held, const ts_pair *added,
                                    int64_t count)
{
    while (count > 0 && held > 0) {
        const ts_pair old = {times[held - 1], ts_integers_at((ts_integers){values, held, width}, held - 1)};
        const ts_pair next = added[count - 1];
        const int64_t moves = old.key > next.key;
        times[held + count - 1] = ts_max(old.key, next.key);
        ts_integers_set(values, width, held + count - 1, next.value ^ ((old.value ^ next.value) & -moves));
        held -= moves;
        count -= 1 - moves;
    }
    for (int64_t i = 0; i < count; i++) {
        times[i] = added[i].key;
        ts_integers_set(values, width, i, added[i].value);
    }
}

/* Sorts one user's events, of which the first `sorted` are in order. */
static ts_status restore_order(ts_merged *to, int width, ts_span events, int64_t sorted, ts_error *error)
{
    const int64_t count = events.count - sorted;
    if (ts_buffer_resize(&to->pairs, 2 * count, sizeof(ts_pair), error))
        return TS_FAILED;
    int64_t *times = (int64_t *)to->times.data + events.first;
    char *values = (char *)to->values.data + events.first * width;
    ts_pair *rest = to->pairs.data;
    for (int64_t i = 0; i < count; i++)
        rest[i] = (ts_pair){times[sorted + i], ts_integers_at((ts_integers){values, events.count, width}, sorted + i)};
    ts_radix_sort_serial(rest, rest + count, count);
    if (width == 4)
        merge_backwards(times, values, 4, sorted, rest, count);
    else
        merge_backwards(times, values, 8, sorted, rest, count);
    return TS_OK;
}

/* Lays the pieces that `order` lists end to end from event `*end` on, sorts them, and moves `*end` past them. */
static ts_status merge_user(const ts_pieces *from, const ts_pair *order, int64_t count, int width, ts_merged *to,
                            int64_t *end, ts_error *error)
{
    const int64_t first = *end;
    int64_t *times = to->times.data;
    int64_t sorted = 0;
    for (int64_t i = 0; i < count; i++) {
        const ts_piece piece = ((const ts_piece *)from->pieces.data)[order[i].value];
        memcpy((char *)to->values.data + *end * width, (const char *)from->values.data + piece.first * width,
               (size_t)(piece.count * width));
        if (from->times.size > 0) {
            memcpy(times + *end, (const int64_t *)from->times.data + piece.first, (size_t)piece.count * sizeof *times);
            if (sorted == 0 && i > 0 && times[*end - 1] > times[*end])
                sorted = *end - first;
        }
        *end += piece.count;
    }
    return sorted > 0 ? restore_order(to, width, (ts_span){first, *end - first}, sorted, error) : TS_OK;
}

/* Makes every piece count its events from the start of the first share. */
static void join_shares(ts_pieces *from)
{
    const ts_share *shares = from->shares.data;
    ts_piece *piece = from->pieces.data;
    for (int64_t share = 0, before = 0; share < from->shares.size / (int64_t)sizeof *shares;
         before += shares[share++].events)
        for (int64_t i = 0; i < shares[share].pieces; i++)
            piece++->first += before;
}

ts_status ts_pieces_merge(ts_pieces *from, int width, ts_merged *to, ts_error *error)
{
    join_shares(from);
    const ts_piece *pieces = from->pieces.data;
    const int64_t count = from->pieces.size / (int64_t)sizeof *pieces;
    to->users.size = to->values.size = to->times.size = to->order.size = 0;
    if (ts_buffer_resize(&to->users, count, sizeof(ts_pair), error))
        return TS_FAILED;
    ts_pair *users = to->users.data;
    int64_t events = 0;
    bool in_order = true;
    for (int64_t i = 0; i < count; i++) {
        events += pieces[i].count;
        users[i] = (ts_pair){pieces[i].user, events};
        in_order &= i == 0 || pieces[i - 1].user < pieces[i].user;
    }
    if (in_order && events * width == from->values.size) {
        ts_buffer_swap(&from->values, &to->values);
        ts_buffer_swap(&from->times, &to->times);
        return TS_OK;
    }
    if (ts_buffer_resize(&to->order, count, sizeof(ts_pair), error) ||
        ts_buffer_resize(&to->values, events, width, error) ||
        ts_buffer_resize(&to->times, from->times.size > 0 ? events : 0, sizeof(int64_t), error))
        return TS_FAILED;
    ts_pair *order = to->order.data;
    for (int64_t i = 0; i < count; i++)
        order[i] = (ts_pair){pieces[i].user, i};
    ts_radix_sort_serial(order, users, count);
    int64_t listed = 0;
    for (int64_t first = 0, next, end = 0; first < count; first = next) {
        next = ts_pairs_run_end(order, count, first);
        if (merge_user(from, order + first, next - first, width, to, &end, error))
            return TS_FAILED;
        users[listed++] = (ts_pair){order[first].key, end};
    }
    to->users.size = listed * (int64_t)sizeof *users;
    return TS_OK;
}
