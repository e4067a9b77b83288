#include "core/algo/numbering.h"

#include "core/algo/mix.h"

#include <inttypes.h>
#include <string.h>

ts_status ts_numbering_set(ts_numbering *numbering, const int64_t *values, int count, ts_error *error)
{
    bool valid = count >= 0 && count % 2 == 0 && count <= 2 * TS_MAX_NUMBERING_STEPS;
    const bool whole = count == 2 && values[0] == 0 && values[1] == 0;
    for (int i = 0; i < count && valid && !whole; i += 2)
        valid = values[i] > (i > 0 ? values[i - 2] : 0);
    if (!valid)
        return ts_fail(error, "is not a numbering, which is up to %d pairs of a rising number and a hash",
                       TS_MAX_NUMBERING_STEPS);
    *numbering = (ts_numbering){.steps = count / 2};
    for (int i = 0; i < count; i++)
        numbering->values[i] = values[i];
    return TS_OK;
}

typedef struct {
    int64_t highest;
    uint64_t hash;
} step;

static step last_step(const ts_numbering *numbering)
{
    if (numbering->steps <= 0)
        return (step){0};
    return (step){ts_numbering_highest(numbering), (uint64_t)numbering->values[2 * numbering->steps - 1]};
}

static step with_name(step so_far, int64_t number, uint64_t name_hash)
{
    return (step){ts_max(so_far.highest, number), so_far.hash + ts_mix_pair((uint64_t)number, name_hash)};
}

static void add_step(ts_numbering *numbering, step next)
{
    if (next.highest == ts_numbering_highest(numbering))
        return;
    if (!ts_numbering_is_text(numbering))
        numbering->steps = 0;
    if (numbering->steps == TS_MAX_NUMBERING_STEPS) {
        memmove(numbering->values, numbering->values + 2, sizeof numbering->values - 2 * sizeof(int64_t));
        numbering->steps--;
    }
    int64_t *to = numbering->values + (int64_t)2 * numbering->steps++;
    to[0] = next.highest;
    to[1] = (int64_t)next.hash;
}

void ts_numbering_extend(ts_numbering *numbering, const int64_t *numbers, const char *const *texts, int64_t count)
{
    step next = last_step(numbering);
    const int64_t highest = next.highest;
    for (int64_t i = 0; i < count; i++) {
        const int64_t number = numbers ? numbers[i] : i + 1;
        if (number > highest)
            next = with_name(next, number, ts_name_hash(texts[i], (int64_t)strlen(texts[i])));
    }
    add_step(numbering, next);
}

void ts_numbering_extend_names(ts_numbering *numbering, const ts_names *names)
{
    step next = last_step(numbering);
    const int64_t highest = next.highest > 0 ? next.highest : -1; /* a hand-made list may start at 0 */
    for (int64_t place = 0; place < names->count; place++) {
        const ts_name *entry = ts_names_entry(names, place);
        if (entry->number > highest)
            next = with_name(next, entry->number, entry->hash);
    }
    add_step(numbering, next);
}

ts_status ts_numbering_check(const ts_numbering *numbering, const ts_names *names, ts_error *error)
{
    ts_numbering own = {0};
    ts_numbering_extend_names(&own, names);
    const step found = last_step(&own), stated = last_step(numbering);
    if (found.highest > stated.highest)
        return ts_fail(error, "has a name for %" PRId64 ", but its numbering ends at %" PRId64, found.highest,
                       stated.highest);
    if (names->count == stated.highest && !ts_names_text(names, 0) && found.hash != stated.hash)
        return ts_fail(error, "its names are not the ones that its numbering was made from");
    return TS_OK;
}

/* Whether `later` is `earlier`, or grew out of it. */
static bool extends(const ts_numbering *later, const ts_numbering *earlier)
{
    const step last = last_step(earlier);
    for (int i = 0; i < 2 * later->steps; i += 2)
        if (later->values[i] == last.highest && (uint64_t)later->values[i + 1] == last.hash)
            return true;
    return false;
}

bool ts_numbering_needs_names(const ts_numbering *first, const ts_numbering *second)
{
    return ts_numbering_is_text(first) && ts_numbering_is_text(second) && !extends(first, second) &&
           !extends(second, first);
}

ts_status ts_numbering_match(const ts_numbering *first, const ts_names *first_names, const ts_numbering *second,
                             const ts_names *second_names, ts_error *error)
{
    const bool text = ts_numbering_is_text(first);
    if (first->steps > 0 && second->steps > 0 && text != ts_numbering_is_text(second))
        return ts_fail(error, "the %s has numbered text ids, and the %s has a log's own whole numbers",
                       text ? "first" : "second", text ? "second" : "first");
    if (!ts_numbering_needs_names(first, second))
        return TS_OK;
    if (!first_names || !second_names)
        return ts_fail(error, "they come from separate imports");
    return ts_names_agree(first_names, second_names, error);
}

ts_status ts_numbering_join(ts_numbering *numbering, ts_names *names, const ts_numbering *other,
                            const ts_names *other_names, ts_error *error)
{
    if (ts_numbering_match(numbering, names->count ? names : NULL, other, other_names->count ? other_names : NULL,
                           error) ||
        ts_names_merge(names, other_names, error))
        return TS_FAILED;
    if (ts_numbering_needs_names(numbering, other)) {
        /* They agree only on the names that they hold, so the result continues neither history. */
        *numbering = (ts_numbering){0};
        ts_numbering_extend_names(numbering, names);
    } else if (numbering->steps == 0 || extends(other, numbering))
        *numbering = *other;
    return TS_OK;
}
