/* What the fuzz targets share. Beyond the sanitizers' checks, each states what must hold of an accepted input. */
#pragma once

#include "core/tree/tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define REQUIRE(condition) require(condition, #condition)

static inline void require(bool holds, const char *condition)
{
    if (holds)
        return;
    fprintf(stderr, "does not hold: %s\n", condition);
    abort();
}

/* Whether a reader took its input. One that refuses must say why. */
static inline bool accepted(ts_status status, const ts_error *error)
{
    REQUIRE(status == TS_OK || (error->status == status && error->message[0] != '\0'));
    return status == TS_OK;
}

/* A file in memory, for readers that take a name. Starts zeroed, and is reused from input to input. */
typedef struct {
    int descriptor;
    char name[32];
} memory_file;

static inline const char *fill_file(memory_file *file, const void *bytes, size_t size)
{
    if (!*file->name) {
        file->descriptor = memfd_create("input", 0);
        snprintf(file->name, sizeof file->name, "/proc/self/fd/%d", file->descriptor);
    }
    REQUIRE(ftruncate(file->descriptor, 0) == 0 && pwrite(file->descriptor, bytes, size, 0) == (ssize_t)size);
    return file->name;
}

/* What the sampler's kernels rely on without checking. */
static inline void require_sound_tree(const ts_buffer *block)
{
    const ts_tree tree = ts_tree_view(block);
    REQUIRE(tree.layer_offset[0] == 0 && tree.layer_offset[tree.layers] == tree.nodes);
    for (int64_t node = 0; node < tree.nodes; node++)
        REQUIRE(ts_integers_at(tree.ids, node) > 0);
    for (int layer = 0; layer < tree.layers; layer++)
        REQUIRE(ts_tree_layer_size(&tree, layer) > 0);
    for (int64_t row = 0; row < tree.items; row++) {
        REQUIRE(ts_tree_row(&tree, ts_tree_item(&tree, row)) == row);
        for (int layer = 0; layer < tree.layers; layer++) {
            const int32_t place = ts_tree_place(&tree, row, layer);
            REQUIRE(place >= TS_PADDING && place < ts_tree_layer_size(&tree, layer));
        }
    }
}
