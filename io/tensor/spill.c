#include "io/tensor/spill.h"

#include "core/algo/top_k.h"
#include "core/base/parallel.h"
#include "io/tensor/gather.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What the threads that fill a spill share. The file holds every coordinate, then every value. */
typedef struct {
    const ts_spill *spill;
    const ts_tensor *tensor;
    int descriptor;
} spill_writer;

static int64_t count_runs(const ts_spill *spill)
{
    return spill->runs.size / (int64_t)sizeof(ts_span);
}

/* The first run that ends after `entry`. */
static int64_t find_run(const ts_spill *spill, int64_t entry)
{
    const ts_span *runs = spill->runs.data;
    int64_t low = 0;
    for (int64_t high = count_runs(spill); low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (runs[middle].first + runs[middle].count > entry)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static int64_t spill_position(const ts_spill *spill, int64_t entry)
{
    const int64_t run = find_run(spill, entry);
    return ((const int64_t *)spill->starts.data)[run] + entry - ((const ts_span *)spill->runs.data)[run].first;
}

static ts_status list_runs(ts_spill *spill, const ts_span *rows, int64_t count, int64_t *total, ts_error *error)
{
    if (ts_buffer_append(&spill->runs, rows, count * (int64_t)sizeof *rows, error) ||
        ts_buffer_resize(&spill->starts, count, sizeof(int64_t), error))
        return TS_FAILED;
    ts_span *runs = spill->runs.data;
    qsort(runs, (size_t)count, sizeof *runs, ts_compare_int64);
    int64_t made = 0;
    for (int64_t i = 0, end = -1; i < count; i++) {
        const ts_span row = runs[i];
        if (row.count == 0)
            continue;
        if (row.first > end) {
            ((int64_t *)spill->starts.data)[made] = *total;
            runs[made++] = (ts_span){row.first, 0};
            end = row.first;
        }
        const int64_t added = ts_max(0, row.first + row.count - end);
        runs[made - 1].count += added;
        *total += added;
        end += added;
    }
    spill->runs.size = made * (int64_t)sizeof *runs;
    return TS_OK;
}

static ts_status write_at(const spill_writer *writer, const ts_buffer *bytes, int64_t offset, ts_error *error)
{
    for (int64_t done = 0, written; done < bytes->size; done += written) {
        written = pwrite(writer->descriptor, (char *)bytes->data + done, (size_t)(bytes->size - done), offset + done);
        if (written < 0)
            return ts_fail(error, "%s: %s", writer->spill->index.name, strerror(errno));
    }
    return TS_OK;
}

typedef struct {
    ts_buffer parts, elements, decode;
} window_buffers;

/* Copies whatever the spill holds of a window of the input. */
static ts_status copy_window(void *context, ts_span window, void *buffers, ts_error *error)
{
    window_buffers *scratch = buffers;
    const spill_writer *writer = context;
    const ts_spill *spill = writer->spill;
    const ts_span *runs = spill->runs.data;
    const int64_t end = window.first + window.count;
    scratch->parts.size = 0;
    for (int64_t i = find_run(spill, window.first); i < count_runs(spill) && runs[i].first < end; i++) {
        const int64_t first = ts_max(runs[i].first, window.first);
        const ts_span part = {first, ts_min(runs[i].first + runs[i].count, end) - first};
        if (ts_buffer_append(&scratch->parts, &part, sizeof part, error))
            return TS_FAILED;
    }
    const ts_span *parts = scratch->parts.data;
    const int64_t count = scratch->parts.size / (int64_t)sizeof *parts;
    if (count == 0)
        return TS_OK;
    const int64_t place = spill_position(spill, parts->first);
    const ts_type index = spill->index.type;
    const bool failed = ts_tensor_gather_index(writer->tensor, ts_inner_axis(&writer->tensor->spec), parts, count,
                                               &scratch->elements, error) ||
                        ts_raw_decode(&scratch->elements, index, &scratch->decode, error) ||
                        write_at(writer, &scratch->elements, place * index.width, error) ||
                        ts_tensor_gather_values(writer->tensor, parts, count, &scratch->elements, error) ||
                        ts_raw_decode(&scratch->elements, TS_AS_STORED, &scratch->decode, error) ||
                        write_at(writer, &scratch->elements,
                                 spill->index.count * index.width + place * spill->values.type.width, error);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_spill_open(ts_spill *spill, const ts_tensor *tensor, const ts_span *rows, int64_t count,
                        const char *prefix, ts_error *error)
{
    int64_t total = 0;
    if (list_runs(spill, rows, count, &total, error))
        return TS_FAILED;
    const ts_type index = ts_type_working(tensor->spec.index_type[ts_inner_axis(&tensor->spec)]);
    const ts_type value = tensor->spec.value_type;
    char name[TS_MAX_NAME + 16];
    snprintf(name, sizeof name, "%s.XXXXXX", prefix);
    spill_writer writer = {spill, tensor, mkstemp(name)};
    if (writer.descriptor < 0)
        return ts_fail(error, "%s: cannot make a temporary file beside it: %s", prefix, strerror(errno));
    bool failed = false;
    if (ftruncate(writer.descriptor, ts_size_multiply(total, index.width + value.width)) != 0)
        failed = ts_fail(error, "%s: %s", name, strerror(errno));
    failed = failed || ts_array_open_raw(&spill->index, NULL, name, 0, index, 1, &total, error) ||
             ts_array_open_raw(&spill->values, NULL, name, total * index.width, value, 1, &total, error);
    unlink(name);
    const int64_t window_bytes = ts_clamp(16 * ts_tensor_chunk_bytes(tensor), 4 * TS_MIB, 16 * TS_MIB);
    const int64_t window = ts_max(1, window_bytes / (index.width + value.width));
    failed = failed || ts_parallel_try(tensor->spec.nnz, window, copy_window, &writer, error);
    if (close(writer.descriptor) != 0 && !failed)
        failed = ts_fail(error, "%s: %s", name, strerror(errno));
    return failed ? TS_FAILED : TS_OK;
}

void ts_spill_close(ts_spill *spill)
{
    ts_buffer_free(&spill->runs);
    ts_buffer_free(&spill->starts);
    ts_array_close(&spill->index);
    ts_array_close(&spill->values);
}

ts_status ts_spill_gather(const ts_spill *spill, const ts_span *entries, int64_t count, ts_buffer *index,
                          ts_buffer *values, ts_error *error)
{
    ts_span *places = ts_allocate(count, sizeof *places, error);
    if (!places)
        return TS_FAILED;
    for (int64_t i = 0; i < count; i++)
        places[i] = (ts_span){spill_position(spill, entries[i].first), entries[i].count};
    const bool failed = ts_array_gather(&spill->index, places, count, index, error) ||
                        ts_array_gather(&spill->values, places, count, values, error);
    free(places);
    return failed ? TS_FAILED : TS_OK;
}
