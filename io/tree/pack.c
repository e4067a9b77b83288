#include "io/tree/pack.h"

#include <inttypes.h>

static ts_type working_type(const ts_list *travel)
{
    return ts_type_working(travel->type);
}

static ts_status read_travel(const void *context, ts_span rows, void *ids, ts_error *error)
{
    const ts_list *travel = context;
    const int64_t layers = travel->rank == 2 ? travel->shape[1] : 1;
    return ts_list_read(travel, (ts_span){rows.first * layers, rows.count * layers}, working_type(travel), ids, error);
}

/* Text of one line or one column is read as 1-D, so `travel` is given its second axis here. */
static ts_status shape_travel(ts_list *travel, int64_t layers, ts_error *error)
{
    if (travel->uneven_line)
        return ts_fail(error,
                       "%s: line %" PRId64 " is not as long as the first; pad each path with 0 to %" PRId64 " layers",
                       travel->name, travel->uneven_line, layers);
    if (travel->rank == 1 && (layers == 1 || travel->count == layers || travel->count == 0)) {
        travel->rank = 2;
        travel->shape[0] = travel->count / layers;
        travel->shape[1] = layers;
    }
    if (travel->rank != 2)
        return ts_fail(error, "%s: is %d-D, but must have a row of %" PRId64 " nodes for each item", travel->name,
                       travel->rank, layers);
    if (travel->shape[1] != layers)
        return ts_fail(
            error, "%s: its paths have %" PRId64 " nodes, but the tree has %" PRId64 " layers (the root is in neither)",
            travel->name, travel->shape[1], layers);
    if (ts_array_check_stored(&travel->array, error))
        return TS_FAILED;
    return ts_list_check_integers(travel, error);
}

static ts_status load_item_ids(const ts_list *list, int64_t items, ts_buffer *ids, ts_error *error)
{
    if (list->count != items)
        return ts_fail(error, "%s: has %" PRId64 " ids, but there are %" PRId64 " paths", list->name, list->count,
                       items);
    return ts_list_load_ids(list, ids, error);
}

ts_status ts_tree_pack_lists(ts_buffer *block, ts_tree_arrays arrays, const ts_list *travel, const ts_list *item_ids,
                             ts_error *error)
{
    ts_list paths = *travel;
    if (arrays.layers > 0 && shape_travel(&paths, arrays.layers, error))
        return TS_FAILED;
    arrays.items = paths.shape[0];
    arrays.travel.width = working_type(&paths).width;
    arrays.read_travel = read_travel;
    arrays.context = &paths;
    arrays.travel_name = travel->name;
    arrays.item_ids_name = item_ids->name;

    ts_buffer ids = {0};
    ts_status status = item_ids->name[0] ? load_item_ids(item_ids, arrays.items, &ids, error) : TS_OK;
    arrays.item_ids = ids.data;
    if (!status)
        status = ts_tree_pack(block, &arrays, error);
    ts_buffer_free(&ids);
    return status;
}
