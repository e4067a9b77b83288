#include "app/run/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_bool requested, stops_at_once;
static const ts_atomic_file *_Atomic staged;

static void on_signal(int number)
{
    (void)number;
    if (atomic_exchange(&requested, true) || !stops_at_once)
        return;
    const ts_atomic_file *atomic = staged;
    if (atomic && atomic->disposable)
        unlink(atomic->partial);
    static const char message[] = "treeslice: stopped on a signal\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(75);
}

static void handle_with(void (*handler)(int))
{
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
}

void ts_signals_ignore(void)
{
    handle_with(SIG_IGN);
    requested = false;
}

void ts_signals_catch(void)
{
    handle_with(on_signal);
    /* Past `ulimit -f` a write then fails, and is reported like one on a full disk. */
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

bool ts_stop_requested(void)
{
    return requested;
}

void ts_signals_stop_at_once(bool at_once, const ts_atomic_file *atomic)
{
    staged = atomic;
    stops_at_once = at_once;
}
