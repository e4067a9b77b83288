#include "partition/mpi/shared_memory.h"

#include "partition/mpi/handles.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define STEP (32 * TS_MIB)
#define RESERVED (16 * TS_MIB) /* of shared memory, for MPI's own messages */

/* When a window's file does not fit, one rank gets the error and the others hang, so this is asked first. */
static bool has_room(int64_t size)
{
    const char *folder = getenv("OMPI_MCA_osc_sm_backing_directory");
    const uint64_t needed = (uint64_t)(size + size / 16 + RESERVED);
    struct statvfs memory;
    struct rlimit limit;
    return statvfs(folder ? folder : "/dev/shm", &memory) == 0 && memory.f_bavail * memory.f_frsize > needed &&
           getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur > needed;
}

void *ts_window_open(const ts_comm *comm, int64_t size)
{
    ts_mpi *mpi = comm->mpi;
    int index = 0;
    while (index < TS_MAX_WINDOWS && mpi->shared[index].data)
        index++;
    int possible = mpi->node_ranks > 1 && index < TS_MAX_WINDOWS && has_room(size);
    ts_mpi_reduce(mpi->node, &possible, 1, MPI_MIN);
    if (!possible)
        return NULL;
    char *base;
    MPI_Aint bytes = mpi->node_rank == 0 ? size + 64 + TS_SLACK : 0;
    int unit;
    MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, mpi->node, (void *)&base, &mpi->shared[index].window);
    MPI_Win_shared_query(mpi->shared[index].window, 0, &bytes, &unit, (void *)&base);
    mpi->shared[index].data = base + (-(uintptr_t)base & 63);
    madvise(base - (uintptr_t)base % (uintptr_t)getpagesize(), (size_t)size, MADV_HUGEPAGE);
    return mpi->shared[index].data;
}

bool ts_window_close(const ts_comm *comm, const void *data)
{
    ts_mpi *mpi = comm->mpi;
    for (int index = 0; mpi && data && index < TS_MAX_WINDOWS; index++)
        if (mpi->shared[index].data == data) {
            MPI_Win_free(&mpi->shared[index].window);
            mpi->shared[index].data = NULL;
            return true;
        }
    return false;
}

/* Gives pages back as they are copied, so that the root never holds the block twice. */
static void move_block(char *to, ts_buffer *block)
{
    char *from = block->data;
    for (int64_t at = 0; at < block->size; at += STEP) {
        memcpy(to + at, from + at, (size_t)ts_min(STEP, block->size - at));
        if (at + STEP < block->size)
            madvise(from + at, STEP, MADV_DONTNEED);
    }
}

static void broadcast_to_holders(const ts_comm *comm, bool holds, const ts_buffer *block)
{
    MPI_Comm holders;
    MPI_Comm_split(comm->mpi->all, holds ? 0 : MPI_UNDEFINED, comm->rank, &holders);
    if (!holds)
        return;
    for (int64_t at = 0; at < block->size; at += STEP)
        MPI_Bcast((char *)block->data + at, (int)ts_min(STEP, block->size - at), MPI_BYTE, 0, holders);
    MPI_Comm_free(&holders);
}

ts_status ts_block_share(const ts_comm *comm, ts_buffer *block, bool *copied, ts_error *error)
{
    int64_t size = block->size;
    ts_comm_broadcast(comm, &size, sizeof size);
    if (comm->ranks == 1 || size == 0)
        return TS_OK;
    ts_mpi *mpi = comm->mpi;
    void *window = ts_window_open(comm, size);
    ts_status status = TS_OK;
    if (window) {
        if (comm->rank == 0)
            move_block(window, block);
        ts_buffer_free(block);
        *block = (ts_buffer){window, size, size};
    } else {
        status = ts_buffer_resize(block, size, 1, error);
    }
    if (ts_comm_agree(comm, status, error))
        return error->status;
    broadcast_to_holders(comm, !window || mpi->node_rank == 0, block);
    atomic_thread_fence(memory_order_release);
    if (ts_comm_any(comm, !window && mpi->node_ranks > 1))
        *copied = true;
    atomic_thread_fence(memory_order_acquire);
    return TS_OK;
}

void ts_block_release(const ts_comm *comm, ts_buffer *block)
{
    if (ts_window_close(comm, block->data))
        block->data = NULL;
    ts_buffer_free(block);
}
