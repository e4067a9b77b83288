#include "core/base/type.h"
#include "check.h"
#include "core/algo/random.h"
#include "core/base/half.h"

enum { COUNT = 301 };

static int64_t integer_at(const uint8_t *bytes, ts_type type, int64_t i)
{
    uint64_t value = 0;
    for (int byte = 0; byte < type.width; byte++)
        value |= (uint64_t)bytes[i * type.width + (type.swapped ? type.width - 1 - byte : byte)] << 8 * byte;
    const int unused = 64 - 8 * type.width;
    return type.kind == TS_SIGNED ? (int64_t)(value << unused) >> unused : (int64_t)value;
}

static ts_type integer_type(int code)
{
    const int width = 1 << code % 4;
    return (ts_type){code & 4 ? TS_SIGNED : TS_UNSIGNED, width, code & 8 && width > 1};
}

TS_TEST(type, integers_convert_in_place_between_any_two_types)
{
    ts_random random = ts_random_at(1, 0, 0);
    uint64_t source[COUNT];
    uint64_t converted[COUNT];
    for (int pair = 0; pair < 256; pair++) {
        const ts_type from = integer_type(pair / 16);
        const ts_type to = integer_type(pair % 16);
        for (int i = 0; i < COUNT; i++)
            converted[i] = source[i] = ts_random_bits(&random);
        ts_convert(converted, to, converted, from, COUNT);
        uint64_t differences = 0;
        for (int i = 0; i < COUNT; i++)
            differences |= (uint64_t)(integer_at((uint8_t *)converted, to, i) ^ integer_at((uint8_t *)source, from, i));
        CU_ASSERT_EQUAL(differences << (64 - 8 * to.width), 0);
    }
}

TS_TEST(type, a_type_widens_only_when_a_value_needs_it)
{
    CU_ASSERT(ts_type_equal(ts_type_holding(TS_UINT8, 255), TS_UINT8));
    CU_ASSERT(ts_type_equal(ts_type_holding(TS_UINT8, 256), TS_INT32));
    CU_ASSERT(ts_type_equal(ts_type_holding(TS_INT32, INT32_MAX), TS_INT32));
    CU_ASSERT(ts_type_equal(ts_type_holding(TS_INT32, (int64_t)INT32_MAX + 1), TS_INT64));
    CU_ASSERT(ts_type_equal(ts_type_working((ts_type){TS_UNSIGNED, 4, false}), TS_INT64));
}

TS_TEST(type, names_are_numpy_s)
{
    CU_ASSERT_STRING_EQUAL(ts_type_name((ts_type){TS_BOOL, 1, false}), "bool");
    CU_ASSERT_STRING_EQUAL(ts_type_name((ts_type){TS_UNSIGNED, 2, true}), "uint16");
    CU_ASSERT_STRING_EQUAL(ts_type_name((ts_type){TS_FLOAT, 2, false}), "float16");
    CU_ASSERT_STRING_EQUAL(ts_type_name((ts_type){TS_COMPLEX, 16, false}), "complex128");
    CU_ASSERT_STRING_EQUAL(ts_type_name((ts_type){TS_SIGNED, 3, false}), "opaque");
}

TS_TEST(half, every_finite_value_is_exact_and_halfway_points_round_to_even)
{
    int wrong = 0;
    for (uint16_t half = 0; half < 0x7c00; half++) {
        const float exact = half < 1024 ? ldexpf(half, -24) : ldexpf((float)(1024 + half % 1024), half / 1024 - 25);
        const float halfway = (exact + (half == 0x7bff ? 65536 : ts_half_to_float((uint16_t)(half + 1)))) / 2;
        wrong += ts_half_to_float(half) != exact || ts_half_from_float(-exact) != (half | 0x8000);
        wrong += ts_half_from_float(halfway) != half + half % 2;
        wrong += ts_half_from_float(nextafterf(halfway, 0)) != half;
        wrong += ts_half_from_float(nextafterf(halfway, INFINITY)) != half + 1;
    }
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT(isinf(ts_half_to_float(0x7c00)) && isnan(ts_half_to_float(ts_half_from_float(NAN))));
}
