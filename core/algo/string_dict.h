/* Text ids. Threads enter them at once and get codes, which depend on who came first; numbering them afterwards in
 * byte order gives ids that do not. */
#pragma once

#include "core/algo/radix_sort.h"

enum { TS_LONGEST_NAME = 1024 };

/* Starts zeroed. */
typedef struct {
    struct ts_dict_shard *shards;
    int64_t reserved;   /* new names are numbered above this, and above every number that was assigned */
    ts_buffer numbered; /* after ts_string_dict_number: a ts_pair (number, code) for each name, by number */
} ts_string_dict;

ts_status ts_string_dict_init(ts_string_dict *dict, ts_error *error);
void ts_string_dict_free(ts_string_dict *dict);

/* A name without NULs, and once it is entered its code. */
typedef struct {
    const char *text;
    int length;
    uint32_t hash;
    int64_t code;
} ts_dict_entry;

/* Gives codes to fewer than 2^31 names, entering those that are new. The more at once the faster. Any thread. */
ts_status ts_string_dict_enter(ts_string_dict *dict, ts_dict_entry *list, int64_t count, ts_buffer *scratch,
                               ts_error *error);

/* The code of a name, or -1. Any thread, while none enters. */
int64_t ts_string_dict_find(const ts_string_dict *dict, const char *text, int length);

/* Fixes a name's number, which is positive, before the others get theirs. */
void ts_string_dict_assign(ts_string_dict *dict, int64_t code, int64_t number);

/* Numbers the names that have no number, in byte order, from 1 or else after the highest that was assigned. */
ts_status ts_string_dict_number(ts_string_dict *dict, ts_error *error);

int64_t ts_string_dict_number_of(const ts_string_dict *dict, int64_t code);

/* Replaces the codes among `count` int64 that lie `stride` apart by their numbers. Negative ones stay as they are. */
void ts_string_dict_renumber(const ts_string_dict *dict, int64_t *codes, int64_t count, int64_t stride);

/* Fills `texts` with a `const char *` for each of `count` rising numbers, or for the first `count` if `numbers`
 * is NULL. They last as long as the dictionary. */
ts_status ts_string_dict_list(const ts_string_dict *dict, const int64_t *numbers, int64_t count, ts_buffer *texts,
                              ts_error *error);
