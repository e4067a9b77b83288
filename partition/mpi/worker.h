/* A rank other than the root, when the root writes: its threads compute the batches that are sent to its slots. */
#pragma once

#include "partition/mpi/messages.h"

ts_status ts_run_worker(const ts_comm *comm, const ts_work *work, const ts_mailboxes *mailboxes, ts_timings *timings,
                        ts_error *error);
