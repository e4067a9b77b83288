/* A folder of parts: part-00000.h5, part-00001.h5, ... and manifest.json, which lists each part's datasets with their
 * shapes and checksums. So a part that is missing, or comes from another run, is noticed before any of it is read. */
#pragma once

#include "io/fs/folder.h"

#define TS_MANIFEST "manifest.json"

enum { TS_MAX_PARTS = 4096 };

typedef struct {
    char text[TS_MAX_NAME + 32];
} ts_part_name;

ts_part_name ts_part_name_in(const char *folder, int64_t index);

/* The number in a part's file name, or -1 if it is not one. */
int64_t ts_part_index(const char *name);

/* Whether a file is a part or a manifest. */
ts_member_predicate ts_is_part_member;

/* Whether a folder has a manifest or a first part. */
bool ts_is_parts_folder(const char *folder);

/* Writes the text of the manifest for a folder's parts. */
ts_status ts_manifest_describe(const char *folder, int64_t count, ts_buffer *text, ts_error *error);

/* A folder's parts, open. Starts zeroed. */
typedef struct {
    const char *folder; /* borrowed */
    int64_t count;
    int64_t *files; /* hid_t */
} ts_parts;

/* Opens every part, and fails unless each is the one that the manifest lists. */
ts_status ts_parts_open(ts_parts *parts, ts_inputs *inputs, const char *folder, ts_error *error);
void ts_parts_close(ts_parts *parts);
