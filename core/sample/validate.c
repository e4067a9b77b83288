#include "core/sample/validate.h"

#include <inttypes.h>
#include <string.h>

enum { FEW_COLUMNS = 12, ROWS_AHEAD = 4 };

ts_status ts_sample_validator_take_tree(ts_sample_validator *validator, const ts_tree *tree, bool weighted,
                                        ts_error *error)
{
    validator->tree = tree;
    validator->weighted = weighted;
    for (int layer = 0; layer < tree->layers; layer++) {
        const ts_integers ids = {(const char *)tree->ids.data + tree->layer_offset[layer] * tree->ids.width,
                                 ts_tree_layer_size(tree, layer), tree->ids.width};
        int64_t repeat;
        if (ts_id_map_build(&validator->nodes[layer], ids, &validator->slots[layer], &repeat, error))
            return TS_FAILED;
    }
    return TS_OK;
}

void ts_sample_validator_free(ts_sample_validator *validator)
{
    for (int layer = 0; layer < TS_MAX_LAYERS; layer++)
        ts_buffer_free(&validator->slots[layer]);
}

ts_status ts_check_sample_columns(const ts_sample_validator *validator, ts_error *error)
{
    const int64_t layers = validator->tree ? validator->tree->layers : TS_MAX_LAYERS;
    for (int64_t column = 0; column < validator->width; column++) {
        const int64_t layer = validator->column_layer[column];
        const int64_t previous = column > 0 ? validator->column_layer[column - 1] : 0;
        if (layer < ts_max(previous, 1) || layer > layers)
            return ts_fail(error,
                           "column %" PRId64 " is of layer %" PRId64 ", but only %" PRId64 "..%" PRId64 " can be there",
                           column, layer, ts_max(previous, 1), layers);
        const int64_t label = layer > previous && validator->column_label[0] == 1;
        if (validator->column_label[column] != label)
            return ts_fail(error, "column %" PRId64 " has the label %" PRId64 ", but its place calls for %" PRId64,
                           column, validator->column_label[column], label);
    }
    return TS_OK;
}

ts_status ts_check_sample_counts(const ts_sample_validator *validator, const int64_t *negatives, int layers,
                                 int64_t start_layer, ts_error *error)
{
    const bool positives = validator->width > 0 && validator->column_label[0] == 1;
    int64_t column = 0;
    for (int layer = 1; layer <= TS_MAX_LAYERS; layer++) {
        const int64_t first = column;
        while (column < validator->width && validator->column_layer[column] == layer)
            column++;
        const int64_t expected =
            layer >= start_layer && layer <= layers ? ts_size_add(negatives[layer - 1], positives) : 0;
        if (column - first != expected)
            return ts_fail(error, "layer %d has %" PRId64 " columns, but the attribute `negatives` calls for %" PRId64,
                           layer, column - first, expected);
    }
    return TS_OK;
}

/* One row's slots in one layer. */
typedef struct {
    int layer; /* from 0 */
    ts_span columns;
    const int64_t *out; /* the whole row */
    int64_t item;
    int64_t positive; /* 0 for padding, and -1 for some node if there is no tree */
} group;

/* Comparing every pair has no branch to mispredict. */
static bool has_equal_pair(const int64_t *ids, int64_t count)
{
    bool found = false;
    for (int64_t i = 1; i < count; i++)
        for (int64_t j = 0; j < i; j++)
            found |= ids[i] == ids[j];
    return found;
}

/* `seen` holds eight ids a column. Returns the first column that repeats an earlier one, or -1. */
static int64_t find_repeat(const group *slots, int64_t *seen)
{
    if (slots->columns.count <= FEW_COLUMNS && !has_equal_pair(slots->out + slots->columns.first, slots->columns.count))
        return -1;
    const int bits = 66 - __builtin_clzll((uint64_t)slots->columns.count);
    const uint64_t last = ((uint64_t)1 << bits) - 1;
    memset(seen, 0, (last + 1) * sizeof *seen);
    for (int64_t column = slots->columns.first; column < slots->columns.first + slots->columns.count; column++) {
        const int64_t id = slots->out[column];
        uint64_t at = (uint64_t)id * 0x9e3779b97f4a7c15U >> (64 - bits);
        for (; seen[at] != 0; at = (at + 1) & last)
            if (seen[at] == id)
                return column;
        seen[at] = id;
    }
    return -1;
}

/* The rule that a slot breaks, in words that follow "holds N, ", or NULL. */
static const char *broken_rule(const ts_sample_validator *validator, const group *slots, int64_t column)
{
    const int64_t id = slots->out[column];
    const ts_tree *tree = validator->tree;
    if (slots->positive == 0)
        return id == 0 ? NULL : "but the item's path has no node in that layer";
    if (id <= 0)
        return "but the item's path has a node in that layer";
    if (!tree)
        return NULL;
    if (validator->column_label[column])
        return id == slots->positive ? NULL : "which is not the item's node in that layer";
    if (id == slots->positive)
        return "which is the item's own node, as a negative";
    const int64_t place = ts_id_map_find(&validator->nodes[slots->layer], id);
    if (place < 0)
        return "which is not a node of that layer";
    return validator->weighted && tree->weights[1 + tree->layer_offset[slots->layer] + place] == 0 ? "whose weight is 0"
                                                                                                   : NULL;
}

static ts_status refuse_slot(const group *slots, int64_t column, const char *rule, ts_error *error)
{
    return ts_fail(error, "column %" PRId64 " (item %" PRId64 ", layer %d) holds %" PRId64 ", %s", column, slots->item,
                   slots->layer + 1, slots->out[column], rule);
}

static ts_status check_group(const ts_sample_validator *validator, const group *slots, int64_t *seen, ts_error *error)
{
    for (int64_t column = slots->columns.first; column < slots->columns.first + slots->columns.count; column++) {
        const char *rule = broken_rule(validator, slots, column);
        if (rule)
            return refuse_slot(slots, column, rule, error);
    }
    const int64_t repeat = slots->positive != 0 ? find_repeat(slots, seen) : -1;
    return repeat < 0 ? TS_OK : refuse_slot(slots, repeat, "for the second time in that layer", error);
}

static ts_status check_nodes(const ts_sample_validator *validator, int64_t item, const int64_t *out, int64_t *seen,
                             ts_error *error)
{
    const ts_tree *tree = validator->tree;
    const int64_t path = tree ? ts_tree_row(tree, item) : 0;
    if (path < 0)
        return ts_fail(error, "the tree has no item %" PRId64, item);
    for (int64_t first = 0, end = 0; first < validator->width; first = end) {
        while (end < validator->width && validator->column_layer[end] == validator->column_layer[first])
            end++;
        group slots = {(int)validator->column_layer[first] - 1, {first, end - first}, out, item, -(out[first] != 0)};
        if (tree)
            slots.positive = ts_tree_id(tree, slots.layer, ts_tree_place(tree, path, slots.layer));
        if (check_group(validator, &slots, seen, error))
            return TS_FAILED;
    }
    return TS_OK;
}

static ts_status check_flags(const ts_sample_validator *validator, const int64_t *out, const int64_t *labels,
                             const int64_t *mask, ts_error *error)
{
    for (int64_t column = 0; column < validator->width; column++) {
        const int64_t filled = out[column] != 0;
        const int64_t label = validator->column_label[column] & filled;
        if (mask[column] != filled || labels[column] != label)
            return ts_fail(error,
                           "column %" PRId64 " has label %" PRId64 " and mask %" PRId64 ", but holding %" PRId64
                           " calls for %" PRId64 " and %" PRId64,
                           column, labels[column], mask[column], out[column], label, filled);
    }
    return TS_OK;
}

static ts_status check_coordinates(int64_t item, const int64_t *coords, int64_t axes, ts_error *error)
{
    bool found = false;
    for (int64_t axis = 0; axis < axes; axis++) {
        if (coords[axis] < 0)
            return ts_fail(error, "its entry in `coords` is %" PRId64 " on axis %" PRId64, coords[axis], axis);
        found |= coords[axis] == item;
    }
    return found ? TS_OK : ts_fail(error, "its item %" PRId64 " is none of its `coords`", item);
}

static void prefetch_path(const ts_tree *tree, int64_t item)
{
    ts_prefetch_path(&tree->paths, 0, ts_max(ts_tree_row(tree, item), 0));
}

ts_status ts_check_sample_rows(const ts_sample_validator *validator, const ts_sample_view *block, ts_buffer *work,
                               ts_error *error)
{
    if (ts_buffer_resize(work, validator->width, 8 * sizeof(int64_t), error))
        return TS_FAILED;
    for (int64_t i = 0; i < block->rows.count; i++) {
        const int64_t at = i * validator->width;
        if (validator->tree && i + ROWS_AHEAD < block->rows.count)
            prefetch_path(validator->tree, block->items[i + ROWS_AHEAD]);
        if (check_nodes(validator, block->items[i], block->out + at, work->data, error) ||
            (block->mask && check_flags(validator, block->out + at, block->labels + at, block->mask + at, error)) ||
            (block->coords && check_coordinates(block->items[i], block->coords + i * block->axes, block->axes, error)))
            return ts_error_at(error, "row %" PRId64, block->rows.first + i);
    }
    return TS_OK;
}
