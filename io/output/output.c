#include "io/output/output.h"

#include "io/hdf5/find.h"
#include "io/hdf5/node.h"
#include "io/output/declared.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* HDF5 writes at full speed from about 1 MiB a chunk. Compressed chunks are smaller, because the root alone compresses
 * those that straddle batches; deflate's window is 32 KiB, so they lose little. */
#define PLAIN_CHUNK TS_MIB
#define COMPRESSED_CHUNK (64 * TS_KIB)
#define LARGEST_WHOLE_ROW (16 * TS_MIB)
enum { LEAST_CHUNKS = 32, MOST_COLUMNS = 1 << 14 };

ts_output *ts_output_add_file(ts_output *output, const char *name)
{
    ts_output *added = output->all->failure.status ? NULL : ts_outputs_add(output->all, name, &output->all->failure);
    return added ? added : output;
}

void ts_output_compress(ts_output *output)
{
    output->compress = true;
}

static void join_path(ts_output *output, const char *path, char joined[TS_MAX_NAME])
{
    const char *joint = *path && output->path[1] ? "/" : "";
    if (snprintf(joined, TS_MAX_NAME, "%s%s%s", output->path, joint, path) >= TS_MAX_NAME)
        ts_error_set(&output->all->failure, TS_FAILED, "%s: a path in it is longer than %d bytes", output->file,
                     TS_MAX_NAME);
}

static int streamed_axis(const ts_dataset *dataset)
{
    return dataset->striped ? 1 : 0;
}

/* Every chunk is one run of a column's elements: whole rows, or an even part of a row that is too large. */
static void choose_chunk(ts_declared_dataset *dataset, int64_t target)
{
    const ts_dataset *spec = &dataset->spec;
    int64_t bytes = spec->type.width;
    bool full = false;
    for (int axis = spec->rank - 1; axis >= 0; axis--) {
        int64_t length = spec->shape[axis];
        if (full || axis < streamed_axis(spec)) {
            length = 1;
        } else if (axis == streamed_axis(spec)) {
            length = ts_clamp(target / bytes, 1, length);
        } else if (ts_size_multiply(length, bytes) > LARGEST_WHOLE_ROW) {
            full = true;
            for (length = ts_max(1, PLAIN_CHUNK / bytes); length > 1 && spec->shape[axis] % length != 0;)
                length--;
        }
        dataset->chunk[axis] = length;
        bytes *= length;
    }
    dataset->chunk_count = bytes / spec->type.width;
}

/* The last chunk takes its full size in the file, which in a small output would outweigh the data. */
static int64_t plain_chunk(const ts_declared_dataset *dataset)
{
    return ts_clamp(ts_declared_bytes(dataset) / LEAST_CHUNKS, COMPRESSED_CHUNK, PLAIN_CHUNK);
}

static void declare(ts_output *output, const ts_dataset *spec, ts_declared_dataset *dataset)
{
    dataset->spec = *spec;
    dataset->spec.path = NULL;
    if (spec->computed.width == 0)
        dataset->spec.computed = spec->type;
    join_path(output, spec->path, dataset->path);
    if (!spec->bounded && ts_declared_bytes(dataset) == INT64_MAX)
        ts_error_set(&output->all->failure, TS_FAILED, "%s:%s: would take more than 2^63 bytes", output->file,
                     dataset->path);
    else if (spec->rank > 0 && ts_declared_bytes(dataset) > 0 && (spec->bounded || output->compress))
        choose_chunk(dataset, output->compress ? COMPRESSED_CHUNK : plain_chunk(dataset));
    dataset->encoding =
        (ts_column){dataset->spec.computed, spec->type, output->compress ? dataset->chunk_count * spec->type.width : 0};
    if (output->all->failure.status == TS_OK)
        ts_buffer_append(&output->datasets, dataset, sizeof *dataset, &output->all->failure);
}

int ts_output_stream(ts_output *output, const ts_dataset *dataset)
{
    ts_outputs *all = output->all;
    const int64_t columns = dataset->striped ? dataset->shape[0] : 1;
    if (columns > MOST_COLUMNS - ts_outputs_columns(all)) {
        ts_error_set(&all->failure, TS_FAILED, "%s: needs more than the limit of %d arrays", output->file,
                     MOST_COLUMNS);
        return 0;
    }
    ts_declared_dataset streamed = {.source = TS_STREAMED, .column = ts_outputs_columns(all), .columns = (int)columns};
    declare(output, dataset, &streamed);
    for (int stripe = 0; stripe < streamed.columns && all->failure.status == TS_OK; stripe++)
        ts_buffer_append(&all->columns, &streamed.encoding, sizeof streamed.encoding, &all->failure);
    return streamed.column;
}

void ts_output_array(ts_output *output, const ts_dataset *dataset, const void *data)
{
    ts_dataset whole = *dataset;
    whole.bounded = whole.striped = false;
    whole.computed = whole.type;
    declare(output, &whole, &(ts_declared_dataset){.source = TS_IN_MEMORY, .data = data});
}

void ts_output_vector(ts_output *output, const char *path, ts_type type, int64_t count, const void *data)
{
    ts_output_array(output, &(ts_dataset){.path = path, .type = type, .rank = 1, .shape = {count}}, data);
}

void ts_output_strings(ts_output *output, const char *path, int64_t count, ts_string_source *next, void *context)
{
    declare(output, &(ts_dataset){.path = path, .rank = 1, .shape = {count}},
            &(ts_declared_dataset){.source = TS_STRINGS, .next = next, .context = context});
}

void ts_output_complete_with(ts_output *output, ts_output_completion *complete, void *context)
{
    output->all->complete = complete;
    output->all->context = context;
}

/* Returns the buffer for the attribute's values, or NULL after a failure. */
static ts_buffer *add_attribute(ts_output *output, const char *path, const char *name, ts_type type, int count)
{
    ts_declared_attribute attribute = {.type = type, .count = count};
    join_path(output, path, attribute.path);
    snprintf(attribute.name, sizeof attribute.name, "%s", name);
    ts_buffer *list = &output->attributes;
    if (output->all->failure.status != TS_OK ||
        ts_buffer_append(list, &attribute, sizeof attribute, &output->all->failure))
        return NULL;
    return &((ts_declared_attribute *)((char *)list->data + list->size) - 1)->values;
}

static void add_numbers(ts_output *output, const char *path, const char *name, ts_type type, const void *numbers,
                        int count)
{
    ts_buffer *values = add_attribute(output, path, name, type, count);
    if (values)
        ts_buffer_append(values, numbers, (int64_t)type.width * (count < 0 ? 1 : count), &output->all->failure);
}

static void add_texts(ts_output *output, const char *path, const char *name, const char *const *texts, int count)
{
    ts_buffer *values = add_attribute(output, path, name, (ts_type){TS_OPAQUE}, count);
    for (int i = 0; values && i < (count < 0 ? 1 : count); i++)
        ts_buffer_append(values, texts[i], (int64_t)strlen(texts[i]) + 1, &output->all->failure);
}

void ts_output_integer(ts_output *output, const char *path, const char *name, int64_t value)
{
    add_numbers(output, path, name, TS_INT64, &value, -1);
}

void ts_output_unsigned(ts_output *output, const char *path, const char *name, uint64_t value)
{
    add_numbers(output, path, name, (ts_type){TS_UNSIGNED, 8, false}, &value, -1);
}

void ts_output_integers(ts_output *output, const char *path, const char *name, const int64_t *values, int count)
{
    add_numbers(output, path, name, TS_INT64, values, count);
}

void ts_output_flag(ts_output *output, const char *path, const char *name, bool value)
{
    add_numbers(output, path, name, (ts_type){TS_BOOL, 1, false}, &value, -1);
}

void ts_output_text(ts_output *output, const char *path, const char *name, const char *text)
{
    add_texts(output, path, name, &text, -1);
}

void ts_output_texts(ts_output *output, const char *path, const char *name, const char *const *texts, int count)
{
    add_texts(output, path, name, texts, count);
}

void ts_output_kind(ts_output *output, const char *path, const char *kind)
{
    ts_output_integer(output, path, "treeslice_format", TS_FILE_FORMAT);
    ts_output_text(output, path, "treeslice_kind", kind);
    ts_output_text(output, path, "treeslice_version", TS_VERSION);
    ts_output_text(output, path, "treeslice_command", output->all->command);
}

bool ts_output_has(const ts_output *output, const char *name)
{
    const size_t prefix = strlen(output->path) + (output->path[1] != '\0');
    TS_FOR_DATASETS (dataset, output)
        if (strlen(dataset->path) > prefix && strcmp(dataset->path + prefix, name) == 0)
            return true;
    const ts_declared_attribute *attributes = output->attributes.data;
    for (int64_t i = 0; i < output->attributes.size / (int64_t)sizeof *attributes; i++)
        if (strcmp(attributes[i].path, output->path) == 0 && strcmp(attributes[i].name, name) == 0)
            return true;
    return false;
}

const char *ts_output_file(const ts_output *output)
{
    return output->file;
}

const char *ts_output_path(const ts_output *output)
{
    return output->path;
}

int64_t ts_output_count(const ts_output *output, int column)
{
    return output->all->cursor->column[column].count;
}
