#include "io/array/checksum.h"

#include "core/base/parallel.h"
#include "core/batch/codec.h"
#include "io/array/array.h"
#include "io/array/read.h"
#include "io/hdf5/h5.h"
#include "io/hdf5/strings.h"

/* A block stays in the cache between being read and being summed. */
#define BLOCK_BYTES (256 * TS_KIB)
#define LARGEST_BLOCK (16 * TS_MIB)
enum { BLOCKS_AT_ONCE = 4096, STRINGS_AT_ONCE = 1 << 14 };

typedef struct {
    const ts_array *array;
    int64_t first, block; /* in elements */
    uint32_t crc[BLOCKS_AT_ONCE];
} block_sums;

typedef struct {
    ts_buffer elements, decode;
} block_buffers;

static ts_status sum_block(void *context, ts_span block, void *buffers, ts_error *error)
{
    block_buffers *work = buffers;
    block_sums *sums = context;
    const ts_span span = {sums->first + block.first, block.count};
    if (ts_array_gather(sums->array, &span, 1, &work->elements, error) ||
        ts_raw_decode(&work->elements, TS_AS_STORED, &work->decode, error))
        return TS_FAILED;
    sums->crc[block.first / sums->block] = ts_crc32(0, work->elements.data, work->elements.size);
    return TS_OK;
}

static ts_status sum_elements(const ts_array *array, ts_checksum *checksum, ts_error *error)
{
    const int64_t width = array->type.width;
    const int64_t chunk = ts_clamp(array->chunk_bytes, 1, LARGEST_BLOCK);
    block_sums sums = {.array = array, .block = ts_divide_up(ts_divide_up(BLOCK_BYTES, chunk) * chunk, width)};
    for (; sums.first < array->count; sums.first += BLOCKS_AT_ONCE * sums.block) {
        const int64_t count = ts_min(BLOCKS_AT_ONCE * sums.block, array->count - sums.first);
        if (ts_parallel_try(count, sums.block, sum_block, &sums, error))
            return TS_FAILED;
        for (int64_t done = 0; done < count; done += sums.block)
            checksum->crc =
                ts_crc32_join(checksum->crc, sums.crc[done / sums.block], ts_min(sums.block, count - done) * width);
    }
    checksum->bytes = array->count * width;
    return TS_OK;
}

/* The bytes that a dataset of variable-length strings takes in its file; -1 for any other dataset. */
static int64_t variable_string_bytes(const ts_node *dataset)
{
    TS_H5_LOCK_SCOPE();
    hid_t type = H5Dget_type(dataset->id);
    const bool variable = H5Tis_variable_str(type) > 0;
    ts_h5_close(&type);
    return variable ? (int64_t)H5Dget_storage_size(dataset->id) : -1;
}

static ts_status sum_strings(const ts_node *dataset, int64_t stored_bytes, ts_checksum *checksum, ts_error *error)
{
    const int64_t total = ts_node_dataset_info(dataset).count;
    if (ts_size_multiply(total, sizeof(char *)) > ts_size_multiply(stored_bytes, 1024))
        return ts_fail(error, "%s: declares more strings than the file holds", dataset->name);
    ts_buffer text = {0};
    ts_status status = TS_OK;
    for (int64_t first = 0; first < total && status == TS_OK; first += STRINGS_AT_ONCE) {
        text.size = 0;
        status = ts_strings_read(dataset, (ts_span){first, ts_min(STRINGS_AT_ONCE, total - first)}, &text, error);
        checksum->crc = ts_crc32(checksum->crc, text.data, text.size);
        checksum->bytes += text.size;
    }
    ts_buffer_free(&text);
    return status;
}

ts_status ts_dataset_checksum(const ts_node *dataset, ts_checksum *checksum, ts_error *error)
{
    *checksum = (ts_checksum){0};
    const int64_t string_bytes = variable_string_bytes(dataset);
    if (string_bytes >= 0)
        return sum_strings(dataset, string_bytes, checksum, error);
    ts_array array = {0};
    const bool failed = ts_array_open(&array, dataset, NULL, error) || ts_array_check_stored(&array, error) ||
                        sum_elements(&array, checksum, error);
    ts_array_close(&array);
    return failed ? TS_FAILED : TS_OK;
}
