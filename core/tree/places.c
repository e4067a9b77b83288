#include "core/tree/places.h"

#include "core/tree/places_loop.h"

ts_places_kernel *ts_places_for(ts_isa isa)
{
    static ts_places_kernel *const kernels[TS_ISA_COUNT] = {
        [TS_PORTABLE] = place_ids,
#ifdef TS_X86
        [TS_AVX2] = ts_places_avx2,
        [TS_AVX512] = ts_places_avx2,
#endif
    };
    return kernels[isa];
}
