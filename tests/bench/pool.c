/* Times pooling in memory, on one thread: bench_pool BAGS TABLE ROWS PASSES.
 *
 * BAGS holds int32 `indices` and `offsets`. The table is repeated to ROWS rows, so that a large one needs no large
 * file. Each row's first byte becomes the number of its copy, so that a row from the wrong copy changes the sums. The
 * time is that of PASSES passes, after one to warm up. */
#include "core/embedding/pool.h"
#include "core/base/crc32.h"
#include "io/embedding/table.h"

#include <inttypes.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    ts_buffer indices, offsets, table, out;
    ts_pool_scratch scratch;
    ts_pooling pooling;
} workload;

static ts_status load_integers(const char *input, const char *path, ts_type type, ts_buffer *to, ts_error *error)
{
    ts_node root = {0};
    ts_array array = {0};
    const bool failed = ts_node_open_input(&root, NULL, input, error) ||
                        ts_array_open_integers(&array, &root, path, 1, error) || ts_array_load(&array, type, to, error);
    ts_array_close(&array);
    ts_node_close(&root);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status load_repeated(workload *work, const char *input, int64_t rows, ts_error *error)
{
    ts_table_file file = {0};
    ts_buffer once = {0};
    const bool failed = ts_table_open(&file, NULL, input, error) || ts_table_load_rows(&file, &once, error) ||
                        ts_buffer_resize(&work->table, rows, ts_table_row_bytes(file.spec), error);
    if (!failed) {
        const int64_t row_bytes = ts_table_row_bytes(file.spec);
        for (int64_t row = 0; row < rows; row++) {
            uint8_t *to = (uint8_t *)work->table.data + row * row_bytes;
            memcpy(to, (uint8_t *)once.data + row % file.spec.rows * row_bytes, (size_t)row_bytes);
            *to = (uint8_t)(row / file.spec.rows);
        }
    }
    work->pooling.table = (ts_table){.spec = {file.spec.bits, rows, file.spec.dim}, .data = work->table.data};
    ts_buffer_free(&once);
    ts_table_close(&file);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status time_passes(workload *work, int64_t passes, double *seconds, ts_error *error)
{
    const ts_bags bags = {.offsets = {work->offsets.data, work->offsets.size / (int64_t)sizeof(int64_t) - 1},
                          .indices = {work->indices.data, work->indices.size / 4, 4}};
    if (ts_buffer_resize(&work->out, bags.offsets.rows * work->pooling.table.spec.dim, sizeof(float), error) ||
        ts_pool(&work->pooling, bags, work->out.data, &work->scratch, error))
        return TS_FAILED;
    const double started = omp_get_wtime();
    for (int64_t pass = 0; pass < passes; pass++)
        if (ts_pool(&work->pooling, bags, work->out.data, &work->scratch, error))
            return TS_FAILED;
    *seconds = omp_get_wtime() - started;
    return TS_OK;
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fputs("usage: bench_pool BAGS TABLE ROWS PASSES\n", stderr);
        return TS_INVALID;
    }
    static workload work;
    ts_error error;
    double seconds = 0;
    if (ts_isa_choose(getenv("TREESLICE_ISA"), &work.pooling.isa, &error) ||
        load_integers(argv[1], "indices", TS_INT32, &work.indices, &error) ||
        load_integers(argv[1], "offsets", TS_INT64, &work.offsets, &error) ||
        load_repeated(&work, argv[2], strtoll(argv[3], NULL, 10), &error) ||
        time_passes(&work, strtoll(argv[4], NULL, 10), &seconds, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return (int)error.status;
    }
    printf("{\"seconds\": %.9f, \"digest\": %" PRIu32 "}\n", seconds, ts_crc32(0, work.out.data, work.out.size));
    return TS_OK;
}
