/* Lets ranks that work by themselves learn that one of them has given up. */
#pragma once

#include "partition/mpi/comm.h"

/* From one thread at a time. */
bool ts_alarm_heard(const ts_comm *comm);

/* Ends the work by themselves. A rank that `raises` the alarm does so at once, before it waits. Collective. */
void ts_alarm_settle(const ts_comm *comm, bool raises);
