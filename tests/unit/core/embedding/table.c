#include "core/embedding/table.h"
#include "core/embedding/mapping.h"
#include "core/embedding/quantize.h"

#include "check.h"
#include "core/generate/table.h"

#include <math.h>

enum { MOST = 600 };

/* Quantises one row with FBGEMM's arithmetic, a value at a time. */
static void quantize_plainly(const float *row, int dim, int bits, uint8_t *to)
{
    float low = row[0];
    float high = row[0];
    for (int i = 0; i < dim; i++) {
        low = fminf(low, row[i]);
        high = fmaxf(high, row[i]);
    }
    const int top = (1 << bits) - 1;
    float inverse = 255 / (high - low + 1e-8F);
    memset(to, 0, (size_t)dim);
    if (bits == 8) {
        memcpy(to + dim, (float[]){(high - low) / 255, low}, 8);
    } else {
        const uint16_t bias = ts_half_from_float(low);
        low = ts_half_to_float(bias);
        uint16_t scale = ts_half_from_float((high - low) / (float)top);
        if (ts_half_to_float(scale) == 0)
            scale = ts_half_from_float(1);
        inverse = 1 / ts_half_to_float(scale);
        memcpy(to + dim * bits / 8, (uint16_t[]){scale, bias}, 4);
    }
    for (int i = 0; i < dim; i++)
        to[i * bits / 8] |= (uint8_t)(ts_max(0, ts_min(top, lrintf((row[i] - low) * inverse))) << (i * bits % 8));
}

TS_TEST(table, quantising_agrees_with_the_oracle)
{
    const float spreads[] = {1, 0, 1e-9F, 1e-5F, 1e-3F, 30000};
    const float centres[] = {0.25F, -1000.3F, 1e-6F};
    ts_error error;
    for (int bits = 8; bits >= 2; bits /= 2) {
        for (int dim = 8 / bits, round = 0; dim <= MOST; dim += 8 / bits, round++) {
            float row[MOST];
            ts_random_table((uint64_t)bits, (ts_span){dim, 1}, dim, row);
            for (int i = 0; i < dim; i++)
                row[i] = row[i] * spreads[round % 6] + centres[round / 6 % 3];
            uint8_t fused[MOST + 8];
            uint8_t expected[MOST + 8];
            const ts_table_spec spec = {bits, 1, dim};
            quantize_plainly(row, dim, bits, expected);
            for (ts_isa isa = TS_PORTABLE; isa <= ts_isa_best(); isa++) {
                memset(fused, 0x55, sizeof fused);
                TS_ASSERT_OK(ts_quantize(isa, spec, row, 0, fused, &error), error);
                CU_ASSERT_FATAL(memcmp(fused, expected, (size_t)ts_table_row_bytes(spec)) == 0);
            }
        }
    }
}

TS_TEST(table, ties_go_to_the_even_code)
{
    ts_error error;
    uint8_t fused[6];
    const float row[] = {0, 0.5F, 1.5F, 2.5F, 3, 3, 0, 1};
    TS_ASSERT_OK(ts_quantize(ts_isa_best(), (ts_table_spec){2, 1, 8}, row, 0, fused, &error), error);
    CU_ASSERT(memcmp(fused, (uint8_t[]){0xa0, 0x4f, 0x00, 0x3c, 0, 0}, sizeof fused) == 0);
}

TS_TEST(table, refuses_what_cannot_be_quantised)
{
    ts_error error;
    uint8_t fused[2 * 10];
    const ts_table_spec bytes = {8, 2, 2};
    const ts_table_spec nibbles = {4, 2, 2};
    TS_ASSERT_FAILS(ts_quantize(ts_isa_best(), bytes, (float[]){1, 2, 3, NAN}, 10, fused, &error), error,
                    "row 11 has NaN in column 1");
    TS_ASSERT_FAILS(ts_quantize(ts_isa_best(), nibbles, (float[]){-INFINITY, 2, 3, 4}, 0, fused, &error), error,
                    "row 0 has infinity in column 0");
    TS_ASSERT_FAILS(ts_quantize(ts_isa_best(), bytes, (float[]){1, 2, -3e38F, 3e38F}, 0, fused, &error), error,
                    "float32 scale");
    TS_ASSERT_FAILS(ts_quantize(ts_isa_best(), nibbles, (float[]){1, 2, -70000, 0}, 0, fused, &error), error,
                    "row 1 runs from -70000 to 0");
    TS_ASSERT_FAILS(ts_quantize_check((ts_table_spec){2, 1, 6}, &error), error, "must be a multiple of 4");
    TS_ASSERT_OK(ts_quantize_check((ts_table_spec){4, 1, 6}, &error), error);
}

TS_TEST(table, a_mapping_stays_within_the_stored_rows)
{
    ts_error error;
    int32_t mapping[3];
    TS_ASSERT_OK(ts_mapping_narrow((int64_t[]){4, -1, 0}, 3, 0, 5, mapping, &error), error);
    CU_ASSERT(mapping[0] == 4 && mapping[1] == TS_PRUNED && mapping[2] == 0);
    TS_ASSERT_FAILS(ts_mapping_narrow((int64_t[]){0, 5}, 2, 7, 5, mapping, &error), error, "row 8 is mapped to 5");
    TS_ASSERT_FAILS(ts_mapping_narrow((int64_t[]){-2}, 1, 0, 5, mapping, &error), error, "row 0 is mapped to -2");
}

TS_TEST(table, a_mapping_inverts_if_it_numbers_the_kept_rows)
{
    ts_error error;
    ts_buffer originals = {0};
    TS_ASSERT_OK(ts_mapping_invert((int32_t[]){2, -1, 0, 1, -1}, 5, &originals, &error), error);
    CU_ASSERT(originals.size == 12 && memcmp(originals.data, (int32_t[]){2, 3, 0}, 12) == 0);
    TS_ASSERT_FAILS(ts_mapping_invert((int32_t[]){0, -1, 2}, 3, &originals, &error), error, "must be numbered 0..1");
    TS_ASSERT_FAILS(ts_mapping_invert((int32_t[]){1, -1, 1}, 3, &originals, &error), error,
                    "rows 0 and 2 are both mapped to 1");
    ts_buffer_free(&originals);
}

TS_TEST(table, generated_rows_do_not_depend_on_the_cut)
{
    enum { DIM = 3, CUT = 77 };
    float whole[MOST * DIM];
    float parts[MOST * DIM];
    ts_random_table(5, (ts_span){0, MOST}, DIM, whole);
    ts_random_table(5, (ts_span){0, CUT}, DIM, parts);
    ts_random_table(5, (ts_span){CUT, MOST - CUT}, DIM, &parts[(int64_t)CUT * DIM]);
    for (int i = 0; i < MOST * DIM; i++)
        CU_ASSERT_FATAL(whole[i] == parts[i] && whole[i] >= -1 && whole[i] < 1);

    int32_t mapping[MOST];
    int32_t tail[MOST - CUT];
    const int64_t kept = ts_random_mapping(5, 0.7, (ts_span){0, MOST}, 0, mapping);
    const int64_t before = ts_random_mapping(5, 0.7, (ts_span){0, CUT}, 0, NULL);
    CU_ASSERT_EQUAL(ts_random_mapping(5, 0.7, (ts_span){CUT, MOST - CUT}, before, tail), kept);
    CU_ASSERT(memcmp(mapping + CUT, tail, sizeof tail) == 0);
    CU_ASSERT(kept > 140 && kept < 220);
}
