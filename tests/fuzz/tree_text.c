/* Paddle's layer_list.txt and travel_list.txt, with an @ between them. */
#include "fuzz.h"
#include "io/tree/paddle_read.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const uint8_t *divide = memchr(bytes, '@', size);
    if (!divide || memmem(bytes, size, "\x89HDF", 4))
        return 0;
    static memory_file layers, travel;
    const size_t first = (size_t)(divide - bytes);
    const ts_paddle_files files = {fill_file(&layers, bytes, first), fill_file(&travel, divide + 1, size - first - 1)};
    ts_error error = {0};
    ts_buffer block = {0};
    if (accepted(ts_tree_read_paddle(&block, NULL, &files, &error), &error))
        require_sound_tree(&block);
    ts_buffer_free(&block);
    return 0;
}
