/* A list of items or a mask, as text. */
#include "io/array/list.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    /* HDF5's own parser is not under test. */
    if (memmem(bytes, size, "\x89HDF", 4))
        return 0;
    static memory_file file;
    ts_error error = {0};
    ts_list list = {0};
    ts_buffer values = {0};
    if (accepted(ts_list_open(&list, NULL, fill_file(&file, bytes, size), &error), &error) &&
        accepted(ts_list_load(&list, TS_INT64, &values, &error), &error))
        REQUIRE(list.count == ts_size_product(list.shape, list.rank) && values.size == list.count * 8);
    ts_buffer_free(&values);
    ts_list_close(&list);
    return 0;
}
