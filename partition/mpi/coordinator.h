/* The root, when it writes: its threads read batches, send them to workers' free slots or compute them, and write the
 * results in order. A run on one rank is the case of no workers. */
#pragma once

#include "partition/mpi/messages.h"

ts_status ts_run_coordinator(const ts_comm *comm, const ts_work *work, const ts_mailboxes *mailboxes,
                             ts_summary *cursor, ts_timings *timings, ts_error *error);
