/* What a NAME_avx512.c includes for its intrinsics. The unit tests compile such files a second time against an
 * emulation, so that processors without AVX-512 check them too. */
#pragma once

#ifdef TS_EMULATED_AVX512
#include "emulated_avx512.h"
#else
#include <immintrin.h>
#endif
