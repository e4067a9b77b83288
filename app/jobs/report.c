#include "app/jobs/report.h"

#include "core/base/error.h"

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>

void ts_report_note(const ts_report *report, const char *format, ...)
{
    if (!report->print)
        return;
    char text[sizeof(ts_error){0}.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    report->print(text);
}

void ts_report_value(ts_report *report, const char *key, json_t *value)
{
    if (!report->values)
        report->values = json_object();
    json_object_set_new(report->values, key, value);
}

void ts_report_number(ts_report *report, const char *key, double value)
{
    const bool whole = value == floor(value) && fabs(value) < 0x1p53;
    ts_report_value(report, key, whole ? json_integer((json_int_t)value) : json_real(value));
}
