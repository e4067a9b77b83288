#include "app/jobs/events/choices.h"

#include <inttypes.h>

/* JSON holds nothing but UTF-8. */
static json_t *text_value(ts_field text)
{
    return ts_field_is_utf8(text) ? json_stringn(text.at, (size_t)text.length) : json_string("?");
}

static const char *type_name(const ts_log_format *format, ts_role role)
{
    static const char *const units[] = {"seconds", "milliseconds", "microseconds", "nanoseconds"};
    const ts_time_form *time = &format->time;
    if (role != TS_TIME)
        return format->schema.kind[role] == TS_IDS_TEXT ? "text" : "whole numbers";
    return *time->format || time->dates ? "dates" : time->days ? "days" : units[time->unit];
}

static json_t *describe_columns(const ts_log_format *format)
{
    json_t *columns = json_object();
    for (ts_role role = 0; role < TS_ROLES; role++) {
        const int column = format->column[role];
        if (column == TS_NO_COLUMN)
            continue;
        json_t *name = column < format->names.count ? text_value(ts_column_name(&format->names, column)) : json_null();
        json_t *dates = role == TS_TIME && *format->time.format ? text_value(ts_field_of(format->time.format)) : NULL;
        json_object_set_new(columns, ts_role_name(role),
                            json_pack("{si so ss so*}", "column", column + 1, "name", name, "type",
                                      type_name(format, role), "format", dates));
    }
    return columns;
}

static void print_format(const ts_report *report, const char *file, const ts_log_format *format, const char *separator)
{
    ts_error line = {0};
    if (format->json)
        ts_error_append(&line, "JSON Lines");
    else
        ts_error_append(&line, "separator '%s', ", *separator == '\t' ? "\\t" : *separator == '\1' ? "^A" : separator);
    if (format->title_lines > 0)
        ts_error_append(&line, "%" PRId64 " title line%s, ", format->title_lines, format->title_lines == 1 ? "" : "s");
    if (!format->json)
        ts_error_append(&line, format->header_line ? "header on line %" PRId64 : "no header", format->header_line);
    ts_report_note(report, "%s: %s", file, line.message);
    for (ts_role role = 0; role < TS_ROLES; role++) {
        const int column = format->column[role];
        if (column == TS_NO_COLUMN)
            continue;
        const ts_field name = column < format->names.count ? ts_column_name(&format->names, column) : ts_field_of("");
        const char *dates = role == TS_TIME ? format->time.format : "";
        ts_report_note(report, "  %s: column %d%s%.*s%s, %s%s%s%s", ts_role_name(role), column + 1,
                       name.length ? " (" : "", TS_SHOW_FIELD(name), name.length ? ")" : "",
                       role == TS_ITEM && format->items ? "sequences of " : "", type_name(format, role),
                       *dates ? " as " : "", dates);
    }
}

void ts_report_log_format(void *report, const char *file, const ts_log_format *format)
{
    ts_report *to = report;
    if (!json_object_get(to->values, "files"))
        ts_report_value(to, "files", json_array());
    json_t *files = json_object_get(to->values, "files");
    const ts_dialect dialect = format->dialect;
    const char separator[] = {dialect.separator, (char)(dialect.doubled ? dialect.separator : 0), '\0'};
    json_t *chosen =
        json_pack("{so ss so sb sI so}", "file", text_value(ts_field_of(file)), "format",
                  format->json ? "JSON Lines" : "delimited", "separator",
                  format->json ? json_null() : text_value(ts_field_of(separator)), "header", format->header_line > 0,
                  "title_lines", (json_int_t)format->title_lines, "columns", describe_columns(format));
    json_t *before = json_deep_copy(json_array_get(files, json_array_size(files) - 1));
    json_object_set(before, "file", json_object_get(chosen, "file"));
    if (!json_equal(before, chosen))
        print_format(to, file, format, separator);
    json_decref(before);
    json_array_append_new(files, chosen);
}

void ts_report_times(ts_report *report, int64_t first, int64_t last, ts_time_unit unit)
{
    const ts_date_text from = ts_format_date(first, unit);
    const ts_date_text to = ts_format_date(last, unit);
    ts_report_note(report, "times: %s to %s, stored in %s", from.text, to.text, ts_time_unit_name(unit));
    ts_report_value(report, "time_unit", json_string(ts_time_unit_name(unit)));
    ts_report_value(report, "first_time", json_string(from.text));
    ts_report_value(report, "last_time", json_string(to.text));
}
