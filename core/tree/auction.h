/* Assigning vectors to centres in equal shares at nearly the least cost, by Bertsekas's auction. A vector bids for its
 * cheapest centre what it would lose at the next, and a little more. A centre keeps its share of the highest bids, the
 * lowest of which is its price and adds to its cost, and whoever is outbid bids again. */
#pragma once

#include "core/tree/nearest.h"

/* The caller provides every array. */
typedef struct {
    ts_nearest_kernel *kernel;
    bool threaded;
    const int16_t *vectors;
    int64_t clusters;
    ts_centres centres; /* whose bias is the auction's to set */

    /* By cluster. */
    int32_t *base;   /* half the centre's squared length */
    int32_t *prices; /* 0 at first; a good start for the next auction after that */
    int32_t *held;   /* how many bids */
    int32_t *start;  /* of its share of `bids`, and one more for the end */

    /* By vector. */
    uint64_t *bids; /* a price in the high half, and the vector in the low */
    int32_t *waiting;
    ts_nearest *nearest;
} ts_auction;

/* Where a cluster's share of `count` vectors starts. As in a ts_tree_shape, the larger shares come first. */
static inline int64_t ts_share_start(int64_t count, int64_t clusters, int64_t cluster)
{
    return cluster * (count / clusters) + ts_min(cluster, count % clusters);
}

/* Assigns the first `count` vectors, at least one for each cluster, until no more than `spare` are left out. */
void ts_auction_run(ts_auction *auction, int64_t count, int64_t spare);
