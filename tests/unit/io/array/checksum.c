/* However the reads of a dataset overlap or leave gaps, the ledger comes to the CRC-32 of the whole. */
#include "io/array/checksum.h"
#include "check.h"
#include "core/algo/random.h"
#include "io/array/read.h"
#include "io/hdf5/h5.h"

#include <zlib.h>

enum { COUNT = 100000, LONGEST = 20000, READS = 12 };

static int32_t elements[COUNT];

static const char *write_dataset(bool compressed, bool damaged)
{
    const char *path = ts_test_path("summed.h5");
    for (int i = 0; i < COUNT; i++)
        elements[i] = i * 7;
    const uint32_t crc = (uint32_t)crc32(0, (const Bytef *)elements, sizeof elements);
    elements[COUNT / 3] += damaged;
    ts_h5_start();
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(1, &(hsize_t){COUNT}, NULL);
    hid_t scalar = H5Screate(H5S_SCALAR);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    if (compressed) {
        H5Pset_chunk(creation, 1, &(hsize_t){3000});
        H5Pset_deflate(creation, 0);
    }
    hid_t dataset = H5Dcreate2(file, "a", H5T_NATIVE_INT32, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    hid_t attribute = H5Acreate2(dataset, "crc32", H5T_NATIVE_UINT32, scalar, H5P_DEFAULT, H5P_DEFAULT);
    CU_ASSERT(H5Dwrite(dataset, H5T_NATIVE_INT32, H5S_ALL, H5S_ALL, H5P_DEFAULT, elements) >= 0);
    CU_ASSERT(H5Awrite(attribute, H5T_NATIVE_UINT32, &crc) >= 0);
    hid_t *const opened[] = {&attribute, &dataset, &creation, &scalar, &space, &file};
    for (int i = 0; i < TS_COUNT(opened); i++)
        ts_h5_close(opened[i]);
    return path;
}

/* Half of the reads go on from the one before, or from its last element. Some move as another rank's would. */
static ts_status read_at_random(const ts_array *array, ts_random *random, ts_error *error)
{
    ts_buffer raw = {0};
    ts_buffer spare = {0};
    ts_span span = {0, 1};
    bool failed = false;
    for (int i = 0; i < READS && !failed; i++) {
        const int64_t choice = ts_random_below(random, 4);
        span.first = choice < 2 ? (span.first + span.count - choice) % COUNT : ts_random_below(random, COUNT);
        span.count = ts_min(1 + ts_random_below(random, LONGEST), COUNT - span.first);
        if (i % 2)
            failed = ts_array_read(array, span, TS_INT32, elements, error);
        else
            failed = ts_array_gather(array, &span, 1, &raw, error) || ts_raw_decode(&raw, TS_INT64, &spare, error);
        if (!failed && i % 5 == 0)
            failed = ts_ledger_export(&raw, true, error) || ts_ledger_import(&raw, error);
    }
    ts_buffer_free(&raw);
    ts_buffer_free(&spare);
    return failed ? TS_FAILED : ts_checksums_check(error);
}

TS_TEST(checksum, any_reads_tell_a_damaged_dataset_from_a_whole_one)
{
    for (int kind = 0; kind < 4; kind++) {
        const bool damaged = kind % 2;
        const char *path = write_dataset(kind / 2, damaged);
        for (uint64_t seed = 0; seed < 40; seed++) {
            ts_random random = ts_random_at(1, 0, seed);
            ts_inputs inputs = {0};
            ts_node node = {0};
            ts_array array = {0};
            ts_error error;
            TS_ASSERT_OK(ts_node_open_input(&node, &inputs, path, &error), error);
            TS_ASSERT_OK(ts_array_open(&array, &node, "a", &error), error);
            if (damaged)
                TS_ASSERT_FAILS(read_at_random(&array, &random, &error), error, "has changed since it was written");
            else
                TS_ASSERT_OK(read_at_random(&array, &random, &error), error);
            ts_array_close(&array);
            ts_node_close(&node);
            ts_inputs_free(&inputs);
            ts_ledger_free();
        }
    }
}
