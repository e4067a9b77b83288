#include "io/output/declared.h"

#include "io/fs/inputs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Drops doubled and closing slashes. */
static void copy_path(char *to, const char *path)
{
    size_t length = 1;
    to[0] = '/';
    for (; path && *path; path++)
        if (*path != '/' || to[length - 1] != '/')
            to[length++] = *path;
    to[length - (length > 1 && to[length - 1] == '/')] = '\0';
}

/* Whoever opened such a file by its name would find HDF5 in it. */
static ts_status refuse_other_format(const char *file, ts_error *error)
{
    static const char *const extensions[] = {".biom",    ".csv", ".gz",  ".h5mu", ".h5seurat",
                                             ".loom",    ".mat", ".mtx", ".npy",  ".npz",
                                             ".parquet", ".tns", ".tsv", ".zarr", ".zarr/"};
    for (int i = 0; i < TS_COUNT(extensions); i++)
        if (ts_has_extension(file, extensions[i]))
            return ts_invalid(
                error,
                "%s: is named as a %s file, which this command does not write; name it *.h5, or *.h5ad for AnnData",
                file, extensions[i]);
    return TS_OK;
}

static ts_status name_output(ts_output *output, const ts_output *folder, const char *name, ts_error *error)
{
    const char *path = NULL;
    if (folder && (!*name || strchr(name, '/') || strcmp(name, ".") == 0 || strcmp(name, "..") == 0))
        return ts_fail(error, "%s: '%s' cannot be the name of a file in it", folder->file, name);
    if (folder && snprintf(output->file, sizeof output->file, "%s/%s", folder->file, name) >= TS_MAX_NAME)
        return ts_fail(error, "%.200s...: the name is longer than %d bytes", output->file, TS_MAX_NAME - 1);
    if (!folder && (ts_input_split(name, output->file, &path, error) || refuse_other_format(output->file, error)))
        return error->status;
    copy_path(output->path, path);
    return TS_OK;
}

static ts_output *new_output(ts_outputs *outputs, const char *name, ts_error *error)
{
    ts_output *output = ts_allocate(1, sizeof *output, error);
    if (!output || name_output(output, outputs->folder, name, error)) {
        free(output);
        return NULL;
    }
    output->all = outputs;
    output->compress = outputs->compress;
    return output;
}

ts_output *ts_outputs_set_folder(ts_outputs *outputs, const char *name, ts_error *error)
{
    ts_output *folder = outputs->folder = new_output(outputs, name, error);
    if (folder && folder->path[1]) {
        ts_error_set(error, TS_INVALID, "%s: the output is a folder, so it has no path within it", name);
        return NULL;
    }
    for (size_t length = folder ? strlen(folder->file) : 0; length > 1 && folder->file[length - 1] == '/';)
        folder->file[--length] = '\0';
    return folder;
}

ts_output *ts_outputs_add(ts_outputs *outputs, const char *name, ts_error *error)
{
    ts_output *output = new_output(outputs, name, error);
    if (!output)
        return NULL;
    ts_output **last = &outputs->first;
    while (*last)
        last = &(*last)->next;
    return *last = output;
}

ts_status ts_outputs_status(const ts_outputs *outputs, ts_error *error)
{
    if (outputs->failure.status != TS_OK)
        *error = outputs->failure;
    return outputs->failure.status;
}

void ts_outputs_free(ts_outputs *outputs)
{
    for (ts_output *output; (output = outputs->first); free(output)) {
        ts_declared_attribute *attributes = output->attributes.data;
        for (int64_t i = 0; i < output->attributes.size / (int64_t)sizeof *attributes; i++)
            ts_buffer_free(&attributes[i].values);
        ts_buffer_free(&output->attributes);
        ts_buffer_free(&output->datasets);
        outputs->first = output->next;
    }
    free(outputs->folder);
    ts_buffer_free(&outputs->columns);
    free(outputs->cursor);
    *outputs = (ts_outputs){0};
}

void ts_declared_shape(const ts_declared_dataset *dataset, int64_t count, int64_t *shape)
{
    const ts_dataset *spec = &dataset->spec;
    memcpy(shape, spec->shape, sizeof spec->shape);
    const int axis = spec->striped ? 1 : 0;
    const int64_t row = ts_size_product(spec->shape + axis + 1, spec->rank - axis - 1);
    if (spec->bounded && row > 0 && dataset->columns > 0)
        shape[axis] = ts_divide_up(count, row);
}

int64_t ts_declared_count(const ts_declared_dataset *dataset, const ts_summary *batches)
{
    int64_t count = 0;
    for (int column = dataset->column; column < dataset->column + dataset->columns; column++)
        count = ts_max(count, batches->column[column].count);
    return count;
}

int64_t ts_declared_bytes(const ts_declared_dataset *dataset)
{
    return ts_size_multiply(ts_size_product(dataset->spec.shape, dataset->spec.rank), dataset->spec.type.width);
}
