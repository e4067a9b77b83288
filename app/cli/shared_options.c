#include "app/cli/shared_options.h"

#include "io/ragged/levels.h"
#include "io/tensor/spec.h"

#define SELECTION(member) offsetof(ts_selection_options, member)

const ts_option ts_selection_flags[] = {
    {"select", "RANGES", TS_OPTION_TEXT, SELECTION(select), "Ranges in NumPy's notation: '100:200,:,-5::2'"},
    {"axes", "A,...", TS_OPTION_INTEGERS, SELECTION(axes), "Ranges in Paddle's notation: the axes to cut",
     .high = TS_MAX_RANK},
    {"starts", "N,...", TS_OPTION_INTEGERS, SELECTION(starts), "Where each of --axes starts", .high = TS_MAX_RANK},
    {"ends", "N,...", TS_OPTION_INTEGERS, SELECTION(ends), "Where each of --axes ends", .high = TS_MAX_RANK},
    {"take", "AXIS=INPUT", TS_OPTION_AXIS_INPUTS, SELECTION(take),
     "A list of indices or a boolean mask, in HDF5, .npy or text; once for each axis"},
    {"mask", "AXIS=INPUT", TS_OPTION_AXIS_INPUTS, SELECTION(mask),
     "A mask of 0 and 1, or of true and false, as long as the axis"},
    {0},
};

const ts_option ts_tree_flags[] = {
    {"tree", "TREE", TS_OPTION_TEXT, offsetof(ts_tree_source, tree),
     "The tree: HDF5, .pb, or a folder of Paddle's tree files"},
    {"layers", "FILE", TS_OPTION_TEXT, offsetof(ts_tree_source, layers),
     "Instead of --tree: Paddle's layer_list.txt, a line of node ids for each layer"},
    {"travel", "FILE", TS_OPTION_TEXT, offsetof(ts_tree_source, travel),
     "With --layers: Paddle's travel_list.npy or .txt, a path for each item"},
    {0},
};

const ts_option ts_layout_flags[] = {
    {"layout", "plain|anndata|binsparse", TS_OPTION_CHOICE, 0, "The output's layout (default: the input's, or plain)",
     .optional = true},
    {0},
};

const ts_option ts_item_axis_flags[] = {
    {"item-axis", "A", TS_OPTION_INTEGER, 0,
     "The axis of a sparse tensor that holds the items (default: the one that the file names, or else the last)",
     .low = -TS_MAX_RANK, .high = TS_MAX_RANK, .optional = true},
    {0},
};

const ts_option ts_assume_flags[] = {
    {"assume", "csr|csc", TS_OPTION_CHOICE, 0, "What a square matrix is if its file does not say",
     .codes = (const int[]){TS_CSR, TS_CSC}},
    {0},
};

const int ts_integer_widths[] = {sizeof(int32_t), sizeof(int64_t)};
const int ts_level_form_bits[] = {1 << TS_LEVEL_OFFSETS, 1 << TS_LEVEL_LENGTHS, 1 << TS_LEVEL_ABSOLUTE};

ts_status ts_check_selection_flags(const ts_selection_options *selection, ts_error *error)
{
    const int axes = selection->axes.count, starts = selection->starts.count, ends = selection->ends.count;
    if (starts == axes && ends == axes)
        return TS_OK;
    if (!axes || !starts || !ends)
        return ts_invalid(error, "--axes, --starts and --ends go together");
    return ts_invalid(error, "--axes, --starts and --ends must be equally long, but have %d, %d and %d numbers", axes,
                      starts, ends);
}

ts_status ts_check_tree_flags(ts_tree_source *source, const char *argument, ts_error *error)
{
    if (argument && ts_tree_source_given(source))
        return ts_invalid(error, "%s is the tree, so --tree, --layers and --travel cannot be given too", argument);
    if (argument)
        source->tree = argument;
    if (source->tree && (source->layers || source->travel))
        return ts_invalid(error, "give either --tree, or --layers with --travel, but not both");
    if (!source->tree && (!source->layers || !source->travel))
        return ts_invalid(error, "a tree is needed: give --tree, or both --layers and --travel");
    return TS_OK;
}
