#include "io/tensor/matrix_market.h"

#include "io/array/scratch_array.h"
#include "io/tensor/entry_lines.h"
#include "io/tensor/triangle.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <zlib.h>

#define BANNER "%MatrixMarket" /* some writers leave out the first of its two signs */

static const char *find_banner(const char *text, int64_t size)
{
    const char *end = text + size;
    while (text < end && ts_is_among(*text, " \t\r\n"))
        text++;
    text += end - text > 1 && text[0] == '%' && text[1] == '%';
    return end - text >= (int)strlen(BANNER) && strncasecmp(text, BANNER, strlen(BANNER)) == 0 ? text + 1 : NULL;
}

bool ts_is_matrix_market(const ts_node *node)
{
    if (ts_node_is_hdf5(node))
        return false;
    if (ts_has_extension(node->name, ".mtx") || fnmatch("*.mtx.gz", node->name, FNM_CASEFOLD) == 0)
        return true;
    struct stat found;
    gzFile file = stat(node->name, &found) == 0 && S_ISREG(found.st_mode) ? gzopen(node->name, "rbe") : NULL;
    if (!file)
        return false;
    char start[64] = "";
    gzread(file, start, sizeof start);
    gzclose(file);
    const char *text = ts_skip_mark(start);
    return find_banner(text, start + sizeof start - text) != NULL;
}

typedef struct {
    bool coordinate;
    ts_type value_type; /* of width 0 for a pattern */
    ts_symmetry symmetry;
    int64_t entries; /* lines that must follow */
    int64_t lines;   /* before those */
} header;

/* Finds a word of the banner among `choices`, which commas separate. */
static ts_status choose(ts_field word, const char *choices, int *chosen, ts_error *error)
{
    *chosen = 0;
    for (const char *at = choices; *at; ++*chosen) {
        const int length = (int)strcspn(at, ",");
        if (ts_field_equals(word, (ts_field){at, length, TS_BARE}))
            return TS_OK;
        at += length + (int)strspn(at + length, ", ");
    }
    return ts_fail(error, "its banner has '%.*s' where one of these is needed: %s", TS_SHOW_FIELD(word), choices);
}

static ts_status parse_banner(header *self, const ts_field word[5], ts_error *error)
{
    const ts_type types[] = {TS_FLOAT64, TS_FLOAT64, TS_INT64, TS_INT64, {TS_COMPLEX, 16, false}, {0}};
    int object, format, field, symmetry;
    if (choose(word[1], "matrix", &object, error) || choose(word[2], "array, coordinate", &format, error) ||
        choose(word[3], "real, double, integer, unsigned-integer, complex, pattern", &field, error) ||
        choose(word[4], "general, symmetric, skew-symmetric, hermitian", &symmetry, error))
        return TS_FAILED;
    *self = (header){format == 1, types[field], (ts_symmetry)symmetry};
    if (self->value_type.width == 0 && (!self->coordinate || self->symmetry == TS_SKEW_SYMMETRIC))
        return ts_fail(error, "a pattern has no values, so it can be neither an array nor skew-symmetric");
    return TS_OK;
}

static ts_status parse_sizes(header *self, const ts_field *field, int count, int64_t shape[2], ts_error *error)
{
    int64_t *const sizes[] = {shape, shape + 1, &self->entries};
    bool valid = count == 2 + self->coordinate;
    for (int i = 0; i < count && i < TS_COUNT(sizes) && valid; i++)
        valid = ts_field_whole(field[i], sizes[i]) && *sizes[i] >= 0;
    if (!valid)
        return ts_fail(error, "line %" PRId64 ": must give the numbers of rows%s, between blanks", self->lines + 1,
                       self->coordinate ? ", columns and entries" : " and columns");
    if (self->symmetry != TS_GENERAL && shape[0] != shape[1])
        return ts_fail(error, "its banner declares a symmetry, but it is not square");
    if (!self->coordinate)
        self->entries =
            self->symmetry == TS_GENERAL ? ts_size_product(shape, 2) : ts_triangle_size(shape[0], self->symmetry);
    return TS_OK;
}

static ts_status read_header(header *self, ts_source *source, int64_t shape[2], ts_error *error)
{
    const char *at = find_banner(source->head, source->head_end - source->head);
    ts_field field[5] = {{0}};
    int64_t lines = 0;
    if (!at || ts_entry_lines_peek(source, &at, &lines, field, TS_COUNT(field)) != TS_COUNT(field))
        return ts_fail(error, "does not start with a banner like '%%%%MatrixMarket matrix coordinate real general'");
    if (parse_banner(self, field, error))
        return TS_FAILED;
    at = source->head; /* the banner is a comment too */
    const int count = ts_entry_lines_peek(source, &at, &self->lines, field, TS_COUNT(field));
    if (count == 0 && !source->head_is_all)
        return ts_fail(error, "its comments are longer than the limit of 1 MiB");
    if (parse_sizes(self, field, count, shape, error))
        return TS_FAILED;
    self->lines++;
    ts_source_skip_to(source, at);
    return TS_OK;
}

static ts_status describe_pattern(ts_description *description, const ts_node *node, ts_error *error)
{
    ts_array *values = description->opened.values;
    description->packing.iso = true;
    if (ts_scratch_array_create(values, node->inputs, node->name, TS_FLOAT64, error))
        return TS_FAILED;
    ts_scratch_array_reshape(values, 1, &(int64_t){1});
    return ts_scratch_array_write(values, (ts_span){0, 1}, &(double){1}, error);
}

static ts_status read_matrix(ts_description *description, const ts_node *node, ts_source *source, ts_error *error)
{
    header found = {0};
    if (read_header(&found, source, description->shape, error))
        return ts_error_at(error, "%s", node->name);
    ts_entry_lines entries = {.axes = found.coordinate ? 2 : 0,
                              .shape = description->shape,
                              .value_type = found.value_type,
                              .lines = found.lines,
                              .index = description->opened.index,
                              .values = description->opened.values};
    if (ts_entry_lines_read(&entries, source, node->inputs, error))
        return TS_FAILED;
    if (entries.count != found.entries)
        return ts_fail(error, "%s: has %" PRId64 " entries, but line %" PRId64 " calls for %" PRId64 "%s", node->name,
                       entries.count, found.lines, found.entries,
                       entries.count < found.entries ? "; it may be cut short" : "");
    description->rank = 2;
    if (!found.coordinate) {
        description->format = TS_DENSE;
        description->packing.column_major = found.symmetry == TS_GENERAL;
        return found.symmetry == TS_GENERAL
                   ? TS_OK
                   : ts_triangle_fill_dense(entries.values, description->shape[0], found.symmetry, error);
    }
    description->sparse_dim = 2;
    if (found.symmetry != TS_GENERAL && ts_triangle_mirror(entries.index, entries.values, found.symmetry, error))
        return TS_FAILED;
    return found.value_type.width > 0 ? TS_OK : describe_pattern(description, node, error);
}

ts_status ts_matrix_market_describe(ts_description *description, const ts_node *node, ts_error *error)
{
    ts_source source = {0};
    const bool failed =
        ts_source_open(&source, node->inputs, node->name, error) || read_matrix(description, node, &source, error);
    ts_source_close(&source);
    return failed ? TS_FAILED : TS_OK;
}
