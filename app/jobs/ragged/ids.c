#include "app/jobs/ragged/ids.h"

#include "io/array/read.h"

static ts_status join(ts_ids *ids, const ts_node *node, const char *noun, ts_error *error)
{
    ts_ids next = {0};
    const bool failed = ts_ids_open(&next, node, noun, error) || ts_ids_join(ids, &next, error);
    ts_ids_close(&next);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_copied_ids_add(ts_copied_ids *ids, const ts_node *node, ts_error *error)
{
    if (join(&ids->items, node, "item", error))
        return TS_FAILED;
    return ts_node_has(node, "user_ids") ? join(&ids->users, node, "user", error) : TS_OK;
}

ts_status ts_copied_ids_list_users(ts_copied_ids *ids, const ts_array *user_ids, const ts_axis *selected,
                                   ts_error *error)
{
    if (ids->users.names.count == 0 || !user_ids->storage)
        return TS_OK;
    ts_buffer all = {0};
    ts_status status = ts_array_load(user_ids, TS_INT64, &all, error);
    const int64_t *users = all.data;
    for (int64_t i = 0; i < (selected ? selected->count : user_ids->count) && status == TS_OK; i++)
        status =
            ts_buffer_append(&ids->user_ids, users + (selected ? ts_axis_at(selected, i) : i), sizeof *users, error);
    ts_buffer_free(&all);
    return status;
}

ts_status ts_copied_ids_declare(ts_copied_ids *ids, bool has_users, ts_output *output, ts_error *error)
{
    if (ts_ids_declare(&ids->items, output, error))
        return TS_FAILED;
    const int64_t *users = ids->user_ids.data;
    const int64_t count = ids->user_ids.size / (int64_t)sizeof *users;
    /* An input that does not say how it is numbered may bring users without a name. */
    bool all_named = has_users && ids->users.names.count > 0;
    for (int64_t i = 0; i < count && all_named; i++)
        all_named = ts_names_text(&ids->users.names, users[i]);
    if (all_named)
        return ts_ids_declare_names(&ids->users, output, users, count, error);
    if (has_users)
        ts_numbering_declare(output, "user", &ids->users.numbering);
    return TS_OK;
}

void ts_copied_ids_close(ts_copied_ids *ids)
{
    ts_ids_close(&ids->items);
    ts_ids_close(&ids->users);
    ts_buffer_free(&ids->user_ids);
}
