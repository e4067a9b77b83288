/* A chunk's writes to memory, spread evenly through its arithmetic. Done in one go, either would leave the other's
 * hardware idle. Private to lanes.h, which says what the vectors are. */
#pragma once

#include "core/sample/kernel.h"

#include <string.h>

/* A round of writes comes once for every 16 Philox blocks, and a group of entries computes LANES of them at a time. */
enum { CALLS_PER_ROUND = 16 / LANES };

typedef struct {
    ts_label_writer writer;
    const char *out, *out_end;     /* what is yet to be prefetched */
    int64_t out_bytes, flag_bytes; /* of a round */
    unsigned calls;
} pending_writes;

static inline pending_writes plan_writes(const ts_sampler *sampler, const ts_sample_chunk *chunk)
{
    int64_t calls = 0; /* by one group */
    for (const ts_sampled_layer *layer = sampler->layer; layer < sampler->layer + sampler->layers; layer++)
        calls += layer->method == TS_ONE_BY_ONE ? 0 : ts_divide_up(layer->negatives, 4);
    const int64_t rounds = ts_max(1, calls * ts_divide_up(chunk->entries.count, LANES) / CALLS_PER_ROUND);
    const char *out = (const char *)chunk->out;
    const int64_t out_lines = chunk->entries.count * sampler->width * (int64_t)sizeof *chunk->out / TS_LINE;
    return (pending_writes){chunk->writer, out, out + out_lines * TS_LINE, ts_divide_up(out_lines, rounds) * TS_LINE,
                            ts_divide_up(chunk->writer.size / TS_LINE, rounds) * TS_LINE};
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

TS_SPECIALISED void write_some(pending_writes *pending)
{
    if (pending->calls++ % CALLS_PER_ROUND != 0)
        return;
    for (const char *end = pending->out + ts_min(pending->out_bytes, pending->out_end - pending->out);
         pending->out < end; pending->out += TS_LINE)
        __builtin_prefetch(pending->out, 1);
    ts_label_writer *writer = &pending->writer;
    const int64_t stop = ts_min(writer->written + pending->flag_bytes, writer->size & -TS_LINE);
    for (; writer->written < stop; writer->written += TS_LINE) {
        copy_line(writer->labels + writer->written, writer->label_pattern + writer->phase);
        copy_line(writer->mask + writer->written, writer->mask_pattern); /* its lines are all alike */
        writer->phase += TS_LINE;
        writer->phase -= writer->phase >= writer->period ? writer->period : 0;
    }
}
