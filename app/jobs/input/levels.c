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

/* Fills `spans` with the elements that some runs have at a depth. */
static ts_status find_runs(const ts_levels *levels, ts_span which, int depth, ts_buffer *spans, ts_error *error)
{
    return list_runs(levels, which, spans, error)
               ? TS_FAILED
               : ts_ragged_descend_spans(levels->ragged, 0, depth, spans->data, which.count, error);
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

/* Lengths that were stored as lengths fit their type already. */
void ts_levels_add(ts_levels_total *total, const ts_levels *levels)
{
    const bool first = total->parts++ == 0;
    total->count = levels->count;
    for (int k = 0; k < levels->count; k++) {
        const ts_level *level = &levels->ragged->level[k];
        ts_level_total *sum = &total->level[k];
        sum->written.forms = first ? levels->written[k].forms : sum->written.forms;
        sum->sequences = ts_size_add(sum->sequences, levels->elements[k]);
        for (ts_level_form form = 0; form < TS_LEVEL_FORMS; form++) {
            const int64_t below = levels->elements[form == TS_LEVEL_ABSOLUTE ? levels->count : k + 1];
            sum->type[form] = first || ts_type_equal(level->type[form], sum->type[form]) ? level->type[form] : TS_INT64;
            if (form != TS_LEVEL_LENGTHS)
                sum->largest[form] = ts_size_add(sum->largest[form], below);
            else if (!(level->forms & 1u << TS_LEVEL_LENGTHS))
                sum->largest[form] = ts_max(sum->largest[form], below);
        }
    }
}

void ts_levels_declare_total(ts_levels_total *total, bool bags, ts_output *output)
{
    for (int k = 0; k < total->count; k++) {
        ts_level_total *sum = &total->level[k];
        ts_level_target target = {.bags = bags, .level = k, .sequences = sum->sequences};
        for (target.form = 0; target.form < TS_LEVEL_FORMS; target.form++) {
            target.type = ts_type_holding(sum->type[target.form], sum->largest[target.form]);
            sum->written.column[target.form] =
                sum->written.forms & 1u << target.form ? ts_level_declare(output, &target) : -1;
        }
    }
}

void ts_levels_join(ts_levels *levels, const ts_levels_total *total, bool follows)
{
    levels->follows = follows;
    for (int k = 0; k < total->count; k++)
        levels->written[k] = total->level[k].written;
}

void ts_levels_declare(ts_levels *levels, ts_output *output)
{
    ts_levels_total total = {0};
    ts_levels_add(&total, levels);
    ts_levels_declare_total(&total, false, output);
    ts_levels_join(levels, &total, false);
}

void ts_levels_close(ts_levels *levels)
{
    for (int depth = 0; depth < TS_COUNT(levels->batching); depth++)
        ts_row_batches_free(&levels->batching[depth]);
}

ts_status ts_levels_spans(const ts_levels *levels, int depth, int64_t index, ts_buffer *spans, ts_error *error)
{
    const ts_row_batch cut = ts_row_batches_at(&levels->batching[depth], index);
    if (find_runs(levels, cut.rows, depth, spans, error))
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

ts_status ts_levels_spill(const ts_levels *levels, int depth, const ts_spill_source *sources, int count,
                          const ts_run *run, ts_spill *spill, ts_error *error)
{
    const ts_axis *selected = levels->selected;
    if (!selected || selected->increasing || ts_levels_batches(levels, depth) == 1 || run->dry_run)
        return TS_OK;
    ts_spill_request request = {.count = selected->count, .readers = run->readers};
    for (int i = 0; i < count; i++)
        request.source[i] = sources[i];
    ts_buffer rows = {0};
    ts_buffer part = {0};
    bool failed = ts_buffer_resize(&rows, request.count, sizeof(ts_span), error);
    rows.size = 0;
    for (int64_t first = 0; first < request.count && !failed; first += RUNS_AT_ONCE)
        failed =
            find_runs(levels, (ts_span){first, ts_min(RUNS_AT_ONCE, request.count - first)}, depth, &part, error) ||
            ts_buffer_append(&rows, part.data, part.size, error);
    request.rows = rows.data;
    failed = failed || ts_spill_open(spill, &request, error);
    ts_buffer_free(&part);
    ts_buffer_free(&rows);
    return failed ? TS_FAILED : TS_OK;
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
