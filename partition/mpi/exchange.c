/* Pairwise: in step s a rank sends to the one s before it, and receives from the one s after. So it holds one owner's
 * shares at a time, however unevenly the data lies. */
#include "partition/mpi/exchange.h"

#include "partition/mpi/handles.h"

#include <stdlib.h>

enum { TAG = 0 }; /* no other messages are under way during an exchange */

static ts_batch_layout share_layout(const ts_exchange *self)
{
    return (ts_batch_layout){.inputs = self->work->plan.layout.inputs};
}

static int buffer_count(const ts_exchange *self)
{
    return self->each * share_layout(self).inputs;
}

static ts_buffer *share_buffer(const ts_exchange *self, int i)
{
    const int inputs = share_layout(self).inputs;
    return (ts_buffer *)self->shares[i / inputs].in + i % inputs;
}

static ts_status set_up(ts_exchange *self, ts_error *error)
{
    self->each = 2 * self->comm->most_threads + 2; /* few, so that the buffers are soon reused, and stay in the cache */
    const int64_t buffers = buffer_count(self);
    self->shares = ts_allocate(self->each, sizeof *self->shares, error);
    self->earlier = ts_allocate(2 * buffers, sizeof *self->earlier, error);
    self->sizes = ts_allocate(2 * buffers, sizeof *self->sizes, error);
    self->requests = ts_allocate(2 * buffers, sizeof(MPI_Request), error);
    if (!self->shares || !self->earlier || !self->sizes || !self->requests)
        return TS_FAILED;
    self->later = self->earlier + buffers;
    for (int i = 0; i < self->each; i++)
        if (ts_batch_init(self->shares + i, share_layout(self), error))
            return TS_FAILED;
    return TS_OK;
}

/* Reads this rank's shares of one rank's batches. Lowers `end` to a batch that fails, and keeps the error of that one.
 */
static void read_shares(const ts_exchange *self, int owner, int64_t *end, ts_error *error)
{
    const int64_t planned = *end;
#pragma omp parallel for schedule(dynamic) num_threads(self->comm->threads)
    for (int i = 0; i < self->each; i++) {
        ts_batch *share = self->shares + i;
        ts_error own;
        ts_batch_reset(share, share_layout(self), self->first + (int64_t)i * self->comm->ranks + owner);
        if (share->index >= planned || self->work->read(self->work->state, share, &own) == TS_OK)
            continue;
#pragma omp critical
        if (share->index < *end) {
            *end = share->index;
            *error = own;
        }
    }
}

/* Sends the shares to one rank, and appends another's to `received`. */
static void shift(const ts_exchange *self, int to, int from, ts_buffer *received)
{
    const ts_mpi *mpi = self->comm->mpi;
    const int count = buffer_count(self);
    int64_t *going = self->sizes, *coming = going + count;
    MPI_Request *requests = self->requests;
    for (int i = 0; i < count; i++)
        going[i] = share_buffer(self, i)->size;
    MPI_Irecv(coming, count, MPI_INT64_T, from, TAG, mpi->all, requests);
    MPI_Issend(going, count, MPI_INT64_T, to, TAG, mpi->all, requests + 1);
    ts_mpi_wait(requests);
    ts_mpi_wait(requests + 1);

    /* Both partners are now at hand, so the bytes go without a pause. */
    int pending = 0;
    for (int i = 0; i < count; i++) {
        const int64_t end = received[i].size;
        ts_error error;
        if (coming[i] > 0 && ts_buffer_resize(received + i, end + coming[i], 1, &error))
            ts_comm_abort(self->comm, &error);
        if (coming[i] > 0)
            MPI_Irecv((char *)received[i].data + end, (int)ts_divide_up(coming[i], TS_LINE), mpi->line, from, TAG,
                      mpi->all, requests + pending++);
        if (going[i] > 0)
            MPI_Isend(share_buffer(self, i)->data, (int)ts_divide_up(going[i], TS_LINE), mpi->line, to, TAG, mpi->all,
                      requests + pending++);
    }
    MPI_Waitall(pending, requests, MPI_STATUSES_IGNORE);
}

/* A round ends before a batch that some rank cannot read, so that failures surface in batch order. */
static ts_status exchange_shares(ts_exchange *self, int64_t *end, ts_error *error)
{
    const int rank = self->comm->rank, ranks = self->comm->ranks;
    for (int i = 0; i < buffer_count(self); i++)
        self->earlier[i].size = 0;
    for (int step = 0; step < ranks; step++) {
        const int to = (rank + ranks - step) % ranks, from = (rank + step) % ranks;
        read_shares(self, to, end, error);
        if (step > 0)
            shift(self, to, from, from < rank ? self->earlier : self->later);
        for (int i = 0; step == 0 && i < buffer_count(self); i++)
            ts_buffer_swap(share_buffer(self, i), self->later + i);
    }
    const ts_status status = ts_comm_agree(self->comm, *end == self->first ? error->status : TS_OK, error);
    ts_reduce(ts_comm_reducer(self->comm), TS_LEAST, end, 1);
    return status;
}

static ts_status join_shares(const void *state, ts_batch *batch, ts_error *error)
{
    const ts_exchange *self = state;
    const int inputs = share_layout(self).inputs;
    const int64_t first = (batch->index - self->first) / self->comm->ranks * inputs;
    for (int i = 0; i < inputs; i++) {
        ts_buffer *earlier = self->earlier + first + i, *later = self->later + first + i;
        if (earlier->size > 0 && ts_buffer_append(earlier, later->data, later->size, error))
            return TS_FAILED;
        ts_buffer_swap((ts_buffer *)batch->in + i, earlier->size > 0 ? earlier : later);
    }
    return TS_OK;
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const ts_work *work = ((const ts_exchange *)state)->work;
    return work->compute(work->state, batch, error);
}

ts_status ts_exchange_round(ts_exchange *exchange, int64_t first, ts_work *round, ts_error *error)
{
    const ts_comm *comm = exchange->comm;
    if (exchange->each == 0 && ts_comm_agree(comm, set_up(exchange, error), error))
        return error->status;
    exchange->first = first;
    *round = *exchange->work;
    round->plan.batches = ts_min(round->plan.batches, first + (int64_t)exchange->each * comm->ranks);
    round->state = exchange;
    round->read = join_shares;
    round->compute = compute;
    return exchange_shares(exchange, &round->plan.batches, error);
}

void ts_exchange_free(ts_exchange *exchange)
{
    for (int i = 0; exchange->shares && i < exchange->each; i++)
        ts_batch_free(exchange->shares + i, share_layout(exchange));
    for (int i = 0; exchange->earlier && i < 2 * buffer_count(exchange); i++)
        ts_buffer_free(exchange->earlier + i);
    free(exchange->shares);
    free(exchange->earlier);
    free(exchange->sizes);
    free(exchange->requests);
}
