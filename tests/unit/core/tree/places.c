#include "core/tree/places.h"

#include "check.h"
#include "core/algo/random.h"

enum { LAYERS = 5, PERIOD = TS_PLACED_ROWS * LAYERS, MOST = 37 * LAYERS, SCATTERED = 3 };

static const uint32_t first_ids[LAYERS] = {1, 3, 100, 0, INT32_MAX - 9}, sizes[LAYERS] = {2, 1, 50, 1000, 9};

static void check_ids(ts_places_kernel *kernel, const int64_t *ids, int64_t count, int width)
{
    uint32_t first[PERIOD], last[PERIOD];
    for (int i = 0; i < PERIOD; i++) {
        first[i] = first_ids[i % LAYERS];
        last[i] = i % LAYERS == SCATTERED ? TS_NOT_CONSECUTIVE : sizes[i % LAYERS] - 1;
    }
    int64_t stored[MOST], wide[MOST];
    int32_t places[MOST];
    ts_convert(stored, ts_type_signed(width), ids, TS_INT64, count);
    const bool valid = kernel((ts_id_ranges){first, last, PERIOD}, (ts_integers){stored, count, width}, wide, places);
    bool in_range = true, same = true;
    for (int64_t i = 0; i < count; i++) {
        const int64_t id = ts_integers_at((ts_integers){stored, count, width}, i), place = id - first_ids[i % LAYERS];
        const bool fits = i % LAYERS == SCATTERED || id == 0 || (place >= 0 && place < sizes[i % LAYERS]);
        in_range &= fits;
        same &= wide[i] == id && (!fits || i % LAYERS == SCATTERED || places[i] == (id == 0 ? -1 : place));
    }
    CU_ASSERT(same && valid == in_range);
}

TS_TEST(places, agree_with_plain_subtraction_on_every_instruction_set)
{
    static const int64_t errors[] = {0, -1, 1, 50, -((int64_t)1 << 31), (int64_t)1 << 32};
    for (uint32_t seed = 0; seed < 300; seed++) {
        ts_random random = ts_random_at(3, seed, 0);
        const int64_t count = (1 + ts_random_below(&random, MOST / LAYERS)) * LAYERS;
        int64_t ids[MOST];
        for (int64_t i = 0; i < count; i++)
            ids[i] =
                ts_random_below(&random, 9) ? first_ids[i % LAYERS] + ts_random_below(&random, sizes[i % LAYERS]) : 0;
        ids[ts_random_below(&random, count)] += errors[seed % TS_COUNT(errors)];
        for (ts_isa isa = TS_PORTABLE; isa <= ts_isa_best(); isa++)
            for (int width = 4; width <= 8; width += 4)
                check_ids(ts_places_for(isa), ids, count, width);
    }
}
