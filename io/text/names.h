/* A text file of names, one a line. Blanks and quotes around a name are dropped, and so are empty lines. */
#pragma once

#include "io/fs/inputs.h"

/* Starts zeroed. */
typedef struct {
    char file[TS_MAX_NAME]; /* for messages */
    int64_t count;
    ts_buffer text;   /* a NUL follows each name */
    ts_buffer lines;  /* int64: the line of each */
    bool has_heading; /* the first is a word that usually heads such a list, and no name unless it is known as one */
} ts_name_list;

/* A line that starts with "# " is a comment. Under a header whose first field is empty, row numbers are dropped. */
ts_status ts_name_list_read(ts_name_list *names, ts_inputs *inputs, const char *file, ts_error *error);

void ts_name_list_free(ts_name_list *names);
