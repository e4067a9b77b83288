/* How a function says that it failed, and why. */
#pragma once

/* The values are the program's exit statuses. */
typedef enum { TS_OK = 0, TS_FAILED = 1, TS_USAGE = 2, TS_STOPPED = 75 } ts_status;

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

/* Bad input or a failed run, and a wrong command line. They are expressions, so that compilers see their value. */
#define ts_fail(error, ...) (ts_error_set(error, TS_FAILED, __VA_ARGS__), TS_FAILED)
#define ts_usage(error, ...) (ts_error_set(error, TS_USAGE, __VA_ARGS__), TS_USAGE)

/* Puts "place: " before the message of a callee that knew the cause but not the file. Returns its status. */
__attribute__((format(printf, 2, 3))) ts_status ts_error_at(ts_error *error, const char *format, ...);

/* Adds to the end of the message, for lists and tables. What does not fit is dropped. Returns its status. */
__attribute__((format(printf, 2, 3))) ts_status ts_error_append(ts_error *error, const char *format, ...);
