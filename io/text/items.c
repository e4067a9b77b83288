#include "io/text/items.h"

#include "core/algo/string_dict.h"
#include "core/text/id_column.h"

#include <inttypes.h>

typedef struct {
    const ts_names *known;
    ts_buffer *numbers;
    int64_t only_names; /* values that are names, and could not be items' numbers */
    int64_t both;       /* values that are one item's name and another's number */
    int64_t words;      /* values that are neither names nor numbers */
    int64_t unknown_numbers;
    ts_error unknown; /* about the first value that is no name */
} lookup;

static int64_t number_of(const ts_names *known, ts_field field)
{
    char text[2 * TS_LONGEST_NAME];
    if (field.length == 0 || field.length > (int)sizeof text)
        return -1;
    return ts_names_number(known, text, ts_field_copy(field, text));
}

static ts_status add_name(lookup *found, ts_field name, int64_t number, ts_error *error)
{
    int64_t spelled;
    if (name.quoting != TS_BARE || !ts_field_id(name, &spelled) || !ts_names_text(found->known, spelled))
        found->only_names++;
    else
        found->both += spelled != number;
    return ts_buffer_append(found->numbers, &number, sizeof number, error);
}

/* A name may hold blanks and brackets, so a field is tried whole before it is taken for a list. */
static ts_status add_field(lookup *found, const ts_lines *lines, ts_field field, ts_error *error)
{
    int64_t number = number_of(found->known, field);
    if (number >= 0)
        return add_name(found, field, number, error);
    const ts_field whole = field;
    const bool list = ts_field_has(field, "[]'\"");
    for (ts_field value; ts_list_next(&field, true, &value);) {
        if ((number = number_of(found->known, value)) >= 0) {
            if (add_name(found, value, number, error))
                return TS_FAILED;
            continue;
        }
        found->words += !ts_field_is_number(value);
        found->unknown_numbers += ts_field_is_number(value);
        if (found->unknown.status == TS_OK)
            ts_error_set(&found->unknown, TS_FAILED, "%s: line %" PRId64 ": no item is named '%.*s'%s",
                         lines->source.name, lines->line, TS_SHOW_FIELD(list ? value : whole),
                         ts_field_is_utf8(value) ? "" : ", which is not UTF-8");
    }
    return TS_OK;
}

static ts_status add_line(lookup *found, const ts_lines *lines, bool labelled, ts_error *error)
{
    const ts_field line = ts_field_trimmed(lines->text.at, lines->text.at + lines->text.length, TS_BARE);
    const int64_t number = number_of(found->known, line);
    if (number >= 0)
        return add_name(found, line, number, error);
    ts_cursor cursor = {.at = lines->text.at, .end = lines->at};
    for (bool more = true; more; labelled = false) {
        ts_field field;
        more = ts_field_next(&cursor, (ts_dialect){.separator = lines->split_by}, &field);
        if (field.length > 0 && field.at[0] == '#' && number_of(found->known, field) < 0)
            break;
        if (!labelled && add_field(found, lines, field, error))
            return TS_FAILED;
    }
    return TS_OK;
}

ts_status ts_lines_read_names(ts_lines *lines, const ts_names *known, ts_buffer *numbers, ts_list_shape *shape,
                              ts_error *error)
{
    lookup found = {.known = known, .numbers = numbers};
    bool labelled = false;
    lines->known = known;
    ts_status status = ts_lines_next(lines, error);
    while (!status && lines->count > 0) {
        /* Any word may be a mistyped name, so only a usual one is a header. What stands above it is a title. */
        const ts_field last = lines->value[lines->count - 1];
        const bool indexed = lines->count == 2 && lines->value[0].length == 0;
        if (numbers->size == 0 && found.unknown_numbers == 0 && lines->line < 10 &&
            (indexed || ts_is_item_heading(last)) && number_of(known, last) < 0) {
            found = (lookup){.known = known, .numbers = numbers};
            labelled = indexed;
        } else {
            const int64_t before = numbers->size;
            if (add_line(&found, lines, labelled, error))
                return TS_FAILED;
            ts_list_shape_add(shape, lines->line, (numbers->size - before) / (int64_t)sizeof(int64_t));
        }
        status = ts_lines_next(lines, error);
    }
    lines->known = NULL;
    if (status)
        return status;
    if (found.unknown.status &&
        (found.only_names > 0 || (found.words > 0 && found.unknown_numbers == 0 && numbers->size == 0)))
        return ts_fail(error, "%s", found.unknown.message);
    if (found.only_names == 0 && found.both > 0 && found.unknown_numbers == 0)
        return ts_fail(error,
                       "%s: its values are both items' names and other items' numbers; put names in quotes, or "
                       "save numbers as .npy",
                       lines->source.name);
    if (found.only_names == 0)
        numbers->size = 0;
    return TS_OK;
}
