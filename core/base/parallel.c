#include "core/base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    int64_t total, grain;
    ts_loop_body *body;
    void *context;
    _Atomic int64_t next;
} plain_loop;

static int threads_for(int64_t total, int64_t grain)
{
    return (int)ts_min(ts_thread_count(), ts_divide_up(total, grain));
}

static void run_chunks(void *context)
{
    plain_loop *loop = context;
    for (int64_t first; (first = atomic_fetch_add(&loop->next, loop->grain)) < loop->total;)
        loop->body(loop->context, first, first + ts_min(loop->grain, loop->total - first));
}

void ts_parallel_for(int64_t total, int64_t grain, ts_loop_body *body, void *context)
{
    plain_loop loop = {total, grain, body, context};
    const int threads = threads_for(total, grain);
    if (threads > 1)
        ts_threads_run(threads, run_chunks, &loop);
    else
        run_chunks(&loop);
}

typedef struct {
    int64_t total, grain;
    ts_chunk_visitor *visit;
    void *context;
    ts_error *error;
    pthread_mutex_t lock;
    _Atomic int64_t end, next; /* `end` falls to where the earliest failed chunk starts */
} fallible_loop;

/* One iteration is one thread's whole part, so that its buffers can live on its stack. */
static void try_chunks(void *context, int64_t thread, int64_t next_thread)
{
    (void)thread;
    (void)next_thread;
    fallible_loop *loop = context;
    ts_buffer scratch[TS_THREAD_BUFFERS] = {0};
    ts_error error;
    for (int64_t first; (first = atomic_fetch_add(&loop->next, loop->grain)) < loop->end;) {
        if (loop->visit(loop->context, (ts_span){first, ts_min(loop->grain, loop->total - first)}, scratch, &error)) {
            pthread_mutex_lock(&loop->lock);
            if (first < loop->end) {
                loop->end = first;
                *loop->error = error;
            }
            pthread_mutex_unlock(&loop->lock);
        }
    }
    for (int i = 0; i < TS_THREAD_BUFFERS; i++)
        ts_buffer_free(&scratch[i]);
}

ts_status ts_parallel_try(int64_t total, int64_t grain, ts_chunk_visitor *visit, void *context, ts_error *error)
{
    if (total == 0)
        return TS_OK;
    fallible_loop loop = {total, grain, visit, context, error, PTHREAD_MUTEX_INITIALIZER, total};
    ts_parallel_for(threads_for(total, grain), 1, try_chunks, &loop);
    return loop.end < total ? error->status : TS_OK;
}
