#include "core/slice/reorder.h"

#include <stdlib.h>
#include <string.h>

enum { SHORT_ROW = 32 };

TS_SPECIALISED void gather_as(char *to, const char *from, const ts_axis *cells, int64_t width)
{
    const ts_axis axis = *cells;
    for (int64_t i = 0; i < axis.count; i++)
        memcpy(to + i * width, from + ts_axis_at(&axis, i) * width, (size_t)width);
}

/* The common widths are named so that each copy is one move. */
static void gather(char *to, const char *from, const ts_axis *cells, int64_t width)
{
    if (!cells->listed && cells->step == 1)
        memcpy(to, from + cells->first * width, (size_t)(cells->count * width));
    else if (width == 1)
        gather_as(to, from, cells, 1);
    else if (width == 2)
        gather_as(to, from, cells, 2);
    else if (width == 4)
        gather_as(to, from, cells, 4);
    else if (width == 8)
        gather_as(to, from, cells, 8);
    else
        gather_as(to, from, cells, width);
}

static ts_status reorder(ts_entry_arrays *entries, const int64_t *order, int64_t count, ts_buffer *scratch,
                         ts_error *error)
{
    const ts_axis cells = {.listed = true, .list = order, .count = count};
    for (int i = 0; i < entries->arrays; i++) {
        scratch->size = 0;
        if (ts_buffer_resize(scratch, count, entries->width[i], error))
            return TS_FAILED;
        if (scratch->size > 0)
            gather(scratch->data, entries->array[i]->data, &cells, entries->width[i]);
        ts_buffer_swap(scratch, entries->array[i]);
    }
    entries->count = count;
    return TS_OK;
}

static ts_integers integers_of(const ts_entry_arrays *entries, int which)
{
    return (ts_integers){entries->array[which]->data, entries->count, (int)entries->width[which]};
}

ts_status ts_repeat_entries(ts_entry_arrays *entries, int which, const ts_axis *axis, ts_reorder_scratch *scratch,
                            ts_error *error)
{
    const ts_integers firsts = integers_of(entries, which);
    int64_t total = 0;
    for (int64_t i = 0; i < firsts.count; i++)
        for (int64_t place = ts_integers_at(firsts, i); place >= 0; place = axis->next[place])
            total++;
    if (ts_buffer_resize(&scratch->order, total, 2 * sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *order = scratch->order.data;
    int64_t *places = order + total;
    for (int64_t i = 0, row = 0, made = 0; i <= firsts.count; i++) {
        for (; entries->offsets && row <= entries->rows && entries->offsets[row] == i; row++)
            entries->offsets[row] = made;
        for (int64_t place = i < firsts.count ? ts_integers_at(firsts, i) : -1; place >= 0; place = axis->next[place]) {
            order[made] = i;
            places[made++] = place;
        }
    }
    if (reorder(entries, order, total, &scratch->elements, error))
        return TS_FAILED;
    for (int64_t i = 0; i < total; i++)
        ts_integers_set(entries->array[which]->data, firsts.width, i, places[i]);
    return TS_OK;
}

ts_status ts_count_copies(const ts_axis *axis, ts_buffer *copies, ts_error *error)
{
    if (ts_buffer_resize(copies, axis->count, sizeof(int32_t), error))
        return TS_FAILED;
    int32_t *count = copies->data;
    for (int64_t place = axis->count - 1; place >= 0; place--)
        count[place] = 1 + (axis->next[place] < 0 ? 0 : count[axis->next[place]]);
    return TS_OK;
}

/* The first entry that is not above the one before it in its row, or -1. */
static int64_t first_descent(const ts_entry_arrays *entries, int which)
{
    const ts_integers keys = integers_of(entries, which);
    for (int64_t row = 0; row < entries->rows; row++)
        for (int64_t i = entries->offsets[row] + 1; i < entries->offsets[row + 1]; i++)
            if (ts_integers_at(keys, i) <= ts_integers_at(keys, i - 1))
                return i;
    return -1;
}

static int by_key(const void *left, const void *right, void *keys)
{
    const int64_t a = ts_integers_at(*(const ts_integers *)keys, *(const int64_t *)left);
    const int64_t b = ts_integers_at(*(const ts_integers *)keys, *(const int64_t *)right);
    return (a > b) - (a < b);
}

static void sort_row(int64_t *order, ts_span row, ts_integers keys)
{
    for (int64_t entry = row.first; entry < row.first + row.count; entry++) {
        int64_t to = entry;
        const int64_t key = ts_integers_at(keys, entry);
        for (; row.count <= SHORT_ROW && to > row.first && ts_integers_at(keys, order[to - 1]) > key; to--)
            order[to] = order[to - 1];
        order[to] = entry;
    }
    if (row.count > SHORT_ROW)
        qsort_r(order + row.first, (size_t)row.count, sizeof *order, by_key, &keys);
}

ts_status ts_sort_rows(ts_entry_arrays *entries, int which, int64_t *duplicate, ts_reorder_scratch *scratch,
                       ts_error *error)
{
    *duplicate = first_descent(entries, which);
    if (*duplicate < 0)
        return TS_OK;
    if (ts_buffer_resize(&scratch->order, entries->count, sizeof(int64_t), error))
        return TS_FAILED;
    for (const int64_t *row = entries->offsets; row < entries->offsets + entries->rows; row++)
        sort_row(scratch->order.data, (ts_span){row[0], row[1] - row[0]}, integers_of(entries, which));
    if (reorder(entries, scratch->order.data, entries->count, &scratch->elements, error))
        return TS_FAILED;
    *duplicate = first_descent(entries, which);
    return TS_OK;
}

TS_SPECIALISED void compare_as(uint8_t *restrict after, const void *keys, int width, ts_span span)
{
    const ts_integers integers = {keys, 0, width};
    for (int64_t i = 0; i < span.count; i++) {
        const int64_t here = ts_integers_at(integers, span.first + i);
        const int64_t before = ts_integers_at(integers, span.first + i - 1);
        after[i] = here > before - after[i];
    }
}

/* Each key, from the least significant on, overrules what those before it said, unless it is equal. */
int64_t ts_first_unsorted(const ts_integers *keys, int count)
{
    uint8_t after[1024];
    for (int64_t first = 1; first < keys->count; first += TS_COUNT(after)) {
        const ts_span span = {first, ts_min(TS_COUNT(after), keys->count - first)};
        memset(after, false, sizeof after);
        for (int key = count - 1; key >= 0; key--)
            if (keys[key].width == 4)
                compare_as(after, keys[key].data, 4, span);
            else
                compare_as(after, keys[key].data, 8, span);
        const uint8_t *wrong = memchr(after, false, (size_t)span.count);
        if (wrong)
            return first + (wrong - after);
    }
    return -1;
}

ts_status ts_slice_dense(ts_buffer *blocks, int64_t count, ts_axes axes, int64_t width, ts_buffer *scratch,
                         ts_error *error)
{
    while (axes.count > 0 && ts_axis_is_whole(axes.axis + axes.count - 1))
        width = ts_size_multiply(width, axes.axis[--axes.count].length);
    if (axes.count == 0)
        return TS_OK;
    scratch->size = 0;
    if (ts_buffer_resize(scratch, ts_size_multiply(count, ts_axes_selected(axes)), width, error))
        return TS_FAILED;

    /* A line is a run of cells along the last axis. */
    const ts_axes outer = {axes.axis, axes.count - 1};
    const ts_axis *last = axes.axis + outer.count;
    const int64_t lines = scratch->size > 0 ? ts_axes_selected(outer) : 0;
    const int64_t block_lines = ts_axes_length(outer);
    char *to = scratch->data;
    for (int64_t block = 0; block < count; block++) {
        for (int64_t line = 0; line < lines; line++, to += last->count * width) {
            const int64_t source = block * block_lines + ts_axes_run(outer, (ts_span){line, 1}).first;
            gather(to, (const char *)blocks->data + source * last->length * width, last, width);
        }
    }
    ts_buffer_swap(blocks, scratch);
    return TS_OK;
}
