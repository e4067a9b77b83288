#include "core/base/isa.h"

#include "core/base/c_locale.h"

#include <stdatomic.h>
#include <string.h>

#ifdef TS_X86
#include <cpuid.h>

/* Every extension that the AVX2 files are compiled with: a virtual machine may hide any one of them. Older compilers
 * cannot ask __builtin_cpu_supports for F16C. */
static bool has_avx2(void)
{
    unsigned eax, ebx, ecx = 0, edx;
    __get_cpuid(1, &eax, &ebx, &ecx, &edx);
    return (ecx & bit_F16C) && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
}
#endif

static ts_isa detect(void)
{
#ifdef TS_X86
    if (!has_avx2())
        return TS_PORTABLE;
#ifdef TS_EMULATED_AVX512
    return TS_AVX512;
#else
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                   __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")
               ? TS_AVX512
               : TS_AVX2;
#endif
#else
    return TS_PORTABLE;
#endif
}

/* CPUID traps to the hypervisor in a virtual machine, which takes longer than the checksum of a small block. */
ts_isa ts_isa_best(void)
{
    static _Atomic ts_isa best = TS_ISA_COUNT;
    if (best == TS_ISA_COUNT)
        best = detect();
    return best;
}

void ts_isa_clear_upper_halves(void)
{
#ifdef TS_X86
    if (__builtin_cpu_supports("avx"))
        __asm__ volatile("vzeroupper");
#endif
}

const char *ts_isa_name(ts_isa isa)
{
    static const char *const names[TS_ISA_COUNT] = {"portable", "avx2", "avx512"};
    return names[isa];
}

ts_status ts_isa_choose(const char *name, ts_isa *isa, ts_error *error)
{
    *isa = ts_isa_best();
    if (!name || !*name)
        return TS_OK;
    for (ts_isa named = TS_PORTABLE; named < TS_ISA_COUNT; named++) {
        if (!ts_equal_ignoring_case(name, ts_isa_name(named), (int64_t)strlen(name) + 1))
            continue;
        if (named > *isa)
            return ts_invalid(error, "this processor lacks %s; its best is %s", name, ts_isa_name(*isa));
        *isa = named;
        return TS_OK;
    }
    return ts_invalid(error, "'%s' is not one of portable, avx2 and avx512", name);
}
