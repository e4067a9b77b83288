/* A list of items or a mask, as text, with and without names for the items. */
#include "io/array/list.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    /* HDF5's own parser is not under test. */
    if (memmem(bytes, size, "\x89HDF", 4))
        return 0;
    static memory_file file;
    static ts_ids ids;
    static const char *const names[] = {"2", "7", "pen", "red ink", "#a"};
    ts_error error = {0};
    for (int64_t i = ids.names.count; i < TS_COUNT(names); i++)
        REQUIRE(ts_names_add(&ids.names, i + 1, names[i], (int64_t)strlen(names[i]), &error) == TS_OK);
    ts_list list = {0};
    ts_buffer values = {0};
    if (accepted(ts_list_open_items(&list, NULL, fill_file(&file, bytes, size), size % 2 ? &ids : NULL, &error),
                 &error) &&
        accepted(ts_list_load(&list, TS_INT64, &values, &error), &error))
        REQUIRE(list.count == ts_size_product(list.shape, list.rank) && values.size == list.count * 8);
    ts_buffer_free(&values);
    ts_list_close(&list);
    return 0;
}
