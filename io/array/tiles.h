/* Reading rows of a compressed array whose chunks run down its columns. Each batch of rows would inflate every chunk
 * again. Instead neighbouring chunks are inflated once, into a tile that is kept in row-major order in a temporary
 * file, so that a batch makes one read for each tile. Private to io/array. */
#pragma once

#include "io/array/array.h"

/* Writes the elements of valid spans, as stored and back to back. Many threads may call it at once. */
ts_status ts_tiles_read(const ts_array *array, const ts_span *spans, int64_t count, void *elements, ts_error *error);
