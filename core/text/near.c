#include "core/text/near.h"

#include "core/base/sizes.h"

#include <string.h>

static int folded(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

/* Levenshtein's distance, a row of the table at a time. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int row[TS_NEAR_LENGTH + 1];
    for (int j = 0; j <= b_length; j++)
        row[j] = j;
    for (int i = 1; i <= a_length; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= b_length; j++) {
            const int replaced = diagonal + (folded(a[i - 1]) != folded(b[j - 1]));
            diagonal = row[j];
            row[j] = (int)ts_min(replaced, ts_min(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_length];
}

void ts_near_offer(ts_near *near, const char *name)
{
    const int length = (int)strnlen(name, TS_NEAR_LENGTH);
    const int distance = edit_distance(near->wanted, (int)strnlen(near->wanted, TS_NEAR_LENGTH), name, length);
    int place = 0;
    for (; place < near->count && near->distance[place] <= distance; place++)
        if (strncmp(near->name[place], name, TS_NEAR_LENGTH) == 0)
            return;
    if (place == TS_NEAR_SHOWN)
        return;
    near->count += near->count < TS_NEAR_SHOWN;
    for (int i = near->count - 1; i > place; i--) {
        near->distance[i] = near->distance[i - 1];
        memcpy(near->name[i], near->name[i - 1], sizeof *near->name);
    }
    near->distance[place] = distance;
    memcpy(near->name[place], name, (size_t)length);
    near->name[place][length] = '\0';
}

ts_status ts_near_append(const ts_near *near, ts_error *error)
{
    for (int i = 0; i < near->count; i++)
        ts_error_append(error, "%s'%s'",
                        i > 0             ? ", "
                        : near->count > 1 ? "; the nearest are "
                                          : "; the nearest is ",
                        near->name[i]);
    return error->status;
}
