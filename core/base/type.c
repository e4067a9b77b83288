#include "core/base/type.h"

#include "core/base/half.h"

#include <string.h>

static const struct {
    const char *name;
    ts_kind kind;
    int width;
} names[] = {
    {"int8", TS_SIGNED, 1},       {"int16", TS_SIGNED, 2},        {"int32", TS_SIGNED, 4},
    {"int64", TS_SIGNED, 8},      {"uint8", TS_UNSIGNED, 1},      {"uint16", TS_UNSIGNED, 2},
    {"uint32", TS_UNSIGNED, 4},   {"uint64", TS_UNSIGNED, 8},     {"float16", TS_FLOAT, 2},
    {"float32", TS_FLOAT, 4},     {"float64", TS_FLOAT, 8},       {"bool", TS_BOOL, 1},
    {"complex64", TS_COMPLEX, 8}, {"complex128", TS_COMPLEX, 16},
};

bool ts_type_equal(ts_type a, ts_type b)
{
    return a.kind == b.kind && a.width == b.width && a.swapped == b.swapped;
}

bool ts_type_is_integer(ts_type type)
{
    return type.kind == TS_SIGNED || type.kind == TS_UNSIGNED;
}

const char *ts_type_name(ts_type type)
{
    for (int i = 0; i < TS_COUNT(names); i++)
        if (names[i].kind == type.kind && names[i].width == type.width)
            return names[i].name;
    return "opaque";
}

ts_type ts_type_holding(ts_type type, int64_t largest)
{
    const int bits = 8 * type.width - (type.kind == TS_SIGNED);
    if (bits >= 63 || largest < (int64_t)1 << bits)
        return type;
    return largest <= INT32_MAX ? TS_INT32 : TS_INT64;
}

ts_type ts_type_working(ts_type type)
{
    return type.width < 4 || (type.width == 4 && type.kind == TS_SIGNED) ? TS_INT32 : TS_INT64;
}

/* Conversion goes through a block of the widest type that stays in the first-level cache: one short loop for each
 * source type and one for each target, where direct conversion would need one for each pair. */
enum { BLOCK = 512 };

typedef union {
    int8_t i8[BLOCK];
    uint8_t u8[BLOCK];
    int16_t i16[BLOCK];
    uint16_t u16[BLOCK];
    int32_t i32[BLOCK];
    uint32_t u32[BLOCK];
    int64_t i64[BLOCK];
    uint64_t u64[BLOCK];
    float f32[BLOCK];
    double f64[BLOCK];
} block;

#define EACH(statement)                                                                                                \
    for (int64_t i = 0; i < count; i++)                                                                                \
    statement

static void swap_bytes(block *values, int width, int64_t count)
{
    if (width == 2)
        EACH(values->u16[i] = __builtin_bswap16(values->u16[i]));
    else if (width == 4)
        EACH(values->u32[i] = __builtin_bswap32(values->u32[i]));
    else if (width == 8)
        EACH(values->u64[i] = __builtin_bswap64(values->u64[i]));
}

/* Integers become int64 and floats become float64. */
static void widen(block *restrict wide, const block *restrict from, ts_type type, int64_t count)
{
    const bool is_signed = type.kind == TS_SIGNED;
    if (type.width == 8)
        EACH(wide->u64[i] = from->u64[i]);
    else if (type.kind == TS_FLOAT)
        EACH(wide->f64[i] = type.width == 4 ? from->f32[i] : ts_half_to_float(from->u16[i]));
    else if (type.width == 4)
        EACH(wide->i64[i] = is_signed ? (int64_t)from->i32[i] : (int64_t)from->u32[i]);
    else if (type.width == 2)
        EACH(wide->i64[i] = is_signed ? from->i16[i] : from->u16[i]);
    else
        EACH(wide->i64[i] = is_signed ? from->i8[i] : from->u8[i]);
}

static void narrow(block *restrict to, ts_type type, const block *restrict wide, ts_kind from, int64_t count)
{
    if (type.kind == TS_FLOAT && type.width == 4)
        EACH(to->f32[i] = from == TS_FLOAT ? (float)wide->f64[i] : (float)wide->i64[i]);
    else if (type.kind == TS_FLOAT)
        EACH(to->f64[i] = from == TS_FLOAT ? wide->f64[i] : (double)wide->i64[i]);
    else if (type.width == 8)
        EACH(to->u64[i] = wide->u64[i]);
    else if (type.width == 4)
        EACH(to->u32[i] = (uint32_t)wide->u64[i]);
    else if (type.width == 2)
        EACH(to->u16[i] = (uint16_t)wide->u64[i]);
    else
        EACH(to->u8[i] = (uint8_t)wide->u64[i]);
}

/* The usual conversion, int32 to int64, in one pass. */
static void widen_into(char *restrict to, const block *restrict from, int64_t count)
{
    EACH(memcpy(to + i * 8, &(int64_t){from->i32[i]}, 8));
}

void ts_convert(void *to, ts_type to_type, const void *from, ts_type from_type, int64_t count)
{
    if (ts_type_equal(to_type, from_type)) {
        if (to != from && count > 0)
            memcpy(to, from, (size_t)(count * to_type.width));
        return;
    }
    const int64_t blocks = ts_divide_up(count, BLOCK);
    for (int64_t b = 0; b < blocks; b++) {
        /* Widening in place starts from the end, so that it overwrites only what it has read. */
        const int64_t first = (to_type.width > from_type.width ? blocks - 1 - b : b) * BLOCK;
        const int64_t length = ts_min(BLOCK, count - first);
        block stored;
        block wide;
        memcpy(&stored, (const char *)from + first * from_type.width, (size_t)(length * from_type.width));
        if (ts_type_equal(from_type, TS_INT32) && ts_type_equal(to_type, TS_INT64)) {
            widen_into((char *)to + first * to_type.width, &stored, length);
            continue;
        }
        if (from_type.swapped)
            swap_bytes(&stored, from_type.width, length);
        widen(&wide, &stored, from_type, length);
        narrow(&stored, to_type, &wide, from_type.kind, length);
        if (to_type.swapped)
            swap_bytes(&stored, to_type.width, length);
        memcpy((char *)to + first * to_type.width, &stored, (size_t)(length * to_type.width));
    }
}

ts_status ts_convert_buffer(ts_buffer *buffer, ts_type to_type, ts_type from_type, ts_error *error)
{
    if (ts_type_equal(to_type, from_type))
        return TS_OK;
    const int64_t count = buffer->size / from_type.width;
    if (ts_buffer_resize(buffer, count, to_type.width, error))
        return TS_FAILED;
    ts_convert(buffer->data, to_type, buffer->data, from_type, count);
    return TS_OK;
}
