#include "app/jobs/slice/groups.h"

#include "core/base/crc32.h"
#include "core/text/field.h"
#include "io/cells/write.h"
#include "io/fs/folder.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A file's name has at most 255 bytes, and MPI-IO takes paths of about 220. */
enum { LONGEST_STEM = 120, NAME_ROOM = LONGEST_STEM + 32 };

typedef struct {
    int64_t level; /* one that has its value; -1 for the missing value */
    char name[NAME_ROOM];
    bool ambiguous; /* the name alone does not tell the value */
} group;

static bool is_plain(unsigned char byte, bool first)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || ts_is_digit((char)byte) ||
           ts_is_among((char)byte, first ? "_+(" : "_+(),.=- ");
}

/* Every byte that could mean something to a file system or a command becomes %XX, as % and ~ do themselves. So two
 * values never share a whole name, and none has that of the missing or the empty value. */
static void name_group(group *named, const char *value)
{
    if (!value || !*value) {
        snprintf(named->name, sizeof named->name, "%s", value ? "%empty" : "%missing");
        return;
    }
    const bool utf8 = ts_field_is_utf8(ts_field_of(value));
    const unsigned char *byte = (const unsigned char *)value;
    int length = 0;
    for (; *byte && (length < LONGEST_STEM || (utf8 && (*byte & 0xC0) == 0x80)); byte++) {
        const bool kept = is_plain(*byte, length == 0) || (utf8 && *byte >= 0x80);
        length += snprintf(named->name + length, sizeof named->name - (size_t)length, kept ? "%c" : "%%%02X", *byte);
    }
    named->ambiguous = *byte != '\0';
}

static int namesake(const group *all, int count, int own)
{
    for (int other = 0; other < count; other++)
        if (other != own && strcasecmp(all[own].name, all[other].name) == 0)
            return other;
    return -1;
}

static const char *value_of(const ts_annotation *column, const group *each, char room[TS_LABEL_ROOM])
{
    return each->level < 0 ? NULL : ts_annotation_label(column, each->level, room);
}

/* A name that was cut short, or differs from another only in letter case, ends in the CRC-32 of its value. */
static ts_status add_files(ts_groups *groups, group *all, const ts_annotation *column, const char *by,
                           ts_output *folder, ts_error *error)
{
    char room[TS_LABEL_ROOM];
    for (int i = 0; i < groups->count; i++)
        name_group(all + i, value_of(column, all + i, room));
    for (int i = 0; i < groups->count; i++)
        all[i].ambiguous |= namesake(all, groups->count, i) >= 0;
    for (int i = 0; i < groups->count; i++) {
        const char *value = value_of(column, all + i, room);
        const size_t length = strlen(all[i].name);
        if (value && all[i].ambiguous)
            snprintf(all[i].name + length, NAME_ROOM - length, "~%08" PRIx32 ".h5ad",
                     ts_crc32(0, value, (int64_t)strlen(value)));
        else
            snprintf(all[i].name + length, NAME_ROOM - length, ".h5ad");
        if (namesake(all, i, i) >= 0)
            return ts_fail(error, "two of its values would both be written to %s; rename one", all[i].name);
        groups->output[i] = ts_output_add_file(folder, all[i].name);
        const bool printable = value && ts_field_is_utf8(ts_field_of(value));
        ts_cells_mark_split(groups->output[i], all[i].name, by, printable ? value : NULL);
    }
    return TS_OK;
}

/* Turns `file_of`, which says for each level plus 1 whether a selected row has it, into the files of those levels. */
static ts_status number_groups(ts_groups *groups, group *all, const ts_annotation *column, int32_t *file_of,
                               ts_error *error)
{
    const int64_t *order = column->order.data;
    const int64_t sorted = column->order.size / (int64_t)sizeof *order;
    int64_t count = 0;
    for (int64_t i = 0, last = -1; i <= sorted; i++) {
        const int64_t level = i < sorted ? order[i] : -1;
        if (!file_of[level + 1])
            continue;
        count += last < 0 || level < 0 || ts_annotation_compare(column, level, ts_annotation_level(column, last)) != 0;
        last = level;
        file_of[level + 1] = (int32_t)count - 1;
        if (count <= TS_MAX_GROUPS)
            all[count - 1].level = level;
    }
    if (count > TS_MAX_GROUPS)
        return ts_fail(error,
                       "it has %" PRId64 " values, and the limit is %d files; select fewer with " TS_PARAM(where),
                       count, TS_MAX_GROUPS);
    groups->count = (int)count;
    return count > 0 ? TS_OK : ts_fail(error, "nothing is selected, so there is no file to write");
}

ts_status ts_groups_open(ts_groups *groups, const ts_annotation *column, const char *by, const ts_axis *selected,
                         ts_output *folder, ts_error *error)
{
    int32_t *file_of = ts_allocate(column->levels + 1, sizeof *file_of, error);
    group *all = ts_allocate(TS_MAX_GROUPS, sizeof *all, error);
    bool failed = !file_of || !all || ts_buffer_resize(&groups->block, selected->count, 2 * sizeof(int32_t), error);
    for (int64_t place = 0; place < selected->count && !failed; place++)
        file_of[ts_annotation_code(column, ts_axis_at(selected, place)) + 1] = true;
    failed = failed || number_groups(groups, all, column, file_of, error) ||
             ts_folder_check_descriptors(groups->count, 3, error) || add_files(groups, all, column, by, folder, error);
    int32_t *map = groups->block.data;
    for (int64_t place = 0; place < selected->count && !failed; place++) {
        map[place] = file_of[ts_annotation_code(column, ts_axis_at(selected, place)) + 1];
        map[selected->count + place] = (int32_t)groups->size[map[place]]++;
    }
    free(all);
    free(file_of);
    return failed ? TS_FAILED : TS_OK;
}
