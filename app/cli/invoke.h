/* Running one command, from its words to its exit status. Every rank does the same; only the root speaks. */
#pragma once

#include "app/cli/command.h"

/* Readies the process: its standard streams, limits and signals. */
void ts_start_process(void);

/* Whether this process should print help or a version. Those never start MPI, which could wait for ever, so of the
 * tasks that a launcher starts directly, the first speaks for all. */
bool ts_speaks_for_tasks(void);

/* `words` follow the program's name, and the first `used` of them name the command. */
int ts_invoke(const ts_command *command, int count, char **words, int used);

/* Prints a failure's message if this process `speaks`, and returns the exit status. */
int ts_conclude(ts_status status, bool speaks, ts_error *error);
