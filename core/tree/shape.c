#include "core/tree/shape.h"

#include "core/base/parallel.h"

#include <stdlib.h>

/* Fewer nodes than this are not worth waking threads for. */
enum { MANY = 4096 };

ts_status ts_tree_shape_init(ts_tree_shape *shape, int64_t items, ts_branching branching, ts_error *error)
{
    *shape = (ts_tree_shape){.items = items};
    int64_t width = 1;
    do {
        shape->inner += width;
        width *= shape->branch[shape->layers] = branching.children[ts_min(shape->layers, branching.count - 1)];
        shape->first[++shape->layers] = shape->inner;
    } while (width < items);
    shape->nodes = shape->first[shape->layers + 1] = shape->inner + items;

    shape->places = ts_allocate(shape->inner, sizeof *shape->places, error);
    if (!shape->places)
        return TS_FAILED;
    shape->places[0] = (ts_span){0, items};
    for (int layer = 0; layer < shape->layers - 1; layer++) {
        for (int64_t node = shape->first[layer]; node < shape->first[layer + 1]; node++) {
            const ts_span whole = shape->places[node], children = ts_tree_shape_children(shape, layer, node);
            const int64_t each = whole.count / children.count;
            const int64_t extra = whole.count % children.count;
            for (int64_t child = 0; child < children.count; child++)
                shape->places[children.first + child] =
                    (ts_span){whole.first + child * each + ts_min(child, extra), each + (child < extra)};
        }
    }
    return TS_OK;
}

void ts_tree_shape_free(ts_tree_shape *shape)
{
    free(shape->places);
    *shape = (ts_tree_shape){0};
}

ts_span ts_tree_shape_children(const ts_tree_shape *shape, int layer, int64_t node)
{
    const int64_t branch = shape->branch[layer];
    if (layer < shape->layers - 1)
        return (ts_span){shape->first[layer + 1] + (node - shape->first[layer]) * branch, branch};
    return (ts_span){shape->inner + shape->places[node].first, shape->places[node].count};
}

static int64_t items_below(const ts_tree_shape *shape, int64_t node)
{
    return node < shape->inner ? shape->places[node].count : 1;
}

/* An inner node's number is its code. */
void ts_tree_shape_codes(const ts_tree_shape *shape, int64_t *codes)
{
    for (int64_t node = 0; node < shape->inner; node++)
        codes[node] = node;
    for (int64_t node = shape->first[shape->layers - 1]; node < shape->inner; node++) {
        const ts_span leaves = ts_tree_shape_children(shape, shape->layers - 1, node);
        for (int64_t i = 0; i < leaves.count; i++)
            codes[leaves.first + i] = node * shape->branch[0] + 1 + i;
    }
}

void ts_tree_shape_add_up(const ts_tree_shape *shape, double *weights)
{
    for (int layer = shape->layers - 1; layer >= 0; layer--) {
        for (int64_t node = shape->first[layer]; node < shape->first[layer + 1]; node++) {
            const ts_span children = ts_tree_shape_children(shape, layer, node);
            weights[node] = 0;
            for (int64_t i = 0; i < children.count; i++)
                weights[node] += weights[children.first + i];
        }
    }
}

/* Averages a node's children, and returns how much more its items' squared distances add up to than to the children. */
static double average_children(const ts_tree_shape *shape, int layer, int64_t node, float *vectors, int64_t dim)
{
    enum { BLOCK = 64 };
    const ts_span children = ts_tree_shape_children(shape, layer, node);
    double added = 0;
    for (int64_t column = 0; column < dim; column += BLOCK) {
        const int64_t width = ts_min(BLOCK, dim - column);
        double mean[BLOCK] = {0};
        for (int64_t child = children.first; child < children.first + children.count; child++)
            for (int64_t i = 0; i < width; i++)
                mean[i] += (double)items_below(shape, child) * vectors[child * dim + column + i];
        for (int64_t i = 0; i < width; i++) {
            mean[i] /= (double)items_below(shape, node);
            vectors[node * dim + column + i] = (float)mean[i];
        }
        for (int64_t child = children.first; child < children.first + children.count; child++) {
            double squares = 0;
            for (int64_t i = 0; i < width; i++) {
                const double gap = vectors[child * dim + column + i] - mean[i];
                squares += gap * gap;
            }
            added += (double)items_below(shape, child) * squares;
        }
    }
    return added;
}

typedef struct {
    const ts_tree_shape *shape;
    float *vectors;
    int64_t dim;
    int layer;
    double *added;
} averaging;

static void average_nodes(void *context, int64_t first, int64_t end)
{
    const averaging *job = context;
    const int64_t start = job->shape->first[job->layer];
    for (int64_t node = start + first; node < start + end; node++)
        job->added[node] = average_children(job->shape, job->layer, node, job->vectors, job->dim);
}

ts_status ts_tree_shape_average(const ts_tree_shape *shape, float *vectors, int64_t dim, double *spread,
                                ts_error *error)
{
    /* Kept by node and summed in order, because a reduction over threads would round differently on each count. */
    double *added = ts_allocate(shape->inner, sizeof *added, error);
    if (!added)
        return TS_FAILED;
    double total = 0;
    spread[shape->layers] = 0;
    for (int layer = shape->layers - 1; layer >= 0; layer--) {
        const int64_t first = shape->first[layer];
        const int64_t end = shape->first[layer + 1];
        ts_parallel_for(end - first, ts_even_grain(end - first, MANY), average_nodes,
                        &(averaging){shape, vectors, dim, layer, added});
        for (int64_t node = first; node < end; node++)
            total += added[node];
        spread[layer] = total / (double)shape->items;
    }
    free(added);
    return TS_OK;
}

typedef struct {
    const ts_tree_shape *shape;
    const int64_t *rows;
    int32_t *travel;
} path_writing;

/* Iterates over the leaves' parents. */
static void write_paths(void *context, int64_t first, int64_t end)
{
    const path_writing *job = context;
    const ts_tree_shape *shape = job->shape;
    const int layers = shape->layers;
    for (int64_t parent = shape->first[layers - 1] + first; parent < shape->first[layers - 1] + end; parent++) {
        int32_t path[TS_MAX_BALANCED_LAYERS];
        int64_t node = parent;
        for (int layer = layers - 2; layer >= 0; layer--) {
            path[layer] = (int32_t)node;
            node = shape->first[layer] + (node - shape->first[layer + 1]) / shape->branch[layer];
        }
        const ts_span places = shape->places[parent];
        for (int64_t place = places.first; place < places.first + places.count; place++) {
            path[layers - 1] = (int32_t)(shape->inner + place);
            for (int layer = 0; layer < layers; layer++)
                job->travel[job->rows[place] * layers + layer] = path[layer];
        }
    }
}

void ts_tree_shape_paths(const ts_tree_shape *shape, const int64_t *rows, int32_t *travel)
{
    const int64_t parents = shape->inner - shape->first[shape->layers - 1];
    ts_parallel_for(parents, ts_even_grain(parents, ts_divide_up(MANY, shape->branch[shape->layers - 1])), write_paths,
                    &(path_writing){shape, rows, travel});
}
