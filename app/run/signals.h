/* USR1, TERM and INT ask a run to stop. A signal may arrive twice, so a second one means no more than the first. */
#pragma once

#include "app/run/destination.h"
#include "partition/mpi/comm.h"

#include <stdatomic.h>

/* From here on the signals are only noted. `exit_status` is for ts_signals_exit_at_once. */
void ts_signals_catch(int exit_status);

const atomic_bool *ts_stop_requested(void);

typedef enum { TS_NO_SIGNAL, TS_TERM_ONLY, TS_ANY_SIGNAL } ts_signal_set;

/* Until ts_signals_defer, these signals end the process, having removed the disposable partial files of `destination`,
 * which may be NULL. */
void ts_signals_exit_at_once(ts_signal_set signals, const ts_destination *destination);
void ts_signals_defer(void);

/* From here on, if HDF5 crashes or never returns while it reads an input, the process fails with a message, having
 * removed the disposable partial files of `destination`, which may be NULL. */
void ts_signals_guard_reading(const ts_comm *comm, const ts_destination *destination);
