#include "io/cells/describe.h"

#include "io/hdf5/h5.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ELEMENTS = 1 << 20 };

/* Takes over a block from malloc. False if there is none, or no room to keep it. */
static bool keep(ts_cells *cells, void *block)
{
    if (block && ts_buffer_append(&cells->texts, (const void *)&block, sizeof block, &cells->failure) == TS_OK)
        return true;
    free(block);
    if (cells->failure.status == TS_OK)
        ts_error_set(&cells->failure, TS_FAILED, "%s: out of memory while describing it", cells->root.name);
    return false;
}

const char *ts_cells_text(ts_cells *cells, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    return keep(cells, text) ? text : "";
}

const char *ts_cells_path(ts_cells *cells, const ts_node *parent, const char *name)
{
    const char *path = ts_node_path(parent);
    return ts_cells_text(cells, "%s/%s", path[1] ? path : "", name);
}

int ts_cells_add(ts_cells *cells, ts_element element)
{
    if (ts_cells_count(cells) == MOST_ELEMENTS)
        ts_error_set(&cells->failure, TS_FAILED, "%s: has more than the limit of %d elements", cells->root.name,
                     MOST_ELEMENTS);
    if (cells->failure.status == TS_OK)
        ts_buffer_append(&cells->elements, &element, sizeof element, &cells->failure);
    return ts_cells_count(cells) - 1;
}

void ts_cells_add_group(ts_cells *cells, const char *target, const char *encoding, const char *origin)
{
    ts_cells_add(cells, (ts_element){TS_ELEMENT_GROUP, target, {TS_UNSLICED, TS_UNSLICED}, origin, encoding});
}

void ts_cells_add_matrix(ts_cells *cells, const char *target, const char *path, int rows, int columns)
{
    ts_cells_add(cells, (ts_element){TS_ELEMENT_MATRIX, target, {rows, columns}, path, .values = {path}});
}

void ts_cells_add_refusal(ts_cells *cells, const char *target, const char *why)
{
    ts_cells_add(cells, (ts_element){TS_ELEMENT_GROUP, target, .refusal = ts_cells_text(cells, "%s", why)});
}

int ts_cells_add_frame(ts_cells *cells, const char *target, int axis, const char *origin)
{
    return ts_cells_add(cells, (ts_element){TS_ELEMENT_FRAME, target, {axis, TS_UNSLICED}, origin});
}

void ts_cells_add_column(ts_cells *cells, int frame, ts_element column)
{
    if (cells->failure.status)
        return;
    ts_element *owner = ts_cells_at(cells, frame);
    /* An index may also be listed as a column, and is then stored once. */
    const bool repeats_index = owner->columns > 0 && strcmp(owner[1].name, column.name) == 0;
    column.kind = TS_ELEMENT_COLUMN;
    column.target = ts_cells_text(cells, "%s/%s", owner->target, column.name);
    column.along[0] = owner->along[0];
    column.along[1] = TS_UNSLICED;
    column.prunes = owner->columns > 0 && owner->along[0] != TS_UNSLICED;
    owner->columns++;
    if (repeats_index)
        owner[1] = column;
    ts_cells_add(cells, column);
}

typedef struct {
    ts_cells *cells;
    ts_buffer names;
} name_list;

static void add_name(name_list *list, const char *name, size_t longest)
{
    const char *kept = name ? ts_cells_text(list->cells, "%.*s", (int)strnlen(name, longest), name) : NULL;
    ts_buffer_append(&list->names, (const void *)&kept, sizeof kept, &list->cells->failure);
}

/* A buffer has slack, which a data set with many small groups would pay for each time. */
static const char *const *close_list(name_list *list)
{
    static const char *const none[] = {NULL};
    add_name(list, NULL, 0);
    void *names = list->cells->failure.status ? NULL : malloc((size_t)list->names.size);
    if (names)
        memcpy(names, list->names.data, (size_t)list->names.size);
    ts_buffer_free(&list->names);
    return keep(list->cells, names) ? (const char *const *)names : none;
}

static herr_t add_link(hid_t group, const char *name, const H5L_info_t *link, void *list)
{
    (void)group, (void)link;
    add_name(list, name, INT32_MAX);
    return 0;
}

const char *const *ts_cells_members(ts_cells *cells, const ts_node *parent, const char *path)
{
    TS_H5_READ_SCOPE(parent->name);
    name_list list = {cells};
    ts_node node = {0};
    const bool itself = strcmp(path, ".") == 0;
    if (!itself && (!ts_node_has(parent, path) || ts_node_open(&node, parent, path, &cells->failure)))
        return close_list(&list);
    const ts_node *owner = itself ? parent : &node;
    if (ts_node_is_dataset(owner)) {
        hid_t type = H5Dget_type(owner->id);
        for (int i = 0; H5Tget_class(type) == H5T_COMPOUND && i < H5Tget_nmembers(type); i++) {
            char *name = H5Tget_member_name(type, (unsigned)i);
            add_name(&list, name ? name : "", INT32_MAX);
            H5free_memory(name);
        }
        ts_h5_close(&type);
    } else if (H5Literate(owner->id, H5_INDEX_NAME, H5_ITER_INC, NULL, add_link, &list) < 0) {
        ts_h5_explain(&cells->failure, owner->name, "list its members");
    }
    ts_node_close(&node);
    return close_list(&list);
}

const char *const *ts_cells_attribute_texts(ts_cells *cells, const ts_node *node, const char *name)
{
    TS_H5_READ_SCOPE(node->name);
    name_list list = {cells};
    hid_t attribute = H5Aopen(node->id, name, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute);
    hid_t space = H5Aget_space(attribute);
    const int64_t count = H5Tget_class(type) == H5T_STRING ? H5Sget_simple_extent_npoints(space) : 0;
    const size_t width = H5Tget_size(type);
    char *stored = count > 0 ? ts_allocate(count, (int64_t)width, &cells->failure) : NULL;
    if (stored && H5Aread(attribute, type, stored) < 0)
        ts_h5_explain(&cells->failure, node->name, "read an attribute");
    for (int64_t i = 0; stored && i < count; i++) {
        char *variable = H5Tis_variable_str(type) > 0 ? ((char **)stored)[i] : NULL;
        add_name(&list, variable ? variable : stored + (size_t)i * width, variable ? INT32_MAX : width);
        H5free_memory(variable);
    }
    free(stored);
    ts_h5_close(&space);
    ts_h5_close(&type);
    ts_h5_close(&attribute);
    return close_list(&list);
}
