/* The facts of each kind of object, as members of its JSON object. */
#pragma once

#include "io/tensor/tensor.h"

#include <jansson.h>
#include <stdio.h>

/* The list of objects while it is made. */
typedef struct {
    json_t *objects;
    json_t *object;              /* the one being described */
    char owner[TS_MAX_NAME + 1]; /* the object whose datasets are being passed, with a closing slash */
    ts_format assumed;
    ts_error first_failure;
    bool short_of_memory;
} ts_listing;

typedef struct {
    const char *name;
    ts_node_predicate *fits;
    ts_status (*facts)(ts_listing *list, const ts_node *node, ts_error *error);
} ts_listed_kind;

/* The kind of a node, or NULL if it is no object. */
const ts_listed_kind *ts_listed_kind_of(const ts_node *node);

/* The facts of a tensor and of a tree, wherever they were read from. */
void ts_put_tensor(ts_listing *list, const ts_tensor_spec *spec, const char *layout);
void ts_put_tree(ts_listing *list, const ts_buffer *block);

/* The facts of the single-cell data set at `node`. */
ts_status ts_put_cells(ts_listing *list, const ts_node *node, ts_error *error);

/* Jansson takes the NULL of a failed constructor anywhere, and reports it here. */
static inline void ts_put(ts_listing *list, const char *key, json_t *value)
{
    list->short_of_memory |= json_object_set_new(list->object, key, value) != 0;
}

static inline void ts_json_add(ts_listing *list, json_t *array, json_t *value)
{
    list->short_of_memory |= json_array_append_new(array, value) != 0;
}

static inline void ts_put_integer(ts_listing *list, const char *key, int64_t value)
{
    ts_put(list, key, json_integer(value));
}

/* Returns the new list, borrowed. */
static inline json_t *ts_put_list(ts_listing *list, const char *key)
{
    ts_put(list, key, json_array());
    return json_object_get(list->object, key);
}

static inline json_t *ts_json_integers(ts_listing *list, const int64_t *values, int count)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        ts_json_add(list, array, json_integer(values[i]));
    return array;
}

/* HDF5's names are any bytes, but JSON's strings are UTF-8. */
static inline json_t *ts_json_text(const char *bytes)
{
    json_t *string = json_string(bytes);
    if (string)
        return string;
    char ascii[sizeof(ts_error){0}.message];
    snprintf(ascii, sizeof ascii, "%s", bytes);
    for (char *at = ascii; *at; at++)
        if (*at & 0x80)
            *at = '?';
    return json_string(ascii);
}
