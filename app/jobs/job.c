#include "app/jobs/job.h"

ts_status ts_run_write_file(const ts_run *run, ts_file_writer *write, const void *context, ts_error *error)
{
    const char *name = run->output_name;
    if (run->dry_run)
        return ts_atomic_file_check(run->inputs, name, run->force, error) ? error->status
                                                                          : ts_atomic_file_check_folder(name, error);
    ts_atomic_file file = {0};
    const bool failed = ts_atomic_file_open(&file, run->inputs, name, run->force, error) ||
                        ts_atomic_file_clear(&file, error) || write(context, &file, error) ||
                        ts_atomic_file_commit(&file, error);
    ts_atomic_file_close(&file);
    return failed ? error->status : TS_OK;
}
