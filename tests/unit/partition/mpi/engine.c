/* A made-up job, run in every flow and compared with one plain loop. These tests also run under mpirun. */
#include "partition/mpi/engine.h"
#include "check.h"
#include "core/algo/random.h"
#include "core/base/crc32.h"
#include "core/events/splitters.h"
#include "partition/mpi/affinity.h"
#include "partition/mpi/shared_memory.h"

#include <math.h>
#include <stdlib.h>

enum { VALUES, OFFSETS, COLUMNS };
enum { BATCHES = 150, LONGEST = 3000, NEVER = -1 };

static ts_comm comm;

static void stop_comm(void)
{
    ts_comm_stop(&comm);
}

static const ts_comm *comm_of(int threads)
{
    ts_error error;
    if (comm.ranks == 0) {
        const ts_launcher launcher = ts_launcher_find();
        TS_ASSERT_OK(ts_comm_start(&comm, &launcher, 0, &error), error);
        atexit(stop_comm);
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
    atomic_bool stop;
    int32_t expected[COLUMNS][BATCHES * LONGEST];
    int64_t count[COLUMNS], extent[COLUMNS];
    bool shared; /* each rank reads a part of each row */
    bool wrong;
} job;

static job *new_job(void)
{
    job *self = calloc(1, sizeof *self);
    self->bad_read = self->bad_compute = self->bad_write = NEVER;
    int64_t base = 0;
    for (int64_t index = 0; index < BATCHES; index++) {
        for (int64_t i = 0; i < length_of(index); i++)
            self->expected[VALUES][self->count[VALUES]++] = value_of(index, i);
        self->expected[OFFSETS][self->count[OFFSETS]++] = (int32_t)(base + length_of(index));
        base = restarts_at(index) ? 0 : base + length_of(index);
    }
    return self;
}

typedef struct {
    ts_buffer unused, values;
} row_input;

typedef struct {
    int64_t rows, entries;
} row_totals;

static ts_status read_row(const void *state, ts_batch *batch, ts_error *error)
{
    const job *self = state;
    row_input *in = batch->in;
    if (self->bad_read != NEVER && batch->index >= self->bad_read)
        return ts_fail(error, "cannot read batch %d.", (int)batch->index);
    const ts_span own =
        ts_part_of(self->shared ? (ts_part){comm.rank, comm.ranks} : (ts_part){0, 1}, length_of(batch->index));
    if (ts_buffer_resize(&in->values, own.count, sizeof(int32_t), error))
        return TS_FAILED;
    for (int64_t i = 0; i < own.count; i++)
        ((int32_t *)in->values.data)[i] = value_of(batch->index, own.first + i);
    return TS_OK;
}

static ts_status compute_row(const void *state, ts_batch *batch, ts_error *error)
{
    const job *self = state;
    row_input *in = batch->in;
    if (self->bad_compute != NEVER && batch->index >= self->bad_compute)
        return ts_fail(error, "cannot compute batch %d.", (int)batch->index);
    const bool restarts = restarts_at(batch->index);
    const int64_t length = in->values.size / (int64_t)sizeof(int32_t);
    ts_buffer_swap(&in->values, &batch->out[VALUES]);
    batch->rebase[OFFSETS] = (ts_rebase){1, restarts ? 0 : length, restarts};
    *(row_totals *)batch->totals = (row_totals){1, length};
    return ts_buffer_append(&batch->out[OFFSETS], &length, sizeof length, error);
}

/* These three stand in for io's writer, which the linker then leaves out. The writer is the job. */

ts_status ts_writer_extend(ts_writer *writer, const ts_summary *cursor, const ts_summary *next, ts_error *error)
{
    (void)error;
    for (int column = 0; column < COLUMNS; column++)
        ((job *)writer)->extent[column] = cursor->column[column].count + next->column[column].count;
    return TS_OK;
}

ts_status ts_writer_write(ts_writer *writer, int column, int64_t first, const ts_buffer *part, ts_error *error)
{
    job *self = (job *)writer;
    const ts_encoded encoded = ts_encoded_of(part);
    if (column == OFFSETS && first == self->bad_write)
        return ts_fail(error, "cannot write batch %d.", (int)first);
    if (first + encoded.count > self->extent[column] ||
        memcmp(part->data, self->expected[column] + first, (size_t)encoded.head) != 0)
        self->wrong = true;
    return TS_OK;
}

void ts_writer_start_writeback(ts_writer *writer)
{
    (void)writer;
}

static ts_status run(const ts_comm *ranks, job *self, ts_flow flow, int64_t batches, ts_summary *cursor,
                     ts_error *error)
{
    self->shared = flow == TS_RANKS_EXCHANGE;
    const ts_column columns[] = {{TS_INT32, TS_INT32}, {TS_INT64, TS_INT32}};
    const ts_plan plan = {flow, batches, 8 * TS_MIB, {TS_BUFFERS_IN(row_input), 0, COLUMNS}};
    const ts_work work = {plan, columns, self, read_row, compute_row, (ts_writer *)self, &self->stop, INFINITY};
    return ts_engine_run(ranks, &work, cursor, &(ts_timings){0}, error);
}

static ts_summary *fresh_cursor(void)
{
    static union {
        ts_summary summary;
        char bytes[sizeof(ts_summary) + COLUMNS * sizeof(ts_extent)];
    } cursor = {{.columns = COLUMNS}};
    ts_summary_clear(&cursor.summary);
    return &cursor.summary;
}

static void assert_whole(const job *self, const ts_summary *cursor)
{
    const row_totals *totals = (const row_totals *)cursor->totals;
    CU_ASSERT(totals->rows == BATCHES && totals->entries == self->count[VALUES]);
    CU_ASSERT_FALSE(self->wrong);
    CU_ASSERT_EQUAL(cursor->batches, BATCHES);
    for (int column = 0; column < COLUMNS; column++) {
        CU_ASSERT_EQUAL(cursor->column[column].count, self->count[column]);
        CU_ASSERT_EQUAL(cursor->column[column].crc, ts_crc32(0, self->expected[column], self->count[column] * 4));
    }
}

/* Without other ranks there is only the first. */
static ts_flow last_flow(void)
{
    return comm_of(1)->ranks > 1 ? TS_RANKS_READ_AND_WRITE : TS_ROOT_READS_AND_WRITES;
}

TS_TEST(engine, gives_the_plain_loop_s_result_on_any_threads)
{
    job *self = new_job();
    for (ts_flow flow = 0; flow <= last_flow(); flow++)
        for (int threads = 1; threads <= 5; threads += 2) {
            ts_summary *cursor = fresh_cursor();
            ts_error error;
            const int uneven = threads + comm.rank % 2;
            TS_ASSERT_OK(run(comm_of(uneven), self, flow, BATCHES, cursor, &error), error);
            assert_whole(self, cursor);
        }
    free(self);
}

TS_TEST(engine, runs_fewer_batches_than_it_has_ranks_and_threads)
{
    job *self = new_job();
    for (ts_flow flow = 0; flow <= last_flow(); flow++)
        for (int batches = 0; batches < 3; batches++) {
            ts_summary *cursor = fresh_cursor();
            ts_error error;
            TS_ASSERT_OK(run(comm_of(3), self, flow, batches, cursor, &error), error);
            CU_ASSERT_EQUAL(cursor->column[OFFSETS].count, batches);
        }
    CU_ASSERT_FALSE(self->wrong);
    free(self);
}

TS_TEST(engine, goes_on_after_a_stop_that_any_rank_asked_for)
{
    job *self = new_job();
    for (ts_flow flow = 0; flow <= last_flow(); flow++)
        for (int rank = 0; rank < ts_min(comm.ranks, 2); rank++) {
            self->stop = comm.rank == rank;
            ts_summary *cursor = fresh_cursor();
            ts_error error;
            int segments = 0;
            for (; cursor->batches < BATCHES; segments++)
                TS_ASSERT_OK(run(comm_of(2), self, flow, BATCHES, cursor, &error), error);
            CU_ASSERT(segments > 1);
            assert_whole(self, cursor);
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
            ts_error error = {0};
            *steps[step] = 77;
            TS_ASSERT_FAILS(run(comm_of(3), self, flow, BATCHES, fresh_cursor(), &error), error, messages[step]);
            *steps[step] = NEVER;
        }
    free(self);
}

static ts_status run_few(void *context, ts_error *error)
{
    const ts_comm alone = TS_LONE_RANK;
    return run(&alone, context, TS_ROOT_READS_AND_WRITES, 6, fresh_cursor(), error);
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
    if (comm_of(1)->rank == 0)
        TS_ASSERT_OK(ts_buffer_resize(&block, COUNT, sizeof(int32_t), &error), error);
    for (int32_t i = 0; i < block.size / 4; i++)
        ((int32_t *)block.data)[i] = 7 * i;
    TS_ASSERT_OK(ts_block_share(&comm, &block, &copied, &error), error);
    CU_ASSERT_EQUAL_FATAL(block.size, COUNT * 4);
    CU_ASSERT_EQUAL((uintptr_t)block.data % 64, 0);
    int wrong = 0;
    for (int32_t i = 0; i < COUNT; i++)
        wrong += ((const int32_t *)block.data)[i] != 7 * i;
    CU_ASSERT_EQUAL(wrong, 0);
    ts_block_release(&comm, &block);
}

enum { MERGES = 40, RUNS = 3, MOST_TIMES = 12 };

/* Rising, with many ties, and in some merges at both ends of the range. */
static ts_integers draw_times(int merge, int list, int64_t times[MOST_TIMES])
{
    ts_random random = ts_random_at(2, (uint32_t)merge, (uint64_t)list);
    const int64_t count = ts_max(0, ts_random_below(&random, MOST_TIMES + 4) - 3);
    for (int64_t i = 0, time = -4; i < count; i++)
        times[i] = time += ts_random_below(&random, 3);
    if (merge % 3 == 0 && count > 1) {
        times[0] = INT64_MIN;
        times[count - 1] = INT64_MAX;
    }
    return (ts_integers){times, count, 8};
}

/* How many events come before one in a stable merge of all ranks' lists. */
static int64_t count_earlier(int merge, int list, int64_t at, int64_t time)
{
    int64_t earlier = at, times[MOST_TIMES];
    for (int other = 0; other < comm.ranks * RUNS; other++)
        for (int64_t i = 0, count = draw_times(merge, other, times).count; other != list && i < count; i++)
            earlier += times[i] < time || (times[i] == time && other < list);
    return earlier;
}

TS_TEST(comm, cuts_merges_where_a_stable_merge_of_all_ranks_would)
{
    const ts_reducer ranks = ts_comm_reducer(comm_of(1));
    int64_t times[MERGES][RUNS][MOST_TIMES], wanted[MERGES];
    ts_integers lists[MERGES][RUNS], cut[MERGES][RUNS];
    for (int m = 0; m < MERGES; m++) {
        wanted[m] = count_earlier(m, comm.ranks * RUNS, 0, INT64_MAX) * m / (MERGES - 1);
        for (int run = 0; run < RUNS; run++)
            cut[m][run] = lists[m][run] = draw_times(m, comm.rank * RUNS + run, times[m][run]);
    }
    ts_keep_earliest(&cut[0][0], MERGES, RUNS, wanted, ranks);
    int wrong = 0;
    for (int m = 0; m < MERGES; m++)
        for (int run = 0; run < RUNS; run++)
            for (int64_t i = 0; i < lists[m][run].count; i++)
                wrong += (i < cut[m][run].count) !=
                         (count_earlier(m, comm.rank * RUNS + run, i, times[m][run][i]) < wanted[m]);
    CU_ASSERT_EQUAL(wrong, 0);
}
