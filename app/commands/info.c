/* treeslice info: prints an input's objects, as JSON or as text made from that JSON. */
#include "app/jobs/info/info.h"

#include "app/cli/command.h"
#include "app/cli/report.h"
#include "app/cli/shared_options.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MOST_COLUMNS = 8 };

/* Writes a value as a person reads it, if there is a stream, and returns its width. */
static int show_scalar(FILE *stream, const json_t *value)
{
    char text[sizeof(ts_error){0}.message];
    if (json_is_integer(value))
        snprintf(text, sizeof text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        snprintf(text, sizeof text, "%.1f", json_real_value(value));
    else
        snprintf(text, sizeof text, "%s",
                 json_is_string(value) ? json_string_value(value)
                 : json_is_true(value) ? "true"
                                       : "false");
    for (const char *at = text; stream && *at; at++)
        fputc(iscntrl((unsigned char)*at) ? '?' : *at, stream);
    return (int)strlen(text);
}

static int show_text(FILE *stream, const char *text)
{
    if (stream)
        fputs(text, stream);
    return (int)strlen(text);
}

static int show(FILE *stream, const json_t *value)
{
    if (!json_is_array(value))
        return show_scalar(stream, value);
    int width = show_text(stream, "[");
    for (size_t i = 0; i < json_array_size(value); i++) {
        width += show_text(stream, i > 0 ? ", " : "");
        width += show_scalar(stream, json_array_get(value, i));
    }
    return width + show_text(stream, "]");
}

/* Numbers stand to the right of their column, and the rest to the left. Row -1 is the heading. */
static void print_row(const json_t *rows, int64_t row, const int *widths)
{
    json_t *record = json_array_get(rows, (size_t)ts_max(row, 0));
    const char *key;
    json_t *value;
    int gap = 4;
    json_object_foreach(record, key, value)
    {
        const int room = *widths++ - (row < 0 ? (int)strlen(key) : show(NULL, value));
        printf("%*s", gap + (json_is_number(value) ? room : 0), "");
        if (row < 0)
            fputs(key, stdout);
        else
            show(stdout, value);
        gap = 2 + (json_is_number(value) ? 0 : room);
    }
    putchar('\n');
}

static void print_table(const char *title, const json_t *rows)
{
    int widths[MOST_COLUMNS] = {0};
    const int64_t count = (int64_t)json_array_size(rows);
    for (int64_t row = 0; row < count; row++) {
        const char *key;
        json_t *value;
        int *width = widths;
        json_object_foreach(json_array_get(rows, (size_t)row), key, value)
        {
            *width = (int)ts_max(*width, ts_max((int64_t)strlen(key), show(NULL, value)));
            width++;
        }
    }
    printf("  %s:\n", title);
    for (int64_t row = -1; row < count; row++)
        print_row(rows, row, widths);
}

static bool is_table(const json_t *value)
{
    return json_is_object(json_array_get(value, 0));
}

/* A line of facts, then a table for each list of records. A tensor's line says all that its datasets would. */
static void print_object(json_t *object)
{
    const char *key;
    json_t *value;
    show(stdout, json_object_get(object, "path"));
    fputs(": ", stdout);
    show(stdout, json_object_get(object, "kind"));
    json_object_foreach(object, key, value)
    {
        if (strcmp(key, "path") != 0 && strcmp(key, "kind") != 0 && !is_table(value)) {
            printf(", %s ", key);
            show(stdout, value);
        }
    }
    putchar('\n');
    json_object_foreach(object, key, value)
    {
        if (is_table(value) && (strcmp(key, "datasets") != 0 || !json_object_get(object, "format")))
            print_table(key, value);
    }
}

static void spell_error(json_t *object)
{
    json_t *failure = json_object_get(object, "error");
    if (!failure)
        return;
    const ts_error spelt = ts_spell_flags(json_string_value(failure));
    json_string_set(failure, spelt.message);
}

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_info_options *options = parsed;
    options->input = call->inputs[0];
    const ts_status status = ts_run_serial(&call->runner, ts_info, options, error);
    const json_t *objects = json_object_get(call->runner.report.values, "objects"); /* NULL but on the root */

    /* One object that cannot be read does not hide the others. */
    if (!objects || (status != TS_OK && json_array_size(objects) <= 1))
        return status;
    for (size_t i = 0; i < json_array_size(objects); i++) {
        spell_error(json_array_get(objects, i));
        if (!call->json)
            print_object(json_array_get(objects, i));
    }
    if (call->json)
        ts_print_json(call->runner.report.values);
    return status;
}

const ts_command ts_info_command = {
    .name = "info",
    .arguments = "INPUT",
    .summary = "List the tensors, trees and other objects in a file",
    .example = "treeslice info clicks.h5\n"
               "treeslice info cells.h5ad:/layers --json",
    .min_inputs = 1,
    .max_inputs = 1,
    .kind = TS_PRINTS,
    .options_bytes = sizeof(ts_info_options),
    .options = {{ts_assume_flags, offsetof(ts_info_options, assumed)}},
    .run = run,
};
