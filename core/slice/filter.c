#include "core/slice/filter.h"

#include "core/slice/filter_kernels.h"

static bool mark_4(const ts_range_test *range, const void *coordinates, int64_t words, uint64_t *marks)
{
    return ts_range_is_strided(range) ? ts_mark_generic_4(range, coordinates, words, marks, true)
                                      : ts_mark_generic_4(range, coordinates, words, marks, false);
}

static bool mark_8(const ts_range_test *range, const void *coordinates, int64_t words, uint64_t *marks)
{
    return ts_range_is_strided(range) ? ts_mark_generic_8(range, coordinates, words, marks, true)
                                      : ts_mark_generic_8(range, coordinates, words, marks, false);
}

/* Touches nothing but the marked elements, so it also serves a last word that is not full. */
TS_SPECIALISED void pack_marked(char *to, const char *from, const uint64_t *marks, int64_t words, uint64_t shift,
                                int64_t width)
{
    for (int64_t word = 0; word < words; word++, from += 64 * width) {
        for (uint64_t left = marks[word]; left != 0; left &= left - 1, to += width) {
            const char *element = from + __builtin_ctzll(left) * width;
            if (width == 4)
                *(uint32_t *)to = *(const uint32_t *)element - (uint32_t)shift;
            else if (width == 8)
                *(uint64_t *)to = *(const uint64_t *)element - shift;
            else
                memmove(to, element, (size_t)width);
        }
    }
}

#define DEFINE_PACK(width)                                                                                             \
    static void pack_##width(void *to, const void *from, const uint64_t *marks, int64_t words, uint64_t shift)         \
    {                                                                                                                  \
        pack_marked(to, from, marks, words, shift, width);                                                             \
    }

DEFINE_PACK(1)
DEFINE_PACK(2)
DEFINE_PACK(4)
DEFINE_PACK(8)

static const ts_filter_kernels portable = {
    mark_4, mark_8, {pack_1, pack_2, pack_4, pack_8}, ts_count_generic, ts_offsets_generic};

static const ts_filter_kernels *const kernels[TS_ISA_COUNT] = {
    [TS_PORTABLE] = &portable,
#ifdef TS_X86
    [TS_AVX2] = &ts_filter_avx2,
    [TS_AVX512] = &ts_filter_avx512,
#endif
};

/* There is always a last word that is not full, so that an offset may equal the count. */
ts_status ts_filter_start(ts_filter *filter, ts_isa isa, int64_t count, ts_buffer *scratch, ts_error *error)
{
    const int64_t full = count / 64;
    scratch->size = 0;
    if (ts_buffer_resize(scratch, 2 * (full + 1), sizeof(uint64_t), error))
        return TS_FAILED;
    *filter = (ts_filter){isa, count, count, scratch->data, (int64_t *)scratch->data + full + 1};
    memset(filter->marks, 0xff, (size_t)full * sizeof(uint64_t));
    filter->marks[full] = ((uint64_t)1 << count % 64) - 1;
    return TS_OK;
}

/* The part of a range that coordinates of a width can reach. A list is tested as its whole axis. */
static ts_range_test range_test(const ts_axis *axis, int width)
{
    const int64_t last = ts_min(axis->length - 1, width == 4 ? INT32_MAX : INT64_MAX);
    if (axis->listed)
        return (ts_range_test){.count = (uint64_t)(last + 1), .inverse = 1, .last = (uint64_t)last};
    const int64_t count = axis->first > last ? 0 : ts_min(axis->count, (last - axis->first) / axis->step + 1);
    const uint64_t step = count > 1 ? (uint64_t)axis->step : 1;
    const int rotation = __builtin_ctzll(step);
    uint64_t inverse = step >> rotation;
    for (int bits = 3; bits < 64; bits *= 2) /* Newton's method doubles the bits that are right */
        inverse *= 2 - (step >> rotation) * inverse;
    return (ts_range_test){(uint64_t)axis->first, (uint64_t)count, inverse, rotation, (uint64_t)last};
}

static bool mark_range(ts_filter *filter, const ts_range_test *range, const char *coordinates, int width)
{
    ts_mark_kernel *mark = width == 4 ? kernels[filter->isa]->mark_4 : kernels[filter->isa]->mark_8;
    const int64_t full = filter->count / 64;
    if (!mark(range, coordinates, full, filter->marks))
        return false;
    if (filter->count % 64 == 0)
        return true;
    union {
        uint32_t narrow[64];
        uint64_t wide[64];
    } padded = {.wide = {0}};
    memcpy(&padded, coordinates + full * 64 * width, (size_t)(filter->count % 64 * width));
    return mark(range, &padded, 1, filter->marks + full);
}

/* A direct table is read without a branch: a coordinate outside it looks at slot 0, whose answer is masked. */
TS_SPECIALISED bool is_listed(const ts_id_map *places, int64_t coordinate, bool direct)
{
    if (!direct)
        return ts_id_map_find(places, coordinate) >= 0;
    const uint64_t slot = (uint64_t)(coordinate - places->plan.lowest);
    const uint64_t inside = slot < (uint64_t)places->plan.slots;
    return inside & (places->slots[slot & -inside] >= 0);
}

TS_SPECIALISED void mark_listed(ts_filter *filter, ts_id_map places, ts_integers coordinates, bool direct)
{
    for (int64_t first = 0; first < coordinates.count; first += 64) {
        uint8_t flags[64] = {0};
        const int64_t count = ts_min(64, coordinates.count - first);
        for (int64_t i = 0; i < count; i++)
            flags[i] = is_listed(&places, ts_integers_at(coordinates, first + i), direct);
        filter->marks[first / 64] &= ts_pack_bits(flags);
    }
}

int64_t ts_filter_mark(ts_filter *filter, const ts_axis *axis, const void *coordinates, int width)
{
    const ts_integers all = {coordinates, filter->count, width};
    const ts_range_test range = range_test(axis, width);
    if (!mark_range(filter, &range, coordinates, width)) {
        int64_t entry = 0;
        while ((uint64_t)ts_integers_at(all, entry) < (uint64_t)axis->length)
            entry++;
        return entry;
    }
    if (!axis->listed)
        return -1;
    if (axis->places.plan.form != TS_ID_MAP_DIRECT)
        mark_listed(filter, axis->places, all, false);
    else if (width == 4)
        mark_listed(filter, axis->places, (ts_integers){coordinates, filter->count, 4}, true);
    else
        mark_listed(filter, axis->places, (ts_integers){coordinates, filter->count, 8}, true);
    return -1;
}

void ts_filter_count(ts_filter *filter)
{
    filter->kept = kernels[filter->isa]->count(filter->marks, filter->count / 64 + 1, filter->before);
}

static void pack_shifted(const ts_filter *filter, char *to, const char *from, int64_t width, uint64_t shift)
{
    const int64_t full = filter->count / 64;
    if (filter->kept == 0 || width == 0 || (filter->kept == filter->count && shift == 0 && to == from))
        return;
    if (width > 8 || (width & (width - 1)) != 0) {
        pack_marked(to, from, filter->marks, full + 1, 0, width);
        return;
    }
    const int size = __builtin_ctzll((uint64_t)width);
    /* Where few are kept, most cache lines hold none, and the portable kernel does not load those. */
    kernels[filter->kept < filter->count / 32 ? TS_PORTABLE : filter->isa]->pack[size](to, from, filter->marks, full,
                                                                                       shift);
    portable.pack[size](to + filter->before[full] * width, from + full * 64 * width, filter->marks + full, 1, shift);
}

void ts_filter_pack(const ts_filter *filter, void *to, const void *from, int64_t width)
{
    pack_shifted(filter, to, from, width, 0);
}

/* Packing has taken off a range's first index, which leaves multiples of its step. */
TS_SPECIALISED void renumber(const ts_axis *axis, void *kept, int64_t count, int width)
{
    const ts_range_test range = range_test(axis, width);
    const ts_id_map places = axis->places;
    const ts_integers old = {kept, count, width};
    if (axis->listed)
        for (int64_t i = 0; i < count; i++)
            ts_integers_set(kept, width, i, ts_id_map_find(&places, ts_integers_at(old, i)));
    else if (width == 4 && ts_range_is_strided(&range))
        for (int64_t i = 0; i < count; i++)
            ((uint32_t *)kept)[i] = (((uint32_t *)kept)[i] >> range.rotation) * (uint32_t)range.inverse;
    else if (ts_range_is_strided(&range))
        for (int64_t i = 0; i < count; i++)
            ((uint64_t *)kept)[i] = (((uint64_t *)kept)[i] >> range.rotation) * range.inverse;
}

void ts_filter_pack_places(const ts_filter *filter, const ts_axis *axis, void *to, const void *from, int width)
{
    pack_shifted(filter, to, from, width, axis->listed ? 0 : (uint64_t)axis->first);
    if (width == 4)
        renumber(axis, to, filter->kept, 4);
    else
        renumber(axis, to, filter->kept, 8);
}

void ts_filter_offsets(const ts_filter *filter, int64_t *offsets, int64_t count)
{
    if (filter->kept < filter->count)
        kernels[filter->isa]->offsets(filter->marks, filter->before, offsets, count);
}
