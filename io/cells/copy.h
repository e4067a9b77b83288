/* Writing datasets and attributes into the open files of an output, all of them in one pass over the input. Call these
 * under the HDF5 lock. Private to io/cells. */
#pragma once

#include "io/cells/values.h"

/* Which rows go to which files. */
typedef struct {
    const int64_t *file; /* hid_t */
    int files;
    bool compress;
    const char *name;       /* of the output, for messages */
    const ts_axis *axis;    /* the rows that are taken; NULL for a dataset that is copied as it is */
    const int32_t *file_of; /* for each place on the axis; NULL if every file gets every row */
    const int64_t *rows_of; /* with file_of: how many places each file has */
} ts_recipients;

/* The categories that a file keeps, as rising int64 codes. */
typedef struct {
    const ts_buffer *kept; /* for each file */
    int first_code;
    int64_t categories;
} ts_recoding;

/* Writes the recipients' rows of `values` as a dataset with its `crc32`, or their positions as text if that is NULL.
 * With `recoding`, the values are codes, and become places among the kept categories. */
ts_status ts_copy_rows(const ts_recipients *to, const char *target, ts_values *values, const ts_recoding *recoding,
                       ts_error *error);

/* Creates a group in every file that lacks it. */
ts_status ts_create_group(const ts_recipients *to, const char *target, ts_error *error);

/* Attributes that a file does not have yet. A negative `count` makes a scalar. */
ts_status ts_add_texts(const ts_recipients *to, const char *target, const char *name, const char *const *texts,
                       int count, ts_error *error);
ts_status ts_add_flag(const ts_recipients *to, const char *target, const char *name, bool value, ts_error *error);

/* Copies the attributes of `origin`, which may be NULL, that the target does not have yet. Those that describe a
 * layout are left out if the element is `reencoded`; checksums always are. */
ts_status ts_copy_attributes(const ts_recipients *to, const char *target, const ts_node *root, const char *origin,
                             bool reencoded, ts_error *error);

/* Refuses attributes that could not be copied. */
ts_status ts_check_attributes(const ts_node *root, const char *origin, ts_error *error);
