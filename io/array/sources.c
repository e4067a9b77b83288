#include "io/array/sources.h"

#include "io/hdf5/node.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* HDF5 looks for a relative name beside `file`, then in the working folder. An absolute one that is missing it takes
 * as the relative name of its last part. */
static ts_status check_source(ts_inputs *inputs, const char *file, const char *source, const char *path,
                              ts_error *error)
{
    if (source[0] == '/' && access(source, F_OK) != 0)
        source = strrchr(source, '/') + 1;
    const char *slash = strrchr(file, '/');
    char sibling[2 * TS_MAX_NAME];
    snprintf(sibling, sizeof sibling, "%.*s%s", slash && source[0] != '/' ? (int)(slash + 1 - file) : 0, file, source);
    const char *found = strcmp(source, ".") == 0 ? file : access(sibling, F_OK) == 0 ? sibling : source;

    char input[4 * TS_MAX_NAME];
    snprintf(input, sizeof input, "%s:/%s", found, path + (path[0] == '/'));
    ts_node node = {0};
    const ts_status status = ts_node_open_input(&node, inputs, input, error);
    ts_node_close(&node);
    return status;
}

ts_status ts_storage_check_sources(hid_t creation, ts_inputs *inputs, const char *file, ts_error *error)
{
    char source[TS_MAX_NAME] = "";
    char path[TS_MAX_NAME] = "";
    for (int i = 0; i < H5Pget_external_count(creation) && !getenv("HDF5_EXTFILE_PREFIX"); i++) {
        H5Pget_external(creation, (unsigned)i, sizeof source - 1, source, NULL, NULL);
        if (ts_inputs_add(inputs, source, error))
            return TS_FAILED;
    }
    size_t mappings = 0;
    if (H5Pget_layout(creation) == H5D_VIRTUAL && !getenv("HDF5_VDS_PREFIX"))
        H5Pget_virtual_count(creation, &mappings);
    for (size_t i = 0; i < mappings; i++) {
        H5Pget_virtual_filename(creation, i, source, sizeof source - 1);
        H5Pget_virtual_dsetname(creation, i, path, sizeof path - 1);
        const bool pattern = strchr(source, '%') || strchr(path, '%'); /* stands for whichever sources exist */
        if (!pattern && check_source(inputs, file, source, path, error))
            return TS_FAILED;
    }
    return TS_OK;
}
