#include "functions.h"

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "treeslice._core", "The functions of treeslice.h.", -1};
    PyObject *module = calls_init() ? PyModule_Create(&definition) : NULL;
    if (module && (PyModule_AddFunctions(module, tree_functions) || PyModule_AddFunctions(module, sample_functions) ||
                   PyModule_AddFunctions(module, event_functions) ||
                   PyModule_AddStringConstant(module, "version", treeslice_version())))
        Py_CLEAR(module);
    return module;
}
