#include "io/hdf5/guard.h"

#include "core/base/sizes.h"
#include "io/hdf5/filters.h"
#include "io/hdf5/library.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

/* The slowest of HDF5's filters handles several times this in a second. */
#define BYTES_A_SECOND TS_MIB
#define LEAST_ALLOWANCE (2 * BYTES_A_SECOND)
#define LARGEST_FILE_ALLOWANCE (60 * BYTES_A_SECOND)

static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
static struct sigaction earlier[TS_COUNT(crashes)];
static ts_h5_give_up *end_process;

/* The read that is going on. HDF5's lock allows only one. */
static const char *_Atomic reading;
static _Atomic clockid_t reader_clock;
static _Atomic int64_t reads, allowance, file_allowance;
static _Thread_local int depth;

static void on_crash(int number)
{
    if (depth > 0)
        end_process(reading, "crashes");
    for (int i = 0; i < TS_COUNT(crashes); i++)
        sigaction(crashes[i], earlier + i, NULL);
    raise(number);
}

/* CPU time, unlike the clock's, does not pass while a slow file system or a stopped process is waited for. */
static void *watch(void *unused)
{
    int64_t watched = -1;
    double since = 0;
    for (;;) {
        nanosleep(&(struct timespec){.tv_nsec = 250000000}, NULL);
        const int64_t read = reads;
        const char *name = reading;
        struct timespec used;
        if (!name || clock_gettime(reader_clock, &used) != 0)
            continue;
        const double now = (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
        const int64_t allowed = ts_size_add(allowance, file_allowance) / BYTES_A_SECOND;
        if (read != watched) {
            watched = read;
            since = now;
        } else if (now - since > (double)allowed && reads == read) {
            end_process(name, "loops for ever");
        }
    }
    return unused;
}

void ts_h5_guard(ts_h5_give_up *give_up)
{
    end_process = give_up;
    const struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};
    for (int i = 0; i < TS_COUNT(crashes); i++)
        sigaction(crashes[i], &action, earlier + i);
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, watch, NULL) == 0)
        pthread_detach(watcher);
}

/* A cycle in a file's B-tree overflows the stack, so the handler needs one of its own. */
static clockid_t prepare_thread(void)
{
    static _Thread_local char handler_stack[64 * TS_KIB];
    static _Thread_local clockid_t own_clock;
    if (own_clock == 0) {
        stack_t present;
        if (sigaltstack(NULL, &present) == 0 && (present.ss_flags & SS_DISABLE))
            sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
        pthread_getcpuclockid(pthread_self(), &own_clock);
    }
    return own_clock;
}

void ts_h5_begin_read(const char *name)
{
    ts_h5_lock();
    if (depth++ > 0 || !end_process)
        return;
    reads++;
    reader_clock = prepare_thread();
    allowance = LEAST_ALLOWANCE;
    reading = name;
}

void ts_h5_end_read(const char *scope)
{
    (void)scope;
    ts_h5_expect_chunks(0);
    if (--depth == 0) {
        reading = NULL;
        reads++;
    }
    ts_h5_unlock();
}

void ts_h5_expect(int64_t bytes)
{
    allowance = ts_size_add(allowance, ts_max(bytes, 0));
}

void ts_h5_expect_file(int64_t bytes)
{
    file_allowance = ts_clamp(bytes, file_allowance, LARGEST_FILE_ALLOWANCE);
}
