/* Times slicing a matrix's columns in memory, from arrays that race_slice_kernels.py has saved into freshly allocated
 * ones.
 *
 *     bench_slice START STOP COLUMNS ROWS.npy COLS.npy VALUES.npy
 *
 * ROWS holds CSR's pointers, or COO's row coordinates if it is as long as COLS. With the variable MEMORY_ONLY set, it
 * times the least memory traffic that the slice needs, and slices nothing. */
#include "core/base/crc32.h"
#include "core/slice/filter.h"
#include "io/array/npy.h"

#include <inttypes.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS, COLS, VALUES, ARRAYS };
enum { BLOCK = 1 << 14 }; /* entries, so that coordinates are still in the cache when they are packed */

typedef struct {
    ts_buffer bytes;
    int64_t count;
    int width;
} array;

static char *element(const array *held, int64_t i)
{
    return (char *)held->bytes.data + i * held->width;
}

static int64_t integer(const array *held, int64_t i)
{
    return ts_integers_at((ts_integers){held->bytes.data, held->count, held->width}, i);
}

static ts_status load(array *held, const char *file, ts_error *error)
{
    ts_npy npy;
    ts_array stored = {0};
    const bool failed =
        ts_npy_open(&npy, &stored, NULL, file, error) || ts_array_load(&stored, npy.type, &held->bytes, error);
    held->count = stored.count;
    held->width = stored.type.width;
    ts_array_close(&stored);
    return failed ? TS_FAILED : TS_OK;
}

/* Writes the pointers that lie in a block of entries. */
static void place_pointers(const ts_filter *filter, int64_t first, int64_t kept, const array *in, array *out)
{
    int64_t offsets[256];
    for (int count = TS_COUNT(offsets); count == TS_COUNT(offsets); out->count += count) {
        for (count = 0; count < ts_min(TS_COUNT(offsets), in->count - out->count); count++) {
            offsets[count] = integer(in, out->count + count) - first;
            if (offsets[count] > filter->count)
                break;
        }
        ts_filter_offsets(filter, offsets, count);
        for (int i = 0; i < count; i++)
            ts_integers_set(out->bytes.data, out->width, out->count + i, kept + offsets[i]);
    }
}

static ts_status allocate(const array in[ARRAYS], array out[ARRAYS], ts_error *error)
{
    for (int i = 0; i < ARRAYS; i++) {
        out[i].width = in[i].width;
        if (ts_buffer_resize(&out[i].bytes, in[i].count, in[i].width, error))
            return TS_FAILED;
    }
    return TS_OK;
}

/* Reads a share of an array, or `all` of it, and writes that share. */
static void move_bytes(const array *in, array *out, double share, bool all)
{
    const int64_t words = in->bytes.size / (int64_t)sizeof(uint64_t), kept = (int64_t)(share * (double)words);
    const uint64_t *restrict from = in->bytes.data;
    uint64_t *restrict to = out->bytes.data;
    uint64_t folded = 0;
    for (int64_t i = 0; i < kept; i++)
        to[i] = ~from[i];
    for (int64_t i = kept; all && i < words; i++)
        folded ^= from[i];
    *to = folded;
}

/* Coordinates are all read, since each is checked, but only the kept values need be. */
static void move_all_bytes(const array in[ARRAYS], const ts_axis *columns, array out[ARRAYS])
{
    const double share = (double)columns->count / (double)columns->length;
    for (int i = 0; i < ARRAYS; i++)
        move_bytes(&in[i], &out[i], in[i].count == in[COLS].count ? share : 1, i != VALUES);
}

static ts_status slice(const array in[ARRAYS], const ts_selection *selection, ts_isa isa, array out[ARRAYS],
                       ts_error *error)
{
    const bool coo = in[ROWS].count == in[COLS].count;
    ts_buffer scratch = {0};
    for (int64_t first = 0, kept = 0; first < in[COLS].count; first += BLOCK) {
        ts_filter filter;
        if (ts_filter_start(&filter, isa, ts_min(BLOCK, in[COLS].count - first), &scratch, error))
            return TS_FAILED;
        for (int axis = !coo; axis < 2; axis++)
            if (ts_filter_mark(&filter, &selection->axis[axis], element(&in[axis], first), in[axis].width) >= 0)
                return ts_fail(error, "a coordinate is outside the shape");
        ts_filter_count(&filter);
        for (int axis = !coo; axis < 2; axis++)
            ts_filter_pack_places(&filter, &selection->axis[axis], element(&out[axis], kept), element(&in[axis], first),
                                  in[axis].width);
        ts_filter_pack(&filter, element(&out[VALUES], kept), element(&in[VALUES], first), in[VALUES].width);
        if (!coo)
            place_pointers(&filter, first, kept, &in[ROWS], &out[ROWS]);
        kept += filter.kept;
        for (int i = !coo; i < ARRAYS; i++)
            out[i].count = kept;
    }
    ts_buffer_free(&scratch);
    return TS_OK;
}

/* As the harness's digest, which takes integers as int64. */
static uint32_t digest(const array arrays[ARRAYS])
{
    uint32_t crc = 0;
    int64_t wide[BLOCK];
    for (const array *held = arrays; held < arrays + VALUES; held++) {
        for (int64_t first = 0; first < held->count; first += BLOCK) {
            const int64_t count = ts_min(BLOCK, held->count - first);
            ts_convert(wide, TS_INT64, element(held, first), (ts_type){TS_SIGNED, held->width}, count);
            crc = ts_crc32(crc, wide, count * (int64_t)sizeof *wide);
        }
    }
    return ts_crc32(crc, arrays[VALUES].bytes.data, arrays[VALUES].count * arrays[VALUES].width);
}

static void release(array arrays[ARRAYS])
{
    for (int i = 0; i < ARRAYS; i++) {
        ts_buffer_free(&arrays[i].bytes);
        arrays[i].count = 0;
    }
}

static ts_status time_slice(char **arguments, ts_error *error)
{
    array in[ARRAYS] = {0};
    array out[ARRAYS] = {0};
    ts_isa isa;
    ts_selection selection;
    ts_selection_init(&selection, 2, (int64_t[]){INT32_MAX, strtoll(arguments[2], NULL, 10)});
    ts_axis_set_range(&selection.axis[1], strtoll(arguments[0], NULL, 10), strtoll(arguments[1], NULL, 10), 1);
    bool failed = ts_isa_choose(getenv("TREESLICE_ISA"), &isa, error);
    for (int i = 0; i < ARRAYS && !failed; i++)
        failed = load(&in[i], arguments[3 + i], error);
    /* A peer's process lasts for the race, so all its runs but the first get pages that have been used before. */
    double seconds = 0;
    const bool memory_only = getenv("MEMORY_ONLY");
    for (int round = 0; round < 2 && !failed; round++) {
        release(out);
        const double started = omp_get_wtime();
        failed = allocate(in, out, error) || (!memory_only && slice(in, &selection, isa, out, error));
        if (memory_only && !failed)
            move_all_bytes(in, &selection.axis[1], out);
        seconds = omp_get_wtime() - started;
    }
    if (!failed)
        printf("{\"seconds\": %.6f, \"digest\": %" PRIu32 "}\n", seconds, digest(out));
    release(in);
    release(out);
    return failed ? TS_FAILED : TS_OK;
}

int main(int count, char **arguments)
{
    ts_error error = {TS_INVALID, "needs START STOP COLUMNS ROWS.npy COLS.npy VALUES.npy"};
    if (count == 7 && time_slice(arguments + 1, &error) == TS_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "bench_slice: %s\n", error.message);
    return EXIT_FAILURE;
}
