/* What a job tells its user beside its output: notes to read, and values for a script. */
#pragma once

#include <jansson.h>

/* Starts zeroed but for `print`. */
typedef struct {
    void (*print)(const char *note); /* NULL if no one listens, as on every rank but the root */
    json_t *values;                  /* an object, or NULL while there are none; owned */
} ts_report;

/* A note is one line without a full stop, and may name parameters as an error's message does. */
__attribute__((format(printf, 2, 3))) void ts_report_note(const ts_report *report, const char *format, ...);

/* Takes over `value`. */
void ts_report_value(ts_report *report, const char *key, json_t *value);

void ts_report_number(ts_report *report, const char *key, double value);
