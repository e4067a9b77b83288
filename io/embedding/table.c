#include "io/embedding/table.h"

#include "core/embedding/mapping.h"
#include "io/array/npy.h"
#include "io/hdf5/attribute.h"
#include "io/hdf5/find.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAPPING_BLOCK = 1 << 20 };

bool ts_is_table_group(const ts_node *node)
{
    return ts_array_probe(node, "rows").rank == 2;
}

static ts_status check_limits(const ts_table_file *table, ts_error *error)
{
    const char *name = table->rows.array.name;
    if (table->spec.rows > TS_MAX_TABLE_ROWS)
        return ts_fail(error, "%s: has %" PRId64 " rows, but a table may store at most %" PRId64, name,
                       table->spec.rows, TS_MAX_TABLE_ROWS);
    if (table->spec.dim < 1 || table->spec.dim > TS_MAX_TABLE_DIM)
        return ts_fail(error, "%s: has dimension %" PRId64 ", but a table's must be 1..%" PRId64, name, table->spec.dim,
                       TS_MAX_TABLE_DIM);
    return TS_OK;
}

static ts_status describe_floats(ts_table_file *table, ts_error *error)
{
    const ts_matrix *rows = &table->rows;
    table->spec = (ts_table_spec){rows->array.type.width == 2 ? 16 : 32, rows->rows, rows->columns};
    return check_limits(table, error);
}

/* The attributes may be on the group or on `rows`. Leaves `value` as it is if neither has one. */
static ts_status read_attribute(const ts_node *group, const char *name, int64_t *value, ts_error *error)
{
    ts_node rows = {0};
    const bool failed = ts_node_open(&rows, group, "rows", error) || ts_attribute_integer(&rows, name, value, error) ||
                        ts_attribute_integer(group, name, value, error);
    ts_node_close(&rows);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status describe_fused(ts_table_file *table, const ts_node *group, ts_error *error)
{
    const ts_matrix *rows = &table->rows;
    if (!ts_type_is_integer(rows->array.type) || rows->array.type.width != 1)
        return ts_fail(error, "%s: holds %s, but a table's rows are floats or fused bytes", rows->array.name,
                       ts_type_name(rows->array.type));
    int64_t bits = 0;
    if (read_attribute(group, "bits", &bits, error))
        return TS_FAILED;
    if (bits != 8 && bits != 4 && bits != 2) {
        ts_error_set(error, TS_FAILED, "%s: fused rows need an attribute `bits` of 8, 4 or 2", group->name);
        return bits ? ts_error_append(error, ", not %" PRId64, bits) : TS_FAILED;
    }
    const int64_t code_bytes = ts_max(rows->columns - ts_table_scale_bytes((int)bits), 0);
    table->spec = (ts_table_spec){(int)bits, rows->rows, ts_size_multiply(code_bytes, 8 / bits)};
    if (read_attribute(group, "dim", &table->spec.dim, error) || check_limits(table, error))
        return TS_FAILED;
    if (ts_table_row_bytes(table->spec) != rows->columns)
        return ts_fail(error, "%s: has %" PRId64 " bytes a row, but %d-bit rows of dimension %" PRId64 " have %" PRId64,
                       rows->array.name, rows->columns, table->spec.bits, table->spec.dim,
                       ts_table_row_bytes(table->spec));
    return TS_OK;
}

static ts_status check_mapping_form(const ts_list *list, ts_error *error)
{
    if (ts_list_check_integers(list, error))
        return TS_FAILED;
    if (list->rank > 1 && list->shape[0] != list->count)
        return ts_fail(error, "%s: is %d-D, but a mapping has one number for each row", list->name, list->rank);
    return TS_OK;
}

ts_status ts_table_open_node(ts_table_file *table, const ts_node *node, ts_error *error)
{
    if (ts_matrix_open_node(&table->rows, node, ts_node_is_dataset(node) ? NULL : "rows", error))
        return TS_FAILED;
    table->mapped = ts_node_has(node, "mapping");
    if (table->mapped &&
        (ts_list_open_node(&table->mapping, node, "mapping", error) || check_mapping_form(&table->mapping, error)))
        return TS_FAILED;
    return table->rows.array.type.kind == TS_FLOAT ? describe_floats(table, error) : describe_fused(table, node, error);
}

static bool is_named_rows(const ts_node *node)
{
    return ts_node_is_dataset(node) && strcmp(strrchr(node->name, '/'), "/rows") == 0;
}

static bool is_table_or_its_rows(const ts_node *node)
{
    return ts_is_table_group(node) || ts_is_matrix(node) ||
           (is_named_rows(node) && ts_node_dataset_info(node).rank == 2);
}

/* A dataset `rows` stands for its group, whose mapping and attributes say what the rows mean. */
static ts_status find_table(ts_node *node, ts_inputs *inputs, const char *input, ts_error *error)
{
    if (ts_node_find(node, inputs, input, is_table_or_its_rows, "a table", error))
        return TS_FAILED;
    if (!is_named_rows(node))
        return TS_OK;
    char group[TS_MAX_NAME];
    snprintf(group, sizeof group, "%.*s", (int)(strlen(node->name) - strlen("rows")), node->name);
    ts_node_close(node);
    return ts_node_find(node, inputs, group, ts_is_table_group, "a table", error);
}

ts_status ts_table_open(ts_table_file *table, ts_inputs *inputs, const char *input, ts_error *error)
{
    if (ts_is_npy(input))
        return ts_matrix_open(&table->rows, inputs, input, error) ? TS_FAILED : describe_floats(table, error);
    ts_node node = {0};
    const bool failed = find_table(&node, inputs, input, error) || ts_table_open_node(table, &node, error);
    ts_node_close(&node);
    return failed ? error->status : TS_OK;
}

void ts_table_close(ts_table_file *table)
{
    ts_matrix_close(&table->rows);
    ts_list_close(&table->mapping);
}

ts_status ts_table_load_rows(ts_table_file *table, ts_buffer *rows, ts_error *error)
{
    const ts_type stored = table->rows.array.type;
    if (ts_matrix_load(&table->rows, table->spec.bits == 32 ? TS_FLOAT32 : stored, rows, error))
        return TS_FAILED;
    if (table->spec.bits == 16 && stored.swapped)
        ts_convert(rows->data, (ts_type){TS_UNSIGNED, 2, false}, rows->data, (ts_type){TS_UNSIGNED, 2, true},
                   rows->size / 2);
    return TS_OK;
}

ts_status ts_mapping_open(ts_list *list, ts_inputs *inputs, const char *input, ts_error *error)
{
    ts_node node = {0};
    ts_error ignored;
    const bool grouped =
        ts_input_is_hdf5(input) && !ts_node_open_input(&node, inputs, input, &ignored) && ts_node_has(&node, "mapping");
    const ts_status status =
        grouped ? ts_list_open_node(list, &node, "mapping", error) : ts_list_open(list, inputs, input, error);
    ts_node_close(&node);
    return status ? status : check_mapping_form(list, error);
}

ts_status ts_mapping_load(const ts_list *list, int64_t stored_rows, ts_buffer *mapping, ts_error *error)
{
    if (ts_array_check_stored(&list->array, error))
        return TS_FAILED;
    ts_buffer wide = {0};
    bool failed = ts_buffer_resize(mapping, list->count, sizeof(int32_t), error) ||
                  ts_buffer_resize(&wide, ts_min(list->count, MAPPING_BLOCK), sizeof(int64_t), error);
    for (int64_t first = 0; first < list->count && !failed; first += MAPPING_BLOCK) {
        const ts_span span = {first, ts_min(MAPPING_BLOCK, list->count - first)};
        failed = ts_list_read(list, span, TS_INT64, wide.data, error);
        if (!failed &&
            ts_mapping_narrow(wide.data, span.count, first, stored_rows, (int32_t *)mapping->data + first, error))
            failed = ts_error_at(error, "%s", list->name);
    }
    ts_buffer_free(&wide);
    return failed ? TS_FAILED : TS_OK;
}

int ts_table_declare(ts_output *output, ts_table_spec shape, ts_type type, const ts_buffer *mapping)
{
    const bool fused = ts_table_is_fused(shape.bits);
    const int64_t columns = fused ? ts_table_row_bytes(shape) : shape.dim;
    const int column = ts_output_stream(
        output, &(ts_dataset){.path = "rows", .type = type, .rank = 2, .shape = {shape.rows, columns}});
    ts_output_kind(output, "", "table");
    if (fused) {
        ts_output_integer(output, "", "bits", shape.bits);
        ts_output_integer(output, "", "dim", shape.dim);
    }
    if (mapping)
        ts_output_vector(output, "mapping", TS_INT32, mapping->size / (int64_t)sizeof(int32_t), mapping->data);
    return column;
}
