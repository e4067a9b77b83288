/* What the ranks of an import tell each other. Every function is collective, and fails on all ranks or on none. */
#pragma once

#include "io/log/import.h"
#include "partition/mpi/transfer.h"

/* Whether the inputs are regular files that every rank finds as the root does, with the same size and time. */
bool ts_ranks_see(const ts_comm *comm, const char *const *inputs, int count);

/* Whether each share began where the one before it ended, up to the first whose `status` is a failure. If not, a rank
 * that `reads` must do so again, from `begin`. */
bool ts_ranks_check_shares(const ts_comm *comm, const ts_log *log, ts_status status, int64_t *begin, bool *reads);

/* Then reports the first failure in the files, or else gives the root's log everyone's counts and first bad line. */
ts_status ts_ranks_join_logs(const ts_comm *comm, ts_log *log, ts_status status, ts_error *error);

/* Enters every rank's text ids on the root; and, once they are numbered there, hands their numbers back. */
ts_status ts_ranks_gather_names(const ts_comm *comm, ts_import *import, ts_error *error);
void ts_ranks_scatter_numbers(const ts_comm *comm, ts_import *import);

/* Moves every rank's list into the root's, as if in the order of the ranks. */
ts_status ts_ranks_join_lists(const ts_comm *comm, ts_id_list *list, ts_error *error);
