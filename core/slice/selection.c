#include "core/slice/selection.h"

#include "core/algo/top_k.h"
#include "core/base/c_locale.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void ts_selection_init(ts_selection *selection, int rank, const int64_t *shape)
{
    *selection = (ts_selection){.rank = rank};
    for (int i = 0; i < rank; i++)
        selection->axis[i] = ts_axis_whole(shape[i]);
}

static int64_t clamp_bound(int64_t bound, int64_t length)
{
    return ts_clamp(bound < 0 ? bound + length : bound, 0, length);
}

void ts_axis_set_range(ts_axis *axis, int64_t start, int64_t stop, int64_t step)
{
    start = clamp_bound(start, axis->length);
    axis->count = ts_divide_up(ts_max(0, clamp_bound(stop, axis->length) - start), step);
    axis->first = axis->count > 0 ? start : 0;
    axis->step = axis->count > 1 ? step : 1;
}

ts_status ts_selection_find_axis(const ts_selection *selection, int64_t number, int *axis, ts_error *error)
{
    if (number < -selection->rank || number >= selection->rank)
        return ts_invalid(error, "there is no axis %" PRId64 ": the input has %d", number, selection->rank);
    *axis = (int)(number < 0 ? number + selection->rank : number);
    return TS_OK;
}

/* What stands between two commas. */
typedef struct {
    enum { RANGE, INDEX, ELLIPSIS } kind;
    int64_t number[3]; /* start, stop, step */
} term;

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\n\v\f\r");
}

/* Returns what follows the term, or NULL if there is none. A number past 64 bits saturates, like any other bound. */
static const char *scan_term(const char *text, term *found)
{
    *found = (term){INDEX, {0, INT64_MAX, 1}};
    if (strncmp(text, "...", 3) == 0) {
        found->kind = ELLIPSIS;
        return skip_spaces(text + 3);
    }
    const char *at = text;
    for (int field = 0;; field++) {
        char *end;
        const int64_t number = ts_strtoll(at, &end);
        if (end != at)
            found->number[field] = number;
        at = skip_spaces(end);
        if (*at != ':' || field == 2)
            return at == text ? NULL : at;
        found->kind = RANGE;
        at++;
    }
}

static ts_status scan_terms(const char *text, term terms[TS_MAX_RANK + 1], int *count, ts_error *error)
{
    const char *at = skip_spaces(text);
    const char closing = *at == '[' ? ']' : '\0';
    at = skip_spaces(at + (closing != '\0'));
    for (*count = 0; at && (*count == 0 || *at != closing); ++*count) {
        if (*count > TS_MAX_RANK)
            return ts_invalid(error, "has more than %d axes", TS_MAX_RANK);
        at = scan_term(at, terms + *count);
        if (at && *at != closing)
            at = *at == ',' ? skip_spaces(at + 1) : NULL;
    }
    if (!at || (closing && *skip_spaces(at + 1)))
        return ts_invalid(
            error, "'%s' is not a selection, such as '100:200,:,-5:'; a list of indices needs " TS_PARAM(take), text);
    return TS_OK;
}

static ts_status apply_term(ts_selection *selection, int number, const term *given, ts_error *error)
{
    ts_axis *axis = &selection->axis[number];
    const int64_t start = given->number[0];
    if (given->number[2] <= 0)
        return ts_invalid(error, "the step on axis %d is %" PRId64 ", but must be positive", number, given->number[2]);
    if (given->kind == RANGE)
        ts_axis_set_range(axis, start, given->number[1], given->number[2]);
    else if (start >= -axis->length && start < axis->length)
        ts_axis_set_range(axis, start, INT64_MAX, INT64_MAX);
    else
        return ts_invalid(error, "index %" PRId64 " is outside axis %d, which has length %" PRId64, start, number,
                          axis->length);
    return TS_OK;
}

ts_status ts_selection_parse(ts_selection *selection, const char *text, ts_error *error)
{
    term terms[TS_MAX_RANK + 1];
    int count;
    if (scan_terms(text, terms, &count, error))
        return TS_INVALID;
    int named = 0;
    for (int i = 0; i < count; i++)
        named += terms[i].kind != ELLIPSIS;
    if (count - named > 1)
        return ts_invalid(error, "'%s' has more than one '...'", text);
    if (named > selection->rank)
        return ts_invalid(error, "'%s' has %d axes, but the input has %d", text, named, selection->rank);
    for (int i = 0, axis = 0; i < count; i++) {
        if (terms[i].kind == ELLIPSIS)
            axis += selection->rank - named;
        else if (apply_term(selection, axis++, terms + i, error))
            return TS_INVALID;
    }
    return TS_OK;
}

static int64_t sort_distinct(int64_t *list, int64_t count)
{
    qsort(list, (size_t)count, sizeof *list, ts_compare_int64);
    int64_t distinct = 1;
    for (int64_t i = 1; i < count; i++)
        if (list[i] != list[distinct - 1])
            list[distinct++] = list[i];
    return distinct;
}

static bool rises_evenly(const int64_t *list, int64_t count)
{
    for (int64_t i = 2; i < count; i++)
        if (list[i] - list[i - 1] != list[1] - list[0])
            return false;
    return true;
}

ts_status ts_selection_take(ts_selection *selection, int axis, ts_buffer *indices, bool filters, ts_buffer *lists,
                            ts_error *error)
{
    ts_axis *taken = &selection->axis[axis];
    int64_t *list = indices->data;
    int64_t count = indices->size / (int64_t)sizeof *list;
    bool increasing = true;
    for (int64_t i = 0; i < count; i++) {
        if (list[i] < -taken->length || list[i] >= taken->length)
            return ts_fail(error, "element %" PRId64 " is %" PRId64 ", outside axis %d, which has length %" PRId64, i,
                           list[i], axis, taken->length);
        list[i] += list[i] < 0 ? taken->length : 0;
        increasing = increasing && (i == 0 || list[i] > list[i - 1]);
    }
    if (filters && !increasing) {
        count = sort_distinct(list, count);
        increasing = true;
    }
    if (increasing && rises_evenly(list, count)) {
        ts_axis_set_range(taken, count > 0 ? list[0] : 0, count > 0 ? list[count - 1] + 1 : 0,
                          count > 1 ? list[1] - list[0] : 1);
        return TS_OK;
    }
    const int64_t list_at = lists->size;
    indices->size = count * (int64_t)sizeof *list;
    if (list_at == 0)
        ts_buffer_swap(lists, indices);
    else if (ts_buffer_append(lists, list, indices->size, error))
        return TS_FAILED;
    taken->count = count;
    taken->listed = true;
    taken->increasing = increasing;
    taken->list_at = list_at;
    ts_selection_attach(selection, lists);
    return TS_OK;
}

/* Every entry of a tensor is looked up, so a direct table that fits the cache is worth its empty slots. */
static ts_id_map_plan plan_id_map(const ts_axis *axis)
{
    ts_id_map_plan plan = ts_id_map_choose((ts_integers){axis->list, axis->count, sizeof(int64_t)});
    if (plan.highest - plan.lowest < TS_MIB) {
        plan.form = TS_ID_MAP_DIRECT;
        plan.slots = plan.highest - plan.lowest + 1;
    }
    return plan;
}

/* Going backwards leaves each index's first place in its slot, and the later ones chained behind it. */
static void chain_places(const ts_axis *axis, int32_t *slots, int32_t *next)
{
    const ts_id_map_plan *plan = &axis->places.plan;
    memset(slots, -1, (size_t)plan->slots * sizeof *slots);
    for (int64_t place = axis->count - 1; place >= 0; place--) {
        int64_t slot = ts_id_map_slot(plan, axis->list[place]);
        while (slots[slot] >= 0 && axis->list[slots[slot]] != axis->list[place])
            slot = (slot + 1) & (plan->slots - 1);
        next[place] = slots[slot];
        slots[slot] = (int32_t)place;
    }
}

static int64_t longest_chain(const ts_axis *axis)
{
    int64_t longest = 1;
    for (int64_t slot = 0; slot < axis->places.plan.slots; slot++) {
        int64_t length = 0;
        for (int32_t place = axis->places.slots[slot]; place >= 0; place = axis->next[place])
            length++;
        longest = ts_max(longest, length);
    }
    return longest;
}

ts_status ts_selection_invert(ts_selection *selection, int axis, ts_buffer *lists, ts_error *error)
{
    ts_axis *inverted = &selection->axis[axis];
    if (!inverted->listed)
        return TS_OK;
    if (inverted->count > INT32_MAX)
        return ts_fail(error, "the list for axis %d has %" PRId64 " indices; on that axis the limit is 2^31 - 1", axis,
                       inverted->count);
    const ts_id_map_plan plan = plan_id_map(inverted);
    const int64_t inverse_at = lists->size;
    if (ts_buffer_resize(lists, inverse_at / 8 + ts_divide_up(plan.slots + inverted->count, 2), 8, error))
        return TS_FAILED;
    inverted->places.plan = plan;
    inverted->inverse_at = inverse_at;
    ts_selection_attach(selection, lists);
    int32_t *slots = (int32_t *)((char *)lists->data + inverse_at);
    chain_places(inverted, slots, slots + plan.slots);
    inverted->repeats = inverted->increasing ? 1 : longest_chain(inverted);
    return TS_OK;
}

void ts_selection_attach(ts_selection *selection, const ts_buffer *lists)
{
    const char *block = lists->data;
    for (ts_axis *axis = selection->axis; axis < selection->axis + selection->rank; axis++) {
        if (axis->listed)
            axis->list = (const int64_t *)(block + axis->list_at);
        if (axis->inverse_at > 0) {
            axis->places.ids = (ts_integers){axis->list, axis->count, sizeof(int64_t)};
            axis->places.slots = (const int32_t *)(block + axis->inverse_at);
            axis->next = axis->places.slots + axis->places.plan.slots;
        }
    }
}

int64_t ts_axes_length(ts_axes axes)
{
    int64_t cells = 1;
    for (int i = 0; i < axes.count; i++)
        cells = ts_size_multiply(cells, axes.axis[i].length);
    return cells;
}

int64_t ts_axes_selected(ts_axes axes)
{
    int64_t cells = 1;
    for (int i = 0; i < axes.count; i++)
        cells = ts_size_multiply(cells, axes.axis[i].count);
    return cells;
}

ts_span ts_axes_run(ts_axes axes, ts_span wanted)
{
    ts_span run = {0, 1};
    int64_t rest = wanted.first;
    int64_t stride = 1;
    for (int i = axes.count - 1; i >= 0; i--) {
        const ts_axis *axis = axes.axis + i;
        int64_t place = rest;
        if (i > 0) {
            place = rest % axis->count;
            rest /= axis->count;
        }
        if (i == axes.count - 1 && !axis->listed && axis->step == 1)
            run.count = ts_min(wanted.count, axis->count - place);
        run.first += ts_axis_at(axis, place) * stride;
        stride *= axis->length;
    }
    return run;
}

ts_status ts_spans_add(ts_buffer *spans, ts_span span, ts_error *error)
{
    ts_span *last = spans->size > 0 ? (ts_span *)((char *)spans->data + spans->size) - 1 : NULL;
    if (last && last->first + last->count == span.first)
        last->count += span.count;
    else if (span.count > 0)
        return ts_buffer_append(spans, &span, sizeof span, error);
    return TS_OK;
}

void ts_axis_narrow(ts_axis *axis, ts_span places)
{
    if (places.count == 0) {
        *axis = ts_axis_whole(axis->length);
    } else if (axis->listed) {
        axis->list += places.first;
        axis->list_at += places.first * (int64_t)sizeof *axis->list;
    } else {
        axis->first += places.first * axis->step;
    }
    axis->count = places.count;
}
