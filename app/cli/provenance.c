#include "app/cli/provenance.h"

#include "app/run/task.h"
#include "core/base/crc32.h"
#include "io/fs/inputs.h"

#include <string.h>

typedef struct {
    const char *first, *end;
    const char *instead;
} omission;

ts_status ts_provenance_init(ts_provenance *provenance, int count, char **words, ts_error *error)
{
    return ts_buffer_append(&provenance->words, (const void *)words, count * (int64_t)sizeof *words, error);
}

/* Where a file's name starts in an option's value, or NULL. The option's help says whether it takes one. */
static const char *file_in(const ts_option *option, const char *text)
{
    static const char *const placeholders[] = {"INPUT", "FILE", "TREE", "OUT", "FOLDER"};
    for (int i = 0; text && i < TS_COUNT(placeholders); i++)
        if (strstr(option->value, placeholders[i]))
            return strchr(option->value, '=') && strchr(text, '=') ? strchr(text, '=') + 1 : text;
    return NULL;
}

/* Where "FILE" ends in "FILE:/path". */
static const char *end_of_file(const char *name)
{
    char file[TS_MAX_NAME];
    const char *path;
    ts_error too_long;
    return ts_input_split(name, file, &path, &too_long) == TS_OK && path ? path - 1 : name + strlen(name);
}

ts_status ts_provenance_add_file(ts_provenance *provenance, const char *name, uint32_t role, ts_error *error)
{
    if (ts_buffer_append(&provenance->named, &(ts_named_file){name, role}, sizeof(ts_named_file), error))
        return TS_FAILED;
    const char *base = end_of_file(name);
    while (base > name && base[-1] == '/')
        base--;
    while (base > name && base[-1] != '/')
        base--;
    provenance->files += ts_crc32(0, base, (int64_t)strlen(base));
    return base == name ? TS_OK
                        : ts_buffer_append(&provenance->omitted, &(omission){name, base, ""}, sizeof(omission), error);
}

ts_status ts_provenance_add_option(ts_provenance *provenance, const ts_option *option, const char *text,
                                   ts_error *error)
{
    if (strcmp(option->name, "where") == 0 && *text)
        return ts_buffer_append(&provenance->omitted, &(omission){text, text + strlen(text), "..."}, sizeof(omission),
                                error);
    const char *file = file_in(option, text);
    return file ? ts_provenance_add_file(provenance, file, ts_option_fingerprint(option, text), error) : TS_OK;
}

uint32_t ts_option_fingerprint(const ts_option *option, const char *text)
{
    const char *file = file_in(option, text);
    uint32_t crc = ts_crc32(0, option->name, (int64_t)strlen(option->name) + 1);
    if (file) {
        crc = ts_crc32(crc, text, file - text);
        text = end_of_file(file);
    }
    return text ? ts_crc32(crc, text, (int64_t)strlen(text)) : crc;
}

static ts_status shorten(const ts_provenance *provenance, const char *word, ts_buffer *kept, ts_error *error)
{
    const omission *all = provenance->omitted.data;
    const char *end = word + strlen(word);
    omission found = {end, end, ""};
    for (int64_t i = 0; i < provenance->omitted.size / (int64_t)sizeof *all; i++)
        if ((uintptr_t)all[i].first >= (uintptr_t)word && (uintptr_t)all[i].first < (uintptr_t)end)
            found = all[i];
    kept->size = 0;
    const bool failed = ts_buffer_append(kept, word, found.first - word, error) ||
                        ts_buffer_append(kept, found.instead, (int64_t)strlen(found.instead), error) ||
                        ts_buffer_append(kept, found.end, end + 1 - found.end, error);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status quote(const char *word, ts_buffer *line, ts_error *error)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    const bool quoted = !*word || word[strspn(word, plain)];
    bool failed = ts_buffer_append(line, " '", 1 + quoted, error);
    for (const char *at = word; *at && !failed; at++)
        failed = *at == '\'' ? ts_buffer_append(line, "'\\''", 4, error) : ts_buffer_append(line, at, 1, error);
    return failed ? TS_FAILED : ts_buffer_append(line, "'", quoted, error);
}

ts_status ts_provenance_line(const ts_provenance *provenance, ts_buffer *line, ts_error *error)
{
    const char *const *words = provenance->words.data;
    ts_buffer kept = {0};
    bool failed = ts_buffer_append(line, "treeslice", 9, error);
    for (int64_t i = 0; i < provenance->words.size / (int64_t)sizeof *words && !failed; i++)
        failed = shorten(provenance, words[i], &kept, error) || quote(kept.data, line, error);
    ts_buffer_free(&kept);
    return failed ? TS_FAILED : ts_buffer_append(line, "", 1, error);
}

void ts_provenance_free(ts_provenance *provenance)
{
    ts_buffer_free(&provenance->words);
    ts_buffer_free(&provenance->omitted);
    ts_buffer_free(&provenance->named);
}
