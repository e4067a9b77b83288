#include "functions.h"

/* What the library has made, for arrays to be views of. */
typedef struct {
    treeslice_events events;
    treeslice_held_out test;
} results;

static void free_results(void *pointer)
{
    results *own = pointer;
    treeslice_events_free(&own->events);
    treeslice_held_out_free(&own->test);
    free(own);
}

static const handle_kind results_kind = {"events", free_results};

treeslice_events borrow_events(call *self, PyObject *tuple)
{
    treeslice_events events = {0};
    PyObject *sequences, *times, *users, *items;
    if (!PyArg_Parse(tuple, "(OOzOO)", &sequences, &times, &events.time_unit, &users, &items))
        return events;
    events.sequences = borrow_ragged(self, sequences);
    events.times = borrow_optional(self, times, "times", INT64, events.sequences.values.count);
    events.users.count = events.sequences.lists;
    events.users.ids = borrow_optional(self, users, "user_ids", INT64, events.users.count);
    events.items.count = items == Py_None ? 0 : ANY;
    events.items.ids = items == Py_None ? NULL : borrow(self, items, "item_ids", INT64, &events.items.count);
    return events;
}

static PyObject *view_ragged(call *self, PyObject *owner, treeslice_ragged ragged)
{
    const treeslice_integers values = ragged.values;
    return hold(self, Py_BuildValue("OO", view(self, owner, values.data, integers_of(values.width), values.count),
                                    view(self, owner, ragged.offsets, INT64, ragged.lists + 1)));
}

static PyObject *view_ids(call *self, PyObject *owner, treeslice_ids ids)
{
    return hold(self, Py_BuildValue("Oy#O", view(self, owner, ids.ids, INT64, ids.count), ids.names, ids.names_size,
                                    view(self, owner, ids.numbering, INT64, ids.numbering_count)));
}

static PyObject *view_events(call *self, PyObject *owner, const treeslice_events *events)
{
    return Py_BuildValue("OOsOOOOO", view_ragged(self, owner, events->sequences),
                         view(self, owner, events->times, INT64, events->sequences.values.count), events->time_unit,
                         view_ids(self, owner, events->users), view_ids(self, owner, events->items),
                         view_ids(self, owner, events->categories),
                         view(self, owner, events->item_counts, INT64, events->items.count),
                         view(self, owner, events->item_categories, INT64, events->items.count));
}

FUNCTION(events_from_rows)
{
    CALL(self);
    PyObject *user, *item, *time, *category, *owner;
    const char *unit;
    if (!PyArg_ParseTuple(arguments, "OOOOz", &user, &item, &time, &category, &unit))
        return NULL;
    int64_t count = ANY;
    const int64_t *users = borrow(&self, user, "user", INT64, &count),
                  *items = borrow(&self, item, "item", INT64, &count);
    const int64_t *times = borrow_optional(&self, time, "time", INT64, count);
    const int64_t *categories = borrow_optional(&self, category, "category", INT64, count);
    results *made = wrap_new(&self, &results_kind, sizeof *made, NULL, &owner);
    RUN(self, treeslice_events_from_rows, &made->events, users, items, times, categories, count, unit);
    return view_events(&self, owner, &made->events);
}

FUNCTION(events_from_arrow)
{
    CALL(self);
    PyObject *capsule, *owner;
    treeslice_columns columns;
    if (!PyArg_ParseTuple(arguments, "Osszzzzzz", &capsule, &columns.user, &columns.item, &columns.time,
                          &columns.category, &columns.time_unit, &columns.time_format, &columns.text, &columns.missing))
        return NULL;
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    results *made = wrap_new(&self, &results_kind, sizeof *made, NULL, &owner);
    RUN(self, treeslice_events_from_arrow, &made->events, stream, &columns);
    return view_events(&self, owner, &made->events);
}

FUNCTION(events_split)
{
    CALL(self);
    PyObject *tuple, *train_owner, *test_owner;
    treeslice_split split;
    if (!PyArg_ParseTuple(arguments, "OLzLKL", &tuple, &split.last, &split.at, &split.users, &split.seed,
                          &split.history))
        return NULL;
    const treeslice_events events = borrow_events(&self, tuple);
    results *first = wrap_new(&self, &results_kind, sizeof *first, NULL, &train_owner);
    results *second = wrap_new(&self, &results_kind, sizeof *second, NULL, &test_owner);
    RUN(self, treeslice_events_split, &first->events, &second->test, &events, &split);
    const treeslice_events *train = &first->events;
    const treeslice_held_out *test = &second->test;
    return Py_BuildValue("(OOO)(OOOO)", view_ragged(&self, train_owner, train->sequences),
                         view(&self, train_owner, train->times, INT64, train->sequences.values.count),
                         view(&self, train_owner, train->item_counts, INT64, train->items.count),
                         view(&self, test_owner, test->user, INT64, test->seen.lists),
                         view_ragged(&self, test_owner, test->history), view_ragged(&self, test_owner, test->truth),
                         view_ragged(&self, test_owner, test->seen));
}

/* Of a tuple (count, ids, names, numbering). */
static treeslice_ids borrow_ids(call *self, PyObject *tuple)
{
    treeslice_ids ids = {0};
    PyObject *numbers, *numbering;
    if (PyErr_Occurred() ||
        !PyArg_Parse(tuple, "(LOz#O)", &ids.count, &numbers, &ids.names, &ids.names_size, &numbering))
        return ids;
    ids.ids = borrow_optional(self, numbers, "ids", INT64, ids.count);
    ids.numbering_count = numbering == Py_None ? 0 : ANY;
    ids.numbering = numbering == Py_None ? NULL : borrow(self, numbering, "numbering", INT64, &ids.numbering_count);
    return ids;
}

/* Of a tuple of the plain events, the three tuples of their ids, and the items' categories. */
static treeslice_events borrow_with_ids(call *self, PyObject *tuple)
{
    PyObject *plain, *users, *items, *categories, *item_categories;
    if (PyErr_Occurred() || !PyArg_Parse(tuple, "(OOOOO)", &plain, &users, &items, &categories, &item_categories))
        return (treeslice_events){0};
    treeslice_events events = borrow_events(self, plain);
    events.users = borrow_ids(self, users);
    events.items = borrow_ids(self, items);
    events.categories = borrow_ids(self, categories);
    events.item_categories = borrow_optional(self, item_categories, "item_categories", INT64, events.items.count);
    return events;
}

FUNCTION(events_merge)
{
    CALL(self);
    PyObject *first, *second, *owner;
    if (!PyArg_ParseTuple(arguments, "OO", &first, &second))
        return NULL;
    treeslice_events parts[2];
    parts[0] = borrow_with_ids(&self, first);
    parts[1] = borrow_with_ids(&self, second);
    results *made = wrap_new(&self, &results_kind, sizeof *made, NULL, &owner);
    RUN(self, treeslice_events_merge, &made->events, parts, 2);
    return view_events(&self, owner, &made->events);
}

FUNCTION(ids_match)
{
    CALL(self);
    PyObject *a, *b;
    if (!PyArg_ParseTuple(arguments, "OO", &a, &b))
        return NULL;
    const treeslice_ids first = borrow_ids(&self, a), second = borrow_ids(&self, b);
    const fresh_array joined = fresh(&self, INT64, TREESLICE_MAX_NUMBERING, ANY, ANY);
    int64_t count;
    RUN(self, treeslice_ids_match, &first, &second, joined.data, &count);
    return PySequence_GetSlice(joined.object, 0, count);
}

FUNCTION(ragged_check)
{
    CALL(self);
    PyObject *pair;
    if (!PyArg_ParseTuple(arguments, "O", &pair))
        return NULL;
    const treeslice_ragged ragged = borrow_ragged(&self, pair);
    RUN(self, treeslice_ragged_check, &ragged);
    return Py_NewRef(Py_None);
}

FUNCTION(ragged_pad)
{
    CALL(self);
    PyObject *pair;
    int64_t length;
    if (!PyArg_ParseTuple(arguments, "OL", &pair, &length))
        return NULL;
    const treeslice_ragged ragged = borrow_ragged(&self, pair);
    const fresh_array padded = fresh(&self, integers_of(ragged.values.width), ragged.lists, length, ANY);
    RUN(self, treeslice_ragged_pad, &ragged, length, padded.data);
    return Py_NewRef(padded.object);
}

static treeslice_status sum_bytes(unsigned *crc, const void *bytes, int64_t size, treeslice_error *Py_UNUSED(error))
{
    *crc = treeslice_crc32(*crc, bytes, size);
    return TREESLICE_OK;
}

FUNCTION(crc32)
{
    CALL(self);
    PyObject *array;
    unsigned crc = 0;
    if (!PyArg_ParseTuple(arguments, "O|I", &array, &crc))
        return NULL;
    int64_t size = ANY;
    const void *bytes = borrow(&self, array, "bytes", UINT8, &size);
    RUN(self, sum_bytes, &crc, bytes, size);
    return PyLong_FromUnsignedLong(crc);
}

PyMethodDef event_functions[] = {LISTED(events_from_rows),
                                 LISTED(events_from_arrow),
                                 LISTED(events_split),
                                 LISTED(events_merge),
                                 LISTED(ids_match),
                                 LISTED(ragged_check),
                                 LISTED(ragged_pad),
                                 LISTED(crc32),
                                 {0}};
