#include "io/tensor/frostt.h"

#include "io/tensor/entry_lines.h"

#include <fnmatch.h>
#include <inttypes.h>

bool ts_is_frostt(const ts_node *node)
{
    return !ts_node_is_hdf5(node) &&
           (ts_has_extension(node->name, ".tns") || fnmatch("*.tns.gz", node->name, FNM_CASEFOLD) == 0);
}

static ts_status read_entries(ts_description *description, ts_source *source, ts_inputs *inputs, ts_error *error)
{
    const char *at = source->head;
    int64_t lines = 0;
    const int axes = ts_entry_lines_peek(source, &at, &lines, NULL, 0) - 1;
    if (axes < 0)
        return ts_fail(error, "%s: has no entry, and so no shape", source->name);
    if (axes < 1 || axes > TS_MAX_RANK)
        return ts_fail(error, "%s: line %" PRId64 ": must have 1 to %d coordinates and a value, between blanks",
                       source->name, lines + 1, TS_MAX_RANK);
    ts_entry_lines entries = {.axes = axes,
                              .value_type = TS_FLOAT64,
                              .index = description->opened.index,
                              .values = description->opened.values};
    if (ts_entry_lines_read(&entries, source, inputs, error))
        return TS_FAILED;
    description->rank = description->sparse_dim = axes;
    memcpy(description->shape, entries.largest, sizeof entries.largest);
    return TS_OK;
}

ts_status ts_frostt_describe(ts_description *description, const ts_node *node, ts_error *error)
{
    ts_source source = {0};
    const bool failed = ts_source_open(&source, node->inputs, node->name, error) ||
                        read_entries(description, &source, node->inputs, error);
    ts_source_close(&source);
    return failed ? TS_FAILED : TS_OK;
}
