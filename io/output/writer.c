#include "io/output/writer.h"

#include "io/output/column_writer.h"
#include "io/output/unstreamed.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VERIFY_BYTES (8 * TS_MIB)
enum { LONGEST_PARALLEL_NAME = 220 }; /* Open MPI builds names of 256 bytes at most from it */

struct ts_open_output {
    hid_t file;
    int descriptor;
    int64_t reserved;
    ts_column_writer sink[TS_MAX_PARTS]; /* stripe 0 of a dataset owns the identifiers that its other stripes borrow */
    int64_t length[TS_MAX_PARTS];        /* elements that the dataset of a stripe 0 was last extended to hold */
};

static herr_t find_other(hid_t group, const char *path, const H5L_info_t *link, void *context)
{
    (void)group, (void)link;
    const char *ours = (const char *)context + 1;
    const size_t shorter = (size_t)ts_min((int64_t)strlen(ours), (int64_t)strlen(path));
    const char *rest = ours[shorter] ? ours + shorter : path + shorter;
    return strncmp(ours, path, shorter) != 0 || (*rest != '\0' && *rest != '/');
}

ts_status ts_writer_check_group(const ts_output *output, ts_error *error)
{
    if (strcmp(output->path, "/") == 0 || access(output->file, F_OK) != 0)
        return TS_OK;
    ts_h5_start();
    hid_t file = H5Fopen(output->file, H5F_ACC_RDONLY, H5P_DEFAULT);
    const herr_t found = H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, find_other, (void *)output->path);
    ts_h5_close(&file);
    if (found != 0)
        return ts_fail(error,
                       "%s: holds other objects than %s, which would be lost, because an output is always a whole new "
                       "file; choose another file",
                       output->file, output->path);
    return TS_OK;
}

ts_status ts_writer_check_parallel(const char *partial, ts_error *error)
{
#ifdef H5_HAVE_PARALLEL
    if (strlen(partial) > LONGEST_PARALLEL_NAME)
        return ts_fail(error,
                       "%s: MPI-IO cannot open a path longer than %d bytes; shorten it, or use " TS_PARAM(io) " root",
                       partial, LONGEST_PARALLEL_NAME);
    return TS_OK;
#else
    (void)partial;
    return ts_fail(error, TS_PARAM(io) " parallel needs parallel HDF5, and this treeslice was built with a serial one");
#endif
}

static hid_t access_properties(const void *communicator)
{
    ts_h5_start();
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true); /* staging holds the lock */
    H5Pset_alignment(access, 256 * TS_KIB, 4 * TS_KIB);
    H5Pset_cache(access, 0, 1, 0, 1); /* with no chunk cache, data goes straight from the batch to the file */

    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access, &cache);
    cache.incr_mode = H5C_incr__off;
    cache.flash_incr_mode = H5C_flash_incr__off;
    cache.decr_mode = H5C_decr__off;
    cache.set_initial_size = true;
    cache.initial_size = cache.max_size = 32 * TS_MIB;
    cache.dirty_bytes_threshold = 16 * TS_MIB;
    H5Pset_mdc_config(access, &cache);
#ifdef H5_HAVE_PARALLEL
    if (communicator)
        H5Pset_fapl_mpio(access, *(const MPI_Comm *)communicator, MPI_INFO_NULL);
#else
    (void)communicator;
#endif
    return access;
}

ts_status ts_writer_create(const ts_writer *writer, ts_error *error)
{
    const ts_output *output = writer->output;
    hid_t access = access_properties(NULL);
    const hid_t file = H5Fcreate(writer->partial, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    ts_status status = file < 0 ? ts_h5_fail(error, output->file, "create it") : TS_OK;
    ts_h5_close(&access);
    int count;
    const ts_declared_dataset *datasets = ts_output_datasets(output, &count);
    for (int i = 0; i < count && status == TS_OK; i++) {
        hid_t dataset = 0;
        if (datasets[i].filling == TS_STREAMED)
            status = ts_column_writer_create(file, output, datasets + i, &dataset, error);
        ts_h5_close(&dataset);
    }
    if (file >= 0 && H5Fclose(file) < 0 && status == TS_OK)
        status = ts_h5_fail(error, output->file, "write it");
    return status;
}

static ts_status open_sinks(ts_writer *writer, const ts_declared_dataset *declared, ts_error *error)
{
    ts_column_writer *sinks = writer->open->sink + declared->column;
    for (int stripe = 0; stripe < declared->columns; stripe++) {
        ts_column_writer_init(sinks + stripe, writer->output, declared, stripe,
                              &writer->pending[declared->column + stripe]);
        sinks[stripe].type = stripe > 0 ? sinks->type : ts_column_writer_type(declared);
        sinks[stripe].dataset = stripe > 0 ? sinks->dataset : H5Dopen2(writer->open->file, declared->path, H5P_DEFAULT);
        if (sinks->dataset < 0)
            return ts_h5_fail(error, sinks->name, "open it");
    }
    return TS_OK;
}

ts_status ts_writer_open(ts_writer *writer, const void *communicator, ts_error *error)
{
    struct ts_open_output *opened = writer->open = ts_allocate(1, sizeof *opened, error);
    if (!opened)
        return TS_FAILED;
    opened->descriptor = open(writer->partial, O_WRONLY | O_CLOEXEC);
    hid_t access = access_properties(communicator);
    opened->file = H5Fopen(writer->partial, H5F_ACC_RDWR, access);
    ts_status status = opened->file < 0 ? ts_h5_fail(error, writer->partial, "open it") : TS_OK;
    ts_h5_close(&access);
    int count;
    const ts_declared_dataset *datasets = ts_output_datasets(writer->output, &count);
    for (int i = 0; i < count && status == TS_OK; i++)
        status = open_sinks(writer, datasets + i, error);
    return status;
}

static ts_status extend(const ts_column_writer *sink, const ts_cursor *end, int64_t *length, ts_error *error)
{
    const ts_dataset *spec = &sink->declared->spec;
    int64_t shape[TS_MAX_RANK];
    hsize_t size[H5S_MAX_RANK];
    ts_declared_shape(sink->declared, end, shape);
    const int64_t room = ts_size_product(spec->shape + spec->striped, spec->rank - spec->striped);
    for (int stripe = 0; stripe < sink->declared->columns; stripe++)
        if (end->end[sink->declared->column + stripe].count > room)
            return ts_fail(error, "%s: got more than the %" PRId64 " elements planned; did an input change?",
                           sink->name, room);
    if (!spec->bounded || *length == ts_size_product(shape, spec->rank))
        return TS_OK;
    *length = ts_size_product(shape, spec->rank);
    for (int axis = 0; axis < spec->rank; axis++)
        size[axis] = (hsize_t)shape[axis];
    return H5Dset_extent(sink->dataset, size) < 0 ? ts_h5_fail(error, sink->name, "extend it") : TS_OK;
}

ts_status ts_writer_extend(ts_writer *writer, const ts_cursor *end, ts_error *error)
{
    struct ts_open_output *opened = writer->open;
    ts_status status = TS_OK;
    ts_h5_lock();
    for (int column = 0; column < writer->output->columns && status == TS_OK; column++)
        if (opened->sink[column].stripe == 0)
            status = extend(&opened->sink[column], end, &opened->length[column], error);
    ts_h5_unlock();
    return status;
}

ts_status ts_writer_reserve(ts_writer *writer, ts_error *error)
{
    struct ts_open_output *opened = writer->open;
    hsize_t size = 0;
    H5Fget_filesize(opened->file, &size);
    if ((int64_t)size > opened->reserved &&
        fallocate(opened->descriptor, 0, opened->reserved, (int64_t)size - opened->reserved) != 0 &&
        errno != EOPNOTSUPP)
        return ts_fail(error, "%s: cannot grow it to %" PRId64 " bytes: %s", writer->output->file, (int64_t)size,
                       strerror(errno));
    opened->reserved = (int64_t)size;
    return TS_OK;
}

ts_status ts_writer_write(ts_writer *writer, int column, int64_t first, const ts_buffer *share, ts_error *error)
{
    ts_h5_lock();
    const ts_status status = ts_column_writer_write(&writer->open->sink[column], first, share, error);
    ts_h5_unlock();
    return status;
}

void ts_writer_start_sync(const ts_writer *writer)
{
    sync_file_range(writer->open->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}

ts_status ts_writer_sync(const ts_writer *writer, ts_error *error)
{
    if (fsync(writer->open->descriptor) != 0)
        return ts_fail(error, "%s: cannot sync it: %s", writer->output->file, strerror(errno));
    return TS_OK;
}

ts_status ts_writer_close(ts_writer *writer, ts_error *error)
{
    struct ts_open_output *opened = writer->open;
    ts_status status = TS_OK;
    if (!opened)
        return TS_OK;
    for (ts_column_writer *sink = opened->sink; sink < opened->sink + writer->output->columns; sink++) {
        if (sink->stripe == 0 && sink->dataset > 0 && H5Dclose(sink->dataset) < 0)
            status = ts_h5_fail(error, sink->name, "write it");
        if (sink->stripe == 0)
            ts_h5_close(&sink->type);
        ts_column_writer_free(sink);
    }
    if (opened->file > 0 && H5Fclose(opened->file) < 0 && status == TS_OK)
        status = ts_h5_fail(error, writer->output->file, "write it");
    if (opened->descriptor >= 0)
        close(opened->descriptor);
    free(opened);
    writer->open = NULL;
    return status;
}

/* Metadata from after the checkpoint may be only half on disk, so a dataset that has grown counts as damaged. */
static ts_status verify_extent(const ts_column_writer *sink, const ts_cursor *cursor, ts_error *error)
{
    const ts_declared_dataset *declared = sink->declared;
    int64_t shape[TS_MAX_RANK];
    ts_declared_shape(declared, cursor, shape);
    const int64_t count = ts_size_product(shape, declared->spec.rank);
    hid_t space = H5Dget_space(sink->dataset);
    bool same = H5Sget_simple_extent_npoints(space) == count;
    ts_h5_close(&space);
    if (declared->chunk_count > 0) {
        int64_t chunks = 0;
        for (int column = declared->column; column < declared->column + declared->columns; column++)
            chunks += sink->chunk_bytes > 0 ? cursor->end[column].count / declared->chunk_count
                                            : ts_divide_up(count / declared->columns, declared->chunk_count);
        same = same && ts_h5_count_chunks(sink->dataset) == chunks;
    }
    return same ? TS_OK : ts_fail(error, "%s: does not have the checkpoint's size", sink->name);
}

static ts_status verify_elements(const ts_column_writer *sink, int64_t count, uint32_t expected, ts_buffer *block,
                                 ts_error *error)
{
    const int width = sink->declared->spec.type.width;
    const int64_t step = ts_max(1, VERIFY_BYTES / width);
    uint32_t crc = 0;
    count -= sink->pending->size / width;
    for (int64_t first = 0; first < count; first += step) {
        const ts_span span = ts_column_writer_span(sink, (ts_span){first, ts_min(step, count - first)});
        if (ts_buffer_resize(block, span.count, width, error) ||
            ts_h5_read(sink->dataset, sink->type, span, block->data, sink->name, error))
            return TS_FAILED;
        crc = ts_crc32(crc, block->data, block->size);
    }
    if (ts_crc32(crc, sink->pending->data, sink->pending->size) != expected)
        return ts_fail(error, "%s: does not have the checkpoint's CRC-32", sink->name);
    return TS_OK;
}

ts_status ts_writer_verify(ts_writer *writer, ts_error *error)
{
    const ts_cursor *cursor = &writer->output->cursor;
    ts_buffer block = {0};
    bool failed = false;
    for (int column = 0; column < writer->output->columns && !failed; column++) {
        const ts_column_writer *sink = &writer->open->sink[column];
        failed = (sink->stripe == 0 && verify_extent(sink, cursor, error)) ||
                 verify_elements(sink, cursor->end[column].count, cursor->crc[column], &block, error);
    }
    ts_buffer_free(&block);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status complete_streamed(ts_writer *writer, const ts_declared_dataset *declared, ts_error *error)
{
    const ts_cursor *cursor = &writer->output->cursor;
    int64_t shape[TS_MAX_RANK];
    ts_declared_shape(declared, cursor, shape);
    const int64_t planned =
        ts_size_product(shape + declared->spec.striped, declared->spec.rank - declared->spec.striped);
    uint32_t crc = 0;
    for (int column = declared->column; column < declared->column + declared->columns; column++) {
        ts_column_writer *sink = &writer->open->sink[column];
        const int64_t count = cursor->end[column].count;
        if (count != planned)
            return ts_fail(error, "%s: got %" PRId64 " elements, not the %" PRId64 " planned; did an input change?",
                           sink->name, count, planned);
        if (ts_column_writer_finish(sink, count, error))
            return TS_FAILED;
        crc = ts_crc32_join(crc, cursor->crc[column], count * declared->spec.type.width);
    }
    return ts_write_crc(writer->open->file, writer->output, declared, crc, error);
}

ts_status ts_writer_complete(ts_writer *writer, ts_error *error)
{
    int count;
    const ts_declared_dataset *datasets = ts_output_datasets(writer->output, &count);
    for (const ts_declared_dataset *declared = datasets; declared < datasets + count; declared++)
        if (declared->filling == TS_STREAMED ? complete_streamed(writer, declared, error)
                                             : ts_write_unstreamed(writer->open->file, writer->output, declared, error))
            return error->status;
    return ts_write_attributes(writer->open->file, writer->output, error);
}

void ts_writer_free(ts_writer *writer)
{
    ts_error ignored;
    ts_writer_close(writer, &ignored);
    for (int column = 0; column < TS_MAX_PARTS; column++)
        ts_buffer_free(&writer->pending[column]);
}
