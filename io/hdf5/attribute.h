/* Reading the attributes of a group or dataset. */
#pragma once

#include "io/hdf5/node.h"

bool ts_attribute_exists(const ts_node *node, const char *name);

/* Writes the name of a node's attribute number `index`, in name order. False if it has no more. */
bool ts_attribute_name(const ts_node *node, int index, char name[TS_MAX_NAME]);

/* A scalar or an array of up to `capacity` whole numbers, stored as integers, bools or floats of any width. */
ts_status ts_attribute_integers(const ts_node *node, const char *name, int64_t *values, int capacity, int *count,
                                ts_error *error);

/* One whole number. Leaves `value` as it is if there is no such attribute. */
ts_status ts_attribute_integer(const ts_node *node, const char *name, int64_t *value, ts_error *error);

/* One string of fixed or variable length, ASCII or UTF-8. `text` gets it with a closing NUL that `size` leaves out. */
ts_status ts_attribute_text(const ts_node *node, const char *name, ts_buffer *text, ts_error *error);

/* Whether the attribute exists and is this string, in any letter case. */
bool ts_attribute_is(const ts_node *node, const char *name, const char *text);
