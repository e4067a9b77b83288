#include "core/algo/numbering.h"

#include "check.h"

#include <stdio.h>

/* An object's ids: the names that it holds, a letter each, and the numbering that they come from. */
typedef struct {
    ts_numbering numbering;
    ts_names names;
} object;

/* Letter i gets the number i + 1; a dot is a number that the object does not hold. */
static object import(const object *earlier, const char *letters)
{
    object made = {earlier ? earlier->numbering : (ts_numbering){0}};
    ts_error error;
    for (int i = 0; letters[i]; i++)
        if (letters[i] != '.')
            TS_ASSERT_OK(ts_names_add(&made.names, i + 1, letters + i, 1, &error), error);
    ts_numbering_extend_names(&made.numbering, &made.names);
    return made;
}

static ts_status match(const object *first, const object *second, ts_error *error)
{
    return ts_numbering_match(&first->numbering, &first->names, &second->numbering, &second->names, error);
}

TS_TEST(numbering, names_are_found_both_ways)
{
    enum { COUNT = 5000 };
    ts_names names = {0};
    ts_error error;
    char text[32];
    CU_ASSERT(ts_names_number(&names, "a", 1) == -1 && !ts_names_text(&names, 1));
    for (int64_t i = 0; i < (int64_t)2 * COUNT; i++) {
        const int length = snprintf(text, sizeof text, "item %d", (int)(i % COUNT));
        TS_ASSERT_OK(ts_names_add(&names, i % COUNT * 1024, text, length, &error), error);
    }
    CU_ASSERT_EQUAL(names.count, COUNT);
    for (int64_t i = 0; i < COUNT; i++) {
        CU_ASSERT_EQUAL(ts_names_number(&names, text, snprintf(text, sizeof text, "item %d", (int)i)), i * 1024);
        CU_ASSERT_STRING_EQUAL(ts_names_text(&names, i * 1024), text);
        CU_ASSERT_PTR_NULL(ts_names_text(&names, i * 1024 + 1));
    }
    CU_ASSERT_EQUAL(ts_names_number(&names, "item 12", 6), 1024);
    CU_ASSERT_EQUAL(ts_names_number(&names, "item", 4), -1);
    TS_ASSERT_FAILS(ts_names_add(&names, 0, "other", 5, &error), error, "0 is both 'item 0' and 'other'");
    TS_ASSERT_FAILS(ts_names_add(&names, 1, "item 0", 6, &error), error, "'item 0' is both 0 and 1");
    ts_names_free(&names);
}

TS_TEST(numbering, the_hash_is_the_same_however_the_names_arrive)
{
    const char *const texts[] = {"a", "b", "c"};
    ts_numbering at_once = {0}, in_steps = {0};
    ts_numbering_extend(&at_once, NULL, texts, 3);
    ts_numbering_extend(&in_steps, NULL, texts, 2);
    ts_numbering_extend(&in_steps, (int64_t[]){3, 1}, (const char *[]){"c", "a"}, 2);
    ts_numbering_extend(&in_steps, NULL, texts, 3);
    CU_ASSERT(at_once.steps == 1 && in_steps.steps == 2);
    CU_ASSERT(at_once.values[0] == 3 && in_steps.values[2] == 3 && at_once.values[1] == in_steps.values[3]);
    CU_ASSERT_EQUAL(ts_name_hash("foobar", 6), 0x85944171f73967e8U);
}

TS_TEST(numbering, an_extension_matches_its_base_and_another_only_where_they_agree)
{
    object base = import(NULL, "ab"), monday = import(&base, "a.c"), tuesday = import(&base, "..d"),
           again = import(&base, ".bcd"), shifted = import(NULL, "..a");
    ts_error error;
    TS_ASSERT_OK(ts_numbering_match(&base.numbering, NULL, &monday.numbering, NULL, &error), error);
    TS_ASSERT_OK(ts_numbering_match(&tuesday.numbering, NULL, &base.numbering, NULL, &error), error);
    TS_ASSERT_OK(match(&monday, &again, &error), error);
    TS_ASSERT_FAILS(ts_numbering_match(&monday.numbering, NULL, &again.numbering, &again.names, &error), error,
                    "separate imports");
    TS_ASSERT_FAILS(match(&monday, &tuesday, &error), error, "3 is 'c' in the first and 'd' in the second");
    TS_ASSERT_FAILS(match(&base, &shifted, &error), error, "'a' is 1 in the first and 3 in the second");

    TS_ASSERT_OK(ts_numbering_join(&base.numbering, &base.names, &monday.numbering, &monday.names, &error), error);
    CU_ASSERT(base.names.count == 3 && base.numbering.steps == 2);
    TS_ASSERT_OK(ts_numbering_join(&base.numbering, &base.names, &again.numbering, &again.names, &error), error);
    CU_ASSERT(base.names.count == 4 && base.numbering.steps == 1 && ts_numbering_highest(&base.numbering) == 4);
    TS_ASSERT_FAILS(match(&base, &tuesday, &error), error, "3 is 'c'");
    object all[] = {base, monday, tuesday, again, shifted};
    for (int i = 0; i < TS_COUNT(all); i++)
        ts_names_free(&all[i].names);
}

TS_TEST(numbering, unknown_matches_anything_and_whole_numbers_never_match_text)
{
    object text = import(NULL, "ab"), whole = {ts_numbering_whole()}, unknown = {0};
    ts_error error;
    TS_ASSERT_OK(match(&unknown, &text, &error), error);
    TS_ASSERT_OK(match(&whole, &unknown, &error), error);
    TS_ASSERT_OK(match(&whole, &whole, &error), error);
    TS_ASSERT_FAILS(match(&whole, &text, &error), error, "the second has numbered text ids");
    ts_names_free(&text.names);
}

TS_TEST(numbering, a_long_history_forgets_its_oldest_steps)
{
    ts_numbering latest = {0}, first = {0}, second = {0}, read = {0};
    ts_error error;
    for (int64_t number = 1; number <= TS_MAX_NUMBERING_STEPS + 1; number++) {
        ts_numbering_extend(&latest, &number, (const char *[]){"a"}, 1);
        first = number == 1 ? latest : first;
        second = number == 2 ? latest : second;
    }
    CU_ASSERT(ts_numbering_needs_names(&first, &latest) && !ts_numbering_needs_names(&second, &latest));
    TS_ASSERT_OK(ts_numbering_set(&read, latest.values, 2 * latest.steps, &error), error);
    CU_ASSERT_FALSE(ts_numbering_needs_names(&read, &latest));
    TS_ASSERT_FAILS(ts_numbering_set(&read, latest.values, 3, &error), error, "is not a numbering");
    TS_ASSERT_FAILS(ts_numbering_set(&read, (int64_t[]){2, 1, 2, 1}, 4, &error), error, "is not a numbering");
}
