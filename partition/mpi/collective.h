/* Every rank reads and writes its own batches. In a round each takes an equal run of them; the ranks exchange only
 * summaries, from which each works out where its results go. */
#pragma once

#include "partition/mpi/slot.h"

ts_status ts_run_collective(const ts_comm *comm, const ts_work *work, ts_summary *cursor, ts_timings *timings,
                            ts_error *error);
