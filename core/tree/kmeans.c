/* With two clusters of fixed sizes, the best assignment to given centres is a cut across the line between them. So a
 * step of Lloyd's method is one dot product an item and a selection, and only the items that change sides are moved
 * or enter the new centres. A node's children are made by halving, and more than two are then improved in pairs. */
#include "core/tree/kmeans.h"

#include "core/algo/top_k.h"
#include "core/algo/vector.h"
#include "core/base/parallel.h"

#include <math.h>
#include <stdlib.h>

enum {
    AXIS_SAMPLE = 512, /* items that the first cut's direction is estimated from */
    AXIS_STEPS = 3,
    MAX_STEPS = 24,
    CONVERGED = 256, /* a cut is final once fewer than one item in this many changes sides */
    NEIGHBOURS = 15, /* following siblings that a child swaps items with */
    MAX_SWEEPS = 8,
    MANY = 8192, /* items that are worth waking threads for */
};

typedef struct {
    const ts_tree_shape *shape;
    int64_t first_node; /* of the layer that is being split */
    float *vectors;
    int64_t *rows;
    uint64_t *keys; /* working space, by place */
    int64_t dim;
    bool threaded; /* the threads share one node's items, rather than each taking nodes */

    /* One thread's own, `dim` long. */
    double *left_sum, *right_sum, *axis;
    float *direction, *centre;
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

/* Takes up to `steps` of Lloyd's steps on two clusters, and says whether they had converged from the start. */
static bool run_lloyd(const clustering *work, ts_span left, ts_span right, int steps)
{
    sum_vectors(work, left, 1, work->left_sum);
    sum_vectors(work, right, 1, work->right_sum);
    for (int step = 0; step < steps; step++) {
        aim_between_centres(work, left, right);
        if (cut(work, left, right) * 2 * CONVERGED < left.count + right.count)
            return step == 0;
    }
    return false;
}

static ts_span joined(const ts_span *parts, int64_t count)
{
    return (ts_span){parts[0].first, parts[count - 1].first + parts[count - 1].count - parts[0].first};
}

/* Halves the whole, then each half, and so on, until every child is a cluster of its own. */
static void bisect(const clustering *work, const ts_span *children, int64_t count)
{
    ts_span pending[64] = {{0, count}};
    for (int waiting = 1; waiting > 0;) {
        const ts_span group = pending[--waiting];
        if (group.count < 2)
            continue;
        const int64_t half = (group.count + 1) / 2;
        const ts_span left = joined(children + group.first, half);
        const ts_span right = joined(children + group.first + half, group.count - half);
        aim_at_principal_axis(work, (ts_span){left.first, left.count + right.count});
        cut(work, left, right);
        run_lloyd(work, left, right, MAX_STEPS);
        pending[waiting++] = (ts_span){group.first, half};
        pending[waiting++] = (ts_span){group.first + half, group.count - half};
    }
}

static void split_node(const clustering *work, int64_t node)
{
    const ts_tree_shape *shape = work->shape;
    const int64_t branch = shape->branch;
    const ts_span *children = shape->places + node * branch + 1;
    if (shape->places[node].count == branch)
        return;
    bisect(work, children, branch);
    bool converged = branch == 2;
    for (int sweep = 0; sweep < MAX_SWEEPS && !converged; sweep++) {
        converged = true;
        for (int64_t a = 0; a < branch; a++)
            for (int64_t b = a + 1; b < ts_min(branch, a + 1 + NEIGHBOURS); b++)
                converged &= run_lloyd(work, children[a], children[b], 1);
    }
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
    for (int64_t i = 0; i < nodes.count; i++)
        split_node(&work, work.first_node + nodes.first + i);
    return TS_OK;
}

ts_status ts_kmeans_order(const ts_tree_shape *shape, float *vectors, int64_t dim, int64_t *rows, ts_error *error)
{
    clustering common = {shape, .dim = dim, .keys = ts_allocate(shape->items, sizeof *common.keys, error)};
    common.vectors = vectors;
    common.rows = rows;
    const int64_t threads = ts_thread_count();
    ts_status status = common.keys ? TS_OK : TS_FAILED;
    /* The last inner layer's children are single items, whose order does not matter. */
    for (int layer = 0; status == TS_OK && layer < shape->layers - 1; layer++) {
        const int64_t nodes = shape->first[layer + 1] - shape->first[layer];
        common.first_node = shape->first[layer];
        common.threaded = nodes * 2 <= threads;
        const bool in_turn = common.threaded || shape->items <= MANY / 8;
        status =
            ts_parallel_try(nodes, in_turn ? nodes : ts_divide_up(nodes, 16 * threads), split_nodes, &common, error);
    }
    free(common.keys);
    return status;
}
