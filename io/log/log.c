#include "io/log/log.h"

ts_status ts_log_ids_make_text(ts_log_ids *ids, ts_error *error)
{
    if (ids->kind == TS_IDS_TEXT)
        return TS_OK;
    ids->kind = TS_IDS_TEXT;
    return ts_string_dict_init(&ids->names, error);
}

void ts_log_free(ts_log *log)
{
    ts_log_rows_free(&log->rows);
    for (ts_role role = 0; role < TS_TIME; role++)
        ts_string_dict_free(&log->ids[role].names);
}
