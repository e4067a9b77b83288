/* The text of --select, on axes that are ordinary, empty and as long as can be. */
#include "core/slice/selection.h"

#include "fuzz.h"

static void require_inside(const ts_axis *axis)
{
    REQUIRE(axis->count >= 0 && axis->count <= axis->length);
    if (axis->count == 0)
        return;
    const int64_t last = ts_axis_at(axis, axis->count - 1);
    REQUIRE(axis->first >= 0 && last >= axis->first && last < axis->length);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    enum { RANK = 4 };
    static const int64_t shape[RANK] = {1000, INT64_MAX, 1, 0};
    char *text = strndup((const char *)bytes, size);
    ts_error error = {0};
    ts_selection selection;
    ts_selection_init(&selection, RANK, shape);
    if (accepted(ts_selection_parse(&selection, text, &error), &error))
        for (int axis = 0; axis < RANK; axis++)
            require_inside(selection.axis + axis);
    free(text);
    return 0;
}
