/* The public merge of events. Each of them is a run, once its text ids have the numbers of the first. */
#include "core/events/merge.h"

#include "core/algo/id_map.h"
#include "core/api/events.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const treeslice_events *parts;
    int64_t count;
    bool timed;
    ts_time_unit unit;
    ts_string_dict names[TS_API_ROLES];
    ts_buffer codes[TS_API_ROLES]; /* of each part's names in turn, as ts_dict_entry */
    int64_t used[TS_API_ROLES];    /* how many of those belong to the parts that have been added */
    ts_pieces pieces;
    ts_merged merged;
    ts_buffer scratch, slots;
} merging;

static const char *const nouns[TS_API_ROLES] = {"user", "item", "category"};

static const treeslice_ids *ids_of(const treeslice_events *events, int role)
{
    return role == TS_API_USER ? &events->users : role == TS_API_ITEM ? &events->items : &events->categories;
}

static bool has_role(const treeslice_events *events, int role)
{
    return role != TS_API_CATEGORY || events->item_categories;
}

static ts_status unit_of(const treeslice_events *events, ts_time_unit *unit, ts_error *error)
{
    return ts_api_time_unit(events->times && events->time_unit ? events->time_unit : "s", unit, error);
}

static ts_status check_part(merging *job, const treeslice_events *part, ts_error *error)
{
    ts_time_unit unit;
    if (ts_api_check_ragged("events", &part->sequences, error) || unit_of(part, &unit, error))
        return error->status;
    if (!part->users.ids || part->users.count != part->sequences.lists || !part->items.ids || part->items.count < 1 ||
        part->items.count > INT32_MAX)
        return ts_fail(error, "events need user_ids and item_ids to be merged");
    if ((part->times != NULL) != job->timed)
        return ts_fail(error, "some of the events have times, and others have none");
    job->unit = unit > job->unit ? unit : job->unit;
    return TS_OK;
}

static ts_status enter_names(merging *job, int role, const treeslice_ids *ids, bool keeps_numbers, ts_error *error)
{
    ts_buffer *codes = &job->codes[role];
    const int64_t before = codes->size / (int64_t)sizeof(ts_dict_entry);
    if (ts_api_check_range("the count of names", ids->count, 0, INT32_MAX, error) ||
        ts_buffer_resize(codes, before + ids->count, sizeof(ts_dict_entry), error))
        return error->status;
    ts_dict_entry *list = (ts_dict_entry *)codes->data + before;
    const char *text = ids->names, *end = text + ids->names_size;
    for (int64_t i = 0; i < ids->count; text += list[i++].length + 1) {
        const int64_t length = (int64_t)strnlen(text, (size_t)(end - text));
        if (text + length == end || length > TS_LONGEST_NAME)
            return ts_fail(error, "%s name %" PRId64 " is missing or too long", nouns[role], i);
        list[i] = (ts_dict_entry){.text = text, .length = (int)length};
    }
    if (ts_string_dict_enter(&job->names[role], list, ids->count, &job->scratch, error))
        return TS_FAILED;
    for (int64_t i = 0; keeps_numbers && i < ids->count; i++) {
        const int64_t number = ids->ids ? ids->ids[i] : i + 1;
        if (ts_api_check_range("the number of a text id", number, 1, INT32_MAX, error))
            return TS_INVALID;
        ts_string_dict_assign(&job->names[role], list[i].code, number);
    }
    return TS_OK;
}

/* Numbers a role's names, if it has any, and starts its numbering from that of the first part that has the role. */
static ts_status number_names(merging *job, int role, ts_numbering *numbering, ts_error *error)
{
    const treeslice_ids *first = NULL;
    for (const treeslice_events *part = job->parts; part < job->parts + job->count; part++) {
        const treeslice_ids *ids = ids_of(part, role);
        if (!has_role(part, role))
            continue;
        first = first ? first : ids;
        if (!ids->names != !first->names)
            return ts_fail(error, "some of the events have text %s ids, and others whole numbers", nouns[role]);
        if (ids->names && ((ids == first && ts_string_dict_init(&job->names[role], error)) ||
                           enter_names(job, role, ids, ids == first, error)))
            return error->status;
    }
    if (!first)
        return TS_OK;
    if (ts_api_numbering(numbering, first, error))
        return error->status;
    if (!first->names && ts_numbering_is_text(numbering))
        return ts_fail(error, "the %s ids are text, but have no names", nouns[role]);
    job->names[role].reserved = ts_numbering_highest(numbering);
    *numbering = first->names ? *numbering : ts_numbering_whole();
    return first->names ? ts_string_dict_number(&job->names[role], error) : TS_OK;
}

/* The merged id of a role's entry `i` in the part that is being added, where it is `id`. */
static int64_t merged_id(const merging *job, int role, int64_t i, int64_t id)
{
    const ts_dict_entry *codes = job->codes[role].data;
    return codes ? ts_string_dict_number_of(&job->names[role], codes[job->used[role] + i].code) : id;
}

static ts_status add_items(merging *job, const treeslice_events *part, ts_id_list *items, ts_error *error)
{
    if (ts_buffer_resize(&job->scratch, part->items.count, sizeof(ts_pair), error))
        return TS_FAILED;
    ts_pair *pairs = job->scratch.data;
    for (int64_t i = 0; i < part->items.count; i++) {
        int64_t category = part->item_categories ? part->item_categories[i] : TS_NO_CATEGORY;
        if (category != TS_NO_CATEGORY && part->categories.names) {
            if (category < 1 || category > part->categories.count)
                return ts_fail(error, "category %" PRId64 " has no name", category);
            category = merged_id(job, TS_API_CATEGORY, category - 1, category);
        }
        pairs[i] = (ts_pair){merged_id(job, TS_API_ITEM, i, part->items.ids[i]), category};
    }
    ts_id_list own = {0};
    const bool failed = ts_list_items(&own, pairs, part->items.count, error) || ts_id_list_merge(items, &own, error);
    ts_id_list_free(&own);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status map_ids(merging *job, ts_id_map *map, const int64_t *ids, int64_t count, ts_error *error)
{
    int64_t repeat;
    return ts_id_map_build(map, (ts_integers){ids, count, sizeof *ids}, &job->slots, &repeat, error);
}

/* Copies a part's events, to follow `before` others. */
static ts_status add_events(merging *job, const treeslice_events *part, int64_t before, int width, ts_error *error)
{
    const ts_integers values = ts_api_integers(part->sequences.values);
    const int64_t *offsets = part->sequences.offsets;
    ts_id_map items;
    ts_time_unit unit;
    if (unit_of(part, &unit, error) || map_ids(job, &items, part->items.ids, part->items.count, error))
        return error->status;
    const int64_t ratio = ts_time_ratio(unit, job->unit);
    int64_t *times = job->pieces.times.data;
    for (int64_t user = 0; user < part->sequences.lists; user++) {
        const int64_t first = offsets[user], end = offsets[user + 1];
        const ts_piece piece = {merged_id(job, TS_API_USER, user, part->users.ids[user]), before + first, end - first};
        if (end > first && ts_buffer_append(&job->pieces.pieces, &piece, sizeof piece, error))
            return TS_FAILED;
        for (int64_t i = first; i < end; i++) {
            const int64_t id = ts_integers_at(values, i), item = ts_id_map_find(&items, id);
            if (item < 0)
                return ts_fail(error, "item %" PRId64 " has events, but is not among the item_ids", id);
            ts_integers_set(job->pieces.values.data, width, before + i, merged_id(job, TS_API_ITEM, item, id));
            if (job->timed && i > first && part->times[i] < part->times[i - 1])
                return ts_fail(error, "the events of user %" PRId64 " are not in time order", part->users.ids[user]);
            if (job->timed && __builtin_mul_overflow(part->times[i], ratio, &times[before + i]))
                return ts_fail(error, "a time is too far from 1970 to be stored in %s", ts_time_unit_name(job->unit));
        }
    }
    return TS_OK;
}

static ts_status merge_parts(merging *job, ts_sequences *sequences, ts_error *error)
{
    int64_t events = 0, width = 0;
    for (const treeslice_events *part = job->parts; part < job->parts + job->count; part++) {
        events = ts_size_add(events, part->sequences.values.count);
        width = ts_max(width, part->sequences.values.width);
    }
    sequences->value_type = ts_type_signed((int)width);
    if (ts_buffer_resize(&job->pieces.values, events, width, error) ||
        (job->timed && ts_buffer_resize(&job->pieces.times, events, sizeof(int64_t), error)))
        return TS_FAILED;
    events = 0;
    for (const treeslice_events *part = job->parts; part < job->parts + job->count; part++) {
        if (add_items(job, part, &sequences->items, error) || add_events(job, part, events, (int)width, error))
            return error->status;
        events += part->sequences.values.count;
        for (int role = 0; role < TS_API_ROLES; role++)
            job->used[role] += has_role(part, role) ? ids_of(part, role)->count : 0;
    }
    return ts_pieces_merge(&job->pieces, (int)width, &job->merged, error);
}

/* Takes over the merged events, and counts each item's. */
static ts_status list_users_and_counts(merging *job, ts_sequences *sequences, ts_error *error)
{
    const ts_pair *users = job->merged.users.data;
    sequences->users = job->merged.users.size / (int64_t)sizeof *users;
    ts_id_map items;
    if (ts_buffer_resize(&sequences->user_ids, sequences->users, sizeof(int64_t), error) ||
        ts_buffer_resize(&sequences->offsets, sequences->users + 1, sizeof(int64_t), error) ||
        map_ids(job, &items, sequences->items.ids.data, sequences->items.count, error))
        return TS_FAILED;
    int64_t *offsets = sequences->offsets.data, *counts = sequences->items.counts.data;
    offsets[0] = 0;
    for (int64_t i = 0; i < sequences->users; i++) {
        ((int64_t *)sequences->user_ids.data)[i] = users[i].key;
        offsets[i + 1] = users[i].value;
    }
    sequences->events = offsets[sequences->users];
    ts_buffer_swap(&sequences->values, &job->merged.values);
    ts_buffer_swap(&sequences->times, &job->merged.times);
    memset(counts, 0, (size_t)sequences->items.count * sizeof *counts);
    const ts_integers values = ts_sequences_values(sequences);
    for (int64_t i = 0; i < values.count; i++)
        counts[ts_id_map_find(&items, ts_integers_at(values, i))]++;
    return TS_OK;
}

static ts_status merge(merging *job, treeslice_events *merged, ts_error *error)
{
    ts_api_event_storage *storage = merged->storage = ts_allocate(1, sizeof *storage, error);
    if (!storage)
        return TS_FAILED;
    job->timed = job->parts[0].times != NULL;
    bool has_categories = false;
    for (int64_t i = 0; i < job->count; i++) {
        has_categories |= has_role(&job->parts[i], TS_API_CATEGORY);
        if (check_part(job, &job->parts[i], error))
            return error->status;
    }
    for (int role = 0; role < TS_API_ROLES; role++)
        if (number_names(job, role, &storage->numbering[role], error))
            return error->status;
    if (merge_parts(job, &storage->sequences, error) || list_users_and_counts(job, &storage->sequences, error))
        return error->status;
    return ts_api_events_describe(merged, job->names, job->timed, has_categories, job->unit, error);
}

treeslice_status treeslice_events_merge(treeslice_events *merged, const treeslice_events *parts, int64_t count,
                                        treeslice_error *error)
{
    ts_error cause;
    merging job = {parts, count};
    *merged = (treeslice_events){0};
    const bool failed = ts_api_check_range("count", count, 1, INT64_MAX, &cause) || merge(&job, merged, &cause);
    for (int role = 0; role < TS_API_ROLES; role++) {
        ts_string_dict_free(&job.names[role]);
        ts_buffer_free(&job.codes[role]);
    }
    ts_pieces_free(&job.pieces);
    ts_merged_free(&job.merged);
    ts_buffer_free(&job.scratch);
    ts_buffer_free(&job.slots);
    if (failed)
        treeslice_events_free(merged);
    return ts_api_finish(failed, &cause, error);
}
