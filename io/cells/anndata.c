/* The elements of an AnnData, from version 0.5 on. Older encodings are described as what anndata reads them as, so
 * the output always has today's. */
#include "io/cells/describe.h"

#include "io/cells/values.h"
#include "io/hdf5/attribute.h"
#include "io/hdf5/find.h"
#include "io/tensor/layout.h"

#include <string.h>

enum { DEEPEST = 64 };

/* The mappings whose members are aligned with the axes. */
static const struct {
    const char *target;
    int along[2];
} mappings[] = {
    {"layers", {TS_OBS, TS_VAR}}, {"obsm", {TS_OBS, TS_UNSLICED}}, {"varm", {TS_VAR, TS_UNSLICED}},
    {"obsp", {TS_OBS, TS_OBS}},   {"varp", {TS_VAR, TS_VAR}},      {"raw/varm", {TS_UNSLICED, TS_UNSLICED}},
};

bool ts_is_anndata(const ts_node *node)
{
    char file[TS_MAX_NAME] = "";
    memcpy(file, node->name, (size_t)node->path_at - 1);
    if (ts_node_has(node, "mod")) /* a MuData, whose modalities are the data sets */
        return false;
    return (ts_node_has(node, "obs") && ts_node_has(node, "var")) ||
           (ts_node_has(node, "X") &&
            (ts_attribute_is(node, "encoding-type", "anndata") || (!ts_node_path(node)[1] && ts_is_h5ad_name(file))));
}

static const char *own_path(ts_cells *cells, const ts_node *node)
{
    return ts_cells_text(cells, "%s", ts_node_path(node));
}

static const char *why_not(ts_cells *cells, const ts_node *node)
{
    const char *encoding = *ts_cells_attribute_texts(cells, node, "encoding-type");
    if (encoding)
        return ts_cells_text(cells, "%s: is encoded as '%s', which cannot be sliced there", node->name, encoding);
    return ts_cells_text(cells, "%s: is no element of an AnnData that can be sliced", node->name);
}

static bool is_ordered(const ts_node *node)
{
    int64_t ordered = 0;
    ts_error ignored;
    return (ts_attribute_integer(node, "ordered", &ordered, &ignored) == TS_OK && ordered) ||
           ts_attribute_is(node, "ordered", "true");
}

/* With pandas 3, categories are a nullable array too, in which nothing is missing. */
static const char *categories_at(ts_cells *cells, const ts_node *column)
{
    return ts_cells_path(cells, column, ts_node_has(column, "categories/values") ? "categories/values" : "categories");
}

static ts_element describe_column(ts_cells *cells, const ts_node *frame, const char *name)
{
    ts_element column = {.name = name};
    ts_node node = {0};
    ts_node categories = {0};
    ts_error error;
    /* Version 0.7 points at these with an object reference. */
    const char *old = ts_cells_text(cells, "__categories/%s", name);
    if (ts_node_open(&node, frame, name, &error) ||
        (ts_attribute_exists(&node, "categories") && ts_node_open(&categories, frame, old, &error))) {
        column.refusal = ts_cells_text(cells, "%s", error.message);
    } else if (categories.id > 0) {
        column.values.path = own_path(cells, &node);
        column.categories.path = own_path(cells, &categories);
        column.ordered = is_ordered(&categories);
    } else if (ts_node_is_dataset(&node)) {
        column.origin = column.values.path = own_path(cells, &node);
    } else if (ts_attribute_is(&node, "encoding-type", "categorical")) {
        column.origin = own_path(cells, &node);
        column.values.path = ts_cells_path(cells, &node, "codes");
        column.categories.path = categories_at(cells, &node);
        column.ordered = is_ordered(&node);
    } else {
        const char *encoding = *ts_cells_attribute_texts(cells, &node, "encoding-type");
        if (encoding && strncmp(encoding, "nullable-", strlen("nullable-")) == 0) {
            column.origin = own_path(cells, &node);
            column.encoding = encoding;
            column.values.path = ts_cells_path(cells, &node, "values");
            column.mask.path = ts_node_has(&node, "mask") ? ts_cells_path(cells, &node, "mask") : NULL;
        } else {
            column.refusal = why_not(cells, &node);
        }
    }
    ts_node_close(&categories);
    ts_node_close(&node);
    return column;
}

/* Before 0.7, obs and var shared uns/NAME_categories, so it belongs to a column only if the codes fit it. */
static bool codes_fit(const ts_cells *cells, ts_source codes, ts_source categories)
{
    ts_values values = {0};
    ts_error ignored;
    bool fit = ts_values_open(&values, &cells->root, categories, TS_BY_ROWS, &ignored) == TS_OK;
    const int64_t count = values.rows;
    ts_values_close(&values);
    fit = fit && ts_values_open(&values, &cells->root, codes, TS_BY_ROWS, &ignored) == TS_OK;
    for (int64_t first = 0; fit && first < values.rows; first += values.block)
        fit = !ts_values_read(&values, NULL, (ts_span){first, ts_min(values.block, values.rows - first)}, &ignored) &&
              !ts_values_to_codes(&values, 0, count, &ignored);
    ts_values_close(&values);
    return fit;
}

/* Before 0.7, a frame was a compound dataset whose first member is the index. */
static void add_compound_frame(ts_cells *cells, const ts_node *node, const char *target, int axis)
{
    const char *const *members = ts_cells_members(cells, node, ".");
    if (!*members) {
        ts_cells_add_refusal(cells, target, why_not(cells, node));
        return;
    }
    const int frame = ts_cells_add_frame(cells, target, axis, NULL);
    for (const char *const *member = members; *member; member++) {
        ts_element column = {.name = *member, .values = {own_path(cells, node), *member}};
        const ts_source categories = {
            ts_cells_path(cells, &cells->root, ts_cells_text(cells, "uns/%s_categories", *member))};
        if (member > members && axis != TS_UNSLICED && codes_fit(cells, column.values, categories))
            column.categories = categories;
        ts_cells_add_column(cells, frame, column);
    }
}

static void add_frame(ts_cells *cells, const ts_node *node, const char *target, int axis)
{
    if (ts_node_is_dataset(node)) {
        add_compound_frame(cells, node, target, axis);
        return;
    }
    const char *index = *ts_cells_attribute_texts(cells, node, "_index");
    if (!index) {
        ts_cells_add_refusal(cells, target, ts_cells_text(cells, "%s: has no attribute '_index'", node->name));
        return;
    }
    const int frame = ts_cells_add_frame(cells, target, axis, own_path(cells, node));
    ts_cells_add_column(cells, frame, describe_column(cells, node, index));
    const char *const *names = ts_attribute_exists(node, "column-order")
                                   ? ts_cells_attribute_texts(cells, node, "column-order")
                                   : ts_cells_members(cells, node, ".");
    for (; *names; names++)
        if (strcmp(*names, index) != 0 || ts_attribute_exists(node, "column-order"))
            ts_cells_add_column(cells, frame, describe_column(cells, node, *names));
}

static bool is_matrix(const ts_node *node)
{
    if (!ts_node_is_dataset(node))
        return ts_is_sparse_tensor(node);
    const ts_dataset_info info = ts_node_dataset_info(node);
    return info.numeric && info.rank >= 2;
}

static bool is_null(const ts_node *node)
{
    return ts_node_is_dataset(node) && ts_node_dataset_info(node).rank == 0 && ts_node_dataset_info(node).count == 0;
}

static void add_array(ts_cells *cells, const char *target, ts_source values, int axis)
{
    ts_cells_add(
        cells,
        (ts_element){
            TS_ELEMENT_ARRAY, target, {axis, TS_UNSLICED}, values.member ? NULL : values.path, .values = values});
}

static void add_aligned(ts_cells *cells, const ts_node *node, const char *target, int rows, int columns)
{
    if (is_matrix(node))
        ts_cells_add_matrix(cells, target, own_path(cells, node), rows, columns);
    else if (is_null(node))
        add_array(cells, target, (ts_source){own_path(cells, node)}, TS_UNSLICED);
    else if (columns == TS_UNSLICED && ts_node_is_dataset(node))
        add_array(cells, target, (ts_source){own_path(cells, node)}, rows);
    else if (columns == TS_UNSLICED && ts_attribute_is(node, "encoding-type", "dataframe"))
        add_frame(cells, node, target, rows);
    else
        ts_cells_add_refusal(cells, target, why_not(cells, node));
}

static bool open_member(ts_cells *cells, ts_node *member, const ts_node *group, const char *name, const char *target)
{
    ts_error error;
    if (ts_node_open(member, group, name, &error) == TS_OK)
        return true;
    ts_cells_add_refusal(cells, target, error.message);
    return false;
}

static void add_mapping(ts_cells *cells, const ts_node *node, const char *target, const int along[2])
{
    const bool compound = ts_node_is_dataset(node); /* before 0.7 */
    const char *const *names = ts_cells_members(cells, node, ".");
    if (compound && (along[1] != TS_UNSLICED || !*names)) {
        ts_cells_add_refusal(cells, target, why_not(cells, node));
        return;
    }
    ts_cells_add_group(cells, target, "dict", compound ? NULL : own_path(cells, node));
    for (; *names; names++) {
        const char *below = ts_cells_text(cells, "%s/%s", target, *names);
        ts_node member = {0};
        if (compound)
            add_array(cells, below, (ts_source){own_path(cells, node), *names}, along[0]);
        else if (open_member(cells, &member, node, *names, below))
            add_aligned(cells, &member, below, along[0], along[1]);
        ts_node_close(&member);
    }
}

static bool holds_categories(const ts_cells *cells, const ts_node *node, const char *target)
{
    if (!strstr(target, "_categories"))
        return false;
    TS_FOR_ELEMENTS(element, cells)
    if (element->categories.path && strcmp(element->categories.path, ts_node_path(node)) == 0)
        return true;
    return false;
}

/* anndata moves the graphs of older files from uns/neighbors to obsp. */
static void add_graph(ts_cells *cells, const ts_node *node, const char *target)
{
    const char *moved = ts_cells_text(cells, "obsp%s", strrchr(target, '/'));
    if (!ts_cells_find(cells, "obsp"))
        ts_cells_add_group(cells, "obsp", "dict", NULL);
    if (ts_cells_find(cells, moved))
        ts_cells_add_refusal(cells, target, ts_cells_text(cells, "%s: would take the place of %s", node->name, moved));
    else
        ts_cells_add_matrix(cells, moved, own_path(cells, node), TS_OBS, TS_OBS);
}

/* NOLINTNEXTLINE(misc-no-recursion): to a depth of DEEPEST */
static void add_unstructured(ts_cells *cells, const ts_node *node, const char *target, int depth)
{
    if (depth > DEEPEST) {
        ts_error_set(&cells->failure, TS_FAILED, "%.200s...: lies more than %d groups deep; do links form a loop?",
                     node->name, DEEPEST);
    } else if (is_matrix(node) && (strcmp(target, "uns/neighbors/distances") == 0 ||
                                   strcmp(target, "uns/neighbors/connectivities") == 0)) {
        add_graph(cells, node, target);
    } else if (ts_node_has(node, "__categories")) {
        add_frame(cells, node, target, TS_UNSLICED);
    } else if (!ts_node_is_dataset(node)) {
        ts_cells_add_group(cells, target, NULL, own_path(cells, node));
        for (const char *const *name = ts_cells_members(cells, node, "."); *name && !cells->failure.status; name++) {
            const char *below = ts_cells_text(cells, "%s/%s", target, *name);
            ts_node member = {0};
            if (open_member(cells, &member, node, *name, below))
                add_unstructured(cells, &member, below, depth + 1);
            ts_node_close(&member);
        }
    } else if (!holds_categories(cells, node, target)) {
        add_array(cells, target, (ts_source){own_path(cells, node)}, TS_UNSLICED);
    }
}

/* One of the members that an AnnData or its raw may have, but for uns and raw. */
static void add_member(ts_cells *cells, const ts_node *group, const char *name, const char *target)
{
    ts_node node = {0};
    if (!open_member(cells, &node, group, name, target))
        return;
    int mapping = 0;
    while (mapping < TS_COUNT(mappings) && strcmp(mappings[mapping].target, target) != 0)
        mapping++;
    if (mapping < TS_COUNT(mappings))
        add_mapping(cells, &node, target, mappings[mapping].along);
    else if (strcmp(target, "X") == 0 || strcmp(target, "raw/X") == 0)
        add_aligned(cells, &node, target, TS_OBS, *target == 'X' ? TS_VAR : TS_UNSLICED);
    else if (strcmp(target, "obs") == 0 || strcmp(target, "var") == 0 || strcmp(target, "raw/var") == 0)
        add_frame(cells, &node, target, *target == 'o' ? TS_OBS : *target == 'v' ? TS_VAR : TS_UNSLICED);
    else
        ts_cells_add_refusal(cells, target, why_not(cells, &node));
    ts_node_close(&node);
}

static void add_raw(ts_cells *cells)
{
    ts_node raw = {0};
    if (!open_member(cells, &raw, &cells->root, "raw", "raw"))
        return;
    if (is_null(&raw))
        add_array(cells, "raw", (ts_source){own_path(cells, &raw)}, TS_UNSLICED);
    else if (ts_node_is_dataset(&raw))
        ts_cells_add_refusal(cells, "raw", why_not(cells, &raw));
    else
        ts_cells_add_group(cells, "raw", "raw", own_path(cells, &raw));
    for (const char *const *name = ts_cells_members(cells, &raw, "."); *name && !ts_node_is_dataset(&raw); name++)
        add_member(cells, &raw, *name, ts_cells_text(cells, "raw/%s", *name));
    ts_node_close(&raw);
}

void ts_describe_anndata(ts_cells *cells)
{
    const ts_node *root = &cells->root;
    ts_cells_add_group(cells, "", "anndata", own_path(cells, root));
    for (const char *const *name = ts_cells_members(cells, root, "."); *name; name++) {
        if (strcmp(*name, "raw") == 0) {
            add_raw(cells);
        } else if (strncmp(*name, "raw.", strlen("raw.")) == 0) { /* before 0.7 */
            if (!ts_cells_find(cells, "raw"))
                ts_cells_add_group(cells, "raw", "raw", NULL);
            add_member(cells, root, *name, ts_cells_text(cells, "raw/%s", *name + strlen("raw.")));
        } else if (strcmp(*name, "uns") != 0) {
            add_member(cells, root, *name, *name);
        }
    }
    for (int axis = 0; axis < 2; axis++)
        if (!ts_node_has(root, ts_cells_axis_name(axis)))
            ts_cells_add_column(cells, ts_cells_add_frame(cells, ts_cells_axis_name(axis), axis, NULL),
                                (ts_element){.name = "_index"});
    ts_node uns = {0};
    if (ts_node_has(root, "uns") && open_member(cells, &uns, root, "uns", "uns"))
        add_unstructured(cells, &uns, "uns", 0);
    ts_node_close(&uns);
}
