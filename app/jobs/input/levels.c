/* A selection is a series of runs of outermost sequences: one for a plain range, otherwise one for each sequence. A run
 * is a single span at every depth, so each depth is cut like rows of entries, and a long run spreads over batches. */
#include "app/jobs/input/levels.h"

#include "core/batch/ragged.h"

enum {
    RUNS_AT_ONCE = 1 << 16,
    RUN_COST = 128,     /* bytes of bookkeeping while a run is looked up */
    SEQUENCE_COST = 32, /* a length, an offset, and what is read to find them */
};

/* A batch's notes start with a column for each form, or -1. */
enum { NOTE_LEADS = TS_LEVEL_FORMS, NOTE_OWNED = TS_NOTES - 1 };
enum { IN_LENGTHS, IN_ROW_COUNTS };

static bool is_one_run(const ts_selected_sequences *selected)
{
    return !selected->list && selected->step == 1;
}

static ts_status list_runs(const ts_selected_sequences *selected, ts_span which, ts_buffer *runs, ts_error *error)
{
    if (ts_buffer_resize(runs, which.count, sizeof(ts_span), error))
        return TS_FAILED;
    ts_span *run = runs->data;
    for (int64_t i = which.first; i < which.first + which.count; i++)
        *run++ = (ts_span){selected->list ? selected->list[i] : selected->first + i * selected->step,
                           is_one_run(selected) ? selected->count : 1};
    return TS_OK;
}

static ts_status cut_runs(ts_levels *levels, ts_span which, ts_buffer *runs, ts_error *error)
{
    if (list_runs(&levels->selected, which, runs, error))
        return TS_FAILED;
    for (int depth = 0; depth <= levels->count; depth++) {
        if (depth > 0 && ts_ragged_descend_spans(levels->ragged, depth - 1, depth, runs->data, which.count, error))
            return TS_FAILED;
        if (ts_row_batches_add(&levels->cuts[depth], runs->data, which.count, error))
            return TS_FAILED;
    }
    return TS_OK;
}

ts_status ts_levels_open(ts_levels *levels, const ts_ragged *ragged, const ts_levels_request *request,
                         const ts_run *run, ts_error *error)
{
    const ts_selected_sequences all = {.step = 1, .count = ts_ragged_count(ragged, 0)};
    levels->ragged = ragged;
    levels->selected = request->selected ? *request->selected : all;
    levels->count = ragged->depth - request->drops_innermost;
    for (int depth = 0; depth <= levels->count; depth++) {
        const int64_t cost = depth < levels->count ? SEQUENCE_COST : ts_max(request->row_cost, 1);
        levels->cuts[depth] =
            (ts_row_batches){.batch_bytes = run->batch_bytes, .row_cost = RUN_COST, .entry_cost = cost};
    }

    const int64_t total = is_one_run(&levels->selected) ? 1 : levels->selected.count;
    ts_buffer runs = {0};
    bool failed = false;
    for (int64_t first = 0; first < total && !failed; first += RUNS_AT_ONCE)
        failed = cut_runs(levels, (ts_span){first, ts_min(RUNS_AT_ONCE, total - first)}, &runs, error);
    ts_buffer_free(&runs);

    for (int depth = 0; depth <= levels->count && !failed; depth++) {
        failed = ts_row_batches_finish(&levels->cuts[depth], error);
        levels->things[depth] = levels->cuts[depth].entries;
    }
    for (int k = 0; k < levels->count; k++) {
        levels->written[k].forms = request->forms ? request->forms : ragged->level[k].forms;
        levels->batches += levels->cuts[k].batches;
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
        const int64_t total = parts[i]->things[form == TS_LEVEL_ABSOLUTE ? parts[i]->count : k + 1];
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
            target.sequences = ts_size_add(target.sequences, parts[i]->things[k]);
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
    for (int depth = 0; depth < TS_COUNT(levels->cuts); depth++)
        ts_row_batches_free(&levels->cuts[depth]);
}

ts_status ts_levels_spans(const ts_levels *levels, int depth, int64_t index, ts_buffer *spans, ts_error *error)
{
    const ts_row_batch cut = ts_row_batches_at(&levels->cuts[depth], index);
    if (list_runs(&levels->selected, cut.rows, spans, error) ||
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

ts_status ts_levels_read(const ts_levels *levels, int64_t index, ts_batch *batch, ts_error *error)
{
    int k = 0;
    for (; index >= levels->cuts[k].batches; k++)
        index -= levels->cuts[k].batches;
    const ts_level_columns *written = &levels->written[k];
    for (int form = 0; form < TS_LEVEL_FORMS; form++)
        batch->note[form] = written->column[form];
    batch->note[NOTE_LEADS] = index == 0 && !levels->follows;
    batch->note[NOTE_OWNED] = true;

    ts_buffer *spans = &batch->scratch[0];
    if (ts_levels_spans(levels, k, index, spans, error))
        return TS_FAILED;
    const int64_t count = spans->size / (int64_t)sizeof(ts_span);
    const unsigned absolute = 1u << TS_LEVEL_ABSOLUTE;
    if (written->forms & ~absolute &&
        ts_ragged_lengths(levels->ragged, k, k + 1, spans->data, count, &batch->in[IN_LENGTHS], error))
        return TS_FAILED;
    if (written->forms & absolute)
        return ts_ragged_lengths(levels->ragged, k, levels->count, spans->data, count, &batch->in[IN_ROW_COUNTS],
                                 error);
    return TS_OK;
}

bool ts_levels_own(const ts_batch *batch)
{
    return batch->note[NOTE_OWNED] != 0;
}

static ts_status sum_lengths(ts_batch *batch, const ts_buffer *lengths, ts_level_form form, ts_error *error)
{
    const int64_t column = batch->note[form];
    if (column < 0)
        return TS_OK;
    return ts_offsets_from_lengths(lengths->data, lengths->size / (int64_t)sizeof(int64_t), batch->note[NOTE_LEADS],
                                   &batch->out[column], &batch->carry[column], error);
}

ts_status ts_levels_compute(ts_batch *batch, ts_error *error)
{
    if (sum_lengths(batch, &batch->in[IN_LENGTHS], TS_LEVEL_OFFSETS, error) ||
        sum_lengths(batch, &batch->in[IN_ROW_COUNTS], TS_LEVEL_ABSOLUTE, error))
        return TS_FAILED;
    if (batch->note[TS_LEVEL_LENGTHS] >= 0)
        ts_buffer_swap(&batch->in[IN_LENGTHS], &batch->out[batch->note[TS_LEVEL_LENGTHS]]);
    return TS_OK;
}
