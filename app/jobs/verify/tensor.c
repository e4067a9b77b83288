#include "app/jobs/verify/checks.h"

#include "core/batch/ragged.h"
#include "io/tensor/gather.h"
#include "io/tensor/tensor.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    ts_buffer coordinates, decode, offsets, ascends;
} entry_buffers;

static int64_t block_of(const ts_tensor *tensor)
{
    return ts_verify_block(ts_tensor_chunk_bytes(tensor), TS_INT32);
}

static ts_status refuse_order(const ts_tensor *tensor, int64_t entry, ts_error *error)
{
    return ts_fail(error,
                   "%s: entry %" PRId64 " does not sort after the one before, but the file says that entries "
                   "are sorted and unique",
                   tensor->spec.index_name, entry);
}

/* Leaves the coordinates in work->coordinates, as int64. */
static ts_status check_axis(const ts_tensor *tensor, int axis, ts_span entries, entry_buffers *work, ts_error *error)
{
    if (ts_tensor_gather_index(tensor, axis, &entries, 1, &work->coordinates, error) ||
        ts_raw_decode(&work->coordinates, TS_INT64, &work->decode, error))
        return TS_FAILED;
    const int64_t *coordinate = work->coordinates.data;
    const int64_t length = tensor->spec.shape[axis];
    for (int64_t i = 0; i < entries.count; i++)
        if ((uint64_t)coordinate[i] >= (uint64_t)length)
            return ts_tensor_refuse_coordinate(&tensor->spec, axis, entries.first + i, coordinate[i], error);
    return TS_OK;
}

/* Blocks of entries overlap by one, so that every entry is compared with the one before. */
static ts_status check_compressed(void *context, ts_span rows, void *buffers, ts_error *error)
{
    entry_buffers *work = buffers;
    const ts_tensor *tensor = context;
    if (ts_verify_offsets(&tensor->rows, rows, &work->offsets, error))
        return TS_FAILED;
    const ts_offsets offsets = {work->offsets.data, rows.count};
    const int64_t block = block_of(tensor);
    const int64_t end = offsets.at[rows.count];
    for (int64_t first = offsets.at[0]; first < end; first += block) {
        const ts_span entries = {first, ts_min(block + 1, end - first)};
        if (check_axis(tensor, ts_inner_axis(&tensor->spec), entries, work, error))
            return TS_FAILED;
        const int64_t wrong =
            tensor->coalesced == 1 ? ts_find_unsorted(offsets, entries, work->coordinates.data, true) : -1;
        if (wrong >= 0)
            return refuse_order(tensor, wrong, error);
    }
    return TS_OK;
}

/* Each axis, from the least significant on, overrules what those before it said about an entry's order. */
static ts_status check_coordinates(void *context, ts_span block, void *buffers, ts_error *error)
{
    entry_buffers *work = buffers;
    const ts_tensor *tensor = context;
    const bool ordered = tensor->coalesced == 1;
    const ts_span entries = {block.first, ts_min(block.count + 1, tensor->spec.nnz - block.first)};
    if (ts_buffer_resize(&work->ascends, entries.count, sizeof(bool), error))
        return TS_FAILED;
    bool *ascends = memset(work->ascends.data, false, (size_t)entries.count);
    for (int key = tensor->spec.sparse_dim - 1; key >= 0; key--) {
        if (check_axis(tensor, tensor->spec.order[key], entries, work, error))
            return TS_FAILED;
        const int64_t *coordinate = work->coordinates.data;
        for (int64_t i = 1; i < entries.count && ordered; i++)
            ascends[i] = (coordinate[i] > coordinate[i - 1]) | ((coordinate[i] == coordinate[i - 1]) & ascends[i]);
    }
    const bool *wrong = ordered ? memchr(ascends + 1, false, (size_t)entries.count - 1) : NULL;
    return wrong ? refuse_order(tensor, entries.first + (wrong - ascends), error) : TS_OK;
}

static ts_status check_entries(ts_tensor *tensor, ts_error *error)
{
    if (tensor->spec.format == TS_DENSE)
        return TS_OK;
    if (tensor->spec.format == TS_COO)
        return ts_parallel_try(tensor->spec.nnz, block_of(tensor), check_coordinates, tensor, error);
    const int64_t rows = ts_verify_rows(&tensor->rows, block_of(tensor));
    return ts_parallel_try(tensor->rows.count, rows, check_compressed, tensor, error);
}

ts_status ts_verify_tensor(const ts_node *node, ts_error *error)
{
    ts_tensor tensor = {.assumed = TS_CSR};
    const bool failed = ts_tensor_open(&tensor, node, error) || check_entries(&tensor, error);
    ts_tensor_close(&tensor);
    return failed ? TS_FAILED : TS_OK;
}
