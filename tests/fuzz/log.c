/* A log, read in one block and in tiny ones, which must agree. The first byte chooses the options. */
#include "io/log/read.h"

#include "fuzz.h"

/* The rows that the log has, or -1 if it is refused. */
static int64_t count_rows(const char *file, uint8_t choices, int64_t block_bytes)
{
    static const char *const filter[] = {"4>=2"};
    const bool numbered = choices & 1;
    const ts_log_options options = {
        .column = {numbered ? "1" : NULL, numbered ? "2" : NULL, [TS_TIME] = numbered ? "3" : NULL},
        .filters = filter,
        .filter_count = (choices & 2) != 0,
        .skip_bad_lines = choices & 4,
        .sequences = choices & 8,
        .time_unit = choices & 16 ? TS_DAYS : TS_UNIT_UNSAID,
        .time_format = choices & 32 ? "%d/%m/%Y %I:%M:%S.%f %p %Z" : NULL,
        .dialect.quotes = choices & 128 ? TS_NO : TS_AUTO,
        .block_bytes = block_bytes};
    ts_error error = {0};
    ts_log log = {0};
    const int64_t rows = accepted(ts_log_read(&log, NULL, &file, 1, &options, &error), &error) ? log.rows.count : -1;
    ts_log_free(&log);
    return rows;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static memory_file file;
    if (size == 0)
        return 0;
    const char *name = fill_file(&file, bytes + 1, size - 1);
    REQUIRE(count_rows(name, bytes[0], 4096) == count_rows(name, bytes[0], 16));
    return 0;
}
