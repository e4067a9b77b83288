#include "core/base/error.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

void ts_error_set(ts_error *error, ts_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}

ts_status ts_error_at(ts_error *error, const char *format, ...)
{
    const ts_error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return ts_error_append(error, ": %s", cause.message);
}

ts_status ts_error_append(ts_error *error, const char *format, ...)
{
    const size_t used = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    va_end(arguments);
    return error->status;
}

void ts_error_spell(ts_error *error, const char *prefix, char joint)
{
    const ts_error marked = *error;
    bool inside = false;
    error->message[0] = '\0';
    for (const char *at = marked.message; *at; at++) {
        if (*at == '\002')
            ts_error_append(error, "%s", prefix);
        else if (*at != '\003')
            ts_error_append(error, "%c", inside && *at == '_' ? joint : *at);
        inside = *at == '\002' || (inside && *at != '\003');
    }
}
