#include "app/run/signals.h"

#include <signal.h>
#include <unistd.h>

static atomic_bool requested, exits_at_once;
static const ts_destination *_Atomic unfinished;
static int stopped_status;

static void on_signal(int number)
{
    (void)number;
    if (atomic_exchange(&requested, true) || !exits_at_once)
        return;
    const ts_destination *destination = unfinished;
    for (int i = 0; destination && i < destination->count; i++)
        ts_atomic_file_discard(destination->file + i);
    static const char message[] = "treeslice: stopped on a signal\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(stopped_status);
}

void ts_signals_catch(int exit_status)
{
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    stopped_status = exit_status;
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    /* Past `ulimit -f` a write then fails, and is reported like one on a full disk. */
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

const atomic_bool *ts_stop_requested(void)
{
    return &requested;
}

void ts_signals_exit_at_once(const ts_destination *destination)
{
    unfinished = destination;
    exits_at_once = true;
}

void ts_signals_defer(void)
{
    exits_at_once = false;
}
