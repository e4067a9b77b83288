/* An embedding table in a file: a matrix of floats, or a group with `rows` and an optional `mapping`. The rows of a
 * group are floats, or fused bytes described by the attributes `bits` and `dim`. */
#pragma once

#include "core/embedding/table.h"
#include "io/array/list.h"
#include "io/array/matrix.h"
#include "io/output/output.h"

/* Starts zeroed. */
typedef struct {
    ts_table_spec spec; /* as it is once loaded, so float64 has 32 bits */
    ts_matrix rows;
    bool mapped;
    ts_list mapping;
} ts_table_file;

/* Whether a node is a group that holds a table. */
bool ts_is_table_group(const ts_node *node);

/* Finds the table that "FILE" or "FILE:/path" names, and opens it. */
ts_status ts_table_open(ts_table_file *table, ts_inputs *inputs, const char *input, ts_error *error);
ts_status ts_table_open_node(ts_table_file *table, const ts_node *node, ts_error *error);
void ts_table_close(ts_table_file *table);

/* Reads the rows as a ts_table has them. Call it once. */
ts_status ts_table_load_rows(ts_table_file *table, ts_buffer *rows, ts_error *error);

/* Opens a mapping by itself: a list, or the `mapping` of a group. */
ts_status ts_mapping_open(ts_list *list, ts_inputs *inputs, const char *input, ts_error *error);

/* Reads a mapping as int32, and checks it against the number of stored rows. */
ts_status ts_mapping_load(const ts_list *list, int64_t stored_rows, ts_buffer *mapping, ts_error *error);

/* Declares a table whose rows are streamed, and returns their column. `type` is that of their elements, and `mapping`,
 * which holds int32 and may be NULL, is borrowed. */
int ts_table_declare(ts_output *output, ts_table_spec shape, ts_type type, const ts_buffer *mapping);
