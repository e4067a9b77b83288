#include "io/array/ids.h"

#include "core/algo/top_k.h"
#include "io/array/read.h"
#include "io/hdf5/attribute.h"
#include "io/hdf5/strings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAMES_AT_ONCE = 1 << 16 };

const char *const ts_id_nouns[TS_ID_NOUNS] = {"user", "item", "category"};

typedef struct {
    char numbering[32], ids[32], names[32];
    bool listed; /* whether `ids` goes with `names` */
} member_names;

static member_names members_of(const char *noun)
{
    member_names members = {.listed = strcmp(noun, "category") != 0};
    snprintf(members.numbering, sizeof members.numbering, "%s_numbering", noun);
    snprintf(members.ids, sizeof members.ids, "%s_ids", noun);
    snprintf(members.names, sizeof members.names, "%s_names", noun);
    return members;
}

static bool has_names(const ts_node *node, const member_names *members)
{
    return ts_node_has(node, members->names) && (!members->listed || ts_node_has(node, members->ids));
}

/* In format 1, `import` alone wrote both of these lists, and it wrote names beside them if the ids were text. */
static bool is_import(const ts_node *node, const member_names *members)
{
    return ts_attribute_exists(node, "treeslice_kind") && !ts_attribute_exists(node, "item_numbering") &&
           ts_node_has(node, "user_ids") && ts_node_has(node, "item_counts") &&
           (members->listed || ts_node_has(node, "item_categories"));
}

static ts_status read_numbering(ts_numbering *numbering, const ts_node *node, const char *name, ts_error *error)
{
    int64_t values[2 * TS_MAX_NUMBERING_STEPS];
    int count = 0;
    if (ts_attribute_integers(node, name, values, TS_COUNT(values), &count, error))
        return TS_FAILED;
    if (ts_numbering_set(numbering, values, count, error))
        return ts_error_at(error, "%s: attribute '%s'", node->name, name);
    return TS_OK;
}

/* Leaves the numbering unknown if this very node says nothing of it. */
static ts_status open_here(ts_ids *ids, const ts_node *node, ts_error *error)
{
    const member_names members = members_of(ids->noun);
    const bool recorded = ts_attribute_exists(node, members.numbering);
    if (recorded && read_numbering(&ids->numbering, node, members.numbering, error))
        return TS_FAILED;
    if (has_names(node, &members) && (!recorded || ts_numbering_is_text(&ids->numbering))) {
        if (ts_node_open(&ids->unread, node, ts_node_path(node), error) || (!recorded && ts_ids_load(ids, error)))
            return TS_FAILED;
        ts_numbering_extend_names(&ids->numbering, &ids->names);
    } else if (!recorded && is_import(node, &members))
        ids->numbering = ts_numbering_whole();
    return TS_OK;
}

ts_status ts_ids_open(ts_ids *ids, const ts_node *node, const char *noun, ts_error *error)
{
    ids->noun = noun;
    snprintf(ids->name, sizeof ids->name, "%s", node->name);
    char path[TS_MAX_NAME];
    snprintf(path, sizeof path, "%s", ts_node_path(node));
    ts_status status = open_here(ids, node, error);
    while (status == TS_OK && ids->numbering.steps == 0 && path[0] && path[1]) {
        *strrchr(path, '/') = '\0';
        ts_node above = {0};
        status = ts_node_open(&above, node, path[0] ? path : "/", error) ? TS_FAILED : open_here(ids, &above, error);
        ts_node_close(&above);
    }
    return status;
}

ts_status ts_ids_open_input(ts_ids *ids, ts_inputs *inputs, const char *input, ts_node_predicate *fits,
                            const char *noun, ts_error *error)
{
    ids->noun = noun;
    snprintf(ids->name, sizeof ids->name, "%s", input);
    if (!ts_input_is_hdf5(input))
        return TS_OK;
    ts_node node = {0};
    const bool failed =
        ts_node_find(&node, inputs, input, fits, "an object with ids", error) || ts_ids_open(ids, &node, noun, error);
    ts_node_close(&node);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status add_names(ts_names *names, const ts_node *strings, const int64_t *numbers, int64_t count,
                           ts_error *error)
{
    ts_buffer text = {0};
    ts_status status = TS_OK;
    const char *next = NULL;
    for (int64_t i = 0; i < count && status == TS_OK; i++) {
        if (i % NAMES_AT_ONCE == 0) {
            text.size = 0;
            status = ts_strings_read(strings, (ts_span){i, ts_min(NAMES_AT_ONCE, count - i)}, &text, error);
            if (status)
                break;
            next = text.data;
        }
        const int64_t length = (int64_t)strlen(next);
        if (ts_names_add(names, numbers ? numbers[i] : i + 1, next, length, error))
            status = ts_error_at(error, "%s: entry %" PRId64, strings->name, i);
        next += length + 1;
    }
    ts_buffer_free(&text);
    return status;
}

static ts_status read_names(ts_ids *ids, const ts_node *strings, const ts_array *list, ts_buffer *numbers,
                            ts_error *error)
{
    const int64_t count = ts_strings_count(strings);
    if (count < 0 || (list && count != list->count))
        return ts_fail(error, "%s: is not a list with one string for each %s", strings->name, ids->noun);
    if (list && (ts_array_load(list, TS_INT64, numbers, error) || ts_names_reserve(&ids->names, count, error)))
        return TS_FAILED;
    return add_names(&ids->names, strings, numbers->data, count, error);
}

ts_status ts_ids_load(ts_ids *ids, ts_error *error)
{
    if (ids->unread.id <= 0)
        return TS_OK;
    const member_names members = members_of(ids->noun);
    ts_node strings = {0};
    ts_array list = {0};
    ts_buffer numbers = {0};
    const bool failed = ts_node_open(&strings, &ids->unread, members.names, error) ||
                        (members.listed && ts_array_open_integers(&list, &ids->unread, members.ids, 1, error)) ||
                        read_names(ids, &strings, members.listed ? &list : NULL, &numbers, error);
    ts_buffer_free(&numbers);
    ts_array_close(&list);
    ts_node_close(&strings);
    ts_node_close(&ids->unread);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status explain_mismatch(const ts_ids *first, const ts_ids *second, ts_error *error)
{
    ts_error_at(error, "%s and %s number their %s ids differently", first->name, second->name, second->noun);
    return ts_error_append(error,
                           "; import the logs together, or the later one with " TS_PARAM(ids_from) " and the other");
}

static const ts_names *names_of(const ts_ids *ids)
{
    return ids->names.count > 0 ? &ids->names : NULL;
}

ts_status ts_ids_match(ts_ids *first, ts_ids *second, ts_error *error)
{
    if (ts_numbering_needs_names(&first->numbering, &second->numbering) &&
        (ts_ids_load(first, error) || ts_ids_load(second, error)))
        return TS_FAILED;
    if (ts_numbering_match(&first->numbering, names_of(first), &second->numbering, names_of(second), error))
        return explain_mismatch(first, second, error);
    return TS_OK;
}

ts_status ts_ids_join(ts_ids *ids, ts_ids *other, ts_error *error)
{
    const int64_t highest = ts_numbering_highest(&ids->numbering);
    if (ts_ids_load(ids, error))
        return TS_FAILED;
    const bool holds_all = highest > 0 && ids->names.count == highest &&
                           ts_numbering_highest(&other->numbering) <= highest &&
                           !ts_numbering_needs_names(&ids->numbering, &other->numbering);
    if (!holds_all && ts_ids_load(other, error))
        return TS_FAILED;
    if (ids->numbering.steps == 0) {
        ids->noun = other->noun;
        memcpy(ids->name, other->name, sizeof ids->name);
    }
    if (ts_numbering_join(&ids->numbering, &ids->names, &other->numbering, &other->names, error))
        return explain_mismatch(ids, other, error);
    return TS_OK;
}

void ts_numbering_declare(ts_output *output, const char *noun, const ts_numbering *numbering)
{
    if (numbering->steps > 0)
        ts_output_integers(output, "", members_of(noun).numbering, numbering->values, 2 * numbering->steps);
}

static ts_status next_names(void *context, ts_span span, ts_buffer *text, ts_error *error)
{
    const ts_ids *ids = context;
    for (int64_t i = span.first; i < span.first + span.count; i++) {
        const char *name = ts_names_text(&ids->names, ids->written[i]);
        if (!name)
            return ts_fail(error, "%s: has no name for %s %" PRId64, ids->name, ids->noun, ids->written[i]);
        if (ts_buffer_append(text, name, (int64_t)strlen(name) + 1, error))
            return TS_FAILED;
    }
    return TS_OK;
}

ts_status ts_ids_declare_names(ts_ids *ids, ts_output *output, const int64_t *numbers, int64_t count, ts_error *error)
{
    if (ts_ids_load(ids, error))
        return TS_FAILED;
    ts_numbering_declare(output, ids->noun, &ids->numbering);
    ids->written = numbers;
    if (ids->names.count > 0)
        ts_output_strings(output, members_of(ids->noun).names, count, next_names, ids);
    return TS_OK;
}

ts_status ts_ids_declare(ts_ids *ids, ts_output *output, ts_error *error)
{
    if (ts_ids_load(ids, error))
        return TS_FAILED;
    const int64_t count = ids->names.count;
    if (count > 0 && !ids->listed.data) {
        if (ts_buffer_resize(&ids->listed, count, sizeof(int64_t), error))
            return TS_FAILED;
        int64_t *numbers = ids->listed.data;
        bool rising = true;
        for (int64_t i = 0; i < count; i++) {
            numbers[i] = ts_names_entry(&ids->names, i)->number;
            rising &= i == 0 || numbers[i] > numbers[i - 1];
        }
        if (!rising)
            qsort(numbers, (size_t)count, sizeof *numbers, ts_compare_int64);
    }
    if (count > 0 && members_of(ids->noun).listed)
        ts_output_vector(output, members_of(ids->noun).ids, TS_INT64, count, ids->listed.data);
    return ts_ids_declare_names(ids, output, ids->listed.data, count, error);
}

void ts_ids_close(ts_ids *ids)
{
    ts_node_close(&ids->unread);
    ts_names_free(&ids->names);
    ts_buffer_free(&ids->listed);
}
