/* Text ids with their numbers, which can be looked up either way. No number has two names, and no name two numbers. */
#pragma once

#include "core/base/memory.h"

typedef struct {
    int64_t number;
    int64_t start; /* in `text` */
    uint64_t hash; /* of the text */
} ts_name;

/* Starts zeroed. */
typedef struct {
    int64_t count;
    ts_buffer entries;            /* a ts_name for each, in the order in which they were added */
    ts_buffer text;               /* each name with a closing NUL */
    ts_buffer by_text, by_number; /* hash tables of int32 places in `entries` */
} ts_names;

/* Adds a name, which holds no NUL, with a number that is not negative. A pair that is there already is left as it is;
 * one that contradicts another is refused. */
ts_status ts_names_add(ts_names *names, int64_t number, const char *text, int64_t length, ts_error *error);

/* Makes room for `count` names in all, so that adding them is faster. */
ts_status ts_names_reserve(ts_names *names, int64_t count, ts_error *error);

/* The number of a name, or -1. */
int64_t ts_names_number(const ts_names *names, const char *text, int64_t length);

/* The name of a number, or NULL. It is valid until a name is added. */
const char *ts_names_text(const ts_names *names, int64_t number);

static inline const ts_name *ts_names_entry(const ts_names *names, int64_t place)
{
    return (const ts_name *)names->entries.data + place;
}

static inline const char *ts_names_text_at(const ts_names *names, int64_t place)
{
    return (const char *)names->text.data + ts_names_entry(names, place)->start;
}

/* Refuses the first pair of `second` that contradicts one of `first`: "7 is 'a' in the first and 'b' in the second". */
ts_status ts_names_agree(const ts_names *first, const ts_names *second, ts_error *error);

/* Adds all of `other`, if the two agree. */
ts_status ts_names_merge(ts_names *names, const ts_names *other, ts_error *error);

void ts_names_free(ts_names *names);

/* 64-bit FNV-1a. Numberings in files are made from it, so it never changes. */
uint64_t ts_name_hash(const char *text, int64_t length);
