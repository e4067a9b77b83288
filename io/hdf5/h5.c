#include "io/hdf5/h5.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static herr_t append_innermost(unsigned depth, const H5E_error2_t *entry, void *error)
{
    if (depth > 0 || !entry->desc)
        return 0;
    /* A failed system call is described with a dozen of its arguments; its errno says it all. */
    const char *system = strstr(entry->desc, "errno = ");
    if (system)
        ts_error_append(error, ": %s", strerror((int)strtol(system + strlen("errno = "), NULL, 10)));
    else
        ts_error_append(error, ": %.*s", (int)strcspn(entry->desc, "\n"), entry->desc);
    return 0;
}

void ts_h5_explain(ts_error *error, const char *name, const char *action)
{
    ts_error_set(error, TS_FAILED, "%s: cannot %s", name, action);
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, append_innermost, error);
}

static void append_python_string(ts_error *error, const char *text, size_t length)
{
    ts_error_append(error, "'");
    for (const char *at = text; at < text + length; at++)
        ts_error_append(error, (unsigned char)*at < ' ' || strchr("'\\", *at) ? "\\x%02x" : "%c", *at);
    ts_error_append(error, "'");
}

void ts_h5_advise_deleting(ts_error *error, const char *name, int path_at, const char *attribute)
{
    ts_error_append(error, "; if you edited it on purpose, delete its checksum: del h5py.File(");
    append_python_string(error, name, (size_t)path_at - 1);
    ts_error_append(error, ", 'r+')[");
    append_python_string(error, name + path_at, strlen(name + path_at));
    ts_error_append(error, "].attrs['%s']", attribute);
}

void ts_h5_close(hid_t *id)
{
    if (*id > 0)
        H5Idec_ref(*id);
    *id = 0;
}

static bool same_as(hid_t type, ts_type candidate)
{
    hid_t made = ts_h5_type(candidate);
    const bool same = H5Tequal(type, made) > 0;
    ts_h5_close(&made);
    return same;
}

ts_type ts_h5_describe(hid_t type)
{
    const int width = (int)ts_min((int64_t)H5Tget_size(type), INT32_MAX);
    const bool swapped = width > 1 && H5Tget_order(type) != H5Tget_order(H5T_NATIVE_INT);
    const bool machine_word = width == 1 || width == 2 || width == 4 || width == 8;
    const ts_type real = {TS_FLOAT, width, swapped};
    const ts_type complex = {TS_COMPLEX, width, swapped};
    switch (H5Tget_class(type)) {
    case H5T_INTEGER:
        if (machine_word && (int)H5Tget_precision(type) == 8 * width)
            return (ts_type){H5Tget_sign(type) == H5T_SGN_NONE ? TS_UNSIGNED : TS_SIGNED, width, swapped};
        break;
    case H5T_FLOAT:
        if (machine_word && width > 1 && same_as(type, real))
            return real;
        break;
    case H5T_ENUM:
        if (width == 1 && H5Tget_nmembers(type) == 2 && H5Tget_member_index(type, "TRUE") >= 0)
            return (ts_type){TS_BOOL, 1, false};
        break;
    case H5T_BITFIELD: /* PyTables' bool */
        if (width == 1)
            return (ts_type){TS_BOOL, 1, false};
        break;
    case H5T_COMPOUND:
        if ((width == 8 || width == 16) && H5Tget_nmembers(type) == 2 && H5Tget_member_class(type, 0) == H5T_FLOAT &&
            H5Tget_member_class(type, 1) == H5T_FLOAT && H5Tget_member_offset(type, 1) == (size_t)width / 2 &&
            (H5Tget_member_index(type, "r") == 0 || H5Tget_member_index(type, "real") == 0))
            return complex;
        break;
    default:
        break;
    }
    return (ts_type){TS_OPAQUE, width, false};
}

static hid_t number_type(ts_kind kind, int width, bool swapped)
{
    hid_t made;
    if (kind == TS_FLOAT) {
        made = H5Tcopy(width == 8 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT);
        if (width == 2) {
            H5Tset_fields(made, 15, 10, 5, 0, 10);
            H5Tset_size(made, 2);
            H5Tset_ebias(made, 15);
        }
    } else {
        made = H5Tcopy(kind == TS_SIGNED ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64);
        H5Tset_size(made, (size_t)width);
    }
    if (swapped)
        H5Tset_order(made, H5Tget_order(made) == H5T_ORDER_LE ? H5T_ORDER_BE : H5T_ORDER_LE);
    return made;
}

hid_t ts_h5_type(ts_type type)
{
    if (type.kind == TS_OPAQUE)
        return H5Tcreate(H5T_OPAQUE, (size_t)type.width);
    if (type.kind == TS_BOOL) {
        const hid_t made = H5Tenum_create(H5T_NATIVE_INT8);
        H5Tenum_insert(made, "FALSE", &(int8_t){0});
        H5Tenum_insert(made, "TRUE", &(int8_t){1});
        return made;
    }
    if (type.kind == TS_COMPLEX) {
        hid_t part = number_type(TS_FLOAT, type.width / 2, type.swapped);
        const hid_t made = H5Tcreate(H5T_COMPOUND, (size_t)type.width);
        H5Tinsert(made, "r", 0, part);
        H5Tinsert(made, "i", (size_t)type.width / 2, part);
        ts_h5_close(&part);
        return made;
    }
    return number_type(type.kind, type.width, type.swapped);
}

hid_t ts_h5_string_type(void)
{
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

hid_t ts_h5_link_properties(void)
{
    const hid_t links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, true);
    H5Pset_char_encoding(links, H5T_CSET_UTF8);
    return links;
}

int64_t ts_h5_box(int rank, const int64_t *shape, ts_span span, hsize_t *start, hsize_t *size)
{
    int64_t elements = 1;
    int64_t position = span.first;
    bool growing = true;
    for (int axis = rank - 1; axis >= 0; axis--) {
        const int64_t at = position % shape[axis];
        const int64_t length = growing ? ts_clamp(span.count / elements, 1, shape[axis] - at) : 1;
        growing = growing && length == shape[axis];
        start[axis] = (hsize_t)at;
        size[axis] = (hsize_t)length;
        elements *= length;
        position /= shape[axis];
    }
    return elements;
}

bool ts_h5_is_variable(hid_t type)
{
    /* HDF5 counts a variable-length string as H5T_VLEN only where it is a member of a compound. */
    hid_t wrapped = H5Tcreate(H5T_COMPOUND, H5Tget_size(type));
    H5Tinsert(wrapped, "element", 0, type);
    const bool variable = H5Tis_variable_str(type) > 0 || H5Tdetect_class(wrapped, H5T_VLEN) > 0 ||
                          H5Tdetect_class(wrapped, H5T_REFERENCE) > 0;
    ts_h5_close(&wrapped);
    return variable;
}

int64_t ts_h5_count_chunks(hid_t dataset)
{
    hsize_t chunks = 0;
    hid_t space = H5Dget_space(dataset);
    const herr_t result = H5Dget_num_chunks(dataset, space, &chunks);
    ts_h5_close(&space);
    return result < 0 ? -1 : (int64_t)chunks;
}

static ts_status transfer(hid_t dataset, hid_t type, ts_span span, char *to, const char *from, const char *name,
                          ts_error *error)
{
    hid_t space = H5Dget_space(dataset);
    hsize_t start[H5S_MAX_RANK];
    hsize_t size[H5S_MAX_RANK];
    int64_t shape[H5S_MAX_RANK];
    const int rank = H5Sget_simple_extent_dims(space, size, NULL);
    if (rank < 0)
        return ts_h5_fail(error, name, "find its shape");
    for (int axis = 0; axis < rank; axis++)
        shape[axis] = (int64_t)size[axis];
    const int64_t width = (int64_t)H5Tget_size(type);
    ts_status status = TS_OK;
    for (int64_t done = 0; done < span.count && status == TS_OK;) {
        const int64_t count = ts_h5_box(rank, shape, (ts_span){span.first + done, span.count - done}, start, size);
        /* With the box's own shape in memory, HDF5 moves whole runs and not one element at a time. */
        hid_t memory = H5Screate_simple(rank, size, NULL);
        if (rank > 0)
            H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, size, NULL);
        if ((to ? H5Dread(dataset, type, memory, space, H5P_DEFAULT, to + done * width)
                : H5Dwrite(dataset, type, memory, space, H5P_DEFAULT, from + done * width)) < 0)
            status = ts_h5_fail(error, name, to ? "read it" : "write it");
        ts_h5_close(&memory);
        done += count;
    }
    ts_h5_close(&space);
    return status;
}

ts_status ts_h5_read(hid_t dataset, hid_t type, ts_span span, void *to, const char *name, ts_error *error)
{
    return transfer(dataset, type, span, to, NULL, name, error);
}

ts_status ts_h5_write(hid_t dataset, hid_t type, ts_span span, const void *from, const char *name, ts_error *error)
{
    return transfer(dataset, type, span, NULL, from, name, error);
}

bool ts_h5_has_signature(const char *file)
{
    TS_H5_READ_SCOPE(file);
    struct stat found;
    return stat(file, &found) == 0 && S_ISREG(found.st_mode) && H5Fis_hdf5(file) > 0;
}

/* The lock goes when HDF5 closes the file. */
static ts_status admit(hid_t opened, const char *file, ts_error *error)
{
    void *descriptor = NULL;
    hsize_t size = 0;
    H5Fget_filesize(opened, &size);
    ts_h5_expect_file((int64_t)size);
    if (H5Fget_vfd_handle(opened, H5P_DEFAULT, &descriptor) >= 0 && !ts_h5_lock_input(*(int *)descriptor))
        return ts_fail(error, "%s: cannot open it: another program has locked it for writing", file);
    return TS_OK;
}

ts_status ts_h5_open_input(hid_t *opened, ts_inputs *inputs, const char *file, ts_error *error)
{
    TS_H5_READ_SCOPE(file);
    if (ts_inputs_add(inputs, file, error))
        return TS_FAILED;
    errno = 0;
    if (!ts_h5_has_signature(file))
        return ts_fail(error, "%s: %s", file, errno == EMFILE ? strerror(errno) : "is not an HDF5 file");
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_sec2(access);
    *opened = H5Fopen(file, H5F_ACC_RDONLY, access);
    ts_status status = *opened < 0 ? ts_h5_fail(error, file, "open it") : TS_OK;
    if (status == TS_OK)
        status = admit(*opened, file, error);
    ts_h5_close(&access);
    return status;
}

bool ts_h5_read_scalars(hid_t object, const char *name, hid_t type, void *to, int count)
{
    hid_t attribute = H5Aexists(object, name) > 0 ? H5Aopen(object, name, H5P_DEFAULT) : -1;
    hid_t space = attribute < 0 ? -1 : H5Aget_space(attribute);
    const bool read = space >= 0 && H5Sget_simple_extent_npoints(space) == count && H5Aread(attribute, type, to) >= 0;
    ts_h5_close(&space);
    ts_h5_close(&attribute);
    return read;
}
