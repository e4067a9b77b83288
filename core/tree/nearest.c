#include "core/tree/nearest.h"

static ts_nearest nearest_to(const ts_centres *centres, const int16_t *vector)
{
    int32_t best = INT32_MAX, second = INT32_MAX, which = 0;
    for (int32_t first = 0; first < centres->count; first += TS_CENTRE_BLOCK) {
        const int16_t *values = ts_centre_value(centres, first, 0);
        int32_t dots[TS_CENTRE_BLOCK] = {0};
        for (int64_t i = 0; i < centres->dim; i += 2)
            for (int64_t lane = 0; lane < TS_CENTRE_BLOCK; lane++, values += 2)
                dots[lane] += values[0] * vector[i] + values[1] * vector[i + 1];
        for (int32_t lane = 0; lane < TS_CENTRE_BLOCK; lane++) {
            const int32_t cost = centres->bias[first + lane] - dots[lane];
            second = (int32_t)ts_min(second, ts_max(best, cost));
            which = cost < best ? first + lane : which;
            best = (int32_t)ts_min(best, cost);
        }
    }
    return (ts_nearest){which, second - best};
}

static void nearest_portable(const ts_centres *centres, const int16_t *vectors, const int32_t *rows, int64_t count,
                             ts_nearest *nearest)
{
    for (int64_t i = 0; i < count; i++)
        nearest[i] = nearest_to(centres, vectors + rows[i] * centres->dim);
}

ts_nearest_kernel *ts_nearest_kernel_for(ts_isa isa)
{
    static ts_nearest_kernel *const kernels[TS_ISA_COUNT] = {
        [TS_PORTABLE] = nearest_portable,
#ifdef TS_X86
        [TS_AVX2] = ts_nearest_avx2,
        [TS_AVX512] = ts_nearest_avx512,
#endif
    };
    return kernels[isa];
}
