#include "io/array/checksum.h"

#include "core/base/crc32.h"
#include "core/base/parallel.h"
#include "io/array/read.h"
#include "io/hdf5/h5.h"
#include "io/hdf5/strings.h"

#include <stdio.h>
#include <string.h>

/* A block stays in the cache between being read and being summed. */
#define BLOCK_BYTES (256 * TS_KIB)
#define LARGEST_BLOCK (16 * TS_MIB)
/* What may be read only for a check's sake: by any run, and by one that has failed. */
#define ALWAYS_AFFORDABLE TS_MIB
#define AFFORDABLE_AFTER_FAILURE TS_GIB
enum { BLOCKS_AT_ONCE = 4096, STRINGS_AT_ONCE = 1 << 14 };
enum { STRING_COST = 256 }; /* a string of variable length takes as long to read as so many bytes */

/* A dataset that is read past the ledger. */
typedef struct {
    ts_node node;
    ts_array array; /* closed for variable-length strings */
} source;

typedef struct {
    const ts_array *array;
    ts_span span;
    int64_t first, block; /* in elements; blocks start at multiples, as chunks do */
    ts_checksum sums[BLOCKS_AT_ONCE];
} block_sums;

typedef struct {
    ts_buffer elements, spare;
} block_buffers;

static ts_status sum_block(void *context, ts_span block, void *scratch, ts_error *error)
{
    block_sums *blocks = context;
    block_buffers *work = scratch;
    const int64_t first = ts_max(blocks->first + block.first, blocks->span.first);
    const ts_span span = {first, blocks->first + block.first + block.count - first};
    if (ts_array_gather(blocks->array, &span, 1, &work->elements, error) ||
        ts_raw_decode(&work->elements, TS_AS_STORED, &work->spare, error))
        return TS_FAILED;
    blocks->sums[block.first / blocks->block] =
        (ts_checksum){ts_crc32(0, work->elements.data, work->elements.size), work->elements.size};
    return TS_OK;
}

static ts_status sum_elements(const ts_array *array, ts_span span, ts_checksum *checksum, ts_error *error)
{
    const int64_t unit =
        ts_clamp(array->band_bytes <= LARGEST_BLOCK ? array->band_bytes : array->chunk_bytes, 1, LARGEST_BLOCK);
    const int64_t block = ts_divide_up(ts_divide_up(BLOCK_BYTES, unit) * unit, array->type.width);
    const int64_t end = span.first + span.count;
    block_sums blocks = {array, span, span.first / block * block, block};
    for (; blocks.first < end; blocks.first += BLOCKS_AT_ONCE * block) {
        const int64_t count = ts_min(BLOCKS_AT_ONCE * block, end - blocks.first);
        if (ts_parallel_try(count, block, sum_block, &blocks, error))
            return TS_FAILED;
        for (int64_t i = 0; i < ts_divide_up(count, block); i++)
            ts_checksum_join(checksum, blocks.sums[i], (ts_checksum){0});
    }
    return TS_OK;
}

static ts_status sum_strings(const ts_node *strings, ts_span span, ts_checksum *checksum, ts_error *error)
{
    ts_buffer text = {0};
    ts_status status = TS_OK;
    for (int64_t done = 0; done < span.count && status == TS_OK; done += STRINGS_AT_ONCE) {
        const ts_span block = {span.first + done, ts_min(STRINGS_AT_ONCE, span.count - done)};
        text.size = 0;
        status = ts_strings_read(strings, block, &text, error);
        *checksum = (ts_checksum){ts_crc32(checksum->crc, text.data, text.size), checksum->bytes + text.size};
    }
    ts_buffer_free(&text);
    return status;
}

/* Extends a checksum by a span's elements. */
static ts_status sum_span(const source *from, ts_span span, ts_checksum *checksum, ts_error *error)
{
    if (span.count <= 0)
        return TS_OK;
    return from->array.storage ? sum_elements(&from->array, span, checksum, error)
                               : sum_strings(&from->node, span, checksum, error);
}

static ts_status open_elements(source *from, ts_error *error)
{
    TS_H5_READ_SCOPE(from->node.name);
    from->node.inputs = NULL;
    hid_t type = H5Dget_type(from->node.id);
    const bool variable = H5Tis_variable_str(type) > 0;
    ts_h5_close(&type);
    if (!variable)
        return ts_array_open(&from->array, &from->node, NULL, error);
    if (ts_size_multiply(ts_node_dataset_info(&from->node).count, sizeof(char *)) >
        ts_size_multiply((int64_t)H5Dget_storage_size(from->node.id), 1024))
        return ts_fail(error, "%s: declares more strings than the file holds", from->node.name);
    return TS_OK;
}

ts_status ts_dataset_checksum(const ts_node *dataset, ts_checksum *checksum, ts_error *error)
{
    source from = {*dataset};
    ts_ledger_entry *entry;
    *checksum = (ts_checksum){0};
    const bool failed = ts_ledger_open(dataset, &entry, error) || open_elements(&from, error) ||
                        sum_span(&from, (ts_span){0, ts_node_dataset_info(dataset).count}, checksum, error) ||
                        (entry && ts_ledger_compare(entry, checksum->crc, error));
    ts_array_close(&from.array);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status reopen(source *from, const ts_ledger_entry *entry, ts_error *error)
{
    char file[TS_MAX_NAME];
    ts_node root = {0};
    snprintf(file, sizeof file, "%.*s", entry->path_at - 1, entry->name);
    const bool failed = ts_node_open_input(&root, NULL, file, error) ||
                        ts_node_open(&from->node, &root, entry->name + entry->path_at, error) ||
                        open_elements(from, error);
    ts_node_close(&root);
    return failed ? TS_FAILED : TS_OK;
}

/* Joins an entry's merged spans, and reads the gaps between them and what two of them share. */
static ts_status sum_entry(const ts_ledger_entry *entry, ts_checksum *checksum, ts_error *error)
{
    const ts_ledger_span *spans = entry->spans.data;
    const bool whole = entry->merged == 1 && spans->span.count == entry->count;
    source from = {0};
    int64_t end = 0;
    bool failed = !whole && reopen(&from, entry, error);
    for (int64_t i = 0; i < entry->merged && !failed; i++) {
        const ts_span span = spans[i].span;
        ts_checksum shared = {0};
        failed = sum_span(&from, (ts_span){end, span.first - end}, checksum, error) ||
                 sum_span(&from, (ts_span){span.first, end - span.first}, &shared, error);
        ts_checksum_join(checksum, (ts_checksum){spans[i].crc, spans[i].bytes}, shared);
        end = span.first + span.count;
    }
    failed = failed || sum_span(&from, (ts_span){end, entry->count - end}, checksum, error);
    ts_array_close(&from.array);
    ts_node_close(&from.node);
    return failed ? TS_FAILED : TS_OK;
}

/* The bytes that a check would have to read; -1 if the dataset needs none. */
static int64_t unrecorded_bytes(ts_ledger_entry *entry)
{
    if (entry->matched || entry->read == 0)
        return -1;
    return ts_size_multiply(entry->count - ts_ledger_merge(entry), entry->width ? entry->width : STRING_COST);
}

ts_status ts_checksums_check(ts_error *error)
{
    for (int64_t i = 0; ts_ledger_at(i); i++) {
        ts_ledger_entry *entry = ts_ledger_at(i);
        const int64_t left = unrecorded_bytes(entry);
        const int64_t little = ts_max(ALWAYS_AFFORDABLE, ts_size_multiply(entry->count / 32, entry->width));
        ts_checksum found = {0};
        if (left >= 0 && (entry->read >= entry->count || left <= little) &&
            (sum_entry(entry, &found, error) || ts_ledger_compare(entry, found.crc, error)))
            return TS_FAILED;
    }
    return TS_OK;
}

void ts_checksums_explain(ts_error *failure)
{
    if (strstr(failure->message, "has changed since it was written"))
        return;
    int64_t affordable = AFFORDABLE_AFTER_FAILURE;
    for (int64_t i = 0; ts_ledger_at(i); i++) {
        ts_ledger_entry *entry = ts_ledger_at(i);
        const int64_t left = unrecorded_bytes(entry);
        ts_checksum found = {0};
        ts_error damage;
        if (left < 0 || left > affordable)
            continue;
        affordable -= left;
        if (sum_entry(entry, &found, &damage) || ts_ledger_compare(entry, found.crc, &damage) == TS_OK)
            continue;
        ts_error_append(&damage, "; the run failed with: %s", failure->message);
        *failure = damage;
        return;
    }
}
