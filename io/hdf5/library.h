/* The HDF5 library's set-up and lock. HDF5 is not thread-safe, so every call to it is made under the lock, and any
 * thread may call any function of io. */
#pragma once

#include <stdbool.h>

/* Sets HDF5 up, once: no error stack on standard error, no clean-up at exit, and our filters. Call it before MPI
 * starts, or HDF5 moves its clean-up, which crashes after a write has failed, into MPI_Finalize. */
void ts_h5_start(void);

/* Takes the shared file lock that HDF5 would, where the file system has locks. False if a writer holds the file. */
bool ts_h5_lock_input(int descriptor);

/* The lock is recursive. Never hold it around a parallel loop. */
void ts_h5_lock(void);
void ts_h5_unlock(void);

/* Holds the lock until the enclosing block is left. */
#define TS_H5_LOCK_SCOPE()                                                                                             \
    __attribute__((cleanup(ts_h5_leave_scope), unused)) const char ts_h5_scope = (ts_h5_lock(), 0)

static inline void ts_h5_leave_scope(const char *scope)
{
    (void)scope;
    ts_h5_unlock();
}
