#include "app/cli/invoke.h"

#include "app/cli/parse.h"
#include "app/cli/report.h"
#include "app/run/signals.h"
#include "core/base/crc32.h"
#include "io/hdf5/library.h"
#include "partition/mpi/affinity.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* 75 is EX_TEMPFAIL: try again. */
static const int exit_statuses[] = {[TS_OK] = 0, [TS_FAILED] = 1, [TS_INVALID] = 2, [TS_STOPPED] = 75};

void ts_start_process(void)
{
    /* A file that took the number of a closed stream would get its messages. Using the stand-in still fails. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && errno == EBADF)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < files.rlim_max) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    ts_signals_catch(exit_statuses[TS_STOPPED]);
    ts_h5_start();
}

bool ts_speaks_for_tasks(void)
{
    const ts_launcher launcher = ts_launcher_find();
    return launcher.task == 0 || launcher.scripted;
}

int ts_conclude(ts_status status, bool speaks, ts_error *error)
{
    if (fflush(stdout) != 0 && status == TS_OK)
        status = ts_fail(error, "cannot write to standard output: %s", strerror(errno));
    if (status != TS_OK && speaks)
        ts_print_message(status == TS_STOPPED ? "" : "error: ", error->message);
    return exit_statuses[status];
}

static void print_note(const char *note)
{
    ts_print_message("", note);
}

/* Tasks are one job if they have one output or, where there is none, one command line. */
static uint32_t job_of(const ts_invocation *call)
{
    const ts_settings *settings = &call->runner.settings;
    if (!settings->output)
        return settings->fingerprint + call->provenance.files;
    char folder[PATH_MAX] = "";
    if (settings->output[0] != '/' && !getcwd(folder, sizeof folder))
        folder[0] = '\0';
    return ts_crc32(ts_crc32(0, folder, (int64_t)strlen(folder)), settings->output, (int64_t)strlen(settings->output));
}

static ts_status check_same_options(const ts_invocation *call, ts_error *error)
{
    const ts_comm *comm = call->runner.comm;
    const ts_settings *settings = &call->runner.settings;
    const uint32_t own[] = {settings->fingerprint, call->provenance.files, settings->io,
                            settings->compress,    settings->dry_run,      (uint32_t)settings->parts};
    uint32_t root[TS_COUNT(own)];
    ts_comm_broadcast(comm, memcpy(root, own, sizeof own), sizeof own);
    if (memcmp(own, root, sizeof own) != 0)
        return ts_invalid(error, "rank %d has the same output but other options than the root", comm->rank);
    return TS_OK;
}

static ts_status run_command(ts_comm *comm, const ts_command *command, void *options, ts_invocation *call, int idle,
                             ts_error *error)
{
    ts_runner *runner = &call->runner;
    ts_settings *settings = &runner->settings;
    settings->arguments = call->inputs;
    settings->argument_count = call->input_count;
    settings->named_files = &call->provenance.named;
    settings->table = call->json ? NULL : stdout;
    runner->report.print = comm->rank == 0 && !call->quiet ? print_note : NULL;
    ts_status status = check_same_options(call, error);
    if (status == TS_OK && ts_isa_choose(getenv("TREESLICE_ISA"), &settings->isa, error))
        status = ts_error_at(error, "TREESLICE_ISA");
    if (ts_comm_agree(comm, status, error))
        return error->status;
    if (idle > 0 && command->kind != TS_PRINTS)
        ts_report_note(&runner->report,
                       "mpirun's binding leaves %d core%s of this node idle; pass it --bind-to none, or --map-by "
                       "slot:PE=N for N cores a rank",
                       idle, idle == 1 ? "" : "s");

    ts_inputs inputs = {0};
    runner->inputs = &inputs;
    status = command->run(options, call, error);
    if (status == TS_OK && comm->rank == 0 && call->json && command->kind != TS_PRINTS)
        ts_print_run(runner);
    json_decref(runner->report.values);
    ts_inputs_free(&inputs);
    runner->inputs = NULL;
    return status;
}

/* A wrong command line joins the other ranks too, so that one of them reports it. */
static int launch(const ts_command *command, void *options, ts_invocation *call, ts_status status, ts_error *error)
{
    const char *variable = getenv("TREESLICE_ALONE");
    const bool alone = call->alone || (variable && *variable && strcmp(variable, "0") != 0);
    const ts_launcher launcher = alone ? (ts_launcher){.tasks = 1} : ts_launcher_find();
    ts_comm comm;
    call->runner.comm = &comm;
    if (ts_comm_start(&comm, &launcher, job_of(call), error))
        status = error->status;
    const int idle = ts_comm_choose_threads(&comm, (int)call->threads);
    status = ts_comm_agree(&comm, status, error);
    if (status == TS_OK)
        status = run_command(&comm, command, options, call, idle, error);
    const int exit_status = ts_conclude(status, comm.rank == 0, error);
    ts_comm_stop(&comm);
    call->runner.comm = NULL;
    return exit_status;
}

int ts_invoke(const ts_command *command, int count, char **words, int used)
{
    ts_error error = {0};
    ts_buffer line = {0};
    ts_invocation call = {0};
    void *options = ts_allocate(1, (int64_t)command->options_bytes, &error);
    const bool failed = !options || ts_provenance_init(&call.provenance, count, words, &error) ||
                        ts_parse(command, count - used + 1, words + used - 1, options, &call, &error) ||
                        ts_provenance_line(&call.provenance, &line, &error);
    call.runner.settings.command = line.data;
    int exit_status;
    if (failed || !call.help)
        exit_status = launch(command, options, &call, failed ? error.status : TS_OK, &error);
    else
        exit_status = ts_conclude(ts_speaks_for_tasks() ? ts_print_help(command, &error) : TS_OK, true, &error);
    ts_provenance_free(&call.provenance);
    ts_buffer_free(&line);
    free(options);
    return exit_status;
}
