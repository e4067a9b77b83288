/* Columns go through encoding and the writer in pieces of any size, and come back through HDF5's own filters. */
#include "io/output/writer.h"
#include "check.h"
#include "core/algo/random.h"
#include "core/batch/codec.h"
#include "io/hdf5/attribute.h"
#include "io/hdf5/h5.h"
#include "io/output/output.h"

#include <stdio.h>
#include <stdlib.h>

enum { STRIPES = 3, LENGTH = 40000, WIDTH = 7, COLUMNS = STRIPES + 1 };

typedef struct {
    uint64_t seed;
    bool compress;
    ts_outputs outputs;
    ts_writer *writer;
    ts_summary *batch;
    ts_buffer part, scratch, state;
} trial;

static int64_t element(int column, int64_t i)
{
    return (column * LENGTH + i) * 31 % 1009;
}

static int64_t count_of(int column)
{
    return column < STRIPES ? LENGTH : LENGTH * WIDTH;
}

static ts_status write_part(trial *self, int column, int64_t count, ts_error *error)
{
    const ts_column *encoding = (const ts_column *)self->outputs.columns.data + column;
    ts_summary *cursor = self->outputs.cursor;
    const ts_extent before = cursor->column[column];
    if (ts_buffer_resize(&self->part, count, sizeof(int64_t), error))
        return TS_FAILED;
    for (int64_t i = 0; i < count; i++)
        ((int64_t *)self->part.data)[i] = element(column, before.count + i);
    ts_summary_clear(self->batch);
    self->batch->column[column] = ts_column_extent(encoding, &self->part, (ts_rebase){0});
    if (ts_column_encode(encoding, before, 0, &self->part, &self->scratch, error) ||
        ts_writer_extend(self->writer, cursor, self->batch, error))
        return TS_FAILED;
    self->batch->column[column].crc = ts_encoded_of(&self->part).crc;
    ts_summary_append(cursor, self->batch);
    return ts_writer_write(self->writer, column, before.count, &self->part, error);
}

static ts_status declare_files(trial *self, ts_error *error)
{
    ts_output *first = ts_outputs_add(&self->outputs, ts_test_path("written.h5:/a/b"), error);
    if (!first)
        return TS_FAILED;
    ts_output *second = ts_output_add_file(first, ts_test_path("second.h5"));
    const bool bounded = self->seed % 2;
    const int64_t most = bounded ? 5 * LENGTH : LENGTH;
    ts_output_stream(first, &(ts_dataset){"striped", TS_INT32, 0, 2, {STRIPES, most}, bounded, true, TS_INT64});
    ts_output_stream(second, &(ts_dataset){"rows", TS_INT32, 0, 2, {LENGTH, WIDTH}, bounded, false, TS_INT64});
    for (ts_output *output = first; output; output = output->next)
        snprintf(output->own, sizeof output->own, "%s", output->file);
    return ts_outputs_status(&self->outputs, error) || !(self->batch = ts_summaries_new(1, COLUMNS, error)) ||
           !(self->outputs.cursor = ts_summaries_new(1, COLUMNS, error)) ||
           !(self->writer = ts_writer_new(&self->outputs, error));
}

static ts_status resume(trial *self, ts_error *error)
{
    if (ts_writer_save(self->writer, &self->state, error))
        return TS_FAILED;
    ts_writer_free(self->writer);
    ts_summary_clear(self->outputs.cursor);
    return !(self->writer = ts_writer_new(&self->outputs, error)) ||
           ts_writer_restore(self->writer, &self->state, error) || ts_writer_open(self->writer, NULL, false, error);
}

/* A new writer takes over after every batch, as in a resumed run. */
static ts_status write_files(trial *self, ts_error *error)
{
    ts_random random = ts_random_at(self->seed, 0, 0);
    for (int64_t done = 0, rows; done < LENGTH; done += rows) {
        rows = ts_min(LENGTH - done, 1 + ts_random_below(&random, ts_random_below(&random, 2) ? 30000 : 100));
        if (resume(self, error))
            return TS_FAILED;
        for (int column = 0; column < COLUMNS; column++)
            if (write_part(self, column, rows * count_of(column) / LENGTH, error))
                return TS_FAILED;
        if (ts_writer_close(self->writer, error))
            return TS_FAILED;
    }
    return resume(self, error) || ts_writer_complete(self->writer, error) || ts_writer_close(self->writer, error);
}

static ts_status run_trial(void *context, ts_error *error)
{
    const trial *asked = context;
    trial self = {asked->seed, asked->compress, {"", asked->compress}};
    const bool failed =
        declare_files(&self, error) || ts_writer_create(self.writer, error) || write_files(&self, error);
    ts_writer_free(self.writer);
    ts_outputs_free(&self.outputs);
    free(self.batch);
    ts_buffer_free(&self.part);
    ts_buffer_free(&self.scratch);
    ts_buffer_free(&self.state);
    return failed ? TS_FAILED : TS_OK;
}

static void check_dataset(const char *name, int first_column, int columns)
{
    const int64_t count = count_of(first_column);
    int32_t *found = calloc((size_t)(columns * count), sizeof *found);
    ts_node node = {0};
    ts_error error;
    TS_ASSERT_OK(ts_node_open_input(&node, NULL, ts_test_path(name), &error), error);
    hid_t space = H5Dget_space(node.id);
    CU_ASSERT_EQUAL_FATAL(H5Sget_simple_extent_npoints(space), columns * count);
    CU_ASSERT(H5Dread(node.id, H5T_NATIVE_INT32, H5S_ALL, H5S_ALL, H5P_DEFAULT, found) >= 0);
    int wrong = 0;
    for (int64_t i = 0; i < columns * count; i++)
        wrong += found[i] != element(first_column + (int)(i / count), i % count);
    CU_ASSERT_EQUAL(wrong, 0);
    int64_t crc = -1;
    TS_ASSERT_OK(ts_attribute_integer(&node, "crc32", &crc, &error), error);
    CU_ASSERT_EQUAL(crc, ts_crc32(0, found, columns * count * 4));
    ts_h5_close(&space);
    ts_node_close(&node);
    free(found);
}

TS_TEST(writer, any_cut_gives_the_same_datasets_and_crcs)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        ts_error error;
        TS_ASSERT_OK(run_trial(&(trial){seed, seed >= 4}, &error), error);
        check_dataset("written.h5:/a/b/striped", 0, STRIPES);
        check_dataset("second.h5:/rows", STRIPES, 1);
    }
}

TS_TEST(writer, reports_each_failed_allocation)
{
    ts_test_each_allocation(run_trial, &(trial){1, true});
}

TS_TEST(writer, a_box_is_the_start_of_its_span)
{
    const int64_t shape[] = {3, 4, 5};
    for (int64_t first = 0; first < 60; first++)
        for (int64_t count = 1; first + count <= 60; count++) {
            hsize_t start[3];
            hsize_t size[3];
            const int64_t elements = ts_h5_box(3, shape, (ts_span){first, count}, start, size);
            const hsize_t last = (start[0] + size[0] - 1) * 20 + (start[1] + size[1] - 1) * 5 + start[2] + size[2] - 1;
            CU_ASSERT((int64_t)(start[0] * 20 + start[1] * 5 + start[2]) == first && elements <= count);
            CU_ASSERT((int64_t)(size[0] * size[1] * size[2]) == elements && (int64_t)last == first + elements - 1);
        }
}
