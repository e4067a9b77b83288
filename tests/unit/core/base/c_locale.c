#include "core/base/c_locale.h"

#include "check.h"

#include <ctype.h>
#include <locale.h>

TS_TEST(c_locale, only_ascii_letters_match_in_either_case)
{
    for (int a = 0; a < 256; a++)
        for (int b = 0; b < 256; b++)
            CU_ASSERT_FATAL(ts_equal_ignoring_case(&(char){(char)a}, &(char){(char)b}, 1) ==
                            (tolower(a) == tolower(b)));
}

TS_TEST(c_locale, the_callers_locale_is_restored)
{
    const locale_t own = newlocale(LC_ALL_MASK, "C.UTF-8", (locale_t)0), previous = uselocale(own);
    CU_ASSERT_STRING_EQUAL(ts_format_float(-1.23456e-300).text, "-1.23456e-300");
    CU_ASSERT_FATAL(uselocale(previous) == own);
    freelocale(own);
}
