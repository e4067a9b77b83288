/* Finding the names that a mistyped one was meant to be, for a message. */
#pragma once

#include "core/base/error.h"

enum { TS_NEAR_SHOWN = 5, TS_NEAR_LENGTH = 80 };

/* Starts zeroed but for `wanted`, which is borrowed. */
typedef struct {
    const char *wanted;
    int count;
    int distance[TS_NEAR_SHOWN];
    char name[TS_NEAR_SHOWN][TS_NEAR_LENGTH + 1];
} ts_near;

/* Keeps a name if it is among the nearest so far, by edit distance in any letter case. Of equals, the first stays. */
void ts_near_offer(ts_near *near, const char *name);

/* Adds "; the nearest are 'a', 'b'" to a failure, if any name was offered. Returns its status. */
ts_status ts_near_append(const ts_near *near, ts_error *error);
