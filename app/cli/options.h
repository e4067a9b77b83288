/* One table of options serves parsing, checking and --help. */
#pragma once

#include "core/base/error.h"
#include "core/base/sizes.h"

#include <stddef.h>

enum { TS_MAX_REPEATS = 64 };

typedef struct {
    int count;
    const char *text[TS_MAX_REPEATS];
} ts_texts;

/* What an option is stored as. */
typedef enum {
    TS_OPTION_FLAG,    /* bool */
    TS_OPTION_TEXT,    /* const char *, NULL unless given */
    TS_OPTION_TEXTS,   /* ts_texts; may be repeated */
    TS_OPTION_INTEGER, /* int64_t in low..high */
    TS_OPTION_SEED,    /* uint64_t */
    TS_OPTION_BYTES,   /* int64_t in low..high, with an optional K, M or G */
    TS_OPTION_REAL,    /* double in low..high */
    TS_OPTION_CHOICE,  /* int: the word's place in `value`, which reads "sum|mean"; any letter case */
} ts_option_kind;

/* A table ends with {0}. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): tables are written in this order */
typedef struct {
    const char *name;  /* without the dashes */
    const char *value; /* its argument in --help; NULL for a flag */
    ts_option_kind kind;
    size_t offset; /* of its member, in the struct that the table describes */
    const char *help;
    const char *fallback; /* the default, as a user would type it */
    int64_t low, high;
    bool required;
    bool optional; /* an integer or choice that holds TS_UNSET, or -1 for a choice, unless it is given */
    char letter;   /* a short form */
} ts_option;

#define TS_UNSET INT64_MIN

/* A table, and where its struct lies in the command's state. */
typedef struct {
    const ts_option *table;
    size_t offset;
} ts_option_group;

/* Parses "1,2,3", the value of `--option`, into at most `capacity` integers. */
ts_status ts_option_integers(const char *option, const char *text, int64_t *values, int capacity, int *count,
                             ts_error *error);

/* Stores an option that was given, and one that was not. */
ts_status ts_option_set(const ts_option *option, const char *text, void *member, ts_error *error);
ts_status ts_option_leave(const ts_option *option, void *member, ts_error *error);
