#include "io/hdf5/filters.h"

#include "core/batch/codec.h"

#define LARGEST_CHUNK TS_GIB

static int64_t expected_bytes;

int64_t ts_h5_inflated_bytes(hid_t dataset)
{
    const hid_t creation = H5Dget_create_plist(dataset);
    const hid_t type = H5Dget_type(dataset);
    hsize_t chunk[H5S_MAX_RANK];
    const int filters = H5Pget_nfilters(creation);
    const int rank = filters > 0 ? H5Pget_chunk(creation, H5S_MAX_RANK, chunk) : 0;
    int64_t bytes = rank > 0 ? (int64_t)H5Tget_size(type) : 0;
    if (rank > 0 && H5Tis_variable_str(type) > 0) { /* a length, an address in the file and an index */
        const hid_t file = H5Iget_file_id(dataset);
        const hid_t format = H5Fget_create_plist(file);
        size_t address = 0;
        H5Pget_sizes(format, &address, NULL);
        bytes = 8 + (int64_t)address;
        H5Pclose(format);
        H5Fclose(file);
    }
    for (int axis = 0; axis < rank; axis++)
        bytes = ts_size_multiply(bytes, (int64_t)chunk[axis]);
    /* Of the filters that come before, only the shuffle keeps the size. */
    for (int i = 0; i < filters; i++) {
        const H5Z_filter_t filter = H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, 0, NULL, NULL);
        if (filter == TS_FILTER_LZF || filter == TS_FILTER_ZSTD)
            break;
        bytes = filter == H5Z_FILTER_SHUFFLE ? bytes : 0;
    }
    H5Tclose(type);
    H5Pclose(creation);
    return bytes;
}

void ts_h5_expect_chunks(int64_t bytes)
{
    expected_bytes = bytes;
}

/* Where the size of a chunk is not known, the room doubles until it fits. */
static size_t inflate(ts_compression compression, unsigned flags, int64_t guess, size_t size, size_t *capacity,
                      void **chunk)
{
    if (!(flags & H5Z_FLAG_REVERSE))
        return 0;
    int64_t length = TS_NEEDS_ROOM;
    for (int64_t room = ts_clamp(expected_bytes ? expected_bytes : guess, 64, LARGEST_CHUNK);
         length == TS_NEEDS_ROOM && room < 2 * LARGEST_CHUNK; room *= 2) {
        void *inflated = H5allocate_memory((size_t)room, false);
        length = inflated ? ts_decompress(compression, *chunk, (int64_t)size, inflated, room) : TS_UNDECODABLE;
        if (length > 0 && length >= expected_bytes) {
            H5free_memory(*chunk);
            *chunk = inflated;
            *capacity = (size_t)room;
            return (size_t)length;
        }
        H5free_memory(inflated);
    }
    return 0;
}

/* The third parameter is a hint at the size of a chunk. It is optional, and h5py up to 3.12 makes it too small for
 * strings. */
static size_t inflate_lzf(unsigned flags, size_t count, const unsigned parameters[], size_t size, size_t *capacity,
                          void **chunk)
{
    return inflate(TS_LZF, flags, ts_max(count >= 3 ? parameters[2] : 0, (int64_t)size), size, capacity, chunk);
}

static size_t inflate_zstd(unsigned flags, size_t count, const unsigned parameters[], size_t size, size_t *capacity,
                           void **chunk)
{
    (void)count, (void)parameters;
    return inflate(TS_ZSTD, flags, ts_max(ts_zstd_size(*chunk, (int64_t)size), (int64_t)size), size, capacity, chunk);
}

void ts_h5_register_filters(void)
{
    H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, TS_FILTER_LZF, 0, 1, "lzf", NULL, NULL, inflate_lzf});
    H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, TS_FILTER_ZSTD, 0, 1, "zstd", NULL, NULL, inflate_zstd});
}
