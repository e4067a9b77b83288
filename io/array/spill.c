/* The copy holds one window of the input after another, and within each its pieces in the order in which they are
 * wanted. So what a batch needs of one window is adjacent there, and takes one read. */
#include "io/array/spill.h"

#include "core/base/parallel.h"
#include "io/array/scratch_array.h"

#include <stdlib.h>
#include <string.h>

#define READ_COST (4 * TS_KIB) /* bytes that can be copied in the time of one more read */
#define WRITE_BYTES (256 * TS_KIB)
enum { MOST_READERS = 2, AHEAD = 8 };

/* Rows of one window. A last piece marks the end. */
typedef struct {
    int64_t first;  /* in the slab */
    int64_t wanted; /* among the wanted rows */
    int64_t place;  /* in the slab's copy */
} piece;

static int64_t rows_of(const piece *each)
{
    return each[1].wanted - each->wanted;
}

static int64_t count_pieces(const ts_spill *spill)
{
    return spill->pieces.size / (int64_t)sizeof(piece) - 1;
}

static bool is_open(const ts_spill_source *source)
{
    return source->array && source->array->storage;
}

static ts_status cut_pieces(ts_spill *spill, const ts_spill_request *request, ts_error *error)
{
    const int bits = spill->window_bits;
    const ts_span *end = request->rows + request->count;
    int64_t count = 1;
    for (const ts_span *rows = request->rows; rows < end; rows++)
        if (rows->count > 0)
            count += ((rows->first + rows->count - 1) >> bits) - (rows->first >> bits) + 1;
    if (ts_buffer_resize(&spill->pieces, count, sizeof(piece), error))
        return TS_FAILED;
    piece *next = spill->pieces.data;
    for (const ts_span *rows = request->rows; rows < end; rows++) {
        for (int64_t at = rows->first, stop; at < rows->first + rows->count; at = stop) {
            stop = ts_min(rows->first + rows->count, ((at >> bits) + 1) << bits);
            *next++ = (piece){at, spill->rows};
            spill->rows += stop - at;
            spill->windows = ts_max(spill->windows, (at >> bits) + 1);
        }
    }
    next->wanted = spill->rows;
    return TS_OK;
}

/* What comes before a window, once they are all counted. */
typedef struct {
    int64_t pieces, rows;
} window_start;

typedef struct {
    const ts_spill *spill;
    const ts_spill_request *request;
    window_start *starts; /* one more than there are windows */
    ts_span *by_window;   /* every piece's rows in the slab, in the order of the copy */
} filler;

/* A counting sort by window, which leaves each piece its place. */
static void place_pieces(const filler *self)
{
    const ts_spill *spill = self->spill;
    piece *pieces = spill->pieces.data;
    for (const piece *each = pieces; each < pieces + count_pieces(spill); each++) {
        window_start *start = self->starts + (each->first >> spill->window_bits);
        *start = (window_start){start->pieces + 1, start->rows + rows_of(each)};
    }
    for (window_start *start = self->starts + 1; start <= self->starts + spill->windows; start++)
        *start = (window_start){start->pieces + start[-1].pieces, start->rows + start[-1].rows};
    for (int64_t i = count_pieces(spill) - 1; i >= 0; i--) {
        window_start *start = self->starts + (pieces[i].first >> spill->window_bits);
        self->by_window[--start->pieces] = (ts_span){pieces[i].first, rows_of(pieces + i)};
        pieces[i].place = start->rows -= rows_of(pieces + i);
    }
}

typedef struct {
    ts_buffer spans, raw, decode, ordered;
} window_buffers;

/* What one source gives from one window of one slab. */
typedef struct {
    const ts_array *array, *copy;
    int64_t base, scale;
    const ts_span *rows;
    int64_t count;
    int64_t place; /* in the copy, in elements */
} window_part;

static ts_status gather_decoded(const ts_array *array, const ts_span *spans, int64_t count, window_buffers *work,
                                ts_error *error)
{
    return ts_array_gather(array, spans, count, &work->raw, error)
               ? TS_FAILED
               : ts_raw_decode(&work->raw, TS_AS_STORED, &work->decode, error);
}

static ts_status copy_few(const window_part *part, window_buffers *work, ts_error *error)
{
    if (ts_buffer_resize(&work->spans, part->count, sizeof(ts_span), error))
        return TS_FAILED;
    ts_span *spans = work->spans.data;
    for (int64_t i = 0; i < part->count; i++)
        spans[i] = (ts_span){part->base + part->rows[i].first * part->scale, part->rows[i].count * part->scale};
    if (gather_decoded(part->array, spans, part->count, work, error))
        return TS_FAILED;
    return ts_scratch_array_write(part->copy, (ts_span){part->place, work->raw.size / part->copy->type.width},
                                  work->raw.data, error);
}

/* Reads all of `extent`, the rows from the first that is wanted to the last, and picks the pieces from memory. */
static ts_status copy_many(const window_part *part, ts_span extent, window_buffers *work, ts_error *error)
{
    const int64_t width = part->copy->type.width, row_bytes = part->scale * width;
    const ts_span elements = {part->base + extent.first * part->scale, extent.count * part->scale};
    if (gather_decoded(part->array, &elements, 1, work, error))
        return TS_FAILED;
    const char *from = work->raw.data;
    ts_buffer *ordered = &work->ordered;
    ordered->size = 0;
    for (int64_t i = 0, place = part->place; i < part->count; i++) {
        if (i + AHEAD < part->count)
            ts_prefetch(from + (part->rows[i + AHEAD].first - extent.first) * row_bytes);
        if (ts_buffer_append(ordered, from + (part->rows[i].first - extent.first) * row_bytes,
                             part->rows[i].count * row_bytes, error))
            return TS_FAILED;
        if (ordered->size < WRITE_BYTES && i + 1 < part->count)
            continue;
        if (ts_scratch_array_write(part->copy, (ts_span){place, ordered->size / width}, ordered->data, error))
            return TS_FAILED;
        place += ordered->size / width;
        ordered->size = 0;
    }
    return TS_OK;
}

static ts_status copy_window(void *context, ts_span which, void *buffers, ts_error *error)
{
    const filler *self = context;
    const ts_spill *spill = self->spill;
    const ts_spill_request *request = self->request;
    const int64_t slab = which.first / spill->windows;
    const window_start *start = self->starts + which.first % spill->windows;
    const ts_span *rows = self->by_window + start->pieces;
    const int64_t count = start[1].pieces - start->pieces;
    int64_t low = INT64_MAX, high = 0;
    for (int64_t i = 0; i < count; i++) {
        low = ts_min(low, rows[i].first);
        high = ts_max(high, rows[i].first + rows[i].count);
    }
    const int64_t slab_first =
        request->slabs.count > 0 ? ts_axes_run(request->slabs, (ts_span){slab, 1}).first * request->slab_rows : 0;
    /* Threads start on different sources, because writes to one file wait for each other. */
    for (int turn = 0; turn < TS_MAX_SPILLED && count > 0; turn++) {
        const int i = (int)((which.first + turn) % TS_MAX_SPILLED);
        const ts_spill_source *source = request->source + i;
        if (!is_open(source) || source->scale == 0)
            continue;
        const window_part part = {
            source->array, spill->copy + i, source->base + slab_first * source->scale,         source->scale,
            rows,          count,           (slab * spill->rows + start->rows) * source->scale};
        const int64_t unwanted = high - low - (start[1].rows - start->rows);
        if (unwanted * source->scale * source->array->type.width > count * READ_COST
                ? copy_few(&part, buffers, error)
                : copy_many(&part, (ts_span){low, high - low}, buffers, error))
            return TS_FAILED;
    }
    return TS_OK;
}

/* Uncompressed rows are copied only where they are so short and so many that a read for each costs more than that. */
static bool is_worth_copying(const ts_spill_request *request)
{
    int64_t wanted = 0, end = 0, runs = 0, stored = 0, copied = 0, reads = 0;
    for (int64_t i = 0, last = -1; i < request->count; i++) {
        wanted = ts_size_add(wanted, request->rows[i].count);
        runs += request->rows[i].count > 0 && request->rows[i].first != last;
        last = request->rows[i].first + request->rows[i].count;
        end = ts_max(end, last);
    }
    for (const ts_spill_source *source = request->source; source < request->source + TS_MAX_SPILLED; source++) {
        if (!is_open(source))
            continue;
        if (source->array->chunk_bytes > 0)
            return wanted > 0;
        const int64_t row_bytes = ts_size_multiply(source->scale, source->array->type.width);
        stored = ts_size_add(stored, ts_size_multiply(end, row_bytes));
        copied = ts_size_add(copied, ts_size_multiply(wanted, row_bytes));
        reads += runs;
    }
    return request->readers <= MOST_READERS && ts_size_add(stored, ts_size_multiply(copied, 4)) < reads * READ_COST;
}

int64_t ts_spill_row_limit(ts_axes axes)
{
    int64_t limit = 1 << 21;
    for (const ts_axis *axis = axes.axis; axis < axes.axis + axes.count; axis++)
        limit = ts_max(limit, axis->listed ? 4 * axis->count : 0);
    return limit;
}

ts_status ts_spill_open(ts_spill *spill, const ts_spill_request *request, ts_error *error)
{
    if (!is_worth_copying(request))
        return TS_OK;
    spill->window_bits = 62;
    for (int i = 0; i < TS_MAX_SPILLED; i++) {
        const ts_array *array = request->source[i].array;
        if (!is_open(request->source + i))
            continue;
        spill->scale[i] = request->source[i].scale;
        const int64_t window_bytes = ts_clamp(ts_size_multiply(16, array->band_bytes), 8 * TS_MIB, 32 * TS_MIB);
        const int64_t rows = window_bytes / ts_max(1, ts_size_multiply(spill->scale[i], array->type.width));
        spill->window_bits = (int)ts_min(spill->window_bits, ts_bit_length((uint64_t)rows / 2));
        if (ts_array_check_stored(array, error) ||
            ts_scratch_array_create(spill->copy + i, array->inputs, array->name, array->type, error))
            return TS_FAILED;
    }
    if (cut_pieces(spill, request, error))
        return TS_FAILED;
    const int64_t slabs = ts_axes_selected(request->slabs);
    for (int i = 0; i < TS_MAX_SPILLED; i++)
        ts_scratch_array_reshape(spill->copy + i, 3, (int64_t[]){slabs, spill->rows, spill->scale[i]});
    filler self = {spill, request, ts_allocate(spill->windows + 1, sizeof(window_start), error)};
    self.by_window = self.starts ? ts_allocate(count_pieces(spill), sizeof(ts_span), error) : NULL;
    if (self.by_window)
        place_pieces(&self);
    spill->open = self.by_window && !ts_parallel_try(slabs * spill->windows, 1, copy_window, &self, error);
    free(self.by_window);
    free(self.starts);
    return spill->open ? TS_OK : TS_FAILED;
}

void ts_spill_close(ts_spill *spill)
{
    ts_buffer_free(&spill->pieces);
    for (int i = 0; i < TS_MAX_SPILLED; i++)
        ts_array_close(spill->copy + i);
}

static const piece *find_piece(const ts_spill *spill, int64_t wanted)
{
    const piece *low = spill->pieces.data;
    for (const piece *high = low + count_pieces(spill); high - low > 1;) {
        const piece *middle = low + (high - low) / 2;
        *(middle->wanted <= wanted ? &low : &high) = middle;
    }
    return low;
}

/* The part of a piece that lies in `wanted`, as rows of the copy. */
static ts_span clip(const piece *each, ts_span wanted)
{
    const int64_t first = ts_max(each->wanted, wanted.first);
    return (ts_span){each->place + first - each->wanted, ts_min(each[1].wanted, wanted.first + wanted.count) - first};
}

/* Reads each window's run into `staged`, and deals the pieces out from there. */
static ts_status gather_slab(const ts_spill *spill, int source, int64_t slab, ts_span wanted, char *staged, char *to,
                             ts_error *error)
{
    const ts_array *copy = spill->copy + source;
    const int64_t scale = spill->scale[source], row_bytes = scale * copy->type.width;
    const piece *first = find_piece(spill, wanted.first);
    const piece *last = find_piece(spill, wanted.first + wanted.count - 1);
    struct {
        int64_t rows;
        const char *next;
    } *runs = ts_allocate(spill->windows, sizeof *runs, error);
    bool failed = !runs;
    for (const piece *each = first; each <= last && !failed; each++)
        runs[each->first >> spill->window_bits].rows += clip(each, wanted).count;
    for (const piece *each = first; each <= last && !failed; each++) {
        const ts_span rows = clip(each, wanted);
        const int64_t window = each->first >> spill->window_bits;
        if (!runs[window].next) {
            const ts_span run = {(slab * spill->rows + rows.first) * scale, runs[window].rows * scale};
            failed = ts_array_read(copy, run, copy->type, staged, error);
            runs[window].next = staged;
            staged += runs[window].rows * row_bytes;
        }
        to = mempcpy(to, runs[window].next, (size_t)(rows.count * row_bytes));
        runs[window].next += rows.count * row_bytes;
    }
    free(runs);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_spill_gather(const ts_spill *spill, int source, ts_span wanted, ts_buffer *raw, ts_error *error)
{
    const ts_type type = spill->copy[source].type;
    const int64_t row_bytes = spill->scale[source] * type.width;
    raw->size = 0;
    if (ts_buffer_resize(raw, 2 * wanted.count, row_bytes, error))
        return TS_FAILED;
    raw->size /= 2;
    char *to = raw->data;
    for (int64_t done = 0; done < wanted.count;) {
        const int64_t slab = (wanted.first + done) / spill->rows, first = (wanted.first + done) % spill->rows;
        const ts_span part = {first, ts_min(wanted.count - done, spill->rows - first)};
        if (gather_slab(spill, source, slab, part, to + raw->size, to + done * row_bytes, error))
            return TS_FAILED;
        done += part.count;
    }
    return ts_raw_wrap(raw, type, error);
}
