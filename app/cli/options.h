/* One table of options serves parsing, checking and --help. */
#pragma once

#include "app/jobs/options.h"
#include "core/base/error.h"
#include "core/base/sizes.h"

#include <stddef.h>

/* What an option is stored as. One that is not given and has no default stays zero, unless it is `optional`. */
typedef enum {
    TS_OPTION_FLAG,        /* bool */
    TS_OPTION_TEXT,        /* const char * */
    TS_OPTION_TEXTS,       /* ts_texts; may be repeated */
    TS_OPTION_INTEGER,     /* int64_t in low..high */
    TS_OPTION_INTEGERS,    /* ts_integer_list of at most `high`, from "1,2,3" */
    TS_OPTION_AXIS_INPUTS, /* ts_axis_inputs, from "AXIS=INPUT"; may be repeated */
    TS_OPTION_SEED,        /* uint64_t */
    TS_OPTION_BYTES,       /* int64_t in low..high, with an optional K, M or G */
    TS_OPTION_REAL,        /* double in low..high */
    TS_OPTION_CHOICE,      /* an int or enum: the word's place in `value`, which reads "sum|mean"; any letter case */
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
    const int *codes; /* what each word of a choice is stored as, if not as its place */
    bool required;
    bool optional; /* an integer or choice that holds TS_UNSET, or -1 for a choice, unless it is given */
    bool neutral;  /* it never changes the result, so ranks, and a run that resumes, may give other values */
    char letter;   /* a short form */
} ts_option;

/* A table, and where its struct lies in the command's options. */
typedef struct {
    const ts_option *table;
    size_t offset;
} ts_option_group;

/* Stores an option that was given, and one that was not. */
ts_status ts_option_set(const ts_option *option, const char *text, void *member, ts_error *error);
ts_status ts_option_leave(const ts_option *option, void *member, ts_error *error);
