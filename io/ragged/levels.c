#include "io/ragged/levels.h"

#include "io/array/scratch_array.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SKIP_STRIDE = 512, SCAN_BOUNDS = 128 * SKIP_STRIDE, PRELOAD_RATIO = 16 };

static void count_up(int64_t *to, ts_span span)
{
    for (int64_t i = 0; i < span.count; i++)
        to[i] = span.first + i;
}

static bool are_consecutive(const int64_t *bounds, int64_t count)
{
    for (int64_t i = 1; i < count; i++)
        if (bounds[i] != bounds[0] + i)
            return false;
    return true;
}

static ts_status look_up_preloaded(const ts_buffer *preloaded, int64_t *bounds, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        bounds[i] = ((const int64_t *)preloaded->data)[bounds[i]];
    return TS_OK;
}

/* Replaces each bound with the offset that is stored for it. */
static ts_status look_up(const ts_level *level, int64_t *bounds, int64_t count, ts_error *error)
{
    const ts_rows *rows = &level->rows;
    if (count == 0 || rows->count == 0)
        return TS_OK;
    if (level->preloaded.data)
        return look_up_preloaded(&level->preloaded, bounds, count);
    if (are_consecutive(bounds, count))
        return ts_rows_offsets(rows, (ts_span){bounds[0], count - 1}, bounds, error);

    int64_t *which = ts_allocate(count, sizeof *which, error);
    ts_span *entries = which ? ts_allocate(count, sizeof *entries, error) : NULL;
    ts_status status = TS_FAILED;
    if (entries) {
        for (int64_t i = 0; i < count; i++)
            which[i] = ts_min(bounds[i], rows->count - 1);
        status = ts_rows_locate(rows, which, count, entries, error);
    }
    for (int64_t i = 0; i < count && status == TS_OK; i++)
        bounds[i] = bounds[i] < rows->count ? entries[i].first : rows->entries;
    free(entries);
    free(which);
    return status;
}

/* Absolute offsets lead straight to the values, so this way down is never ambiguous. */
static ts_status descend_to_values(const ts_ragged *ragged, int from, int64_t *bounds, int64_t count, ts_error *error)
{
    for (const ts_level *level = ragged->level + from; level < ragged->level + ragged->depth; level++) {
        if (look_up(level, bounds, count, error))
            return TS_FAILED;
        if (level->form == TS_LEVEL_ABSOLUTE)
            break;
    }
    return TS_OK;
}

static ts_status read_absolute(const ts_ragged *ragged, int level, ts_span bounds, int64_t *to, ts_error *error)
{
    count_up(to, bounds);
    return descend_to_values(ragged, level, to, bounds.count, error);
}

/* A level's absolute offsets from one entry of its skip index to just past the next. */
typedef struct {
    const ts_ragged *ragged;
    int level;
    ts_span span;
    int64_t at[SKIP_STRIDE + 2];
} window;

/* Counts the level's bounds that lie at a row of the values, up to two, and gives the first of them. */
static ts_status find_row(window *cursor, int64_t row, ts_span *found, ts_error *error)
{
    const ts_level *level = &cursor->ragged->level[cursor->level];
    const bool within = cursor->span.count > 0 && cursor->at[0] < row && row < cursor->at[cursor->span.count - 1];
    if (!within) {
        const ts_offsets skip_index = {level->skip_index.data, level->skip_index.size / (int64_t)sizeof(int64_t)};
        cursor->span.first = ts_offsets_find(skip_index, row - 1) * SKIP_STRIDE;
        cursor->span.count = ts_min(TS_COUNT(cursor->at), level->rows.count + 1 - cursor->span.first);
        if (read_absolute(cursor->ragged, cursor->level, cursor->span, cursor->at, error))
            return TS_FAILED;
    }
    const int64_t first = row == 0 ? 0 : ts_offsets_find((ts_offsets){cursor->at, cursor->span.count}, row - 1) + 1;
    *found = (ts_span){cursor->span.first + first, 0};
    while (found->count < 2 && first + found->count < cursor->span.count && cursor->at[first + found->count] == row)
        found->count++;
    return TS_OK;
}

/* A level's first and last bounds are those of the next level. Any other could lie on either side of an empty
 * sequence that it touches. */
static ts_status descend_absolute(const ts_ragged *ragged, int from, int64_t *bounds, int64_t count, ts_error *error)
{
    const ts_level *level = &ragged->level[from];
    if (level->nested.data)
        return look_up_preloaded(&level->nested, bounds, count);
    window below = {.ragged = ragged, .level = from + 1};
    ts_buffer rows = {0};
    bool failed = ts_buffer_append(&rows, bounds, count * (int64_t)sizeof *bounds, error) ||
                  look_up(level, rows.data, count, error);
    for (int64_t i = 0; i < count && !failed; i++) {
        const int64_t row = ((const int64_t *)rows.data)[i];
        ts_span found = {bounds[i] == 0 ? 0 : ts_ragged_count(ragged, from + 1), 1};
        if (bounds[i] > 0 && bounds[i] < level->rows.count)
            failed = find_row(&below, row, &found, error);
        if (!failed && found.count > 1)
            failed = ts_fail(error,
                             "%s: is ambiguous: offset %" PRId64 " is %" PRId64 ", where sequence %" PRId64
                             " of level %d is empty and could belong to either side",
                             level->array.name, bounds[i], row, found.first, from + 1);
        bounds[i] = found.first;
    }
    ts_buffer_free(&rows);
    return failed ? TS_FAILED : TS_OK;
}

/* Bounds in order share their searches of the next level, which shuffled ones would each repeat. */
static ts_status preload_nested(ts_ragged *ragged, int level, ts_error *error)
{
    const ts_span all = {0, ts_ragged_count(ragged, level) + 1};
    ts_buffer bounds = {0};
    if (ts_buffer_resize(&bounds, all.count, sizeof(int64_t), error))
        return TS_FAILED;
    count_up(bounds.data, all);
    const ts_status status = descend_absolute(ragged, level, bounds.data, all.count, error);
    ragged->level[level].nested = bounds;
    return status;
}

ts_status ts_ragged_preload(ts_ragged *ragged, int64_t count, bool in_order, ts_error *error)
{
    for (int k = ragged->depth - 1; k >= 0; k--) {
        ts_level *level = &ragged->level[k];
        const ts_span all = {0, level->rows.count};
        if (all.count / PRELOAD_RATIO >= count) {
            const int64_t inflated = ts_size_multiply(count, level->array.chunk_bytes);
            if (!in_order && inflated > all.count * level->array.type.width &&
                ts_array_move_to_scratch(&level->array, error))
                return TS_FAILED;
            continue;
        }
        const bool searches = level->form == TS_LEVEL_ABSOLUTE && k + 1 < ragged->depth && !level->ambiguous;
        if (ts_buffer_resize(&level->preloaded, all.count + 1, sizeof(int64_t), error) ||
            ts_rows_offsets(&level->rows, all, level->preloaded.data, error) ||
            (searches && preload_nested(ragged, k, error)))
            return TS_FAILED;
    }
    return TS_OK;
}

ts_status ts_ragged_descend(const ts_ragged *ragged, int from, int to, int64_t *bounds, int64_t count, ts_error *error)
{
    if (to == ragged->depth)
        return descend_to_values(ragged, from, bounds, count, error);
    for (int k = from; k < to; k++)
        if (ragged->level[k].form == TS_LEVEL_ABSOLUTE ? descend_absolute(ragged, k, bounds, count, error)
                                                       : look_up(&ragged->level[k], bounds, count, error))
            return TS_FAILED;
    return TS_OK;
}

static ts_status refuse_backwards(const ts_ragged *ragged, int from, int to, ts_span range, int64_t start, int64_t end,
                                  ts_error *error)
{
    return ts_fail(error,
                   "%s: offsets decrease at or below level %d: sequences %" PRId64 "..%" PRId64
                   " would run from %" PRId64 " back to %" PRId64 " in %s",
                   ragged->name, from, range.first, range.first + range.count - 1, start, end,
                   to < ragged->depth ? ragged->level[to].array.name : ragged->values.name);
}

ts_status ts_ragged_descend_spans(const ts_ragged *ragged, int from, int to, ts_span *spans, int64_t count,
                                  ts_error *error)
{
    if (from == to)
        return TS_OK;
    int64_t *bounds = ts_allocate(2 * count, sizeof *bounds, error);
    if (!bounds)
        return TS_FAILED;
    int64_t *next = bounds;
    for (const ts_span *span = spans; span < spans + count; span++) {
        if (span->count == 0)
            continue;
        *next++ = span->first;
        *next++ = span->first + span->count;
    }
    ts_status status = ts_ragged_descend(ragged, from, to, bounds, next - bounds, error);
    next = bounds;
    for (ts_span *span = spans; span < spans + count && status == TS_OK; span++) {
        if (span->count == 0) {
            span->first = 0;
            continue;
        }
        if (next[1] < next[0])
            status = refuse_backwards(ragged, from, to, *span, next[0], next[1], error);
        *span = (ts_span){next[0], next[1] - next[0]};
        next += 2;
    }
    free(bounds);
    return status;
}

ts_status ts_ragged_lengths(const ts_ragged *ragged, int level, int to, const ts_span *spans, int64_t count,
                            ts_buffer *lengths, ts_error *error)
{
    int64_t bounds = 0;
    for (const ts_span *span = spans; span < spans + count; span++)
        bounds += span->count + (span->count > 0);
    lengths->size = 0;
    if (bounds == 0)
        return TS_OK;
    if (ts_buffer_resize(lengths, bounds, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *at = lengths->data;
    for (const ts_span *span = spans; span < spans + count; span++) {
        const ts_span around = {span->first, span->count + (span->count > 0)};
        count_up(at, around);
        at += around.count;
    }
    if (ts_ragged_descend(ragged, level, to, lengths->data, bounds, error))
        return TS_FAILED;

    at = lengths->data;
    int64_t *length = lengths->data;
    for (const ts_span *span = spans; span < spans + count; span++) {
        for (int64_t i = 0; i < span->count; i++) {
            if (at[i + 1] < at[i])
                return refuse_backwards(ragged, level, to, (ts_span){span->first + i, 1}, at[i], at[i + 1], error);
            *length++ = at[i + 1] - at[i];
        }
        at += span->count + (span->count > 0);
    }
    lengths->size = (char *)length - (char *)lengths->data;
    return TS_OK;
}

ts_status ts_level_measure(const ts_ragged *ragged, int level, ts_level_statistics *statistics, ts_error *error)
{
    const int64_t count = ts_ragged_count(ragged, level);
    const int to = ragged->level[level].ambiguous ? ragged->depth : level + 1;
    ts_level_statistics found = {.count = count, .shortest = count > 0 ? INT64_MAX : 0};
    ts_buffer lengths = {0};
    ts_status status = TS_OK;
    for (int64_t first = 0; first < count && status == TS_OK; first += SCAN_BOUNDS) {
        const ts_span span = {first, ts_min(SCAN_BOUNDS, count - first)};
        status = ts_ragged_lengths(ragged, level, to, &span, 1, &lengths, error);
        for (int64_t i = 0; i < span.count && status == TS_OK; i++) {
            const int64_t length = ((const int64_t *)lengths.data)[i];
            found.total += length;
            found.shortest = ts_min(found.shortest, length);
            found.longest = ts_max(found.longest, length);
            found.empty += length == 0;
        }
    }
    ts_buffer_free(&lengths);
    *statistics = found;
    return status;
}

/* Reading every bound also shows that they never decrease, which searching among them relies on. */
static ts_status build_skip_index(ts_ragged *ragged, int level, int64_t *block, ts_error *error)
{
    const int64_t count = ts_ragged_count(ragged, level);
    for (int64_t first = 0; first <= count; first += SCAN_BOUNDS) {
        const ts_span span = {first, ts_min(SCAN_BOUNDS, count - first) + 1};
        if (read_absolute(ragged, level, span, block, error))
            return TS_FAILED;
        for (int64_t i = 1; i < span.count; i++)
            if (block[i] < block[i - 1])
                return refuse_backwards(ragged, level, ragged->depth, (ts_span){first + i - 1, 1}, block[i - 1],
                                        block[i], error);
        for (int64_t i = 0; i < ts_min(span.count, SCAN_BOUNDS); i += SKIP_STRIDE)
            if (ts_buffer_append(&ragged->level[level].skip_index, block + i, sizeof *block, error))
                return TS_FAILED;
    }
    return TS_OK;
}

static ts_status find_inner_bounds(ts_ragged *ragged, int from, int64_t *block, ts_error *error)
{
    ts_level *level = &ragged->level[from];
    window below = {.ragged = ragged, .level = from + 1};
    for (int64_t first = 0; first < level->rows.count; first += SCAN_BOUNDS) {
        const ts_span span = {first, ts_min(SCAN_BOUNDS, level->rows.count - first)};
        if (ts_rows_offsets(&level->rows, span, block, error))
            return TS_FAILED;
        ts_span found = {0, 0};
        for (int64_t i = first == 0; i < span.count; i++) {
            const bool repeated = found.count > 0 && block[i] == block[i - 1];
            if (!repeated && find_row(&below, block[i], &found, error))
                return TS_FAILED;
            if (found.count == 0)
                return ts_fail(error,
                               "%s: the levels do not nest: offset %" PRId64 " is %" PRId64
                               ", which is inside sequence %" PRId64 " of level %d",
                               level->array.name, first + i, block[i], found.first - 1, from + 1);
            level->ambiguous = level->ambiguous || found.count > 1;
        }
    }
    return TS_OK;
}

ts_status ts_nest_absolute(ts_ragged *ragged, int level, ts_error *error)
{
    const int64_t below = ts_ragged_count(ragged, level + 1);
    if (ts_ragged_count(ragged, level) == 0 && below > 0)
        return ts_fail(error, "%s: the levels do not nest: it has no sequence to hold the %" PRId64 " of level %d",
                       ragged->level[level].array.name, below, level + 1);
    int64_t *block = ts_allocate(SCAN_BOUNDS + 1, sizeof *block, error);
    const bool failed =
        !block || build_skip_index(ragged, level + 1, block, error) || find_inner_bounds(ragged, level, block, error);
    free(block);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_compare_absolute(const ts_ragged *ragged, int level, const ts_array *absolute, ts_error *error)
{
    const char *other = ragged->level[level].array.name;
    const int64_t count = ts_ragged_count(ragged, level) + 1;
    if (absolute->count != count)
        return ts_fail(error, "%s: has %" PRId64 " offsets, but %s calls for %" PRId64, absolute->name, absolute->count,
                       other, count);
    int64_t *stored = ts_allocate(2 * SCAN_BOUNDS, sizeof *stored, error);
    if (!stored)
        return TS_FAILED;
    int64_t *derived = stored + SCAN_BOUNDS;
    bool failed = false;
    for (int64_t first = 0; first < count && !failed; first += SCAN_BOUNDS) {
        const ts_span span = {first, ts_min(SCAN_BOUNDS, count - first)};
        failed = ts_array_read(absolute, span, TS_INT64, stored, error) ||
                 read_absolute(ragged, level, span, derived, error);
        for (int64_t i = 0; i < span.count && !failed; i++)
            if (stored[i] != derived[i])
                failed = ts_fail(error, "%s: offset %" PRId64 " is %" PRId64 ", but %s makes it %" PRId64,
                                 absolute->name, first + i, stored[i], other, derived[i]);
    }
    free(stored);
    return failed ? TS_FAILED : TS_OK;
}
