/* An array of integers, or a boolean mask, from an HDF5 dataset, a .npy file or text. It is read as a flat list in
 * row-major order. Text and column-major .npy files are held in memory; the others stream. */
#pragma once

#include "io/array/ids.h"
#include "io/array/read.h"

/* Starts zeroed. */
typedef struct {
    char name[TS_MAX_NAME];
    ts_type type; /* of kind TS_BOOL for a mask, which in text is the words true and false; int64 for other text */
    int rank;     /* text is 2-D if it has several lines, all with the same number of fields above one */
    int64_t shape[TS_MAX_RANK];
    int64_t count;
    int64_t uneven_line; /* in text, the first line with more or fewer fields than the first; 0 if there is none */
    bool numbers_rows;   /* text whose first column seems to count its rows */
    ts_array array;      /* open if the list streams */
    ts_buffer in_memory;
} ts_list;

/* Whether a node is a dataset of integers or bools. */
bool ts_is_list(const ts_node *node);

/* Opens "FILE" or "FILE:/path". The file's contents tell its format. */
ts_status ts_list_open(ts_list *list, ts_inputs *inputs, const char *input, ts_error *error);

/* The same for a list of items, which in text may be the names that `ids` has. It loads those only then. */
ts_status ts_list_open_items(ts_list *list, ts_inputs *inputs, const char *input, ts_ids *ids, ts_error *error);

/* Opens the dataset at `path` below `parent`, or `parent` itself if `path` is NULL. */
ts_status ts_list_open_node(ts_list *list, const ts_node *parent, const char *path, ts_error *error);

void ts_list_close(ts_list *list);

/* Refuses a mask where numbers are needed. */
ts_status ts_list_check_integers(const ts_list *list, ts_error *error);

/* As ts_array_read, ts_array_load and ts_array_gather. */
ts_status ts_list_read(const ts_list *list, ts_span span, ts_type type, void *to, ts_error *error);
ts_status ts_list_load(const ts_list *list, ts_type type, ts_buffer *to, ts_error *error);
ts_status ts_list_gather(const ts_list *list, const ts_span *spans, int64_t count, ts_buffer *raw, ts_error *error);

/* Loads all of it as int64, and refuses a mask or an id that int64 cannot hold. */
ts_status ts_list_load_ids(const ts_list *list, ts_buffer *ids, ts_error *error);
