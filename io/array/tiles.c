#include "io/array/tiles.h"

#include "io/array/chunks.h"
#include "io/array/storage.h"
#include "io/fs/scratch.h"

#include <string.h>

#define READ_AHEAD (256 * TS_KIB)

typedef struct {
    int64_t start[TS_MAX_RANK], size[TS_MAX_RANK];
} box;

/* Elements of one band, and where they go. */
typedef struct {
    ts_span span;
    char *to;
} piece;

typedef struct {
    const ts_array *array;
    ts_buffer pieces, waiting, window, work, compressed;
} reader;

/* Box number `index`, in row-major order, of a grid with cells of `cell` that covers `whole`. It is not clipped. */
static box grid_box(int rank, const box *whole, const int64_t *cell, int64_t index)
{
    box found = {0};
    for (int axis = rank - 1; axis >= 0; axis--) {
        const int64_t cells = ts_max(1, ts_divide_up(whole->size[axis], cell[axis]));
        found.start[axis] = whole->start[axis] + index % cells * cell[axis];
        found.size[axis] = cell[axis];
        index /= cells;
    }
    return found;
}

/* False if they share nothing. */
static bool intersect(int rank, const box *a, const box *b, box *shared)
{
    for (int axis = 0; axis < rank; axis++) {
        shared->start[axis] = ts_max(a->start[axis], b->start[axis]);
        shared->size[axis] =
            ts_min(a->start[axis] + a->size[axis], b->start[axis] + b->size[axis]) - shared->start[axis];
        if (shared->size[axis] <= 0)
            return false;
    }
    return true;
}

/* From the first element of `part` to its last, among the row-major elements of `whole`. */
static ts_span span_within(int rank, const box *whole, const box *part)
{
    ts_span span = {0, 0};
    for (int axis = 0; axis < rank; axis++) {
        span.first = span.first * whole->size[axis] + part->start[axis] - whole->start[axis];
        span.count = span.count * whole->size[axis] + part->size[axis] - 1;
    }
    return (ts_span){span.first, span.count + 1};
}

TS_SPECIALISED void copy_runs(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t runs, size_t run)
{
    for (int64_t i = 0; i < runs; i++)
        memcpy(to + i * to_step, from + i * from_step, run);
}

/* Copies a box of `size`, of at least two axes, between row-major arrays. The pointers are to its first element. */
static void copy_box(int rank, const int64_t *size, int width, char *to, const int64_t *to_shape, const char *from,
                     const int64_t *from_shape)
{
    const int64_t to_step = to_shape[rank - 1] * width;
    const int64_t from_step = from_shape[rank - 1] * width;
    const size_t run = (size_t)(size[rank - 1] * width);
    for (int64_t plane = 0; plane < ts_size_product(size, rank - 2); plane++) {
        char *target = to;
        const char *source = from;
        int64_t rest = plane;
        for (int axis = rank - 3; axis >= 0; axis--) {
            const int64_t length = ts_max(1, size[axis]);
            target += rest % length * ts_size_product(to_shape + axis + 1, rank - axis - 1) * width;
            source += rest % length * ts_size_product(from_shape + axis + 1, rank - axis - 1) * width;
            rest /= length;
        }
        if (run == 4)
            copy_runs(target, to_step, source, from_step, size[rank - 2], 4);
        else if (run == 8)
            copy_runs(target, to_step, source, from_step, size[rank - 2], 8);
        else
            copy_runs(target, to_step, source, from_step, size[rank - 2], run);
    }
}

static box whole_box(const ts_array *array)
{
    box whole = {0};
    memcpy(whole.size, array->shape, sizeof whole.size);
    return whole;
}

static ts_status inflate_tile(reader *self, const box *tile, char *to, ts_error *error)
{
    const ts_array *array = self->array;
    const ts_storage *storage = array->storage;
    const box whole = whole_box(array);
    if (ts_buffer_resize(&self->work, 2, array->chunk_bytes, error))
        return TS_FAILED;
    for (int64_t i = 0; i < storage->tiles->bytes / array->chunk_bytes; i++) {
        const box chunk = grid_box(array->rank, tile, storage->chunk, i);
        box inside = {0};
        if (!intersect(array->rank, &chunk, &whole, &inside))
            continue;
        ts_copy copy = {.chunk = span_within(array->rank, &whole, &inside).first, .count = storage->chunk_count};
        if (ts_chunk_inflate(array, &copy, 1, self->work.data, &self->compressed, self->work.data, error))
            return TS_FAILED;
        copy_box(array->rank, inside.size, array->type.width,
                 to + span_within(array->rank, tile, &inside).first * array->type.width, tile->size, self->work.data,
                 chunk.size);
    }
    return TS_OK;
}

static ts_status read_tile_through_hdf5(const ts_array *array, const box *tile, char *to, ts_error *error)
{
    const box whole = whole_box(array);
    box inside = {0};
    hsize_t start[H5S_MAX_RANK];
    hsize_t size[H5S_MAX_RANK];
    hsize_t shape[H5S_MAX_RANK];
    intersect(array->rank, tile, &whole, &inside);
    for (int axis = 0; axis < array->rank; axis++) {
        start[axis] = (hsize_t)inside.start[axis];
        size[axis] = (hsize_t)inside.size[axis];
        shape[axis] = (hsize_t)tile->size[axis];
    }
    TS_H5_READ_SCOPE(array->name);
    ts_h5_expect(array->storage->tiles->bytes);
    ts_h5_expect_chunks(array->storage->inflated_bytes);
    hid_t space = H5Dget_space(array->storage->dataset);
    hid_t memory = H5Screate_simple(array->rank, shape, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, size, NULL);
    H5Sselect_hyperslab(memory, H5S_SELECT_SET, (hsize_t[H5S_MAX_RANK]){0}, NULL, size, NULL);
    const herr_t read = H5Dread(array->storage->dataset, array->storage->type, memory, space, H5P_DEFAULT, to);
    const ts_status status = read < 0 ? ts_h5_fail(error, array->name, "read it, since a chunk is damaged") : TS_OK;
    ts_h5_close(&memory);
    ts_h5_close(&space);
    return status;
}

static ts_status store_tile(reader *self, const box *tile, int64_t offset, ts_error *error)
{
    const ts_array *array = self->array;
    const bool own_codec = array->storage->own_codec;
    ts_tiles *tiles = array->storage->tiles;
    /* The lock also keeps the threads from each holding a tile of HDF5's, whose chunks may be huge. */
    pthread_mutex_lock(&tiles->lock);
    bool failed = tiles->descriptor < 0 && ts_scratch_open(array->inputs, &tiles->descriptor, error);
    if (own_codec)
        pthread_mutex_unlock(&tiles->lock);
    failed = failed || ts_buffer_resize(&self->window, tiles->bytes, 1, error) ||
             (own_codec ? inflate_tile(self, tile, self->window.data, error)
                        : read_tile_through_hdf5(array, tile, self->window.data, error)) ||
             ts_scratch_write(array->inputs, tiles->descriptor, self->window.data, tiles->bytes, offset, error);
    if (!own_codec) {
        ts_buffer_free(&self->window);
        pthread_mutex_unlock(&tiles->lock);
    }
    return failed ? TS_FAILED : TS_OK;
}

/* The elements that a span of the array shares with a tile are adjacent in the tile. */
static ts_status copy_pieces(reader *self, const box *tile, int64_t offset, ts_error *error)
{
    const ts_array *array = self->array;
    const ts_tiles *tiles = array->storage->tiles;
    const int width = array->type.width;
    const piece *last = (const piece *)((char *)self->pieces.data + self->pieces.size) - 1;
    ts_span held = {0, 0};
    for (const piece *each = self->pieces.data; each <= last; each++) {
        const int64_t next = each < last ? each[1].span.first - each->span.first : -1;
        const bool near = next >= 0 && next * width / tiles->across < 4 * TS_KIB;
        for (int64_t done = 0, count; done < each->span.count; done += count) {
            hsize_t start[H5S_MAX_RANK];
            hsize_t size[H5S_MAX_RANK];
            box rows = {0};
            box shared = {0};
            count = ts_h5_box(array->rank, array->shape, (ts_span){each->span.first + done, each->span.count - done},
                              start, size);
            for (int axis = 0; axis < array->rank; axis++) {
                rows.start[axis] = (int64_t)start[axis];
                rows.size[axis] = (int64_t)size[axis];
            }
            if (!intersect(array->rank, &rows, tile, &shared))
                continue;
            const ts_span wanted = span_within(array->rank, tile, &shared);
            if (wanted.first < held.first || wanted.first + wanted.count > held.first + held.count) {
                held = wanted;
                if (near)
                    held.count = ts_clamp(READ_AHEAD / width, held.count, tiles->bytes / width - held.first);
                if (ts_buffer_resize(&self->window, held.count, width, error) ||
                    ts_scratch_read(array->inputs, tiles->descriptor, self->window.data, held.count * width,
                                    offset + held.first * width, error))
                    return TS_FAILED;
            }
            copy_box(array->rank, shared.size, width,
                     each->to + (done + span_within(array->rank, &rows, &shared).first) * width, rows.size,
                     (const char *)self->window.data + (wanted.first - held.first) * width, tile->size);
        }
    }
    return TS_OK;
}

/* A tile that another thread holds is put off to the end, so threads that need one band share its inflating. */
static ts_status read_band(reader *self, int64_t band, ts_error *error)
{
    const ts_tiles *tiles = self->array->storage->tiles;
    const box whole = whole_box(self->array);
    self->waiting.size = 0;
    for (int64_t i = 0; i < tiles->across + self->waiting.size / (int64_t)sizeof i; i++) {
        const bool put_off = i >= tiles->across;
        const int64_t index = put_off ? ((int64_t *)self->waiting.data)[i - tiles->across] : band * tiles->across + i;
        ts_tile_slot *place = tiles->slots + index % tiles->slot_count;
        if ((put_off ? pthread_mutex_lock(&place->lock) : pthread_mutex_trylock(&place->lock)) != 0) {
            if (ts_buffer_append(&self->waiting, &index, sizeof index, error))
                return TS_FAILED;
            continue;
        }
        const box tile = grid_box(self->array->rank, &whole, tiles->shape, index);
        const int64_t offset = index % tiles->slot_count * tiles->bytes;
        if (place->tile != index + 1)
            place->tile = store_tile(self, &tile, offset, error) ? 0 : index + 1;
        const bool failed = !place->tile || copy_pieces(self, &tile, offset, error);
        pthread_mutex_unlock(&place->lock);
        if (failed)
            return TS_FAILED;
    }
    self->pieces.size = 0;
    return TS_OK;
}

/* The band that holds an element, and how many elements it has from that one on. */
static int64_t find_band(const ts_array *array, int64_t position, int64_t *left)
{
    const ts_tiles *tiles = array->storage->tiles;
    const int64_t height = tiles->shape[tiles->axis];
    const int64_t rows = array->shape[tiles->axis];
    const int64_t row_length = ts_size_product(array->shape + tiles->axis + 1, array->rank - tiles->axis - 1);
    const int64_t at = position % (rows * row_length);
    const int64_t band = at / row_length / height;
    *left = ts_min((band + 1) * height, rows) * row_length - at;
    return position / (rows * row_length) * ts_divide_up(rows, height) + band;
}

ts_status ts_tiles_read(const ts_array *array, const ts_span *spans, int64_t count, void *elements, ts_error *error)
{
    char *to = elements;
    reader self = {array};
    int64_t band = 0;
    bool failed = false;
    for (const ts_span *span = spans; span < spans + count && !failed; span++)
        for (int64_t done = 0, left; done < span->count && !failed; done += left) {
            const int64_t next = find_band(array, span->first + done, &left);
            left = ts_min(left, span->count - done);
            const piece added = {{span->first + done, left}, to};
            failed = (next != band && self.pieces.size > 0 && read_band(&self, band, error)) ||
                     ts_buffer_append(&self.pieces, &added, sizeof added, error);
            band = next;
            to += left * array->type.width;
        }
    failed = failed || (self.pieces.size > 0 && read_band(&self, band, error));
    ts_buffer_free(&self.pieces);
    ts_buffer_free(&self.waiting);
    ts_buffer_free(&self.window);
    ts_buffer_free(&self.work);
    ts_buffer_free(&self.compressed);
    return failed ? TS_FAILED : TS_OK;
}
