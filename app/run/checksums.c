#include "app/run/checksums.h"

#include "io/array/checksum.h"

static ts_status take_ledger(void *context, const ts_buffer *exported, ts_error *error)
{
    (void)context;
    return ts_ledger_import(exported, error);
}

ts_status ts_task_gather_ledgers(const ts_task *task, ts_error *error)
{
    ts_buffer own = {0};
    const bool failed =
        ts_task_agree(task, ts_task_is_root(task) ? TS_OK : ts_ledger_export(&own, true, error), error) ||
        ts_comm_gather(task->runner->comm, &own, take_ledger, NULL, error);
    ts_buffer_free(&own);
    return failed ? error->status : TS_OK;
}

ts_status ts_finish_checksums(ts_runner *runner, ts_status status, ts_error *error)
{
    ts_error changed;
    if (status == TS_FAILED && runner->comm->rank == 0 && ts_inputs_check_unchanged(runner->inputs, &changed) == TS_OK)
        ts_checksums_explain(error);
    ts_ledger_free();
    return status;
}
