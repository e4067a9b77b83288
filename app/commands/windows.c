#include "app/jobs/events/windows.h"
#include "app/cli/command.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ts_windows_options job;
    int64_t test_users, test_last;
} windows_flags;

#define AT(member) offsetof(windows_flags, member)

static const ts_option flags[] = {
    {"history", "N", TS_OPTION_INTEGER, AT(job.rule.history), "The most earlier items that a target gets", NULL, 1,
     INT32_MAX, .required = true},
    {"min-history", "N", TS_OPTION_INTEGER, AT(job.rule.min_history),
     "The fewest earlier events that make an event a target", "1", 0, INT32_MAX},
    {"test-users", "N", TS_OPTION_INTEGER, AT(test_users), "Hold out this many users", "0", 0, INT64_MAX},
    {"test-last", "N", TS_OPTION_INTEGER, AT(test_last), "Hold out each user's last N events", NULL, 1, INT64_MAX},
    {"test-from", "TIME", TS_OPTION_TEXT, AT(job.test_from), "Hold out the events from this date or time on"},
    {"test-output", "OUT", TS_OPTION_TEXT, AT(job.test_output),
     "Where to write the test users' history, truth and seen items"},
    {"seed", "S", TS_OPTION_SEED, AT(job.split.seed), "The same seed holds out the same users", "0"},
    {0},
};

/* The file that an output names, which need not exist, with its folder resolved. */
static bool resolve(const char *output, char folder[PATH_MAX], char name[TS_MAX_NAME])
{
    char file[TS_MAX_NAME];
    const char *path;
    ts_error ignored;
    if (ts_input_split(output, file, &path, &ignored))
        return false;
    const char *slash = strrchr(file, '/');
    snprintf(name, TS_MAX_NAME, "%s", slash ? slash + 1 : file);
    return realpath(dirname(file), folder) != NULL;
}

static bool same_file(const char *a, const char *b)
{
    char folder[2][PATH_MAX];
    char name[2][TS_MAX_NAME];
    return resolve(a, folder[0], name[0]) && resolve(b, folder[1], name[1]) && strcmp(folder[0], folder[1]) == 0 &&
           strcmp(name[0], name[1]) == 0;
}

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    windows_flags *given = parsed;
    ts_windows_options *options = &given->job;
    options->input = call->inputs[0];
    const int splits = (given->test_users > 0) + (given->test_last > 0) + (options->test_from != NULL);
    if (splits > 1)
        return ts_invalid(error, "give only one of --test-users, --test-last and --test-from");
    if ((splits > 0) != (options->test_output != NULL))
        return ts_invalid(error, "--test-output and one of --test-users, --test-last and --test-from go together");
    options->split.count = given->test_users + given->test_last;
    options->split.kind = options->test_from ? TS_SPLIT_TIME : TS_SPLIT_USERS;
    if (given->test_last > 0)
        options->split.kind = TS_SPLIT_LAST;
    if (options->test_output && same_file(call->runner.settings.output, options->test_output))
        return ts_invalid(error, "--test-output must be another file than -o");
    return ts_run_job(&call->runner, &ts_windows_job, options, error);
}

const ts_command ts_windows_command = {
    .name = "windows",
    .arguments = "INPUT -o OUT --history N",
    .summary = "Make each event a target, with the items before it as its history",
    .example = "treeslice windows events.h5 --history 69 --min-history 5 -o examples.h5\n"
               "treeslice windows events.h5 --history 69 -o train.h5 --test-last 1 --test-output test.h5",
    .has_parts = true,
    .min_inputs = 1,
    .max_inputs = 1,
    .options_bytes = sizeof(windows_flags),
    .options = {{flags}},
    .run = run,
};
