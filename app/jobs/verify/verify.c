/* Checksums come first, because damage explains a broken structure better than the structure does. */
#include "app/jobs/verify/verify.h"

#include "app/cli/tree_options.h"
#include "app/jobs/job.h"
#include "io/array/checksum.h"
#include "io/hdf5/attribute.h"
#include "io/hdf5/find.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    ts_tree_options tree_options;
    const ts_tree *tree; /* NULL unless one is given */

    char ours[TS_MAX_NAME]; /* the path of the last object seen that treeslice wrote, or "" */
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
    if (!is_within(ts_node_path(node), self->ours) && ts_attribute_exists(node, "treeslice_kind"))
        snprintf(self->ours, sizeof self->ours, "%s", ts_node_path(node));
    if (ts_node_check_format(node, error))
        return TS_FAILED;
    if (!ts_node_is_dataset(node))
        return TS_OK;
    if (!ts_attribute_exists(node, "crc32")) {
        self->unchecked++;
        if (is_within(ts_node_path(node), self->ours))
            return ts_fail(error, "%s: has no crc32 attribute, so it is not as treeslice wrote it", node->name);
        return TS_OK;
    }
    int64_t recorded = 0;
    ts_checksum found;
    if (ts_attribute_integer(node, "crc32", &recorded, error) || ts_dataset_checksum(node, &found, error))
        return TS_FAILED;
    if (recorded != found.crc)
        return ts_fail(error,
                       "%s: has changed since it was written: its CRC-32 is %" PRIu32 ", but crc32 says %" PRId64,
                       node->name, found.crc, recorded);
    self->checked++;
    self->bytes += found.bytes;
    return TS_OK;
}

static ts_status check_object(const ts_node *node, void *context, bool *descend, ts_error *error)
{
    verification *self = context;
    const char *kind;
    *descend = true;
    if (ts_verify_object(node, self->tree, &kind, error))
        return TS_FAILED;
    if (!kind)
        return TS_OK;
    self->samples += strcmp(kind, "samples") == 0;
    if (json_array_append_new(self->objects, json_pack("{s:s, s:s}", "path", ts_node_path(node), "kind", kind)))
        return ts_fail(error, "%s: cannot report it; is its name UTF-8?", node->name);
    return TS_OK;
}

static ts_status check_file(verification *self, ts_inputs *inputs, const char *input, ts_error *error)
{
    const char *extension = strrchr(input, '.');
    if (extension && strcmp(extension, ".partial") == 0)
        return ts_fail(error, "%s: is the output of a run that has not finished; --resume finishes it", input);
    ts_node node = {0};
    const bool failed = ts_node_open_input(&node, inputs, input, error) ||
                        ts_node_walk(&node, check_crc, self, error) || ts_node_walk(&node, check_object, self, error);
    ts_node_close(&node);
    if (failed)
        return TS_FAILED;
    if (self->tree && self->samples == 0)
        return ts_fail(error, "%s: holds no samples to check against the tree", input);
    if (self->checked == 0 && json_array_size(self->objects) == 0)
        return ts_fail(error, "%s: holds no checksum and no object that can be verified", input);
    return TS_OK;
}

static void print_text(const verification *self, const char *input)
{
    printf("%s: ok\n", input);
    if (self->checked == 0)
        printf("  checksums: no dataset has one\n");
    else
        printf("  checksums: %" PRId64 " of %" PRId64 " datasets have one, and all match (%" PRId64 " bytes)\n",
               self->checked, self->checked + self->unchecked, self->bytes);
    for (size_t i = 0; i < json_array_size(self->objects); i++) {
        const json_t *object = json_array_get(self->objects, i);
        const char *kind = json_string_value(json_object_get(object, "kind"));
        const char *verdict = "well formed";
        if (strcmp(kind, "samples") == 0)
            verdict = self->tree ? "every rule holds" : "well formed; --tree checks the nodes too";
        printf("  %s: %s, %s\n", json_string_value(json_object_get(object, "path")), kind, verdict);
    }
}

static ts_status print_json(const verification *self, ts_error *error)
{
    json_t *report = json_pack("{s:b, s:I, s:I, s:I, s:b, s:O}", "ok", true, "datasets", (json_int_t)self->checked,
                               "datasets_without_crc32", (json_int_t)self->unchecked, "bytes", (json_int_t)self->bytes,
                               "tree", self->tree != NULL, "objects", self->objects);
    const bool failed = json_dumpf(report, stdout, 0) != 0 || putchar('\n') == EOF;
    json_decref(report);
    return failed ? ts_fail(error, "cannot write the report") : TS_OK;
}

static ts_status verify(void *state, ts_run *run, ts_error *error)
{
    verification *self = state;
    const ts_tree_options *given = &self->tree_options;
    ts_buffer block = {0};
    ts_tree tree;
    ts_status status = TS_OK;
    if (given->tree || given->layers || given->travel)
        status = ts_tree_options_load(run->inputs, given, TS_TREE_WEIGHTS, &block, error);
    if (status == TS_OK && block.data) {
        tree = ts_tree_view(&block);
        self->tree = &tree;
    }
    self->objects = json_array();
    if (status == TS_OK)
        status = check_file(self, run->inputs, run->arguments[0], error);
    if (status == TS_OK && run->json)
        status = print_json(self, error);
    else if (status == TS_OK && !run->quiet)
        print_text(self, run->arguments[0]);
    self->tree = NULL;
    json_decref(self->objects);
    ts_buffer_free(&block);
    return status;
}

const ts_command ts_verify_command = {
    .name = "verify",
    .arguments = "INPUT [--tree TREE]",
    .summary = "Re-read a file and check its checksums, its structure and the rules of samples",
    .example = "treeslice verify week.h5\ntreeslice verify samples.h5 --tree tree.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .state_bytes = sizeof(verification),
    .options = {{ts_tree_option_table, offsetof(verification, tree_options)}},
    .alone = verify,
    .prints = true,
};
