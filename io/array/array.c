#include "io/array/array.h"

#include "io/array/sources.h"
#include "io/array/storage.h"
#include "io/hdf5/attribute.h"
#include "io/hdf5/joined.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_CHUNK TS_GIB
#define LARGEST_DIRECT_CHUNK (16 * TS_MIB)
#define LARGEST_UNSTORED (16 * TS_MIB)
#define LARGEST_CACHE (64 * TS_MIB)
#define LARGEST_BAND (8 * TS_MIB)
enum { MOST_CHUNKS_IN_BAND = 2048, MOST_RUNS_IN_CHUNK = 8, SHORTEST_DIRECT_RUN = 64, LARGEST_ELEMENT = 1 << 24 };

static ts_status create_storage(ts_array *array, ts_inputs *inputs, const char *name, ts_error *error)
{
    *array = (ts_array){.inputs = inputs, .storage = ts_allocate(1, sizeof(ts_storage), error)};
    if (!array->storage)
        return TS_FAILED;
    array->storage->descriptor = -1;
    snprintf(array->name, sizeof array->name, "%s", name);
    return TS_OK;
}

static ts_status count_elements(ts_array *array, ts_error *error)
{
    for (int axis = 0; axis < array->rank; axis++)
        if (array->shape[axis] < 0)
            return ts_fail(error, "%s: axis %d is longer than 2^63", array->name, axis);
    array->count = ts_size_product(array->shape, array->rank);
    if (ts_size_multiply(array->count, ts_max(array->type.width, 8)) == INT64_MAX)
        return ts_fail(error, "%s: declares more than 2^60 elements", array->name);
    return TS_OK;
}

static ts_status open_contiguous(ts_array *array, const char *file, int64_t offset, ts_error *error)
{
    ts_storage *storage = array->storage;
    struct stat found;
    storage->offset = offset;
    storage->descriptor = open(file, O_RDONLY | O_CLOEXEC);
    if (storage->descriptor < 0 || fstat(storage->descriptor, &found) != 0)
        return ts_fail(error, "%s: %s", file, strerror(errno));
    const int64_t end = ts_size_add(offset, array->count * array->type.width);
    if (offset < 0 || end > found.st_size)
        return ts_fail(error, "%s: is truncated: its data ends at byte %" PRId64 ", but the file has %" PRId64,
                       array->name, end, (int64_t)found.st_size);
    return TS_OK;
}

ts_status ts_array_open_raw(ts_array *array, ts_inputs *inputs, const char *file, int64_t offset, ts_type type,
                            int rank, const int64_t *shape, ts_error *error)
{
    if (create_storage(array, inputs, file, error))
        return TS_FAILED;
    array->type = type;
    array->rank = rank;
    for (int axis = 0; axis < rank; axis++)
        array->shape[axis] = shape[axis];
    return count_elements(array, error) ? TS_FAILED : open_contiguous(array, file, offset, error);
}

static ts_status inspect_elements(ts_array *array, ts_error *error)
{
    ts_storage *storage = array->storage;
    hid_t type = H5Dget_type(storage->dataset);
    hid_t space = H5Dget_space(storage->dataset);
    hsize_t shape[H5S_MAX_RANK] = {0};
    storage->type = H5Tcopy(type);
    array->rank = H5Sget_simple_extent_type(space) == H5S_NULL ? 1 : H5Sget_simple_extent_dims(space, shape, NULL);
    ts_h5_close(&type);
    ts_h5_close(&space);
    if (storage->type < 0 || array->rank < 0)
        return ts_fail(error, "%s: its type or shape is damaged", array->name);
    for (int axis = 0; axis < array->rank; axis++)
        array->shape[axis] = (int64_t)shape[axis];
    array->type = ts_h5_describe(storage->type);
    if (ts_h5_is_variable(storage->type))
        return ts_fail(error, "%s: holds variable-length values or references, not fixed-width ones", array->name);
    if (array->type.width < 1 || array->type.width > LARGEST_ELEMENT)
        return ts_fail(error, "%s: one element takes %d bytes; the limit is %d", array->name, array->type.width,
                       LARGEST_ELEMENT);
    return count_elements(array, error);
}

/* A file has no name for a filter that its writer bypassed. */
static const char *filter_name(H5Z_filter_t filter)
{
    static const struct {
        H5Z_filter_t id;
        const char *name;
    } registered[] = {{307, "bzip2"}, {32001, "blosc"}, {32004, "lz4"}, {32008, "bitshuffle"}, {32026, "blosc2"}};
    for (int i = 0; i < TS_COUNT(registered); i++)
        if (registered[i].id == filter)
            return registered[i].name;
    return "unnamed";
}

static ts_compression compression_of(H5Z_filter_t filter)
{
    if (filter == H5Z_FILTER_DEFLATE)
        return TS_GZIP;
    if (filter == TS_FILTER_ZSTD)
        return TS_ZSTD;
    return filter == TS_FILTER_LZF ? TS_LZF : TS_UNCOMPRESSED;
}

/* We inflate gzip, lzf or zstd, alone or after a shuffle. Every other pipeline is left to HDF5. */
static ts_status inspect_filters(ts_array *array, hid_t creation, int filters, ts_error *error)
{
    ts_storage *storage = array->storage;
    unsigned options = 0;
    H5Pget_chunk_opts(creation, &options);
    storage->own_codec = options == 0;
    for (int i = 0; i < filters; i++) {
        char name[64] = "";
        unsigned flags;
        unsigned parameter = 0;
        size_t parameters = 1;
        const H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, &flags, &parameters, &parameter, sizeof name, name, NULL);
        const char *known = *name ? name : filter_name(filter);
        if (H5Zfilter_avail(filter) <= 0)
            return ts_fail(error,
                           "%s: needs HDF5 filter %d (%.*s), which is not installed; set HDF5_PLUGIN_PATH to a folder "
                           "with its plugin (hdf5plugin has most), or write the file again with gzip",
                           array->name, (int)filter, (int)strcspn(known, ";\n"), known);
        if (filter == H5Z_FILTER_SHUFFLE && i == 0 && filters == 2 && (int)parameter == array->type.width)
            storage->codec.shuffle = array->type.width;
        else if (compression_of(filter) != TS_UNCOMPRESSED && i == filters - 1)
            storage->codec.compression = compression_of(filter);
        else
            storage->own_codec = false;
    }
    return TS_OK;
}

/* Elements that are adjacent both in a chunk and in the array. */
static int64_t chunk_run(const ts_array *array)
{
    int64_t run = 1;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        run *= array->storage->chunk[axis];
        if (array->storage->chunk[axis] != array->shape[axis])
            break;
    }
    return run;
}

static ts_status inspect_chunks(ts_array *array, hid_t creation, int64_t *cache, ts_error *error)
{
    ts_storage *storage = array->storage;
    hsize_t chunk[H5S_MAX_RANK];
    if (H5Pget_chunk(creation, H5S_MAX_RANK, chunk) != array->rank)
        return ts_fail(error, "%s: its chunks are damaged", array->name);
    int64_t chunks = 1;
    int64_t band = 1; /* chunks that one pass in row-major order has open at once */
    bool spread = false;
    for (int axis = 0; axis < array->rank; axis++) {
        storage->chunk[axis] = ts_max(1, (int64_t)chunk[axis]);
        const int64_t across = ts_divide_up(array->shape[axis], storage->chunk[axis]);
        chunks = ts_size_multiply(chunks, across);
        band = spread ? ts_size_multiply(band, across) : 1;
        spread = spread || chunk[axis] > 1;
    }
    storage->chunk_count = ts_size_product(storage->chunk, array->rank);
    const int64_t bytes = ts_size_multiply(storage->chunk_count, array->type.width);
    const int filters = H5Pget_nfilters(creation);
    ts_h5_expect(ts_size_multiply(chunks, 16));
    const int64_t stored = ts_h5_count_chunks(storage->dataset);
    if (stored < 0)
        return ts_fail(error, "%s: the index of its chunks is damaged", array->name);
    if (stored < chunks) /* those at the edges may hold less, so this is the least that can be missing */
        storage->unstored = ts_max(chunks - stored, array->count - ts_size_multiply(stored, storage->chunk_count));
    if (filters <= 0)
        return TS_OK;
    if (bytes > LARGEST_CHUNK)
        return ts_fail(error, "%s: a compressed chunk takes %" PRId64 " bytes; the limit is 1 GiB", array->name, bytes);
    array->chunk_bytes = bytes;
    array->band_bytes = ts_size_multiply(band, bytes);
    *cache = ts_max(bytes, ts_clamp(ts_size_multiply(ts_size_add(band, 1), bytes), 4 * TS_MIB, LARGEST_CACHE));
    if (inspect_filters(array, creation, filters, error))
        return TS_FAILED;
    const int64_t run = chunk_run(array);
    storage->inflated_bytes = ts_h5_inflated_bytes(storage->dataset);
    storage->overread = ts_size_multiply(array->band_bytes, 2);
    storage->own_codec = storage->own_codec && storage->unstored == 0 && bytes <= LARGEST_DIRECT_CHUNK;
    storage->direct =
        storage->own_codec && (run == storage->chunk_count || run * array->type.width >= SHORTEST_DIRECT_RUN);
    /* A pass in row-major order may inflate a chunk once for each of its runs. */
    if (band < 2 || storage->chunk_count / run <= MOST_RUNS_IN_CHUNK || storage->unstored > LARGEST_UNSTORED ||
        (array->band_bytes <= LARGEST_BAND && band <= MOST_CHUNKS_IN_BAND) || array->count == 0)
        return TS_OK;
    *cache = 0;
    storage->tiles = ts_tiles_new(array->rank, array->shape, storage->chunk, bytes, error);
    return storage->tiles ? TS_OK : TS_FAILED;
}

static ts_status inspect_storage(ts_array *array, int64_t *cache, ts_error *error)
{
    ts_storage *storage = array->storage;
    char file[4096] = ""; /* not the node's own, if an external link led here */
    H5Fget_name(storage->dataset, file, sizeof file);
    if (ts_inputs_add(array->inputs, file, error))
        return TS_FAILED;
    hid_t creation = H5Dget_create_plist(storage->dataset);
    const H5D_layout_t layout = H5Pget_layout(creation);
    ts_status status = TS_OK;
    if (layout == H5D_CHUNKED) {
        status = inspect_chunks(array, creation, cache, error);
    } else if (layout == H5D_VIRTUAL || H5Pget_external_count(creation) > 0) {
        storage->overread = TS_GIB; /* neither its sources' chunks nor their number show in its own file */
        ts_h5_expect_file(TS_GIB);
        if (ts_storage_check_sources(creation, array->inputs, file, error))
            status = ts_error_at(error, "%s: takes its data from elsewhere", array->name);
    } else {
        const hsize_t stored = H5Dget_storage_size(storage->dataset) / (hsize_t)array->type.width;
        storage->unstored = stored < (hsize_t)array->count ? array->count - (int64_t)stored : 0;
        if (layout == H5D_CONTIGUOUS && storage->unstored == 0 && array->count > 0)
            status = open_contiguous(array, file, (int64_t)H5Dget_offset(storage->dataset), error);
    }
    ts_h5_close(&creation);
    return status;
}

static ts_type matlab_type(const ts_node *node)
{
    if (ts_attribute_is(node, "MATLAB_class", "logical"))
        return (ts_type){TS_BOOL, 1, false};
    for (int width = 1; width <= 8; width *= 2)
        for (ts_type type = {TS_SIGNED, width, false}; type.kind <= TS_UNSIGNED; type.kind++)
            if (ts_attribute_is(node, "MATLAB_class", ts_type_name(type)))
                return type;
    return ts_attribute_is(node, "MATLAB_class", "single") ? TS_FLOAT32 : TS_FLOAT64;
}

/* In place of an array without elements, MATLAB stores its size. Axes are reversed, as for its other arrays. */
static ts_status inspect_matlab_empty(ts_array *array, const ts_node *node, ts_error *error)
{
    int64_t empty = 0;
    int64_t size[TS_MAX_RANK];
    if (ts_attribute_integer(node, "MATLAB_empty", &empty, error))
        return TS_FAILED;
    if (!empty || array->count == 0)
        return TS_OK;
    if (array->count > TS_MAX_RANK ||
        H5Dread(array->storage->dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, size) < 0 ||
        ts_size_product(size, (int)array->count) != 0)
        return ts_fail(error, "%s: is marked MATLAB_empty, but does not hold the size of an empty array", array->name);
    array->rank = (int)array->count;
    for (int axis = 0; axis < array->rank; axis++)
        array->shape[axis] = size[array->rank - 1 - axis];
    array->type = matlab_type(node);
    ts_h5_close(&array->storage->type);
    array->storage->type = ts_h5_type(array->type);
    return count_elements(array, error);
}

/* A chunk cache can only be sized as a dataset is opened. Without one, HDF5 reads unfiltered chunks straight into the
 * caller's memory. */
static ts_status reopen_with_cache(ts_array *array, const ts_node *parent, const char *path, int64_t cache,
                                   ts_error *error)
{
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, cache > 0 ? 4099 : 1, (size_t)cache, H5D_CHUNK_CACHE_W0_DEFAULT);
    ts_h5_close(&array->storage->dataset);
    array->storage->dataset = H5Dopen2(parent->id, path, access);
    const ts_status status = array->storage->dataset < 0 ? ts_h5_fail(error, array->name, "open it") : TS_OK;
    ts_h5_close(&access);
    return status;
}

static ts_status open_dataset(ts_array *array, ts_node *node, const ts_node *parent, const char *path, ts_error *error)
{
    TS_H5_READ_SCOPE(parent->name);
    if (ts_node_open(node, parent, path ? path : ts_node_path(parent), error) ||
        create_storage(array, parent->inputs, node->name, error)) {
        ts_node_close(node);
        return TS_FAILED;
    }
    array->storage->dataset = node->id;
    if (!ts_node_is_dataset(node))
        return ts_fail(error, "%s: is a group, not a dataset", array->name);
    return inspect_elements(array, error);
}

static ts_status open_storage(ts_array *array, const ts_node *node, const ts_node *parent, const char *path,
                              ts_error *error)
{
    TS_H5_READ_SCOPE(parent->name);
    int64_t cache = 0;
    if (inspect_storage(array, &cache, error) || inspect_matlab_empty(array, node, error) ||
        ts_ledger_open(node, &array->storage->ledger, error))
        return TS_FAILED;
    return reopen_with_cache(array, parent, path ? path : ".", cache, error);
}

static ts_status open_part(ts_array *part, const ts_node *joined, int64_t index, ts_error *error)
{
    char folder[TS_MAX_NAME];
    snprintf(folder, sizeof folder, "%.*s", joined->path_at - 1, joined->name);
    const ts_part_name file = ts_part_name_in(folder, index);
    ts_node root = {0};
    ts_node node = {0};
    const bool failed = ts_node_open_input(&root, joined->inputs, file.text, error) ||
                        open_dataset(part, &node, &root, ts_node_path(joined), error) ||
                        open_storage(part, &node, &root, ts_node_path(joined), error);
    ts_node_close(&root);
    return failed ? TS_FAILED : TS_OK;
}

/* A later part's offsets start with the 0 that stands for the end of the part before. */
static ts_status list_segments(ts_array *array, ts_join join, ts_error *error)
{
    TS_H5_READ_SCOPE(array->name);
    ts_storage *storage = array->storage;
    const int64_t rows = join == TS_JOIN_COLUMNS ? array->shape[0] : 1;
    ts_segment next = {0};
    for (int64_t i = 0; i < rows * storage->part_count; i++) {
        const int64_t skipped = join == TS_JOIN_OFFSETS && i > 0;
        next.part = storage->parts + i % storage->part_count;
        next.span = (ts_span){next.span.first + next.span.count, next.part->count / rows - skipped};
        next.from = i / storage->part_count * next.span.count + skipped;
        int64_t last = 0;
        if ((next.span.count > 0 && ts_buffer_append(&storage->segments, &next, sizeof next, error)) ||
            (join == TS_JOIN_OFFSETS && ts_h5_read(next.part->storage->dataset, H5T_NATIVE_INT64,
                                                   (ts_span){next.part->count - 1, 1}, &last, next.part->name, error)))
            return TS_FAILED;
        next.base = ts_size_add(next.base, last);
    }
    if (next.span.first + next.span.count != array->count)
        return ts_fail(error, "%s: its parts do not add up to it", array->name);
    return TS_OK;
}

ts_status ts_array_open(ts_array *array, const ts_node *parent, const char *path, ts_error *error)
{
    ts_node node = {0};
    ts_join join;
    int64_t parts;
    if (open_dataset(array, &node, parent, path, error))
        return TS_FAILED;
    if (!ts_joined_dataset(node.id, &join, &parts))
        return open_storage(array, &node, parent, path, error);
    ts_storage *storage = array->storage;
    storage->parts = ts_allocate(parts, sizeof *storage->parts, error);
    while (storage->parts && storage->part_count < parts) {
        ts_array *part = storage->parts + storage->part_count++;
        if (open_part(part, &node, part - storage->parts, error))
            return TS_FAILED;
        array->chunk_bytes = ts_max(array->chunk_bytes, part->chunk_bytes);
    }
    return storage->parts ? list_segments(array, join, error) : TS_FAILED;
}

ts_array ts_array_probe(const ts_node *parent, const char *path)
{
    ts_array array = {0};
    ts_error ignored;
    if (!(path ? ts_node_has(parent, path) : ts_node_is_dataset(parent)) ||
        ts_array_open(&array, parent, path, &ignored))
        array.rank = -1;
    ts_array_close(&array);
    return array;
}

ts_status ts_array_check_integers(ts_array *array, ts_error *error)
{
    /* NumPy makes an empty list float64. */
    if (array->count == 0 && array->type.kind == TS_FLOAT)
        array->type = TS_INT64;
    if (!ts_type_is_integer(array->type))
        return ts_fail(error, "%s: holds %s, not integers", array->name, ts_type_name(array->type));
    return TS_OK;
}

ts_status ts_array_open_integers(ts_array *array, const ts_node *parent, const char *path, int rank, ts_error *error)
{
    if (ts_array_open(array, parent, path, error) || ts_array_check_integers(array, error))
        return TS_FAILED;
    if (rank >= 0 && array->rank != rank)
        return ts_fail(error, "%s: has %d axes, not %d", array->name, array->rank, rank);
    return TS_OK;
}

static void close_storage(ts_array *array)
{
    ts_storage *storage = array->storage;
    if (!storage)
        return;
    if (storage->descriptor >= 0)
        close(storage->descriptor);
    ts_tiles_free(storage->tiles);
    TS_H5_READ_SCOPE(array->name);
    ts_h5_close(&storage->type);
    ts_h5_close(&storage->dataset);
    free(storage);
    array->storage = NULL;
}

void ts_array_close(ts_array *array)
{
    ts_storage *storage = array->storage;
    if (!storage)
        return;
    for (int64_t i = 0; i < storage->part_count; i++)
        close_storage(storage->parts + i);
    free(storage->parts);
    ts_buffer_free(&storage->segments);
    close_storage(array);
}

int64_t ts_array_file_type(const ts_array *array)
{
    return array->storage ? array->storage->type : 0;
}

bool ts_array_same_type(const ts_array *a, const ts_array *b)
{
    TS_H5_LOCK_SCOPE();
    return ts_type_equal(a->type, b->type) &&
           (a->type.kind != TS_OPAQUE || H5Tequal(ts_array_file_type(a), ts_array_file_type(b)) > 0);
}

ts_status ts_array_check_stored(const ts_array *array, ts_error *error)
{
    if (array->storage && array->storage->unstored > LARGEST_UNSTORED)
        return ts_fail(error,
                       "%s: declares %" PRId64 " elements, but the file does not hold them; at most 2^24 may be left "
                       "to the fill value",
                       array->name, array->count);
    return TS_OK;
}
