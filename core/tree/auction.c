#include "core/tree/auction.h"

#include "core/base/parallel.h"

enum {
    /* The most that a vector's costs differ by. A first price and the step stay below it, so no price reaches four
     * times as much while some cluster has room. */
    COST_RANGE = 2 * TS_LONGEST_VECTOR * TS_LONGEST_VECTOR,
    LONGEST_ROUND = 8192, /* bids that are made at the same prices */
    ROUNDS = 8,           /* the fewest in which every vector bids once */
    STEPS_IN_MARGIN = 16, /* the first step is this fraction of the mean margin */
    MANY = 1024,          /* bids that are worth waking threads for */
};

/* Restores a heap, with the lowest bid first, in which the bid at `at` may be too high. */
static void sift_down(uint64_t *heap, int64_t count, int64_t at)
{
    const uint64_t bid = heap[at];
    for (int64_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (heap[child] > bid)
            break;
        heap[at] = heap[child];
    }
    heap[at] = bid;
}

/* Returns the vector that is left without a cluster, or -1. */
static int32_t place_bid(ts_auction *auction, int32_t cluster, int32_t vector, int32_t price)
{
    uint64_t *heap = auction->bids + auction->start[cluster];
    const int32_t share = auction->start[cluster + 1] - auction->start[cluster];
    const uint64_t bid = (uint64_t)price << 32 | (uint32_t)vector;
    int32_t loser = -1;
    if (auction->held[cluster] < share) {
        heap[auction->held[cluster]++] = bid;
        if (auction->held[cluster] < share)
            return -1;
        for (int64_t at = share / 2 - 1; at > 0; at--)
            sift_down(heap, share, at);
    } else if (bid < heap[0]) {
        return vector;
    } else {
        loser = (int32_t)heap[0];
        heap[0] = bid;
    }
    sift_down(heap, share, 0);
    auction->prices[cluster] = (int32_t)(heap[0] >> 32);
    auction->centres.bias[cluster] = auction->base[cluster] + auction->prices[cluster];
    return loser;
}

typedef struct {
    const ts_auction *auction;
    const int32_t *bidders;
} bidding;

static void weigh_bids(void *context, int64_t first, int64_t end)
{
    const bidding *round = context;
    const ts_auction *auction = round->auction;
    auction->kernel(&auction->centres, auction->vectors, round->bidders + first, end - first, auction->nearest + first);
}

static void open_auction(ts_auction *auction, int64_t count)
{
    int32_t cheapest = INT32_MAX;
    for (int64_t cluster = 0; cluster < auction->clusters; cluster++)
        cheapest = (int32_t)ts_min(cheapest, auction->prices[cluster]);
    for (int64_t cluster = 0; cluster < auction->clusters; cluster++) {
        auction->prices[cluster] = (int32_t)ts_min(auction->prices[cluster] - cheapest, COST_RANGE);
        auction->centres.bias[cluster] = auction->base[cluster] + auction->prices[cluster];
        auction->held[cluster] = 0;
        auction->start[cluster + 1] = (int32_t)ts_share_start(count, auction->clusters, cluster + 1);
    }
    for (int32_t i = 0; i < count; i++)
        auction->waiting[i] = i;
}

void ts_auction_run(ts_auction *auction, int64_t count, int64_t spare)
{
    open_auction(auction, count);
    const int64_t longest = ts_clamp(count / ROUNDS, 4, LONGEST_ROUND);
    int64_t step = 0, next_doubling = count + count / 2;
    /* Those who wait are a queue in a ring, of which `made` have left. */
    for (int64_t made = 0, queued = count; queued - made > spare;) {
        const int64_t head = made % count, size = ts_min(ts_min(queued - made, longest), count - head);
        bidding round = {auction, auction->waiting + head};
        if (auction->threaded)
            ts_parallel_for(size, ts_even_grain(size, MANY), weigh_bids, &round);
        else
            weigh_bids(&round, 0, size);
        /* Each margin becomes the price at which its vector would leave, before any bid changes a price. */
        int64_t margins = 0;
        for (int64_t i = 0; i < size; i++) {
            margins += auction->nearest[i].margin;
            auction->nearest[i].margin += auction->prices[auction->nearest[i].centre];
        }
        if (made == 0)
            step = 1 + margins / size / STEPS_IN_MARGIN;
        for (int64_t i = 0; i < size; i++) {
            const ts_nearest choice = auction->nearest[i];
            const int32_t loser = place_bid(auction, choice.centre, round.bidders[i], choice.margin + (int32_t)step);
            if (loser >= 0)
                auction->waiting[queued++ % count] = loser;
        }
        made += size;
        /* Near-equal vectors would outbid each other by small steps for ever. */
        if (made >= next_doubling) {
            step = ts_min(2 * step, COST_RANGE);
            next_doubling += count / 2;
        }
    }
}
