/* A test of a column's values, as in rating>=4 or type!=view,cart. */
#pragma once

#include "core/text/field.h"

/* Points into the text that it was parsed from. */
typedef struct {
    ts_field column;           /* as the user named it */
    ts_field values;           /* what follows the sign; for = and !=, a list with commas */
    bool less, equal, greater; /* the outcomes that pass */
    bool ordered;              /* the sign is <, <=, > or >= */
    ts_decimal bound;          /* of an ordered test, once it is read */
} ts_where;

/* Splits a test at its sign. */
ts_status ts_where_parse(ts_where *where, const char *text, ts_error *error);

/* Reads the bound of an ordered test as a number. Does nothing for = and !=. */
ts_status ts_where_read_bound(ts_where *where, ts_error *error);

/* Takes the next of the values of = or != from `rest`, which starts as where->values. */
bool ts_where_next_value(ts_field *rest, ts_field *value);

/* Whether a value passes that is below (negative), at or above the bound. */
static inline bool ts_where_accepts(const ts_where *where, int order)
{
    return order < 0 ? where->less : order > 0 ? where->greater : where->equal;
}

/* Tests a field. = and != compare as numbers if both sides are, and else as text in any letter case. A missing value
 * passes no ordered test; other text fails it with an error. */
ts_status ts_where_test(const ts_where *where, ts_field field, const ts_missing *missing, bool *passes,
                        ts_error *error);
