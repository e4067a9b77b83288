#include "io/output/part.h"

#include "io/hdf5/joined.h"
#include "io/output/declared.h"

#include <string.h>

/* What is not streamed describes the whole, but for the names of a list of users, which follow its rows. */
static ts_join join_of(const ts_output *output, const ts_declared_dataset *dataset)
{
    if (dataset->source == TS_STREAMED)
        return dataset->spec.offsets ? TS_JOIN_OFFSETS : dataset->spec.striped ? TS_JOIN_COLUMNS : TS_JOIN_ROWS;
    TS_FOR_DATASETS (other, output)
        if (other->source == TS_STREAMED && strcmp(other->path, "/user_ids") == 0)
            return strcmp(dataset->path, "/user_names") == 0 ? TS_JOIN_ROWS : TS_JOIN_SAME;
    return TS_JOIN_SAME;
}

void ts_output_mark_part(ts_output *output, ts_part part)
{
    ts_output_integers(output, "", "treeslice_part", (const int64_t[]){part.index, part.count}, 2);
    TS_FOR_DATASETS (dataset, output)
        ts_output_text(output, dataset->path + 1, "treeslice_join", ts_join_name(join_of(output, dataset)));
}

void ts_output_mark_part_axis(ts_output *output, int axis)
{
    ts_output_integer(output, "", "treeslice_part_axis", axis);
}
