/* A Binsparse descriptor, beside arrays that fit the seeds' 3 x 4 matrix in each format. */
#include "fuzz.h"
#include "io/hdf5/h5.h"
#include "io/tensor/tensor.h"

enum { ENTRIES = 3 };

static void add_array(hid_t file, const char *name, const int32_t *values, hsize_t count)
{
    hid_t space = H5Screate_simple(1, &count, NULL);
    hid_t dataset = H5Dcreate2(file, name, H5T_NATIVE_INT32, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    REQUIRE(H5Dwrite(dataset, H5T_NATIVE_INT32, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    ts_h5_close(&dataset);
    ts_h5_close(&space);
}

static hid_t create_in_memory(void)
{
    static const int32_t rising[ENTRIES + 1] = {0, 1, 2, 3};
    ts_h5_start();
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, 1 << 16, false);
    const hid_t file = H5Fcreate("input", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    ts_h5_close(&access);
    add_array(file, "values", rising, ENTRIES);
    add_array(file, "fill_value", rising, 1);
    for (int level = 0; level < 3; level++) {
        char name[32];
        snprintf(name, sizeof name, "indices_%d", level);
        add_array(file, name, rising, ENTRIES);
        snprintf(name, sizeof name, "pointers_to_%d", level);
        add_array(file, name, rising, ENTRIES + 1);
    }
    return H5Gopen2(file, "/", H5P_DEFAULT);
}

static void set_descriptor(hid_t group, const uint8_t *bytes, size_t size)
{
    H5Adelete(group, "binsparse");
    hid_t type = H5Tcreate(H5T_STRING, size);
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Acreate2(group, "binsparse", type, space, H5P_DEFAULT, H5P_DEFAULT);
    REQUIRE(H5Awrite(attribute, type, bytes) >= 0);
    ts_h5_close(&attribute);
    ts_h5_close(&space);
    ts_h5_close(&type);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static ts_node root = {.name = "input:/", .path_at = 6};
    if (size == 0)
        return 0;
    if (!root.id)
        root.id = create_in_memory();
    set_descriptor(root.id, bytes, size);

    ts_error error = {0};
    ts_tensor tensor = {0};
    if (accepted(ts_tensor_open(&tensor, &root, &error), &error)) {
        REQUIRE(tensor.spec.rank >= 1 && tensor.spec.rank <= TS_MAX_RANK && tensor.spec.nnz >= 0);
        for (int axis = 0; axis < tensor.spec.rank; axis++)
            REQUIRE(tensor.spec.shape[axis] >= 0);
    }
    ts_tensor_close(&tensor);
    return 0;
}
