/* An item remembers only its few best targets, and is scored again once all of those have closed. All of a layer's
 * nodes wait for that together, so that the scorer gets large blocks however small the nodes are. */
#include "core/tree/matching.h"

#include "core/algo/top_k.h"
#include "core/base/parallel.h"

#include <inttypes.h>

enum { SHORTLIST = 8, NONE = -1, AHEAD = 8, PAIRS_IN_CHUNK = 8192 };
#define UNUSED UINT64_MAX

/* A descendant of a group's node: a target, which takes items in this step, or a node on the way to one. */
typedef struct {
    int32_t node;
    int32_t above;    /* its parent among the group's descendants, or NONE */
    int32_t capacity; /* 0 unless it is a target */
    int32_t count;    /* of the items that have picked it */
    int32_t head;     /* the first of their claims */
    bool closed;
} descendant;

/* A node whose items are being shared out. */
typedef struct {
    int32_t node;
    int32_t count, open; /* of its descendants; of those that are not closed */
    int32_t waiting;     /* items that need a new shortlist, which are in `asking` from the node's first position on */
    int64_t first;       /* of its descendants, each of which comes after its parent */
} group;

/* An item's claim on the target that it has picked. */
typedef struct {
    uint32_t rank; /* lower for a higher score, and 0 if the item was under the target before */
    int32_t next;  /* the position of the next item with a claim on it, or NONE */
} claim;

static descendant *descendants_of(const ts_matching *self, const group *owner)
{
    return (descendant *)self->descendants.data + owner->first;
}

/* Keys of the negated path score and a tag, which is 0 for the target that the item was under, and otherwise 1 + the
 * target's index. The best is first. */
static uint64_t *shortlist_of(const ts_matching *self, int64_t position)
{
    return (uint64_t *)self->shortlists.data + position * SHORTLIST;
}

static int32_t *asking_in(const ts_matching *self, const group *owner)
{
    return (int32_t *)self->asking.data + self->topology->first_leaf[owner->node];
}

static ts_status add_children(ts_matching *self, group *owner, int64_t node, int32_t above, bool last, ts_error *error)
{
    const ts_topology *topology = self->topology;
    for (int64_t at = topology->first[node]; at < topology->first[node + 1]; at++) {
        const int32_t child = topology->children[at];
        if (topology->leaves[child] == 0)
            continue;
        owner->count++;
        const descendant added = {child, above, last || topology->row[child] >= 0 ? topology->leaves[child] : 0,
                                  .head = NONE};
        if (ts_buffer_append(&self->descendants, &added, sizeof added, error))
            return TS_FAILED;
    }
    return TS_OK;
}

static ts_status add_group(ts_matching *self, int64_t node, int64_t gap, ts_error *error)
{
    group added = {(int32_t)node, .waiting = self->topology->leaves[node],
                   .first = self->descendants.size / (int64_t)sizeof(descendant)};
    if (add_children(self, &added, node, NONE, gap == 1, error))
        return TS_FAILED;
    for (int32_t depth = 2, at = 0; depth <= gap; depth++)
        for (const int32_t end = added.count; at < end; at++)
            if (add_children(self, &added, descendants_of(self, &added)[at].node, at, depth == gap, error))
                return TS_FAILED;
    added.open = added.count;
    for (int32_t i = 0; i < added.waiting; i++)
        asking_in(self, &added)[i] = self->topology->first_leaf[node] + i;
    return ts_buffer_append(&self->groups, &added, sizeof added, error);
}

/* An item that is being scored. */
typedef struct {
    const group *owner;
    int32_t position, first_pair;
} request;

static void list_pairs(void *context, int64_t first, int64_t end)
{
    const ts_matching *self = context;
    for (const request *item = (request *)self->requests.data + first; first < end; first++, item++) {
        const descendant *below = descendants_of(self, item->owner);
        int64_t *rows = (int64_t *)self->pair_rows.data + item->first_pair;
        int64_t *nodes = (int64_t *)self->pair_nodes.data + item->first_pair;
        const int64_t row = self->rows[item->position], count = item->owner->count;
        for (int64_t i = 0; i < count; i++) {
            if (!below[i].closed) {
                *rows++ = row;
                *nodes++ = below[i].node;
            }
        }
    }
}

/* Keeps the lowest keys in order, without a branch that depends on where the new one goes. */
static void offer(uint64_t *shortlist, uint64_t key)
{
    if (key > shortlist[SHORTLIST - 1])
        return;
    for (int i = 0; i < SHORTLIST; i++) {
        const uint64_t held = shortlist[i];
        shortlist[i] = key < held ? key : held;
        key = key < held ? held : key;
    }
}

static ts_status make_shortlists(void *context, ts_span items, void *scratch, ts_error *error)
{
    const ts_matching *self = context;
    const int32_t *first_leaf = self->topology->first_leaf;
    for (const request *item = (request *)self->requests.data + items.first; items.count > 0; items.count--, item++) {
        if (ts_buffer_resize(scratch, 1 + item->owner->count, sizeof(float), error))
            return TS_FAILED;
        const descendant *below = descendants_of(self, item->owner);
        const float *scores = (float *)self->scores.data + item->first_pair;
        const int32_t row = self->rows[item->position], old_position = first_leaf[self->old_leaves[row]];
        float *paths = (float *)((ts_buffer *)scratch)->data + 1;
        int32_t home = NONE;
        uint64_t shortlist[SHORTLIST];
        memset(shortlist, -1, sizeof shortlist);
        paths[NONE] = 0;
        for (int32_t i = 0; i < item->owner->count; i++) {
            if (below[i].closed)
                continue;
            paths[i] = paths[below[i].above] + *scores++;
            if (!__builtin_isfinite(paths[i]))
                return ts_fail(error, "the score of item %" PRId64 " on the path to node %" PRId64 " is not finite",
                               ts_tree_item(self->tree, row), ts_node_id(self->tree, below[i].node));
            if (below[i].capacity == 0)
                continue;
            home = (uint32_t)(old_position - first_leaf[below[i].node]) < (uint32_t)below[i].capacity ? i : home;
            offer(shortlist, ts_key(-paths[i], home == i ? 0 : 1 + i));
        }
        memcpy(shortlist_of(self, item->position), shortlist, sizeof shortlist);
        ((int32_t *)self->homes.data)[item->position] = home;
    }
    return TS_OK;
}

ts_status ts_matching_reserve(ts_matching *self, int64_t pairs, ts_error *error)
{
    return ts_buffer_resize(&self->pair_rows, pairs, sizeof(int64_t), error) ||
                   ts_buffer_resize(&self->pair_nodes, pairs, sizeof(int64_t), error) ||
                   ts_buffer_resize(&self->scores, pairs, sizeof(float), error)
               ? TS_FAILED
               : TS_OK;
}

/* Scores the items that have been requested, and forgets the requests. */
static ts_status score_block(ts_matching *self, int64_t pairs, ts_error *error)
{
    const int64_t items = self->requests.size / (int64_t)sizeof(request), grain = 1 + items * PAIRS_IN_CHUNK / pairs;
    self->requests.size = 0;
    if (ts_matching_reserve(self, pairs, error))
        return TS_FAILED;
    ts_parallel_for(items, grain, list_pairs, self);
    if (self->score(self->context, self->pair_rows.data, self->pair_nodes.data, pairs, self->scores.data, error))
        return error->status;
    return ts_parallel_try(items, grain, make_shortlists, self, error);
}

static ts_status score_waiting(ts_matching *self, const group *groups, int64_t count, ts_error *error)
{
    int64_t pairs = 0;
    for (const group *owner = groups; owner < groups + count; owner++) {
        for (int32_t i = 0; i < owner->waiting; i++) {
            const request item = {owner, asking_in(self, owner)[i], (int32_t)pairs};
            if (ts_buffer_append(&self->requests, &item, sizeof item, error))
                return TS_FAILED;
            pairs += owner->open;
            if (pairs < TS_PAIRS_IN_BLOCK)
                continue;
            if (score_block(self, pairs, error))
                return error->status;
            pairs = 0;
        }
    }
    return pairs > 0 ? score_block(self, pairs, error) : TS_OK;
}

/* Gives an item to the first open target on its shortlist, or has it wait for another. */
static void pick(const ts_matching *self, group *owner, int32_t position)
{
    descendant *below = descendants_of(self, owner);
    const uint64_t *shortlist = shortlist_of(self, position);
    for (int i = 0; i < SHORTLIST && shortlist[i] != UNUSED; i++) {
        const int64_t tag = ts_key_tag(shortlist[i]);
        descendant *target = below + (tag ? tag - 1 : ((int32_t *)self->homes.data)[position]);
        if (target->closed)
            continue;
        ((claim *)self->claims.data)[position] = (claim){tag ? (uint32_t)(shortlist[i] >> 32) : 0, target->head};
        target->head = position;
        target->count++;
        return;
    }
    asking_in(self, owner)[owner->waiting++] = position;
}

/* Keeps the strongest claims on a target, and sends the other items on. */
static void close_target(const ts_matching *self, group *owner, descendant *target)
{
    claim *claims = self->claims.data;
    uint64_t *keys = (uint64_t *)self->keys.data + self->topology->first_leaf[owner->node];
    const int32_t count = target->count;
    for (int32_t i = 0, position = target->head; i < count; i++, position = claims[position].next)
        keys[i] = (uint64_t)claims[position].rank << 32 | (uint32_t)position;
    ts_top_k(keys, count, target->capacity);
    target->closed = true;
    target->count = target->capacity;
    owner->open--;
    target->head = NONE;
    for (int32_t i = 0; i < target->capacity; i++) {
        claims[ts_key_tag(keys[i])].next = target->head;
        target->head = (int32_t)ts_key_tag(keys[i]);
    }
    for (int32_t i = target->capacity; i < count; i++) {
        __builtin_prefetch(shortlist_of(self, ts_key_tag(keys[ts_min(i + AHEAD, count - 1)])));
        pick(self, owner, (int32_t)ts_key_tag(keys[i]));
    }
}

/* Moves a settled group's items to their targets' positions, in the order that they had. */
static void move_items(const ts_matching *self, const group *owner)
{
    const int32_t first = self->topology->first_leaf[owner->node], count = self->topology->leaves[owner->node];
    const claim *claims = self->claims.data;
    descendant *below = descendants_of(self, owner);
    int32_t *chosen = self->homes.data, *rows = asking_in(self, owner);
    for (int32_t i = 0; i < owner->count; i++) {
        for (int32_t position = below[i].head; position != NONE; position = claims[position].next)
            chosen[position] = i;
        below[i].head = self->topology->first_leaf[below[i].node];
    }
    memcpy(rows, self->rows + first, (size_t)count * sizeof *rows);
    for (int32_t i = 0; i < count; i++)
        self->rows[below[chosen[first + i]].head++] = rows[i];
}

/* Goes on with groups whose waiting items have been scored, until they are settled or some items wait again. */
static void advance(void *context, int64_t first, int64_t end)
{
    const ts_matching *self = context;
    for (group *owner = (group *)self->groups.data + first; first < end; first++, owner++) {
        descendant *below = descendants_of(self, owner);
        const int32_t scored = owner->waiting;
        owner->waiting = 0;
        for (int32_t i = 0; i < scored; i++)
            pick(self, owner, asking_in(self, owner)[i]);
        while (owner->waiting == 0) {
            descendant *fullest = below;
            for (descendant *target = below; target < below + owner->count; target++)
                fullest = target->count - target->capacity > fullest->count - fullest->capacity ? target : fullest;
            if (fullest->count <= fullest->capacity) {
                move_items(self, owner);
                break;
            }
            close_target(self, owner, fullest);
        }
    }
}

static ts_status settle(ts_matching *self, ts_error *error)
{
    group *groups = self->groups.data;
    int64_t count = self->groups.size / (int64_t)sizeof *groups;
    while (count > 0) {
        if (score_waiting(self, groups, count, error))
            return error->status;
        ts_parallel_for(count, ts_divide_up(count, (int64_t)8 * ts_thread_count()), advance, self);
        int64_t unsettled = 0;
        for (int64_t i = 0; i < count; i++)
            if (groups[i].waiting > 0)
                groups[unsettled++] = groups[i];
        count = unsettled;
    }
    self->groups.size = self->descendants.size = 0;
    return TS_OK;
}

ts_status ts_matching_step(ts_matching *self, int layer, int64_t gap, ts_error *error)
{
    const int64_t items = self->topology->leaves[0], *offset = self->tree->layer_offset;
    if (ts_buffer_resize(&self->shortlists, items, SHORTLIST * sizeof(uint64_t), error) ||
        ts_buffer_resize(&self->keys, items, sizeof(uint64_t), error) ||
        ts_buffer_resize(&self->claims, items, sizeof(claim), error) ||
        ts_buffer_resize(&self->homes, items, sizeof(int32_t), error) ||
        ts_buffer_resize(&self->asking, items, sizeof(int32_t), error))
        return TS_FAILED;
    /* Some groups at a time, which then stay in the cache from one round to the next. */
    int64_t gathered = 0;
    for (int64_t node = layer ? 1 + offset[layer - 1] : 0; node <= offset[layer]; node++) {
        if (self->topology->leaves[node] < 2)
            continue;
        if (add_group(self, node, gap, error))
            return TS_FAILED;
        gathered += self->topology->leaves[node];
        if (gathered < TS_PAIRS_IN_BLOCK || self->groups.size < ts_thread_count() * (int64_t)sizeof(group))
            continue;
        if (settle(self, error))
            return error->status;
        gathered = 0;
    }
    return settle(self, error);
}

void ts_matching_free(ts_matching *self)
{
    ts_buffer *owned[] = {&self->groups,    &self->descendants, &self->homes,  &self->shortlists,
                          &self->keys,      &self->claims,      &self->asking, &self->requests,
                          &self->pair_rows, &self->pair_nodes,  &self->scores, NULL};
    for (int i = 0; owned[i]; i++)
        ts_buffer_free(owned[i]);
}
