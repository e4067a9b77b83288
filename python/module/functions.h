/* The functions of treeslice._core, by subject. _core.pyi gives their signatures. */
#pragma once

#include "call.h"

extern PyMethodDef tree_functions[], sample_functions[], event_functions[];

/* Converts a handle, for "O&". */
int as_tree(PyObject *handle, void *tree);

/* Of a tuple (sequences, times, time_unit, user_ids, item_ids). */
treeslice_events borrow_events(call *self, PyObject *tuple);

#define FUNCTION(name) static PyObject *name(PyObject *Py_UNUSED(module), PyObject *arguments)
#define LISTED(name)                                                                                                   \
    {                                                                                                                  \
#name, name, METH_VARARGS, NULL                                                                                \
    }
