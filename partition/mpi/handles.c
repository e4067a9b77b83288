#include "partition/mpi/handles.h"

#include "core/base/clock.h"
#include "core/base/sizes.h"

void ts_mpi_wait(MPI_Request *request)
{
    const double start = ts_seconds();
    while (!ts_mpi_test(1, request)) {
        /* Sleeping a sixteenth of the time waited so far adds at most that much to the wait. */
        const int64_t nanoseconds = ts_min((int64_t)((ts_seconds() - start) * 1e9 / 16), 2000000);
        if (nanoseconds >= 10000)
            nanosleep(&(struct timespec){0, nanoseconds}, NULL);
    }
}

/* Open MPI looks at requests before it makes progress on them, so a second look sees what the first one brought. */
bool ts_mpi_test(int count, MPI_Request *requests)
{
    int done = 0;
    for (int look = 0; look < 2 && !done; look++)
        MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE);
    return done;
}

void ts_mpi_reduce(MPI_Comm among, int *values, int count, MPI_Op operation)
{
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT, operation, among, &request);
    ts_mpi_wait(&request);
}
