/* HDF5 can crash, or loop for ever, on a file whose metadata is damaged. The guard turns both into a last message. It
 * acts only while a thread is inside HDF5 reading an input; any other crash stays a crash. */
#pragma once

#include <stdint.h>

/* Ends the process. It may run in a signal handler, with the heap corrupt. */
typedef void ts_h5_give_up(const char *name, const char *cause);

/* Takes over the signals of a crash, and starts a thread that watches the CPU time of each read. Call it once. */
void ts_h5_guard(ts_h5_give_up *give_up);

/* Holds HDF5's lock, and has the guard act, until the enclosing block is left. `name` is what is being read. */
#define TS_H5_READ_SCOPE(name)                                                                                         \
    __attribute__((cleanup(ts_h5_end_read), unused)) const char ts_h5_read_scope = (ts_h5_begin_read(name), 0)

void ts_h5_begin_read(const char *name);
void ts_h5_end_read(const char *scope);

/* Inside such a block: allows it the time to handle this many bytes more. */
void ts_h5_expect(int64_t bytes);

/* Allows every such block the time to handle the metadata of a file of this size. */
void ts_h5_expect_file(int64_t bytes);
