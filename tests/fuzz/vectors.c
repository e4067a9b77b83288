/* Embeddings as text. */
#include "io/text/vectors.h"

#include "core/algo/vector.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static memory_file file;
    ts_error error = {0};
    ts_text_vectors read = {0};
    if (accepted(ts_text_vectors_read(&read, NULL, fill_file(&file, bytes, size), &error), &error)) {
        REQUIRE(read.ids.size == read.count * 8 && read.values.size == read.count * read.dim * 4);
        REQUIRE(read.names.count == 0 || read.names.count == read.count);
        REQUIRE(ts_first_not_finite(read.values.data, read.count * read.dim) < 0);
    }
    ts_text_vectors_free(&read);
    return 0;
}
