#include "io/cells/cells.h"

#include "core/text/near.h"
#include "io/cells/copy.h"
#include "io/cells/describe.h"
#include "io/hdf5/attribute.h"
#include "io/tensor/tensor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    bool (*fits)(const ts_node *node);
    void (*describe)(ts_cells *cells);
} format;

static const format formats[] = {
    {"anndata", ts_is_anndata, ts_describe_anndata},       {"10x", ts_is_10x, ts_describe_10x},
    {"biom", ts_is_biom_table, ts_describe_biom},          {"loom", ts_is_loom, ts_describe_loom},
    {"h5seurat", ts_is_seurat_matrix, ts_describe_seurat},
};

static const format *format_of(const ts_node *node)
{
    for (int i = 0; i < TS_COUNT(formats); i++)
        if (formats[i].fits(node))
            return formats + i;
    return NULL;
}

bool ts_is_cells(const ts_node *node)
{
    return format_of(node) != NULL;
}

typedef struct {
    int count;
    char first[TS_MAX_NAME];
    ts_error list;
} candidates;

static ts_status collect(const ts_node *node, void *context, bool *descend, ts_error *error)
{
    (void)error;
    candidates *found = context;
    *descend = !ts_is_cells(node);
    if (!*descend && found->count++ == 0)
        snprintf(found->first, sizeof found->first, "%s", ts_node_path(node));
    if (!*descend)
        ts_error_append(&found->list, "\n  %s", node->name);
    return TS_OK;
}

ts_status ts_cells_choose(ts_node *node, ts_inputs *inputs, const char *input, ts_error *error)
{
    char file[TS_MAX_NAME];
    const char *path;
    ts_node named = {0};
    candidates found = {0};
    bool descend;
    if (!ts_input_is_hdf5(input))
        return TS_OK;
    bool failed = ts_input_split(input, file, &path, error) || ts_node_open_input(&named, inputs, input, error) ||
                  (path ? collect(&named, &found, &descend, error) : ts_node_walk(&named, collect, &found, error));
    /* A MuData has annotations of its own, which taking even its only modality would leave behind. */
    if (!failed && found.count > !ts_node_has(&named, "mod"))
        failed = ts_fail(error, "%s: an .h5ad holds one set of cells and genes; name one:%s", file, found.list.message);
    failed = failed || (found.count == 1 && ts_node_open(node, &named, found.first, error));
    ts_node_close(&named);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status open_parent(ts_node *parent, const ts_node *node, ts_error *error)
{
    char path[TS_MAX_NAME];
    const char *own = ts_node_path(node);
    snprintf(path, sizeof path, "%.*s", (int)ts_max(1, strrchr(own, '/') - own), own);
    return ts_node_open(parent, node, path, error);
}

/* An axis is as long as its index or, without one, as X. */
static ts_status measure(ts_cells *cells, int axis, ts_error *error)
{
    const ts_element *frame = ts_cells_find(cells, ts_cells_axis_name(axis));
    const ts_element *matrix = ts_cells_find(cells, "X");
    if (frame && frame->kind == TS_ELEMENT_FRAME && frame[1].values.path) {
        ts_values index = {0};
        const ts_status status = ts_values_open(&index, &cells->root, frame[1].values, TS_BY_ROWS, error);
        cells->length[axis] = index.rows;
        ts_values_close(&index);
        return status;
    }
    if (!matrix || matrix->kind != TS_ELEMENT_MATRIX)
        return ts_fail(error, "%s: has neither X nor an index of %s, so its size is not known", cells->root.name,
                       ts_cells_axis_name(axis));
    ts_node node = {0};
    ts_tensor tensor = {.assumed = TS_CSR};
    const bool failed =
        ts_node_open(&node, &cells->root, matrix->values.path, error) || ts_tensor_open(&tensor, &node, error);
    cells->length[axis] = tensor.spec.shape[axis ^ cells->transposed];
    ts_tensor_close(&tensor);
    ts_node_close(&node);
    return failed ? TS_FAILED : TS_OK;
}

/* Opens the nearest data set at or above `node`, or else the file's root. */
static ts_status climb(ts_node *root, const ts_node *node, ts_error *error)
{
    if (ts_node_open(root, node, ts_node_path(node), error))
        return TS_FAILED;
    while (!ts_is_cells(root) && ts_node_path(root)[1]) {
        ts_node parent = {0};
        if (open_parent(&parent, root, error))
            return TS_FAILED;
        ts_node_close(root);
        *root = parent;
    }
    return TS_OK;
}

bool ts_is_in_cells(const ts_node *node)
{
    ts_node root = {0};
    ts_error ignored;
    const bool found = climb(&root, node, &ignored) == TS_OK && ts_is_cells(&root);
    ts_node_close(&root);
    return found;
}

ts_status ts_cells_open(ts_cells *cells, const ts_node *node, ts_error *error)
{
    if (!ts_node_is_hdf5(node))
        return TS_OK;
    if (climb(&cells->root, node, error))
        return TS_FAILED;
    const format *found = format_of(&cells->root);
    if (!found)
        return TS_OK;
    cells->format = found->name;
    found->describe(cells);
    if (cells->failure.status) {
        *error = cells->failure;
        return TS_FAILED;
    }
    return measure(cells, TS_OBS, error) || measure(cells, TS_VAR, error) ? TS_FAILED : TS_OK;
}

void ts_cells_close(ts_cells *cells)
{
    for (int64_t i = 0; i < cells->texts.size / (int64_t)sizeof(void *); i++)
        free(((void **)cells->texts.data)[i]);
    ts_buffer_free(&cells->texts);
    ts_buffer_free(&cells->elements);
    ts_node_close(&cells->root);
}

static bool is_within(const char *path, const char *group)
{
    const size_t length = strlen(group);
    return strncmp(path, group, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

static const ts_element *frame_at(const ts_cells *cells, const char *target)
{
    const ts_element *frame = ts_cells_find(cells, target);
    return frame && frame->kind == TS_ELEMENT_FRAME ? frame : NULL;
}

bool ts_cells_axes_of(const ts_cells *cells, const ts_node *node, ts_cells_axes *axes)
{
    static const int whole[2] = {TS_OBS, TS_VAR};
    const char *path = ts_node_path(node);
    *axes = (ts_cells_axes){{TS_UNSLICED, TS_UNSLICED}};
    if (!cells->format)
        return false;
    if (strcmp(path, ts_node_path(&cells->root)) != 0) {
        /* BIOM stores its one matrix twice. */
        const bool twin = strcmp(cells->format, "biom") == 0 && ts_is_sparse_tensor(node);
        TS_FOR_ELEMENTS(element, cells)
        if (element->kind == TS_ELEMENT_MATRIX && (twin || strcmp(element->values.path, path) == 0))
            axes->matrix = element;
        if (!axes->matrix)
            return false;
    }
    const char *target = axes->matrix ? axes->matrix->target : "";
    for (int i = 0; i < 2; i++) {
        const int stored = i ^ cells->transposed;
        const int along = (axes->matrix ? axes->matrix->along : whole)[i];
        const bool raw_genes = i == 0 ? is_within(target, "raw/varm") : strcmp(target, "raw/X") == 0;
        axes->role[stored] = raw_genes ? TS_VAR : along;
        if (axes->role[stored] != TS_UNSLICED)
            axes->frame[stored] = frame_at(cells, raw_genes ? "raw/var" : ts_cells_axis_name(along));
    }
    return true;
}

ts_status ts_cells_narrow(ts_cells *cells, const ts_cells_axes *axes, const int64_t *shape, ts_error *error)
{
    const char *path = axes->matrix->values.path;
    ts_element index[2];
    for (int axis = 0; axis < 2; axis++) {
        const ts_element *frame = axes->frame[axis ^ cells->transposed];
        index[axis] = frame ? frame[1] : (ts_element){.name = "_index"};
        cells->length[axis] = shape[axis ^ cells->transposed];
    }
    cells->elements.size = 0;
    ts_cells_add_group(cells, "", "anndata", NULL);
    ts_cells_add_matrix(cells, "X", path, TS_OBS, TS_VAR);
    for (int axis = 0; axis < 2; axis++)
        ts_cells_add_column(cells, ts_cells_add_frame(cells, ts_cells_axis_name(axis), axis, NULL), index[axis]);
    *error = cells->failure;
    return error->status;
}

ts_status ts_cells_drop(ts_cells *cells, const char *path, ts_error *error)
{
    path += *path == '/';
    ts_near near = {path};
    bool found = false;
    TS_FOR_ELEMENTS(element, cells)
    {
        const bool index = element->kind == TS_ELEMENT_COLUMN && element[-1].kind == TS_ELEMENT_FRAME;
        const bool needed = index || !*path || strcmp(path, "obs") == 0 || strcmp(path, "var") == 0 ||
                            strcmp(path, "raw/X") == 0 || strcmp(path, "raw/var") == 0;
        if (needed && strcmp(element->target, path) == 0)
            return ts_invalid(error, TS_PARAM(drop) " %s: an AnnData cannot do without it", path);
        if (*element->target)
            ts_near_offer(&near, element->target);
        if (is_within(element->target, path))
            found = element->dropped = true;
    }
    if (found)
        return TS_OK;
    ts_error_set(error, TS_INVALID, TS_PARAM(drop) ": %s has no element '%s'", cells->root.name, path);
    return ts_near_append(&near, error);
}

ts_status ts_cells_suggest_drop(const ts_element *element, ts_error *error)
{
    if (!strchr(element->target, '/') && element->kind != TS_ELEMENT_GROUP)
        return error->status;
    return ts_error_append(error, "; " TS_PARAM(drop) " '%s' leaves it out", element->target);
}

static ts_status check_source(const ts_cells *cells, ts_source source, int axis, ts_error *error)
{
    ts_values values = {0};
    const bool failed = source.path && (ts_values_open(&values, &cells->root, source, TS_BY_ROWS, error) ||
                                        (axis != TS_UNSLICED && ts_values_expect(&values, cells->length[axis], error)));
    ts_values_close(&values);
    return failed ? TS_FAILED : ts_source_check_crc(&cells->root, source, error);
}

ts_status ts_cells_check(const ts_cells *cells, ts_error *error)
{
    TS_FOR_ELEMENTS(element, cells)
    {
        if (element->dropped || element->kind == TS_ELEMENT_IGNORED)
            continue;
        if (element->refusal)
            ts_error_set(error, TS_FAILED, "%s", element->refusal);
        if (element->refusal || ts_check_attributes(&cells->root, element->origin, error) ||
            (element->kind != TS_ELEMENT_MATRIX && check_source(cells, element->values, element->along[0], error)) ||
            check_source(cells, element->mask, element->along[0], error) ||
            check_source(cells, element->categories, TS_UNSLICED, error))
            return element->kind == TS_ELEMENT_COLUMN && element[-1].kind == TS_ELEMENT_FRAME
                       ? TS_FAILED
                       : ts_cells_suggest_drop(element, error);
    }
    return TS_OK;
}

static bool is_categorical(const ts_node *node)
{
    return ts_attribute_is(node, "encoding-type", "categorical") || ts_attribute_exists(node, "categories") ||
           (ts_node_has(node, "levels") && ts_node_has(node, "values"));
}

ts_status ts_cells_refuse_codes(ts_inputs *inputs, const char *input, ts_error *error)
{
    ts_node node = {0};
    ts_node parent = {0};
    ts_error unreadable; /* whoever reads the input says so */
    const bool codes = ts_input_is_hdf5(input) && !ts_node_open_input(&node, inputs, input, &unreadable) &&
                       !open_parent(&parent, &node, &unreadable) && (is_categorical(&node) || is_categorical(&parent));
    ts_node_close(&parent);
    ts_node_close(&node);
    if (codes)
        return ts_fail(error,
                       "%s: is a categorical column, whose codes are neither indices nor a mask; select by its values "
                       "with " TS_PARAM(where) " 'obs.COLUMN=A,B'",
                       input);
    return TS_OK;
}
