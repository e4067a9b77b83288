/* A .npy file: its header from memory, where a read past the end shows, and then its elements. */
#include "io/array/npy.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static memory_file file;
    ts_error error = {0};
    ts_npy npy;
    if (!accepted(ts_npy_parse(&npy, bytes, (int64_t)size, &error), &error))
        return 0;
    ts_array array = {0};
    ts_buffer elements = {0};
    if (accepted(ts_npy_open(&npy, &array, NULL, fill_file(&file, bytes, size), &error), &error)) {
        REQUIRE(npy.count == ts_size_product(npy.shape, npy.rank));
        REQUIRE(npy.offset + npy.count * npy.type.width <= (int64_t)size);
        if (accepted(ts_npy_load(&npy, &array, TS_INT64, &elements, &error), &error))
            REQUIRE(elements.size == npy.count * 8);
    }
    ts_buffer_free(&elements);
    ts_array_close(&array);
    return 0;
}
