/* Levels are spelt with a letter for each axis: d for a dense one, S for the first of a sparse level and s for the
 * level's others. So CSR is "dS", and COO with three sparse axes and a dense one is "Sssd". */
#include "io/tensor/binsparse.h"

#include "io/hdf5/attribute.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef char level_string[TS_MAX_RANK + 1];

/* Of two names for one format, the first is written. */
static const struct {
    const char *name, *levels;
    bool transposed;
} predefined[] = {
    {"DVEC", "d", false}, {"DMATR", "dd", false}, {"DMAT", "dd", false}, {"DMATC", "dd", true},
    {"CVEC", "S", false}, {"CSR", "dS", false},   {"CSC", "dS", true},   {"DCSR", "SS", false},
    {"DCSC", "SS", true}, {"COOR", "Ss", false},  {"COO", "Ss", false},  {"COOC", "Ss", true},
};

void ts_binsparse_index_name(char name[TS_ARRAY_NAME], int level)
{
    snprintf(name, TS_ARRAY_NAME, "indices_%d", level);
}

void ts_binsparse_pointers_name(char name[TS_ARRAY_NAME], int level)
{
    snprintf(name, TS_ARRAY_NAME, "pointers_to_%d", level);
}

bool ts_is_binsparse(const ts_node *node)
{
    return ts_attribute_exists(node, "binsparse");
}

/* Files from 2024 have other names for two keys. */
static json_t *member(const json_t *object, const char *name, const char *old_name)
{
    json_t *found = json_object_get(object, name);
    return found ? found : json_object_get(object, old_name);
}

static const char *text_of(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

static ts_status read_shape(ts_description *description, const json_t *shape, ts_error *error)
{
    if (json_array_size(shape) < 1 || json_array_size(shape) > TS_MAX_RANK)
        return ts_fail(error, "'shape' must be a list of 1..%d lengths", TS_MAX_RANK);
    description->rank = (int)json_array_size(shape);
    for (int axis = 0; axis < description->rank; axis++) {
        const json_t *length = json_array_get(shape, (size_t)axis);
        if (!json_is_integer(length))
            return ts_fail(error, "length %d of 'shape' is not a whole number", axis);
        description->shape[axis] = json_integer_value(length);
    }
    return TS_OK;
}

static ts_status read_levels(level_string levels, const json_t *level, ts_error *error)
{
    for (int axes = 0;; level = json_object_get(level, "level")) {
        const char *kind = text_of(member(level, "level_desc", "level_kind"));
        const bool sparse = strcmp(kind, "sparse") == 0;
        if (strcmp(kind, "element") == 0)
            return TS_OK;
        if (!sparse && strcmp(kind, "dense") != 0)
            return ts_fail(error, "a level is '%.64s', but only dense, sparse and element levels are read", kind);
        if (json_is_true(json_object_get(level, "contiguous")))
            return ts_fail(error, "a level is 'contiguous', which is not read");
        const json_int_t rank = json_integer_value(json_object_get(level, "rank"));
        if (rank < 1 || rank > TS_MAX_RANK - axes)
            return ts_fail(error, "each level needs a 'rank' of at least 1, and together at most %d", TS_MAX_RANK);
        memset(levels + axes, sparse ? 's' : 'd', (size_t)rank);
        levels[axes] = sparse ? 'S' : 'd';
        axes += (int)rank;
    }
}

static ts_status read_transpose(ts_description *description, const json_t *transpose, ts_error *error)
{
    uint64_t seen = 0;
    for (int level = 0; level < description->rank; level++) {
        const json_t *axis = json_array_get(transpose, (size_t)level);
        const json_int_t value = json_is_integer(axis) ? json_integer_value(axis) : -1;
        if (value < 0 || value >= description->rank || seen >> value & 1 ||
            json_array_size(transpose) != (size_t)description->rank)
            return ts_fail(error, "'transpose' does not list each of the %d axes once", description->rank);
        seen |= (uint64_t)1 << value;
        description->order[level] = (int)value;
    }
    return TS_OK;
}

static ts_status read_format(ts_description *description, level_string levels, const json_t *descriptor,
                             ts_error *error)
{
    const char *format = text_of(json_object_get(descriptor, "format"));
    for (int i = 0; i < TS_COUNT(predefined); i++)
        if (strcmp(format, predefined[i].name) == 0) {
            snprintf(levels, sizeof(level_string), "%s", predefined[i].levels);
            description->order[0] = predefined[i].transposed;
            description->order[1] = !predefined[i].transposed;
            return TS_OK;
        }
    const json_t *custom = member(descriptor, "custom", "tensor");
    if (!custom || (*format && strcmp(format, "custom") != 0))
        return ts_fail(error, "format '%.64s' is neither a predefined one nor 'custom' with its levels", format);
    const json_t *transpose = json_object_get(custom, "transpose");
    if (read_levels(levels, json_object_get(custom, "level"), error))
        return TS_FAILED;
    return transpose && !json_is_null(transpose) ? read_transpose(description, transpose, error) : TS_OK;
}

static bool in_order(const int *order, int from, int to)
{
    for (int level = from; level < to; level++)
        if (order[level] != level)
            return false;
    return true;
}

static ts_status refuse_levels(const ts_description *description, const char *levels, ts_error *error)
{
    ts_error_set(error, TS_FAILED, "its levels");
    for (size_t rank; *levels; levels += rank) {
        rank = 1 + strspn(levels + 1, *levels == 'd' ? "d" : "s");
        ts_error_append(error, " %s(%zu),", *levels == 'd' ? "dense" : "sparse", rank);
    }
    return ts_error_append(error,
                           " element%s are not read; the predefined formats are, and so are dense tensors, COO with or "
                           "without dense dimensions, and batched CSR and CSC",
                           in_order(description->order, 0, description->rank) ? "" : ", transposed in this way,");
}

static ts_status place_arrays(ts_description *description, const char *levels, ts_error *error)
{
    const int rank = description->rank;
    const int *order = description->order;
    if ((int)strlen(levels) != rank)
        return ts_fail(error, "its format has %zu axes, but its shape has %d", strlen(levels), rank);
    const int sparse = *levels == 'S' ? 1 + (int)strspn(levels + 1, "s") : 0;
    const bool rest_dense = sparse + (int)strspn(levels + sparse, "d") == rank;
    if (rest_dense && sparse == 0 && (rank == 2 || in_order(order, 0, rank))) {
        description->format = TS_DENSE;
        description->packing.column_major = order[0] != 0;
    } else if ((rest_dense && in_order(order, sparse, rank)) || strcmp(levels, "SS") == 0) {
        description->packing.doubly = !rest_dense;
        description->sparse_dim = rest_dense ? sparse : 2;
        for (int level = 0; level < description->sparse_dim; level++)
            ts_binsparse_index_name(description->index[order[level]], level);
    } else if (strcmp(levels, "dS") == 0 || (strcmp(levels, "ddS") == 0 && order[0] == 0)) {
        description->format = order[rank - 1] == rank - 1 ? TS_CSR : TS_CSC;
        ts_binsparse_index_name(description->index[order[rank - 1]], rank - 1);
    } else {
        return refuse_levels(description, levels, error);
    }
    ts_binsparse_pointers_name(description->pointers, rank - 1);
    snprintf(description->values, TS_ARRAY_NAME, "values");
    return TS_OK;
}

/* The datasets say what their elements are; the descriptor adds what those stand for. */
static ts_status read_types(ts_description *description, json_t *types, ts_error *error)
{
    const char *values = text_of(json_object_get(types, "values"));
    description->packing.iso = strncmp(values, "iso[", 4) == 0;
    const char *scalar = values + (description->packing.iso ? 4 : 0);
    if (strncmp(scalar, "complex[", 8) == 0)
        description->value_kind = TS_COMPLEX;
    else if (strncmp(scalar, "bint8", 5) == 0)
        description->value_kind = TS_BOOL;
    else if (strchr(scalar, '[') || !*scalar)
        return ts_fail(error, "'data_types' gives the values the type '%.64s', which is not read", values);
    return TS_OK;
}

static ts_status read_descriptor(ts_description *description, const json_t *descriptor, ts_error *error)
{
    const char *version = text_of(json_object_get(descriptor, "version"));
    const json_t *structure = json_object_get(descriptor, "structure");
    const json_t *fill = json_object_get(descriptor, "fill");
    const json_t *stored = json_object_get(descriptor, "number_of_stored_values");
    if (strcmp(version, "0.1") != 0 && strncmp(version, "0.1.", 4) != 0)
        return ts_fail(error, "its version is '%.64s', but only 0.1 is read", version);
    if (structure && !json_is_null(structure) && strcmp(text_of(structure), "general") != 0)
        return ts_fail(error, "its structure is '%.64s', so only one triangle is stored; write the whole matrix",
                       text_of(structure));
    if (fill && !json_is_null(fill) && !json_is_boolean(fill))
        return ts_fail(error, "'fill' must be true or false; the value belongs in the dataset 'fill_value'");
    if (json_is_true(fill))
        snprintf(description->fill, TS_ARRAY_NAME, "fill_value");
    description->stored_values = json_is_integer(stored) ? json_integer_value(stored) : -1;
    description->flat = true;
    description->coalesced = 1;
    level_string levels = "";
    if (read_shape(description, json_object_get(descriptor, "shape"), error) ||
        read_format(description, levels, descriptor, error) || place_arrays(description, levels, error))
        return TS_FAILED;
    return read_types(description, json_object_get(descriptor, "data_types"), error);
}

ts_status ts_binsparse_describe(ts_description *description, const ts_node *node, ts_error *error)
{
    ts_buffer text = {0};
    if (ts_attribute_text(node, "binsparse", &text, error)) {
        ts_buffer_free(&text);
        return TS_FAILED;
    }
    json_error_t parse_error;
    json_t *root = json_loads(text.data, 0, &parse_error);
    const json_t *wrapped = json_object_get(root, "binsparse");
    const bool failed = root ? read_descriptor(description, wrapped ? wrapped : root, error) != TS_OK
                             : ts_fail(error, "it is not JSON: %s", parse_error.text) != TS_OK;
    json_decref(root);
    ts_buffer_free(&text);
    return failed ? ts_error_at(error, "%s: attribute 'binsparse'", node->name) : TS_OK;
}

static void encode_levels(level_string levels, const ts_tensor_spec *spec)
{
    memset(levels, 'd', (size_t)spec->rank);
    if (spec->format == TS_COO) {
        memset(levels, 's', (size_t)spec->sparse_dim);
        levels[0] = 'S';
    } else if (spec->format != TS_DENSE) {
        levels[spec->rank - 1] = 'S';
    }
}

/* Jansson's constructors take NULL for a part and return NULL, so one check at the end finds any failure. */
static json_t *nest_levels(const char *levels)
{
    json_t *level = json_pack("{ss}", "level_desc", "element");
    for (int end = (int)strlen(levels), start; end > 0; end = start) {
        const bool dense = levels[end - 1] == 'd';
        for (start = end - 1; dense ? start > 0 && levels[start - 1] == 'd' : levels[start] != 'S';)
            start--;
        level = json_pack("{ss si so}", "level_desc", dense ? "dense" : "sparse", "rank", end - start, "level", level);
    }
    return level;
}

static bool add_format(json_t *descriptor, const ts_tensor_spec *spec)
{
    const bool transposed = spec->format != TS_DENSE && !in_order(spec->order, 0, spec->rank);
    level_string levels = "";
    encode_levels(levels, spec);
    for (int i = 0; i < TS_COUNT(predefined); i++)
        if (strcmp(levels, predefined[i].levels) == 0 && transposed == predefined[i].transposed)
            return json_object_set_new(descriptor, "format", json_string(predefined[i].name)) == 0;
    json_t *transpose = transposed ? json_array() : NULL;
    int failures = 0;
    for (int level = 0; transposed && level < spec->rank; level++)
        failures |= json_array_append_new(transpose, json_integer(spec->order[level]));
    json_t *custom = json_pack("{so so*}", "level", nest_levels(levels), "transpose", transpose);
    failures |= json_object_set_new(descriptor, "custom", custom);
    return (failures | json_object_set_new(descriptor, "format", json_string("custom"))) == 0;
}

static bool add_type(json_t *types, const char *array, ts_type type)
{
    json_t *name = type.kind == TS_COMPLEX ? json_sprintf("complex[float%d]", 4 * type.width)
                                           : json_string(type.kind == TS_BOOL ? "bint8" : ts_type_name(type));
    return json_object_set_new(types, array, name) == 0;
}

static bool add_types(json_t *types, const ts_tensor_spec *spec, bool has_fill)
{
    const bool compressed = ts_is_compressed(spec);
    const int end = compressed ? spec->rank : spec->sparse_dim;
    char name[TS_ARRAY_NAME];
    ts_binsparse_pointers_name(name, spec->rank - 1);
    bool added = !compressed || add_type(types, name, spec->pointer_type);
    for (int level = compressed ? end - 1 : 0; level < end && added; level++) {
        ts_binsparse_index_name(name, level);
        added = add_type(types, name, spec->index_type[spec->order[level]]);
    }
    return added && add_type(types, "values", spec->value_type) &&
           (!has_fill || add_type(types, "fill_value", spec->value_type));
}

ts_status ts_binsparse_declare_descriptor(ts_output *output, const ts_tensor_spec *spec, int64_t scalars, bool has_fill,
                                          ts_error *error)
{
    json_t *root = json_pack("{s{ss s[] sI s{}}}", "binsparse", "version", "0.1.0", "shape", "number_of_stored_values",
                             (json_int_t)scalars, "data_types");
    json_t *descriptor = json_object_get(root, "binsparse");
    bool made = add_format(descriptor, spec) && add_types(json_object_get(descriptor, "data_types"), spec, has_fill) &&
                (!has_fill || json_object_set_new(descriptor, "fill", json_true()) == 0);
    for (int axis = 0; axis < spec->rank && made; axis++)
        made = json_array_append_new(json_object_get(descriptor, "shape"), json_integer(spec->shape[axis])) == 0;
    char *text = made ? json_dumps(root, 0) : NULL;
    json_decref(root);
    if (!text)
        return ts_fail(error, "out of memory: cannot make the Binsparse descriptor");
    ts_output_text(output, "", "binsparse", text);
    free(text);
    return TS_OK;
}
