/* A rank other than the root, when the root writes: its threads compute the batches that are sent to its slots. */
#pragma once

#include "partition/mpi/messages.h"

typedef struct ts_worker ts_worker;

/* These pair with the coordinator's. A worker's failures travel to it with their batches. */
ts_status ts_worker_open(ts_worker **opened, const ts_comm *comm, const ts_work *work, const ts_mailboxes *mailboxes,
                         ts_error *error);
void ts_worker_run(ts_worker *self);
void ts_worker_close(ts_worker *self, ts_timings *timings);
