#include "io/hdf5/find.h"

#include "io/hdf5/attribute.h"
#include "io/hdf5/strings.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { CHOICES_SHOWN = 20 };

bool ts_input_means_hdf5(const char *input)
{
    char file[TS_MAX_NAME];
    const char *path, *dot = strrchr(input, '.');
    ts_error ignored;
    return ts_input_split(input, file, &path, &ignored) || path || ts_input_is_hdf5(input) ||
           (dot && (strcmp(dot, ".h5") == 0 || strcmp(dot, ".hdf5") == 0 || strcmp(dot, ".h5ad") == 0));
}

ts_status ts_node_check_format(const ts_node *node, ts_error *error)
{
    int64_t format = TS_FILE_FORMAT;
    if (ts_attribute_integer(node, "treeslice_format", &format, error))
        return TS_FAILED;
    if (format > TS_FILE_FORMAT)
        return ts_fail(error, "%s: has format %" PRId64 ", and this treeslice reads up to %d; use a newer one",
                       node->name, format, TS_FILE_FORMAT);
    return TS_OK;
}

typedef struct {
    ts_node_predicate *fits;
    int count;
    char first[TS_MAX_NAME];
    ts_error list;
} choices;

/* Strings beside an object are its names, so they are taken only when asked for by their path. */
static ts_status collect_choice(const ts_node *node, void *context, bool *descend, ts_error *error)
{
    (void)error;
    choices *found = context;
    if (!found->fits(node) || ts_is_strings(node))
        return TS_OK;
    *descend = false;
    if (found->count++ == 0)
        snprintf(found->first, sizeof found->first, "%s", ts_node_path(node));
    if (found->count <= CHOICES_SHOWN)
        ts_error_append(&found->list, "\n  %s", node->name);
    else if (found->count == CHOICES_SHOWN + 1)
        ts_error_append(&found->list, "\n  ...");
    return TS_OK;
}

bool ts_is_h5ad_name(const char *file)
{
    return ts_has_extension(file, ".h5ad");
}

static ts_status choose(ts_node *node, const ts_node *root, const char *file, ts_node_predicate *fits, const char *what,
                        ts_error *error)
{
    if ((ts_is_h5ad_name(file) || ts_attribute_is(root, "encoding-type", "anndata")) && ts_node_has(root, "X"))
        return ts_node_open(node, root, "X", error);
    choices found = {.fits = fits};
    if (ts_node_walk(root, collect_choice, &found, error))
        return TS_FAILED;
    if (found.count == 0)
        return ts_fail(error, "%s: holds nothing that is %s; `treeslice info` lists what it holds", file, what);
    if (found.count > 1)
        return ts_fail(error, "%s: holds %d objects that could be %s; name one:%s", file, found.count, what,
                       found.list.message);
    return ts_node_open(node, root, found.first, error);
}

ts_status ts_node_find(ts_node *node, ts_inputs *inputs, const char *input, ts_node_predicate *fits, const char *what,
                       ts_error *error)
{
    char file[TS_MAX_NAME];
    const char *path;
    if (ts_input_split(input, file, &path, error))
        return TS_FAILED;
    const ts_node whole = ts_node_of_file(inputs, file);
    if (!path && !ts_input_is_hdf5(input) && fits(&whole)) {
        *node = whole;
        return ts_inputs_add(inputs, file, error);
    }
    ts_node root = {0};
    const bool failed = ts_node_open_input(path ? node : &root, inputs, input, error) ||
                        (!path && choose(node, &root, file, fits, what, error)) || ts_node_check_format(node, error);
    ts_node_close(&root);
    if (failed)
        return TS_FAILED;
    return fits(node) ? TS_OK : ts_fail(error, "%s: is not %s", node->name, what);
}
