#include "app/run/summary.h"

#include "app/run/progress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    char text[TS_MAX_RANK * 22];
} shape_text;

static shape_text format_shape(const int64_t *shape, int rank)
{
    shape_text out = {"["};
    size_t used = 1;
    for (int axis = 0; axis < rank; axis++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64, axis ? ", " : "", shape[axis]);
    out.text[used] = ']';
    return out;
}

static const char *type_name(const ts_declared_dataset *dataset)
{
    return dataset->source == TS_STRINGS ? "string" : ts_type_name(dataset->spec.type);
}

static json_t *describe(const ts_output *output, const ts_declared_dataset *dataset, const int64_t *shape,
                        bool upper_bound)
{
    json_t *axes = json_array();
    for (int axis = 0; axis < dataset->spec.rank; axis++)
        json_array_append_new(axes, json_integer(shape[axis]));
    const json_int_t bytes = ts_size_multiply(ts_size_product(shape, dataset->spec.rank), dataset->spec.type.width);
    return json_pack("{so?so?sssosIsb}", "file", json_string(output->file), "path", json_string(dataset->path), "dtype",
                     type_name(dataset), "shape", axes, "bytes", bytes, "upper_bound", upper_bound);
}

/* The `shape` attribute of a sparse result, which no dataset's own shape shows. */
static void print_tensor_shapes(FILE *table, const ts_output *output)
{
    const ts_declared_attribute *attributes = output->attributes.data;
    for (int64_t i = 0; i < output->attributes.size / (int64_t)sizeof *attributes; i++) {
        const ts_declared_attribute *next = attributes + i;
        if (strcmp(next->name, "shape") != 0 || next->type.kind != TS_SIGNED || next->count > TS_MAX_RANK)
            continue;
        const shape_text shape = format_shape(next->values.data, next->count);
        fprintf(table, "%s:%s would have shape %s\n", output->file, next->path, shape.text);
    }
}

static void print_table(FILE *table, const ts_output *output)
{
    double total = 0;
    bool bounded = false;
    print_tensor_shapes(table, output);
    TS_FOR_DATASETS (dataset, output) {
        const shape_text shape = format_shape(dataset->spec.shape, dataset->spec.rank);
        const ts_formatted size = ts_format_bytes((double)ts_declared_bytes(dataset));
        fprintf(table, "  %-24s %-8s %10s  %s%s\n", dataset->path, type_name(dataset),
                dataset->source == TS_STRINGS ? "" : size.text, dataset->spec.bounded ? "at most " : "", shape.text);
        total += (double)ts_declared_bytes(dataset);
        bounded = bounded || dataset->spec.bounded;
    }
    const ts_formatted size = ts_format_bytes(total);
    fprintf(table, "%s would take %s%s%s; nothing was written\n", output->file, bounded ? "at most " : "", size.text,
            output->compress ? " before compression" : "");
}

ts_status ts_summarise_dry_run(ts_task *task, ts_error *error)
{
    if (ts_destination_check(&task->destination, &task->outputs, error))
        return error->status;
    json_t *datasets = json_array();
    for (const ts_output *output = task->outputs.first; output; output = output->next) {
        if (task->runner->settings.table)
            print_table(task->runner->settings.table, output);
        TS_FOR_DATASETS (dataset, output)
            json_array_append_new(datasets, describe(output, dataset, dataset->spec.shape, dataset->spec.bounded));
    }
    ts_report_value(task->run.report, "datasets", datasets);
    return TS_OK;
}

static void note_written(const ts_task *task, const char *name, const char *contents, int64_t bytes)
{
    const ts_comm *comm = task->runner->comm;
    const ts_formatted size = ts_format_bytes((double)bytes);
    const ts_formatted time = ts_format_seconds(ts_seconds() - task->runner->started);
    ts_report_note(task->run.report, "wrote %s: %s%s in %s (%d rank%s x %d thread%s, %s)", name, contents, size.text,
                   time.text, comm->ranks, comm->ranks == 1 ? "" : "s", comm->threads, comm->threads == 1 ? "" : "s",
                   ts_isa_name(task->run.isa));
}

void ts_summarise_parts(const ts_task *whole, int64_t bytes)
{
    const int64_t parts = whole->runner->settings.parts;
    char contents[32];
    snprintf(contents, sizeof contents, "%" PRId64 " part%s, ", parts, parts == 1 ? "" : "s");
    note_written(whole, whole->outputs.folder->file, contents, bytes);
    ts_report_number(whole->run.report, "parts", (double)parts);
}

static void summarise_file(const ts_task *task, const ts_output *output, json_t *datasets)
{
    char leading[TS_MAX_NAME + sizeof(shape_text) + 8] = "";
    bool streamed = false;
    TS_FOR_DATASETS (dataset, output) {
        int64_t shape[TS_MAX_RANK];
        ts_declared_shape(dataset, ts_declared_count(dataset, task->outputs.cursor), shape);
        json_array_append_new(datasets, describe(output, dataset, shape, false));
        const shape_text axes = format_shape(shape, dataset->spec.rank);
        if (!*leading || (!streamed && dataset->source == TS_STREAMED))
            snprintf(leading, sizeof leading, "%s %s, ", dataset->path + 1, axes.text);
        streamed = streamed || dataset->source == TS_STREAMED;
    }
    struct stat file = {0};
    stat(output->file, &file);
    note_written(task, output->file, leading, file.st_size);
}

void ts_summarise_run(ts_task *task)
{
    json_t *datasets = json_array();
    for (const ts_output *output = task->outputs.first; output; output = output->next)
        summarise_file(task, output, datasets);
    ts_report_value(task->run.report, "datasets", datasets);
}
