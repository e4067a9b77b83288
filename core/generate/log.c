#include "core/generate/log.h"

#include "core/algo/random.h"

#include <string.h>

enum { ROW = 0x6c6f6772, ITEM = 0x6c6f6769 }; /* the random streams' purposes */
enum { FIRST_SECOND = 1511539200, DAY = 86400 };

#define SCATTER 2654435761 /* a prime above every count, so that multiplying by it permutes the ids */

static char *put_number(char *to, int64_t number, char after)
{
    char digits[2 * 16] = {0};
    char *first = digits + 16;
    do
        *--first = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    memcpy(to, first, 16);
    to += digits + 16 - first;
    *to = after;
    return to + 1;
}

/* Views, carts, favourites and purchases, in Taobao's proportions. */
static const char *behaviour(int64_t percentile)
{
    return percentile < 89 ? "pv," : percentile < 95 ? "cart," : percentile < 98 ? "fav," : "buy,";
}

/* One of 1..count, from a rank that favours none of them. */
static int64_t id_of(int64_t rank, int64_t count)
{
    return (rank + 1) * SCATTER % count + 1;
}

int64_t ts_random_log_lines(const ts_random_log *log, ts_span rows, char *text)
{
    char *at = text;
    for (int64_t row = rows.first; row < rows.first + rows.count; row++) {
        ts_random random = ts_random_at(log->seed, ROW, (uint64_t)row);

        /* The lesser of two draws spreads the users' activity evenly from none to twice the mean. */
        const int64_t one = ts_random_below(&random, log->users);
        const int64_t user = ts_min(one, ts_random_below(&random, log->users));
        const int64_t item = ts_random_popular(&random, log->items, log->skew);
        const int64_t moment = ts_random_below(&random, log->days * DAY * 100);
        ts_random of_item = ts_random_at(log->seed, ITEM, (uint64_t)item);
        const double unit = ts_random_unit(&of_item);
        const int64_t category = (int64_t)(unit * unit * unit * (double)log->categories);

        at = put_number(at, id_of(user, log->users), ',');
        at = put_number(at, id_of(item, log->items), ',');
        at = put_number(at, id_of(category, log->categories), ',');
        at = stpcpy(at, behaviour(moment % 100));
        at = put_number(at, FIRST_SECOND + moment / 100, '\n');
    }
    return at - text;
}
