#include "core/text/csv.h"

#include "check.h"
#include "core/algo/random.h"

#include <stdio.h>
#include <stdlib.h>

enum { CAPACITY = 4096 };

/* Writes the records of a text as "[a|b]", each followed by the lines that it spans. */
static void describe(const char *text, int64_t size, ts_dialect separator, char *to)
{
    ts_record record;
    for (const char *at = text; at < text + size;) {
        at = ts_record_split(&record, at, text + size, separator);
        for (int i = 0; i < record.count; i++) {
            *to++ = i == 0 ? '[' : '|';
            to += ts_field_copy(record.field[i], to);
        }
        to += sprintf(to, "]%d", record.lines);
    }
    *to = '\0';
}

static bool splits(const char *text, ts_dialect separator, const char *expected)
{
    char padded[CAPACITY] = {0};
    char found[CAPACITY];
    describe(padded, snprintf(padded, sizeof padded, "%s", text), separator, found);
    return strcmp(found, expected) == 0;
}

TS_TEST(csv, records_are_split_as_spreadsheets_write_them)
{
    const ts_dialect comma = {',', false, TS_AUTO};
    CU_ASSERT(splits("a,,a field of many words,\r\n\rb\n", comma, "[a||a field of many words|]1[]1[b]1"));
    CU_ASSERT(splits(" a\t, \"b,\"\"c\"\"\r\nd\" ,\"\"\n", comma, "[a|b,\"c\"\r\nd|]2"));
    CU_ASSERT(splits("5\" disk,\"open,x\ny,\"z\"\n", comma, "[5\" disk|\"open|x]1[y|z]1"));
    CU_ASSERT(splits("1::Alien: 3::::x:\n", (ts_dialect){':', true, TS_AUTO}, "[1|Alien: 3||x:]1"));
    CU_ASSERT(splits("\ta b\t\tc\n", (ts_dialect){'\t', false, TS_AUTO}, "[|a b||c]1"));
    CU_ASSERT(splits("  a   b \"c d\"\n", (ts_dialect){' ', false, TS_AUTO}, "[a|b|c d]1"));
}

TS_TEST(csv, a_cut_between_whole_records_changes_none)
{
    static const char alphabet[] = "\"\"\",,::\n\r a1";
    static const ts_dialect separators[] = {{',', false, TS_AUTO}, {':', true, TS_AUTO}, {' ', false, TS_AUTO}};
    for (int round = 0; round < 1500; round++) {
        ts_random random = ts_random_at(1, 0, (uint64_t)round);
        const ts_dialect separator = separators[round % TS_COUNT(separators)];
        const int64_t size = 1 + ts_random_below(&random, 40);
        char text[CAPACITY] = {0};
        for (int64_t i = 0; i < size - 1; i++)
            text[i] = alphabet[ts_random_below(&random, sizeof alphabet - 1)];
        text[size - 1] = '\n';
        char whole[CAPACITY];
        char parts[CAPACITY];
        describe(text, size, separator, whole);
        for (int64_t seen = 0; seen <= size; seen++) {
            const int64_t cut = ts_whole_records(text, seen, separator);
            describe(text, cut, separator, parts);
            describe(text + cut, size - cut, separator, strchr(parts, '\0'));
            CU_ASSERT_FATAL(cut <= seen && strcmp(parts, whole) == 0);
        }
    }
    const char text[CAPACITY] = "a,b\n\"c\nd\",e\n\"f\ng";
    CU_ASSERT_EQUAL(ts_whole_records(text, (int64_t)strlen(text), separators[0]), 12);
}

TS_TEST(csv, digits_agree_with_strtoll)
{
    for (int round = 0; round < 20000; round++) {
        ts_random random = ts_random_at(2, 0, (uint64_t)round);
        const int length = round % 19;
        char text[64] = {0};
        for (int i = 0; i < length; i++)
            text[i] = (char)(ts_random_below(&random, 20) > 0 ? '0' + ts_random_below(&random, 10)
                                                              : ts_random_below(&random, 256));
        const bool plain = length > 0 && length <= 16 && (int)strspn(text, "0123456789") == length;
        const int64_t expected = strtoll(text, NULL, 10);
        text[length] = (char)ts_random_below(&random, 256);
        int64_t value = 0;
        CU_ASSERT_FATAL(ts_field_digits((ts_field){text, length, TS_BARE}, &value) == plain);
        CU_ASSERT_FATAL(!plain || value == expected);
    }
}

static bool is_decimal(const char *text, int64_t whole, int64_t billionths)
{
    ts_decimal value;
    return ts_field_decimal(ts_field_of(text), &value) && value.whole == whole && value.billionths == billionths;
}

TS_TEST(csv, numbers_are_exact_or_refused)
{
    CU_ASSERT(is_decimal("+4.5", 4, 500000000));
    CU_ASSERT(is_decimal("1.511544070500000000e+09", 1511544070, 500000000));
    CU_ASSERT(is_decimal("25E-3", 0, 25000000));
    CU_ASSERT(is_decimal("4,5", 4, 500000000));
    CU_ASSERT(is_decimal("-.25", -1, 750000000));
    CU_ASSERT(is_decimal("1511539200,123", 1511539200, 123000000));
    CU_ASSERT(is_decimal("9223372036854775807.0000000019", INT64_MAX, 1));
    static const char *const no_numbers[] = {
        "", "-", ".", "1,234", "1.2.3", "2.27E+06", "1e", "9223372036854775808", "1 000", "1.23457e+11"};
    for (int i = 0; i < TS_COUNT(no_numbers); i++)
        CU_ASSERT_FALSE(ts_field_decimal(ts_field_of(no_numbers[i]), &(ts_decimal){0}));

    int64_t id = 1;
    CU_ASSERT(ts_field_id(ts_field_of("0"), &id) && id == 0);
    CU_ASSERT(ts_field_id(ts_field_of("-70.00"), &id) && id == -70);
    static const char *const no_ids[] = {"007", "-0", "+7", "7.5", "7,000", "7.000", "7x", ".0"};
    for (int i = 0; i < TS_COUNT(no_ids); i++)
        CU_ASSERT_FALSE(ts_field_id(ts_field_of(no_ids[i]), &id));
}

TS_TEST(csv, reals_agree_with_strtod)
{
    for (int round = 0; round < 20000; round++) {
        ts_random random = ts_random_at(3, 0, (uint64_t)round);
        const double number = (double)(ts_random_below(&random, 2000000001) - 1000000000) /
                              (double)(1 + ts_random_below(&random, (int64_t)1 << round % 60));
        char text[64];
        snprintf(text, sizeof text, round % 2 ? "%.*f" : "%.*e", round / 2 % 20, number);
        double value = 0;
        CU_ASSERT_FATAL(ts_field_real(ts_field_of(text), '.', &value) && value == strtod(text, NULL));
    }
}

TS_TEST(csv, text_is_strict_utf8)
{
    CU_ASSERT(ts_field_is_utf8(ts_field_of("a\xc3\xa9\xe2\x82\xac\xf4\x8f\xbf\xbf")));
    static const char *const wrong[] = {"\x80", "\xc3", "\xc1\xbf", "\xe0\x9f\xbf", "\xed\xa0\x80", "\xf4\x90\x80\x80"};
    for (int i = 0; i < TS_COUNT(wrong); i++)
        CU_ASSERT_FALSE(ts_field_is_utf8(ts_field_of(wrong[i])));
}
