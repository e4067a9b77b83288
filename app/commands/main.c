/* Finds the command, parses its options and runs it. Every rank does the same; only the root speaks. */
#include "app/cli/parse.h"
#include "app/cli/report.h"
#include "app/run/signals.h"
#include "io/hdf5/library.h"
#include "partition/mpi/affinity.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COMMAND(name) extern const ts_command ts_##name##_command;
#include "app/commands/commands.def"
#undef COMMAND

/* 75 is EX_TEMPFAIL: try again. */
static const int exit_statuses[] = {[TS_OK] = 0, [TS_FAILED] = 1, [TS_INVALID] = 2, [TS_STOPPED] = 75};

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

static ts_status without_command(const ts_comm *comm, int count, char **words, ts_error *error)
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
    if (comm->rank != 0)
        return TS_OK;
    if (topic)
        return ts_print_help(topic, error);
    if (version)
        puts("treeslice " TS_VERSION);
    else
        print_commands(*family.message ? words[0] : NULL);
    return TS_OK;
}

/* The command line as a shell would take it back, for the output's `treeslice_command`. */
static ts_status quote_words(int count, char **words, ts_buffer *line, ts_error *error)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    bool failed = ts_buffer_append(line, "treeslice", 9, error);
    for (int i = 0; i < count && !failed; i++) {
        const bool quoted = !*words[i] || words[i][strspn(words[i], plain)];
        failed = ts_buffer_append(line, " '", 1 + quoted, error);
        for (const char *at = words[i]; *at && !failed; at++)
            failed = *at == '\'' ? ts_buffer_append(line, "'\\''", 4, error) : ts_buffer_append(line, at, 1, error);
        failed = failed || ts_buffer_append(line, "'", quoted, error);
    }
    return failed ? TS_FAILED : ts_buffer_append(line, "", 1, error);
}

static void print_note(const char *note)
{
    ts_print_message("", note);
}

static ts_status run_command(ts_comm *comm, const ts_command *command, void *options, ts_invocation *call,
                             ts_error *error)
{
    ts_runner *runner = &call->runner;
    ts_settings *settings = &runner->settings;
    settings->arguments = call->inputs;
    settings->argument_count = call->input_count;
    settings->table = call->json ? NULL : stdout;
    runner->report.print = comm->rank == 0 && !call->quiet ? print_note : NULL;
    const int idle = ts_comm_choose_threads(comm, (int)call->threads);
    ts_status status = ts_isa_choose(getenv("TREESLICE_ISA"), &settings->isa, error);
    if (ts_comm_agree(comm, status ? ts_error_at(error, "TREESLICE_ISA") : TS_OK, error))
        return error->status;
    if (idle > 0 && command->kind != TS_PRINTS)
        ts_report_note(&runner->report,
                       "mpirun's binding leaves %d core%s of this node idle; pass it --bind-to none, or --map-by "
                       "slot:PE=N for N cores a rank",
                       idle, idle == 1 ? "" : "s");

    status = command->run(options, call, error);
    if (status == TS_OK && comm->rank == 0 && call->json && command->kind != TS_PRINTS)
        ts_print_run(runner);
    json_decref(runner->report.values);
    ts_inputs_free(&runner->inputs);
    return status;
}

static ts_status dispatch(ts_comm *comm, int count, char **words, ts_error *error)
{
    int used;
    const ts_command *command = find_command(count, words, &used);
    if (!command)
        return without_command(comm, count, words, error);
    ts_buffer line = {0};
    ts_invocation call = {.runner.comm = comm};
    void *options = ts_allocate(1, (int64_t)command->options_bytes, error);
    ts_status status = options ? quote_words(count, words, &line, error) : TS_FAILED;
    call.runner.settings.command = line.data;
    if (status == TS_OK)
        status = ts_parse(command, count - used + 1, words + used - 1, options, &call, error);
    status = ts_comm_agree(comm, status, error);
    if (status == TS_OK && !call.help)
        status = run_command(comm, command, options, &call, error);
    else if (status == TS_OK && comm->rank == 0)
        status = ts_print_help(command, error);
    ts_buffer_free(&line);
    free(options);
    return status;
}

int main(int argc, char **argv)
{
    ts_comm comm;
    ts_error error = {0};
    ts_signals_catch(exit_statuses[TS_STOPPED]);
    ts_h5_start();
    ts_status status = ts_comm_start(&comm, &error);
    if (status == TS_OK)
        status = dispatch(&comm, argc - 1, argv + 1, &error);
    if (fflush(stdout) != 0 && status == TS_OK)
        status = ts_fail(&error, "cannot write to standard output: %s", strerror(errno));
    if (status != TS_OK && comm.rank == 0)
        ts_print_message(status == TS_STOPPED ? "" : "error: ", error.message);
    ts_comm_stop(&comm);
    return exit_statuses[status];
}
