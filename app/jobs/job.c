#include "app/jobs/job.h"

#include "io/array/checksum.h"

ts_status ts_run_write_file(const ts_run *run, ts_member_predicate *is_member, ts_file_writer *write,
                            const void *context, ts_error *error)
{
    ts_atomic_file file = {run->inputs, run->force, is_member};
    if (run->dry_run)
        return ts_atomic_file_check_writable(&file, run->output_name, error);
    const bool failed = ts_atomic_file_open(&file, run->output_name, error) || ts_atomic_file_clear(&file, error) ||
                        write(context, &file, error) || ts_checksums_check(error) ||
                        ts_atomic_file_commit(&file, 1, error);
    ts_atomic_file_close(&file);
    return failed ? error->status : TS_OK;
}
