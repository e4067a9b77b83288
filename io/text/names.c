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

typedef struct {
    int64_t line, skipped; /* the next line, and the first that is a comment or a header */
    char separator;
    bool labelled; /* the first column numbers the rows */
} reader;

/* As ,gene or "","x", which pandas and R write above their row numbers. */
static bool read_label_header(reader *in, ts_record *record, const char *at, const char *end)
{
    for (const char *separator = ",;\t"; *separator && !in->labelled; separator++) {
        ts_record_split(record, at, end, (ts_dialect){.separator = *separator});
        in->labelled = record->filled == 2 && record->field[0].length == 0;
        in->separator = (char)(in->labelled ? *separator : '\t');
    }
    return in->labelled;
}

static ts_status add_block(ts_name_list *names, const ts_buffer *block, reader *in, ts_error *error)
{
    const char *end = (const char *)block->data + block->size;
    ts_record record;
    for (const char *at = block->data; at < end; in->line += record.lines) {
        const bool comment = memcmp(ts_skip_mark(at), "# ", 2) == 0;
        const bool header = !comment && names->count == 0 && !in->labelled && read_label_header(in, &record, at, end);
        at = ts_record_split(&record, at, end, (ts_dialect){in->separator, false, comment ? TS_NO : TS_AUTO});
        if ((comment || header) && !in->skipped)
            in->skipped = in->line;
        if (comment || header || record.filled == 0)
            continue;
        if (record.filled != 1 + in->labelled || (in->labelled && !ts_field_is_digits(record.field[0])))
            return ts_fail(error, "%s: line %" PRId64 " %s", names->file, in->line,
                           in->labelled ? "must hold a row number and a name, as its header says"
                                        : "has several columns, but must hold one name");
        if (add_name(names, record.field[in->labelled], in->line, error))
            return TS_FAILED;
    }
    return TS_OK;
}

ts_status ts_name_list_read(ts_name_list *names, ts_inputs *inputs, const char *file, ts_error *error)
{
    ts_source source = {0};
    ts_buffer block = {0};
    reader in = {.line = 1, .separator = '\t'};
    ts_status status = ts_source_open(&source, inputs, file, error);
    memcpy(names->file, source.name, sizeof names->file);
    while (!status && !(status = ts_source_read(&source, TS_MIB, &(ts_dialect){.separator = '\t'}, &block, error)) &&
           block.size > 0)
        status = add_block(names, &block, &in, error);
    if (!status && names->count == 0 && in.skipped)
        status = ts_fail(error, "%s: line %" PRId64 " has no name, and nor has any other", names->file, in.skipped);
    ts_buffer_free(&block);
    ts_source_close(&source);
    return status;
}

void ts_name_list_free(ts_name_list *names)
{
    ts_buffer_free(&names->text);
    ts_buffer_free(&names->lines);
}
