/* A shuffled example is a chain of cache misses: its mark, its user, its event, its row, its path. So a batch is made
 * in passes, each of which asks for what the next one reads. */
#include "core/events/loader.h"

#include "core/algo/permutation.h"
#include "core/base/parallel.h"
#include "core/events/ancestors.h"
#include "core/tree/queries.h"

#include <inttypes.h>
#include <string.h>

enum { ORDER = 0x6f726472 }; /* the random stream's purpose */
enum { PIECE = 2048, GRAIN = 64 * PIECE, BLOCK = 256, AHEAD = 8 };

typedef struct {
    int64_t id;
    uint32_t first;   /* the low half of its first example's number */
    uint32_t skipped; /* events before that example's that are no targets */
} owner;

/* Of 64 consecutive examples. */
typedef struct {
    uint64_t firsts; /* a bit for each that is a user's first */
    int64_t before;  /* owners with an earlier first example */
} mark;

static int64_t examples_of(const ts_loader_spec *spec, int64_t user)
{
    return ts_windows_measure(spec->rule, (ts_span){0, spec->users.at[user + 1] - spec->users.at[user]}).examples;
}

static ts_status index_examples(ts_loader *loader, ts_error *error)
{
    const ts_loader_spec *spec = &loader->spec;
    int64_t users = 0;
    for (int64_t user = 0; user < spec->users.rows; user++) {
        const int64_t own = examples_of(spec, user);
        loader->examples += own;
        if (own > UINT32_MAX || spec->users.at[user + 1] - loader->examples > UINT32_MAX)
            return ts_fail(error,
                           "batches take fewer than 2^32 events of one user, and fewer than 2^32 that are no targets");
        users += own > 0;
    }
    if (loader->examples == 0)
        return ts_fail(error, "no event has the %" PRId64 " before it that " TS_PARAM(min_history) " asks for",
                       spec->rule.min_history);
    if (loader->examples < spec->ranks)
        return ts_fail(error, "there are %" PRId64 " examples, too few for a " TS_PARAM(world_size) " of %" PRId64,
                       loader->examples, spec->ranks);

    const int64_t count = ts_divide_up(loader->examples, 64);
    if (ts_buffer_resize(&loader->owners, users, sizeof(owner), error) ||
        ts_buffer_resize(&loader->marks, count, sizeof(mark), error))
        return TS_FAILED;
    owner *next = loader->owners.data;
    mark *marks = memset(loader->marks.data, 0, (size_t)loader->marks.size);
    for (int64_t user = 0, first = 0; first < loader->examples; first += examples_of(spec, user++))
        if (examples_of(spec, user) > 0) {
            *next++ = (owner){spec->user_ids ? spec->user_ids[user] : user, (uint32_t)first,
                              (uint32_t)(spec->users.at[user] + spec->rule.min_history - first)};
            marks[first / 64].firsts |= (uint64_t)1 << first % 64;
        }
    for (int64_t i = 1; i < count; i++)
        marks[i].before = marks[i - 1].before + __builtin_popcountll(marks[i - 1].firsts);
    return TS_OK;
}

static void list_leaves(void *context, int64_t first, int64_t end)
{
    const ts_loader *loader = context;
    const ts_tree *tree = &loader->sampler.tree;
    for (int64_t row = first; row < end; row++) {
        const int layer = ts_leaf_layer(tree, row);
        ts_integers_set(loader->leaves.data, tree->ids.width, row,
                        ts_tree_id(tree, layer, ts_tree_place(tree, row, layer)));
    }
}

static ts_status map_events(void *context, ts_span events, void *buffers, ts_error *error)
{
    (void)buffers;
    const ts_loader *loader = context;
    const ts_tree *tree = &loader->sampler.tree;
    const ts_integers all = loader->spec.items, leaves = {loader->leaves.data, tree->items, tree->ids.width};
    void *mapped = loader->mapped.data;
    for (int64_t first = events.first, end = first + events.count; first < end; first += PIECE) {
        const int64_t count = ts_min(PIECE, end - first);
        int64_t items[PIECE];
        int32_t rows[PIECE];
        ts_convert(items, TS_INT64, (const char *)all.data + first * all.width, ts_type_signed(all.width), count);
        const int64_t missing = ts_tree_rows(tree, items, count, rows);
        if (missing >= 0)
            return ts_tree_refuse_item(tree, "events", first + missing, items[missing], error);
        if (loader->spec.ancestors)
            memcpy((int32_t *)mapped + first, rows, (size_t)count * sizeof *rows);
        else
            for (int64_t i = 0; i < count; i++)
                ts_integers_set(mapped, leaves.width, first + i, ts_integers_at(leaves, rows[i]));
    }
    return TS_OK;
}

ts_status ts_loader_init(ts_loader *loader, const ts_loader_spec *spec, const ts_sampler *sampler, ts_error *error)
{
    const ts_tree *tree = &sampler->tree;
    loader->spec = *spec;
    loader->sampler = *sampler;
    if (index_examples(loader, error) || ts_buffer_resize(&loader->leaves, tree->items, tree->ids.width, error) ||
        ts_buffer_resize(&loader->mapped, spec->items.count, spec->ancestors ? 4 : tree->ids.width, error))
        return TS_FAILED;
    loader->steps = ts_min(ts_divide_up(loader->examples, ts_size_multiply(spec->batch_size, spec->ranks)),
                           loader->examples / spec->ranks);
    ts_parallel_for(tree->items, GRAIN, list_leaves, loader);
    const ts_status status = ts_parallel_try(spec->items.count, GRAIN, map_events, loader, error);
    if (!spec->ancestors)
        ts_buffer_free(&loader->leaves);
    return status;
}

void ts_loader_free(ts_loader *loader)
{
    ts_buffer_free(&loader->mapped);
    ts_buffer_free(&loader->leaves);
    ts_buffer_free(&loader->owners);
    ts_buffer_free(&loader->marks);
}

static int64_t step_start(const ts_loader *loader, int64_t step)
{
    const int64_t ranks = loader->spec.ranks, latest = loader->examples - ranks * (loader->steps - step);
    return step == loader->steps ? latest : ts_min(step * loader->spec.batch_size * ranks, latest);
}

ts_span ts_loader_share(const ts_loader *loader, int64_t step)
{
    const int64_t first = step_start(loader, step), count = step_start(loader, step + 1) - first;
    const int64_t rank = loader->spec.rank, each = count / loader->spec.ranks, larger = count % loader->spec.ranks;
    return (ts_span){first + rank * each + ts_min(rank, larger), each + (rank < larger)};
}

/* Examples that go through the passes together. */
typedef struct {
    int count;
    int64_t *example, *user, *target;
    ts_span history[BLOCK]; /* the events before each target */
    int32_t rows[BLOCK];    /* of the targets */
} block;

static void number_examples(const ts_loader *loader, const ts_permutation *order, int64_t first, const block *examples)
{
    if (loader->spec.shuffle)
        for (int i = 0; i < examples->count; i += TS_PERMUTED_AT_ONCE)
            ts_permute_run(order, first + i, (int)ts_min(TS_PERMUTED_AT_ONCE, examples->count - i),
                           examples->example + i);
    else
        for (int i = 0; i < examples->count; i++)
            examples->example[i] = first + i;
}

static void find_events(const ts_loader *loader, block *examples)
{
    const ts_loader_spec spec = loader->spec;
    const mark *marks = loader->marks.data;
    const int count = examples->count;
    const owner *owners[BLOCK];
    for (int i = 0; i < count; i++)
        ts_prefetch(&marks[examples->example[i] / 64]);
    for (int i = 0; i < count; i++) {
        const uint64_t example = (uint64_t)examples->example[i];
        const mark near = marks[example / 64];
        owners[i] = (const owner *)loader->owners.data + near.before +
                    __builtin_popcountll(near.firsts << (63 - example % 64)) - 1;
        ts_prefetch(owners[i]);
    }
    for (int i = 0; i < count; i++) {
        const owner user = *owners[i];
        const int64_t position = spec.rule.min_history + ((uint32_t)examples->example[i] - user.first);
        const int64_t event = examples->example[i] + user.skipped, length = ts_min(position, spec.rule.history);
        examples->history[i] = (ts_span){event - length, length};
        examples->user[i] = user.id;
    }
    for (int i = 0; i < count; i++)
        examples->target[i] = ts_integers_at(spec.items, examples->history[i].first + examples->history[i].count);
    ts_tree_rows(&loader->sampler.tree, examples->target, count, examples->rows);
}

static void prefetch_history(const ts_loader *loader, const block *examples, int i, int width)
{
    if (i >= examples->count)
        return;
    const char *first = (const char *)loader->mapped.data + examples->history[i].first * width;
    const char *end = first + ts_min(examples->history[i].count * width, 16 * TS_LINE);
    for (const char *line = first - (uintptr_t)first % TS_LINE; line < end; line += TS_LINE)
        ts_prefetch(line);
}

static void copy_histories(const ts_loader *loader, const block *examples, char *out)
{
    const int width = loader->sampler.tree.ids.width;
    const size_t bytes = (size_t)(loader->spec.rule.history * width);
    for (int i = 0; i < AHEAD; i++)
        prefetch_history(loader, examples, i, width);
    for (int i = 0; i < examples->count; i++, out += bytes) {
        prefetch_history(loader, examples, i + AHEAD, width);
        const size_t filled = (size_t)(examples->history[i].count * width);
        memset(out, 0, bytes - filled);
        memcpy(out + bytes - filled, (const char *)loader->mapped.data + examples->history[i].first * width, filled);
    }
}

static ts_rows_run rows_of_history(const ts_loader *loader, const block *examples, int i)
{
    if (i >= examples->count)
        return (ts_rows_run){0};
    return (ts_rows_run){(const int32_t *)loader->mapped.data + examples->history[i].first, examples->history[i].count};
}

static void write_ancestors(const ts_loader *loader, const block *examples, char *history, char *ancestors)
{
    const ts_tree *tree = &loader->sampler.tree;
    const ts_integers leaves = {loader->leaves.data, tree->items, tree->ids.width};
    const int64_t length = loader->spec.rule.history, bytes = length * leaves.width;
    for (int i = 0; i < examples->count; i++, history += bytes, ancestors += bytes * tree->layers) {
        prefetch_history(loader, examples, i + AHEAD, sizeof(int32_t));
        const ts_rows_run own = rows_of_history(loader, examples, i);
        memset(history, 0, (size_t)((length - own.count) * leaves.width));
        for (int64_t k = 0; k < own.count; k++)
            ts_integers_set(history, leaves.width, length - own.count + k, ts_integers_at(leaves, own.rows[k]));
        ts_ancestors_by_layer(tree, own, rows_of_history(loader, examples, i + 1), length, ancestors);
    }
}

ts_status ts_loader_fill(const ts_loader *loader, uint32_t epoch, ts_span places, const ts_loaded *out, ts_error *error)
{
    ts_sampler sampler = loader->sampler;
    sampler.spec.epoch = epoch;
    ts_random random = ts_random_at(sampler.spec.seed, ORDER, epoch);
    const ts_permutation order = ts_permutation_of(loader->examples, &random);
    const int width = sampler.tree.ids.width;
    const int64_t history_bytes = loader->spec.rule.history * width;

    ts_buffer scratch = {0};
    ts_status status = TS_OK;
    block examples;
    for (int64_t done = 0; done < places.count && status == TS_OK; done += BLOCK) {
        examples.count = (int)ts_min(BLOCK, places.count - done);
        examples.example = out->example + done;
        examples.user = out->user + done;
        examples.target = out->target + done;
        number_examples(loader, &order, places.first + done, &examples);
        find_events(loader, &examples);
        char *history = (char *)out->history + done * history_bytes;
        if (loader->spec.ancestors)
            write_ancestors(loader, &examples, history,
                            (char *)out->ancestors + done * history_bytes * sampler.tree.layers);
        else
            copy_histories(loader, &examples, history);
        const ts_samples samples = {(char *)out->nodes + done * sampler.width * width, .id_width = width};
        status = ts_sample_rows(&sampler, (ts_positives){examples.count, examples.rows, examples.example}, &samples,
                                &scratch, error);
    }
    ts_buffer_free(&scratch);
    return status;
}
