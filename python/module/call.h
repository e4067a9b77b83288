/* What the module's functions share: borrowing arrays from Python, making new ones, and raising errors.
 *
 * Once an exception is pending every helper does nothing and returns NULL or zeros, so a function gathers all its
 * arrays and tests once, in RUN. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "treeslice.h"

#include <stdlib.h>
#include <string.h>

typedef enum { INT32, INT64, FLOAT32, FLOAT64, UINT8 } element;

enum { ANY = -1, MOST_ARRAYS = 48 };

/* What one call holds. Declare it with CALL, which lets go of it all on return. */
typedef struct {
    Py_buffer views[MOST_ARRAYS];
    PyObject *objects[MOST_ARRAYS];
    int view_count, object_count;
    treeslice_error error;
} call;

void call_end(call *self);

#define CALL(name)                                                                                                     \
    __attribute__((cleanup(call_end))) call name;                                                                      \
    (name).view_count = (name).object_count = 0

/* Runs a function of the library without the GIL, and returns from the caller if that or an earlier step has failed. */
#define RUN(self, function, ...)                                                                                       \
    do {                                                                                                               \
        if (PyErr_Occurred())                                                                                          \
            return NULL;                                                                                               \
        PyThreadState *thread = PyEval_SaveThread();                                                                   \
        const treeslice_status status = function(__VA_ARGS__, &(self).error);                                          \
        PyEval_RestoreThread(thread);                                                                                  \
        if (status)                                                                                                    \
            return call_raise(&(self), status);                                                                        \
    } while (0)

PyObject *call_raise(const call *self, treeslice_status status);

/* Holds a new reference until the call ends. */
PyObject *hold(call *self, PyObject *object);

/* The elements of a contiguous array, which must number `*count`; if that is ANY, it is set. */
const void *borrow(call *self, PyObject *array, const char *name, element type, int64_t *count);

/* The same for an array of a known length, or NULL for None. */
const void *borrow_optional(call *self, PyObject *array, const char *name, element type, int64_t count);

/* A float32 matrix with `rows` rows, or NULL for None. */
const float *borrow_matrix(call *self, PyObject *array, const char *name, int64_t rows, int64_t *columns);

treeslice_integers borrow_integers(call *self, PyObject *array, const char *name);

/* Of a pair (values, offsets). */
treeslice_ragged borrow_ragged(call *self, PyObject *pair);

/* A new NumPy array that the call holds, and its elements. The shape ends at the first ANY. */
typedef struct {
    PyObject *object;
    void *data;
} fresh_array;

fresh_array fresh(call *self, element type, int64_t rows, int64_t columns, int64_t depth);

/* A read-only NumPy array, held by the call, on memory that lasts as long as `owner`. None if `data` is NULL. */
PyObject *view(call *self, PyObject *owner, const void *data, element type, int64_t count);

static inline element integers_of(int width)
{
    return width == 4 ? INT32 : INT64;
}

/* An object of the library, for Python to pass back. It keeps `needs` alive, and is freed even if wrapping it fails. */
typedef struct {
    const char *name;
    void (*free)(void *pointer);
} handle_kind;

PyObject *wrap(call *self, const handle_kind *kind, void *pointer, PyObject *needs);

/* Wraps `size` new zeroed bytes, and returns them. */
void *wrap_new(call *self, const handle_kind *kind, size_t size, PyObject *needs, PyObject **object);

void *unwrap(PyObject *object, const handle_kind *kind);

/* A treeslice_score_function whose context is a Python function that returns a float32 array. */
bool score_in_python(void *function, const int64_t *queries, const int64_t *nodes, int64_t count, float *scores);

/* Finds NumPy, and makes the handles' type. */
bool calls_init(void);
