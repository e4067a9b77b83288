#include "core/tree/kmeans_wide.h"

#include "core/algo/top_k.h"
#include "core/algo/vector.h"
#include "core/base/parallel.h"

#include <math.h>

enum {
    OUTLIER =
        32, /* a vector more than so many times as far out as the median one is drawn in, to keep the others' digits */
    PROBES = 7, /* vectors among which the origin is chosen */
    SAMPLE_STEPS = 20,
    FULL_STEPS = 4,
    FEW = 64,    /* one vector in so many may be left out of a step, and steps end when no more move */
    MANY = 4096, /* vectors that are worth waking threads for */
};

typedef struct {
    const ts_wide_split *split;
    ts_auction auction;
    int16_t *vectors;
    int32_t *cluster; /* by vector: whose sum it is in, or -1 */
    int64_t *sums;    /* [clusters, dim] */
    int32_t *sizes;

    const float *origin;
    double *lengths; /* by vector: from the origin */
    double reach;    /* the length that becomes TS_LONGEST_VECTOR */
} lloyd;

/* Gives out the next part of a block, or only counts it while the block is NULL. */
static void *carve(char *block, int64_t *used, int64_t count, int64_t size)
{
    void *part = block ? block + *used : NULL;
    *used += ts_divide_up(count * size, TS_LINE) * TS_LINE;
    return part;
}

/* Returns the size of the block. */
static int64_t lay_out(lloyd *work, char *block)
{
    ts_auction *auction = &work->auction;
    const int64_t count = work->split->count, clusters = auction->centres.count, dim = auction->centres.dim;
    int64_t used = 0;
    auction->vectors = work->vectors = carve(block, &used, count * dim, sizeof(int16_t));
    auction->bids = carve(block, &used, count, sizeof(uint64_t));
    auction->waiting = carve(block, &used, count, sizeof(int32_t));
    auction->nearest = carve(block, &used, count, sizeof(ts_nearest));
    work->lengths = carve(block, &used, count, sizeof(double));
    work->cluster = carve(block, &used, count, sizeof(int32_t));

    const int64_t by_vector = used;
    auction->centres.values = carve(block, &used, clusters * dim, sizeof(int16_t));
    auction->centres.bias = carve(block, &used, clusters, sizeof(int32_t));
    auction->base = carve(block, &used, clusters, sizeof(int32_t));
    auction->prices = carve(block, &used, clusters, sizeof(int32_t));
    auction->held = carve(block, &used, clusters, sizeof(int32_t));
    auction->start = carve(block, &used, clusters + 1, sizeof(int32_t));
    work->sums = carve(block, &used, clusters * dim, sizeof(int64_t));
    work->sizes = carve(block, &used, clusters, sizeof(int32_t));
    if (block)
        memset(block + by_vector, 0, (size_t)(used - by_vector));
    return used;
}

static double distance_between(const float *a, const float *b, int64_t dim)
{
    double squares = ts_squared_distance(a, b, dim);
    if (!isnormal((float)squares)) {
        squares = 0;
        for (int64_t i = 0; i < dim; i++)
            squares += ((double)a[i] - b[i]) * ((double)a[i] - b[i]);
    }
    return sqrt(squares);
}

/* The most central of a few vectors. Unlike their mean, it stays among the others when one lies far away. */
static const float *choose_origin(const ts_wide_split *split)
{
    const float *origin = split->vectors;
    double least = INFINITY;
    for (int64_t i = 0; i < PROBES; i++) {
        const float *probe = split->vectors + i * split->count / PROBES * split->dim;
        double total = 0;
        for (int64_t j = 0; j < PROBES; j++)
            total += distance_between(probe, split->vectors + j * split->count / PROBES * split->dim, split->dim);
        origin = total < least ? probe : origin;
        least = fmin(least, total);
    }
    return origin;
}

static void measure(void *context, int64_t first, int64_t end)
{
    const lloyd *work = context;
    const ts_wide_split *split = work->split;
    for (int64_t i = first; i < end; i++)
        work->lengths[i] = distance_between(split->vectors + i * split->dim, work->origin, split->dim);
}

/* Rounds towards zero, so that no vector grows. */
static void quantize(void *context, int64_t first, int64_t end)
{
    const lloyd *work = context;
    const int64_t dim = work->split->dim, even = work->auction.centres.dim;
    const float *origin = work->origin;
    for (int64_t i = first; i < end; i++) {
        const float *from = work->split->vectors + i * dim;
        int16_t *to = work->vectors + i * even;
        const double length = work->lengths[i] > work->reach ? work->lengths[i] : work->reach;
        const double scale = length > 0 ? TS_LONGEST_VECTOR / length : 0;
        to[even - 1] = 0;
        for (int64_t column = 0; column < dim; column++)
            to[column] = (int16_t)(((double)from[column] - origin[column]) * scale);
        work->cluster[i] = -1;
    }
}

static void for_all_vectors(lloyd *work, ts_loop_body *body)
{
    const int64_t count = work->split->count;
    ts_parallel_for(count, work->split->threaded ? ts_even_grain(count, MANY) : count, body, work);
}

static void choose_reach(lloyd *work)
{
    const int64_t count = work->split->count, seeds = work->split->seeds;
    uint64_t *keys = work->auction.bids;
    for (int64_t i = 0; i < seeds; i++)
        keys[i] = ts_key((float)(work->lengths[i] / OUTLIER), i);
    ts_top_k(keys, seeds, seeds / 2 + 1);
    double median = 0, longest = 0;
    for (int64_t i = 0; i <= seeds / 2; i++)
        median = fmax(median, work->lengths[ts_key_tag(keys[i])]);
    for (int64_t i = 0; i < count; i++)
        longest = work->lengths[i] > longest ? work->lengths[i] : longest;
    work->reach = median > 0 ? fmin(longest, OUTLIER * median) : longest;
}

static void add_vector(const lloyd *work, int64_t vector, int64_t cluster, int sign)
{
    const int64_t dim = work->auction.centres.dim;
    const int16_t *values = work->vectors + vector * dim;
    int64_t *sum = work->sums + cluster * dim;
    for (int64_t i = 0; i < dim; i++)
        sum[i] += (int16_t)(sign * values[i]);
    work->sizes[cluster] += sign;
}

/* Moves the vectors that the auction placed anew into their clusters' sums, and counts them. */
static int64_t follow_auction(const lloyd *work)
{
    const ts_auction *auction = &work->auction;
    int64_t moved = 0;
    for (int32_t cluster = 0; cluster < auction->clusters; cluster++) {
        for (int64_t i = 0; i < auction->held[cluster]; i++) {
            const int32_t vector = (int32_t)auction->bids[auction->start[cluster] + i];
            if (work->cluster[vector] == cluster)
                continue;
            if (work->cluster[vector] >= 0)
                add_vector(work, vector, work->cluster[vector], -1);
            add_vector(work, vector, cluster, 1);
            work->cluster[vector] = cluster;
            moved++;
        }
    }
    return moved;
}

/* A cluster that an unfinished auction left empty keeps its centre. */
static void move_centres(const lloyd *work)
{
    const ts_centres *centres = &work->auction.centres;
    for (int64_t cluster = 0; cluster < work->auction.clusters; cluster++) {
        if (work->sizes[cluster] == 0)
            continue;
        const double share = 1.0 / work->sizes[cluster];
        const int64_t *sum = work->sums + cluster * centres->dim;
        int16_t *to = ts_centre_value(centres, cluster, 0);
        int32_t squares = 0;
        for (int64_t i = 0; i < centres->dim; i += 2, to += (int64_t)2 * TS_CENTRE_BLOCK) {
            to[0] = (int16_t)((double)sum[i] * share);
            to[1] = (int16_t)((double)sum[i + 1] * share);
            squares += to[0] * to[0] + to[1] * to[1];
        }
        work->auction.base[cluster] = squares / 2;
    }
}

/* Takes up to `steps` of Lloyd's steps on the first `count` vectors. */
static void improve(lloyd *work, int64_t count, int steps)
{
    for (int step = 0; step < steps; step++) {
        ts_auction_run(&work->auction, count, count / FEW);
        const int64_t moved = follow_auction(work);
        move_centres(work);
        if (moved * FEW <= count)
            return;
    }
}

ts_status ts_kmeans_wide(const ts_wide_split *split, uint64_t *places, ts_buffer *scratch, ts_error *error)
{
    const int64_t count = split->count, clusters = split->clusters;
    lloyd work = {split, {ts_nearest_kernel_for(split->isa), split->threaded, .clusters = clusters}};
    ts_auction *auction = &work.auction;
    auction->centres.count = ts_divide_up(clusters, TS_CENTRE_BLOCK) * TS_CENTRE_BLOCK;
    auction->centres.dim = split->dim + split->dim % 2;
    if (ts_buffer_resize(scratch, lay_out(&work, NULL), 1, error))
        return TS_FAILED;
    lay_out(&work, scratch->data);
    for (int64_t cluster = clusters; cluster < auction->centres.count; cluster++)
        auction->centres.bias[cluster] = TS_NO_CENTRE;

    work.origin = choose_origin(split);
    for_all_vectors(&work, measure);
    choose_reach(&work);
    for_all_vectors(&work, quantize);
    for (int32_t cluster = 0, i = 0; cluster < clusters; cluster++)
        for (; i < ts_share_start(split->seeds, clusters, cluster + 1); i++)
            add_vector(&work, i, work.cluster[i] = cluster, 1);
    move_centres(&work);

    const int64_t sample = TS_WIDE_SAMPLE * clusters;
    if (sample < count || split->thorough)
        improve(&work, ts_min(sample, count), SAMPLE_STEPS);
    improve(&work, count, FULL_STEPS);
    ts_auction_run(auction, count, 0);
    for (int64_t place = 0; place < count; place++)
        places[(int32_t)auction->bids[place]] = (uint64_t)place;
    return TS_OK;
}
