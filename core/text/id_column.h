/* A column of ids: telling from its first values whether they are whole numbers or text, and checking each. */
#pragma once

#include "core/text/field.h"

/* How many of a column's first values, not counting missing ones, tell what it holds. */
enum { TS_CENSUS_VALUES = 1000 };

/* Starts zeroed. */
typedef struct {
    int values;
    int numbers;         /* however they are spelled: a spreadsheet's 2,268,318 and 2.27E+06 are not taken for text */
    int lists;           /* as [4, 5] or 4 5 */
    bool padded;         /* digits that no int64 keeps: with leading zeros, or too many */
    bool codes;          /* two different values mix letters and digits */
    uint64_t first_code; /* a hash of the first that does */
} ts_id_census;

void ts_id_census_add(ts_id_census *census, ts_field field);

/* A stray word among numbers is a bad line, since one such line must not renumber every id. */
static inline bool ts_id_census_is_text(const ts_id_census *census)
{
    return census->padded || census->codes || 2 * census->numbers < census->values || census->values == 0;
}

/* Reads a value of a column of whole numbers, or says why it is none. `role` is "user", "item" or "category". */
ts_status ts_id_read(ts_field field, const char *role, int64_t *id, ts_error *error);

/* Refuses a value that cannot be a text id. */
ts_status ts_name_check(ts_field field, const char *role, ts_error *error);

/* Whether two names of columns are the same. Letter case and punctuation do not count, so that userId, USER_ID and
 * "# User ID" are one name, and nor does the type that RecBole adds, as in user_id:token. */
bool ts_column_names_match(ts_field a, ts_field b);

/* What a column of items is usually called, the likelier first. */
#define TS_ITEM_COLUMN_NAMES                                                                                           \
    "item_id", "item", "iid", "movie_id", "product_id", "parent_asin", "asin", "article_id", "video_id", "book_id",    \
        "track_id", "sku", "isbn", "movie", "product", "business_id", "stock_code"

/* Whether a field is what stands above a list of items or names, and so is not one of them. */
bool ts_is_item_heading(ts_field field);
