#include "app/cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Reads a whole number and the spaces around it. Returns what follows, or NULL. */
static const char *scan_integer(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end == text || errno != 0 ? NULL : end + strspn(end, " ");
}

static ts_status set_integers(const ts_option *option, const char *text, ts_integer_list *list, ts_error *error)
{
    /* A list pasted from Python or a configuration file may keep its brackets. */
    const char *at = text + strspn(text, " [(");
    for (list->count = 0; list->count == 0 || at[strspn(at, " ])")] != '\0'; list->count++) {
        if (list->count == option->high)
            return ts_invalid(error, "--%s: has more than %" PRId64 " numbers", option->name, option->high);
        at = scan_integer(at, list->value + list->count);
        if (!at || (*at != '\0' && !strchr(",])", *at) && at[-1] != ' '))
            return ts_invalid(error, "--%s: '%s' is not a list of whole numbers, such as 1,2,3", option->name, text);
        at += *at == ',';
    }
    return TS_OK;
}

static ts_status check_range(const ts_option *option, const char *text, bool inside, ts_error *error)
{
    if (inside)
        return TS_OK;
    if (option->high == INT64_MAX)
        return ts_invalid(error, "--%s: is %s, but must be at least %" PRId64, option->name, text, option->low);
    return ts_invalid(error, "--%s: is %s, but must be in %" PRId64 "..%" PRId64, option->name, text, option->low,
                      option->high);
}

static ts_status set_integer(const ts_option *option, const char *text, int64_t *value, ts_error *error)
{
    const char *rest = scan_integer(text, value);
    static const char units[] = "KMG";
    const char *unit = rest && *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (option->kind == TS_OPTION_BYTES && unit && *value >= 0) {
        *value = ts_size_multiply(*value, TS_KIB << (10 * (unit - units)));
        rest += 1 + strspn(rest + 1, "iBb");
    }
    if (!rest || *rest)
        return ts_invalid(error, "--%s: '%s' is not %s", option->name, text,
                          option->kind == TS_OPTION_BYTES ? "a size, such as 64K or 8M" : "a whole number of 64 bits");
    return check_range(option, text, *value >= option->low && *value <= option->high, error);
}

static ts_status set_seed(const ts_option *option, const char *text, uint64_t *value, ts_error *error)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno != 0)
        return ts_invalid(error, "--%s: '%s' is not a whole number in 0..2^64-1", option->name, text);
    return TS_OK;
}

static ts_status set_real(const ts_option *option, const char *text, double *value, ts_error *error)
{
    char *end;
    *value = strtod(text, &end);
    if (end == text || *end)
        return ts_invalid(error, "--%s: '%s' is not a number", option->name, text);
    return check_range(option, text, *value >= (double)option->low && *value <= (double)option->high, error);
}

static ts_status set_choice(const ts_option *option, const char *text, int *value, ts_error *error)
{
    const char *word = option->value;
    for (int place = 0; *word; place++) {
        const size_t length = strcspn(word, "|");
        if (length == strlen(text) && strncasecmp(word, text, length) == 0) {
            *value = option->codes ? option->codes[place] : place;
            return TS_OK;
        }
        word += length + (word[length] == '|');
    }
    return ts_invalid(error, "--%s: '%s' is not one of %s", option->name, text, option->value);
}

static ts_status check_repeats(const ts_option *option, int count, ts_error *error)
{
    return count < TS_MAX_REPEATS
               ? TS_OK
               : ts_invalid(error, "--%s: is given more than %d times", option->name, TS_MAX_REPEATS);
}

static ts_status add_text(const ts_option *option, const char *text, ts_texts *texts, ts_error *error)
{
    if (check_repeats(option, texts->count, error))
        return TS_INVALID;
    texts->text[texts->count++] = text;
    return TS_OK;
}

static ts_status add_axis_input(const ts_option *option, const char *text, ts_axis_inputs *inputs, ts_error *error)
{
    char *end;
    const int64_t number = ts_max(strtoll(text, &end, 10), TS_AXIS_VAR + 1);
    const int64_t axis = strncmp(text, "obs", 3) == 0   ? TS_AXIS_OBS
                         : strncmp(text, "var", 3) == 0 ? TS_AXIS_VAR
                                                        : number;
    const char *rest = axis == number ? end : text + 3;
    if (rest == text || rest[0] != '=' || rest[1] == '\0')
        return ts_invalid(error, "--%s: '%s' is not AXIS=INPUT, such as 0=rows.npy", option->name, text);
    if (check_repeats(option, inputs->count, error))
        return TS_INVALID;
    inputs->at[inputs->count++] = (ts_axis_input){axis, rest + 1};
    return TS_OK;
}

ts_status ts_option_set(const ts_option *option, const char *text, void *member, ts_error *error)
{
    switch (option->kind) {
    case TS_OPTION_FLAG:
        *(bool *)member = true;
        return TS_OK;
    case TS_OPTION_TEXT:
        *(const char **)member = text;
        return TS_OK;
    case TS_OPTION_TEXTS:
        return add_text(option, text, member, error);
    case TS_OPTION_INTEGERS:
        return set_integers(option, text, member, error);
    case TS_OPTION_AXIS_INPUTS:
        return add_axis_input(option, text, member, error);
    case TS_OPTION_SEED:
        return set_seed(option, text, member, error);
    case TS_OPTION_REAL:
        return set_real(option, text, member, error);
    case TS_OPTION_CHOICE:
        return set_choice(option, text, member, error);
    default:
        return set_integer(option, text, member, error);
    }
}

ts_status ts_option_leave(const ts_option *option, void *member, ts_error *error)
{
    if (option->required)
        return ts_invalid(error, "--%s %s is required", option->name, option->value);
    if (option->fallback)
        return ts_option_set(option, option->fallback, member, error);
    if (option->optional && option->kind == TS_OPTION_CHOICE)
        *(int *)member = -1;
    else if (option->optional && option->kind == TS_OPTION_INTEGER)
        *(int64_t *)member = TS_UNSET;
    return TS_OK;
}
