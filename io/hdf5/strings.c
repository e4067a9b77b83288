#include "io/hdf5/strings.h"

#include "core/algo/top_k.h"
#include "io/hdf5/h5.h"
#include "io/hdf5/ledger.h"

#include <stdlib.h>
#include <string.h>

bool ts_is_strings(const ts_node *node)
{
    return ts_node_is_dataset(node) && strcmp(ts_node_dataset_info(node).type_name, "string") == 0;
}

int64_t ts_strings_count(const ts_node *strings)
{
    if (!ts_is_strings(strings))
        return -1;
    const ts_dataset_info info = ts_node_dataset_info(strings);
    return info.rank == 1 ? info.count : -1;
}

/* Strings as HDF5 hands them over: pointers to memory of its own, or characters padded to one width. */
typedef struct {
    hid_t type;
    bool variable;
    size_t width;
    int64_t count;
    void *data;
    ts_ledger_entry *ledger;
} stored_strings;

static ts_status allocate_stored(stored_strings *stored, const ts_node *strings, int64_t count, ts_error *error)
{
    const hid_t type = H5Dget_type(strings->id);
    *stored = (stored_strings){type, H5Tis_variable_str(type) > 0, H5Tget_size(type), count};
    stored->data = ts_allocate(count, (int64_t)stored->width, error);
    /* Each string may lie in another chunk, or another block of the heap. */
    ts_h5_expect(ts_size_multiply(ts_node_dataset_info(strings).count, (int64_t)stored->width));
    ts_h5_expect(ts_size_multiply(count, 64));
    if (!stored->data || ts_ledger_open(strings, &stored->ledger, error))
        return TS_FAILED;
    ts_h5_expect_chunks(ts_h5_inflated_bytes(strings->id));
    return TS_OK;
}

static void free_stored(stored_strings *stored)
{
    for (int64_t i = 0; stored->data && stored->variable && i < stored->count; i++)
        H5free_memory(((char **)stored->data)[i]);
    free(stored->data);
    ts_h5_close(&stored->type);
}

static ts_status append_string(const stored_strings *stored, int64_t i, ts_buffer *text, ts_error *error)
{
    const char *string =
        stored->variable ? ((char **)stored->data)[i] : (char *)stored->data + (size_t)i * stored->width;
    const size_t length = !string ? 0 : stored->variable ? strlen(string) : strnlen(string, stored->width);
    return ts_buffer_append(text, string, (int64_t)length, error) ? TS_FAILED : ts_buffer_append(text, "", 1, error);
}

ts_status ts_strings_read(const ts_node *strings, ts_span span, ts_buffer *text, ts_error *error)
{
    TS_H5_READ_SCOPE(strings->name);
    const int64_t before = text->size;
    stored_strings stored;
    bool failed = allocate_stored(&stored, strings, span.count, error) ||
                  ts_h5_read(strings->id, stored.type, span, stored.data, strings->name, error);
    for (int64_t i = 0; i < span.count && !failed; i++)
        failed = append_string(&stored, i, text, error);
    if (!failed && span.count > 0 && stored.variable)
        failed = ts_ledger_record(stored.ledger, span, (char *)text->data + before, text->size - before, 0, error);
    else if (!failed)
        failed = ts_ledger_record(stored.ledger, span, stored.data, span.count * (int64_t)stored.width,
                                  (int)stored.width, error);
    failed = failed || ts_ledger_count(stored.ledger, span.count, error);
    free_stored(&stored);
    return failed ? TS_FAILED : TS_OK;
}

/* Leaves `sorted` with the positions in the order in which they are read: that of the file, since HDF5 reads a whole
 * block of its heap for each jump. */
static ts_status read_sorted(const ts_node *strings, const int64_t *positions, hsize_t *sorted,
                             const stored_strings *stored, ts_error *error)
{
    for (int64_t i = 0; i < stored->count; i++)
        sorted[i] = (hsize_t)positions[i];
    qsort(sorted, (size_t)stored->count, sizeof *sorted, ts_compare_int64);
    hid_t space = H5Dget_space(strings->id);
    hid_t memory = H5Screate_simple(1, &(hsize_t){(hsize_t)stored->count}, NULL);
    ts_status status = TS_OK;
    if (H5Sselect_elements(space, H5S_SELECT_SET, (size_t)stored->count, sorted) < 0 ||
        H5Dread(strings->id, stored->type, memory, space, H5P_DEFAULT, stored->data) < 0)
        status = ts_h5_fail(error, strings->name, "read it");
    ts_h5_close(&memory);
    ts_h5_close(&space);
    return status;
}

ts_status ts_strings_take(const ts_node *strings, const int64_t *positions, int64_t count, ts_buffer *text,
                          ts_error *error)
{
    TS_H5_READ_SCOPE(strings->name);
    stored_strings stored;
    hsize_t *sorted = ts_allocate(count, sizeof *sorted, error);
    bool failed = allocate_stored(&stored, strings, count, error) || !sorted ||
                  read_sorted(strings, positions, sorted, &stored, error);
    for (int64_t i = 0; i < count && !failed; i++) {
        const hsize_t *at =
            bsearch(&(hsize_t){(hsize_t)positions[i]}, sorted, (size_t)count, sizeof *sorted, ts_compare_int64);
        failed = append_string(&stored, at - sorted, text, error);
    }
    failed = failed || ts_ledger_count(stored.ledger, count, error);
    free(sorted);
    free_stored(&stored);
    return failed ? TS_FAILED : TS_OK;
}
