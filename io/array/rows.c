#include "io/array/rows.h"

#include "core/algo/top_k.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Forms that store no running offsets are read as lengths, summed from the skip index's entry before. */
enum { SKIP_STRIDE = 4096, SCAN_ROWS = 32 * SKIP_STRIDE };

static const char *noun_of(const ts_rows *rows)
{
    return rows->noun ? rows->noun : "row";
}

static ts_status read_integers(const ts_rows *rows, int64_t first, int64_t count, int64_t *to, ts_error *error)
{
    return ts_array_read(rows->array, (ts_span){first, count}, TS_INT64, to, error);
}

static ts_status stored_offsets(const ts_rows *rows, ts_span span, int64_t *offsets, ts_error *error)
{
    if (read_integers(rows, span.first, span.count + 1, offsets, error))
        return TS_FAILED;
    if (ts_offsets_check(offsets, span.count + 1, span.first, rows->entries, error))
        return ts_error_at(error, "%s", rows->array->name);
    return TS_OK;
}

static ts_status stored_lengths(const ts_rows *rows, ts_span span, ts_buffer *lengths, ts_error *error)
{
    if (ts_buffer_resize(lengths, span.count, sizeof(int64_t), error) ||
        read_integers(rows, span.first, span.count, lengths->data, error))
        return TS_FAILED;
    const int64_t *length = lengths->data;
    for (int64_t i = 0; i < span.count; i++)
        if (length[i] < 0)
            return ts_fail(error, "%s: %s %" PRId64 " has length %" PRId64 ", which is negative", rows->array->name,
                           noun_of(rows), span.first + i, length[i]);
    return TS_OK;
}

/* Row r's offsets are at r + r / period and the place after it, since each matrix has one offset more than rows. */
static ts_status restarting_lengths(const ts_rows *rows, ts_span span, ts_buffer *lengths, ts_error *error)
{
    const int64_t last = span.first + span.count - 1;
    const int64_t first = span.first + span.first / rows->period;
    const int64_t count = last + last / rows->period + 2 - first;
    if (ts_buffer_resize(lengths, count, sizeof(int64_t), error) ||
        read_integers(rows, first, count, lengths->data, error))
        return TS_FAILED;
    int64_t *values = lengths->data;
    int64_t row = span.first % rows->period;
    for (int64_t i = 0, at = 0; i < span.count; i++, at++) {
        if (row == 0 && values[at] != 0)
            return ts_fail(error, "%s: offset %" PRId64 " is %" PRId64 ", but matrix %" PRId64 " must start at 0",
                           rows->array->name, first + at, values[at], (span.first + i) / rows->period);
        if (ts_offsets_check(values + at, 2, first + at, rows->entries, error))
            return ts_error_at(error, "%s", rows->array->name);
        values[i] = values[at + 1] - values[at];
        if (++row == rows->period) {
            row = 0;
            at++;
        }
    }
    return TS_OK;
}

static ts_status read_lengths(const ts_rows *rows, ts_span span, ts_buffer *lengths, ts_error *error)
{
    lengths->size = 0;
    if (span.count == 0)
        return TS_OK;
    return (rows->form == TS_ROWS_LENGTHS ? stored_lengths : restarting_lengths)(rows, span, lengths, error);
}

static ts_status scan_lengths(ts_rows *rows, ts_error *error)
{
    ts_buffer lengths = {0};
    int64_t total = 0;
    bool failed = ts_buffer_append(&rows->skip_index, &total, sizeof total, error);
    for (int64_t first = 0; first < rows->count && !failed; first += SCAN_ROWS) {
        const ts_span span = {first, ts_min(SCAN_ROWS, rows->count - first)};
        failed = read_lengths(rows, span, &lengths, error);
        for (int64_t i = 0; i < span.count && !failed; i++) {
            const int64_t length = ((const int64_t *)lengths.data)[i];
            total = ts_size_add(total, length);
            if (total > rows->entries)
                failed = ts_fail(error,
                                 "%s: %s %" PRId64 " has length %" PRId64 ", and with it the lengths add up to %" PRId64
                                 ", but there are %" PRId64 " entries",
                                 rows->array->name, noun_of(rows), first + i, length, total, rows->entries);
            else if ((i + 1) % SKIP_STRIDE == 0)
                failed = ts_buffer_append(&rows->skip_index, &total, sizeof total, error);
        }
    }
    ts_buffer_free(&lengths);
    if (!failed && total != rows->entries)
        return ts_fail(error, "%s: its %" PRId64 " lengths add up to %" PRId64 ", but there are %" PRId64 " entries",
                       rows->array->name, rows->count, total, rows->entries);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status summed_offsets(const ts_rows *rows, ts_span span, int64_t *offsets, ts_error *error)
{
    const int64_t lead = span.first % SKIP_STRIDE;
    int64_t offset = ((const int64_t *)rows->skip_index.data)[span.first / SKIP_STRIDE];
    ts_buffer lengths = {0};
    const ts_status status = read_lengths(rows, (ts_span){span.first - lead, lead + span.count}, &lengths, error);
    for (int64_t i = 0; i < lead + span.count && status == TS_OK; i++) {
        if (i >= lead)
            offsets[i - lead] = offset;
        offset += ((const int64_t *)lengths.data)[i];
    }
    offsets[span.count] = offset;
    ts_buffer_free(&lengths);
    return status;
}

static int64_t count_coordinates(const ts_rows *rows)
{
    return rows->runs ? rows->runs->count : rows->entries;
}

/* Here the skip index has the row of every SKIP_STRIDE-th entry. */
static ts_status scan_coordinates(ts_rows *rows, ts_error *error)
{
    int64_t *block = ts_allocate(SCAN_ROWS, sizeof *block, error);
    int64_t previous = 0;
    bool failed = !block;
    for (int64_t first = 0; first < count_coordinates(rows) && !failed; first += SCAN_ROWS) {
        const int64_t count = ts_min(SCAN_ROWS, count_coordinates(rows) - first);
        failed = read_integers(rows, first, count, block, error);
        for (int64_t i = 0; i < count && !failed; previous = block[i++]) {
            if (block[i] < 0 || block[i] >= rows->count)
                failed = ts_fail(error, "%s: entry %" PRId64 " has row %" PRId64 ", outside the shape's 0..%" PRId64,
                                 rows->array->name, first + i, block[i], rows->count - 1);
            else if (block[i] < previous)
                failed = ts_fail(error,
                                 "%s: entry %" PRId64 " has row %" PRId64 ", after row %" PRId64
                                 "; only COO that is sorted by row can become compressed rows",
                                 rows->array->name, first + i, block[i], previous);
            else if (i % SKIP_STRIDE == 0)
                failed = ts_buffer_append(&rows->skip_index, block + i, sizeof *block, error);
        }
    }
    free(block);
    return failed ? TS_FAILED : TS_OK;
}

/* The last block of coordinates whose first row is before `row`, or the first. */
static int64_t block_before(const ts_rows *rows, int64_t row, int64_t from)
{
    const ts_offsets index = {(const int64_t *)rows->skip_index.data + from, rows->skip_index.size / 8 - from};
    return from + ts_offsets_find(index, row - 1);
}

static ts_status counted_offsets(const ts_rows *rows, ts_span span, int64_t *offsets, ts_error *error)
{
    if (count_coordinates(rows) == 0) {
        memset(offsets, 0, (size_t)(span.count + 1) * sizeof *offsets);
        return TS_OK;
    }
    int64_t block[SKIP_STRIDE];
    int64_t block_number = 0;
    ts_span loaded = {0, 0};
    int64_t passed = 0; /* entries of the block that are in earlier rows */
    for (int64_t i = 0; i <= span.count; i++) {
        const int64_t row = span.first + i;
        if (loaded.count == 0 || block[loaded.count - 1] < row) {
            block_number = block_before(rows, row, block_number);
            if (loaded.count == 0 || loaded.first != block_number * SKIP_STRIDE) {
                loaded.first = block_number * SKIP_STRIDE;
                loaded.count = ts_min(SKIP_STRIDE, count_coordinates(rows) - loaded.first);
                passed = 0;
                if (read_integers(rows, loaded.first, loaded.count, block, error))
                    return TS_FAILED;
            }
        }
        while (passed < loaded.count && block[passed] < row)
            passed++;
        offsets[i] = loaded.first + passed;
    }
    return TS_OK;
}

/* Turns `count` offsets that count runs into offsets that count entries. */
static ts_status offsets_of_runs(const ts_rows *runs, int64_t *offsets, int64_t count, ts_error *error)
{
    const ts_span span = {offsets[0], offsets[count - 1] - offsets[0]};
    int64_t *starts = ts_allocate(span.count + 1, sizeof *starts, error);
    const bool failed = !starts || stored_offsets(runs, span, starts, error);
    for (int64_t i = 0; i < count && !failed; i++)
        offsets[i] = starts[offsets[i] - span.first];
    free(starts);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status check_ends(const ts_rows *rows, ts_error *error)
{
    int64_t first;
    int64_t last;
    if (read_integers(rows, 0, 1, &first, error) || read_integers(rows, rows->count, 1, &last, error))
        return TS_FAILED;
    if (first != 0)
        return ts_fail(error, "%s: offset 0 is %" PRId64 ", but offsets must start at 0", rows->array->name, first);
    if (last == rows->entries)
        return TS_OK;
    const ts_type type = rows->array->type;
    const bool overflowed = !ts_type_equal(ts_type_holding(type, rows->entries), type) || last < 0;
    return ts_fail(error, "%s: offset %" PRId64 ", the last, is %" PRId64 ", but there are %" PRId64 " entries%s",
                   rows->array->name, rows->count, last, rows->entries,
                   overflowed ? "; the offsets overflowed their type when they were written" : "");
}

ts_status ts_rows_open(ts_rows *rows, ts_error *error)
{
    if (rows->form == TS_ROWS_COORDINATES)
        return scan_coordinates(rows, error);
    int64_t expected = ts_size_add(rows->count, rows->form == TS_ROWS_OFFSETS);
    if (rows->form == TS_ROWS_RESTARTING) /* matrices of no rows cannot be counted from their rows */
        expected = rows->period > 0 ? ts_size_add(rows->count, rows->count / rows->period) : rows->array->count;
    if (rows->array->count != expected)
        return ts_fail(error, "%s: has length %" PRId64 ", but %" PRId64 " rows need %" PRId64, rows->array->name,
                       rows->array->count, rows->count, expected);
    if (ts_array_check_stored(rows->array, error))
        return TS_FAILED;
    return rows->form == TS_ROWS_OFFSETS ? check_ends(rows, error) : scan_lengths(rows, error);
}

void ts_rows_free(ts_rows *rows)
{
    ts_buffer_free(&rows->skip_index);
}

ts_status ts_rows_offsets(const ts_rows *rows, ts_span span, int64_t *offsets, ts_error *error)
{
    if (rows->form != TS_ROWS_COORDINATES)
        return (rows->form == TS_ROWS_OFFSETS ? stored_offsets : summed_offsets)(rows, span, offsets, error);
    if (counted_offsets(rows, span, offsets, error))
        return TS_FAILED;
    return rows->runs ? offsets_of_runs(rows->runs, offsets, span.count + 1, error) : TS_OK;
}

typedef struct {
    int64_t row, place;
} request;

/* Rows are looked up in the order of the file, and those that lie close together share a read. */
ts_status ts_rows_locate(const ts_rows *rows, const int64_t *which, int64_t count, ts_span *entries, ts_error *error)
{
    request *requests = ts_allocate(count, sizeof *requests, error);
    if (!requests)
        return TS_FAILED;
    bool sorted = true;
    for (int64_t i = 0; i < count; i++) {
        requests[i] = (request){which[i], i};
        sorted = sorted && (i == 0 || which[i] >= which[i - 1]);
    }
    if (!sorted)
        qsort(requests, (size_t)count, sizeof *requests, ts_compare_int64);

    const int64_t gap = rows->form == TS_ROWS_OFFSETS && rows->array->chunk_bytes == 0 ? 512 : SKIP_STRIDE;
    ts_buffer window = {0};
    bool failed = false;
    for (int64_t i = 0, next; i < count && !failed; i = next) {
        const int64_t first = requests[i].row;
        for (next = i + 1; next < count; next++)
            if (requests[next].row - requests[next - 1].row > gap || requests[next].row - first >= SCAN_ROWS)
                break;
        const ts_span span = {first, requests[next - 1].row + 1 - first};
        failed = ts_buffer_resize(&window, span.count + 1, sizeof(int64_t), error) ||
                 ts_rows_offsets(rows, span, window.data, error);
        for (const request *wanted = requests + i; wanted < requests + next && !failed; wanted++) {
            const int64_t *at = (const int64_t *)window.data + (wanted->row - first);
            entries[wanted->place] = (ts_span){at[0], at[1] - at[0]};
        }
    }
    ts_buffer_free(&window);
    free(requests);
    return failed ? TS_FAILED : TS_OK;
}
