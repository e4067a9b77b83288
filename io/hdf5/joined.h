/* Reading a folder of parts as the one file that they stand for.
 *
 * That file is made in memory, with its groups, attributes and strings. Every other dataset has its whole shape but no
 * data; io/array reads it from the parts' own, each against its own checksum. */
#pragma once

#include "io/hdf5/manifest.h"

/* How the parts' datasets of one path make the whole. A part records it in the attribute `treeslice_join`. */
typedef enum {
    TS_JOIN_SAME,    /* each holds all of it */
    TS_JOIN_ROWS,    /* they follow one another on axis 0 */
    TS_JOIN_COLUMNS, /* on axis 1 */
    TS_JOIN_OFFSETS, /* each starts at 0, and goes on from where the one before ends */
    TS_JOINS
} ts_join;

const char *ts_join_name(ts_join join);

/* Sets `file` to an hid_t, which the caller closes. */
ts_status ts_joined_open(int64_t *file, ts_inputs *inputs, const char *folder, ts_error *error);

/* Fails unless a folder can be opened so. */
ts_status ts_joined_check(const char *folder, ts_error *error);

/* Says whether a dataset belongs to such a file, how it is joined, and from how many parts. */
bool ts_joined_dataset(int64_t dataset, ts_join *join, int64_t *parts);
