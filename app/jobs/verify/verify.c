/* Checksums come first, because damage explains a broken structure better than the structure does. */
#include "app/jobs/verify/verify.h"

#include "app/jobs/verify/checks.h"
#include "io/array/checksum.h"
#include "io/hdf5/attribute.h"
#include "io/hdf5/find.h"
#include "io/hdf5/manifest.h"
#include "io/tensor/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const ts_tree *tree; /* NULL unless one is given */
    ts_ids tree_ids;

    char written_path[TS_MAX_NAME]; /* the path of the last object seen that treeslice wrote, or "" */
    int64_t checked, unchecked, bytes, samples;
    json_t *objects;
} verification;

static bool is_within(const char *path, const char *group)
{
    const size_t length = strlen(group);
    return length > 0 && strncmp(path, group, length) == 0 && (length == 1 || path[length] == '/' || !path[length]);
}

static ts_status check_crc(const ts_node *node, void *context, bool *descend, ts_error *error)
{
    verification *self = context;
    *descend = true;
    if (!is_within(ts_node_path(node), self->written_path) && ts_attribute_exists(node, "treeslice_kind"))
        snprintf(self->written_path, sizeof self->written_path, "%s", ts_node_path(node));
    if (ts_node_check_format(node, error))
        return TS_FAILED;
    if (!ts_node_is_dataset(node))
        return TS_OK;
    if (!ts_attribute_exists(node, "crc32")) {
        self->unchecked++;
        if (is_within(ts_node_path(node), self->written_path))
            return ts_fail(error, "%s: has no crc32 attribute, so it is not as treeslice wrote it", node->name);
        return TS_OK;
    }
    ts_checksum found;
    int64_t recorded = 0;
    if (ts_attribute_integer(node, "crc32", &recorded, error) || ts_dataset_checksum(node, &found, error))
        return TS_FAILED;
    if (recorded != found.crc)
        return ts_fail(error, "%s: its attribute crc32 is %" PRId64 ", which is no CRC-32", node->name, recorded);
    self->checked++;
    self->bytes += found.bytes;
    return TS_OK;
}

static ts_status count_dataset(const ts_node *node, void *count, bool *descend, ts_error *error)
{
    (void)error;
    *descend = true;
    *(int64_t *)count += ts_node_is_dataset(node);
    return TS_OK;
}

static ts_status check_complete(const ts_node *node, ts_error *error)
{
    int64_t written = 0;
    int64_t found = 0;
    if (ts_attribute_integer(node, "treeslice_datasets", &written, error) ||
        (written > 0 && ts_node_walk(node, count_dataset, &found, error)))
        return TS_FAILED;
    if (found < written)
        return ts_fail(error, "%s: was written with %" PRId64 " datasets, but has %" PRId64, node->name, written,
                       found);
    return TS_OK;
}

static ts_status match_items(verification *self, const ts_node *samples, ts_error *error)
{
    ts_ids ids = {0};
    const bool failed = ts_ids_open(&ids, samples, "item", error) || ts_ids_match(&ids, &self->tree_ids, error);
    ts_ids_close(&ids);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status check_object(const ts_node *node, void *context, bool *descend, ts_error *error)
{
    verification *self = context;
    const char *kind;
    *descend = true;
    if (ts_verify_object(node, self->tree, &kind, error) || check_complete(node, error))
        return TS_FAILED;
    if (!kind)
        return TS_OK;
    const bool samples = strcmp(kind, "samples") == 0;
    self->samples += samples;
    if (samples && match_items(self, node, error))
        return TS_FAILED;
    if (json_array_append_new(self->objects, json_pack("{s:s, s:s}", "path", ts_node_path(node), "kind", kind)))
        return ts_fail(error, "%s: cannot report it; is its name UTF-8?", node->name);
    return TS_OK;
}

/* Each part of a folder has its own checksums, of its copies of what all parts hold too. */
static ts_status check_crcs(verification *self, const ts_node *node, ts_error *error)
{
    char folder[TS_MAX_NAME];
    snprintf(folder, sizeof folder, "%.*s", node->path_at - 1, node->name);
    if (!ts_is_parts_folder(folder))
        return ts_node_walk(node, check_crc, self, error);
    ts_parts parts = {0};
    bool failed = ts_parts_open(&parts, node->inputs, folder, error);
    for (int64_t index = 0; index < parts.count && !failed; index++) {
        const ts_part_name name = ts_part_name_in(folder, index);
        ts_node root = {0};
        ts_node part = {0};
        failed = ts_node_open_input(&root, node->inputs, name.text, error) ||
                 ts_node_open(&part, &root, ts_node_path(node), error) || ts_node_walk(&part, check_crc, self, error);
        ts_node_close(&part);
        ts_node_close(&root);
    }
    ts_parts_close(&parts);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status check_file(verification *self, ts_inputs *inputs, const char *input, ts_error *error)
{
    const char *extension = strrchr(input, '.');
    if (extension && strcmp(extension, ".partial") == 0)
        return ts_fail(error, "%s: is the output of a run that has not finished; " TS_PARAM(resume) " finishes it",
                       input);
    ts_node node = {0};
    const bool failed = (ts_is_sparse_file(input) ? ts_node_find(&node, inputs, input, ts_is_tensor, "a tensor", error)
                                                  : ts_node_open_input(&node, inputs, input, error)) ||
                        check_crcs(self, &node, error) || ts_node_walk(&node, check_object, self, error);
    ts_node_close(&node);
    if (failed)
        return TS_FAILED;
    if (self->tree && self->samples == 0)
        return ts_fail(error, "%s: holds no samples to check against the tree", input);
    if (self->checked == 0 && json_array_size(self->objects) == 0)
        return ts_fail(error, "%s: holds no checksum and no object that can be verified", input);
    return TS_OK;
}

static void report(const verification *self, ts_report *to)
{
    ts_report_value(to, "ok", json_true());
    ts_report_value(to, "datasets", json_integer(self->checked));
    ts_report_value(to, "datasets_without_crc32", json_integer(self->unchecked));
    ts_report_value(to, "bytes", json_integer(self->bytes));
    ts_report_value(to, "tree", json_boolean(self->tree));
    ts_report_value(to, "objects", json_incref(self->objects));
}

ts_status ts_verify(const void *options, ts_run *run, ts_error *error)
{
    const ts_verify_options *given = options;
    verification self = {.objects = json_array()};
    ts_buffer block = {0};
    ts_tree tree;
    ts_status status = TS_OK;
    if (ts_tree_source_given(&given->tree))
        status = ts_tree_source_load(run->inputs, &given->tree, TS_TREE_WEIGHTS, &block, error);
    if (status == TS_OK && block.data) {
        tree = ts_tree_view(&block);
        self.tree = &tree;
        status = ts_tree_source_ids(run->inputs, &given->tree, &self.tree_ids, error);
    }
    if (status == TS_OK)
        status = check_file(&self, run->inputs, given->input, error);
    if (status == TS_OK)
        report(&self, run->report);
    json_decref(self.objects);
    ts_ids_close(&self.tree_ids);
    ts_buffer_free(&block);
    return status;
}
