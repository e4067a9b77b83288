#include "io/log/log.h"

#include <inttypes.h>

ts_status ts_log_ids_make_text(ts_log_ids *ids, ts_error *error)
{
    if (ids->kind == TS_IDS_TEXT)
        return TS_OK;
    ids->kind = TS_IDS_TEXT;
    return ts_string_dict_init(&ids->names, error);
}

ts_status ts_log_make_room(ts_log *log, ts_error *error)
{
    return log->on_full && log->rows.count >= log->most_rows ? log->on_full(log->owner, error) : TS_OK;
}

ts_log_schema ts_log_schema_of(const ts_log *log)
{
    ts_log_schema schema = {.files = log->files, .tick = log->tick};
    memcpy(schema.has, log->has, sizeof log->has);
    for (ts_role role = 0; role < TS_TIME; role++)
        schema.kind[role] = log->ids[role].kind;
    return schema;
}

ts_status ts_log_adopt(ts_log *log, const ts_log_schema *schema, ts_error *error)
{
    for (ts_role role = 0; role < TS_TIME; role++) {
        if (schema->kind[role] == TS_IDS_TEXT && ts_log_ids_make_text(&log->ids[role], error))
            return TS_FAILED;
        log->ids[role].kind = schema->kind[role];
    }
    memcpy(log->has, schema->has, sizeof log->has);
    log->files = schema->files;
    log->tick = schema->tick;
    return TS_OK;
}

ts_status ts_bad_line_describe(const ts_bad_line *bad, bool stopped, ts_error *error)
{
    return ts_fail(error, "%s: line %" PRId64 ": %s%s", bad->file, bad->line, bad->cause.message,
                   stopped ? " (" TS_PARAM(skip_bad_lines) " skips such lines)" : "");
}

void ts_log_free(ts_log *log)
{
    ts_log_rows_free(&log->rows);
    for (ts_role role = 0; role < TS_TIME; role++)
        ts_string_dict_free(&log->ids[role].names);
}
