#include "core/base/c_locale.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

/* Runs a statement with this thread in the C locale. glibc and musl have that built in, so nothing is allocated. */
#define IN_C_LOCALE(statement)                                                                                         \
    do {                                                                                                               \
        const locale_t previous = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));                                 \
        statement;                                                                                                     \
        freelocale(uselocale(previous));                                                                               \
    } while (0)

int64_t ts_strtoll(const char *text, char **end)
{
    int64_t number;
    IN_C_LOCALE(number = strtoll(text, end, 10));
    return number;
}

double ts_strtod(const char *text)
{
    double number;
    IN_C_LOCALE(number = strtod(text, NULL));
    return number;
}

const char *ts_strptime(const char *text, const char *format, struct tm *date)
{
    IN_C_LOCALE(text = strptime(text, format, date));
    return text;
}

ts_float_text ts_format_float(double value)
{
    ts_float_text number;
    IN_C_LOCALE(snprintf(number.text, sizeof number.text, "%g", value));
    return number;
}
