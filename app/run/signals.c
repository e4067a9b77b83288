#include "app/run/signals.h"

#include "io/hdf5/guard.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static atomic_bool requested, exiting;
static _Atomic ts_signal_set exits_on;
static const ts_destination *_Atomic unfinished;
static int stopped_status;
static const ts_destination *_Atomic guarded;
static int guarded_rank = -1;

static void discard(const ts_destination *destination)
{
    for (int i = 0; destination && i < destination->count; i++)
        ts_atomic_file_discard(destination->file + i);
}

static void on_signal(int number)
{
    requested = true;
    const bool exits = exits_on == TS_ANY_SIGNAL || (exits_on == TS_TERM_ONLY && number == SIGTERM);
    if (!exits || atomic_exchange(&exiting, true))
        return;
    discard(unfinished);
    static const char message[] = "treeslice: stopped on a signal\n";
    if (guarded_rank <= 0)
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

void ts_signals_exit_at_once(ts_signal_set signals, const ts_destination *destination)
{
    unfinished = destination;
    exits_on = signals;
}

void ts_signals_defer(void)
{
    exits_on = TS_NO_SIGNAL;
}

static void give_up(const char *name, const char *cause)
{
    /* The root is probably failing on the same bytes. It gets the time to speak and to clean up. */
    for (struct timespec left = {.tv_sec = 4}; guarded_rank > 0 && nanosleep(&left, &left) != 0;)
        continue;
    discard(guarded);
    const char *parts[] = {"treeslice: error: ", name, ": the file is damaged: the HDF5 library ", cause, " on it\n"};
    char message[TS_MAX_NAME + 128];
    char *end = message;
    for (int i = 0; i < TS_COUNT(parts); i++)
        end = mempcpy(end, parts[i], strnlen(parts[i], TS_MAX_NAME));
    (void)!write(STDERR_FILENO, message, (size_t)(end - message));
    _exit(EXIT_FAILURE);
}

void ts_signals_guard_reading(const ts_comm *comm, const ts_destination *destination)
{
    guarded = destination;
    if (guarded_rank < 0)
        ts_h5_guard(give_up);
    guarded_rank = comm->rank;
}
