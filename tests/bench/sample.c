/* Times the sampler: bench_sample TREE ITEMS N,N,... BATCH DUMP
 *
 * Like Paddle's operator, each call looks up and checks BATCH items and fills three int32 arrays. The first batch's
 * arrays are written to the file DUMP afterwards, for checking. With the variable WEIGHTED set, nodes are drawn by
 * their weights.
 *
 * With READS_ONLY set, the time is only that of the one read that each slot cannot do without: of its node's length if
 * the draws are weighted, and otherwise of its id. The nodes are known in advance, and read layer by layer. That is a
 * floor and has no result, so DUMP still holds ordinary draws. */
#include "core/sample/negatives.h"
#include "core/sample/weighted.h"
#include "io/tree/tree_file.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ts_sampler sampler;
    ts_buffer tree, cumulative, items, rows, positions, arrays, scratch;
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

static ts_status time_batch(timer *self, ts_span batch, ts_error *error)
{
    const double started = omp_get_wtime();
    const ts_status status = draw(self, batch, error);
    self->seconds += omp_get_wtime() - started;
    return status;
}

/* Draws a batch, and lists where in their table its nodes are. */
static ts_status list_nodes(timer *self, ts_span batch, uint32_t *nodes, ts_error *error)
{
    ts_sampler *sampler = &self->sampler;
    const bool looks_up = sampler->looks_up;
    sampler->looks_up = false; /* which leaves the layer's base plus a place in each slot */
    const ts_status status = draw(self, batch, error);
    sampler->looks_up = looks_up;
    for (const ts_sampled_layer *layer = sampler->layer; !status && layer < sampler->layer + sampler->layers; layer++)
        for (int64_t row = 0; row < batch.count; row++) {
            const uint32_t *slots = (uint32_t *)self->arrays.data + row * sampler->width + layer->column;
            for (uint32_t i = 0; i < layer->slots; i++)
                *nodes++ = (uint32_t)sampler->tree.layer_offset[layer->layer] + (slots[i] ? slots[i] - layer->base : 0);
        }
    return status;
}

enum { AHEAD = 96 };

TS_SPECIALISED void read_nodes(ts_integers table, const uint32_t *nodes, int64_t count)
{
    uint64_t sum = 0;
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) {
        ts_prefetch((const char *)table.data + (int64_t)nodes[i + AHEAD] * table.width);
        sum += (uint64_t)ts_integers_at(table, nodes[i]);
    }
    __asm__ volatile("" : : "r"(sum));
}

/* All is drawn first, because drawing would bring the very nodes into the cache. */
static ts_status time_reads(timer *self, int64_t count, int64_t batch, ts_error *error)
{
    const int64_t width = self->sampler.width;
    uint32_t *nodes = ts_allocate(count * width + AHEAD, sizeof *nodes, error);
    ts_status status = nodes ? TS_OK : TS_FAILED;
    for (int64_t first = 0; !status && first < count; first += batch)
        status = list_nodes(self, (ts_span){first, ts_min(batch, count - first)}, nodes + first * width, error);
    const ts_integers ids = self->sampler.tree.ids;
    for (int64_t first = 0; !status && first < count; first += batch) {
        const int64_t slots = ts_min(batch, count - first) * width;
        status = ts_buffer_resize(&self->arrays, slots + AHEAD, sizeof *nodes, error);
        if (status)
            break;
        /* The copy keeps the time of fetching the list out. */
        const uint32_t *cached = memcpy(self->arrays.data, nodes + first * width, (size_t)self->arrays.size);
        const double started = omp_get_wtime();
        if (self->sampler.cumulative || ids.width == 8)
            read_nodes((ts_integers){self->sampler.cumulative ? self->cumulative.data : ids.data, .width = 8}, cached,
                       slots);
        else
            read_nodes((ts_integers){ids.data, .width = 4}, cached, slots);
        self->seconds += omp_get_wtime() - started;
    }
    free(nodes);
    return status;
}

static ts_status time_draws(timer *self, int64_t count, int64_t batch, ts_error *error)
{
    for (int64_t first = 0; first < count; first += batch)
        if (time_batch(self, (ts_span){first, ts_min(batch, count - first)}, error))
            return TS_FAILED;
    return TS_OK;
}

static ts_status measure(timer *self, int64_t batch, const char *dump, ts_error *error)
{
    const int64_t count = self->items.size / (int64_t)sizeof(int64_t);
    if ((getenv("READS_ONLY") ? time_reads : time_draws)(self, count, batch, error))
        return TS_FAILED;
    printf("{\"seconds\": %.6f, \"dump\": \"%s\"}\n", self->seconds, dump);
    if (draw(self, (ts_span){0, ts_min(batch, count)}, error))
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
