#include "core/text/datetime.h"

#include "check.h"
#include "core/algo/random.h"

#include <time.h>

static bool is_date(const char *text, int64_t seconds, int64_t billionths)
{
    ts_decimal time;
    return ts_field_date(ts_field_of(text), &time) && time.whole == seconds && time.billionths == billionths;
}

TS_TEST(datetime, dates_agree_with_gmtime)
{
    for (int round = 0; round < 5000; round++) {
        ts_random random = ts_random_at(1, 0, (uint64_t)round);
        const time_t moment = ts_random_below(&random, 200000000000) - 30000000000;
        struct tm date;
        gmtime_r(&moment, &date);
        char text[64];
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &date);
        CU_ASSERT_FATAL(is_date(text, moment, 0));
        strftime(text, sizeof text, "%Y/%m/%d %H:%M:%S.25 -03:30", &date);
        CU_ASSERT_FATAL(is_date(text, moment + 12600, 250000000));
        strftime(text, sizeof text, "%Y%m%dT%H%M%S+0100", &date);
        CU_ASSERT_FATAL(is_date(text, moment - 3600, 0));
        ts_decimal time;
        strftime(text, sizeof text, "%d %b %Y %H.%M.%S +0200", &date);
        CU_ASSERT_FATAL(ts_field_formatted_date(ts_field_of(text), "%d %b %Y %H.%M.%S %z", &time));
        CU_ASSERT_FATAL(time.whole == moment - 7200);
    }
    CU_ASSERT(is_date("1970-1-2", 86400, 0));
    CU_ASSERT(is_date("1970-01-01 02", 7200, 0));
    CU_ASSERT(is_date("1970-01-01T02+01", 3600, 0));
    CU_ASSERT(is_date("1970-01-01 24:00 UTC", 86400, 0));
}

TS_TEST(datetime, impossible_and_ambiguous_dates_are_refused)
{
    static const char *const wrong[] = {"",           "1900-02-29",       "2024-13-01",         "2024-04-31",
                                        "2024-00-10", "01/02/2024",       "2024-01-02T",        "2024-01-02 24:01",
                                        "2024-0102",  "2024-01-02 10:60", "2024-01-02 1:00 PM", "2024-01-02T10:00+1"};
    ts_decimal time;
    for (int i = 0; i < TS_COUNT(wrong); i++)
        CU_ASSERT_FALSE(ts_field_date(ts_field_of(wrong[i]), &time));
    CU_ASSERT_FALSE(ts_field_formatted_date(ts_field_of("30/02/2024"), "%d/%m/%Y", &time));
    CU_ASSERT_FALSE(ts_field_formatted_date(ts_field_of("03/02/2024 9:00"), "%d/%m/%Y", &time));
}

TS_TEST(datetime, durations)
{
    int64_t seconds = 0;
    CU_ASSERT(ts_duration_parse("90", &seconds) && seconds == 90);
    CU_ASSERT(ts_duration_parse("15m", &seconds) && seconds == 900);
    CU_ASSERT(ts_duration_parse("2W", &seconds) && seconds == 1209600);
    static const char *const wrong[] = {"", "d", "0", "-1h", "1ms", "1.5h", "1y", "9223372036854775807d"};
    for (int i = 0; i < TS_COUNT(wrong); i++)
        CU_ASSERT_FALSE(ts_duration_parse(wrong[i], &seconds));
}
