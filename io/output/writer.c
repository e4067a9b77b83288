#include "io/output/writer.h"

#include "io/hdf5/library.h"
#include "io/output/column_writer.h"
#include "io/output/unstreamed.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WRITEBACK_BYTES (8 * TS_MIB)
#define METADATA_CACHE (32 * TS_MIB)
#define LEAST_METADATA_CACHE (128 * TS_KIB)
enum { LONGEST_PARALLEL_NAME = 220 }; /* Open MPI builds names of 256 bytes at most from it */

typedef struct {
    const ts_output *output;
    hid_t id; /* 0 while it is closed */
    int descriptor;
    int64_t reserved; /* bytes */
} file_writer;

struct ts_writer {
    ts_summary *cursor; /* the outputs' */
    file_writer *files;
    ts_column_writer *columns;
    int file_count, column_count;
    bool reserves;
    _Atomic int64_t dirty; /* bytes written since the last writeback began */
};

static herr_t find_other(hid_t group, const char *path, const H5L_info_t *link, void *context)
{
    (void)group, (void)link;
    const char *own = (const char *)context + 1;
    const size_t shorter = (size_t)ts_min((int64_t)strlen(own), (int64_t)strlen(path));
    const char *rest = own[shorter] ? own + shorter : path + shorter;
    return strncmp(own, path, shorter) != 0 || (*rest != '\0' && *rest != '/');
}

ts_status ts_writer_check_group(const ts_output *output, ts_error *error)
{
    if (strcmp(output->path, "/") == 0 || access(output->file, F_OK) != 0)
        return TS_OK;
    TS_H5_LOCK_SCOPE();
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

ts_status ts_writer_check_parallel(const ts_output *output, ts_error *error)
{
#ifdef H5_HAVE_PARALLEL
    if (strlen(output->partial) > LONGEST_PARALLEL_NAME)
        return ts_fail(error,
                       "%s: MPI-IO cannot open a path longer than %d bytes; shorten it, or use " TS_PARAM(io) " root",
                       output->partial, LONGEST_PARALLEL_NAME);
    return TS_OK;
#else
    (void)output;
    return ts_fail(error, TS_PARAM(io) " parallel needs parallel HDF5, and this treeslice was built with a serial one");
#endif
}

static hid_t access_properties(const void *communicator)
{
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    /* The format of HDF5 1.8 has checksums on its metadata. Later ones mark a file as open, which a kill leaves set. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_LATEST);
    H5Pset_alignment(access, 256 * TS_KIB, 4 * TS_KIB);
    H5Pset_cache(access, 0, 1, 0, 1); /* with no chunk cache, data goes straight from the batch to the file */

    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access, &cache);
    cache.incr_mode = H5C_incr__off;
    cache.flash_incr_mode = H5C_flash_incr__off;
    cache.decr_mode = H5C_decr__off;
    cache.set_initial_size = true;
    cache.initial_size = cache.max_size = METADATA_CACHE;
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

ts_writer *ts_writer_new(const ts_outputs *outputs, ts_error *error)
{
    ts_writer *writer = ts_allocate(1, sizeof *writer, error);
    if (!writer)
        return NULL;
    int files = 0;
    for (const ts_output *output = outputs->first; output; output = output->next)
        files++;
    writer->cursor = outputs->cursor;
    writer->files = ts_allocate(files, sizeof *writer->files, error);
    writer->columns = ts_allocate(ts_outputs_columns(outputs), sizeof *writer->columns, error);
    if (!writer->files || !writer->columns) {
        ts_writer_free(writer);
        return NULL;
    }
    writer->column_count = ts_outputs_columns(outputs);
    for (const ts_output *output = outputs->first; output; output = output->next) {
        writer->files[writer->file_count++] = (file_writer){output, .descriptor = -1};
        TS_FOR_DATASETS (declared, output)
            for (int stripe = 0; stripe < declared->columns; stripe++)
                ts_column_writer_init(writer->columns + declared->column + stripe, output, declared, stripe);
    }
    return writer;
}

void ts_writer_free(ts_writer *writer)
{
    if (!writer)
        return;
    ts_error ignored;
    ts_writer_close(writer, &ignored);
    for (int column = 0; column < writer->column_count; column++)
        ts_column_writer_free(writer->columns + column);
    free(writer->columns);
    free(writer->files);
    free(writer);
}

/* Goes through a temporary column writer, because a striped dataset of no rows has no column. */
static ts_status create_file(const ts_output *output, ts_error *error)
{
    hid_t access = access_properties(NULL);
    hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_obj_track_times(creation, false);
    const hid_t file = H5Fcreate(output->own, H5F_ACC_TRUNC, creation, access);
    ts_status status = file < 0 ? ts_h5_fail(error, output->file, "create it") : TS_OK;
    ts_h5_close(&creation);
    ts_h5_close(&access);
    TS_FOR_DATASETS (declared, output)
        if (status == TS_OK && declared->source == TS_STREAMED) {
            ts_column_writer column;
            ts_column_writer_init(&column, output, declared, 0);
            status = ts_column_writer_close(&column, ts_column_writer_create(&column, file, error), error);
        }
    if (file >= 0 && H5Fclose(file) < 0 && status == TS_OK)
        status = ts_h5_fail(error, output->file, "write it");
    return status;
}

ts_status ts_writer_create(ts_writer *writer, ts_error *error)
{
    TS_H5_LOCK_SCOPE();
    ts_summary_clear(writer->cursor);
    for (int column = 0; column < writer->column_count; column++)
        writer->columns[column].pending.size = 0;
    for (int i = 0; i < writer->file_count; i++)
        if (create_file(writer->files[i].output, error))
            return TS_FAILED;
    return TS_OK;
}

static ts_status open_file(ts_writer *writer, file_writer *file, const void *communicator, ts_error *error)
{
    const ts_output *output = file->output;
    hid_t access = access_properties(communicator);
    const char *name = communicator ? output->partial : output->own;
    file->descriptor = open(name, O_WRONLY | O_CLOEXEC);
    file->id = H5Fopen(name, H5F_ACC_RDWR, access);
    ts_status status = file->id < 0 ? ts_h5_fail(error, output->partial, "open it") : TS_OK;
    ts_h5_close(&access);
    TS_FOR_DATASETS (declared, output)
        for (int stripe = 0; stripe < declared->columns && status == TS_OK; stripe++) {
            ts_column_writer *column = writer->columns + declared->column + stripe;
            status = ts_column_writer_open(column, file->id, error);
            if (status == TS_OK && !communicator)
                ts_column_writer_bypass(column, file->descriptor);
        }
    return status;
}

ts_status ts_writer_open(ts_writer *writer, const void *communicator, bool reserves, ts_error *error)
{
    TS_H5_LOCK_SCOPE();
    writer->reserves = reserves;
    for (int i = 0; i < writer->file_count; i++)
        if (open_file(writer, writer->files + i, communicator, error))
            return TS_FAILED;
    return TS_OK;
}

static ts_status reserve(file_writer *file, ts_error *error)
{
    TS_H5_LOCK_SCOPE();
    hsize_t size = 0;
    H5Fget_filesize(file->id, &size);
    if ((int64_t)size > file->reserved &&
        TEMP_FAILURE_RETRY(fallocate(file->descriptor, 0, file->reserved, (int64_t)size - file->reserved)) != 0 &&
        errno != EOPNOTSUPP && errno != ENOSYS)
        return ts_fail(error, "%s: cannot grow it to %" PRId64 " bytes: %s", file->output->file, (int64_t)size,
                       strerror(errno));
    file->reserved = (int64_t)size;
    return TS_OK;
}

ts_status ts_writer_extend(ts_writer *writer, const ts_summary *cursor, const ts_summary *next, ts_error *error)
{
    for (int column = 0; column < writer->column_count; column++) {
        ts_column_writer *first_stripe = writer->columns + writer->columns[column].declared.column;
        if (ts_column_writer_extend(first_stripe, cursor->column[column].count + next->column[column].count, error))
            return TS_FAILED;
    }
    for (int i = 0; i < writer->file_count && writer->reserves; i++)
        if (reserve(writer->files + i, error))
            return TS_FAILED;
    return TS_OK;
}

ts_status ts_writer_write(ts_writer *writer, int column, int64_t first, const ts_buffer *part, ts_error *error)
{
    writer->dirty += part->size;
    return ts_column_writer_write(writer->columns + column, first, part, error);
}

void ts_writer_start_writeback(ts_writer *writer)
{
    if (writer->dirty >= WRITEBACK_BYTES && atomic_exchange(&writer->dirty, 0) > 0)
        for (int i = 0; i < writer->file_count; i++)
            sync_file_range(writer->files[i].descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}

ts_status ts_writer_sync(const ts_writer *writer, ts_error *error)
{
    for (const file_writer *file = writer->files; file < writer->files + writer->file_count; file++)
        if (fsync(file->descriptor) != 0)
            return ts_fail(error, "%s: cannot sync it: %s", file->output->file, strerror(errno));
    return TS_OK;
}

ts_status ts_writer_close(ts_writer *writer, ts_error *error)
{
    TS_H5_LOCK_SCOPE();
    ts_status status = TS_OK;
    for (int column = 0; column < writer->column_count; column++)
        status = ts_column_writer_close(writer->columns + column, status, error);
    for (int i = 0; i < writer->file_count; i++) {
        file_writer *file = writer->files + i;
        if (file->id > 0 && H5Fclose(file->id) < 0 && status == TS_OK)
            status = ts_h5_fail(error, file->output->file, "write it");
        if (file->descriptor >= 0)
            close(file->descriptor);
        *file = (file_writer){file->output, .descriptor = -1};
    }
    return status;
}

static ts_status complete_streamed(ts_writer *writer, const file_writer *file, const ts_declared_dataset *declared,
                                   ts_error *error)
{
    TS_H5_LOCK_SCOPE();
    int64_t shape[TS_MAX_RANK];
    ts_declared_shape(declared, ts_declared_count(declared, writer->cursor), shape);
    const int64_t planned =
        ts_size_product(shape + declared->spec.striped, declared->spec.rank - declared->spec.striped);
    uint32_t crc = 0;
    for (int column = declared->column; column < declared->column + declared->columns; column++) {
        const ts_extent *written = &writer->cursor->column[column];
        if (written->count != planned)
            return ts_fail(error, "%s: got %" PRId64 " elements, not the %" PRId64 " planned; did an input change?",
                           writer->columns[column].name, written->count, planned);
        if (ts_column_writer_finish(writer->columns + column, written->count, error))
            return TS_FAILED;
        crc = ts_crc32_join(crc, written->crc, written->bytes);
    }
    return ts_write_crc(file->id, file->output, declared, crc, error);
}

/* HDF5 keeps strings in the metadata cache, so files that are filled with them side by side share one file's room. */
static void share_cache(hid_t file, int files)
{
    TS_H5_LOCK_SCOPE();
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Fget_mdc_config(file, &cache);
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = cache.max_size = (size_t)ts_max(METADATA_CACHE / files, LEAST_METADATA_CACHE);
    H5Fset_mdc_config(file, &cache);
}

static ts_status run_completion(const ts_writer *writer, ts_error *error)
{
    const ts_outputs *all = writer->file_count > 0 ? writer->files->output->all : NULL;
    if (!all || !all->complete)
        return TS_OK;
    int64_t *ids = ts_allocate(writer->file_count, sizeof *ids, error);
    if (!ids)
        return TS_FAILED;
    for (int i = 0; i < writer->file_count; i++) {
        ids[i] = writer->files[i].id;
        share_cache(ids[i], writer->file_count);
    }
    const ts_open_files files = {ids, writer->file_count, all->first->compress,
                                 (all->folder ? all->folder : all->first)->file};
    const ts_status status = all->complete(all->context, &files, error);
    free(ids);
    return status;
}

ts_status ts_writer_complete(ts_writer *writer, ts_error *error)
{
    for (const file_writer *file = writer->files; file < writer->files + writer->file_count; file++) {
        TS_FOR_DATASETS (declared, file->output) {
            if (declared->source == TS_STREAMED ? complete_streamed(writer, file, declared, error)
                                                : ts_write_unstreamed(file->id, file->output, declared, error))
                return error->status;
        }
    }
    if (run_completion(writer, error))
        return error->status;
    for (const file_writer *file = writer->files; file < writer->files + writer->file_count; file++)
        if (ts_write_attributes(file->id, file->output, error))
            return error->status;
    return TS_OK;
}

/* The state is the cursor, then the unfinished chunks, whose sizes follow from it. */
ts_status ts_writer_save(const ts_writer *writer, ts_buffer *state, ts_error *error)
{
    state->size = 0;
    bool failed = ts_buffer_append(state, writer->cursor, ts_summary_bytes(writer->column_count), error);
    for (int column = 0; column < writer->column_count && !failed; column++)
        failed =
            ts_buffer_append(state, writer->columns[column].pending.data, writer->columns[column].pending.size, error);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status load_state(ts_writer *writer, const ts_buffer *state, ts_error *error)
{
    const ts_summary *saved = state->data;
    int64_t used = ts_summary_bytes(writer->column_count);
    if (state->size < used || saved->columns != writer->column_count)
        return ts_fail(error, "the checkpoint has other datasets");
    ts_summary_copy(writer->cursor, saved);
    for (int column = 0; column < writer->column_count; column++) {
        const int64_t chunk_bytes = writer->columns[column].declared.encoding.chunk_bytes;
        const int64_t size = ts_min(chunk_bytes ? saved->column[column].bytes % chunk_bytes : 0, state->size - used);
        if (ts_buffer_append(&writer->columns[column].pending, (const char *)state->data + used, size, error))
            return TS_FAILED;
        used += size;
    }
    return TS_OK;
}

ts_status ts_writer_restore(ts_writer *writer, const ts_buffer *state, ts_error *error)
{
    TS_H5_LOCK_SCOPE();
    bool failed = load_state(writer, state, error) || ts_writer_open(writer, NULL, false, error);
    for (int column = 0; column < writer->column_count && !failed; column++)
        failed = ts_column_writer_verify(writer->columns + column, writer->cursor, error);
    ts_error ignored;
    return ts_writer_close(writer, failed ? &ignored : error) || failed ? TS_FAILED : TS_OK;
}
