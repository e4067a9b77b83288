/* Matrices of floats (embeddings, queries) and vectors of them (weights), from an HDF5 dataset or a .npy file. */
#pragma once

#include "io/array/read.h"

/* Starts zeroed. */
typedef struct {
    ts_array array; /* has the name and the type as stored */
    int64_t rows, columns;
    ts_buffer in_memory; /* a column-major .npy file, transposed; any other matrix streams */
} ts_matrix;

/* Whether a node is a 2-D dataset of floats. */
bool ts_is_matrix(const ts_node *node);

/* Opens "FILE" or "FILE:/path". The file's contents tell its format. */
ts_status ts_matrix_open(ts_matrix *matrix, ts_inputs *inputs, const char *input, ts_error *error);

/* Opens the 2-D dataset, of any type, at `path` below `parent`, or `parent` itself if `path` is NULL. */
ts_status ts_matrix_open_node(ts_matrix *matrix, const ts_node *parent, const char *path, ts_error *error);

void ts_matrix_close(ts_matrix *matrix);

/* Reads all of it in row-major order, converted as by ts_convert, on all threads. Call it once, and gather nothing
 * afterwards: `in_memory` is handed over. */
ts_status ts_matrix_load(ts_matrix *matrix, ts_type type, ts_buffer *to, ts_error *error);

/* As ts_array_gather; `spans` count elements. */
ts_status ts_matrix_gather(const ts_matrix *matrix, const ts_span *spans, int64_t count, ts_buffer *raw,
                           ts_error *error);

/* Reads a 1-D array of floats as float32. */
ts_status ts_vector_load(ts_inputs *inputs, const char *input, ts_buffer *to, ts_error *error);
