/* HDF5 input files, and finding the object that a user means in one.
 *
 * HDF5 is not thread-safe. Of io's functions, only those marked "any thread" may be called while batches run. */
#pragma once

#include "core/base/memory.h"

/* Sets HDF5 up, once: no error stack on standard error, no clean-up at exit, and the lzf filter. Call it before MPI
 * starts, or HDF5 moves its clean-up, which crashes after a write has failed, into MPI_Finalize. */
void ts_h5_start(void);

/* An open group or dataset. Starts zeroed. */
typedef struct {
    int64_t id;             /* an hid_t */
    char name[TS_MAX_NAME]; /* "FILE:/path", for messages */
    int path_at;            /* where "/path" starts in `name` */
} ts_node;

/* Splits "FILE" or "FILE:/path" at the last ":/", unless a file has the whole name. `path` is NULL if there is none. */
ts_status ts_input_split(const char *input, char file[TS_MAX_NAME], const char **path, ts_error *error);

/* Whether the file of "FILE" or "FILE:/path" exists and has HDF5's signature. */
bool ts_input_is_hdf5(const char *input);

bool ts_is_h5ad_name(const char *file);

/* Says whether a group or dataset is an object of some kind, by its names and attributes alone. */
typedef bool ts_node_predicate(const ts_node *node);

/* Opens the object that `input` names, which `fits` must accept; `what` is its kind in messages ("a tree").
 * Without a path: /X of an .h5ad, or else the file's one fitting object; if there are several, the error lists them. */
ts_status ts_node_find(ts_node *node, const char *input, ts_node_predicate *fits, const char *what, ts_error *error);

/* Opens the path that `input` names, whatever it holds, or the root group if it names none. */
ts_status ts_node_open_input(ts_node *node, const char *input, ts_error *error);

/* Opens a path relative to `parent`, or an absolute one in the file that `parent` is named by. */
ts_status ts_node_open(ts_node *node, const ts_node *parent, const char *path, ts_error *error);

void ts_node_close(ts_node *node);

/* Calls `visit` on `node` and everything below it, in name order. It sets `descend` false to skip a group's members. */
typedef ts_status ts_visitor(const ts_node *node, void *context, bool *descend, ts_error *error);
ts_status ts_node_walk(const ts_node *node, ts_visitor *visit, void *context, ts_error *error);

const char *ts_node_path(const ts_node *node);
bool ts_node_is_dataset(const ts_node *node);

/* What any dataset says of itself without being read, strings included. */
typedef struct {
    int rank;
    int64_t shape[TS_MAX_RANK];
    const char *type_name; /* as ts_type_name, or "string" or "compound" */
    bool numeric;
} ts_dataset_info;

ts_dataset_info ts_node_dataset_info(const ts_node *dataset);

/* Whether `node` is a group with something at `path`. */
bool ts_node_has(const ts_node *node, const char *path);

/* Refuses an object whose `treeslice_format` is newer than this program. ts_node_find calls it. */
ts_status ts_node_check_format(const ts_node *node, ts_error *error);

enum { TS_FILE_FORMAT = 1 };

/* Every file that the process reads is remembered, so that no output replaces one and a resumed run notices a change.
 * HDF5 files are remembered when opened; a reader of any other format calls this first. Fails, naming the cause, if
 * `file` is missing, unreadable or a folder. */
ts_status ts_input_remember(const char *file, ts_error *error);

/* Whether `file`, under any name, is a remembered input. */
bool ts_input_is_remembered(const char *file);

/* A CRC-32 of the remembered inputs' sizes and modification times. */
uint32_t ts_inputs_fingerprint(void);
