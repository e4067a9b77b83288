#include "io/hdf5/text_crc.h"

#include "core/base/crc32.h"

#include <stdlib.h>
#include <string.h>

#define ATTRIBUTE "treeslice_text_crc32"

typedef struct {
    uint32_t name, text;
} text_crc;

typedef struct {
    const char *name; /* of the object or the file */
    ts_buffer crcs;
    ts_error *error;
} listing;

static uint32_t crc_of(uint32_t crc, const char *text)
{
    return ts_crc32(crc, text ? text : "", text ? (int64_t)strlen(text) + 1 : 1);
}

/* Returns 1 for an attribute of variable-length strings, 0 for any other, and -1 if it cannot be read. */
static int sum_attribute(hid_t object, const char *name, uint32_t *crc, ts_error *error)
{
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute);
    hid_t space = H5Aget_space(attribute);
    const int64_t count = H5Sget_simple_extent_npoints(space);
    int result = H5Tis_variable_str(type);
    char **strings = result > 0 && count > 0 ? (char **)ts_allocate(count, sizeof(char *), error) : NULL;
    if (result > 0 && count > 0 && (!strings || H5Aread(attribute, type, (void *)strings) < 0))
        result = -1;
    *crc = 0;
    for (int64_t i = 0; result > 0 && i < count; i++) {
        *crc = crc_of(*crc, strings[i]);
        H5free_memory(strings[i]);
    }
    free((void *)strings);
    ts_h5_close(&space);
    ts_h5_close(&type);
    ts_h5_close(&attribute);
    return result;
}

static herr_t list_attribute(hid_t object, const char *name, const H5A_info_t *info, void *context)
{
    (void)info;
    listing *list = context;
    text_crc crc = {crc_of(0, name)};
    const int found = sum_attribute(object, name, &crc.text, list->error);
    return found < 0 || (found > 0 && ts_buffer_append(&list->crcs, &crc, sizeof crc, list->error)) ? -1 : 0;
}

static herr_t write_list(hid_t file, const char *path, const H5L_info_t *link, void *context)
{
    if (link && link->type != H5L_TYPE_HARD)
        return 0;
    listing *list = context;
    list->crcs.size = 0;
    hid_t object = H5Oopen(file, path, H5P_DEFAULT);
    herr_t result = H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, list_attribute, list);
    if (result == 0 && H5Aexists(object, ATTRIBUTE) > 0) /* copied from an input */
        result = H5Adelete(object, ATTRIBUTE);
    if (result == 0 && list->crcs.size > 0) {
        hid_t space = H5Screate_simple(2, (hsize_t[]){(hsize_t)list->crcs.size / sizeof(text_crc), 2}, NULL);
        hid_t attribute = H5Acreate2(object, ATTRIBUTE, H5T_NATIVE_UINT32, space, H5P_DEFAULT, H5P_DEFAULT);
        result = H5Awrite(attribute, H5T_NATIVE_UINT32, list->crcs.data);
        ts_h5_close(&attribute);
        ts_h5_close(&space);
    }
    ts_h5_close(&object);
    return result;
}

ts_status ts_text_crc_write(hid_t file, const char *name, ts_error *error)
{
    listing list = {name, .error = error};
    const bool failed =
        write_list(file, "/", NULL, &list) < 0 || H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, write_list, &list) < 0;
    ts_buffer_free(&list.crcs);
    return failed ? ts_h5_fail(error, name, "write the checksums of its attributes") : TS_OK;
}

static herr_t check_attribute(hid_t object, const char *name, const H5A_info_t *info, void *context)
{
    (void)info;
    const listing *list = context;
    const text_crc *listed = list->crcs.data;
    const uint32_t key = crc_of(0, name);
    for (int64_t i = 0; i < list->crcs.size / (int64_t)sizeof *listed; i++) {
        uint32_t text;
        if (listed[i].name != key)
            continue;
        const int found = sum_attribute(object, name, &text, list->error);
        if (found < 0 || (found > 0 && text != listed[i].text)) {
            ts_error_set(list->error, TS_FAILED,
                         "%s: attribute '%s' has changed since it was written, so it may be damaged", list->name, name);
            return 1;
        }
    }
    return 0;
}

ts_status ts_text_crc_check(hid_t object, const char *name, int path_at, ts_error *error)
{
    TS_H5_READ_SCOPE(name);
    /* Whoever asks for an attribute later would take a failure for its absence. */
    const htri_t exists = H5Aexists(object, ATTRIBUTE);
    if (exists <= 0)
        return exists < 0 ? ts_h5_fail(error, name, "read its attributes") : TS_OK;
    listing list = {name, .error = error};
    hid_t attribute = H5Aopen(object, ATTRIBUTE, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    ts_status status = ts_buffer_resize(&list.crcs, ts_max(0, H5Sget_simple_extent_npoints(space)), 4, error);
    if (status == TS_OK) {
        const herr_t result = H5Aread(attribute, H5T_NATIVE_UINT32, list.crcs.data) < 0
                                  ? -1
                                  : H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, check_attribute, &list);
        if (result < 0)
            ts_h5_explain(error, name, "read its attributes");
        else if (result > 0)
            ts_h5_advise_deleting(error, name, path_at, ATTRIBUTE);
        status = result ? TS_FAILED : TS_OK;
    }
    ts_buffer_free(&list.crcs);
    ts_h5_close(&space);
    ts_h5_close(&attribute);
    return status;
}
