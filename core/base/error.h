/* How a function says that it failed, and why. */
#pragma once

typedef enum {
    TS_OK,
    TS_FAILED,  /* bad input, or a failed run */
    TS_INVALID, /* parameters that are wrong whatever the input holds */
    TS_STOPPED, /* on request, and the work can be resumed */
} ts_status;

/* A function that fails fills its ts_error and returns the same status, so steps chain:
 *
 *     if (open_input(..., error) || plan(..., error))
 *         return error->status;
 *
 * A message names the file, the dataset, the position and the cause, and has no full stop. */
typedef struct {
    ts_status status;
    char message[4096];
} ts_error;

__attribute__((format(printf, 3, 4))) void ts_error_set(ts_error *error, ts_status status, const char *format, ...);

/* These are expressions, so that compilers see their value. */
#define ts_fail(error, ...) (ts_error_set(error, TS_FAILED, __VA_ARGS__), TS_FAILED)
#define ts_invalid(error, ...) (ts_error_set(error, TS_INVALID, __VA_ARGS__), TS_INVALID)

/* Names a parameter in a message: "has %d layers, but " TS_PARAM(start_layer) " is %d". Whoever shows the message
 * spells it, as --start-layer on a command line or as start_layer in Python. */
#define TS_PARAM(name) "\002" #name "\003"

/* Spells a message's parameters with `prefix` before each and `joint` between its words. */
void ts_error_spell(ts_error *error, const char *prefix, char joint);

/* Puts "place: " before the message of a callee that knew the cause but not the file. Returns its status. */
__attribute__((format(printf, 2, 3))) ts_status ts_error_at(ts_error *error, const char *format, ...);

/* Adds to the end of the message, for lists and tables. What does not fit is dropped. Returns its status. */
__attribute__((format(printf, 2, 3))) ts_status ts_error_append(ts_error *error, const char *format, ...);
