/* Each element of the test arrays holds its own position, so the oracle for any span is the span itself. */
#include "io/array/read.h"
#include "check.h"
#include "core/algo/random.h"
#include "io/array/checksum.h"
#include "io/array/storage.h"

#include <stdlib.h>

enum { SHUFFLE = 1, GZIP = 2, FLETCHER = 4, FILTER_SETS = 8, GAINLESS = 8, MOST_SPANS = 12 };

typedef struct {
    int rank;
    hsize_t shape[3], chunk[3]; /* contiguous if the chunk is 0 */
    int filters;
} storage;

static void open_array(ts_array *array, const char *file)
{
    ts_node node = {0};
    ts_error error;
    TS_ASSERT_OK(ts_node_open_input(&node, NULL, file, &error), error);
    TS_ASSERT_OK(ts_array_open(array, &node, "a", &error), error);
    ts_node_close(&node);
}

static const char *write_array(const storage *as)
{
    const char *path = ts_test_path("array.h5");
    ts_h5_start();
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(as->rank, as->shape, NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    if (as->chunk[0])
        H5Pset_chunk(creation, as->rank, as->chunk);
    if (as->filters & SHUFFLE)
        H5Pset_shuffle(creation);
    if (as->filters & GZIP)
        H5Pset_deflate(creation, as->filters & GAINLESS ? 0 : 1);
    if (as->filters & FLETCHER)
        H5Pset_fletcher32(creation);
    hid_t dataset = H5Dcreate2(file, "a", H5T_STD_I32BE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    const int64_t count = H5Sget_simple_extent_npoints(space);
    int32_t *positions = malloc((size_t)count * sizeof *positions);
    for (int32_t i = 0; i < count; i++)
        positions[i] = i;
    CU_ASSERT(H5Dwrite(dataset, H5T_NATIVE_INT32, H5S_ALL, H5S_ALL, H5P_DEFAULT, positions) >= 0);
    free(positions);
    ts_h5_close(&dataset);
    ts_h5_close(&creation);
    ts_h5_close(&space);
    ts_h5_close(&file);
    return path;
}

typedef struct {
    const ts_array *array;
    const ts_span *spans;
    int count;
    bool stayed_compressed;
} request;

static ts_status gather_and_check(void *context, ts_error *error)
{
    request *asked = context;
    ts_buffer raw = {0};
    ts_buffer scratch = {0};
    bool failed = ts_array_gather(asked->array, asked->spans, asked->count, &raw, error);
    if (!failed) {
        ts_raw_trailer trailer;
        memcpy(&trailer, (char *)raw.data + raw.size - sizeof trailer, sizeof trailer);
        asked->stayed_compressed = trailer.copies > 0;
        failed = ts_raw_decode(&raw, TS_INT64, &scratch, error);
    }
    int64_t at = 0;
    int64_t wrong = 0;
    for (int i = 0; i < asked->count && !failed; i++)
        for (int64_t j = 0; j < asked->spans[i].count; j++)
            wrong += ((const int64_t *)raw.data)[at++] != asked->spans[i].first + j;
    CU_ASSERT(failed || (wrong == 0 && raw.size == 8 * at));
    ts_buffer_free(&raw);
    ts_buffer_free(&scratch);
    return failed ? TS_FAILED : TS_OK;
}

static void check_random_spans(const ts_array *array, ts_random *random)
{
    ts_span spans[MOST_SPANS] = {0};
    request asked = {array, spans, (int)ts_random_below(random, MOST_SPANS + 1), false};
    for (int i = 0; i < asked.count; i++) {
        const bool follows = i > 0 && ts_random_below(random, 3) == 0;
        spans[i].first = follows ? spans[i - 1].first + spans[i - 1].count : ts_random_below(random, array->count);
        const int64_t longest = ts_min(array->count - spans[i].first, (int64_t)1 << ts_random_below(random, 14));
        spans[i].count = ts_random_below(random, longest + 1);
    }
    ts_error error;
    TS_ASSERT_OK(gather_and_check(&asked, &error), error);
    int16_t narrow[1 << 13];
    TS_ASSERT_OK(ts_array_read(array, spans[0], (ts_type){TS_SIGNED, 2, false}, narrow, &error), error);
    for (int64_t i = 0; i < spans[0].count; i++)
        CU_ASSERT_FATAL(narrow[i] == (int16_t)(spans[0].first + i));
}

TS_TEST(gather, any_spans_of_any_chunks_under_any_filters)
{
    int direct = 0;
    for (int trial = 0; trial < 120; trial++) {
        ts_random random = ts_random_at(1, 0, (uint64_t)trial);
        storage as = {.rank = 1 + trial % 3, .filters = trial % 2 ? GZIP | (trial / 2 % 2) : trial / 2 % FILTER_SETS};
        const bool chunked = as.filters || ts_random_below(&random, 2);
        for (int axis = 0; axis < as.rank; axis++) {
            const int64_t length = 1 + ts_random_below(&random, axis < as.rank - 1 ? 7 : as.rank == 1 ? 5000 : 90);
            as.shape[axis] = (hsize_t)length;
            if (chunked)
                as.chunk[axis] = (hsize_t)(ts_random_below(&random, 3) ? 1 + ts_random_below(&random, length) : length);
        }
        ts_array array = {0};
        open_array(&array, write_array(&as));
        direct += array.storage->direct;
        for (int i = 0; i < 10; i++)
            check_random_spans(&array, &random);
        ts_array_close(&array);
    }
    CU_ASSERT(direct >= 30 && direct <= 90);
}

/* Takes three elements from each of `count` chunks of 1 MiB. */
static bool stays_compressed(int filters, int count)
{
    enum { CHUNKS = 16, CHUNK = 1 << 18 };
    ts_array array = {0};
    open_array(&array, write_array(&(storage){1, {(hsize_t)CHUNKS * CHUNK}, {CHUNK}, filters}));
    ts_span spans[CHUNKS];
    for (int64_t i = 0; i < CHUNKS; i++)
        spans[i] = (ts_span){(CHUNKS - 1 - i) * CHUNK + i, 3};
    request asked = {&array, spans, count, false};
    ts_error error;
    TS_ASSERT_OK(gather_and_check(&asked, &error), error);
    ts_array_close(&array);
    return asked.stayed_compressed;
}

TS_TEST(gather, chunks_stay_compressed_unless_they_take_too_much_memory)
{
    CU_ASSERT(stays_compressed(GZIP | GAINLESS, 2));
    CU_ASSERT(!stays_compressed(GZIP | GAINLESS, 16));
    CU_ASSERT(stays_compressed(GZIP | SHUFFLE, 16));
}

TS_TEST(gather, a_span_past_the_end_is_refused)
{
    ts_array array = {0};
    ts_error error;
    open_array(&array, write_array(&(storage){1, {100}, {0}, 0}));
    TS_ASSERT_FAILS(gather_and_check(&(request){&array, &(ts_span){98, 3}, 1, false}, &error), error,
                    "has 100 elements, but 3 from position 98");
    ts_array_close(&array);
}

TS_TEST(gather, every_failed_allocation_is_reported)
{
    const ts_span spans[] = {{900, 50}, {0, 300}, {310, 5}, {0, 1}};
    for (int filters = 0; filters <= GZIP; filters += GZIP) {
        ts_array array = {0};
        open_array(&array, write_array(&(storage){1, {1000}, {128}, filters}));
        ts_test_each_allocation(gather_and_check, &(request){&array, spans, TS_COUNT(spans), false});
        ts_array_close(&array);
    }
}

static ts_status checksum_on_threads(const ts_node *node, void *checksum, bool *descend, ts_error *error)
{
    *descend = true;
    return ts_node_is_dataset(node) ? ts_dataset_checksum(node, checksum, error) : TS_OK;
}

static void *open_and_checksum(void *path)
{
    for (int i = 0; i < 10; i++) {
        ts_node root = {0};
        ts_checksum checksum = {0};
        ts_error error;
        const bool failed = ts_node_open_input(&root, NULL, path, &error) ||
                            ts_node_walk(&root, checksum_on_threads, &checksum, &error);
        ts_node_close(&root);
        if (failed || checksum.bytes != 800000)
            return NULL;
    }
    return path;
}

/* The checksum's own threads need the lock, so this hangs if a walk holds it around its visitor. */
TS_TEST(gather, threads_may_open_walk_and_read_one_file_at_once)
{
    const char *path = write_array(&(storage){1, {200000}, {4096}, FLETCHER});
    pthread_t threads[3];
    for (int i = 0; i < TS_COUNT(threads); i++)
        CU_ASSERT_FATAL(pthread_create(&threads[i], NULL, open_and_checksum, (void *)path) == 0);
    for (int i = 0; i < TS_COUNT(threads); i++) {
        void *result;
        CU_ASSERT(pthread_join(threads[i], &result) == 0 && result);
    }
}
