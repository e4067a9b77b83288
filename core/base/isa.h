/* The instruction sets that kernels are written for.
 *
 * NAME_avx2.c and NAME_avx512.c are compiled with their own flags, on x86-64 only (TS_X86 is defined there). Each
 * family of kernels has one table indexed by ts_isa, and takes the ts_isa as an argument so that tests run them all. */
#pragma once

#include "core/base/error.h"

typedef enum {
    TS_PORTABLE,
    TS_AVX2,   /* with FMA, F16C and BMI2 */
    TS_AVX512, /* F, BW, DQ and VL */
    TS_ISA_COUNT
} ts_isa;

/* The best that this processor runs. It runs every one before that too. */
ts_isa ts_isa_best(void);

/* To follow a call into ISA-L, whose assembly leaves the upper halves of the vector registers in use. Until they are
 * cleared, the thread's SSE2 code, which is all but the kernels, runs at as little as 40% of its speed. */
void ts_isa_clear_upper_halves(void);

const char *ts_isa_name(ts_isa isa);

/* The instruction set called `name`, or the best if `name` is NULL or empty. Refuses one that the processor lacks. */
ts_status ts_isa_choose(const char *name, ts_isa *isa, ts_error *error);
