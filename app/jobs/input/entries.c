/* Planning and reading batches of entries. */
#include "app/jobs/input/entries.h"

#include "io/tensor/gather.h"

enum { ROWS_AT_ONCE = 1 << 16, ROW_COST = 16, LISTED_ROW_COST = 64, MOST_DILUTION = 8 };

/* A chunk that batches share is inflated twice, or deflated by the writer alone. This many, over all arrays in and out,
 * keep that to a few percent. */
enum { CHUNKS_IN_A_BATCH = 96 };

enum { SPILLED_INDEX, SPILLED_VALUES };

/* Up to this many copies of an entry, every entry is assumed to have them all, which saves a pass over the input. */
enum { MOST_ASSUMED_COPIES = 16 };

/* The axes that number the rows of CSR or CSC. For CSC they are not consecutive, so they are copied. */
static ts_axes row_axes(const ts_entries_plan *plan, ts_axis room[2])
{
    room[0] = plan->selection.axis[0];
    room[plan->spec.rank - 2] = plan->selection.axis[ts_compressed_axis(&plan->spec)];
    return (ts_axes){room, plan->spec.rank - 1};
}

/* Finds the entries of some selected rows. Rows that are adjacent need one read of their offsets. */
static ts_status locate_rows(const ts_entries *entries, ts_span rows, ts_buffer *found, ts_buffer *scratch,
                             ts_error *error)
{
    ts_axis room[2];
    const ts_axes axes = row_axes(entries->plan, room);
    if (ts_buffer_resize(found, rows.count, sizeof(ts_span), error) ||
        ts_buffer_resize(scratch, rows.count + 1, sizeof(int64_t), error))
        return TS_FAILED;
    if (rows.count == 0)
        return TS_OK;
    ts_span *spans = found->data;
    int64_t *numbers = scratch->data;
    ts_span run = ts_axes_run(axes, rows);
    if (run.count == rows.count) {
        if (ts_rows_offsets(&entries->tensor->rows, run, numbers, error))
            return TS_FAILED;
        for (int64_t i = 0; i < rows.count; i++)
            spans[i] = (ts_span){numbers[i], numbers[i + 1] - numbers[i]};
        return TS_OK;
    }
    for (int64_t done = 0; done < rows.count; done += run.count) {
        run = ts_axes_run(axes, (ts_span){rows.first + done, rows.count - done});
        for (int64_t i = 0; i < run.count; i++)
            numbers[done + i] = run.first + i;
    }
    return ts_rows_locate(&entries->tensor->rows, numbers, rows.count, spans, error);
}

static ts_status cut_rows(ts_entries *entries, ts_error *error)
{
    ts_axis room[2];
    const int64_t rows = ts_axes_selected(row_axes(entries->plan, room));
    ts_buffer spans = {0};
    ts_buffer scratch = {0};
    bool failed = false;
    for (int64_t first = 0; first < rows && !failed; first += ROWS_AT_ONCE) {
        const ts_span some = {first, ts_min(ROWS_AT_ONCE, rows - first)};
        failed = locate_rows(entries, some, &spans, &scratch, error) ||
                 ts_row_batches_add(&entries->rows, spans.data, some.count, error);
    }
    ts_buffer_free(&spans);
    ts_buffer_free(&scratch);
    return failed ? TS_FAILED : ts_row_batches_finish(&entries->rows, error);
}

/* Rows that are taken out of order would make each batch read offsets and entries from all over the file. So both are
 * read once, in the file's order. */
static ts_status cut_scattered_rows(ts_entries *entries, int64_t count, const ts_run *run, ts_error *error)
{
    const ts_tensor *tensor = entries->tensor;
    ts_buffer scratch = {0};
    const bool failed = locate_rows(entries, (ts_span){0, count}, &entries->located, &scratch, error);
    ts_buffer_free(&scratch);
    if (failed || ts_row_batches_add(&entries->rows, entries->located.data, count, error) ||
        ts_row_batches_finish(&entries->rows, error))
        return TS_FAILED;
    if (entries->rows.batches == 1 || run->dry_run)
        return TS_OK;
    ts_spill_request request = {.rows = entries->located.data, .count = count, .readers = run->readers};
    request.source[SPILLED_INDEX] = ts_tensor_index_source(tensor, ts_inner_axis(&tensor->spec));
    if (entries->values)
        request.source[SPILLED_VALUES] = ts_tensor_values_source(tensor);
    return ts_spill_open(&entries->spill, &request, error);
}

static ts_status plan_rows(ts_entries *entries, int64_t cost, bool whole_rows, const ts_run *run, ts_error *error)
{
    const ts_tensor_spec *spec = &entries->plan->spec;
    const ts_axis *rows = &entries->plan->selection.axis[ts_compressed_axis(spec)];
    const bool apart = rows->listed || rows->step > 1;
    /* The rows between those that are selected lie in the same chunks, and are inflated with them. */
    if (apart && rows->increasing && ts_tensor_chunk_bytes(entries->tensor) > 0)
        cost = ts_size_multiply(cost, ts_clamp(rows->length / rows->count / 2, 1, MOST_DILUTION));
    const ts_array *indices = &entries->tensor->index[ts_inner_axis(spec)];
    entries->rows = (ts_row_batches){.batch_bytes = run->batch_bytes,
                                     .row_cost = apart ? LISTED_ROW_COST : ROW_COST,
                                     .entry_cost = cost,
                                     .whole_rows = whole_rows,
                                     .chunk = indices->chunk_bytes / ts_max(1, indices->type.width)};
    ts_axis room[2];
    const ts_axes axes = row_axes(entries->plan, room);
    const int64_t count = ts_axes_selected(axes);
    const bool scattered = !(rows->increasing && axes.axis[0].increasing) && count <= ts_spill_row_limit(axes);
    if (scattered ? cut_scattered_rows(entries, count, run, error) : cut_rows(entries, error))
        return TS_FAILED;
    entries->batches = entries->rows.batches;
    entries->most = entries->rows.entries;
    return TS_OK;
}

/* Cutting batches by how often each entry is really copied. */
typedef struct {
    int64_t read_cost, copy_cost;
    ts_buffer copies[TS_MAX_RANK]; /* from ts_count_copies, for the axes that have a list */
    ts_entries_in in;
    ts_entries_scratch scratch;
    ts_buffer costs;
    ts_row_batches rows;
    int64_t total; /* copies */
} recut;

static ts_status cost_entries(recut *self, const ts_entries_plan *plan, ts_error *error)
{
    const int64_t count = ts_entries_header_of(&self->in)->entries;
    if (ts_buffer_resize(&self->costs, count, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *costs = self->costs.data;
    for (int64_t i = 0; i < count; i++)
        costs[i] = 1;
    for (int axis = 0; axis < plan->axes; axis++) {
        const int32_t *copies = self->copies[axis].data;
        if (copies && ts_raw_decode(&self->in.index[axis], TS_INT64, &self->scratch.decode, error))
            return TS_FAILED;
        const int64_t *coordinates = self->in.index[axis].data;
        for (int64_t i = 0; copies && i < count; i++) {
            const int64_t place = ts_id_map_find(&plan->selection.axis[axis].places, coordinates[i]);
            costs[i] = place < 0 ? 0 : ts_size_multiply(costs[i], copies[place]);
        }
    }
    for (int64_t i = ts_entries_header_of(&self->in)->overlaps; i < count; i++) {
        self->total = ts_size_add(self->total, costs[i]);
        costs[i] = ts_size_add(self->read_cost, ts_size_multiply(costs[i], self->copy_cost));
    }
    return TS_OK;
}

/* COO is cut as if it were one row. */
static ts_status recut_batch(recut *self, const ts_entries *entries, int64_t index, ts_error *error)
{
    ts_entries_in *in = &self->in;
    in->header.size = in->spans.size = 0;
    if (ts_entries_read(entries, index, in, &self->scratch, error) || cost_entries(self, entries->plan, error))
        return TS_FAILED;
    const ts_entries_header *header = ts_entries_header_of(in);
    const bool coo = entries->plan->spec.format == TS_COO;
    const int64_t *offsets = coo ? (int64_t[]){header->overlaps, header->entries} : in->offsets.data;
    const int64_t rows = coo ? 1 : in->offsets.size / (int64_t)sizeof *offsets - 1;
    const bool open_ended = coo ? index + 1 < entries->batches : header->open_ended;
    for (int64_t row = 0; row < rows; row++)
        if (ts_row_batches_add_entries(&self->rows, (int64_t *)self->costs.data + offsets[row],
                                       offsets[row + 1] - offsets[row], row + 1 < rows || !open_ended, error))
            return TS_FAILED;
    return TS_OK;
}

static void free_buffers(void *buffers, int count)
{
    for (int i = 0; i < count; i++)
        ts_buffer_free((ts_buffer *)buffers + i);
}

static ts_status cut_by_copies(ts_entries *entries, int64_t read_cost, int64_t copy_cost, ts_error *error)
{
    const ts_entries_plan *plan = entries->plan;
    const ts_row_batches *even = &entries->rows;
    recut self = {
        read_cost, copy_cost,
        .rows = {.batch_bytes = even->batch_bytes, .row_cost = even->row_cost, .whole_rows = even->whole_rows}};
    bool failed = false;
    for (int axis = 0; axis < plan->axes && !failed; axis++)
        if (ts_entries_stores(plan, axis) && plan->selection.axis[axis].listed)
            failed = ts_count_copies(&plan->selection.axis[axis], &self.copies[axis], error);
    ts_entries coordinates = *entries;
    coordinates.values = false;
    for (int64_t index = 0; index < entries->batches && !failed; index++)
        failed = recut_batch(&self, &coordinates, index, error);
    failed = failed || ts_row_batches_finish(&self.rows, error);
    ts_row_batches_free(&entries->rows);
    entries->rows = self.rows;
    entries->batches = self.rows.batches;
    entries->most = self.total;
    free_buffers(self.copies, TS_MAX_RANK);
    free_buffers(&self.in, TS_BUFFERS_IN(ts_entries_in));
    free_buffers(&self.scratch, TS_BUFFERS_IN(ts_entries_scratch));
    ts_buffer_free(&self.costs);
    return failed ? TS_FAILED : TS_OK;
}

int ts_entries_narrow(const ts_tensor_spec *spec, ts_selection *selection, const ts_run *run)
{
    if (spec->format == TS_COO)
        return -1;
    const int axis = ts_is_compressed(spec) && spec->rank == 2 ? ts_compressed_axis(spec) : 0;
    ts_run_narrow(run, &selection->axis[axis]);
    return axis;
}

ts_status ts_entries_open(ts_entries *entries, ts_entries_plan *plan, const ts_tensor *tensor,
                          const ts_selection *selection, const ts_entries_request *request, ts_buffer *lists,
                          ts_run *run, ts_error *error)
{
    const ts_tensor_spec *spec = &tensor->spec;
    *plan = (ts_entries_plan){.spec = *spec, .selection = *selection, .overlaps = request->overlaps};
    plan->axes = ts_entry_axes(spec);
    *entries = (ts_entries){.tensor = tensor, .plan = plan, .values = request->values, .exact = true};

    const int64_t scalars = ts_size_product(spec->shape + plan->axes, spec->rank - plan->axes);
    int64_t cost = request->values ? ts_size_multiply(scalars, spec->value_type.width) : 0;
    int64_t copies = 1;
    for (int axis = 0; axis < plan->axes; axis++) {
        if (!ts_entries_stores(plan, axis))
            continue;
        if (ts_selection_invert(&plan->selection, axis, lists, error))
            return TS_FAILED;
        const ts_axis *selected = &plan->selection.axis[axis];
        plan->working[axis] = ts_type_working(spec->index_type[axis]);
        cost = ts_size_add(cost, plan->working[axis].width);
        copies = ts_size_multiply(copies, ts_min(selected->repeats, selected->count));
        entries->exact = entries->exact && ts_axis_is_whole(selected);
    }
    const int64_t read_cost = cost;
    const bool uneven = copies > MOST_ASSUMED_COPIES;
    cost = ts_size_add(cost, ts_size_multiply(uneven ? 1 : ts_max(1, copies), request->cost));

    ts_run_fit_batches(run, ts_size_multiply(CHUNKS_IN_A_BATCH, ts_tensor_chunk_bytes(tensor)));
    if (spec->format == TS_COO) {
        const ts_span own = ts_part_of(run->part, spec->nnz);
        /* An entry of which no value is selected is not kept. */
        entries->most =
            ts_axes_selected((ts_axes){selection->axis + plan->axes, spec->rank - plan->axes}) ? own.count : 0;
        entries->first = own.first;
        entries->even = ts_batch_evenly(entries->most, cost, run->batch_bytes);
        entries->batches = entries->even.batches;
        entries->rows.batch_bytes = run->batch_bytes;
    } else if (plan_rows(entries, cost, request->whole_rows, run, error)) {
        return TS_FAILED;
    }
    entries->most = ts_size_multiply(entries->most, copies);
    if (uneven && cut_by_copies(entries, read_cost, request->cost, error))
        return TS_FAILED;
    run->batches = entries->batches;
    return TS_OK;
}

void ts_entries_prepare(ts_entries_plan *plan, const ts_buffer *lists, const ts_run *run)
{
    plan->isa = run->isa;
    ts_selection_attach(&plan->selection, lists);
}

void ts_entries_close(ts_entries *entries)
{
    ts_row_batches_free(&entries->rows);
    ts_buffer_free(&entries->located);
    ts_spill_close(&entries->spill);
}

static ts_status list_rows(const ts_entries *entries, int64_t index, ts_entries_in *in, ts_entries_scratch *scratch,
                           ts_error *error)
{
    const ts_row_batch cut = ts_row_batches_at(&entries->rows, index);
    const ts_entries_header header = {cut.entries.count, cut.rows.first, cut.skipped > 0, cut.open_ended};
    const ts_span *located = entries->located.data;
    if (ts_buffer_append(&in->header, &header, sizeof header, error) ||
        ts_buffer_resize(&in->offsets, cut.rows.count + 1, sizeof(int64_t), error) ||
        (!located && locate_rows(entries, cut.rows, &scratch->row_spans, &scratch->row_numbers, error)))
        return TS_FAILED;

    const ts_span *rows = located ? located + cut.rows.first : scratch->row_spans.data;
    int64_t *offsets = in->offsets.data;
    ts_span run = {0, 0};
    offsets[0] = 0;
    for (int64_t i = 0; i < cut.rows.count; i++) {
        const int64_t skipped = i == 0 ? cut.skipped : 0;
        const ts_span part = {rows[i].first + skipped, ts_min(rows[i].count - skipped, cut.entries.count - offsets[i])};
        if (part.first != run.first + run.count) {
            if (ts_spans_add(&in->spans, run, error))
                return TS_FAILED;
            run = (ts_span){part.first, 0};
        }
        run.count += part.count;
        offsets[i + 1] = offsets[i] + part.count;
    }
    if (offsets[cut.rows.count] != cut.entries.count)
        return ts_fail(error, "%s: changed while it was being read", entries->plan->spec.name);
    return ts_spans_add(&in->spans, run, error);
}

static ts_status list_entries(const ts_entries *entries, int64_t index, ts_entries_in *in, ts_error *error)
{
    ts_span own = entries->rows.batches > 0 ? ts_row_batches_at(&entries->rows, index).entries
                                            : ts_even_batch(entries->even, index);
    own.first += entries->first;
    const bool overlap = entries->plan->overlaps && own.first > 0 && own.count > 0;
    const ts_entries_header header = {.entries = own.count + overlap, .overlaps = overlap};
    if (ts_buffer_append(&in->header, &header, sizeof header, error))
        return TS_FAILED;
    return ts_spans_add(&in->spans, (ts_span){own.first - overlap, own.count + overlap}, error);
}

ts_status ts_entries_read(const ts_entries *entries, int64_t index, ts_entries_in *in, ts_entries_scratch *scratch,
                          ts_error *error)
{
    const ts_entries_plan *plan = entries->plan;
    if (plan->spec.format == TS_COO ? list_entries(entries, index, in, error)
                                    : list_rows(entries, index, in, scratch, error))
        return TS_FAILED;
    const ts_span *spans = in->spans.data;
    const int64_t count = in->spans.size / (int64_t)sizeof *spans;
    const ts_spill *spill = &entries->spill;
    const ts_span spilled = spill->open ? ts_row_batches_at(&entries->rows, index).entries : (ts_span){0, 0};
    for (int axis = 0; axis < plan->axes; axis++)
        if (ts_entries_stores(plan, axis) &&
            (spill->open ? ts_spill_gather(spill, SPILLED_INDEX, spilled, &in->index[axis], error)
                         : ts_tensor_gather_index(entries->tensor, axis, spans, count, &in->index[axis], error)))
            return TS_FAILED;
    if (!entries->values)
        return TS_OK;
    return spill->copy[SPILLED_VALUES].storage
               ? ts_spill_gather(spill, SPILLED_VALUES, spilled, &in->values, error)
               : ts_tensor_gather_values(entries->tensor, spans, count, &in->values, error);
}
