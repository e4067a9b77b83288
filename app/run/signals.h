/* USR1, TERM and INT ask a run to stop. A signal may arrive twice, so a second one means no more than the first. */
#pragma once

#include "io/fs/atomic_file.h"

/* From here on the signals are only noted. */
void ts_signals_catch(void);

bool ts_stop_requested(void);

/* From here on the signals are ignored, and one that has arrived is forgotten. */
void ts_signals_ignore(void);

/* While `at_once` is set, a signal ends the process with status 75, having removed the partial file of `staging` (which
 * may be NULL) if that is disposable. For a lone rank, in steps that have no batch boundary to stop at. */
void ts_signals_stop_at_once(bool at_once, const ts_atomic_file *atomic);
