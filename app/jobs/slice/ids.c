#include "app/jobs/slice/ids.h"

static bool keeps_coordinates(const ts_axis *axis)
{
    return axis->count == 0 || (!axis->listed && axis->first == 0 && (axis->step == 1 || axis->count == 1));
}

ts_status ts_slice_item_axis(const ts_tensor *tensor, const ts_selection *selection, ts_item_axis *items,
                             ts_error *error)
{
    if (ts_item_axis_read(tensor, items, error))
        return TS_FAILED;
    if (items->state == TS_ITEMS_ON_AXIS && !keeps_coordinates(&selection->axis[items->axis]))
        items->state = TS_ITEMS_RENUMBERED;
    return TS_OK;
}

/* AnnData refuses a file with members that it does not know. */
static ts_status carry(ts_ids *ids, const ts_tensor *tensor, const char *noun, ts_output *output, ts_error *error)
{
    if (ts_ids_open(ids, &tensor->node, noun, error))
        return TS_FAILED;
    if (!ts_is_h5ad_name(ts_output_file(output)))
        return ts_ids_declare(ids, output, error);
    ts_numbering_declare(output, noun, &ids->numbering);
    return TS_OK;
}

ts_status ts_slice_ids_declare(ts_slice_ids *ids, const ts_tensor *tensor, const ts_selection *selection,
                               ts_output *output, ts_error *error)
{
    ts_item_axis items;
    if (tensor->spec.format == TS_DENSE)
        return TS_OK;
    if (ts_slice_item_axis(tensor, selection, &items, error))
        return TS_FAILED;
    ts_item_axis_declare(output, ts_is_h5ad_name(ts_output_file(output)) ? "X" : "", &tensor->spec, items);
    if (keeps_coordinates(&selection->axis[items.axis]) && carry(&ids->items, tensor, "item", output, error))
        return TS_FAILED;
    return keeps_coordinates(&selection->axis[TS_COUNTS_USER_AXIS]) ? carry(&ids->users, tensor, "user", output, error)
                                                                    : TS_OK;
}

void ts_slice_ids_close(ts_slice_ids *ids)
{
    ts_ids_close(&ids->items);
    ts_ids_close(&ids->users);
}
