/* From the words of a command line to a command's options. */
#pragma once

#include "app/cli/command.h"

/* Parses the words after the command's name, which is argv[0], into its zeroed `options` and into `call`, whose inputs
 * then lie within argv. Under --help nothing is required. Reorders argv. */
ts_status ts_parse(const ts_command *command, int argc, char **argv, void *options, ts_invocation *call,
                   ts_error *error);

ts_status ts_print_help(const ts_command *command, ts_error *error);
