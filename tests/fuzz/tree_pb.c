/* A .pb tree, in Paddle's dialect or XDL's. */
#include "io/tree/pb_read.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static memory_file file;
    ts_error error = {0};
    ts_buffer block = {0};
    if (accepted(ts_tree_read_pb(&block, NULL, fill_file(&file, bytes, size), TS_TREE_EVERYTHING, &error), &error))
        require_sound_tree(&block);
    ts_buffer_free(&block);
    return 0;
}
