/* With two clusters of fixed sizes, the best assignment to given centres is a cut across the line between them. So a
 * step of Lloyd's method is one dot product an item and a selection, and only the items that change sides are moved
 * or enter the new centres. More than two children start from the halvings of a sample, and go on in
 * kmeans_wide.c. */
#include "core/tree/kmeans.h"

#include "core/algo/random.h"
#include "core/algo/top_k.h"
#include "core/algo/vector.h"
#include "core/base/parallel.h"
#include "core/tree/kmeans_wide.h"

#include <math.h>
#include <stdlib.h>

enum {
    AXIS_SAMPLE = 512, /* items that the first cut's direction is estimated from */
    AXIS_STEPS = 3,
    MAX_STEPS = 24,
    CONVERGED = 256, /* a cut is final once fewer than one item in this many changes sides */
    WIDEST = 1024,   /* clusters that are improved together; more are halved first, as the work is items x clusters */
    SEEDS = 16,      /* items in the sample, for each cluster */
    SEED_STEPS = 2,
    MANY = 8192, /* items that are worth waking threads for */
};

typedef struct {
    const ts_tree_shape *shape;
    int layer; /* that is being split */
    ts_isa isa;
    float *vectors;
    int64_t *rows;
    uint64_t *keys; /* working space, by place */
    int64_t dim;
    bool threaded; /* the threads share one node's items, rather than each taking nodes */

    /* One thread's own, `dim` long. */
    double *left_sum, *right_sum, *axis;
    float *direction, *centre;
    ts_buffer *scratch;
} clustering;

static float *vector_at(const clustering *work, int64_t place)
{
    return work->vectors + place * work->dim;
}

/* Sums every `stride`th vector. */
static void sum_vectors(const clustering *work, ts_span places, int64_t stride, double *sum)
{
    memset(sum, 0, (size_t)work->dim * sizeof *sum);
    for (int64_t place = places.first; place < places.first + places.count; place += stride) {
        const float *vector = vector_at(work, place);
        for (int64_t i = 0; i < work->dim; i++)
            sum[i] += vector[i];
    }
}

/* Points `direction` along `axis`, short enough that no dot product with it overflows. */
static void set_direction(const clustering *work)
{
    double length = 0;
    for (int64_t i = 0; i < work->dim; i++)
        length += fabs(work->axis[i]);
    const double scale = length > 0 ? 0.25 / length : 0;
    for (int64_t i = 0; i < work->dim; i++)
        work->direction[i] = (float)(work->axis[i] * scale);
}

/* Aims along the items' principal axis, by a few steps of the power method from the item farthest from their mean. */
static void aim_at_principal_axis(const clustering *work, ts_span places)
{
    const int64_t dim = work->dim;
    const int64_t stride = ts_divide_up(places.count, AXIS_SAMPLE);
    const int64_t end = places.first + places.count;
    const double share = 1 / (double)ts_divide_up(places.count, stride);
    sum_vectors(work, places, stride, work->axis);
    for (int64_t i = 0; i < dim; i++)
        work->centre[i] = (float)(work->axis[i] * share);

    const float *farthest = vector_at(work, places.first);
    float reach = 0;
    for (int64_t place = places.first; place < end; place += stride) {
        const float distance = ts_squared_distance(vector_at(work, place), work->centre, dim);
        farthest = distance > reach ? vector_at(work, place) : farthest;
        reach = distance > reach ? distance : reach;
    }
    for (int64_t i = 0; i < dim; i++)
        work->axis[i] = (double)farthest[i] - work->centre[i];
    set_direction(work);

    for (int step = 0; step < AXIS_STEPS; step++) {
        const float middle = ts_dot(work->centre, work->direction, dim);
        memset(work->axis, 0, (size_t)dim * sizeof *work->axis);
        for (int64_t place = places.first; place < end; place += stride) {
            const float *vector = vector_at(work, place);
            const double along = ts_dot(vector, work->direction, dim) - middle;
            for (int64_t i = 0; i < dim; i++)
                work->axis[i] += along * ((double)vector[i] - work->centre[i]);
        }
        set_direction(work);
    }
}

static void aim_between_centres(const clustering *work, ts_span left, ts_span right)
{
    for (int64_t i = 0; i < work->dim; i++)
        work->axis[i] = work->right_sum[i] * (double)left.count - work->left_sum[i] * (double)right.count;
    set_direction(work);
}

typedef struct {
    const clustering *work;
    int64_t first; /* the place of keys[0] */
    uint64_t *keys;
} projection;

static void project_chunk(void *context, int64_t first, int64_t end)
{
    const projection job = *(const projection *)context;
    const int64_t dim = job.work->dim;
    const float *direction = job.work->direction;
    const float *vectors = vector_at(job.work, job.first);
    for (int64_t i = first; i < end; i++)
        job.keys[i] = ts_key(ts_dot(vectors + i * dim, direction, dim), job.first + i);
}

/* Keys each item by how far along `direction` it lies, and then by its place, so that equal items stay put. */
static void project(const clustering *work, ts_span places, uint64_t *keys)
{
    projection job = {work, places.first};
    job.keys = keys;
    if (work->threaded)
        ts_parallel_for(places.count, ts_even_grain(places.count, MANY), project_chunk, &job);
    else
        project_chunk(&job, 0, places.count);
}

static void swap_items(const clustering *work, int64_t left, int64_t right)
{
    float *a = vector_at(work, left);
    float *b = vector_at(work, right);
    for (int64_t i = 0; i < work->dim; i++) {
        const float leaving = a[i];
        const double gain = (double)b[i] - leaving;
        a[i] = b[i];
        b[i] = leaving;
        work->left_sum[i] += gain;
        work->right_sum[i] -= gain;
    }
    const int64_t row = work->rows[left];
    work->rows[left] = work->rows[right];
    work->rows[right] = row;
}

/* Drops the keys that are on their own side of all the other side's, and leaves the rest in order of place, the left
 * side's first. Returns how many are left, of which `lefts` are that side's. */
static int64_t keep_overlap(uint64_t *keys, int64_t *lefts, int64_t count)
{
    const int64_t border = *lefts;
    uint64_t highest_left = 0;
    uint64_t lowest_right = UINT64_MAX;
    for (int64_t i = 0; i < border; i++)
        highest_left = keys[i] > highest_left ? keys[i] : highest_left;
    for (int64_t i = border; i < count; i++)
        lowest_right = keys[i] < lowest_right ? keys[i] : lowest_right;
    int64_t kept = 0;
    for (int64_t i = 0; i < border; i++) {
        const uint64_t key = keys[kept] = keys[i];
        kept += key > lowest_right;
    }
    *lefts = kept;
    for (int64_t i = border; i < count; i++) {
        const uint64_t key = keys[kept] = keys[i];
        kept += key < highest_left;
    }
    return kept;
}

/* Leaves the items that lie lowest along `direction` in `left`, and returns how many it swapped with `right`, which
 * comes later. The keys of both fit from left.first on. */
static int64_t cut(const clustering *work, ts_span left, ts_span right)
{
    uint64_t *keys = work->keys + left.first;
    project(work, left, keys);
    project(work, right, keys + left.count);
    int64_t lefts = left.count;
    const int64_t overlap = keep_overlap(keys, &lefts, left.count + right.count);
    ts_top_k(keys, overlap, lefts);

    int64_t swapped = 0;
    int64_t leaving = lefts;
    for (int64_t arriving = 0; arriving < lefts; arriving++) {
        if (ts_key_tag(keys[arriving]) < right.first)
            continue;
        while (ts_key_tag(keys[leaving]) >= right.first)
            leaving++;
        swap_items(work, ts_key_tag(keys[leaving++]), ts_key_tag(keys[arriving]));
        swapped++;
    }
    return swapped;
}

/* Cuts across the principal axis, and takes up to `steps` of Lloyd's steps. */
static void halve(const clustering *work, ts_span left, ts_span right, int steps)
{
    aim_at_principal_axis(work, (ts_span){left.first, left.count + right.count});
    cut(work, left, right);
    sum_vectors(work, left, 1, work->left_sum);
    sum_vectors(work, right, 1, work->right_sum);
    for (int step = 0; step < steps; step++) {
        aim_between_centres(work, left, right);
        if (cut(work, left, right) * 2 * CONVERGED < left.count + right.count)
            return;
    }
}

/* Places that are to be cut into equal shares. */
typedef struct {
    ts_span places;
    int64_t clusters;
} group;

/* Halves a group, and puts the halves in its place at the top of a stack. */
static void halve_group(const clustering *work, group *top, int steps)
{
    const group whole = *top;
    const int64_t half = (whole.clusters + 1) / 2, border = ts_share_start(whole.places.count, whole.clusters, half);
    top[0] = (group){{whole.places.first, border}, half};
    top[1] = (group){{whole.places.first + border, whole.places.count - border}, whole.clusters - half};
    halve(work, top[0].places, top[1].places, steps);
}

static void exchange(const clustering *work, int64_t a, int64_t b)
{
    const size_t bytes = (size_t)work->dim * sizeof(float);
    memcpy(work->centre, vector_at(work, a), bytes);
    memmove(vector_at(work, a), vector_at(work, b), bytes);
    memcpy(vector_at(work, b), work->centre, bytes);
    const int64_t row = work->rows[a];
    work->rows[a] = work->rows[b];
    work->rows[b] = row;
}

static ts_status split_wide(const clustering *work, group whole, ts_error *error)
{
    const int64_t first = whole.places.first, count = whole.places.count;
    const int64_t seeds = ts_min(count, SEEDS * whole.clusters);
    /* After a shuffle, the first items are a fair sample however many are taken. */
    ts_random random = ts_random_at(0, (uint32_t)work->layer, (uint64_t)first);
    for (int64_t i = 0; seeds < count && i < ts_min(count, TS_WIDE_SAMPLE * whole.clusters); i++)
        exchange(work, first + i, first + i + ts_random_below(&random, count - i));
    group stack[32] = {{{first, seeds}, whole.clusters}};
    for (int top = 0; top >= 0;) {
        if (stack[top].clusters == 1)
            top--;
        else
            halve_group(work, &stack[top++], SEED_STEPS);
    }

    uint64_t *places = work->keys + first;
    const ts_wide_split split = {vector_at(work, first), count,           work->dim, whole.clusters, seeds, work->isa,
                                 work->threaded,         work->layer == 0};
    if (ts_kmeans_wide(&split, places, work->scratch, error))
        return TS_FAILED;
    for (int64_t i = 0; i < count; i++) {
        for (int64_t to = (int64_t)places[i]; to != i; to = (int64_t)places[i]) {
            exchange(work, first + i, first + to);
            places[i] = places[to];
            places[to] = (uint64_t)to;
        }
    }
    return TS_OK;
}

static ts_status split_node(const clustering *work, int64_t node, ts_error *error)
{
    group stack[32] = {{work->shape->places[node], work->shape->branch[work->layer]}};
    for (int top = 0; top >= 0;) {
        const group next = stack[top];
        if (next.clusters == 1 || next.clusters == next.places.count)
            top--;
        else if (next.clusters == 2 || next.clusters > WIDEST)
            halve_group(work, &stack[top++], MAX_STEPS);
        else if (split_wide(work, stack[top--], error))
            return TS_FAILED;
    }
    return TS_OK;
}

static ts_status split_nodes(void *context, ts_span nodes, void *buffers, ts_error *error)
{
    ts_buffer *scratch = buffers;
    clustering work = *(const clustering *)context;
    if (ts_buffer_resize(scratch, work.dim, 3 * sizeof(double) + 2 * sizeof(float), error))
        return TS_FAILED;
    work.left_sum = memset(scratch->data, 0, (size_t)scratch->size);
    work.right_sum = work.left_sum + work.dim;
    work.axis = work.right_sum + work.dim;
    work.direction = (float *)(work.axis + work.dim);
    work.centre = work.direction + work.dim;
    work.scratch = scratch + 1;
    for (int64_t i = 0; i < nodes.count; i++)
        if (split_node(&work, work.shape->first[work.layer] + nodes.first + i, error))
            return TS_FAILED;
    return TS_OK;
}

ts_status ts_kmeans_order(const ts_tree_shape *shape, float *vectors, int64_t dim, int64_t *rows, ts_isa isa,
                          ts_error *error)
{
    clustering common = {shape, .isa = isa, .dim = dim, .keys = ts_allocate(shape->items, sizeof *common.keys, error)};
    common.vectors = vectors;
    common.rows = rows;
    const int64_t threads = ts_thread_count();
    ts_status status = common.keys ? TS_OK : TS_FAILED;
    /* The last inner layer's children are single items, whose order does not matter. */
    for (int layer = 0; status == TS_OK && layer < shape->layers - 1; layer++) {
        const int64_t nodes = shape->first[layer + 1] - shape->first[layer];
        common.layer = layer;
        common.threaded = nodes * 2 <= threads;
        const bool in_turn = common.threaded || shape->items <= MANY / 8;
        status =
            ts_parallel_try(nodes, in_turn ? nodes : ts_divide_up(nodes, 16 * threads), split_nodes, &common, error);
    }
    free(common.keys);
    return status;
}
