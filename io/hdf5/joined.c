#include "io/hdf5/joined.h"

#include "core/base/crc32.h"
#include "io/hdf5/text_crc.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define JOINED_FROM "treeslice_joined_from" /* the join and the number of parts */

/* One group or dataset in every part, and in the joined file. */
typedef struct {
    const ts_parts *parts;
    hid_t file;
    const char *path;
    hid_t *objects;
    hid_t joined;
    ts_error *error;
} joiner;

const char *ts_join_name(ts_join join)
{
    static const char *const names[TS_JOINS] = {"same", "rows", "columns", "offsets"};
    return names[join];
}

bool ts_joined_dataset(int64_t dataset, ts_join *join, int64_t *parts)
{
    TS_H5_LOCK_SCOPE();
    int64_t said[2];
    if (!ts_h5_read_scalars(dataset, JOINED_FROM, H5T_NATIVE_INT64, said, 2) || said[0] < 0 || said[0] >= TS_JOINS ||
        said[1] < 1 || said[1] > TS_MAX_PARTS)
        return false;
    *join = (ts_join)said[0];
    *parts = said[1];
    return true;
}

static ts_status refuse(const joiner *self, int64_t part, const char *what)
{
    const ts_part_name name = ts_part_name_in(self->parts->folder, part);
    return ts_fail(self->error, "%s:/%s: its %s does not fit the first part's, so the parts are not of one run",
                   name.text, self->path, what);
}

/* An attribute's values; strings of variable length are one after another, each with its NUL. Starts zeroed. */
typedef struct {
    hid_t type, space;
    bool strings;
    ts_buffer bytes;
} attribute;

static void attribute_free(attribute *value)
{
    ts_h5_close(&value->type);
    ts_h5_close(&value->space);
    ts_buffer_free(&value->bytes);
}

static bool pack_strings(ts_buffer *pointers, ts_buffer *text, ts_error *error)
{
    bool failed = false;
    for (char **next = pointers->data; (char *)next < (char *)pointers->data + pointers->size; H5free_memory(*next++))
        failed = failed || ts_buffer_append(text, *next ? *next : "", *next ? (int64_t)strlen(*next) + 1 : 1, error);
    return !failed;
}

static bool point_at_strings(const ts_buffer *text, ts_buffer *pointers, ts_error *error)
{
    pointers->size = 0;
    for (const char *next = text->data; next && next < (const char *)text->data + text->size; next += strlen(next) + 1)
        if (ts_buffer_append(pointers, (const void *)&next, sizeof next, error))
            return false;
    return true;
}

static bool attribute_read(attribute *value, hid_t object, const char *name, ts_error *error)
{
    hid_t stored = H5Aopen(object, name, H5P_DEFAULT);
    ts_buffer raw = {0};
    value->type = H5Aget_type(stored);
    value->space = H5Aget_space(stored);
    value->strings = H5Tis_variable_str(value->type) > 0;
    const int64_t count = H5Sget_simple_extent_npoints(value->space);
    bool read = count >= 0 && (value->strings || !ts_h5_is_variable(value->type)) &&
                ts_buffer_resize(&raw, count, (int64_t)H5Tget_size(value->type), error) == TS_OK &&
                (count == 0 || H5Aread(stored, value->type, raw.data) >= 0);
    if (read && value->strings)
        read = pack_strings(&raw, &value->bytes, error);
    else
        ts_buffer_swap(&raw, &value->bytes);
    ts_buffer_free(&raw);
    ts_h5_close(&stored);
    return read;
}

static bool attribute_write(const attribute *value, hid_t object, const char *name, ts_error *error)
{
    ts_buffer pointers = {0};
    hid_t made = H5Acreate2(object, name, value->type, value->space, H5P_DEFAULT, H5P_DEFAULT);
    const bool written = made >= 0 && (!value->strings || point_at_strings(&value->bytes, &pointers, error)) &&
                         (value->bytes.size == 0 ||
                          H5Awrite(made, value->type, value->strings ? pointers.data : value->bytes.data) >= 0);
    ts_h5_close(&made);
    ts_buffer_free(&pointers);
    return written;
}

static bool write_integers(hid_t object, const char *name, int64_t *values, int count, ts_error *error)
{
    attribute value = {H5Tcopy(H5T_NATIVE_INT64), H5Screate_simple(1, &(hsize_t){(hsize_t)count}, NULL)};
    const bool written = ts_buffer_append(&value.bytes, values, count * (int64_t)sizeof *values, error) == TS_OK &&
                         attribute_write(&value, object, name, error);
    attribute_free(&value);
    return written;
}

static bool same_bytes(const ts_buffer *a, const ts_buffer *b)
{
    return a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, (size_t)a->size) == 0);
}

/* A tensor's parts are stacked on `axis` or, if that is -1, each has the whole shape and some of the entries. */
static bool add_shape(attribute *all, attribute *next, int64_t axis)
{
    if (axis < 0 || (axis + 1) * (int64_t)sizeof(int64_t) > all->bytes.size || next->bytes.size != all->bytes.size)
        return same_bytes(&all->bytes, &next->bytes);
    int64_t *shape = all->bytes.data;
    int64_t *added = next->bytes.data;
    shape[axis] = added[axis] = ts_size_add(shape[axis], added[axis]);
    return same_bytes(&all->bytes, &next->bytes);
}

/* The entries are in order if each part found its own so, beginning with the last of the part before. */
static bool add_coalesced(attribute *all, const attribute *next)
{
    if (all->bytes.size != 1 || next->bytes.size != 1)
        return false;
    *(uint8_t *)all->bytes.data &= *(const uint8_t *)next->bytes.data;
    return true;
}

static bool add_integers(json_t *all, json_t *next)
{
    const int64_t sum = ts_size_add(json_integer_value(all), json_integer_value(next));
    return json_integer_set(all, sum) == 0 && json_integer_set(next, sum) == 0;
}

/* The types that a descriptor names are the first part's, and only the datasets' own widths count in reading. */
static bool add_binsparse(attribute *all, const attribute *next, int64_t axis, ts_error *error)
{
    static const char count[] = "number_of_stored_values";
    json_t *roots[] = {json_loadb(all->bytes.data, (size_t)all->bytes.size, JSON_DISABLE_EOF_CHECK, NULL),
                       json_loadb(next->bytes.data, (size_t)next->bytes.size, JSON_DISABLE_EOF_CHECK, NULL)};
    json_t *whole = json_object_get(roots[0], "binsparse");
    json_t *added = json_object_get(roots[1], "binsparse");
    bool fits = add_integers(json_object_get(whole, count), json_object_get(added, count)) &&
                (axis < 0 || add_integers(json_array_get(json_object_get(whole, "shape"), (size_t)axis),
                                          json_array_get(json_object_get(added, "shape"), (size_t)axis))) &&
                json_object_set(added, "data_types", json_object_get(whole, "data_types")) == 0 &&
                json_equal(whole, added);
    char *text = fits ? json_dumps(roots[0], 0) : NULL;
    all->bytes.size = 0;
    fits = text && ts_buffer_append(&all->bytes, text, (int64_t)strlen(text) + 1, error) == TS_OK;
    free(text);
    json_decref(roots[0]);
    json_decref(roots[1]);
    return fits;
}

/* What tells of one part, or of the run that wrote it, which may have been a resumed one. */
static bool is_local_to_part(const char *name)
{
    static const char *const names[] = {"crc32", "treeslice_text_crc32", "treeslice_join", "treeslice_part",
                                        "treeslice_part_axis"};
    for (int i = 0; i < TS_COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static herr_t join_attribute(hid_t first, const char *name, const H5A_info_t *info, void *context)
{
    (void)info;
    const joiner *self = context;
    if (is_local_to_part(name))
        return 0;
    int64_t axis = -1;
    ts_h5_read_scalars(first, "treeslice_part_axis", H5T_NATIVE_INT64, &axis, 1);
    attribute all = {0};
    int64_t part = 0;
    bool fits = attribute_read(&all, first, name, self->error);
    while (fits && strcmp(name, "treeslice_command") != 0 && part + 1 < self->parts->count) {
        attribute next = {0};
        fits = attribute_read(&next, self->objects[++part], name, self->error) &&
               (strcmp(name, "shape") == 0       ? add_shape(&all, &next, axis)
                : strcmp(name, "coalesced") == 0 ? add_coalesced(&all, &next)
                : strcmp(name, "binsparse") == 0 ? add_binsparse(&all, &next, axis, self->error)
                                                 : same_bytes(&all.bytes, &next.bytes));
        attribute_free(&next);
    }
    fits = fits && attribute_write(&all, self->joined, name, self->error);
    attribute_free(&all);
    char what[TS_MAX_NAME];
    snprintf(what, sizeof what, "attribute %s", name);
    return !fits && refuse(self, part, what);
}

static ts_join join_of(hid_t dataset, ts_error *error)
{
    attribute value = {0};
    ts_join found = TS_JOIN_SAME;
    if (attribute_read(&value, dataset, "treeslice_join", error) && value.strings && value.bytes.size > 0)
        for (ts_join join = 0; join < TS_JOINS; join++)
            found = strcmp(value.bytes.data, ts_join_name(join)) == 0 ? join : found;
    attribute_free(&value);
    return found;
}

typedef struct {
    ts_join join;
    hid_t type;
    int rank;
    hsize_t shape[H5S_MAX_RANK];
    uint32_t crc;
    int64_t last; /* of offsets */
} dataset_facts;

static bool read_facts(dataset_facts *facts, hid_t dataset, ts_error *error)
{
    hid_t space = H5Dget_space(dataset);
    *facts = (dataset_facts){join_of(dataset, error), H5Dget_type(dataset)};
    facts->rank = H5Sget_simple_extent_dims(space, facts->shape, NULL);
    ts_h5_close(&space);
    ts_h5_read_scalars(dataset, "crc32", H5T_NATIVE_UINT32, &facts->crc, 1);
    if (facts->join != TS_JOIN_OFFSETS)
        return facts->rank >= (facts->join == TS_JOIN_SAME ? 0 : facts->join == TS_JOIN_ROWS ? 1 : 2);
    return facts->rank == 1 && facts->shape[0] > 0 &&
           ts_h5_read(dataset, H5T_NATIVE_INT64, (ts_span){(int64_t)facts->shape[0] - 1, 1}, &facts->last, "", error) ==
               TS_OK;
}

/* A part's integers may be narrower than another's, or than the whole needs. */
static bool add_facts(dataset_facts *all, dataset_facts *next)
{
    const int axis = all->join == TS_JOIN_COLUMNS;
    if (all->join != TS_JOIN_SAME) {
        all->shape[axis] = next->shape[axis] = all->shape[axis] + next->shape[axis] - (all->join == TS_JOIN_OFFSETS);
        all->last = ts_size_add(all->last, next->last);
        next->crc = all->crc;
    }
    const ts_type type = ts_h5_describe(all->type);
    bool fits = H5Tequal(all->type, next->type) > 0;
    if (ts_type_is_integer(type) && ts_type_is_integer(ts_h5_describe(next->type)) &&
        (!fits || !ts_type_equal(ts_type_holding(type, all->last), type))) {
        ts_h5_close(&all->type);
        all->type = ts_h5_type(TS_INT64);
        fits = true;
    }
    return fits && all->join == next->join && all->rank == next->rank && all->crc == next->crc &&
           memcmp(all->shape, next->shape, sizeof all->shape) == 0;
}

static ts_status copy_strings(const joiner *self, int64_t part, hid_t type, int64_t *done)
{
    const ts_part_name name = ts_part_name_in(self->parts->folder, part);
    hid_t space = H5Dget_space(self->objects[part]);
    const ts_span all = {0, H5Sget_simple_extent_npoints(space)};
    ts_h5_close(&space);
    ts_buffer pointers = {0};
    ts_buffer text = {0};
    uint32_t crc = 0;
    ts_h5_read_scalars(self->objects[part], "crc32", H5T_NATIVE_UINT32, &crc, 1);
    ts_h5_expect(all.count * TS_LINE);
    bool failed = ts_buffer_resize(&pointers, all.count, sizeof(char *), self->error) ||
                  ts_h5_read(self->objects[part], type, all, pointers.data, name.text, self->error) ||
                  !pack_strings(&pointers, &text, self->error);
    if (!failed && ts_crc32(0, text.data, text.size) != crc)
        failed = ts_fail(self->error, "%s:/%s: is damaged: its CRC-32 is not the recorded one", name.text, self->path);
    failed = failed || !point_at_strings(&text, &pointers, self->error) ||
             ts_h5_write(self->joined, type, (ts_span){*done, all.count}, pointers.data, name.text, self->error);
    *done += all.count;
    ts_buffer_free(&pointers);
    ts_buffer_free(&text);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status create_dataset(joiner *self, const dataset_facts *all)
{
    hid_t space = H5Screate_simple(all->rank, all->shape, NULL);
    self->joined = H5Dcreate2(self->file, self->path, all->type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    ts_status status = self->joined < 0 ? ts_h5_fail(self->error, self->parts->folder, "join its parts") : TS_OK;
    ts_h5_close(&space);
    const int64_t parts = all->join == TS_JOIN_SAME ? 1 : self->parts->count;
    if (status == TS_OK && H5Tis_variable_str(all->type) <= 0)
        return write_integers(self->joined, JOINED_FROM, (int64_t[]){all->join, parts}, 2, self->error)
                   ? TS_OK
                   : ts_h5_fail(self->error, self->parts->folder, "join its parts");
    for (int64_t part = 0, done = 0; part < parts && status == TS_OK; part++)
        status = copy_strings(self, part, all->type, &done);
    return status;
}

static ts_status join_dataset(joiner *self)
{
    dataset_facts all;
    int64_t part = 0;
    bool fits = read_facts(&all, self->objects[0], self->error);
    while (fits && part + 1 < self->parts->count) {
        dataset_facts next;
        fits = read_facts(&next, self->objects[++part], self->error) && add_facts(&all, &next);
        ts_h5_close(&next.type);
    }
    const ts_status status = fits ? create_dataset(self, &all) : refuse(self, part, "shape, type or checksum");
    ts_h5_close(&all.type);
    return status;
}

static herr_t join_object(hid_t first, const char *path, const H5L_info_t *link, void *context)
{
    (void)first, (void)link;
    joiner *self = context;
    self->path = path;
    ts_h5_expect(self->parts->count * TS_MIB);
    ts_status status = TS_OK;
    for (int64_t part = 0; part < self->parts->count && status == TS_OK; part++) {
        self->objects[part] = H5Oopen(self->parts->files[part], *path ? path : "/", H5P_DEFAULT);
        if (self->objects[part] < 0 || H5Iget_type(self->objects[part]) != H5Iget_type(self->objects[0]))
            status = refuse(self, part, "layout");
    }
    if (status == TS_OK) { /* the other parts' strings are compared with these */
        char name[TS_MAX_NAME + sizeof(ts_part_name)];
        const ts_part_name file = ts_part_name_in(self->parts->folder, 0);
        snprintf(name, sizeof name, "%s:/%s", file.text, path);
        status = ts_text_crc_check(self->objects[0], name, (int)strlen(file.text) + 1, self->error);
    }
    if (status == TS_OK && H5Iget_type(self->objects[0]) == H5I_DATASET)
        status = join_dataset(self);
    else if (status == TS_OK)
        self->joined = *path ? H5Gcreate2(self->file, path, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)
                             : H5Oopen(self->file, "/", H5P_DEFAULT);
    const herr_t result =
        status ? 1 : H5Aiterate2(self->objects[0], H5_INDEX_NAME, H5_ITER_NATIVE, NULL, join_attribute, self);
    ts_h5_close(&self->joined);
    for (int64_t part = 0; part < self->parts->count; part++)
        ts_h5_close(self->objects + part);
    return result;
}

static ts_status join_parts(hid_t *file, const ts_parts *parts, ts_error *error)
{
    const ts_unique_name name = ts_unique_name_beside(""); /* HDF5 tells files in memory apart by their names */
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, TS_MIB, false);
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    *file = H5Fcreate(name.text, H5F_ACC_EXCL, H5P_DEFAULT, access);
    ts_h5_close(&access);
    joiner self = {parts, *file, .objects = ts_allocate(parts->count, sizeof(hid_t), error), .error = error};
    herr_t result = self.objects ? join_object(0, "", NULL, &self) : 1;
    if (result == 0)
        result = H5Lvisit(parts->files[0], H5_INDEX_NAME, H5_ITER_INC, join_object, &self);
    free(self.objects);
    return result < 0 ? ts_h5_fail(error, parts->folder, "join its parts") : result > 0 ? TS_FAILED : TS_OK;
}

ts_status ts_joined_open(int64_t *file, ts_inputs *inputs, const char *folder, ts_error *error)
{
    TS_H5_READ_SCOPE(folder);
    ts_parts parts = {0};
    const bool failed = ts_parts_open(&parts, inputs, folder, error) || join_parts(file, &parts, error);
    ts_parts_close(&parts);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_joined_check(const char *folder, ts_error *error)
{
    TS_H5_LOCK_SCOPE();
    hid_t file = 0;
    const ts_status status = ts_joined_open(&file, NULL, folder, error);
    ts_h5_close(&file);
    return status;
}
