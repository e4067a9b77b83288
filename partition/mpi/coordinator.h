/* The root, when it writes: its threads read batches, send them to workers' free slots or compute them, and write the
 * results in order. A run on one rank is the case of no workers. */
#pragma once

#include "partition/mpi/messages.h"

typedef struct ts_coordinator ts_coordinator;

/* Borrows its arguments. Close it even if this fails. */
ts_status ts_coordinator_open(ts_coordinator **opened, const ts_comm *comm, const ts_work *work,
                              const ts_mailboxes *mailboxes, ts_error *error);

/* Runs batches from `cursor` to the end of the plan, while every worker runs. The plan may then be extended. */
ts_status ts_coordinator_run(ts_coordinator *self, ts_summary *cursor, ts_error *error);

/* Adds its seconds to `timings`. Takes NULL. */
void ts_coordinator_close(ts_coordinator *self, ts_timings *timings);
