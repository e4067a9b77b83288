/* A block's writes to memory, spread evenly through its arithmetic. Done in one go, either would leave the other's
 * hardware idle. Private to sample_lanes.h, which says what the vectors are. */
#pragma once

#include "core/sample/kernel.h"

#include <string.h>

/* A turn comes once for every 16 Philox blocks, and a group of entries computes LANES of them at a time. */
enum { CALLS_PER_TURN = 16 / LANES };

typedef struct {
    ts_flags flags;
    const char *out, *out_end;     /* what is yet to be prefetched */
    int64_t out_bytes, flag_bytes; /* of a turn */
    unsigned calls;
} chores;

static inline chores plan_chores(const ts_sampler *sampler, const ts_sample_block *block)
{
    int64_t calls = 0; /* by one group */
    for (const ts_sampled_layer *layer = sampler->layer; layer < sampler->layer + sampler->layers; layer++)
        calls += layer->method == TS_ONE_BY_ONE ? 0 : ts_divide_up(layer->negatives, 4);
    const int64_t turns = ts_max(1, calls * ts_divide_up(block->entries.count, LANES) / CALLS_PER_TURN);
    const char *out = (const char *)block->out;
    const int64_t out_lines = block->entries.count * sampler->width * (int64_t)sizeof *block->out / TS_LINE;
    return (chores){block->flags, out, out + out_lines * TS_LINE, ts_divide_up(out_lines, turns) * TS_LINE,
                    ts_divide_up(block->flags.size / TS_LINE, turns) * TS_LINE};
}

/* GCC would move a line in smaller pieces than the instruction set has. */
static inline void copy_line(char *to, const char *from)
{
    for (size_t i = 0; i < TS_LINE; i += sizeof(lanes)) {
        lanes piece;
        memcpy(&piece, from + i, sizeof piece);
        memcpy(to + i, &piece, sizeof piece);
    }
}

TS_SPECIALISED void do_chores(chores *left)
{
    if (left->calls++ % CALLS_PER_TURN != 0)
        return;
    for (const char *end = left->out + ts_min(left->out_bytes, left->out_end - left->out); left->out < end;
         left->out += TS_LINE)
        __builtin_prefetch(left->out, 1);
    ts_flags *flags = &left->flags;
    const int64_t stop = ts_min(flags->written + left->flag_bytes, flags->size & -TS_LINE);
    for (; flags->written < stop; flags->written += TS_LINE) {
        copy_line(flags->labels + flags->written, flags->model_labels + flags->phase);
        copy_line(flags->mask + flags->written, flags->model_mask); /* its lines are all alike */
        flags->phase += TS_LINE;
        flags->phase -= flags->phase >= flags->period ? flags->period : 0;
    }
}
