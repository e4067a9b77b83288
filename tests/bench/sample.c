/* Times the sampler: bench_sample TREE ITEMS N,N,... BATCH DUMP
 *
 * Like Paddle's operator, each call looks up and checks BATCH items and fills three int32 arrays. The first batch's
 * arrays are written to the file DUMP afterwards, for checking. With the variable LOOK_UPS_ONLY set, the time is
 * only that of reading each slot's id from the tree. With WEIGHTED set, nodes are drawn by their weights. */
#include "core/sample/negatives.h"
#include "core/sample/weighted.h"
#include "io/tree/tree_file.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    ts_sampler sampler;
    ts_buffer tree, cumulative, items, rows, positions, arrays, scratch;
    bool look_ups_only;
    double seconds;
} timer;

static ts_status set_up(timer *self, char **argv, ts_error *error)
{
    const bool weighted = getenv("WEIGHTED");
    ts_negatives negatives = {.fit = true, .weighted = weighted};
    for (char *at = argv[3]; *at && negatives.count < TS_MAX_LAYERS; at += *at != '\0')
        negatives.asked[negatives.count++] = strtol(at, &at, 10);
    ts_isa isa;
    ts_list list = {0};
    const bool failed = ts_isa_choose(getenv("TREESLICE_ISA"), &isa, error) ||
                        ts_tree_read(&self->tree, NULL, argv[1], weighted ? TS_TREE_WEIGHTS : 0, error) ||
                        ts_list_open(&list, NULL, argv[2], error) || ts_list_load(&list, TS_INT64, &self->items, error);
    ts_list_close(&list);
    if (failed)
        return TS_FAILED;
    const ts_tree tree = ts_tree_view(&self->tree);
    ts_sampling sampling = {.seed = 1, .positives = true};
    if (ts_negatives_fit(&sampling, &negatives, &tree, error) ||
        (weighted && ts_weighted_pack(&self->cumulative, &tree, error)))
        return TS_FAILED;
    ts_sampler_init(&self->sampler, &sampling, &tree, weighted ? &self->cumulative : NULL, isa);
    self->look_ups_only = getenv("LOOK_UPS_ONLY") && self->sampler.looks_up;
    if (self->look_ups_only)
        self->sampler.looks_up = false; /* which leaves a node's index + 1 in each slot */
    return TS_OK;
}

static ts_status draw(timer *self, ts_span batch, ts_error *error)
{
    const int64_t slots = batch.count * self->sampler.width;
    if (ts_buffer_resize(&self->rows, batch.count, sizeof(int32_t), error) ||
        ts_buffer_resize(&self->positions, batch.count, sizeof(int64_t), error) ||
        ts_buffer_resize(&self->arrays, 3 * slots, sizeof(int32_t), error))
        return TS_FAILED;
    int64_t *positions = self->positions.data;
    for (int64_t i = 0; i < batch.count; i++)
        positions[i] = batch.first + i;
    if (ts_tree_rows(&self->sampler.tree, (int64_t *)self->items.data + batch.first, batch.count, self->rows.data) >= 0)
        return ts_fail(error, "an item is not in the tree");
    int32_t *out = self->arrays.data;
    return ts_sample_rows(&self->sampler, (ts_positives){batch.count, self->rows.data, positions},
                          &(ts_samples){out, out + slots, out + 2 * slots, 4, 4}, &self->scratch, error);
}

static void look_up(const int32_t *ids, int32_t *slots, int64_t count)
{
    enum { AHEAD = 128 };
    for (int64_t i = 0; i < count; i++) {
        ts_prefetch(ids + slots[ts_min(i + AHEAD, count - 1)] - 1);
        slots[i] = ids[slots[i] - 1];
    }
}

static ts_status time_batch(timer *self, ts_span batch, ts_error *error)
{
    double started = omp_get_wtime();
    if (draw(self, batch, error))
        return TS_FAILED;
    if (self->look_ups_only) {
        started = omp_get_wtime();
        look_up(self->sampler.tree.ids.data, self->arrays.data, batch.count * self->sampler.width);
    }
    self->seconds += omp_get_wtime() - started;
    return TS_OK;
}

static ts_status measure(timer *self, int64_t batch, const char *dump, ts_error *error)
{
    const int64_t count = self->items.size / (int64_t)sizeof(int64_t);
    for (int64_t first = 0; first < count; first += batch)
        if (time_batch(self, (ts_span){first, ts_min(batch, count - first)}, error))
            return TS_FAILED;
    printf("{\"seconds\": %.6f, \"dump\": \"%s\"}\n", self->seconds, dump);
    if (time_batch(self, (ts_span){0, ts_min(batch, count)}, error))
        return TS_FAILED;
    FILE *file = fopen(dump, "wb");
    const bool written = file && fwrite(self->arrays.data, (size_t)self->arrays.size, 1, file) == 1;
    if (!file || fclose(file) != 0 || !written)
        return ts_fail(error, "%s: cannot be written", dump);
    return TS_OK;
}

int main(int argc, char **argv)
{
    static timer self;
    ts_error error = {.message = "usage: bench_sample TREE ITEMS N,N,... BATCH DUMP"};
    if (argc == 6 && !set_up(&self, argv, &error) && !measure(&self, strtol(argv[4], NULL, 10), argv[5], &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", error.message);
    return EXIT_FAILURE;
}
