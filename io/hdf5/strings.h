/* Reading a dataset of strings, of fixed or variable length. */
#pragma once

#include "io/hdf5/node.h"

/* Whether a node is a dataset of strings, of any shape. */
bool ts_is_strings(const ts_node *node);

/* How many strings a dataset has, or -1 if it is not a list of strings. */
int64_t ts_strings_count(const ts_node *strings);

/* Appends the strings of a span to `text`, each with a closing NUL. */
ts_status ts_strings_read(const ts_node *strings, ts_span span, ts_buffer *text, ts_error *error);

/* The same for the strings of a list at `positions`, which may come in any order and repeat. */
ts_status ts_strings_take(const ts_node *strings, const int64_t *positions, int64_t count, ts_buffer *text,
                          ts_error *error);
