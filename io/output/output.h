/* The description of an output file. A job declares what the file holds; the runner creates it, streams the
 * columns into it and commits it, or only prints its size in a dry run. Every dataset gets a `crc32` attribute.
 *
 * Paths are relative to the output's object (the root, or the group of "FILE:/path"), and "" is that object.
 * Groups on a path are created as needed. Declarations cannot fail: a failure is kept and reported by the runner. */
#pragma once

#include "core/batch/batch.h"
#include "io/output/dataset.h"

typedef struct ts_output ts_output;

/* Adds another file to the same job: "FILE" or "FILE:/path" or, where the job writes a folder, a name within that. All
 * of a job's files are committed together. */
ts_output *ts_output_add_file(ts_output *output, const char *name);

/* Compresses what is declared in this file from here on, whether or not that was asked for. */
void ts_output_compress(ts_output *output);

/* Declares a dataset that batches fill, and returns its column, the first of shape[0] if it is striped. Unless it is
 * bounded, the batches must fill it exactly. A file's first one stands for it in the run's summary. */
int ts_output_stream(ts_output *output, const ts_dataset *dataset);

/* Declares a dataset held in memory. `data` is borrowed until the job's close step. */
void ts_output_array(ts_output *output, const ts_dataset *dataset, const void *data);

/* The same for a 1-D dataset. */
void ts_output_vector(ts_output *output, const char *path, ts_type type, int64_t count, const void *data);

/* Declares a 1-D dataset of variable-length UTF-8 strings. When the file is committed, `next` is called for one span
 * after another. Its `crc32` is of the bytes that those calls give. */
void ts_output_strings(ts_output *output, const char *path, int64_t count, ts_string_source *next, void *context);

/* Has `complete` add what cannot be declared, such as copies of an input's objects, after the declared datasets and
 * before the declared attributes. */
void ts_output_complete_with(ts_output *output, ts_output_completion *complete, void *context);

/* Attributes of a dataset or group; a path that is no declared dataset becomes a group. Values are copied. */
void ts_output_integer(ts_output *output, const char *path, const char *name, int64_t value);
void ts_output_unsigned(ts_output *output, const char *path, const char *name, uint64_t value);
void ts_output_integers(ts_output *output, const char *path, const char *name, const int64_t *values, int count);
void ts_output_flag(ts_output *output, const char *path, const char *name, bool value);
void ts_output_text(ts_output *output, const char *path, const char *name, const char *text);
void ts_output_texts(ts_output *output, const char *path, const char *name, const char *const *texts, int count);

/* Marks the object at `path` as ours, with `treeslice_kind` and the format, version and command attributes. */
void ts_output_kind(ts_output *output, const char *path, const char *kind);

/* Whether the output's object has a dataset or an attribute of this name so far. */
bool ts_output_has(const ts_output *output, const char *name);

/* The output's file name, and its object's path ("/" unless given). */
const char *ts_output_file(const ts_output *output);
const char *ts_output_path(const ts_output *output);

/* How many elements the batches added to a column. For a job's finish step. */
int64_t ts_output_count(const ts_output *output, int column);
