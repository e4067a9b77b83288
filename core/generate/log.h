/* A seeded log in the form of Taobao's UserBehavior.csv: user, item, category, behaviour, seconds since 1970. */
#pragma once

#include "core/base/sizes.h"

enum { TS_LONGEST_LOG_LINE = 64 };

/* The counts are 1..2^31-1, and ids run from 1 to their count. */
typedef struct {
    int64_t users, items, categories, days;
    double skew; /* of the items' popularity, as for ts_random_popular */
    uint64_t seed;
} ts_random_log;

/* Writes the lines of some rows, which come in no order of user or time, and returns their bytes. `text` holds
 * TS_LONGEST_LOG_LINE bytes a row, any of which may be overwritten. */
int64_t ts_random_log_lines(const ts_random_log *log, ts_span rows, char *text);
