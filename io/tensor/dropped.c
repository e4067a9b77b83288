#include "io/tensor/dropped.h"

#include "io/hdf5/attribute.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum { NAMES_SHOWN = 40 };

typedef struct {
    const char *kept[TS_MAX_RANK + 5]; /* whole names, "FILE:/path" */
    int kept_count;
    const ts_output *output;
    const char *top;
    char last[TS_MAX_NAME];
    int listed;
    ts_buffer *list;
} dropped_list;

static void mark_kept(dropped_list *state, const char *name)
{
    if (*name)
        state->kept[state->kept_count++] = name;
}

/* Of a dataset's name, how much names the largest group around it of which nothing is kept; 0 if it is kept. */
static size_t dropped_prefix(const dropped_list *state, const char *name)
{
    size_t shared = strlen(state->top);
    for (int i = 0; i < state->kept_count; i++) {
        size_t same = 0;
        while (name[same] && name[same] == state->kept[i][same])
            same++;
        if (!state->kept[i][same] && (!name[same] || name[same] == '/'))
            return 0;
        while (same > shared && name[same - 1] != '/')
            same--;
        shared = same > shared ? same : shared;
    }
    return name[shared] ? shared + 1 + strcspn(name + shared + 1, "/") : 0;
}

/* `part` starts with ", ". */
static ts_status add_to_list(dropped_list *state, const char part[TS_MAX_NAME], ts_error *error)
{
    if (strcmp(part, state->last) == 0 || ++state->listed > NAMES_SHOWN + 1)
        return TS_OK;
    memcpy(state->last, part, TS_MAX_NAME);
    const char *shown = state->listed > NAMES_SHOWN ? " and more" : part + (state->listed == 1 ? 2 : 0);
    return ts_buffer_append(state->list, shown, (int64_t)strlen(shown), error);
}

static ts_status list_dataset(const ts_node *node, void *context, bool *descend, ts_error *error)
{
    dropped_list *state = context;
    *descend = strcmp(node->name, state->top) == 0 || strcmp(strrchr(node->name, '/'), "/shape") != 0;
    const int length = *descend && ts_node_is_dataset(node) ? (int)dropped_prefix(state, node->name) : 0;
    char part[TS_MAX_NAME];
    if (length == 0 ||
        ts_output_has(state->output, node->name + strlen(state->top) + (node->name[strlen(state->top)] == '/')))
        return TS_OK;
    snprintf(part, sizeof part, ", %.*s", length - node->path_at, ts_node_path(node));
    return add_to_list(state, part, error);
}

static bool belongs_to_a_layout(const char *attribute)
{
    static const char *const patterns[] = {"treeslice_*", "crc32",      "shape",           "coalesced", "encoding-*",
                                           "binsparse",   "h5sparse_*", "MATLAB_*",        "format",    "format-*",
                                           "nnz",         "item_axis",  "items_renumbered"};
    for (int i = 0; i < TS_COUNT(patterns); i++)
        if (fnmatch(patterns[i], attribute, 0) == 0)
            return true;
    return false;
}

static ts_status list_attributes(dropped_list *state, const ts_node *node, ts_error *error)
{
    char name[TS_MAX_NAME];
    char part[TS_MAX_NAME];
    for (int i = 0; state->listed <= NAMES_SHOWN && ts_attribute_name(node, i, name); i++) {
        snprintf(part, sizeof part, ", attribute '%.200s'", name);
        if (!belongs_to_a_layout(name) && !ts_output_has(state->output, name) && add_to_list(state, part, error))
            return TS_FAILED;
    }
    return TS_OK;
}

ts_status ts_tensor_list_dropped(const ts_output *output, const ts_tensor *source, ts_buffer *list, ts_error *error)
{
    dropped_list state = {.output = output, .list = list, .top = source->node.name};
    ts_node fill = {0};
    ts_error unreadable; /* a damaged object that the job did not need is no reason to lose the job */
    list->size = 0;
    if (source->node.id > 0) {
        mark_kept(&state, source->values.name);
        mark_kept(&state, source->pointers.name);
        if (source->has_fill && ts_node_open(&fill, &source->node, "fill_value", &unreadable) == TS_OK)
            mark_kept(&state, fill.name);
        for (int axis = 0; axis < source->spec.rank; axis++)
            mark_kept(&state, source->index[axis].name);
        ts_node_walk(&source->node, list_dataset, &state, &unreadable);
        list_attributes(&state, &source->node, &unreadable);
    }
    ts_node_close(&fill);
    return ts_buffer_append(list, "", 1, error);
}
