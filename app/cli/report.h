/* What the root shows its user: messages, and the object of --json. */
#pragma once

#include "app/run/runner.h"

/* A message with its parameters spelt as flags. */
ts_error ts_spell_flags(const char *message);

/* Prints "treeslice: ", `label` and `text` on standard error. Control characters from a file's names are not obeyed. */
void ts_print_message(const char *label, const char *text);

/* Prints one line on standard output. */
void ts_print_json(const json_t *object);

/* Prints how a job ran, and the values that it reported. */
void ts_print_run(const ts_runner *runner);
