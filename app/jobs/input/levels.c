/* A selection is a series of runs of outermost sequences: one for a plain range, otherwise one for each sequence. A run
 * is a single span at every depth, so each depth is cut like rows of entries, and a long run spreads over batches. */
#include "app/jobs/input/levels.h"

#include "core/batch/ragged.h"

enum {
    RUNS_AT_ONCE = 1 << 16,
    RUN_COST = 128,     /* bytes of bookkeeping while a run is looked up */
    SEQUENCE_COST = 32, /* a length, an offset, and what is read to find them */
};

typedef struct {
    ts_level_columns written;
    bool leads; /* the batch begins its columns */
} batch_header;

static bool is_one_run(const ts_axis *selected)
{
    return !selected || (!selected->listed && selected->step == 1);
}

static ts_status list_runs(const ts_levels *levels, ts_span which, ts_buffer *runs, ts_error *error)
{
    if (ts_buffer_resize(runs, which.count, sizeof(ts_span), error))
        return TS_FAILED;
    const ts_axis *selected = levels->selected;
    ts_span *run = runs->data;
    for (int64_t i = which.first; i < which.first + which.count; i++)
        *run++ = selected ? (ts_span){ts_axis_at(selected, i), is_one_run(selected) ? selected->count : 1}
                          : (ts_span){0, ts_ragged_count(levels->ragged, 0)};
    return TS_OK;
}

static ts_status cut_runs(ts_levels *levels, ts_span which, ts_buffer *runs, ts_error *error)
{
    if (list_runs(levels, which, runs, error))
        return TS_FAILED;
    for (int depth = 0; depth <= levels->count; depth++) {
        if (depth > 0 && ts_ragged_descend_spans(levels->ragged, depth - 1, depth, runs->data, which.count, error))
            return TS_FAILED;
        if (ts_row_batches_add(&levels->batching[depth], runs->data, which.count, error))
            return TS_FAILED;
    }
    return TS_OK;
}

ts_status ts_levels_open(ts_levels *levels, const ts_ragged *ragged, const ts_levels_request *request,
                         const ts_run *run, ts_error *error)
{
    levels->ragged = ragged;
    levels->selected = request->selected;
    levels->count = ragged->depth - request->drops_innermost;
    for (int depth = 0; depth <= levels->count; depth++) {
        const int64_t cost = depth < levels->count ? SEQUENCE_COST : ts_max(request->row_cost, 1);
        levels->batching[depth] =
            (ts_row_batches){.batch_bytes = run->batch_bytes, .row_cost = RUN_COST, .entry_cost = cost};
    }

    const int64_t total = is_one_run(levels->selected) ? 1 : levels->selected->count;
    ts_buffer runs = {0};
    bool failed = false;
    for (int64_t first = 0; first < total && !failed; first += RUNS_AT_ONCE)
        failed = cut_runs(levels, (ts_span){first, ts_min(RUNS_AT_ONCE, total - first)}, &runs, error);
    ts_buffer_free(&runs);

    for (int depth = 0; depth <= levels->count && !failed; depth++) {
        failed = ts_row_batches_finish(&levels->batching[depth], error);
        levels->elements[depth] = levels->batching[depth].entries;
    }
    for (int k = 0; k < levels->count; k++) {
        levels->written[k].forms = request->forms ? request->forms : ragged->level[k].forms;
        levels->batches += levels->batching[k].batches;
    }
    return failed ? TS_FAILED : TS_OK;
}

/* The parts' common type, widened if need be. Lengths that were stored as lengths fit their type already. */
static ts_type choose_type(ts_levels *const *parts, int count, int k, ts_level_form form)
{
    ts_type type = parts[0]->ragged->level[k].type[form];
    int64_t largest = 0;
    for (int i = 0; i < count; i++) {
        const ts_level *level = &parts[i]->ragged->level[k];
        const int64_t total = parts[i]->elements[form == TS_LEVEL_ABSOLUTE ? parts[i]->count : k + 1];
        if (!ts_type_equal(level->type[form], type))
            type = TS_INT64;
        if (form != TS_LEVEL_LENGTHS)
            largest = ts_size_add(largest, total);
        else if (!(level->forms & 1u << TS_LEVEL_LENGTHS))
            largest = ts_max(largest, total);
    }
    return ts_type_holding(type, largest);
}

void ts_levels_declare_joined(ts_levels *const *parts, int count, ts_output *output)
{
    for (int k = 0; k < parts[0]->count; k++) {
        ts_level_columns *written = &parts[0]->written[k];
        ts_level_target target = {.bags = parts[0]->bags, .level = k};
        for (int i = 0; i < count; i++)
            target.sequences = ts_size_add(target.sequences, parts[i]->elements[k]);
        for (target.form = 0; target.form < TS_LEVEL_FORMS; target.form++) {
            target.type = choose_type(parts, count, k, target.form);
            written->column[target.form] = written->forms & 1u << target.form ? ts_level_declare(output, &target) : -1;
        }
        for (int i = 1; i < count; i++) {
            parts[i]->written[k] = *written;
            parts[i]->follows = true;
        }
    }
}

void ts_levels_declare(ts_levels *levels, ts_output *output)
{
    ts_levels_declare_joined(&levels, 1, output);
}

void ts_levels_close(ts_levels *levels)
{
    for (int depth = 0; depth < TS_COUNT(levels->batching); depth++)
        ts_row_batches_free(&levels->batching[depth]);
}

ts_status ts_levels_spans(const ts_levels *levels, int depth, int64_t index, ts_buffer *spans, ts_error *error)
{
    const ts_row_batch cut = ts_row_batches_at(&levels->batching[depth], index);
    if (list_runs(levels, cut.rows, spans, error) ||
        ts_ragged_descend_spans(levels->ragged, 0, depth, spans->data, cut.rows.count, error))
        return TS_FAILED;
    ts_span *span = spans->data;
    int64_t kept = 0;
    int64_t left = cut.entries.count;
    for (int64_t i = 0; i < cut.rows.count; i++) {
        const int64_t skipped = i == 0 ? cut.skipped : 0;
        span[kept] = (ts_span){span[i].first + skipped, ts_min(span[i].count - skipped, left)};
        left -= span[kept].count;
        kept += span[kept].count > 0;
    }
    spans->size = kept * (int64_t)sizeof *span;
    return TS_OK;
}

ts_status ts_levels_read(const ts_levels *levels, int64_t index, ts_levels_in *in, ts_buffer *scratch, ts_error *error)
{
    int k = 0;
    for (; index >= levels->batching[k].batches; k++)
        index -= levels->batching[k].batches;
    const ts_level_columns *written = &levels->written[k];
    const batch_header header = {*written, index == 0 && !levels->follows};
    if (ts_buffer_append(&in->header, &header, sizeof header, error) ||
        ts_levels_spans(levels, k, index, scratch, error))
        return TS_FAILED;
    const int64_t count = scratch->size / (int64_t)sizeof(ts_span);
    const unsigned absolute = 1u << TS_LEVEL_ABSOLUTE;
    if (written->forms & ~absolute &&
        ts_ragged_lengths(levels->ragged, k, k + 1, scratch->data, count, &in->lengths, error))
        return TS_FAILED;
    if (written->forms & absolute)
        return ts_ragged_lengths(levels->ragged, k, levels->count, scratch->data, count, &in->row_counts, error);
    return TS_OK;
}

static ts_status write_offsets(const ts_buffer *lengths, bool leads, int column, ts_batch *batch, ts_error *error)
{
    if (column < 0)
        return TS_OK;
    return ts_offsets_from_lengths(lengths->data, lengths->size / (int64_t)sizeof(int64_t), leads, &batch->out[column],
                                   &batch->rebase[column], error);
}

ts_status ts_levels_compute(ts_levels_in *in, ts_batch *batch, ts_error *error)
{
    const batch_header *header = in->header.data;
    const int *column = header->written.column;
    if (write_offsets(&in->lengths, header->leads, column[TS_LEVEL_OFFSETS], batch, error) ||
        write_offsets(&in->row_counts, header->leads, column[TS_LEVEL_ABSOLUTE], batch, error))
        return TS_FAILED;
    if (column[TS_LEVEL_LENGTHS] >= 0)
        ts_buffer_swap(&in->lengths, &batch->out[column[TS_LEVEL_LENGTHS]]);
    return TS_OK;
}
