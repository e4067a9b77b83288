#include "io/hdf5/manifest.h"

#include "io/fs/folder.h"
#include "io/hdf5/h5.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MANIFEST_FORMAT = 1 };

ts_part_name ts_part_name_in(const char *folder, int64_t index)
{
    ts_part_name name;
    snprintf(name.text, sizeof name.text, "%.*s/part-%05" PRId64 ".h5", TS_MAX_NAME - 1, folder, index);
    return name;
}

int64_t ts_part_index(const char *name)
{
    const bool fits =
        strncmp(name, "part-", 5) == 0 && strspn(name + 5, "0123456789") == 5 && strcmp(name + 10, ".h5") == 0;
    return fits ? strtol(name + 5, NULL, 10) : -1;
}

bool ts_is_part_member(const char *path, const char *name)
{
    (void)path;
    return ts_part_index(name) >= 0 || strcmp(name, TS_MANIFEST) == 0;
}

static ts_part_name manifest_in(const char *folder)
{
    ts_part_name name;
    snprintf(name.text, sizeof name.text, "%.*s/" TS_MANIFEST, TS_MAX_NAME - 1, folder);
    return name;
}

bool ts_is_parts_folder(const char *folder)
{
    const ts_part_name manifest = manifest_in(folder);
    const ts_part_name first = ts_part_name_in(folder, 0);
    return access(manifest.text, F_OK) == 0 || access(first.text, F_OK) == 0;
}

static herr_t describe_dataset(hid_t file, const char *path, const H5L_info_t *link, void *datasets)
{
    (void)link;
    hid_t object = H5Oopen(file, path, H5P_DEFAULT);
    bool failed = object < 0;
    if (!failed && H5Iget_type(object) == H5I_DATASET) {
        hsize_t shape[H5S_MAX_RANK];
        uint32_t crc = 0;
        hid_t space = H5Dget_space(object);
        const int rank = H5Sget_simple_extent_dims(space, shape, NULL);
        json_t *axes = json_array();
        for (int axis = 0; axis < rank; axis++)
            json_array_append_new(axes, json_integer((json_int_t)shape[axis]));
        const bool summed = ts_h5_read_scalars(object, "crc32", H5T_NATIVE_UINT32, &crc, 1);
        failed = json_object_set_new(
            datasets, path, json_pack("{soso}", "shape", axes, "crc32", summed ? json_integer(crc) : json_null()));
        ts_h5_close(&space);
    }
    ts_h5_close(&object);
    return failed ? -1 : 0;
}

/* Opens a part, and returns what a manifest says of it. NULL on failure. */
static json_t *describe_part(const char *folder, ts_part part, ts_inputs *inputs, hid_t *file, ts_error *error)
{
    const ts_part_name name = ts_part_name_in(folder, part.index);
    TS_H5_READ_SCOPE(name.text);
    ts_h5_expect(TS_MIB);
    if (ts_h5_open_input(file, inputs, name.text, error))
        return NULL;
    int64_t said[2];
    json_t *datasets = json_object();
    json_t *entry = json_pack("{ssso}", "file", strrchr(name.text, '/') + 1, "datasets", datasets);
    if (!entry || H5Lvisit(*file, H5_INDEX_NAME, H5_ITER_INC, describe_dataset, datasets) != 0)
        ts_h5_explain(error, name.text, "list its datasets");
    else if (!ts_h5_read_scalars(*file, "treeslice_part", H5T_NATIVE_INT64, said, 2) || said[0] != part.index ||
             said[1] != part.count)
        ts_error_set(error, TS_FAILED, "%s: was not written as part %" PRId64 " of %" PRId64, name.text, part.index,
                     part.count);
    else
        return entry;
    json_decref(entry);
    return NULL;
}

static int append_text(const char *bytes, size_t size, void *text)
{
    ts_error unused;
    return ts_buffer_append(text, bytes, (int64_t)size, &unused) ? -1 : 0;
}

ts_status ts_manifest_describe(const char *folder, int64_t count, ts_buffer *text, ts_error *error)
{
    TS_H5_LOCK_SCOPE();
    json_t *manifest = json_pack("{sis[]}", "treeslice_manifest", MANIFEST_FORMAT, "parts");
    ts_error_set(error, TS_FAILED, "out of memory: cannot make the manifest");
    bool failed = !manifest;
    for (int64_t index = 0; index < count && !failed; index++) {
        hid_t file = 0;
        failed = json_array_append_new(json_object_get(manifest, "parts"),
                                       describe_part(folder, (ts_part){index, count}, NULL, &file, error));
        ts_h5_close(&file);
    }
    failed = failed || json_dump_callback(manifest, append_text, text, JSON_INDENT(1)) || append_text("\n", 1, text);
    json_decref(manifest);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status open_listed(ts_parts *parts, ts_inputs *inputs, const json_t *listed, ts_error *error)
{
    if (ts_folder_check_descriptors((int64_t)json_array_size(listed), 1, error))
        return ts_error_at(error, "%s", parts->folder);
    parts->files = ts_allocate((int64_t)json_array_size(listed), sizeof *parts->files, error);
    if (!parts->files)
        return TS_FAILED;
    parts->count = (int64_t)json_array_size(listed);
    for (int64_t index = 0; index < parts->count; index++) {
        json_t *found =
            describe_part(parts->folder, (ts_part){index, parts->count}, inputs, parts->files + index, error);
        if (!found)
            return TS_FAILED;
        const bool same = json_equal(found, json_array_get(listed, (size_t)index));
        json_decref(found);
        if (!same) {
            const ts_part_name name = ts_part_name_in(parts->folder, index);
            return ts_fail(error,
                           "%s: is not the part that " TS_MANIFEST " lists; it was edited, or comes from another run",
                           name.text);
        }
    }
    return TS_OK;
}

ts_status ts_parts_open(ts_parts *parts, ts_inputs *inputs, const char *folder, ts_error *error)
{
    const ts_part_name name = manifest_in(folder);
    parts->folder = folder;
    if (ts_inputs_add(inputs, name.text, error))
        return TS_FAILED;
    json_t *manifest = json_load_file(name.text, 0, NULL);
    const json_t *listed = json_object_get(manifest, "parts");
    const json_int_t format = json_integer_value(json_object_get(manifest, "treeslice_manifest"));
    ts_status status;
    if (format > MANIFEST_FORMAT)
        status = ts_fail(error, "%s: is from a newer treeslice; use that one", name.text);
    else if (format < 1 || json_array_size(listed) == 0 || json_array_size(listed) > TS_MAX_PARTS)
        status = ts_fail(error, "%s: is damaged, or is not a manifest of parts", name.text);
    else
        status = open_listed(parts, inputs, listed, error);
    json_decref(manifest);
    return status;
}

void ts_parts_close(ts_parts *parts)
{
    TS_H5_LOCK_SCOPE();
    for (int64_t index = 0; index < parts->count; index++)
        ts_h5_close(parts->files + index);
    free(parts->files);
    *parts = (ts_parts){0};
}
