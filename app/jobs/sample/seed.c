#include "app/jobs/sample/seed.h"

#include "core/base/parallel.h"
#include "core/sample/seed.h"

enum { ITEMS_AT_ONCE = 1 << 17, CHUNKS_AT_ONCE = 8, BATCHES_AT_ONCE = 8 };

typedef struct {
    const ts_items *items;
    ts_entries_plan plan; /* of all the entries of a sparse tensor */
    ts_entries entries;
    _Atomic uint64_t sum;
} seed_pass;

typedef struct {
    ts_buffer items, decode;
} pass_buffers;

static ts_status add_values(void *context, ts_span span, void *buffers, ts_error *error)
{
    seed_pass *pass = context;
    pass_buffers *work = buffers;
    const ts_items *items = pass->items;
    work->items.size = 0;
    if ((items->plan->kind == TS_ITEMS_LIST ? ts_list_gather(&items->list, &span, 1, &work->items, error)
                                            : ts_array_gather(&items->ragged.values, &span, 1, &work->items, error)) ||
        ts_raw_decode(&work->items, TS_INT64, &work->decode, error))
        return TS_FAILED;
    pass->sum += ts_seed_terms(work->items.data, span.first, span.count);
    return TS_OK;
}

typedef union {
    struct {
        ts_entries_in in;
        ts_entries_scratch scratch;
    };
    ts_buffer all[TS_BUFFERS_IN(ts_entries_in) + TS_BUFFERS_IN(ts_entries_scratch)];
} batch_buffers;

static ts_status add_batch(seed_pass *pass, int64_t index, batch_buffers *batch, ts_buffer *items, ts_error *error)
{
    for (int i = 0; i < TS_COUNT(batch->all); i++)
        batch->all[i].size = 0;
    ts_selected_entries kept;
    if (ts_entries_read(&pass->entries, index, &batch->in, &batch->scratch, error) ||
        ts_entries_select(&pass->plan, &batch->in, &batch->scratch, &kept, error) ||
        ts_buffer_resize(items, kept.count, sizeof(int64_t), error))
        return TS_FAILED;
    if (kept.count == 0)
        return TS_OK;
    const ts_integers chosen = kept.coordinate[pass->items->plan->item_axis];
    ts_convert(items->data, TS_INT64, chosen.data, ts_type_signed(chosen.width), kept.count);
    pass->sum += ts_seed_terms(items->data, kept.positions[0], kept.count);
    return TS_OK;
}

static ts_status add_batches(void *context, ts_span batches, void *buffers, ts_error *error)
{
    batch_buffers batch = {.all = {{0}}};
    ts_status status = TS_OK;
    for (int64_t index = batches.first; index < batches.first + batches.count && status == TS_OK; index++)
        status = add_batch(context, index, &batch, &((pass_buffers *)buffers)->items, error);
    for (int i = 0; i < TS_COUNT(batch.all); i++)
        ts_buffer_free(batch.all + i);
    return status;
}

static ts_status add_entries(seed_pass *pass, ts_run run, ts_error *error)
{
    const ts_tensor *tensor = &pass->items->tensor;
    const ts_entries_request request = {.cost = 2 * sizeof(int64_t)};
    ts_selection everything;
    ts_buffer lists = {0};
    ts_selection_init(&everything, tensor->spec.rank, tensor->spec.shape);
    ts_status status = ts_entries_open(&pass->entries, &pass->plan, tensor, &everything, &request, &lists, &run, error);
    if (status == TS_OK) {
        ts_entries_prepare(&pass->plan, &lists, &run);
        status = ts_parallel_try(run.batches, BATCHES_AT_ONCE, add_batches, pass, error);
    }
    ts_entries_close(&pass->entries);
    ts_buffer_free(&lists);
    return status;
}

ts_status ts_derive_seed(const ts_items *items, const ts_run *run, uint64_t *seed, ts_error *error)
{
    seed_pass pass = {.items = items};
    ts_status status;
    if (items->plan->kind == TS_ITEMS_SPARSE) {
        status = add_entries(&pass, *run, error);
    } else {
        const bool list = items->plan->kind == TS_ITEMS_LIST;
        const ts_array *array = list ? &items->list.array : &items->ragged.values;
        const int64_t chunk = array->chunk_bytes > 0 ? array->chunk_bytes / array->type.width : 0;
        status = ts_parallel_try(list ? items->list.count : array->count, ts_max(ITEMS_AT_ONCE, CHUNKS_AT_ONCE * chunk),
                                 add_values, &pass, error);
    }
    *seed = ts_seed_of_sum(pass.sum);
    return status;
}
