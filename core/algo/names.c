#include "core/algo/names.h"

#include "core/algo/mix.h"

#include <inttypes.h>
#include <string.h>

enum { EMPTY = -1, FEWEST_SLOTS = 64 };

uint64_t ts_name_hash(const char *text, int64_t length)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (int64_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)text[i]) * 0x100000001b3U;
    return hash;
}

static int64_t slot_count(const ts_names *names)
{
    return names->by_text.size / (int64_t)sizeof(int32_t);
}

static int64_t length_at(const ts_names *names, int64_t place)
{
    const int64_t end = place + 1 < names->count ? ts_names_entry(names, place + 1)->start : names->text.size;
    return end - 1 - ts_names_entry(names, place)->start;
}

/* These two give the slot that holds the entry's place, or the empty one where it belongs. */
static int32_t *text_slot(const ts_names *names, const char *text, int64_t length, uint64_t hash)
{
    const uint64_t mask = (uint64_t)slot_count(names) - 1;
    for (uint64_t at = ts_mix(hash);; at++) {
        int32_t *slot = (int32_t *)names->by_text.data + (at & mask);
        if (*slot == EMPTY || (ts_names_entry(names, *slot)->hash == hash && length_at(names, *slot) == length &&
                               memcmp(ts_names_text_at(names, *slot), text, (size_t)length) == 0))
            return slot;
    }
}

static int32_t *number_slot(const ts_names *names, int64_t number)
{
    /* Numbers mostly come in order, so each 16 in a row share a cache line. */
    const uint64_t mask = (uint64_t)slot_count(names) - 1;
    const uint64_t line = ts_mix((uint64_t)number / 16);
    for (uint64_t at = line * 16 + ((uint64_t)number + (line >> 60)) % 16;; at += 17) {
        int32_t *slot = (int32_t *)names->by_number.data + (at & mask);
        if (*slot == EMPTY || ts_names_entry(names, *slot)->number == number)
            return slot;
    }
}

static void index_entry(ts_names *names, int64_t place)
{
    const ts_name *entry = ts_names_entry(names, place);
    *text_slot(names, ts_names_text_at(names, place), length_at(names, place), entry->hash) = (int32_t)place;
    *number_slot(names, entry->number) = (int32_t)place;
}

ts_status ts_names_reserve(ts_names *names, int64_t count, ts_error *error)
{
    if (count > INT32_MAX)
        return ts_fail(error, "there are more than 2^31-1 names");
    if (2 * count <= slot_count(names))
        return TS_OK;
    const int64_t slots = ts_max(FEWEST_SLOTS, (int64_t)1 << ts_bit_length((uint64_t)(2 * count - 1)));
    if (ts_buffer_resize(&names->by_number, slots, sizeof(int32_t), error) ||
        ts_buffer_resize(&names->by_text, slots, sizeof(int32_t), error))
        return TS_FAILED;
    memset(names->by_text.data, EMPTY, (size_t)names->by_text.size);
    memset(names->by_number.data, EMPTY, (size_t)names->by_number.size);
    for (int64_t place = 0; place < names->count; place++)
        index_entry(names, place);
    return TS_OK;
}

int64_t ts_names_number(const ts_names *names, const char *text, int64_t length)
{
    const int32_t place = names->count ? *text_slot(names, text, length, ts_name_hash(text, length)) : EMPTY;
    return place == EMPTY ? -1 : ts_names_entry(names, place)->number;
}

const char *ts_names_text(const ts_names *names, int64_t number)
{
    const int32_t place = names->count ? *number_slot(names, number) : EMPTY;
    return place == EMPTY ? NULL : ts_names_text_at(names, place);
}

ts_status ts_names_add(ts_names *names, int64_t number, const char *text, int64_t length, ts_error *error)
{
    if (number < 0)
        return ts_fail(error, "'%.*s' has the negative number %" PRId64, (int)length, text, number);
    if (ts_names_reserve(names, names->count + 1, error))
        return TS_FAILED;
    const ts_name entry = {number, names->text.size, ts_name_hash(text, length)};
    int32_t *by_text = text_slot(names, text, length, entry.hash);
    int32_t *by_number = number_slot(names, number);
    if (*by_text != EMPTY && *by_text == *by_number)
        return TS_OK;
    if (*by_number != EMPTY)
        return ts_fail(error, "%" PRId64 " is both '%s' and '%.*s'", number, ts_names_text_at(names, *by_number),
                       (int)length, text);
    if (*by_text != EMPTY)
        return ts_fail(error, "'%.*s' is both %" PRId64 " and %" PRId64, (int)length, text,
                       ts_names_entry(names, *by_text)->number, number);
    if (ts_buffer_append(&names->text, text, length, error) || ts_buffer_append(&names->text, "", 1, error) ||
        ts_buffer_append(&names->entries, &entry, sizeof entry, error)) {
        names->text.size = entry.start;
        return TS_FAILED;
    }
    *by_text = *by_number = (int32_t)names->count++;
    return TS_OK;
}

ts_status ts_names_agree(const ts_names *first, const ts_names *second, ts_error *error)
{
    for (int64_t place = 0; place < second->count; place++) {
        const int64_t number = ts_names_entry(second, place)->number;
        const char *text = ts_names_text_at(second, place);
        const char *other_text = ts_names_text(first, number);
        if (other_text && strcmp(other_text, text) != 0)
            return ts_fail(error, "%" PRId64 " is '%s' in the first and '%s' in the second", number, other_text, text);
        const int64_t other_number = other_text ? -1 : ts_names_number(first, text, length_at(second, place));
        if (other_number >= 0)
            return ts_fail(error, "'%s' is %" PRId64 " in the first and %" PRId64 " in the second", text, other_number,
                           number);
    }
    return TS_OK;
}

ts_status ts_names_merge(ts_names *names, const ts_names *other, ts_error *error)
{
    if (ts_names_agree(names, other, error))
        return TS_FAILED;
    for (int64_t place = 0; place < other->count; place++)
        if (ts_names_add(names, ts_names_entry(other, place)->number, ts_names_text_at(other, place),
                         length_at(other, place), error))
            return TS_FAILED;
    return TS_OK;
}

void ts_names_free(ts_names *names)
{
    ts_buffer_free(&names->entries);
    ts_buffer_free(&names->text);
    ts_buffer_free(&names->by_text);
    ts_buffer_free(&names->by_number);
    names->count = 0;
}
