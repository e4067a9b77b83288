#include "core/sample/negatives.h"

#include "core/sample/weighted.h"

#include <inttypes.h>

enum { TABLE_ROWS = 64 };

static int64_t most_negatives(const ts_negatives *negatives, const ts_tree *tree, int layer)
{
    return ts_max((negatives->weighted ? ts_weighted_candidates(tree, layer) : ts_tree_layer_size(tree, layer)) - 1, 0);
}

static ts_status append_table(const ts_negatives *negatives, const ts_tree *tree, ts_error *error)
{
    ts_error_append(error, "\n  %5s %11s %11s %11s", "layer", "nodes", "at most", "asked");
    for (int layer = 0; layer < ts_min(tree->layers, TABLE_ROWS); layer++) {
        const int64_t most = most_negatives(negatives, tree, layer);
        ts_error_append(error, "\n  %5d %11" PRId64 " %11" PRId64, layer + 1, ts_tree_layer_size(tree, layer), most);
        if (layer < negatives->count)
            ts_error_append(error, " %11" PRId64 "%s", negatives->asked[layer],
                            negatives->asked[layer] > most ? "  too many" : "");
    }
    return error->status;
}

static ts_status check_length(const ts_negatives *negatives, const ts_tree *tree, ts_error *error)
{
    const bool longer = negatives->count > tree->layers;
    /* Cutting a list that starts with the root's 0 would shift every count by a layer. */
    const bool has_root = negatives->count == tree->layers + 1 && negatives->asked[0] == 0;
    if (negatives->count == 1 || negatives->count == tree->layers || (longer && negatives->fit && !has_root))
        return TS_OK;
    ts_error_set(error, TS_FAILED, TS_PARAM(negatives) " has %d counts, but the tree has %d layers below the root; %s",
                 negatives->count, tree->layers,
                 has_root ? "leave out the root's 0"
                 : longer ? TS_PARAM(fit) " cuts the list"
                          : "give one for each layer, or one for all");
    return append_table(negatives, tree, error);
}

ts_status ts_negatives_fit(ts_sampling *sampling, const ts_negatives *negatives, const ts_tree *tree, ts_error *error)
{
    if (check_length(negatives, tree, error))
        return TS_FAILED;
    const bool listed = negatives->count > 1;
    for (int layer = sampling->first_layer; layer < tree->layers; layer++) {
        const int64_t asked = negatives->asked[listed ? layer : 0], most = most_negatives(negatives, tree, layer);
        if (asked > most && listed && !negatives->fit) {
            ts_error_set(error, TS_FAILED,
                         TS_PARAM(negatives) " asks for %" PRId64 " in layer %d, which can give %" PRId64
                                             " besides the positive%s; " TS_PARAM(fit) " caps the counts",
                         asked, layer + 1, most, negatives->weighted ? " and nodes of weight 0" : "");
            return append_table(negatives, tree, error);
        }
        sampling->negatives[layer] = ts_min(asked, most);
    }
    const int64_t width = ts_sampling_width(sampling, tree->layers);
    if (width == 0)
        return ts_fail(error, "a row would be empty, with neither positives nor negatives");
    if (width > TS_MAX_SLOTS)
        return ts_fail(error, "a row would have %" PRId64 " slots, but the limit is %d", width, TS_MAX_SLOTS);
    return TS_OK;
}
