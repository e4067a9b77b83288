#include "core/algo/string_dict.h"

#include "check.h"
#include "core/algo/random.h"

#include <stdlib.h>

enum { LONGEST = 20, MOST = 6000, AT_ONCE = 500 };

typedef struct {
    int count;
    char text[MOST][LONGEST + 1];
    ts_dict_entry list[MOST];
} sample;

/* Two letters make many names repeat, or start one another. */
static void draw_names(sample *drawn, int count)
{
    drawn->count = count;
    for (int i = 0; i < count; i++) {
        ts_random random = ts_random_at(1, 0, (uint64_t)i);
        const int length = 1 + (int)ts_random_below(&random, LONGEST);
        for (int at = 0; at < length; at++)
            drawn->text[i][at] = ts_random_below(&random, 4) > 0 ? 'a' : '\xe9';
        drawn->text[i][length] = '\0';
        drawn->list[i] = (ts_dict_entry){.text = drawn->text[i], .length = length};
    }
}

static int by_text(const void *a, const void *b)
{
    return strcmp(((const ts_dict_entry *)a)->text, ((const ts_dict_entry *)b)->text);
}

TS_TEST(string_dict, names_are_numbered_in_byte_order_whoever_enters_them)
{
    static sample drawn;
    draw_names(&drawn, MOST);
    ts_string_dict dict = {0};
    ts_error error;
    TS_ASSERT_OK(ts_string_dict_init(&dict, &error), error);
    int failures = 0;
#pragma omp parallel for num_threads(3) schedule(static, 1) reduction(+ : failures)
    for (int first = 0; first < MOST; first += AT_ONCE) {
        ts_buffer scratch = {0};
        ts_error own;
        failures += ts_string_dict_enter(&dict, drawn.list + first, AT_ONCE, &scratch, &own) != TS_OK;
        ts_buffer_free(&scratch);
    }
    CU_ASSERT_EQUAL(failures, 0);
    TS_ASSERT_OK(ts_string_dict_number(&dict, &error), error);

    qsort(drawn.list, MOST, sizeof *drawn.list, by_text);
    ts_buffer texts = {0};
    int64_t number = 0;
    for (const ts_dict_entry *name = drawn.list; name < drawn.list + MOST; name++) {
        number += name == drawn.list || by_text(name - 1, name) != 0;
        CU_ASSERT_FATAL(ts_string_dict_number_of(&dict, name->code) == number);
        CU_ASSERT_FATAL(ts_string_dict_find(&dict, name->text, name->length) == name->code);
        TS_ASSERT_OK(ts_string_dict_list(&dict, &number, 1, &texts, &error), error);
        CU_ASSERT_FATAL(strcmp(*(const char **)texts.data, name->text) == 0);
    }
    CU_ASSERT_EQUAL(ts_string_dict_find(&dict, "ab", 2), -1);
    ts_buffer_free(&texts);
    ts_string_dict_free(&dict);
}

static ts_status number_few(void *context, ts_error *error)
{
    sample *drawn = context;
    ts_string_dict dict = {0};
    ts_buffer scratch = {0};
    const bool failed = ts_string_dict_init(&dict, error) ||
                        ts_string_dict_enter(&dict, drawn->list, drawn->count, &scratch, error) ||
                        ts_string_dict_number(&dict, error) || ts_string_dict_list(&dict, NULL, 2, &scratch, error);
    ts_buffer_free(&scratch);
    ts_string_dict_free(&dict);
    return failed ? TS_FAILED : TS_OK;
}

TS_TEST(string_dict, reports_each_failed_allocation)
{
    static sample drawn;
    draw_names(&drawn, 10);
    ts_test_each_allocation(number_few, &drawn);
}
