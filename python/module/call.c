#include "call.h"

static const struct {
    const char *name, *formats;
    int width;
} elements[] = {[INT32] = {"int32", "i", 4},
                [INT64] = {"int64", "lq", 8},
                [FLOAT32] = {"float32", "f", 4},
                [FLOAT64] = {"float64", "d", 8},
                [UINT8] = {"uint8", "B", 1}};

static PyObject *numpy_empty, *numpy_frombuffer, *dtypes[UINT8 + 1], *handle_type;

void call_end(call *self)
{
    while (self->view_count > 0)
        PyBuffer_Release(&self->views[--self->view_count]);
    while (self->object_count > 0)
        Py_DecRef(self->objects[--self->object_count]);
}

PyObject *call_raise(const call *self, treeslice_status status)
{
    /* A function of Python's has left its own exception. %s replaces what is not UTF-8. */
    if (status != TREESLICE_STOPPED)
        PyErr_Format(status == TREESLICE_NO_MEMORY ? PyExc_MemoryError : PyExc_ValueError, "%s", self->error.message);
    return NULL;
}

PyObject *hold(call *self, PyObject *object)
{
    if (object)
        self->objects[self->object_count++] = object;
    return object;
}

static const Py_buffer *buffer_of(call *self, PyObject *array)
{
    Py_buffer *buffer = &self->views[self->view_count];
    if (PyErr_Occurred() || PyObject_GetBuffer(array, buffer, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT))
        return NULL;
    self->view_count++;
    return buffer;
}

static const void *elements_of(const Py_buffer *buffer, const char *name, element type, int64_t *count)
{
    if (!buffer)
        return NULL;
    const int width = elements[type].width;
    const char *format = buffer->format + strspn(buffer->format, "@=<");
    if (buffer->itemsize != width || strlen(format) != 1 || !strchr(elements[type].formats, *format) ||
        (uintptr_t)buffer->buf % (uintptr_t)width != 0)
        return PyErr_Format(PyExc_TypeError, "%s: is not an aligned array of %s", name, elements[type].name);
    if (*count != ANY && *count != buffer->len / width)
        return PyErr_Format(PyExc_ValueError, "%s: has %zd entries, but must have %lld", name, buffer->len / width,
                            (long long)*count);
    *count = buffer->len / width;
    return buffer->buf;
}

const void *borrow(call *self, PyObject *array, const char *name, element type, int64_t *count)
{
    return elements_of(buffer_of(self, array), name, type, count);
}

const void *borrow_optional(call *self, PyObject *array, const char *name, element type, int64_t count)
{
    return array == Py_None ? NULL : borrow(self, array, name, type, &count);
}

const float *borrow_matrix(call *self, PyObject *array, const char *name, int64_t rows, int64_t *columns)
{
    const Py_buffer *buffer = array == Py_None ? NULL : buffer_of(self, array);
    if (!buffer)
        return NULL;
    if (buffer->ndim != 2 || buffer->shape[0] != rows) {
        PyErr_Format(PyExc_ValueError, "%s: must be 2-D, with %lld rows", name, (long long)rows);
        return NULL;
    }
    *columns = buffer->shape[1];
    return elements_of(buffer, name, FLOAT32, &(int64_t){ANY});
}

treeslice_integers borrow_integers(call *self, PyObject *array, const char *name)
{
    const Py_buffer *buffer = buffer_of(self, array);
    treeslice_integers integers = {NULL, ANY, buffer && buffer->itemsize == 4 ? 4 : 8};
    integers.data = elements_of(buffer, name, integers_of(integers.width), &integers.count);
    return integers;
}

treeslice_ragged borrow_ragged(call *self, PyObject *pair)
{
    PyObject *values, *offsets;
    if (PyErr_Occurred() || !PyArg_Parse(pair, "(OO)", &values, &offsets))
        return (treeslice_ragged){0};
    int64_t count = ANY;
    const int64_t *at = borrow(self, offsets, "offsets", INT64, &count);
    if (count == 0)
        PyErr_SetString(PyExc_ValueError, "offsets: is empty, but must start with 0");
    return (treeslice_ragged){count - 1, at, borrow_integers(self, values, "values")};
}

fresh_array fresh(call *self, element type, int64_t rows, int64_t columns, int64_t depth)
{
    if (PyErr_Occurred())
        return (fresh_array){0};
    const char *format = columns == ANY ? "(L)" : depth == ANY ? "(LL)" : "(LLL)";
    PyObject *shape = Py_BuildValue(format, (long long)rows, (long long)columns, (long long)depth);
    PyObject *array = shape ? hold(self, PyObject_CallFunctionObjArgs(numpy_empty, shape, dtypes[type], NULL)) : NULL;
    Py_DecRef(shape);
    const Py_buffer *buffer = buffer_of(self, array);
    return (fresh_array){array, buffer ? buffer->buf : NULL};
}

/* Either an object of the library or, without a `kind`, `size` bytes of the one that it needs. */
typedef struct {
    PyObject base;
    const handle_kind *kind;
    void *pointer;
    Py_ssize_t size;
    PyObject *needs;
} handle;

static void free_handle(PyObject *object)
{
    const handle own = *(handle *)object;
    if (own.kind)
        own.kind->free(own.pointer);
    PyObject_Free(object);
    Py_DecRef(own.needs);
    Py_DecRef(handle_type);
}

static int lend_bytes(PyObject *object, Py_buffer *buffer, int flags)
{
    const handle *own = (handle *)object;
    return PyBuffer_FillInfo(buffer, object, own->pointer, own->size, true, flags);
}

static PyObject *new_handle(const handle_kind *kind, void *pointer, int64_t size, PyObject *needs)
{
    handle *made = PyObject_New(handle, (PyTypeObject *)handle_type);
    if (made)
        *made = (handle){made->base, kind, pointer, size, Py_XNewRef(needs)};
    else if (kind)
        kind->free(pointer);
    return (PyObject *)made;
}

PyObject *wrap(call *self, const handle_kind *kind, void *pointer, PyObject *needs)
{
    return hold(self, new_handle(kind, pointer, 0, needs));
}

void *wrap_new(call *self, const handle_kind *kind, size_t size, PyObject *needs, PyObject **object)
{
    *object = NULL;
    if (PyErr_Occurred())
        return NULL;
    void *pointer = calloc(1, size);
    if (!pointer)
        return PyErr_NoMemory();
    *object = wrap(self, kind, pointer, needs);
    return *object ? pointer : NULL; // NOLINT(clang-analyzer-unix.Malloc): wrap frees it if it fails
}

void *unwrap(PyObject *object, const handle_kind *kind)
{
    if (Py_IS_TYPE(object, (PyTypeObject *)handle_type) && ((handle *)object)->kind == kind)
        return ((handle *)object)->pointer;
    return PyErr_Format(PyExc_TypeError, "expected the handle of %s", kind->name);
}

PyObject *view(call *self, PyObject *owner, const void *data, element type, int64_t count)
{
    if (PyErr_Occurred())
        return NULL;
    if (!data)
        return Py_None;
    PyObject *bytes = new_handle(NULL, (void *)data, count * elements[type].width, owner);
    PyObject *array = bytes ? PyObject_CallFunctionObjArgs(numpy_frombuffer, bytes, dtypes[type], NULL) : NULL;
    Py_DecRef(bytes);
    return hold(self, array);
}

static bool score_with_gil(PyObject *function, const int64_t *queries, const int64_t *nodes, int64_t count,
                           float *scores)
{
    CALL(self);
    const fresh_array first = fresh(&self, INT64, count, ANY, ANY), second = fresh(&self, INT64, count, ANY, ANY);
    if (!first.data || !second.data)
        return false;
    memcpy(first.data, queries, (size_t)count * sizeof *queries);
    memcpy(second.data, nodes, (size_t)count * sizeof *nodes);
    PyObject *result = hold(&self, PyObject_CallFunctionObjArgs(function, first.object, second.object, NULL));
    const float *given = borrow(&self, result, "the result of score", FLOAT32, &count);
    if (given)
        memcpy(scores, given, (size_t)count * sizeof *scores);
    return given;
}

bool score_in_python(void *function, const int64_t *queries, const int64_t *nodes, int64_t count, float *scores)
{
    const PyGILState_STATE state = PyGILState_Ensure();
    const bool scored = score_with_gil(function, queries, nodes, count, scores);
    PyGILState_Release(state);
    return scored;
}

bool calls_init(void)
{
    static PyType_Slot slots[] = {{Py_tp_dealloc, free_handle}, {Py_bf_getbuffer, lend_bytes}, {0}};
    static PyType_Spec spec = {"treeslice._core.Handle", sizeof(handle), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE,
                               slots};
    CALL(self);
    PyObject *numpy = hold(&self, PyImport_ImportModule("numpy"));
    numpy_empty = numpy ? PyObject_GetAttrString(numpy, "empty") : NULL;
    numpy_frombuffer = numpy_empty ? PyObject_GetAttrString(numpy, "frombuffer") : NULL;
    for (element type = INT32; type <= UINT8 && !PyErr_Occurred(); type++)
        dtypes[type] = PyObject_CallMethod(numpy, "dtype", "s", elements[type].name);
    handle_type = PyErr_Occurred() ? NULL : PyType_FromSpec(&spec);
    return handle_type;
}
