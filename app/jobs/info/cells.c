/* What `info` says of a single-cell data set: enough to write a selection from. */
#include "app/jobs/info/facts.h"

#include "io/cells/annotation.h"

enum { CATEGORIES_SHOWN = 1000, NAMES_SHOWN = 3 };

static const char *type_of(const ts_annotation *annotation, bool index)
{
    if (index)
        return "index";
    if (annotation->column->categories.path)
        return annotation->column->ordered ? "ordered category" : "category";
    return annotation->text ? "string" : ts_type_name(annotation->type);
}

static json_t *describe_column(ts_listing *list, const ts_cells *cells, const ts_element *column, bool index)
{
    const int64_t most = index ? NAMES_SHOWN : column->categories.path ? CATEGORIES_SHOWN : 0;
    ts_annotation annotation = {0};
    ts_error unusable;
    const bool usable = ts_annotation_peek(&annotation, cells, column, most, &unusable) == TS_OK;
    json_t *values = most > 0 ? json_array() : NULL;
    char room[TS_LABEL_ROOM];
    for (int64_t level = 0; usable && most > 0 && level < ts_min(most + 1, annotation.levels); level++)
        ts_json_add(list, values, ts_json_text(level < most ? ts_annotation_label(&annotation, level, room) : "..."));
    json_t *record = json_pack("{so ss so*}", "column", ts_json_text(column->name), "dtype",
                               usable || index ? type_of(&annotation, index) : "other", "values", values);
    ts_annotation_free(&annotation);
    return record;
}

ts_status ts_put_cells(ts_listing *list, const ts_node *node, ts_error *error)
{
    ts_cells cells = {0};
    const ts_status status = ts_cells_open(&cells, node, error);
    if (status == TS_OK) {
        ts_put_integer(list, "cells", cells.length[TS_OBS]);
        ts_put_integer(list, "genes", cells.length[TS_VAR]);
        ts_put_integer(list, "obs_axis", cells.transposed);
        ts_put(list, "layout", json_string(cells.format));
    }
    for (int axis = 0; axis < 2 && status == TS_OK; axis++) {
        const ts_element *frame = ts_cells_find(&cells, ts_cells_axis_name(axis));
        json_t *columns = ts_put_list(list, ts_cells_axis_name(axis));
        for (int i = 1; frame && i <= frame->columns; i++)
            ts_json_add(list, columns, describe_column(list, &cells, frame + i, i == 1));
    }
    ts_cells_close(&cells);
    return status;
}
