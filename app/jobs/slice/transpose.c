/* Slicing a dense matrix into CSC, which read the other way round is its transpose as CSR. This is how a loom file's
 * genes by cells become cells by genes. A batch is a band of columns. */
#include "app/jobs/slice/tensor.h"

#include "io/tensor/gather.h"

#include <string.h>

/* loompy's chunks are this wide. */
enum { BAND = 64, MOST_DILUTION = 4 };

void ts_slice_transpose_plan(ts_slice *slice, const ts_selection *selection, ts_run *run)
{
    ts_tensor_spec *spec = &slice->target.spec;
    slice->plan->entries = (ts_entries_plan){.spec = slice->tensor.spec, .selection = *selection};
    spec->format = TS_CSC;
    spec->sparse_dim = 2;
    spec->nnz = ts_size_product(spec->shape, 2);
    spec->pointer_type = TS_INT32;
    spec->index_type[0] = ts_type_holding(TS_INT32, spec->shape[0]);
    const int64_t cost = ts_size_multiply(spec->shape[0] + 1, 2 * (int64_t)spec->value_type.width);
    const int64_t bands = ts_max(1, run->batch_bytes / BAND / cost);
    slice->blocks = ts_batch_evenly(spec->shape[1], 1, bands * BAND);
    run->batches = slice->blocks.batches;
}

/* The run of stored columns that holds a batch's, if that is not much longer than they are many; otherwise none. */
static ts_span covering(const ts_axis *columns, ts_span places)
{
    int64_t low = INT64_MAX;
    int64_t high = -1;
    for (int64_t place = places.first; place < places.first + places.count; place++) {
        low = ts_min(low, ts_axis_at(columns, place));
        high = ts_max(high, ts_axis_at(columns, place));
    }
    return high >= 0 && high - low < MOST_DILUTION * places.count ? (ts_span){low, high - low + 1} : (ts_span){0, 0};
}

ts_status ts_slice_transpose_read(const ts_slice *slice, ts_batch *batch, ts_error *error)
{
    const ts_axis *axis = slice->plan->entries.selection.axis;
    const ts_span places = ts_even_batch(slice->blocks, batch->index);
    const ts_span cover = covering(axis + 1, places);
    ts_entries_in *in = batch->in;
    ts_buffer *spans = &((ts_entries_scratch *)batch->scratch)->row_spans;
    spans->size = 0;
    for (int64_t row = 0; row < axis[0].count; row++) {
        const int64_t start = ts_axis_at(axis, row) * axis[1].length;
        if (ts_spans_add(spans, (ts_span){start + cover.first, cover.count}, error))
            return TS_FAILED;
        for (int64_t i = 0; cover.count == 0 && i < places.count; i++)
            if (ts_spans_add(spans, (ts_span){start + ts_axis_at(axis + 1, places.first + i), 1}, error))
                return TS_FAILED;
    }
    const ts_entries_header header = {.entries = places.count, .first_row = places.first};
    if (ts_buffer_append(&in->header, &header, sizeof header, error))
        return TS_FAILED;
    return ts_tensor_gather_values(&slice->tensor, spans->data, spans->size / (int64_t)sizeof(ts_span), &in->values,
                                   error);
}

typedef struct {
    const char *cells; /* as they were read */
    int64_t rows, stride, columns;
    const int64_t *source; /* where each column lies in a row */
    int64_t *next;         /* each column's count of entries, and then where its next one goes */
    char *values;          /* NULL while counting */
    void *index;
    int index_width;
} band;

TS_SPECIALISED void visit_entries(const band *self, size_t width)
{
    for (int64_t row = 0; row < self->rows; row++) {
        for (int64_t column = 0; column < self->columns; column++) {
            uint64_t bits[2] = {0};
            memcpy(bits, self->cells + (size_t)(row * self->stride + self->source[column]) * width, width);
            const bool stored = (bits[0] | bits[1]) != 0;
            if (self->values && stored) {
                memcpy(self->values + (size_t)self->next[column] * width, bits, width);
                ts_integers_set(self->index, self->index_width, self->next[column], row);
            }
            self->next[column] += stored;
        }
    }
}

static void visit(const band *self, int width)
{
    if (width == sizeof(float))
        visit_entries(self, sizeof(float));
    else
        visit_entries(self, (size_t)width);
}

ts_status ts_slice_transpose_compute(const ts_slice_plan *plan, ts_batch *batch, ts_error *error)
{
    const ts_axis *axis = plan->entries.selection.axis;
    const int width = plan->entries.spec.value_type.width;
    ts_entries_in *in = batch->in;
    ts_entries_scratch *scratch = batch->scratch;
    const ts_span places = {ts_entries_header_of(in)->first_row, ts_entries_header_of(in)->entries};
    const ts_span cover = covering(axis + 1, places);
    const bool leads = places.first == 0;
    ts_buffer *pointers = &batch->out[plan->columns.pointers];
    if (ts_raw_decode(&in->values, TS_AS_STORED, &scratch->decode, error) ||
        ts_buffer_resize(&scratch->filter, places.count + 1, sizeof(int64_t), error) ||
        ts_buffer_resize(pointers, places.count + leads, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *source = scratch->filter.data;
    for (int64_t i = 0; i < places.count; i++)
        source[i] = cover.count ? ts_axis_at(axis + 1, places.first + i) - cover.first : i;
    band self = {in->values.data,
                 axis[0].count,
                 cover.count ? cover.count : places.count,
                 places.count,
                 source,
                 (int64_t *)memset(pointers->data, 0, (size_t)pointers->size) + leads,
                 .index_width = plan->columns.index_type[0].width};
    visit(&self, width);

    /* The counts become starts, which the second pass moves on to the ends. */
    int64_t total = 0;
    for (int64_t i = 0; i < places.count; i++) {
        total += self.next[i];
        self.next[i] = total - self.next[i];
    }
    ts_buffer *values = &batch->out[plan->columns.values];
    ts_buffer *index = &batch->out[plan->columns.index[0]];
    if (ts_buffer_resize(values, total, width, error) || ts_buffer_resize(index, total, self.index_width, error))
        return TS_FAILED;
    self.values = values->data;
    self.index = index->data;
    visit(&self, width);
    batch->rebase[plan->columns.pointers] = (ts_rebase){places.count + leads, total};
    return TS_OK;
}
