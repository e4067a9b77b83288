#include "io/ragged/ragged.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COMPARED_AT_ONCE = 1 << 16 };

typedef struct {
    char text[24];
} level_name;

const char *ts_level_form_name(ts_level_form form)
{
    static const char *const names[] = {"offsets", "lengths", "absolute"};
    return names[form];
}

static level_name name_level(bool unnumbered, int level, ts_level_form form)
{
    level_name name;
    if (unnumbered)
        snprintf(name.text, sizeof name.text, "%s", ts_level_form_name(form));
    else
        snprintf(name.text, sizeof name.text, "%s_%d", ts_level_form_name(form), level);
    return name;
}

static unsigned stored_forms(const ts_node *node, bool unnumbered, int level)
{
    unsigned forms = 0;
    for (ts_level_form form = 0; form < (unnumbered ? TS_LEVEL_ABSOLUTE : TS_LEVEL_FORMS); form++)
        if (ts_node_has(node, name_level(unnumbered, level, form).text))
            forms |= 1u << form;
    return forms;
}

bool ts_ragged_has_level_named(const ts_ragged *ragged, const char *name)
{
    for (int level = 0; level < ragged->depth; level++)
        for (ts_level_form form = 0; form < TS_LEVEL_FORMS; form++)
            if (strcmp(name, name_level(ragged->unnumbered, level, form).text) == 0)
                return true;
    return false;
}

/* Levels that start at 1 count, so that opening them can say what is missing. */
bool ts_has_levels(const ts_node *node)
{
    return stored_forms(node, false, 0) != 0 || stored_forms(node, false, 1) != 0;
}

bool ts_is_bags(const ts_node *node)
{
    return ts_node_has(node, "indices") && stored_forms(node, true, 0) != 0;
}

bool ts_is_ragged(const ts_node *node)
{
    return (ts_node_has(node, "values") && (ts_has_levels(node) || stored_forms(node, true, 0) != 0)) ||
           ts_is_bags(node);
}

static ts_status count_levels(ts_ragged *ragged, const ts_node *node, ts_error *error)
{
    for (int level = 0; level <= (ragged->unnumbered ? 0 : TS_MAX_LEVELS); level++) {
        const unsigned forms = stored_forms(node, ragged->unnumbered, level);
        if (forms == 0)
            continue;
        if (level > ragged->depth)
            return ts_fail(error, "%s: has level %d, but none of offsets_%d, lengths_%d and absolute_%d", node->name,
                           level, ragged->depth, ragged->depth, ragged->depth);
        if (level == TS_MAX_LEVELS)
            return ts_fail(error, "%s: has more than %d levels, which is the limit", node->name, TS_MAX_LEVELS);
        ragged->level[ragged->depth++].forms = forms;
    }
    return TS_OK;
}

static ts_status open_form(ts_array *array, const ts_ragged *ragged, const ts_node *node, int level, ts_level_form form,
                           ts_error *error)
{
    if (ts_array_open_integers(array, node, name_level(ragged->unnumbered, level, form).text, 1, error))
        return TS_FAILED;
    if (array->count == 0 && form != TS_LEVEL_LENGTHS)
        return ts_fail(error, "%s: is empty, but offsets must start at 0 even if there is no sequence", array->name);
    return ts_array_check_stored(array, error);
}

static const char *noun_of(const ts_ragged *ragged)
{
    return ragged->bags ? "bag" : "sequence";
}

static ts_status compare_lengths(const ts_array *offsets, const ts_array *lengths, const char *noun, ts_error *error)
{
    if (lengths->count != offsets->count - 1)
        return ts_fail(error, "%s: has %" PRId64 " lengths, but %s has %" PRId64 " offsets, which are for %" PRId64,
                       lengths->name, lengths->count, offsets->name, offsets->count, offsets->count - 1);
    int64_t *length = ts_allocate(2 * COMPARED_AT_ONCE + 1, sizeof *length, error);
    if (!length)
        return TS_FAILED;
    int64_t *at = length + COMPARED_AT_ONCE;
    bool failed = false;
    for (int64_t first = 0; first < lengths->count && !failed; first += COMPARED_AT_ONCE) {
        const int64_t count = ts_min(COMPARED_AT_ONCE, lengths->count - first);
        failed = ts_array_read(lengths, (ts_span){first, count}, TS_INT64, length, error) ||
                 ts_array_read(offsets, (ts_span){first, count + 1}, TS_INT64, at, error);
        for (int64_t i = 0; i < count && !failed; i++)
            if (length[i] < 0)
                failed = ts_fail(error, "%s: %s %" PRId64 " has length %" PRId64 ", which is negative", lengths->name,
                                 noun, first + i, length[i]);
            else if (ts_size_add(at[i], length[i]) != at[i + 1])
                failed = ts_fail(error,
                                 "%s: %s %" PRId64 " has length %" PRId64 ", but its offsets in %s are %" PRId64
                                 " and %" PRId64,
                                 lengths->name, noun, first + i, length[i], offsets->name, at[i], at[i + 1]);
    }
    free(length);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status open_rows(ts_ragged *ragged, int k, const ts_array *array, ts_rows *rows, ts_level_form form,
                           ts_error *error)
{
    const int below = form == TS_LEVEL_ABSOLUTE ? ragged->depth : k + 1;
    *rows = (ts_rows){.array = array,
                      .form = form == TS_LEVEL_LENGTHS ? TS_ROWS_LENGTHS : TS_ROWS_OFFSETS,
                      .count = array->count - (form != TS_LEVEL_LENGTHS),
                      .entries = ts_ragged_count(ragged, below),
                      .noun = noun_of(ragged)};
    if (ts_rows_open(rows, error) == TS_OK)
        return TS_OK;
    if (below < ragged->depth)
        return ts_error_append(error, " (level %d must nest the sequences of level %d)", k, below);
    if (form == TS_LEVEL_LENGTHS)
        return TS_FAILED;
    return ts_error_append(error, " (there is an offset for the start of each %s, and a last one for the end of %s)",
                           rows->noun, ragged->values.name);
}

/* The levels below it are open. */
static ts_status open_level(ts_ragged *ragged, const ts_node *node, int k, ts_error *error)
{
    ts_level *level = &ragged->level[k];
    level->form = (ts_level_form)__builtin_ctz(level->forms);
    const unsigned others = level->forms & ~(1u << level->form);
    ts_array lengths = {0};
    ts_array absolute = {0};
    ts_rows summed = {0};
    bool failed = open_form(&level->array, ragged, node, k, level->form, error);
    if (!failed && others & 1u << TS_LEVEL_LENGTHS)
        failed = open_form(&lengths, ragged, node, k, TS_LEVEL_LENGTHS, error) ||
                 compare_lengths(&level->array, &lengths, noun_of(ragged), error) ||
                 open_rows(ragged, k, &lengths, &summed, TS_LEVEL_LENGTHS, error);
    failed = failed || open_rows(ragged, k, &level->array, &level->rows, level->form, error);
    if (!failed && level->form == TS_LEVEL_ABSOLUTE && k + 1 < ragged->depth)
        failed = ts_nest_absolute(ragged, k, error);
    if (!failed && others & 1u << TS_LEVEL_ABSOLUTE)
        failed = open_form(&absolute, ragged, node, k, TS_LEVEL_ABSOLUTE, error) ||
                 ts_compare_absolute(ragged, k, &absolute, error);
    level->type[TS_LEVEL_OFFSETS] = level->array.type;
    level->type[TS_LEVEL_LENGTHS] = lengths.storage ? lengths.type : level->array.type;
    level->type[TS_LEVEL_ABSOLUTE] = absolute.storage ? absolute.type : level->array.type;
    ts_rows_free(&summed);
    ts_array_close(&absolute);
    ts_array_close(&lengths);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status open_rows_of(ts_array *array, const ts_node *node, const char *path, ts_error *error)
{
    if (ts_array_open(array, node, path, error))
        return TS_FAILED;
    if (array->rank == 0)
        return ts_fail(error, "%s: is a scalar, not an array", array->name);
    return ts_array_check_stored(array, error);
}

ts_status ts_ragged_open_sibling(ts_array *array, const ts_ragged *ragged, const ts_node *node, const char *path,
                                 int depth, ts_error *error)
{
    if (!ts_node_has(node, path))
        return TS_OK;
    if (open_rows_of(array, node, path, error))
        return TS_FAILED;
    const int64_t count = ts_ragged_count(ragged, depth);
    if (array->shape[0] != count)
        return ts_fail(error, "%s: has length %" PRId64 ", but %s calls for %" PRId64, array->name, array->shape[0],
                       depth < ragged->depth ? ragged->level[depth].array.name : ragged->values.name, count);
    return TS_OK;
}

ts_status ts_ragged_check_ids(ts_ragged *ragged, const char *what, ts_error *error)
{
    ts_array *values = &ragged->values;
    if (ts_array_check_integers(values, error))
        return TS_FAILED;
    if (values->count != values->shape[0])
        return ts_fail(error, "%s: has %" PRId64 " values in each row, but a row must be one %s", values->name,
                       values->count / values->shape[0], what);
    return TS_OK;
}

/* The values are open. */
static ts_status open_levels(ts_ragged *ragged, const ts_node *node, ts_error *error)
{
    snprintf(ragged->name, sizeof ragged->name, "%s", node->name);
    if (count_levels(ragged, node, error))
        return TS_FAILED;
    for (int k = ragged->depth - 1; k >= 0; k--)
        if (open_level(ragged, node, k, error))
            return TS_FAILED;
    return ts_ragged_open_sibling(&ragged->weights, ragged, node, "weights", ragged->depth, error);
}

ts_status ts_ragged_open_over(ts_ragged *ragged, const ts_node *node, const char *values, ts_error *error)
{
    return open_rows_of(&ragged->values, node, values, error) ? TS_FAILED : open_levels(ragged, node, error);
}

ts_status ts_ragged_open(ts_ragged *ragged, const ts_node *node, ts_error *error)
{
    ragged->bags = ts_is_bags(node);
    ragged->unnumbered = ragged->bags || !ts_has_levels(node);
    if (!ragged->bags)
        return ts_ragged_open_over(ragged, node, "values", error);
    if (ts_array_open_integers(&ragged->values, node, "indices", 1, error) ||
        ts_array_check_stored(&ragged->values, error))
        return TS_FAILED;
    return open_levels(ragged, node, error);
}

void ts_ragged_close(ts_ragged *ragged)
{
    for (ts_level *level = ragged->level; level < ragged->level + ragged->depth; level++) {
        ts_buffer_free(&level->nested);
        ts_buffer_free(&level->preloaded);
        ts_buffer_free(&level->skip_index);
        ts_rows_free(&level->rows);
        ts_array_close(&level->array);
    }
    ts_array_close(&ragged->weights);
    ts_array_close(&ragged->values);
    ragged->depth = 0;
}

int ts_level_declare(ts_output *output, const ts_level_target *target)
{
    char path[TS_MAX_NAME];
    snprintf(path, sizeof path, "%s%s%s", target->group ? target->group : "", target->group ? "/" : "",
             name_level(target->bags, target->level, target->form).text);
    const ts_dataset dataset = {.path = path,
                                .type = target->type,
                                .rank = 1,
                                .shape = {ts_size_add(target->sequences, target->form != TS_LEVEL_LENGTHS)},
                                .computed = TS_INT64,
                                .offsets = target->form != TS_LEVEL_LENGTHS};
    return ts_output_stream(output, &dataset);
}
