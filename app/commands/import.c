#include "app/jobs/events/import.h"
#include "app/cli/command.h"

#include <limits.h>
#include <string.h>

typedef struct {
    ts_import_options job;
    const char *separator, *text, *bucket;
    ts_texts where;
    bool counts;
} import_flags;

#define AT(member) offsetof(import_flags, member)

static const ts_option flags[] = {
    {"user", "COL", TS_OPTION_TEXT, AT(job.log.column[TS_USER]),
     "The column of users: a name, or a number from 1. Usual names are recognised"},
    {"item", "COL", TS_OPTION_TEXT, AT(job.log.column[TS_ITEM]), "The column of items"},
    {"time", "COL", TS_OPTION_TEXT, AT(job.log.column[TS_TIME]), "The column of times, or none to keep file order"},
    {"category", "COL", TS_OPTION_TEXT, AT(job.log.column[TS_CATEGORY]), "The column of categories, or none"},
    {"categories", "FILE", TS_OPTION_TEXT, AT(job.categories),
     "Take categories from this file, to which --category refers"},
    {"categories-item", "COL", TS_OPTION_TEXT, AT(job.categories_item), "The column of items in --categories"},
    {"where", "TEST", TS_OPTION_TEXTS, AT(where), "Keep the rows that pass: 'rating>=4', '4=buy,cart', 'type!=view'"},
    {"min-events", "N", TS_OPTION_INTEGER, AT(job.min_events), "Drop users with fewer events", "1", 0, INT64_MAX},
    {"max-events", "N", TS_OPTION_INTEGER, AT(job.max_events), "Drop users with more events", NULL, 1, INT64_MAX},
    {"ids-from", "INPUT", TS_OPTION_TEXT, AT(job.ids_from),
     "Reuse an earlier import's numbering, and refuse other items"},
    {"text", "user,item,category", TS_OPTION_TEXT, AT(text), "Read these ids as text, however they look"},
    {"counts", NULL, TS_OPTION_FLAG, AT(counts), "Write a user x item sparse tensor of counts instead of events"},
    {"bucket", "LENGTH", TS_OPTION_TEXT, AT(bucket), "Give the counts a third axis of time: 1d, 6h, 15m or seconds"},
    {"sequences", NULL, TS_OPTION_FLAG, AT(job.log.sequences),
     "A line is a user and then items, or the item field is a list"},
    {"missing", "WORD,...", TS_OPTION_TEXT, AT(job.log.missing),
     "The words that mean no value, in place of NA, NULL, None, \\N and the like"},
    {"skip-bad-lines", NULL, TS_OPTION_FLAG, AT(job.log.skip_bad_lines), "Skip and count bad lines instead of failing"},
    {"separator", "SEP", TS_OPTION_TEXT, AT(separator), "One character, ::, tab or space, if it is not found out"},
    {"header", "auto|yes|no", TS_OPTION_CHOICE, AT(job.log.header), "Whether the first row names the columns", "auto"},
    {"quotes", "auto|yes|no", TS_OPTION_CHOICE, AT(job.log.dialect.quotes), "Whether double quotes enclose fields",
     "auto"},
    {"time-unit", TS_TIME_CHOICES, TS_OPTION_CHOICE, AT(job.log.time_unit),
     "The unit of times that are numbers, if their size does not tell", .optional = true},
    {"time-format", "FORMAT", TS_OPTION_TEXT, AT(job.log.time_format), "How dates are written, as for strptime"},
    {"memory", "BYTES", TS_OPTION_BYTES, AT(job.memory),
     "What a rank may hold before it spills to disk, such as 512M (default: half its share of the node)", .low = TS_KIB,
     .high = (int64_t)1 << 50, .neutral = true},
    {0},
};

static ts_status parse_text_roles(const char *list, bool text[TS_TIME], ts_error *error)
{
    for (const char *at = list; at && *at; at += *at == ',') {
        const ts_field word = {at, (int)strcspn(at, ","), TS_BARE};
        ts_role role = 0;
        while (role < TS_TIME && !ts_field_equals(word, ts_field_of(ts_role_name(role))))
            role++;
        if (role == TS_TIME)
            return ts_invalid(error, "--text %s: takes user, item and category, with commas between", list);
        text[role] = true;
        at += word.length;
    }
    return TS_OK;
}

static ts_status check_flags(import_flags *given, ts_error *error)
{
    ts_import_options *job = &given->job;
    if (given->separator && !ts_separator_parse(given->separator, &job->log.dialect))
        return ts_invalid(error, "--separator %s: is not one character, ::, tab or space", given->separator);
    if (given->bucket && !ts_duration_parse(given->bucket, &job->bucket_seconds))
        return ts_invalid(error, "--bucket %s: is not a length of time such as 1d, 6h, 15m or 90", given->bucket);
    if (given->bucket && !given->counts)
        return ts_invalid(error, "--bucket needs --counts");
    if (job->categories_item && !job->categories)
        return ts_invalid(error, "--categories-item needs --categories");
    if (job->max_events && job->min_events > job->max_events)
        return ts_invalid(error, "--min-events is above --max-events");
    return TS_OK;
}

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    import_flags *given = parsed;
    ts_import_options *job = &given->job;
    if (check_flags(given, error) || parse_text_roles(given->text, job->text, error))
        return TS_INVALID;
    job->inputs = call->inputs;
    job->input_count = call->input_count;
    job->log.filters = given->where.text;
    job->log.filter_count = given->where.count;
    job->log.block_bytes = call->runner.settings.batch_bytes;
    return ts_run_job(&call->runner, given->counts ? &ts_import_counts_job : &ts_import_job, job, error);
}

const ts_command ts_import_command = {
    .name = "import",
    .arguments = "[EVENTS] LOG... -o OUT",
    .summary = "Turn logs in CSV or JSON Lines into each user's events in time order",
    .example = "treeslice import UserBehavior.csv --user 1 --item 2 --category 3 --time 5 -o events.h5\n"
               "treeslice import ratings.csv --where 'rating>=4' --categories movies.csv -o events.h5\n"
               "treeslice import events.h5 today.csv -o merged.h5",
    .min_inputs = 1,
    .max_inputs = INT_MAX,
    .options_bytes = sizeof(import_flags),
    .options = {{flags}},
    .run = run,
};
