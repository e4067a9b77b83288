#include "io/tree/tree_file.h"

#include "io/hdf5/find.h"
#include "io/tree/easyrec.h"
#include "io/tree/hdf5.h"
#include "io/tree/paddle_read.h"
#include "io/tree/pb_read.h"

#include <sys/stat.h>

bool ts_is_exported_tree(const char *input)
{
    struct stat found;
    return ts_is_pb(input) || (stat(input, &found) == 0 && S_ISDIR(found.st_mode) && !ts_input_is_hdf5(input));
}

ts_status ts_tree_read(ts_buffer *block, ts_inputs *inputs, const char *input, int parts, ts_error *error)
{
    struct stat found;
    const bool exists = stat(input, &found) == 0;
    if (exists && S_ISDIR(found.st_mode))
        return ts_is_easyrec_folder(input) ? ts_tree_read_easyrec(block, inputs, input, error)
                                           : ts_tree_read_folder(block, inputs, input, parts, error);
    if (exists && (ts_is_pb(input) || !ts_input_means_hdf5(input)))
        return ts_tree_read_pb(block, inputs, input, parts, error);
    ts_node node = {0};
    const bool failed = ts_node_find(&node, inputs, input, ts_is_tree, "a tree", error) ||
                        ts_tree_read_hdf5(block, &node, parts, error);
    ts_node_close(&node);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_tree_ids_open(ts_ids *ids, ts_inputs *inputs, const char *input, ts_error *error)
{
    return ts_ids_open_input(ids, inputs, input, ts_is_tree, "item", error);
}
