#include "io/tree/item_names.h"

#include "core/text/field.h"
#include "io/text/vectors.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static ts_status name_by_digits(ts_item_table *table, const ts_ids *ids, ts_error *error)
{
    int64_t *own = table->ids.data;
    int64_t names = 0, numbers = 0, same = 0;
    ts_buffer texts = {0};
    ts_status status = TS_OK;
    for (int64_t row = 0; row < table->items && !status; row++) {
        char text[24];
        const int length = snprintf(text, sizeof text, "%" PRId64, own[row]);
        const int64_t number = ts_names_number(&ids->names, text, length);
        names += number >= 0;
        same += number == own[row];
        numbers += ts_names_text(&ids->names, own[row]) != NULL;
        status = ts_buffer_append(&texts, text, length + 1, error);
    }
    if (!status && (names > numbers || (names > 0 && names == numbers && table->quoted)))
        status = ts_number_texts(&table->names, texts.data, table->items, own, error);
    else if (!status && names == numbers && same < names)
        status = ts_fail(error,
                         "%s: its ids are both names and numbers of the items of %s; put names in quotes, or give "
                         "numbers with " TS_PARAM(ids) " beside a .npy file",
                         table->name, ids->name);
    ts_buffer_free(&texts);
    return status;
}

/* Finds the number of each of the table's names, in their order, which is byte order. */
static ts_status look_up(const ts_item_table *table, ts_ids *ids, bool adds, int64_t *numbers, ts_error *error)
{
    const bool whole = ids->numbering.steps > 0 && !ts_numbering_is_text(&ids->numbering);
    int64_t highest = ts_numbering_highest(&ids->numbering);
    if (highest > 0 && ids->names.count == 0)
        return ts_fail(error, "%s: names its items by text, but %s has no item_names", table->name, ids->name);
    for (int64_t i = 0; i < table->names.count; i++) {
        const ts_field name = ts_field_of(ts_names_text_at(&table->names, i));
        if (whole ? ts_field_id(name, &numbers[i])
                  : (numbers[i] = ts_names_number(&ids->names, name.at, name.length)) >= 0)
            continue;
        if (adds && whole)
            return ts_fail(error, "%s: has the item '%.*s', but the ids of %s are whole numbers", table->name,
                           TS_SHOW_FIELD(name), ids->name);
        numbers[i] = adds ? ++highest : INT64_MIN + i;
        if (adds && ts_names_add(&ids->names, highest, name.at, name.length, error))
            return TS_FAILED;
    }
    if (adds && !whole) {
        ids->noun = "item";
        ts_numbering_extend_names(&ids->numbering, &ids->names);
    }
    return TS_OK;
}

ts_status ts_item_table_renumber(ts_item_table *table, ts_ids *ids, bool adds, ts_error *error)
{
    if (!table->from_text && table->names.count == 0)
        return TS_OK;
    if (ts_ids_load(ids, error) ||
        (table->names.count == 0 && ids->names.count > 0 && name_by_digits(table, ids, error)))
        return TS_FAILED;
    if (table->names.count == 0)
        return TS_OK;
    int64_t *numbers = ts_allocate(table->names.count, sizeof *numbers, error);
    const bool failed = !numbers || look_up(table, ids, adds, numbers, error);
    int64_t *own = table->ids.data;
    for (int64_t row = 0; row < table->items && !failed; row++)
        own[row] = numbers[own[row] - 1];
    free(numbers);
    ts_names_free(&table->names);
    return failed ? TS_FAILED : TS_OK;
}
