#include "core/embedding/pool.h"

#include "check.h"
#include "core/algo/random.h"

#include <inttypes.h>
#include <stdio.h>

enum { STORED = 23, ORIGINAL = 40, BAGS = 6, LONGEST = 75, MOST = BAGS * LONGEST, WIDEST = 520 };
enum { UNWEIGHTED, PER_INDEX, POSITIONAL, WEIGHTINGS };

typedef struct {
    ts_pooling pooling;
    ts_bags bags;
    ts_buffer table;
    int32_t mapping[ORIGINAL];
    int64_t offsets[BAGS + 1];
    int64_t wide[MOST];
    int32_t narrow[MOST];
    float weights[MOST], positional[LONGEST];
} problem;

static void fill_table(problem *p, ts_table_spec spec, ts_random *random)
{
    ts_error error;
    const int64_t row_bytes = ts_table_row_bytes(spec);
    TS_ASSERT_OK(ts_buffer_resize(&p->table, spec.rows, row_bytes, &error), error);
    for (int64_t row = 0; row < spec.rows; row++) {
        uint8_t *at = (uint8_t *)p->table.data + row * row_bytes;
        const int64_t codes = ts_table_is_fused(spec.bits) ? ts_table_value_bytes(spec) : 0;
        for (int64_t i = 0; i < codes; i++)
            at[i] = (uint8_t)ts_random_bits(random);
        const int width = spec.bits == 32 || spec.bits == 8 ? 4 : 2;
        for (int64_t i = codes; i < row_bytes; i += width) {
            const float value = ldexpf((float)ts_random_unit(random) - 0.5F, (int)ts_random_below(random, 20) - 16);
            const uint16_t half = ts_half_from_float(value);
            memcpy(at + i, width == 4 ? (const void *)&value : &half, (size_t)width);
        }
    }
    p->pooling.table = (ts_table){.spec = spec, .data = p->table.data};
}

/* `variant` counts through the weightings, index widths, mappings and modes. */
static void draw_problem(problem *p, ts_table_spec spec, int variant)
{
    ts_random random = ts_random_at((uint64_t)variant, (uint32_t)spec.bits, (uint64_t)spec.dim);
    const int weighting = variant % WEIGHTINGS;
    const int flags = variant / WEIGHTINGS;
    fill_table(p, spec, &random);
    p->pooling.mean = flags & 1;
    p->pooling.by_position = weighting == POSITIONAL;
    p->pooling.positional = p->positional;
    p->pooling.positions = LONGEST;
    p->pooling.table.mapped = flags & 2;
    p->pooling.table.mapping = p->mapping;
    p->pooling.table.original_rows = ORIGINAL;
    for (int i = 0; i < ORIGINAL; i++)
        p->mapping[i] = ts_random_below(&random, 3) ? (int32_t)ts_random_below(&random, STORED) : TS_PRUNED;
    for (int i = 0; i < MOST; i++) {
        p->wide[i] = p->narrow[i] = (int32_t)ts_random_below(&random, flags & 2 ? ORIGINAL : STORED);
        p->weights[i] = (float)ts_random_unit(&random) * 4 - 2;
    }
    for (int i = 0; i < LONGEST; i++)
        p->positional[i] = (float)ts_random_unit(&random);
    p->offsets[0] = 1000;
    for (int bag = 0; bag < BAGS; bag++)
        p->offsets[bag + 1] = p->offsets[bag] + ts_random_below(&random, ts_random_below(&random, 3) ? 3 : LONGEST + 1);
    const int64_t count = p->offsets[BAGS] - p->offsets[0];
    p->bags = (ts_bags){.offsets = {p->offsets, BAGS},
                        .indices = flags & 4 ? (ts_integers){p->wide, count, 8} : (ts_integers){p->narrow, count, 4},
                        .weights = weighting == UNWEIGHTED ? NULL : p->weights,
                        .first = 70};
}

static float add_value(const ts_table *table, int64_t row, int64_t column, float weight, float sum)
{
    const int bits = table->spec.bits;
    const uint8_t *at = table->data + row * ts_table_row_bytes(table->spec);
    if (bits == 32)
        return fmaf(weight, ((const float *)at)[column], sum);
    if (bits == 16)
        return fmaf(weight, ts_half_to_float(((const uint16_t *)at)[column]), sum);
    const int per_byte = 8 / bits;
    const int code = (at[column / per_byte] >> (column % per_byte * bits)) % (1 << bits);
    const ts_row_scale stored = ts_table_scale_at(at + (table->spec.dim + per_byte - 1) / per_byte, bits);
    return fmaf(weight * stored.scale, (float)code, sum + weight * stored.bias);
}

static float expected_at(const problem *p, int bag, int64_t column)
{
    const int64_t length = p->offsets[bag + 1] - p->offsets[bag];
    float sum = 0;
    for (int64_t place = 0; place < length; place++) {
        const int64_t i = p->offsets[bag] - p->offsets[0] + place;
        const int64_t row = p->pooling.table.mapped ? p->mapping[p->wide[i]] : p->wide[i];
        const float own = p->bags.weights ? p->weights[i] : 1;
        if (row != TS_PRUNED)
            sum = add_value(&p->pooling.table, row, column, p->pooling.by_position ? p->positional[place] : own, sum);
    }
    if (isnan(sum))
        return NAN;
    return p->pooling.mean && length > 0 ? sum * (1 / (float)length) : sum;
}

static ts_status pool_into(const problem *p, ts_buffer *out, ts_error *error)
{
    ts_pool_scratch scratch = {0};
    const bool failed = ts_buffer_resize(out, BAGS * p->pooling.table.spec.dim, sizeof(float), error) ||
                        ts_pool(&p->pooling, p->bags, memset(out->data, 0x55, (size_t)out->size), &scratch, error);
    ts_buffer_free(&scratch.offsets);
    ts_buffer_free(&scratch.rows);
    ts_buffer_free(&scratch.weights);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status try_pooling(void *context, ts_error *error)
{
    ts_buffer out = {0};
    const ts_status status = pool_into(context, &out, error);
    ts_buffer_free(&out);
    return status;
}

static void check_on_every_isa(problem *p)
{
    ts_error error;
    const int64_t dim = p->pooling.table.spec.dim;
    float expected[BAGS * WIDEST];
    for (int64_t i = 0; i < BAGS * dim; i++)
        expected[i] = expected_at(p, (int)(i / dim), i % dim);
    ts_buffer out = {0};
    for (p->pooling.isa = TS_PORTABLE; p->pooling.isa <= ts_isa_best(); p->pooling.isa++) {
        TS_ASSERT_OK(pool_into(p, &out, &error), error);
        CU_ASSERT_FATAL(memcmp(out.data, expected, (size_t)out.size) == 0);
    }
    ts_buffer_free(&out);
}

TS_TEST(pool, agrees_with_the_oracle_at_every_dimension)
{
    problem p = {0};
    for (int bits = 32; bits >= 2; bits /= 2) {
        for (int dim = 1; dim <= 300; dim++) {
            for (int weighting = UNWEIGHTED; weighting <= PER_INDEX; weighting++) {
                draw_problem(&p, (ts_table_spec){bits, STORED, dim}, dim * WEIGHTINGS + weighting);
                check_on_every_isa(&p);
            }
        }
    }
    ts_buffer_free(&p.table);
}

TS_TEST(pool, agrees_with_the_oracle_under_every_option)
{
    problem p = {0};
    for (int bits = 32; bits >= 2; bits /= 2) {
        for (int variant = 0; variant < 2 * 8 * WEIGHTINGS; variant++) {
            draw_problem(&p, (ts_table_spec){bits, STORED, variant < 8 * WEIGHTINGS ? 20 : WIDEST}, variant);
            check_on_every_isa(&p);
        }
    }
    ts_buffer_free(&p.table);
}

TS_TEST(pool, agrees_with_the_oracle_on_a_table_beyond_the_cache)
{
    const int dims[] = {8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 300};
    ts_error error;
    problem p = {0};
    for (int bits = 32; bits >= 2; bits /= 2) {
        for (int i = 0; i < 11 * 2; i++) {
            draw_problem(&p, (ts_table_spec){bits, STORED, dims[i / 2]}, i % 2 ? PER_INDEX : UNWEIGHTED);
            ts_table *table = &p.pooling.table;
            table->spec.rows = 9 * TS_MIB / ts_table_row_bytes(table->spec); /* the bags use only the first few */
            TS_ASSERT_OK(ts_buffer_resize(&p.table, table->spec.rows, ts_table_row_bytes(table->spec), &error), error);
            table->data = p.table.data;
            check_on_every_isa(&p);
        }
    }
    ts_buffer_free(&p.table);
}

TS_TEST(pool, every_nan_comes_out_the_same)
{
    const float odd[] = {NAN, -NAN, INFINITY, -INFINITY, -0.0F, 1e-45F, 3e38F};
    problem p = {0};
    for (int variant = 0; variant < 8 * WEIGHTINGS; variant++) {
        draw_problem(&p, (ts_table_spec){32, STORED, 37 - variant % 2 * 5}, variant);
        for (int i = 0; i < STORED * p.pooling.table.spec.dim; i += 5)
            ((float *)p.table.data)[i] = odd[i % 7];
        check_on_every_isa(&p);
    }
    ts_buffer_free(&p.table);
}

static void fix_offsets(problem *p)
{
    memcpy(p->offsets, (int64_t[BAGS + 1]){1000, 1003, 1003, 1003, 1040, 1041, 1041}, sizeof p->offsets);
    p->bags.indices.count = 41;
}

static void fix_bags(problem *p, int variant)
{
    draw_problem(p, (ts_table_spec){32, STORED, 4}, variant);
    fix_offsets(p);
}

TS_TEST(pool, names_the_bag_of_an_index_outside_the_table)
{
    problem p = {0};
    ts_error error;
    for (int wide = 0; wide <= 1; wide++) {
        fix_bags(&p, wide * 4 * WEIGHTINGS);
        p.wide[40] = p.narrow[40] = STORED;
        TS_ASSERT_FAILS(try_pooling(&p, &error), error,
                        "bag 74 has index 23 at entry 1040, but the table's rows are 0..22");
        p.wide[3] = p.narrow[3] = INT32_MIN;
        TS_ASSERT_FAILS(try_pooling(&p, &error), error, "bag 73 has index -2147483648 at entry 1003");
        p.pooling.table.spec.rows = 0;
        TS_ASSERT_FAILS(try_pooling(&p, &error), error, "at entry 1000, but the table has no rows");
    }
    fix_bags(&p, 6 * WEIGHTINGS);
    p.wide[0] = (int64_t)1 << 32;
    TS_ASSERT_FAILS(try_pooling(&p, &error), error, "index 4294967296 at entry 1000, but the table's rows are 0..39");
    ts_buffer_free(&p.table);
}

/* In a group of rows, after the last group, and where it is prefetched before it is met. */
static void check_refusals(problem *p)
{
    const int64_t last = (p->pooling.table.mapped ? ORIGINAL : STORED) - 1;
    const int64_t outside[] = {last + 1, -1, INT32_MAX, INT32_MIN, (int64_t)1 << 31, (int64_t)1 << 32, INT64_MIN};
    const int places[] = {0, 6, 39, 40};
    for (int i = 0; i < (p->bags.indices.width == 8 ? 7 : 4) * 4; i++) {
        const int place = places[i % 4];
        const int32_t before = p->narrow[place];
        p->wide[place] = outside[i / 4];
        p->narrow[place] = (int32_t)outside[i / 4];
        char expected[64];
        snprintf(expected, sizeof expected, "index %" PRId64 " at entry %d,", outside[i / 4], 1000 + place);
        ts_error error;
        for (p->pooling.isa = TS_PORTABLE; p->pooling.isa <= ts_isa_best(); p->pooling.isa++)
            TS_ASSERT_FAILS(try_pooling(p, &error), error, expected);
        p->wide[place] = p->narrow[place] = before;
    }
}

TS_TEST(pool, every_loop_refuses_an_index_outside_the_table)
{
    const int dims[] = {8, 32, 40, 64, 256, 512};
    problem p = {0};
    for (int bits = 32; bits >= 2; bits /= 2) {
        for (int i = 0; i < 6 * 4; i++) {
            draw_problem(&p, (ts_table_spec){bits, STORED, dims[i / 4]}, i % 4 * 2 * WEIGHTINGS + i / 4 % 2);
            fix_offsets(&p);
            check_refusals(&p);
        }
    }
    ts_buffer_free(&p.table);
}

TS_TEST(pool, refuses_a_bag_longer_than_the_positional_weights)
{
    problem p = {0};
    ts_error error;
    fix_bags(&p, POSITIONAL);
    p.pooling.positions = 37;
    TS_ASSERT_OK(try_pooling(&p, &error), error);
    p.pooling.positions = 36;
    TS_ASSERT_FAILS(try_pooling(&p, &error), error, "bag 73 has 37 indices, but there are only 36 positional weights");
    ts_buffer_free(&p.table);
}

TS_TEST(pool, reports_each_failed_allocation)
{
    problem p = {0};
    fix_bags(&p, 6 * WEIGHTINGS + POSITIONAL);
    ts_test_each_allocation(try_pooling, &p);
    ts_buffer_free(&p.table);
}
