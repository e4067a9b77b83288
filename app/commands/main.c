/* Finds the command that the first words name. */
#include "app/cli/invoke.h"
#include "app/cli/parse.h"

#include <stdio.h>
#include <string.h>

#define COMMAND(name) extern const ts_command ts_##name##_command;
#include "app/commands/commands.def"
#undef COMMAND

static const ts_command *const commands[] = {
#define COMMAND(name) &ts_##name##_command,
#include "app/commands/commands.def"
#undef COMMAND
    NULL,
};

/* Whether the command's name is `word`, or starts with it as "tree build" does with "tree". */
static bool in_family(const ts_command *command, const char *word)
{
    const size_t length = strcspn(command->name, " ");
    return length == strlen(word) && strncmp(command->name, word, length) == 0;
}

/* Sets `used` to the words of its name. */
static const ts_command *find_command(int count, char **words, int *used)
{
    for (const ts_command *const *command = commands; *command; command++) {
        const char *second = strchr((*command)->name, ' ');
        *used = second ? 2 : 1;
        if (count >= *used && in_family(*command, words[0]) && (!second || strcmp(second + 1, words[1]) == 0))
            return *command;
    }
    return NULL;
}

static void print_commands(const char *family)
{
    puts("Usage: treeslice COMMAND [ARGUMENT...] [OPTION...]\n"
         "Slices sparse tensors and draws samples for tree-based recommenders, alone or under mpirun or Slurm.\n\n"
         "Commands:");
    for (const ts_command *const *command = commands; *command; command++)
        if (!family || in_family(*command, family))
            printf("  %-17s %s\n", (*command)->name, (*command)->summary);
    puts("\nAn INPUT is FILE or FILE:/path. `treeslice COMMAND --help` shows a command's options and an example, and\n"
         "`treeslice --version` the version.\n\n"
         "Exit status: 0 done, 1 bad input or a failed run, 2 a wrong command line, 75 stopped and resumable.");
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static ts_status without_command(bool speaks, int count, char **words, ts_error *error)
{
    if (count == 0)
        return ts_invalid(error, "a command is missing (see treeslice --help)");
    ts_error family = {0};
    for (const ts_command *const *command = commands; *command; command++)
        if (in_family(*command, words[0]))
            ts_error_append(&family, "%s%s", *family.message ? ", " : "", (*command)->name);
    const bool version = strcmp(words[0], "--version") == 0;
    if (*family.message && (count == 1 || !asks_for_help(words[1])))
        return ts_invalid(error, "%s needs a second word: %s", words[0], family.message);
    if (!*family.message && !version && !asks_for_help(words[0]))
        return ts_invalid(error, "unknown command '%s' (see treeslice --help)", words[0]);
    int used;
    const ts_command *topic = asks_for_help(words[0]) ? find_command(count - 1, words + 1, &used) : NULL;
    if (!speaks)
        return TS_OK;
    if (topic)
        return ts_print_help(topic, error);
    if (version)
        puts("treeslice " TS_VERSION);
    else
        print_commands(*family.message ? words[0] : NULL);
    return TS_OK;
}

int main(int argc, char **argv)
{
    ts_start_process();
    int used;
    const ts_command *command = find_command(argc - 1, argv + 1, &used);
    if (command)
        return ts_invoke(command, argc - 1, argv + 1, used);
    ts_error error = {0};
    const bool speaks = ts_speaks_for_tasks();
    const int status = ts_conclude(without_command(speaks, argc - 1, argv + 1, &error), speaks, &error);
    return speaks ? status : 0; /* a failure would have the launcher kill the task that speaks */
}
