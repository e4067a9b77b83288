/* What identifies the numbers that text ids were given, so that objects from separate imports are not mixed.
 *
 * A numbering has a step for each import that added names: the highest number so far, and a hash of all names so far
 * with their numbers. A log's own whole numbers are the single step (0, 0). Without steps nothing is known. */
#pragma once

#include "core/algo/names.h"

/* Older steps are dropped, and an object that far behind is compared by its names. */
enum { TS_MAX_NUMBERING_STEPS = 256 };

/* Holds no pointers. Zeroed, it is unknown. */
typedef struct {
    int steps;
    int64_t values[2 * TS_MAX_NUMBERING_STEPS]; /* highest, hash, highest, hash, ...: as files hold them */
} ts_numbering;

static inline ts_numbering ts_numbering_whole(void)
{
    return (ts_numbering){.steps = 1};
}

/* The highest number that it has given; 0 unless it numbers text. */
static inline int64_t ts_numbering_highest(const ts_numbering *numbering)
{
    return numbering->steps > 0 ? numbering->values[2 * numbering->steps - 2] : 0;
}

static inline bool ts_numbering_is_text(const ts_numbering *numbering)
{
    return ts_numbering_highest(numbering) > 0;
}

/* Takes and checks the values that a file holds. */
ts_status ts_numbering_set(ts_numbering *numbering, const int64_t *values, int count, ts_error *error);

/* Adds a step for the names whose number is above the highest so far, if there are any. Without `numbers`, they are
 * numbered 1, 2, ... */
void ts_numbering_extend(ts_numbering *numbering, const int64_t *numbers, const char *const *texts, int64_t count);

/* The same for a set of names. */
void ts_numbering_extend_names(ts_numbering *numbering, const ts_names *names);

/* Refuses names that cannot be from a numbering. If they are all of its names, that includes any change to one. */
ts_status ts_numbering_check(const ts_numbering *numbering, const ts_names *names, ts_error *error);

/* Whether only their names can tell if two numberings match: both number text, and neither grew out of the other. */
bool ts_numbering_needs_names(const ts_numbering *first, const ts_numbering *second);

/* Refuses two objects in which a number may mean different things; the message calls them the first and the second.
 * An unknown numbering matches any, and whole numbers never match text. Names are NULL for an object without them. */
ts_status ts_numbering_match(const ts_numbering *first, const ts_names *first_names, const ts_numbering *second,
                             const ts_names *second_names, ts_error *error);

/* Makes `numbering` and `names` those of an object that holds the other's ids too, or refuses as ts_numbering_match.
 * Here an object without names has an empty set. */
ts_status ts_numbering_join(ts_numbering *numbering, ts_names *names, const ts_numbering *other,
                            const ts_names *other_names, ts_error *error);
