/* treeslice in your own process: trees, negative samples, training batches and beam search, with the same results as
 * the program. For C11 and C++. The manual's page "The library" explains the terms.
 *
 * - A function that can fail returns its status and, unless `error` is NULL, writes a message there. It then leaves
 *   nothing to free. The contents of arrays are checked; their lengths and pointers are the caller's promise.
 * - Arrays are row-major, and are borrowed for the call unless a comment says longer. Optional ones may be NULL.
 * - No object changes once it is made, so threads may share all of them. Every _free takes NULL.
 * - Long calls use OMP_NUM_THREADS threads, or else every core that the process may use. They end with the call, so it
 * is safe to fork. Results never depend on them.
 * - Layers count from 1, below the root. Node id 0 is padding. */
#ifndef TREESLICE_H
#define TREESLICE_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef TREESLICE_API
#define TREESLICE_API __attribute__((visibility("default")))
#endif

typedef enum {
    TREESLICE_OK,
    TREESLICE_INVALID, /* a bad argument, or bad data */
    TREESLICE_NO_MEMORY,
    TREESLICE_STOPPED /* by a function of the caller's */
} treeslice_status;

typedef struct {
    char message[4096];
} treeslice_error;

/* An array of int32_t (width 4) or int64_t (width 8). */
typedef struct {
    const void *data;
    int64_t count;
    int width;
} treeslice_integers;

/* List i is values[offsets[i]] .. values[offsets[i + 1] - 1]. The offsets run from 0 to values.count. */
typedef struct {
    int64_t lists;
    const int64_t *offsets;
    treeslice_integers values;
} treeslice_ragged;

/* The release, such as "0.1.0". */
TREESLICE_API const char *treeslice_version(void);

/* zlib's CRC-32, which files record for each dataset. Start from 0. */
TREESLICE_API uint32_t treeslice_crc32(uint32_t crc, const void *bytes, int64_t size);

TREESLICE_API treeslice_status treeslice_ragged_check(const treeslice_ragged *ragged, treeslice_error *error);

/* Writes [lists, length] values of the same width: the end of each list, padded on the left with 0 like a history. */
TREESLICE_API treeslice_status treeslice_ragged_pad(const treeslice_ragged *ragged, int64_t length, void *padded,
                                                    treeslice_error *error);

/* ---- Trees ---- */

typedef struct treeslice_tree treeslice_tree;

/* A tree as its file holds it. A node's *row* is 0 for the root, and otherwise 1 + its position in `layer`. */
typedef struct {
    int64_t layers, items;
    const int64_t *layer_offset; /* [layers + 1]: where each layer starts in `layer` */
    treeslice_integers layer;    /* the ids of the nodes below the root, layer after layer */
    treeslice_integers travel;   /* [items, layers]: each item's node in each layer, or 0 */
    const int64_t *item_ids;     /* [items], optional: without it an item is its row of `travel` */
    int64_t root_id;
    int64_t branch;        /* the most children that a node has; 0 if unknown */
    const double *weights; /* optional, like the next two, and with a row for each node */
    const int64_t *codes;
    const float *embeddings; /* rows of `dim` */
    int64_t dim;
    const double *mean_squared_distance; /* [layers + 1], optional: from the items to their nodes, the root first */
} treeslice_tree_arrays;

/* Checks the arrays and copies them. */
TREESLICE_API treeslice_status treeslice_tree_create(treeslice_tree **tree, const treeslice_tree_arrays *arrays,
                                                     treeslice_error *error);

/* Returns `count` rows of `travel` from row `first` on, which must last until its next call, or NULL for
 * TREESLICE_STOPPED. It is called on the caller's thread, for rising spans of at most TREESLICE_TRAVEL_AT_ONCE ids, and
 * may be asked to start again from row 0. */
enum { TREESLICE_TRAVEL_AT_ONCE = 1 << 21 };
typedef const void *treeslice_travel_function(void *context, int64_t first, int64_t count);

/* The same without ever holding `travel`, which is several times the size of a large tree. Its `data` is ignored. */
TREESLICE_API treeslice_status treeslice_tree_read(treeslice_tree **tree, const treeslice_tree_arrays *arrays,
                                                   treeslice_travel_function *read, void *context,
                                                   treeslice_error *error);
TREESLICE_API void treeslice_tree_free(treeslice_tree *tree);

/* The tree's own arrays, which last as long as it does. `layer.width` is the tree's *id width*. `travel.data` is NULL:
 * treeslice_tree_travel writes it, in that width. */
TREESLICE_API treeslice_tree_arrays treeslice_tree_describe(const treeslice_tree *tree);
TREESLICE_API void treeslice_tree_travel(const treeslice_tree *tree, void *travel);

/* The `tree_fingerprint` that samples record. */
TREESLICE_API uint32_t treeslice_tree_fingerprint(const treeslice_tree *tree);

/* What is known of some items. Each array is optional, and has a row for each. */
typedef struct {
    int64_t count;
    const int64_t *ids; /* without them an item is its row */
    const int64_t *categories;
    const double *counts; /* the leaves' weights; without them, 1 */
    const float *vectors; /* rows of `dim` */
    int64_t dim;
} treeslice_items;

/* Writes, for each of `items`, its count in `source`, or 0. Refuses a source that has none of them. */
TREESLICE_API treeslice_status treeslice_items_count(const treeslice_items *items, const treeslice_items *source,
                                                     double *counts, treeslice_error *error);

typedef enum { TREESLICE_BY_CATEGORY, TREESLICE_BY_VECTOR } treeslice_grouping;

/* `tree build`, by category or by k-means. `branch` has the most children of a node for `branch_count` layers from the
 * top, and its last repeats. */
TREESLICE_API treeslice_status treeslice_tree_build(treeslice_tree **tree, const treeslice_items *items,
                                                    treeslice_grouping grouping, const int64_t *branch,
                                                    int64_t branch_count, treeslice_error *error);

/* Writes each item's node in `layer`, or its leaf if `layer` is 0. */
TREESLICE_API treeslice_status treeslice_tree_map(const treeslice_tree *tree, const int64_t *items, int64_t count,
                                                  int64_t layer, int64_t *nodes, treeslice_error *error);

/* Writes [count, layers]: each item's nodes or, with `digits`, how many siblings come before each, and -1 for padding.
 */
TREESLICE_API treeslice_status treeslice_tree_paths(const treeslice_tree *tree, const int64_t *items, int64_t count,
                                                    bool digits, int64_t *paths, treeslice_error *error);

/* Writes each node's ancestor in `layer`: itself if it is in that layer, and 0 if it is above it or is padding. */
TREESLICE_API treeslice_status treeslice_tree_ancestors(const treeslice_tree *tree, const int64_t *nodes, int64_t count,
                                                        int64_t layer, int64_t *ancestors, treeslice_error *error);

/* Writes [count, width] children, padded with 0, for the width that the second function gives. */
TREESLICE_API treeslice_status treeslice_tree_children(const treeslice_tree *tree, const int64_t *nodes, int64_t count,
                                                       int64_t *children, treeslice_error *error);
TREESLICE_API treeslice_status treeslice_tree_children_width(const treeslice_tree *tree, int64_t *width,
                                                             treeslice_error *error);

/* ---- Samples ---- */

typedef struct treeslice_sampler treeslice_sampler;

/* The options of `sample`. Zero is the default of each but the first two. */
typedef struct {
    const int64_t *negatives; /* one count, which is capped where a layer is too small, or one for each layer */
    int64_t negatives_count;
    bool weighted, fit, no_positive;
    int64_t skipped_layers; /* at the top */
} treeslice_sampling;

/* The tree must outlive the sampler. */
TREESLICE_API treeslice_status treeslice_sampler_create(treeslice_sampler **sampler, const treeslice_tree *tree,
                                                        const treeslice_sampling *sampling, treeslice_error *error);
TREESLICE_API void treeslice_sampler_free(treeslice_sampler *sampler);

/* The columns of a row of samples; and for each its layer, and whether it holds the positive. */
TREESLICE_API int64_t treeslice_sampler_width(const treeslice_sampler *sampler);
TREESLICE_API void treeslice_sampler_columns(const treeslice_sampler *sampler, int32_t *layers, uint8_t *labels);

/* Writes [count, width] nodes, in the tree's id width. Item i is drawn for at position first_position + i, so any cut
 * into calls gives the same rows. */
TREESLICE_API treeslice_status treeslice_sample(const treeslice_sampler *sampler, const int64_t *items, int64_t count,
                                                uint64_t seed, uint32_t epoch, int64_t first_position, void *nodes,
                                                treeslice_error *error);

/* ---- Events ---- */

enum { TREESLICE_MAX_NUMBERING = 512 };

/* Users, items or categories, and what their numbers stand for. Every part is optional. */
typedef struct {
    int64_t count;
    const int64_t *ids; /* without them, the names are those of 1, 2, ... */
    const char *names;  /* for text ids: `count` strings, each with its closing NUL */
    int64_t names_size;
    const int64_t *numbering; /* the attribute that identifies the import which numbered them */
    int64_t numbering_count;
} treeslice_ids;

/* Refuses two sets in which a number may mean different things. Unless `numbering` is NULL, it gets that of their
 * union, and `count` its length, which is at most TREESLICE_MAX_NUMBERING. */
TREESLICE_API treeslice_status treeslice_ids_match(const treeslice_ids *first, const treeslice_ids *second,
                                                   int64_t *numbering, int64_t *count, treeslice_error *error);

/* Each user's items in time order. To use arrays of your own, zero the struct and set `sequences`. */
typedef struct {
    treeslice_ragged sequences;
    const int64_t *times;  /* optional: one for each event */
    const char *time_unit; /* "s", "ms", "us" or "ns"; NULL means "s" */
    treeslice_ids users;   /* with an id for each sequence; without them a user is its row */
    treeslice_ids items, categories;
    const int64_t *item_counts, *item_categories; /* optional: one for each of `items` */
    void *storage;                                /* of the arrays that the library made */
} treeslice_events;

TREESLICE_API void treeslice_events_free(treeslice_events *events);

/* `import` of `count` rows of whole numbers. Times, their unit and categories are optional; a category of -1 is none.
 */
TREESLICE_API treeslice_status treeslice_events_from_rows(treeslice_events *events, const int64_t *users,
                                                          const int64_t *items, const int64_t *times,
                                                          const int64_t *categories, int64_t count,
                                                          const char *time_unit, treeslice_error *error);

/* The names of a table's columns, and the options of `import` that say how to read them. Only the first two are needed.
 */
typedef struct {
    const char *user, *item, *time, *category;
    const char *time_unit;   /* "s", "ms", "us", "ns" or "days", for numbers whose size does not tell */
    const char *time_format; /* of dates in text that is not ISO 8601 */
    const char *text;        /* which ids are text however they look, as in "user,item" */
    const char *missing;     /* the words that mean no value, with commas between */
} treeslice_columns;

struct ArrowArrayStream; /* Arrow's C stream interface */

/* `import` of a table. Reads the stream to its end, and leaves it to the caller to release. */
TREESLICE_API treeslice_status treeslice_events_from_arrow(treeslice_events *events, struct ArrowArrayStream *stream,
                                                           const treeslice_columns *columns, treeslice_error *error);

/* `import` of `count` sets of events, which need the ids of their users and items. Ties in time go to the earlier set.
 * Text ids are matched by name: the first set keeps its numbers, and new names follow the highest. */
TREESLICE_API treeslice_status treeslice_events_merge(treeslice_events *merged, const treeslice_events *parts,
                                                      int64_t count, treeslice_error *error);

/* Which events to hold out. Set one of the first three. */
typedef struct {
    int64_t last;   /* so many of each user's last events */
    const char *at; /* the events from this time on: an ISO 8601 date, or a number */
    int64_t users;  /* so many users, drawn by `seed` */
    uint64_t seed;
    int64_t history; /* the most items of a test user's history; 0 for all */
} treeslice_split;

/* The items of each test user: those before the cut, the last of them, and those after it. */
typedef struct {
    const int64_t *user;
    treeslice_ragged seen, history, truth;
    void *storage;
} treeslice_held_out;

TREESLICE_API void treeslice_held_out_free(treeslice_held_out *test);

/* `train` has every user and item of `events`, and borrows their ids and categories. Its counts are its own. */
TREESLICE_API treeslice_status treeslice_events_split(treeslice_events *train, treeslice_held_out *test,
                                                      const treeslice_events *events, const treeslice_split *split,
                                                      treeslice_error *error);

/* ---- Batches ---- */

typedef struct treeslice_batches treeslice_batches;

typedef struct {
    int64_t history;     /* the most earlier items that a target gets */
    int64_t min_history; /* the fewest earlier events that make an event a target */
    int64_t batch_size;  /* of one rank */
    uint64_t seed;
    bool shuffle, ancestors;
    int64_t rank, world_size; /* 0 and 1 for a single process */
} treeslice_batching;

/* The events' arrays, the sampler and its tree must outlive the batches, unchanged. */
TREESLICE_API treeslice_status treeslice_batches_create(treeslice_batches **batches, const treeslice_events *events,
                                                        const treeslice_sampler *sampler,
                                                        const treeslice_batching *batching, treeslice_error *error);
TREESLICE_API void treeslice_batches_free(treeslice_batches *batches);

/* Of an epoch: the examples of all ranks together, and the steps, of which every rank has as many. */
TREESLICE_API int64_t treeslice_batches_examples(const treeslice_batches *batches);
TREESLICE_API int64_t treeslice_batches_steps(const treeslice_batches *batches);

/* This rank's examples in a step, or 0 if there is no such step. It is at most batch_size, or 2 if that is 1. */
TREESLICE_API int64_t treeslice_batches_size(const treeslice_batches *batches, int64_t step);

/* The caller's arrays, with a row for each example. The last three hold nodes, in the tree's id width. */
typedef struct {
    int64_t *example; /* its row in what `windows` would write */
    int64_t *user, *target;
    void *history;   /* [history]: the earlier items' leaves, oldest first, padded on the left with 0 */
    void *nodes;     /* [the sampler's width] */
    void *ancestors; /* [layers, history], if they were asked for */
} treeslice_batch;

/* Makes a step on the calling thread. It depends only on the data, the options, `epoch` and `step`. */
TREESLICE_API treeslice_status treeslice_batches_fill(const treeslice_batches *batches, uint32_t epoch, int64_t step,
                                                      const treeslice_batch *batch, treeslice_error *error);

/* ---- Search ---- */

/* Writes a score, higher for better, for each of `count` pairs of a query's number (or an item's id) and a node's id.
 * It is called on the caller's thread. Returning false ends the work with TREESLICE_STOPPED. */
typedef bool treeslice_score_function(void *context, const int64_t *queries, const int64_t *nodes, int64_t count,
                                      float *scores);

typedef struct {
    int64_t queries, top, beam;
    const treeslice_ragged *exclude; /* optional: for each query, the items to leave out */

    /* Either [queries, dim] vectors, which are scored against the tree's embeddings as `retrieve` does... */
    const float *vectors;
    int64_t dim;
    bool by_distance; /* the lowest squared distance, instead of the highest inner product */

    /* ...or a function, which is called once a layer for every `block` queries. */
    treeslice_score_function *score;
    void *context;
    int64_t block;
} treeslice_search;

/* Beam search. Writes [queries, top] items and scores, the best first, and -1 where the tree has no more items. */
TREESLICE_API treeslice_status treeslice_tree_search(const treeslice_tree *tree, const treeslice_search *search,
                                                     int64_t *items, float *scores, treeslice_error *error);

typedef struct {
    double recall, precision, hit_rate, ndcg;
} treeslice_metrics;

/* Judges a row of `top` items for each list of `truth`. The means are over the lists that are not empty. */
TREESLICE_API treeslice_status treeslice_judge(const int64_t *items, int64_t top, const treeslice_ragged *truth,
                                               treeslice_metrics *means, treeslice_error *error);

/* ---- Changing a tree ---- */

typedef struct {
    int64_t added;
    int64_t unrelated; /* new items whose category no old item has */
    double drift;      /* the share of the items that would have to move to balance the worst layer */
} treeslice_insertion;

/* `tree insert`: a new tree, with a leaf for each of `items` that this one lacks. Old nodes keep their ids and rows.
 * `start_rows` has room for items->count, and gets for each new row the old one to copy its trained values from.
 * `max_children` limits a parent that takes a leaf; 0 means twice the mean. With `reweight`, old items take their
 * counts from `items` too. */
TREESLICE_API treeslice_status treeslice_tree_insert(treeslice_tree **grown, const treeslice_tree *tree,
                                                     const treeslice_items *items, treeslice_grouping grouping,
                                                     int64_t max_children, bool reweight, int64_t *start_rows,
                                                     treeslice_insertion *result, treeslice_error *error);

typedef struct {
    double before, after; /* the sum of the items' scores along their paths */
    int64_t moved;
} treeslice_reassignment;

/* `tree reassign`: a new tree, with the same nodes and the items on the leaves that a model prefers. The model is
 * either `queries`, each item's summed query vectors, or a function of items and nodes. `gap` layers are decided at a
 * time; 0 lets the library choose. */
TREESLICE_API treeslice_status treeslice_tree_reassign(treeslice_tree **learnt, const treeslice_tree *tree,
                                                       const treeslice_items *queries, treeslice_score_function *score,
                                                       void *context, int64_t gap, treeslice_reassignment *result,
                                                       treeslice_error *error);

#ifdef __cplusplus
}
#endif

#endif
