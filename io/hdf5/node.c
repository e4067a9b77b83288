#include "io/hdf5/node.h"

#include "io/hdf5/h5.h"
#include "io/hdf5/joined.h"
#include "io/hdf5/text_crc.h"

#include <stdio.h>
#include <string.h>

ts_node ts_node_of_file(ts_inputs *inputs, const char *file)
{
    ts_node node = {.inputs = inputs};
    node.path_at = snprintf(node.name, sizeof node.name, "%.*s", TS_MAX_NAME - 1, file);
    return node;
}

bool ts_input_is_hdf5(const char *input)
{
    char file[TS_MAX_NAME];
    const char *path;
    ts_error ignored;
    return ts_input_split(input, file, &path, &ignored) == TS_OK &&
           (ts_h5_has_signature(file) || ts_is_parts_folder(file));
}

static ts_status open_root(ts_node *root, ts_inputs *inputs, const char *file, ts_error *error)
{
    TS_H5_READ_SCOPE(file);
    hid_t opened = 0;
    ts_status status = (ts_is_parts_folder(file) ? ts_joined_open : ts_h5_open_input)(&opened, inputs, file, error);
    root->inputs = inputs;
    if (status == TS_OK && (root->id = H5Oopen(opened, "/", H5P_DEFAULT)) < 0)
        status = ts_h5_fail(error, file, "open it");
    root->path_at = snprintf(root->name, sizeof root->name, "%.*s:/", TS_MAX_NAME - 3, file) - 1;
    ts_h5_close(&opened);
    return status;
}

static herr_t find_unreadable(unsigned depth, const H5E_error2_t *entry, void *unreadable)
{
    (void)depth;
    *(bool *)unreadable |= entry->maj_num == H5E_CACHE || entry->maj_num == H5E_IO;
    return 0;
}

/* H5Lexists fails, rather than says no, when a group on the way is missing. A link that cannot be read counts as there,
 * so that opening it reports the damage. */
static bool exists(hid_t parent, const char *path)
{
    const htri_t found = strcmp(path, "/") == 0 ? true : H5Lexists(parent, path, H5P_DEFAULT);
    bool unreadable = false;
    if (found < 0)
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, find_unreadable, &unreadable);
    return found > 0 || unreadable;
}

/* `from` is where HDF5 starts its search for `path`. */
static ts_status open_from(ts_node *node, hid_t from, const ts_node *parent, const char *path, ts_error *error)
{
    const bool absolute = path[0] == '/';
    const int kept = absolute ? parent->path_at : (int)strlen(parent->name);
    const char *separator = absolute || parent->name[kept - 1] == '/' ? "" : "/";
    *node = (ts_node){.inputs = parent->inputs, .path_at = parent->path_at};
    int length = snprintf(node->name, sizeof node->name, "%.*s%s%s", kept, parent->name, separator, path);
    if (length >= TS_MAX_NAME)
        return ts_fail(error, "%.200s...: the name is longer than %d bytes", node->name, TS_MAX_NAME - 1);
    while (length > node->path_at + 1 && node->name[length - 1] == '/')
        node->name[--length] = '\0';
    if (!exists(from, path))
        return ts_fail(error, "%s: no such dataset or group", node->name);
    node->id = H5Oopen(from, path, H5P_DEFAULT);
    if (node->id >= 0)
        return ts_text_crc_check(node->id, node->name, node->path_at, error);
    ts_h5_explain(error, node->name, "open it");
    if (strstr(error->message, "version"))
        ts_error_append(error,
                        "; it may have been written with a newer libver than this HDF5 %d.%d reads, so write it again "
                        "with libver='earliest' or build treeslice with a newer HDF5",
                        H5_VERS_MAJOR, H5_VERS_MINOR);
    return TS_FAILED;
}

/* Behind an external link, HDF5 would look for an absolute path in the file that the link led to. */
ts_status ts_node_open(ts_node *node, const ts_node *parent, const char *path, ts_error *error)
{
    if (!ts_node_is_hdf5(parent))
        return ts_fail(error, "%s: is not an HDF5 file", parent->name);
    TS_H5_READ_SCOPE(parent->name);
    char named[TS_MAX_NAME];
    char actual[TS_MAX_NAME] = "";
    snprintf(named, sizeof named, "%.*s", parent->path_at - 1, parent->name);
    if (path[0] != '/' || (H5Fget_name(parent->id, actual, sizeof actual) > 0 && strcmp(named, actual) == 0))
        return open_from(node, parent->id, parent, path, error);
    ts_node root = {0};
    const bool failed = open_root(&root, parent->inputs, named, error) || open_from(node, root.id, parent, path, error);
    ts_node_close(&root);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_node_open_input(ts_node *node, ts_inputs *inputs, const char *input, ts_error *error)
{
    char file[TS_MAX_NAME];
    const char *path;
    ts_node root = {0};
    const bool failed = ts_input_split(input, file, &path, error) || open_root(&root, inputs, file, error) ||
                        ts_node_open(node, &root, path ? path : "/", error);
    ts_node_close(&root);
    return failed ? TS_FAILED : TS_OK;
}

void ts_node_close(ts_node *node)
{
    TS_H5_READ_SCOPE(node->name);
    ts_h5_close(&node->id);
}

const char *ts_node_path(const ts_node *node)
{
    return node->name + node->path_at;
}

static H5I_type_t kind_of(const ts_node *node)
{
    TS_H5_READ_SCOPE(node->name);
    return H5Iget_type(node->id);
}

bool ts_node_is_dataset(const ts_node *node)
{
    return kind_of(node) == H5I_DATASET;
}

ts_dataset_info ts_node_dataset_info(const ts_node *dataset)
{
    TS_H5_READ_SCOPE(dataset->name);
    hid_t type = H5Dget_type(dataset->id);
    hid_t space = H5Dget_space(dataset->id);
    hsize_t shape[H5S_MAX_RANK];
    const ts_type element = ts_h5_describe(type);
    ts_dataset_info info = {.rank = (int)ts_max(0, H5Sget_simple_extent_dims(space, shape, NULL)),
                            .count = H5Sget_simple_extent_npoints(space),
                            .type_name = ts_type_name(element),
                            .numeric = element.kind != TS_OPAQUE};
    for (int axis = 0; axis < info.rank; axis++)
        info.shape[axis] = (int64_t)shape[axis];
    if (H5Tget_class(type) == H5T_STRING)
        info.type_name = "string";
    else if (H5Tget_class(type) == H5T_COMPOUND && !info.numeric)
        info.type_name = "compound";
    ts_h5_close(&space);
    ts_h5_close(&type);
    return info;
}

bool ts_node_has(const ts_node *node, const char *path)
{
    TS_H5_READ_SCOPE(node->name);
    return H5Iget_type(node->id) == H5I_GROUP && exists(node->id, path);
}

typedef struct {
    ts_buffer paths; /* each with a closing NUL */
    ts_error failure;
} link_list;

static herr_t append_link(hid_t group, const char *path, const H5L_info_t *link, void *context)
{
    (void)group;
    link_list *links = context;
    ts_h5_expect(TS_KIB);
    return link->type == H5L_TYPE_HARD &&
           ts_buffer_append(&links->paths, path, (int64_t)strlen(path) + 1, &links->failure);
}

static void list_links(link_list *links, const ts_node *group)
{
    TS_H5_READ_SCOPE(group->name);
    if (H5Lvisit(group->id, H5_INDEX_NAME, H5_ITER_INC, append_link, links) < 0)
        ts_h5_explain(&links->failure, group->name, "list its members");
}

/* The links are listed first, so that visitors run without the lock and may start threads that read. */
ts_status ts_node_walk(const ts_node *node, ts_visitor *visit, void *context, ts_error *error)
{
    bool descend = true;
    if (visit(node, context, &descend, error))
        return error->status;
    if (!descend || kind_of(node) != H5I_GROUP)
        return TS_OK;
    link_list links = {0};
    list_links(&links, node);
    const char *skipped = NULL; /* the last group not to descend into */
    bool failed = false;
    for (int64_t at = 0; at < links.paths.size && !failed;) {
        const char *path = (const char *)links.paths.data + at;
        at += (int64_t)strlen(path) + 1;
        if (skipped && strncmp(path, skipped, strlen(skipped)) == 0 && path[strlen(skipped)] == '/')
            continue;
        ts_node member = {0};
        descend = true;
        failed = ts_node_open(&member, node, path, error) ||
                 (kind_of(&member) != H5I_DATATYPE && visit(&member, context, &descend, error));
        skipped = descend ? NULL : path;
        ts_node_close(&member);
    }
    ts_buffer_free(&links.paths);
    if (!failed && links.failure.status)
        *error = links.failure;
    return failed || links.failure.status ? error->status : TS_OK;
}
