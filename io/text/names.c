#include "io/text/names.h"

#include "core/text/id_column.h"
#include "io/text/source.h"

#include <inttypes.h>

static ts_status add_name(ts_name_list *names, ts_field name, int64_t line, ts_error *error)
{
    const int64_t start = names->text.size;
    if (ts_name_check(name, "name", error) || ts_buffer_resize(&names->text, start + name.length + 1, 1, error) ||
        ts_buffer_append(&names->lines, &line, sizeof line, error))
        return ts_error_at(error, "%s: line %" PRId64, names->file, line);
    char *text = (char *)names->text.data + start;
    const int length = ts_field_copy(name, text);
    text[length] = '\0';
    names->text.size = start + length + 1;
    names->has_heading |= names->count++ == 0 && ts_is_item_heading(name);
    return TS_OK;
}

static ts_status add_block(ts_name_list *names, const ts_buffer *block, int64_t *line, ts_error *error)
{
    const char *end = (const char *)block->data + block->size;
    ts_record record;
    for (const char *at = block->data; at < end; *line += record.lines) {
        const bool comment = memcmp(ts_skip_mark(at), "# ", 2) == 0;
        at = ts_record_split(&record, at, end, (ts_dialect){'\t', false, comment ? TS_NO : TS_AUTO});
        if (!comment && record.filled > 1)
            return ts_fail(error, "%s: line %" PRId64 " has several columns, but must hold one name", names->file,
                           *line);
        if (!comment && record.filled == 1 && add_name(names, record.field[0], *line, error))
            return TS_FAILED;
    }
    return TS_OK;
}

ts_status ts_name_list_read(ts_name_list *names, ts_inputs *inputs, const char *file, ts_error *error)
{
    ts_source source = {0};
    ts_buffer block = {0};
    int64_t line = 1;
    ts_status status = ts_source_open(&source, inputs, file, error);
    memcpy(names->file, source.name, sizeof names->file);
    while (!status && !(status = ts_source_read(&source, TS_MIB, &(ts_dialect){.separator = '\t'}, &block, error)) &&
           block.size > 0)
        status = add_block(names, &block, &line, error);
    ts_buffer_free(&block);
    ts_source_close(&source);
    return status;
}

void ts_name_list_free(ts_name_list *names)
{
    ts_buffer_free(&names->text);
    ts_buffer_free(&names->lines);
}
