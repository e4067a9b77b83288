/* Matrix Market, .npz and .npy, which are told by their contents, and anything else as FROSTT's text. */
#include "io/hdf5/library.h"
#include "io/tensor/frostt.h"
#include "io/tensor/gather.h"

#include "fuzz.h"

static void require_entries(const ts_tensor *tensor, bool checked)
{
    const ts_tensor_spec *spec = &tensor->spec;
    const ts_span all = {0, spec->nnz};
    ts_buffer raw = {0};
    ts_buffer scratch = {0};
    ts_error error = {0};
    REQUIRE(!ts_tensor_gather_values(tensor, &all, 1, &raw, &error));
    for (int axis = 0; checked && axis < spec->sparse_dim; axis++) {
        REQUIRE(!ts_tensor_gather_index(tensor, axis, &all, 1, &raw, &error) &&
                !ts_raw_decode(&raw, TS_INT64, &scratch, &error));
        for (int64_t i = 0; i < spec->nnz; i++)
            REQUIRE(((const uint64_t *)raw.data)[i] < (uint64_t)spec->shape[axis]);
    }
    ts_buffer_free(&scratch);
    ts_buffer_free(&raw);
}

static void read_as_frostt(const ts_node *node)
{
    static ts_array index[TS_MAX_RANK];
    ts_array values = {0};
    ts_description description = {.opened = {.values = &values, .index = index}};
    ts_error error = {0};
    if (accepted(ts_frostt_describe(&description, node, &error), &error))
        for (int axis = 0; axis < description.rank; axis++)
            REQUIRE(values.count > 0 && index[axis].count == values.count && description.shape[axis] > 0);
    for (int axis = 0; axis < TS_MAX_RANK; axis++)
        ts_array_close(index + axis);
    ts_array_close(&values);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static memory_file file;
    ts_h5_start();
    const ts_node node = ts_node_of_file(NULL, fill_file(&file, bytes, size));
    ts_tensor tensor = {0};
    ts_error error = {0};
    if (!ts_is_tensor(&node))
        read_as_frostt(&node);
    else if (accepted(ts_tensor_open(&tensor, &node, &error), &error))
        require_entries(&tensor, strcmp(tensor.origin, "matrix-market") == 0);
    ts_tensor_close(&tensor);
    return 0;
}
