/* Lists of items, or of users, with how many events each has. */
#pragma once

#include "core/base/memory.h"

enum { TS_NO_CATEGORY = -1 };

/* In id order. Each buffer holds int64, and a list of users has no `categories`. Starts zeroed. */
typedef struct {
    int64_t count;
    ts_buffer ids, categories, counts;
} ts_id_list;

/* Moves a later list into `list`. Counts are added up, and an item keeps the first category that it is given. */
ts_status ts_id_list_merge(ts_id_list *list, ts_id_list *later, ts_error *error);

/* Gives each item the category that it has in `from`, if it has one there. */
void ts_id_list_copy_categories(ts_id_list *list, const ts_id_list *from);

/* Gives each item the count that it has in `from`, or 0. */
void ts_id_list_copy_counts(ts_id_list *list, const ts_id_list *from);

/* Drops the items whose count is 0. */
void ts_id_list_drop_unseen(ts_id_list *list);

void ts_id_list_free(ts_id_list *list);
