#include "app/cli/report.h"

#include "app/run/progress.h"

#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

void ts_report_line(const char *label, const char *text)
{
    ts_error safe;
    ts_error_set(&safe, TS_OK, "%s", text);
    ts_error_spell(&safe, "--", '-');
    for (char *at = safe.message; *at; at++)
        if (iscntrl((unsigned char)*at) && *at != '\n' && *at != '\t')
            *at = '?';
    fprintf(stderr, "treeslice: %s%s\n", label, safe.message);
}

void ts_run_say(const ts_run *run, const char *format, ...)
{
    if (!ts_is_root(run) || run->runner->parsed.settings.quiet)
        return;
    char text[sizeof(ts_error){0}.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ts_report_line("", text);
}

static json_t *report_of(ts_runner *runner)
{
    if (!runner->report)
        runner->report = json_object();
    return runner->report;
}

void ts_run_report(ts_run *run, const char *key, double value)
{
    const bool whole = value == floor(value) && fabs(value) < 0x1p53;
    json_object_set_new(report_of(run->runner), key, whole ? json_integer((json_int_t)value) : json_real(value));
}

typedef struct {
    char text[TS_MAX_RANK * 22];
} shape_words;

static shape_words words_for_shape(const int64_t *shape, int rank)
{
    shape_words words = {"["};
    size_t used = 1;
    for (int axis = 0; axis < rank; axis++)
        used +=
            (size_t)snprintf(words.text + used, sizeof words.text - used, "%s%" PRId64, axis ? ", " : "", shape[axis]);
    words.text[used] = ']';
    return words;
}

static const char *type_name(const ts_declared_dataset *dataset)
{
    return dataset->filling == TS_STRINGS ? "string" : ts_type_name(dataset->spec.type);
}

/* Adds a dataset to the JSON object's list. Its size is an upper bound only in a dry run. */
static void list_dataset(const ts_task *task, const ts_declared_dataset *dataset, const int64_t *shape)
{
    json_t *report = report_of(task->run->runner);
    if (!json_object_get(report, "datasets"))
        json_object_set_new(report, "datasets", json_array());
    json_t *axes = json_array();
    for (int axis = 0; axis < dataset->spec.rank; axis++)
        json_array_append_new(axes, json_integer(shape[axis]));
    const json_int_t bytes = ts_size_multiply(ts_size_product(shape, dataset->spec.rank), dataset->spec.type.width);
    json_array_append_new(json_object_get(report, "datasets"),
                          json_pack("{so?so?sssosIsb}", "file", json_string(task->output.file), "path",
                                    json_string(dataset->path), "dtype", type_name(dataset), "shape", axes, "bytes",
                                    bytes, "upper_bound", task->run->dry_run && dataset->spec.bounded));
}

/* The `shape` attribute of a sparse result, which no dataset's own shape shows. */
static void print_tensor_shape(const ts_output *output)
{
    const ts_declared_attribute *attributes = output->attributes.data;
    for (int64_t i = 0; i < output->attributes.size / (int64_t)sizeof *attributes; i++) {
        const ts_declared_attribute *next = attributes + i;
        if (strcmp(next->name, "shape") != 0 || next->type.kind != TS_SIGNED || next->count > TS_MAX_RANK)
            continue;
        const shape_words shape = words_for_shape(next->values.data, next->count);
        printf("%s:%s would have shape %s\n", output->file, next->path, shape.text);
    }
}

ts_status ts_report_dry_run(const ts_task *task, ts_error *error)
{
    const ts_output *output = &task->output;
    const bool prints = !task->run->json;
    if (ts_atomic_file_check(task->run->inputs, output->file, true, error) ||
        ts_atomic_file_check_folder(output->file, error))
        return error->status;
    task->run->runner->batches += task->plan.batches;
    if (prints)
        print_tensor_shape(output);
    int count;
    const ts_declared_dataset *datasets = ts_output_datasets(output, &count);
    double total = 0;
    bool bounded = false;
    for (const ts_declared_dataset *dataset = datasets; dataset < datasets + count; dataset++) {
        const shape_words shape = words_for_shape(dataset->spec.shape, dataset->spec.rank);
        const ts_formatted size = ts_format_bytes((double)ts_declared_bytes(dataset));
        if (prints)
            printf("  %-24s %-8s %10s  %s%s\n", dataset->path, type_name(dataset),
                   dataset->filling == TS_STRINGS ? "" : size.text, dataset->spec.bounded ? "at most " : "",
                   shape.text);
        list_dataset(task, dataset, dataset->spec.shape);
        total += (double)ts_declared_bytes(dataset);
        bounded = bounded || dataset->spec.bounded;
    }
    const ts_formatted size = ts_format_bytes(total);
    if (prints)
        printf("%s would take %s%s%s; nothing was written\n", output->file, bounded ? "at most " : "", size.text,
               output->compress ? " before compression" : "");
    return TS_OK;
}

void ts_report_summary(const ts_task *task)
{
    const ts_run *run = task->run;
    const ts_comm *comm = run->runner->comm;
    int count;
    const ts_declared_dataset *datasets = ts_output_datasets(&task->output, &count);
    char leading[TS_MAX_NAME + sizeof(shape_words) + 8] = "";
    bool streamed = false;
    for (const ts_declared_dataset *dataset = datasets; dataset < datasets + count; dataset++) {
        int64_t shape[TS_MAX_RANK];
        ts_declared_shape(dataset, &task->output.cursor, shape);
        list_dataset(task, dataset, shape);
        const shape_words words = words_for_shape(shape, dataset->spec.rank);
        if (dataset == datasets || (!streamed && dataset->filling == TS_STREAMED))
            snprintf(leading, sizeof leading, "%s %s, ", dataset->path + 1, words.text);
        streamed = streamed || dataset->filling == TS_STREAMED;
    }
    struct stat file = {0};
    stat(task->output.file, &file);
    const ts_formatted size = ts_format_bytes((double)file.st_size);
    const ts_formatted time = ts_format_seconds(ts_seconds() - run->runner->started);
    ts_run_say(run, "wrote %s: %s%s in %s (%d rank%s x %d thread%s, %s)", task->output.file, leading, size.text,
               time.text, comm->ranks, comm->ranks == 1 ? "" : "s", comm->threads, comm->threads == 1 ? "" : "s",
               ts_isa_name(run->isa));
}

void ts_report_json(ts_run *run, bool print)
{
    ts_runner *runner = run->runner;
    json_t *object =
        json_pack("{sisisssIsIs{sfsfsfsf}}", "ranks", runner->comm->ranks, "threads", run->threads, "isa",
                  ts_isa_name(run->isa), "batches", (json_int_t)runner->batches, "resumed_batches",
                  (json_int_t)runner->resumed_batches, "seconds", "read", runner->effort.read, "compute",
                  runner->effort.compute, "write", runner->effort.write, "total", ts_seconds() - runner->started);
    json_object_update(object, report_of(runner));
    if (print) {
        json_dumpf(object, stdout, JSON_REAL_PRECISION(9));
        putchar('\n');
    }
    json_decref(object);
    json_decref(runner->report);
    runner->report = NULL;
}
