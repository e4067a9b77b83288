/* Finding the objects of an input. */
#include "app/jobs/info/info.h"

#include "app/jobs/info/facts.h"
#include "io/array/npy.h"
#include "io/cells/cells.h"
#include "io/ragged/events.h"
#include "io/tensor/tensor.h"
#include "io/tree/tree_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    ts_listing *list;
    json_t *datasets;
    size_t skip; /* the length of the object's own name */
} members;

static ts_status add_dataset(const ts_node *node, void *context, bool *descend, ts_error *error)
{
    (void)error;
    const members *group = context;
    *descend = !ts_node_is_dataset(node);
    if (*descend)
        return TS_OK;
    const ts_dataset_info dataset = ts_node_dataset_info(node);
    const char *name = node->name + group->skip;
    ts_json_add(group->list, group->datasets,
                json_pack("{so ss so}", "dataset", ts_json_text(name + (*name == '/')), "dtype", dataset.type_name,
                          "shape", ts_json_integers(group->list, dataset.shape, dataset.rank)));
    return TS_OK;
}

static void begin_object(ts_listing *list, const char *path, const char *kind)
{
    ts_json_add(list, list->objects, json_pack("{so ss}", "path", ts_json_text(path), "kind", kind));
    list->object = json_array_get(list->objects, json_array_size(list->objects) - 1);
}

static ts_status put_numberings(ts_listing *list, const ts_node *node, ts_error *error)
{
    ts_status status = TS_OK;
    for (int i = 0; i < TS_ID_NOUNS && status == TS_OK && !ts_node_is_dataset(node); i++) {
        ts_ids ids = {0};
        char key[32];
        snprintf(key, sizeof key, "%s_numbering", ts_id_nouns[i]);
        status = ts_ids_open(&ids, node, ts_id_nouns[i], error);
        const ts_numbering *numbering = &ids.numbering;
        if (status == TS_OK && ts_numbering_is_text(numbering))
            ts_put(list, key,
                   json_sprintf("text:%" PRId64 ":%016" PRIx64, ts_numbering_highest(numbering),
                                (uint64_t)numbering->values[2 * numbering->steps - 1]));
        ts_ids_close(&ids);
    }
    return status;
}

static void put_failure(ts_listing *list, const ts_error *error)
{
    ts_put(list, "error", ts_json_text(error->message));
    if (list->first_failure.status == TS_OK)
        list->first_failure = *error;
}

static ts_status visit_cells(const ts_node *node, void *context, bool *descend, ts_error *error)
{
    *descend = !ts_is_cells(node);
    if (*descend)
        return TS_OK;
    /* A path is listed once, so a matrix that is a data set by itself only gains facts. */
    ts_listing *list = context;
    size_t i = 0;
    while ((list->object = json_array_get(list->objects, i++)) &&
           strcmp(json_string_value(json_object_get(list->object, "path")), ts_node_path(node)) != 0)
        ;
    if (!list->object)
        begin_object(list, ts_node_path(node), "cells");
    if (ts_put_cells(context, node, error))
        put_failure(context, error);
    return TS_OK;
}

static ts_status visit(const ts_node *node, void *context, bool *descend, ts_error *error)
{
    ts_listing *list = context;
    const bool owned = *list->owner && strncmp(ts_node_path(node), list->owner, strlen(list->owner)) == 0;
    if (owned && ts_node_is_dataset(node))
        return TS_OK;
    const ts_listed_kind *kind = ts_listed_kind_of(node);
    if (!kind || ts_is_biom_table(node))
        return TS_OK;
    /* An object may have others in groups of its own, but the groups of examples are their parts. */
    *descend = kind->fits != ts_is_examples;
    if (!owned)
        snprintf(list->owner, sizeof list->owner, "%s%s", ts_node_path(node), ts_node_path(node)[1] ? "/" : "");
    begin_object(list, ts_node_path(node), kind->name);
    if (ts_node_check_format(node, error) || kind->facts(list, node, error) || put_numberings(list, node, error)) {
        put_failure(list, error);
        return TS_OK;
    }
    if (ts_node_is_dataset(node))
        return TS_OK;
    members group = {list, ts_put_list(list, "datasets"), strlen(node->name)};
    return ts_node_walk(node, add_dataset, &group, error);
}

static ts_status describe_hdf5(ts_listing *list, ts_inputs *inputs, const char *input, ts_error *error)
{
    ts_node node = {0};
    const bool failed = ts_node_open_input(&node, inputs, input, error) || ts_node_walk(&node, visit, list, error) ||
                        ts_node_walk(&node, visit_cells, list, error);
    ts_node_close(&node);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status describe_tree(ts_listing *list, ts_inputs *inputs, const char *input, ts_error *error)
{
    ts_buffer block = {0};
    const ts_status status = ts_tree_read(&block, inputs, input, TS_TREE_WEIGHTS, error);
    if (status == TS_OK) {
        begin_object(list, input, "tree");
        ts_put_tree(list, &block);
    }
    ts_buffer_free(&block);
    return status;
}

static ts_status describe_tensor_file(ts_listing *list, ts_inputs *inputs, const char *input, ts_error *error)
{
    const ts_node file = ts_node_of_file(inputs, input);
    ts_tensor tensor = {0};
    const ts_status status = ts_tensor_open(&tensor, &file, error);
    if (status == TS_OK) {
        begin_object(list, input, "tensor");
        ts_put_tensor(list, &tensor.spec, tensor.origin);
    }
    ts_tensor_close(&tensor);
    return status;
}

ts_status ts_info(const void *options, ts_run *run, ts_error *error)
{
    const ts_info_options *self = options;
    const char *input = self->input;
    ts_listing list = {.objects = json_array(), .assumed = self->assumed};
    ts_report_value(run->report, "objects", list.objects);
    const bool other = !ts_input_is_hdf5(input);
    if ((other && ts_is_exported_tree(input)                       ? describe_tree
         : other && (ts_is_npy(input) || ts_is_sparse_file(input)) ? describe_tensor_file
                                                                   : describe_hdf5)(&list, run->inputs, input, error))
        return TS_FAILED;
    if (list.short_of_memory)
        return ts_fail(error, "%s: out of memory while describing it", input);
    if (json_array_size(list.objects) == 0)
        ts_report_note(run->report, "%s holds no datasets", input);
    *error = list.first_failure;
    return error->status;
}
