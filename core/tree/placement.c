#include "core/tree/placement.h"

#include "core/algo/top_k.h"
#include "core/algo/vector.h"
#include "core/base/parallel.h"

#include <math.h>
#include <stdlib.h>

enum {
    BEAM = 16,
    BLOCK = 4096, /* items that search at once, before any of them takes its room */
    GRAIN = 64,
};

static bool has_room(const ts_placement *placement, int64_t sibling)
{
    return placement->room[placement->topology->parent[sibling]] > 0;
}

static void take_room(const ts_placement *placement, int64_t item, int64_t sibling)
{
    const int32_t *parent = placement->topology->parent;
    placement->siblings[item] = sibling;
    for (int64_t node = parent[sibling]; node >= 0; node = parent[node])
        placement->room[node]--;
}

typedef struct {
    const ts_placement *placement;
    bool at_embeddings;
    float *centres; /* by number, above the last layer */
    int64_t first;  /* of the block's items */
} vector_search;

/* NULL if it is not known. */
static const float *leaf_vector(const vector_search *search, int64_t leaf)
{
    const ts_placement *placement = search->placement;
    const int64_t dim = placement->items->dim, source = placement->sources[placement->topology->row[leaf]];
    if (search->at_embeddings)
        return placement->tree->embeddings + leaf * dim;
    return source < 0 ? NULL : (const float *)placement->items->vectors.data + source * dim;
}

/* Gives each node the mean of its items' vectors, or its parent's if none is known. The tree's own embeddings will
 * not do, since training makes them something else. `known` is zeroed, and counts those items. */
static void find_centres(const vector_search *search, int32_t *known)
{
    const ts_topology *topology = search->placement->topology;
    const int64_t dim = search->placement->items->dim, inner = ts_last_layer_start(search->placement->tree);
    for (int64_t node = inner - 1; node >= 0; node--) {
        float *centre = search->centres + node * dim;
        for (int64_t at = topology->first[node]; at < topology->first[node + 1]; at++) {
            const int64_t child = topology->children[at];
            const bool leaf = topology->row[child] >= 0;
            const float *vector = leaf ? leaf_vector(search, child) : search->centres + child * dim;
            const int32_t count = leaf ? vector != NULL : known[child];
            if (count == 0)
                continue;
            known[node] += count;
            const double share = (double)count / known[node];
            for (int64_t i = 0; i < dim; i++)
                centre[i] = (float)(centre[i] + share * ((double)vector[i] - centre[i]));
        }
    }
    for (int64_t node = 1; node < inner; node++)
        if (known[node] == 0 && topology->parent[node] >= 0)
            memcpy(search->centres + node * dim, search->centres + topology->parent[node] * dim,
                   (size_t)dim * sizeof(float));
}

/* `keys` holds BEAM times the most children. */
static int64_t find_sibling(const vector_search *search, int64_t item, uint64_t *keys)
{
    const ts_placement *placement = search->placement;
    const ts_topology *topology = placement->topology;
    const int64_t dim = placement->items->dim, layers = placement->tree->layers;
    const float *vector = (const float *)placement->items->vectors.data + placement->added[item].value * dim;
    int64_t beam[BEAM] = {0}, width = 1;
    for (int layer = 1; layer < layers; layer++) {
        int64_t count = 0;
        for (int64_t i = 0; i < width; i++) {
            for (int64_t at = topology->first[beam[i]]; at < topology->first[beam[i] + 1]; at++) {
                const int64_t child = topology->children[at];
                if (placement->room[child] > 0)
                    keys[count++] = ts_key(ts_squared_distance(vector, search->centres + child * dim, dim), child);
            }
        }
        width = ts_min(count, layer == layers - 1 ? 1 : BEAM);
        ts_top_k(keys, count, width);
        for (int64_t i = 0; i < width; i++)
            beam[i] = ts_key_tag(keys[i]);
    }
    uint64_t nearest = UINT64_MAX;
    for (int64_t at = topology->first[beam[0]]; at < topology->first[beam[0] + 1]; at++) {
        const float *other = leaf_vector(search, topology->children[at]);
        const uint64_t key = ts_key(other ? ts_squared_distance(vector, other, dim) : INFINITY, topology->children[at]);
        nearest = key < nearest ? key : nearest;
    }
    return ts_key_tag(nearest);
}

static ts_status find_siblings(void *context, ts_span items, void *scratch, ts_error *error)
{
    ts_buffer *keys = scratch;
    const vector_search *search = context;
    if (ts_buffer_resize(keys, BEAM * search->placement->topology->widest, sizeof(uint64_t), error))
        return TS_FAILED;
    for (int64_t item = search->first + items.first; item < search->first + items.first + items.count; item++)
        search->placement->siblings[item] = find_sibling(search, item, keys->data);
    return TS_OK;
}

ts_status ts_place_by_vector(const ts_placement *placement, bool at_embeddings, ts_error *error)
{
    const int64_t inner = ts_last_layer_start(placement->tree);
    vector_search search = {placement, at_embeddings};
    search.centres = ts_allocate(inner, placement->items->dim * (int64_t)sizeof(float), error);
    int32_t *known = search.centres ? ts_allocate(inner, sizeof *known, error) : NULL;
    uint64_t *keys = known ? ts_allocate(BEAM * placement->topology->widest, sizeof *keys, error) : NULL;
    ts_status status = keys ? TS_OK : TS_FAILED;
    if (status == TS_OK)
        find_centres(&search, known);
    for (; status == TS_OK && search.first < placement->count; search.first += BLOCK) {
        const int64_t end = ts_min(search.first + BLOCK, placement->count);
        status = ts_parallel_try(end - search.first, GRAIN, find_siblings, &search, error);
        for (int64_t item = search.first; status == TS_OK && item < end; item++) {
            const int64_t found = placement->siblings[item];
            take_room(placement, item, has_room(placement, found) ? found : find_sibling(&search, item, keys));
        }
    }
    free(search.centres);
    free(known);
    free(keys);
    return status;
}

/* A leaf of the parent with room that is the closest kin of `node`, and of those in the emptiest subtree. */
static int64_t leaf_near(const ts_placement *placement, int64_t node)
{
    const ts_topology *topology = placement->topology;
    while (placement->room[node] == 0)
        node = topology->parent[node];
    for (;;) {
        int64_t best = topology->children[topology->first[node]];
        if (best >= ts_last_layer_start(placement->tree))
            return best;
        for (int64_t at = topology->first[node]; at < topology->first[node + 1]; at++)
            best = placement->room[topology->children[at]] > placement->room[best] ? topology->children[at] : best;
        node = best;
    }
}

/* Places one category's new items. `kin` has its old leaves, siblings together, and is used up. */
static void place_category(const ts_placement *placement, const ts_pair *items, int64_t count, ts_pair *kin,
                           int64_t kin_count)
{
    const int32_t *parent = placement->topology->parent;
    int64_t placed = 0, last_parent = kin_count > 0 ? parent[kin->value] : 0;
    while (kin_count > 0 && placed < count) {
        int64_t kept = 0;
        for (int64_t i = 0; i < kin_count && placed < count; i++) {
            const int64_t leaf = kin[i].value;
            if (!has_room(placement, leaf) || (kept > 0 && parent[leaf] == last_parent))
                continue;
            take_room(placement, items[placed++].value, leaf);
            last_parent = parent[leaf];
            kin[kept++] = kin[i];
        }
        kin_count = kept;
    }
    while (placed < count) {
        const int64_t leaf = leaf_near(placement, last_parent);
        take_room(placement, items[placed++].value, leaf);
        last_parent = parent[leaf];
    }
}

static int64_t category_of(const ts_item_table *items, int64_t row)
{
    return items->categories.data ? ((const int64_t *)items->categories.data)[row] : 0;
}

/* Lists the last layer's leaves whose category is known, by category and then by their number of siblings. */
static ts_status list_kin(const ts_placement *placement, ts_pair *kin, int64_t *count, ts_pair *scratch,
                          ts_error *error)
{
    const ts_topology *topology = placement->topology;
    const int64_t inner = ts_last_layer_start(placement->tree);
    for (int64_t at = 0; at < topology->first[inner]; at++) {
        const int64_t leaf = topology->children[at];
        if (leaf >= inner && placement->sources[topology->row[leaf]] >= 0)
            kin[(*count)++] = (ts_pair){ts_topology_count(topology, topology->parent[leaf]), leaf};
    }
    if (ts_radix_sort(kin, scratch, *count, error))
        return TS_FAILED;
    for (int64_t i = 0; i < *count; i++)
        kin[i].key = category_of(placement->items, placement->sources[topology->row[kin[i].value]]);
    return ts_radix_sort(kin, scratch, *count, error);
}

ts_status ts_place_by_category(const ts_placement *placement, int64_t *unrelated, ts_error *error)
{
    const int64_t count = placement->count, all = placement->items->items;
    ts_pair *items = ts_allocate(2 * all, sizeof *items, error);
    if (!items)
        return TS_FAILED;
    ts_pair *kin = items + count, *scratch = items + all;
    int64_t kin_count = 0;
    for (int64_t i = 0; i < count; i++)
        items[i] = (ts_pair){category_of(placement->items, placement->added[i].value), i};
    const bool failed =
        ts_radix_sort(items, scratch, count, error) || list_kin(placement, kin, &kin_count, scratch, error);
    for (int64_t first = 0, end = 0, at = 0; !failed && first < count; first = end) {
        end = ts_pairs_run_end(items, count, first);
        while (at < kin_count && kin[at].key < items[first].key)
            at++;
        const bool known = at < kin_count && kin[at].key == items[first].key;
        place_category(placement, items + first, end - first, kin + at,
                       known ? ts_pairs_run_end(kin, kin_count, at) - at : 0);
        *unrelated += known ? 0 : end - first;
    }
    free(items);
    return failed ? TS_FAILED : TS_OK;
}
