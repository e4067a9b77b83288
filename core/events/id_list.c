#include "core/events/id_list.h"

#include <stddef.h>

void ts_id_list_free(ts_id_list *list)
{
    ts_buffer_free(&list->ids);
    ts_buffer_free(&list->categories);
    ts_buffer_free(&list->counts);
    list->count = 0;
}

static int64_t count_union(const ts_id_list *a, const ts_id_list *b)
{
    const int64_t *x = a->ids.data, *y = b->ids.data;
    int64_t count = 0, i = 0, j = 0;
    for (; i < a->count && j < b->count; count++) {
        const int64_t p = x[i], q = y[j];
        i += p <= q;
        j += q <= p;
    }
    return count + (a->count - i) + (b->count - j);
}

/* In place, from the back. */
static void merge_into(ts_id_list *list, const ts_id_list *later, int64_t count)
{
    int64_t *ids = list->ids.data, *counts = list->counts.data;
    int64_t *categories = list->categories.size > 0 ? list->categories.data : NULL;
    const int64_t *new_ids = later->ids.data, *new_counts = later->counts.data;
    const int64_t *new_categories = later->categories.data;
    for (int64_t i = list->count - 1, j = later->count - 1, to = count - 1; j >= 0; to--) {
        const int64_t at = ts_max(i, 0);
        const int64_t old = (i >= 0) & (ids[at] >= new_ids[j]), added = (i < 0) | (new_ids[j] >= ids[at]);
        if (categories) {
            const int64_t first = old ? categories[at] : TS_NO_CATEGORY;
            const int64_t second = added ? new_categories[j] : TS_NO_CATEGORY;
            categories[to] = first != TS_NO_CATEGORY ? first : second;
        }
        counts[to] = (counts[at] & -old) + (new_counts[j] & -added);
        ids[to] = old ? ids[at] : new_ids[j];
        i -= old;
        j -= added;
    }
    list->count = count;
}

ts_status ts_id_list_merge(ts_id_list *list, ts_id_list *later, ts_error *error)
{
    if (list->count == 0) {
        ts_id_list_free(list);
        *list = *later;
        *later = (ts_id_list){0};
        return TS_OK;
    }
    const int64_t count = count_union(list, later);
    const bool failed =
        ts_buffer_resize(&list->ids, count, sizeof(int64_t), error) ||
        ts_buffer_resize(&list->counts, count, sizeof(int64_t), error) ||
        (list->categories.size > 0 && ts_buffer_resize(&list->categories, count, sizeof(int64_t), error));
    if (!failed)
        merge_into(list, later, count);
    ts_id_list_free(later);
    return failed ? TS_FAILED : TS_OK;
}

/* Moves `*place` on to the first of a list's ids that is no lower than `id`, and says whether it is that one. */
static bool seek(const ts_id_list *list, int64_t *place, int64_t id)
{
    const int64_t *ids = list->ids.data;
    while (*place < list->count && ids[*place] < id)
        ++*place;
    return *place < list->count && ids[*place] == id;
}

void ts_id_list_copy_categories(ts_id_list *list, const ts_id_list *from)
{
    const int64_t *ids = list->ids.data, *categories = from->categories.data;
    for (int64_t i = 0, j = 0; i < list->count; i++)
        if (seek(from, &j, ids[i]) && categories[j] != TS_NO_CATEGORY)
            ((int64_t *)list->categories.data)[i] = categories[j];
}

void ts_id_list_copy_counts(ts_id_list *list, const ts_id_list *from)
{
    const int64_t *ids = list->ids.data, *counts = from->counts.data;
    for (int64_t i = 0, j = 0; i < list->count; i++)
        ((int64_t *)list->counts.data)[i] = seek(from, &j, ids[i]) ? counts[j] : 0;
}

void ts_id_list_drop_unseen(ts_id_list *list)
{
    int64_t *ids = list->ids.data, *categories = list->categories.data, *counts = list->counts.data;
    int64_t kept = 0;
    for (int64_t i = 0; i < list->count; i++) {
        ids[kept] = ids[i];
        categories[kept] = categories[i];
        counts[kept] = counts[i];
        kept += counts[i] > 0;
    }
    list->count = kept;
    list->ids.size = list->categories.size = list->counts.size = kept * (int64_t)sizeof *ids;
}
