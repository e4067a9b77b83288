#include "io/tensor/item_axis.h"

#include "io/hdf5/attribute.h"

#include <inttypes.h>
#include <string.h>

enum { LAST_AXIS = -1 };

static bool resembles_counts_by_time(const ts_tensor_spec *spec)
{
    return spec->format == TS_COO && spec->rank == 3 && spec->sparse_dim == 3 && spec->value_type.kind == TS_SIGNED &&
           spec->value_type.width == 8;
}

/* Format 1 has no `item_axis`. Its counts are told by their lists of ids, which its slices lost. */
static ts_status infer_item_axis(const ts_tensor *tensor, ts_item_axis *items, ts_error *error)
{
    static const char slice[] = "treeslice slice ";
    const ts_node *node = &tensor->node;
    if (!ts_attribute_exists(node, "treeslice_command"))
        return TS_OK;
    if (ts_node_has(node, "user_ids") && ts_node_has(node, "item_counts") && ts_entry_axes(&tensor->spec) > 1) {
        *items = (ts_item_axis){TS_ITEMS_ON_AXIS, TS_COUNTS_ITEM_AXIS};
        return TS_OK;
    }
    if (!resembles_counts_by_time(&tensor->spec))
        return TS_OK;
    ts_buffer command = {0};
    const ts_status status = ts_attribute_text(node, "treeslice_command", &command, error);
    if (status == TS_OK && strncmp(command.data, slice, strlen(slice)) == 0)
        items->state = TS_ITEMS_IN_DOUBT;
    ts_buffer_free(&command);
    return status;
}

ts_status ts_item_axis_read(const ts_tensor *tensor, ts_item_axis *items, ts_error *error)
{
    const ts_node *node = &tensor->node;
    const int axes = ts_entry_axes(&tensor->spec);
    *items = (ts_item_axis){TS_ITEMS_UNSTATED, axes - 1};
    if (!ts_attribute_exists(node, "item_axis"))
        return infer_item_axis(tensor, items, error);
    int64_t axis = LAST_AXIS;
    int64_t renumbered = false;
    if (ts_attribute_integer(node, "item_axis", &axis, error) ||
        ts_attribute_integer(node, "items_renumbered", &renumbered, error))
        return TS_FAILED;
    if (axis < LAST_AXIS || axis >= axes)
        return ts_fail(error, "%s: its item_axis is %" PRId64 ", but its entries have coordinates on axes 0..%d",
                       node->name, axis, axes - 1);
    if (axis != LAST_AXIS)
        *items = (ts_item_axis){renumbered ? TS_ITEMS_RENUMBERED : TS_ITEMS_ON_AXIS, (int)axis};
    return TS_OK;
}

void ts_item_axis_declare(ts_output *output, const char *path, const ts_tensor_spec *spec, ts_item_axis items)
{
    if (items.state == TS_ITEMS_ON_AXIS || items.state == TS_ITEMS_RENUMBERED)
        ts_output_integer(output, path, "item_axis", items.axis);
    else if (items.state == TS_ITEMS_UNSTATED && resembles_counts_by_time(spec))
        ts_output_integer(output, path, "item_axis", LAST_AXIS);
    if (items.state == TS_ITEMS_RENUMBERED)
        ts_output_flag(output, path, "items_renumbered", true);
}
