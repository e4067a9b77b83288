/* A made-up job, run in every flow and compared with one plain loop. These tests also run under mpirun. */
#include "partition/mpi/engine.h"
#include "check.h"
#include "core/algo/random.h"
#include "core/batch/codec.h"

#include <stdlib.h>

enum { VALUES, OFFSETS, COLUMNS };
enum { BATCHES = 150, LONGEST = 3000, NEVER = -1 };

static ts_comm comm;

static void stop_team(void)
{
    ts_comm_stop(&comm);
}

static const ts_comm *team_of(int threads)
{
    ts_error error;
    if (comm.ranks == 0) {
        TS_ASSERT_OK(ts_comm_start(&comm, &error), error);
        atexit(stop_team);
    }
    ts_comm_choose_threads(&comm, threads);
    return &comm;
}

/* Batch i is one row of a ragged tensor. A third of the rows are empty, and every 40th restarts the offsets. */
static int64_t length_of(int64_t index)
{
    ts_random random = ts_random_at(1, 0, (uint64_t)index);
    return ts_max(0, ts_random_below(&random, LONGEST * 3 / 2) - LONGEST / 2);
}

static bool restarts_at(int64_t index)
{
    return index % 40 == 39;
}

static int32_t value_of(int64_t index, int64_t i)
{
    return (int32_t)(index * LONGEST + i);
}

typedef struct {
    int64_t bad_read, bad_compute, bad_write; /* reading and computing also fail in every later batch */
    int pausing_rank;
    int32_t expected[COLUMNS][BATCHES * LONGEST];
    int64_t count[COLUMNS], room[COLUMNS];
    bool wrong;
} job;

static job *new_job(void)
{
    job *self = calloc(1, sizeof *self);
    self->bad_read = self->bad_compute = self->bad_write = self->pausing_rank = NEVER;
    int64_t base = 0;
    for (int64_t index = 0; index < BATCHES; index++) {
        for (int64_t i = 0; i < length_of(index); i++)
            self->expected[VALUES][self->count[VALUES]++] = value_of(index, i);
        self->expected[OFFSETS][self->count[OFFSETS]++] = (int32_t)(base + length_of(index));
        base = restarts_at(index) ? 0 : base + length_of(index);
    }
    return self;
}

static ts_status read_row(const void *state, ts_batch *batch, ts_error *error)
{
    const job *self = state;
    if (self->bad_read != NEVER && batch->index >= self->bad_read)
        return ts_fail(error, "cannot read batch %d.", (int)batch->index);
    batch->note[0] = length_of(batch->index);
    if (ts_buffer_resize(&batch->in[1], batch->note[0], sizeof(int32_t), error))
        return TS_FAILED;
    for (int64_t i = 0; i < batch->note[0]; i++)
        ((int32_t *)batch->in[1].data)[i] = value_of(batch->index, i);
    return TS_OK;
}

static ts_status compute_row(const void *state, ts_batch *batch, ts_error *error)
{
    const job *self = state;
    if (self->bad_compute != NEVER && batch->index >= self->bad_compute)
        return ts_fail(error, "cannot compute batch %d.", (int)batch->index);
    const bool restarts = restarts_at(batch->index);
    ts_buffer_swap(&batch->in[1], &batch->out[VALUES]);
    batch->carry[OFFSETS] = (ts_rebase){1, restarts ? 0 : batch->note[0], restarts};
    return ts_buffer_append(&batch->out[OFFSETS], batch->note, sizeof(int64_t), error);
}

static ts_status extend(void *sink, const ts_cursor *end, ts_error *error)
{
    job *self = sink;
    (void)error;
    for (int column = 0; column < COLUMNS; column++)
        self->room[column] = end->end[column].count;
    return TS_OK;
}

static ts_status compare(void *sink, int column, int64_t first, const ts_buffer *share, ts_error *error)
{
    job *self = sink;
    const ts_encoded piece = ts_encoded_of(share);
    if (column == OFFSETS && first == self->bad_write)
        return ts_fail(error, "cannot write batch %d.", (int)first);
    if (first + piece.count > self->room[column] ||
        memcmp(share->data, self->expected[column] + first, (size_t)piece.head) != 0)
        self->wrong = true;
    return TS_OK;
}

static void written(void *sink, const ts_cursor *cursor)
{
    (void)sink, (void)cursor;
}

static void flush(void *sink)
{
    (void)sink;
}

static bool should_pause(void *sink)
{
    return comm.rank == ((const job *)sink)->pausing_rank;
}

static ts_work work_of(job *self, ts_flow flow, int64_t batches)
{
    const ts_plan plan = {flow, batches, 8 * TS_MIB, COLUMNS, {{TS_INT32, TS_INT32}, {TS_INT64, TS_INT32}}};
    return (ts_work){plan, self, read_row, compute_row, self, extend, compare, written, flush, should_pause};
}

static void assert_whole(const job *self, const ts_cursor *cursor)
{
    CU_ASSERT_FALSE(self->wrong);
    CU_ASSERT_EQUAL(cursor->batches, BATCHES);
    for (int column = 0; column < COLUMNS; column++) {
        CU_ASSERT_EQUAL(cursor->end[column].count, self->count[column]);
        CU_ASSERT_EQUAL(cursor->crc[column], ts_crc32(0, self->expected[column], self->count[column] * 4));
    }
}

/* Without other ranks there is only the first. */
static ts_flow last_flow(void)
{
    return team_of(1)->ranks > 1 ? TS_RANKS_READ_AND_WRITE : TS_ROOT_READS_AND_WRITES;
}

TS_TEST(engine, gives_the_plain_loop_s_result_on_any_threads)
{
    job *self = new_job();
    for (ts_flow flow = 0; flow <= last_flow(); flow++)
        for (int threads = 1; threads <= 5; threads += 2) {
            const ts_work work = work_of(self, flow, BATCHES);
            ts_cursor cursor = {0};
            ts_error error;
            const int uneven = threads + comm.rank % 2;
            TS_ASSERT_OK(ts_engine_run(team_of(uneven), &work, &cursor, &(ts_timings){0}, &error), error);
            assert_whole(self, &cursor);
        }
    free(self);
}

TS_TEST(engine, runs_fewer_batches_than_it_has_ranks_and_threads)
{
    job *self = new_job();
    for (ts_flow flow = 0; flow <= last_flow(); flow++)
        for (int batches = 0; batches < 3; batches++) {
            const ts_work work = work_of(self, flow, batches);
            ts_cursor cursor = {0};
            ts_error error;
            TS_ASSERT_OK(ts_engine_run(team_of(3), &work, &cursor, &(ts_timings){0}, &error), error);
            CU_ASSERT_EQUAL(cursor.end[OFFSETS].count, batches);
        }
    CU_ASSERT_FALSE(self->wrong);
    free(self);
}

TS_TEST(engine, goes_on_after_a_pause_that_any_rank_asked_for)
{
    job *self = new_job();
    for (ts_flow flow = 0; flow <= last_flow(); flow++)
        for (self->pausing_rank = 0; self->pausing_rank < ts_min(comm.ranks, 2); self->pausing_rank++) {
            const ts_work work = work_of(self, flow, BATCHES);
            ts_cursor cursor = {0};
            ts_error error;
            int stretches = 0;
            for (; cursor.batches < BATCHES; stretches++)
                TS_ASSERT_OK(ts_engine_run(team_of(2), &work, &cursor, &(ts_timings){0}, &error), error);
            CU_ASSERT(stretches > 1);
            assert_whole(self, &cursor);
        }
    free(self);
}

TS_TEST(engine, reports_the_first_failure_in_batch_order_on_every_rank)
{
    job *self = new_job();
    int64_t *const steps[] = {&self->bad_read, &self->bad_compute, &self->bad_write};
    const char *const messages[] = {"cannot read batch 77.", "cannot compute batch 77.", "cannot write batch 77."};
    for (ts_flow flow = 0; flow <= last_flow(); flow++)
        for (int step = 0; step < TS_COUNT(steps); step++) {
            const ts_work work = work_of(self, flow, BATCHES);
            ts_error error = {0};
            *steps[step] = 77;
            TS_ASSERT_FAILS(ts_engine_run(team_of(3), &work, &(ts_cursor){0}, &(ts_timings){0}, &error), error,
                            messages[step]);
            *steps[step] = NEVER;
        }
    free(self);
}

static ts_status run_few(void *context, ts_error *error)
{
    const ts_comm alone = {.ranks = 1, .threads = 1, .most_threads = 1};
    const ts_work work = work_of(context, TS_ROOT_READS_AND_WRITES, 6);
    return ts_engine_run(&alone, &work, &(ts_cursor){0}, &(ts_timings){0}, error);
}

TS_TEST(engine, reports_each_failed_allocation)
{
    job *self = new_job();
    ts_test_each_allocation(run_few, self);
    free(self);
}

TS_TEST(comm, shares_the_root_s_block)
{
    enum { COUNT = 100003 };
    ts_buffer block = {0};
    ts_error error;
    bool copied = false;
    if (team_of(1)->rank == 0)
        TS_ASSERT_OK(ts_buffer_resize(&block, COUNT, sizeof(int32_t), &error), error);
    for (int32_t i = 0; i < block.size / 4; i++)
        ((int32_t *)block.data)[i] = 7 * i;
    TS_ASSERT_OK(ts_comm_share(&comm, &block, &copied, &error), error);
    CU_ASSERT_EQUAL_FATAL(block.size, COUNT * 4);
    CU_ASSERT_EQUAL((uintptr_t)block.data % 64, 0);
    int wrong = 0;
    for (int32_t i = 0; i < COUNT; i++)
        wrong += ((const int32_t *)block.data)[i] != 7 * i;
    CU_ASSERT_EQUAL(wrong, 0);
    ts_comm_release(&comm, &block);
}
