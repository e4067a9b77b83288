#include "io/hdf5/library.h"

#include <hdf5.h>
#include <lzf.h>
#include <pthread.h>
#include <stdbool.h>

static pthread_mutex_t library = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

/* h5py's filter, for reading. Its third parameter is the size of a chunk. */
static size_t inflate_lzf(unsigned flags, size_t count, const unsigned parameters[], size_t size, size_t *capacity,
                          void **chunk)
{
    if (!(flags & H5Z_FLAG_REVERSE) || count < 3)
        return 0;
    void *inflated = H5allocate_memory(parameters[2], false);
    const size_t length = inflated ? lzf_decompress(*chunk, (unsigned)size, inflated, parameters[2]) : 0;
    if (length != parameters[2]) {
        H5free_memory(inflated);
        return 0;
    }
    H5free_memory(*chunk);
    *chunk = inflated;
    *capacity = length;
    return length;
}

static void start(void)
{
    /* After a failed H5Fclose, as on a full disk, HDF5's exit handler crashes. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const H5Z_class2_t lzf = {H5Z_CLASS_T_VERS, 32000, 0, 1, "lzf", NULL, NULL, inflate_lzf};
    H5Zregister(&lzf);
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
