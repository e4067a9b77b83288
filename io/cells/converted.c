/* 10x, BIOM, loom and h5Seurat files, which store genes by cells, as AnnData. Columns are named as scanpy.read_10x_h5,
 * biom's Table.to_anndata and anndata.io.read_loom name them. */
#include "io/cells/describe.h"

#include "io/hdf5/attribute.h"

#include <inttypes.h>
#include <string.h>

static void begin(ts_cells *cells, const char *matrix)
{
    cells->transposed = true;
    ts_cells_add_group(cells, "", "anndata", NULL);
    ts_cells_add(cells, (ts_element){TS_ELEMENT_MATRIX, "X", {TS_OBS, TS_VAR}, .values = {matrix}});
}

/* Adds a frame whose index is at `path` below `parent`, or is the positions if nothing is. */
static int add_frame(ts_cells *cells, int axis, const ts_node *parent, const char *path, const char *name)
{
    const int frame = ts_cells_add_frame(cells, ts_cells_axis_name(axis), axis, NULL);
    ts_element index = {.name = "_index"};
    if (ts_node_has(parent, path))
        index = (ts_element){.name = name, .values = {ts_cells_path(cells, parent, path)}};
    ts_cells_add_column(cells, frame, index);
    return frame;
}

static void add_column(ts_cells *cells, int frame, const char *name, const char *path, int64_t field)
{
    if (ts_node_has(&cells->root, path))
        ts_cells_add_column(
            cells, frame,
            (ts_element){.name = name, .values = {ts_cells_path(cells, &cells->root, path), .field = field}});
}

static void ignore(ts_cells *cells, const char *path)
{
    ts_cells_add(cells, (ts_element){TS_ELEMENT_IGNORED, path});
}

static void ignore_members(ts_cells *cells, const char *group)
{
    for (const char *const *name = ts_cells_members(cells, &cells->root, group); *name; name++)
        ignore(cells, ts_cells_text(cells, "%s/%s", group, *name));
}

/* Of rank -1 unless there is a dataset at `path`. */
static ts_dataset_info outline(const ts_cells *cells, const char *path)
{
    ts_node node = {0};
    ts_error ignored;
    ts_dataset_info info = {.rank = -1};
    if (ts_node_open(&node, &cells->root, path, &ignored) == TS_OK && ts_node_is_dataset(&node))
        info = ts_node_dataset_info(&node);
    ts_node_close(&node);
    return info;
}

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

bool ts_is_10x(const ts_node *node)
{
    return ts_node_has(node, "indptr") && ts_node_has(node, "barcodes") &&
           (ts_node_has(node, "features") || ts_node_has(node, "genes"));
}

void ts_describe_10x(ts_cells *cells)
{
    static const char *const known[] = {
        "barcodes", "data", "features", "filtered_barcodes", "genes", "gene_names", "shape", "indices", "indptr", NULL};
    static const char *const renamed[] = {"name", "id", "gene_id", "feature_type", "_all_tag_keys", NULL};
    const ts_node *root = &cells->root;
    begin(cells, ts_node_path(root));
    add_column(cells, add_frame(cells, TS_OBS, root, "barcodes", "_index"), "filtered_barcodes", "filtered_barcodes",
               0);
    const bool version_2 = !ts_node_has(root, "features");
    const bool probes = ts_node_has(root, "features/gene_id");
    const int var = add_frame(cells, TS_VAR, root, version_2 ? "gene_names" : "features/name", "_index");
    add_column(cells, var, "gene_ids", version_2 ? "genes" : "features/gene_id", 0);
    add_column(cells, var, probes ? "probe_ids" : "gene_ids", "features/id", 0);
    add_column(cells, var, "feature_types", "features/feature_type", 0);
    const char *const *features = ts_cells_members(cells, root, "features");
    for (const char *const *name = features; *name; name++) {
        const char *path = ts_cells_text(cells, "features/%s", *name);
        if (!is_among(*name, renamed) && outline(cells, path).rank == 1)
            add_column(cells, var, *name, path, 0);
    }
    for (const char *const *name = features; *name; name++) {
        const char *path = ts_cells_text(cells, "features/%s", *name);
        if (!is_among(*name, renamed) && outline(cells, path).rank != 1)
            ignore(cells, path);
    }
    for (const char *const *name = ts_cells_members(cells, root, "."); *name; name++)
        if (!is_among(*name, known))
            ignore(cells, *name);
}

/* A list for each row, such as a taxonomy, becomes the columns NAME_0, NAME_1, ... */
static void add_biom_axis(ts_cells *cells, int axis, const char *group)
{
    const int frame = add_frame(cells, axis, &cells->root, ts_cells_text(cells, "%s/ids", group), "_index");
    const char *metadata = ts_cells_text(cells, "%s/metadata", group);
    for (const char *const *name = ts_cells_members(cells, &cells->root, metadata); *name; name++) {
        const char *path = ts_cells_text(cells, "%s/%s", metadata, *name);
        const ts_dataset_info info = outline(cells, path);
        if (info.rank != 2)
            add_column(cells, frame, *name, path, 0);
        for (int64_t field = 0; info.rank == 2 && field < info.shape[1] && !cells->failure.status; field++)
            add_column(cells, frame, ts_cells_text(cells, "%s_%" PRId64, *name, field), path, field + 1);
    }
    ignore_members(cells, ts_cells_text(cells, "%s/group-metadata", group));
}

void ts_describe_biom(ts_cells *cells)
{
    const ts_node *root = &cells->root;
    const bool by_sample = !ts_node_path(root)[1] && ts_node_has(root, "sample/matrix");
    begin(cells, by_sample ? "/sample/matrix" : ts_node_path(root));
    add_biom_axis(cells, TS_OBS, "sample");
    add_biom_axis(cells, TS_VAR, "observation");
}

bool ts_is_loom(const ts_node *node)
{
    return ts_node_has(node, "matrix") && ts_node_has(node, "row_attrs") && ts_node_has(node, "col_attrs");
}

/* An attribute with several values for each row goes to obsm or varm. */
static void add_loom_axis(ts_cells *cells, int axis, const char *group, const char *index)
{
    const char *axis_name = ts_cells_axis_name(axis);
    const char *const *names = ts_cells_members(cells, &cells->root, group);
    if (!is_among(index, names))
        index = ts_cells_text(cells, "%s_names", axis_name); /* as anndata writes a loom file */
    const int frame = add_frame(cells, axis, &cells->root, ts_cells_text(cells, "%s/%s", group, index), index);
    for (int wide = 0; wide < 2; wide++) {
        if (wide)
            ts_cells_add_group(cells, ts_cells_text(cells, "%sm", axis_name), "dict", NULL);
        for (const char *const *name = names; *name; name++) {
            const char *path = ts_cells_text(cells, "%s/%s", group, *name);
            const ts_dataset_info info = outline(cells, path);
            if (strcmp(*name, index) == 0 || wide != (info.rank > 2 || (info.rank == 2 && info.shape[1] != 1)))
                continue;
            if (wide)
                ts_cells_add(cells, (ts_element){TS_ELEMENT_ARRAY,
                                                 ts_cells_text(cells, "%sm/%s", axis_name, *name),
                                                 {axis, TS_UNSLICED},
                                                 .values = {ts_cells_path(cells, &cells->root, path)}});
            else
                add_column(cells, frame, *name, path, info.rank == 2);
        }
    }
}

void ts_describe_loom(ts_cells *cells)
{
    const ts_node *root = &cells->root;
    begin(cells, ts_cells_path(cells, root, "matrix"));
    ts_cells_add_group(cells, "layers", "dict", NULL);
    for (const char *const *name = ts_cells_members(cells, root, "layers"); *name; name++) {
        const char *layer = ts_cells_text(cells, "layers/%s", *name);
        ts_cells_add_matrix(cells, layer, ts_cells_path(cells, root, layer), TS_OBS, TS_VAR);
    }
    add_loom_axis(cells, TS_OBS, "col_attrs", "CellID");
    add_loom_axis(cells, TS_VAR, "row_attrs", "Gene");
    TS_FOR_ELEMENTS(element, cells)
    element->values.escaped = true;
    ignore_members(cells, "col_graphs");
    ignore_members(cells, "row_graphs");
}

/* Each matrix of an assay, /assays/ASSAY/SLOT, is a data set of its own. */
bool ts_is_seurat_matrix(const ts_node *node)
{
    const char *path = ts_node_path(node);
    const char *slot =
        strncmp(path, "/assays/", strlen("/assays/")) == 0 ? strchr(path + strlen("/assays/"), '/') : NULL;
    return slot && ((ts_node_has(node, "indptr") && ts_attribute_exists(node, "dims")) ||
                    (strcmp(slot, "/scale.data") == 0 && ts_node_is_dataset(node)));
}

/* A frame is a compound dataset, or a group in which a factor has `levels` and `values`. */
static void add_seurat_columns(ts_cells *cells, int frame, const ts_node *parent, const char *path)
{
    ts_node node = {0};
    if (!ts_node_has(parent, path) || ts_node_open(&node, parent, path, &cells->failure))
        return;
    const char *const *names = ts_attribute_exists(&node, "colnames")
                                   ? ts_cells_attribute_texts(cells, &node, "colnames")
                                   : ts_cells_members(cells, &node, ".");
    for (; *names; names++) {
        const char *levels = ts_cells_text(cells, "%s/levels", *names);
        ts_element column = {.name = *names, .values = {ts_cells_path(cells, &node, *names)}};
        if (ts_node_is_dataset(&node)) {
            column.values = (ts_source){ts_cells_path(cells, parent, path), *names};
        } else if (ts_node_has(&node, levels)) {
            column.values.path = ts_cells_text(cells, "%s/values", column.values.path);
            column.categories.path = ts_cells_path(cells, &node, levels);
            column.first_code = 1;
        }
        if (strcmp(*names, "_index") != 0)
            ts_cells_add_column(cells, frame, column);
    }
    ts_node_close(&node);
}

void ts_describe_seurat(ts_cells *cells)
{
    const char *path = ts_node_path(&cells->root);
    const int assay = (int)(strchr(path + strlen("/assays/"), '/') - path) - 1;
    const bool scaled = ts_node_is_dataset(&cells->root);
    ts_node file = {0};
    if (ts_node_open(&file, &cells->root, "/", &cells->failure))
        return;
    begin(cells, path);
    cells->transposed = !scaled; /* R's dense matrices are column-major, so HDF5 shows them as cells by genes */
    add_seurat_columns(cells, add_frame(cells, TS_OBS, &file, "cell.names", "_index"), &file, "meta.data");
    const char *features = ts_cells_text(cells, "%.*s/%sfeatures", assay, path + 1, scaled ? "scaled." : "");
    const int var = add_frame(cells, TS_VAR, &file, features, "_index");
    if (!scaled)
        add_seurat_columns(cells, var, &file, ts_cells_text(cells, "%.*s/meta.features", assay, path + 1));
    ts_node_close(&file);
}
