#include "functions.h"

/* The library's objects, with the shapes of what they write. */
typedef struct {
    treeslice_sampler *own;
    element ids;
    int64_t layers, width;
} sampler;

typedef struct {
    treeslice_batches *own;
    const sampler *sampler;
    treeslice_batching batching;
} batches;

static void free_sampler(void *pointer)
{
    treeslice_sampler_free(((sampler *)pointer)->own);
    free(pointer);
}

static void free_batches(void *pointer)
{
    treeslice_batches_free(((batches *)pointer)->own);
    free(pointer);
}

static const handle_kind sampler_kind = {"a sampler", free_sampler}, batches_kind = {"batches", free_batches};

static int as_sampler(PyObject *handle, void *result)
{
    return (*(sampler **)result = unwrap(handle, &sampler_kind)) != NULL;
}

static int as_batches(PyObject *handle, void *result)
{
    return (*(batches **)result = unwrap(handle, &batches_kind)) != NULL;
}

FUNCTION(sampler_create)
{
    CALL(self);
    treeslice_tree *tree;
    PyObject *negatives, *handle;
    treeslice_sampling sampling = {.negatives_count = ANY};
    int weighted, fit, positive;
    if (!PyArg_ParseTuple(arguments, "O&OpppL", as_tree, &tree, &negatives, &weighted, &fit, &positive,
                          &sampling.skipped_layers))
        return NULL;
    sampling.negatives = borrow(&self, negatives, "negatives", INT64, &sampling.negatives_count);
    sampling.weighted = weighted;
    sampling.fit = fit;
    sampling.no_positive = !positive;
    sampler *made = wrap_new(&self, &sampler_kind, sizeof *made, arguments, &handle);
    RUN(self, treeslice_sampler_create, &made->own, tree, &sampling);
    const treeslice_tree_arrays arrays = treeslice_tree_describe(tree);
    *made = (sampler){made->own, integers_of(arrays.layer.width), arrays.layers, treeslice_sampler_width(made->own)};
    const fresh_array layers = fresh(&self, INT32, made->width, ANY, ANY),
                      labels = fresh(&self, UINT8, made->width, ANY, ANY);
    if (!labels.data)
        return NULL;
    treeslice_sampler_columns(made->own, layers.data, labels.data);
    return PyTuple_Pack(3, handle, layers.object, labels.object);
}

FUNCTION(sample)
{
    CALL(self);
    const sampler *drawing;
    PyObject *given;
    uint64_t seed;
    uint32_t epoch;
    int64_t first, count = ANY;
    if (!PyArg_ParseTuple(arguments, "O&OKIL", as_sampler, &drawing, &given, &seed, &epoch, &first))
        return NULL;
    const int64_t *items = borrow(&self, given, "items", INT64, &count);
    const fresh_array nodes = fresh(&self, drawing->ids, count, drawing->width, ANY);
    RUN(self, treeslice_sample, drawing->own, items, count, seed, epoch, first, nodes.data);
    return Py_NewRef(nodes.object);
}

FUNCTION(batches_create)
{
    CALL(self);
    PyObject *tuple, *handle;
    const sampler *drawing;
    treeslice_batching batching;
    int shuffle, ancestors;
    if (!PyArg_ParseTuple(arguments, "OO&LLLKppLL", &tuple, as_sampler, &drawing, &batching.history,
                          &batching.min_history, &batching.batch_size, &batching.seed, &shuffle, &ancestors,
                          &batching.rank, &batching.world_size))
        return NULL;
    batching.shuffle = shuffle;
    batching.ancestors = ancestors;
    const treeslice_events events = borrow_events(&self, tuple);
    batches *made = wrap_new(&self, &batches_kind, sizeof *made, arguments, &handle);
    RUN(self, treeslice_batches_create, &made->own, &events, drawing->own, &batching);
    *made = (batches){made->own, drawing, batching};
    return Py_BuildValue("OLL", handle, treeslice_batches_steps(made->own), treeslice_batches_examples(made->own));
}

FUNCTION(batches_fill)
{
    CALL(self);
    const batches *source;
    uint32_t epoch;
    int64_t step;
    if (!PyArg_ParseTuple(arguments, "O&IL", as_batches, &source, &epoch, &step))
        return NULL;
    const sampler *drawing = source->sampler;
    const bool deep = source->batching.ancestors;
    const int64_t count = treeslice_batches_size(source->own, step), length = source->batching.history;
    const fresh_array example = fresh(&self, INT64, count, ANY, ANY), user = fresh(&self, INT64, count, ANY, ANY),
                      target = fresh(&self, INT64, count, ANY, ANY),
                      history = fresh(&self, drawing->ids, count, length, ANY),
                      nodes = fresh(&self, drawing->ids, count, drawing->width, ANY),
                      ancestors = deep ? fresh(&self, drawing->ids, count, drawing->layers, length) : (fresh_array){0};
    const treeslice_batch batch = {example.data, user.data, target.data, history.data, nodes.data, ancestors.data};
    RUN(self, treeslice_batches_fill, source->own, epoch, step, &batch);
    return Py_BuildValue(deep ? "{sO sO sO sO sO sO}" : "{sO sO sO sO sO}", "example", example.object, "user",
                         user.object, "target", target.object, "history", history.object, "nodes", nodes.object,
                         "ancestors", ancestors.object);
}

PyMethodDef sample_functions[] = {
    LISTED(sampler_create), LISTED(sample), LISTED(batches_create), LISTED(batches_fill), {0}};
