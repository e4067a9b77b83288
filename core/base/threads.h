/* What parallel loops need of a threading backend. The program links parallel_openmp.c. */
#pragma once

/* The most threads that a loop started by this thread can use; at least 1. */
int ts_thread_count(void);

/* Calls `work` once on each of 1..threads threads, and returns when every call has. One call can do all the work, so a
 * backend that cannot start a thread goes without it. */
void ts_threads_run(int threads, void (*work)(void *context), void *context);
