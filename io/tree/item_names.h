/* Giving the items of a table that was read from text the numbers that they have elsewhere. */
#pragma once

#include "core/tree/item_table.h"
#include "io/array/ids.h"

/* Replaces a table's own numbers by those that `ids` has for its names. If the table `adds` items, a name that is new
 * gets the next number and joins `ids`; otherwise its row gets a negative id, which nothing asks for. Whole numbers are
 * taken for names if more of them are names than numbers, and refused if they could all be either. */
ts_status ts_item_table_renumber(ts_item_table *table, ts_ids *ids, bool adds, ts_error *error);
