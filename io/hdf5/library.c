#include "io/hdf5/library.h"

#include "io/hdf5/filters.h"

#include <errno.h>
#include <hdf5.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#define LOCKING "HDF5_USE_FILE_LOCKING"

static pthread_mutex_t library = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static bool locks_inputs;

static void start(void)
{
    /* HDF5 fails where a file system has no locks to give, and only this variable switches its own off in every
     * version. Inputs are locked by ts_h5_lock_input, and outputs by their atomic file. */
    const char *chosen = getenv(LOCKING);
    locks_inputs = !chosen || (strcmp(chosen, "FALSE") != 0 && strcmp(chosen, "0") != 0);
    setenv(LOCKING, "FALSE", true);
    /* After a failed H5Fclose, as on a full disk, HDF5's exit handler crashes. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    ts_h5_register_filters();
}

bool ts_h5_lock_input(int descriptor)
{
    return !locks_inputs || flock(descriptor, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void ts_h5_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}

void ts_h5_lock(void)
{
    ts_h5_start();
    pthread_mutex_lock(&library);
    /* A thread-safe build of HDF5 keeps this setting for each thread. */
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void ts_h5_unlock(void)
{
    pthread_mutex_unlock(&library);
}
