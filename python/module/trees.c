#include "functions.h"

static void free_tree(void *tree)
{
    treeslice_tree_free(tree);
}

static const handle_kind tree_kind = {"a tree", free_tree};

int as_tree(PyObject *handle, void *tree)
{
    return (*(treeslice_tree **)tree = unwrap(handle, &tree_kind)) != NULL;
}

/* A Python function of a first row and a count, and the array that it reads those rows into. */
typedef struct {
    PyObject *read;
    const void *rows;
} travel_reader;

static const void *read_in_python(void *context, int64_t first, int64_t count)
{
    const travel_reader *reader = context;
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyObject_CallFunction(reader->read, "LL", (long long)first, (long long)count);
    Py_DecRef(result);
    PyGILState_Release(state);
    return result ? reader->rows : NULL;
}

FUNCTION(tree_create)
{
    CALL(self);
    PyObject *travel, *read, *layer, *offsets, *item_ids, *weights, *codes, *embeddings, *spread;
    treeslice_tree_arrays arrays = {.layers = ANY};
    long long ids;
    if (!PyArg_ParseTuple(arguments, "LLOOOOOOOOOLL", &arrays.items, &ids, &travel, &read, &layer, &offsets, &item_ids,
                          &weights, &codes, &embeddings, &spread, &arrays.root_id, &arrays.branch))
        return NULL;
    arrays.travel = borrow_integers(&self, travel, "travel");
    arrays.layer = borrow_integers(&self, layer, "layer");
    arrays.layer_offset = borrow(&self, offsets, "layer_offset", INT64, &arrays.layers);
    arrays.mean_squared_distance = borrow_optional(&self, spread, "mean_squared_distance", FLOAT64, arrays.layers--);
    arrays.item_ids = borrow_optional(&self, item_ids, "item_ids", INT64, arrays.items);
    arrays.weights = borrow_optional(&self, weights, "weights", FLOAT64, arrays.layer.count + 1);
    arrays.codes = borrow_optional(&self, codes, "codes", INT64, arrays.layer.count + 1);
    arrays.embeddings = borrow_matrix(&self, embeddings, "embeddings", arrays.layer.count + 1, &arrays.dim);
    if (!PyErr_Occurred() &&
        arrays.travel.count < (read == Py_None || ids < TREESLICE_TRAVEL_AT_ONCE ? ids : TREESLICE_TRAVEL_AT_ONCE))
        return PyErr_Format(PyExc_ValueError, "travel: is too short");
    arrays.travel.count = ids;
    travel_reader reader = {read, arrays.travel.data};
    treeslice_tree *tree;
    RUN(self, treeslice_tree_read, &tree, &arrays, read == Py_None ? NULL : read_in_python, &reader);
    return Py_XNewRef(wrap(&self, &tree_kind, tree, NULL));
}

FUNCTION(tree_describe)
{
    CALL(self);
    treeslice_tree *tree;
    if (!PyArg_ParseTuple(arguments, "O&", as_tree, &tree))
        return NULL;
    const treeslice_tree_arrays own = treeslice_tree_describe(tree);
    const int64_t rows = own.layer.count + 1;
    return Py_BuildValue("{sO sO sO sO sO sO sO sL sL sL sI}", "layer",
                         view(&self, arguments, own.layer.data, integers_of(own.layer.width), own.layer.count),
                         "layer_offset", view(&self, arguments, own.layer_offset, INT64, own.layers + 1), "item_ids",
                         view(&self, arguments, own.item_ids, INT64, own.items), "weights",
                         view(&self, arguments, own.weights, FLOAT64, rows), "codes",
                         view(&self, arguments, own.codes, INT64, rows), "embeddings",
                         view(&self, arguments, own.embeddings, FLOAT32, rows * own.dim), "mean_squared_distance",
                         view(&self, arguments, own.mean_squared_distance, FLOAT64, own.layers + 1), "items", own.items,
                         "root_id", own.root_id, "branch", own.branch, "fingerprint", treeslice_tree_fingerprint(tree));
}

static treeslice_status write_travel(const treeslice_tree *tree, void *travel, treeslice_error *Py_UNUSED(error))
{
    treeslice_tree_travel(tree, travel);
    return TREESLICE_OK;
}

FUNCTION(tree_travel)
{
    CALL(self);
    treeslice_tree *tree;
    if (!PyArg_ParseTuple(arguments, "O&", as_tree, &tree))
        return NULL;
    const treeslice_tree_arrays own = treeslice_tree_describe(tree);
    const fresh_array travel = fresh(&self, integers_of(own.travel.width), own.items, own.layers, ANY);
    RUN(self, write_travel, tree, travel.data);
    return Py_NewRef(travel.object);
}

/* Of a tuple (count, ids, categories, counts, vectors). */
static treeslice_items borrow_items(call *self, PyObject *tuple)
{
    treeslice_items items = {0};
    PyObject *ids, *categories, *counts, *vectors;
    if (PyErr_Occurred() || !PyArg_Parse(tuple, "(LOOOO)", &items.count, &ids, &categories, &counts, &vectors))
        return items;
    items.ids = borrow_optional(self, ids, "ids", INT64, items.count);
    items.categories = borrow_optional(self, categories, "categories", INT64, items.count);
    items.counts = borrow_optional(self, counts, "counts", FLOAT64, items.count);
    items.vectors = borrow_matrix(self, vectors, "vectors", items.count, &items.dim);
    return items;
}

FUNCTION(items_count)
{
    CALL(self);
    PyObject *wanted, *known;
    if (!PyArg_ParseTuple(arguments, "OO", &wanted, &known))
        return NULL;
    const treeslice_items items = borrow_items(&self, wanted), source = borrow_items(&self, known);
    const fresh_array counts = fresh(&self, FLOAT64, items.count, ANY, ANY);
    RUN(self, treeslice_items_count, &items, &source, counts.data);
    return Py_NewRef(counts.object);
}

static treeslice_grouping grouping(bool by_vector)
{
    return by_vector ? TREESLICE_BY_VECTOR : TREESLICE_BY_CATEGORY;
}

FUNCTION(tree_build)
{
    CALL(self);
    PyObject *table, *branches;
    int by_vector;
    if (!PyArg_ParseTuple(arguments, "OpO", &table, &by_vector, &branches))
        return NULL;
    const treeslice_items items = borrow_items(&self, table);
    int64_t count = ANY;
    const int64_t *branch = borrow(&self, branches, "branch", INT64, &count);
    treeslice_tree *tree;
    RUN(self, treeslice_tree_build, &tree, &items, grouping(by_vector), branch, count);
    return Py_XNewRef(wrap(&self, &tree_kind, tree, NULL));
}

FUNCTION(tree_insert)
{
    CALL(self);
    treeslice_tree *tree, *grown;
    PyObject *table;
    int by_vector, reweight;
    int64_t most;
    if (!PyArg_ParseTuple(arguments, "O&OpLp", as_tree, &tree, &table, &by_vector, &most, &reweight))
        return NULL;
    const treeslice_items items = borrow_items(&self, table);
    const fresh_array rows = fresh(&self, INT64, items.count, ANY, ANY);
    treeslice_insertion result;
    RUN(self, treeslice_tree_insert, &grown, tree, &items, grouping(by_vector), most, reweight, rows.data, &result);
    return Py_BuildValue("OO{sL sL sd}", wrap(&self, &tree_kind, grown, NULL), rows.object, "added", result.added,
                         "unrelated", result.unrelated, "drift", result.drift);
}

FUNCTION(tree_reassign)
{
    CALL(self);
    treeslice_tree *tree, *learnt;
    PyObject *model;
    int64_t gap;
    if (!PyArg_ParseTuple(arguments, "O&OL", as_tree, &tree, &model, &gap))
        return NULL;
    const bool scored = PyCallable_Check(model);
    const treeslice_items queries = scored ? (treeslice_items){0} : borrow_items(&self, model);
    treeslice_reassignment result;
    RUN(self, treeslice_tree_reassign, &learnt, tree, scored ? NULL : &queries, scored ? score_in_python : NULL, model,
        gap, &result);
    return Py_BuildValue("O{sd sd sL}", wrap(&self, &tree_kind, learnt, NULL), "before", result.before, "after",
                         result.after, "moved", result.moved);
}

typedef treeslice_status lookup(const treeslice_tree *tree, const int64_t *ids, int64_t count, int64_t layer,
                                int64_t *nodes, treeslice_error *error);

static PyObject *look_up(PyObject *arguments, lookup *find)
{
    CALL(self);
    treeslice_tree *tree;
    PyObject *given;
    int64_t layer, count = ANY;
    if (!PyArg_ParseTuple(arguments, "O&OL", as_tree, &tree, &given, &layer))
        return NULL;
    const int64_t *ids = borrow(&self, given, "ids", INT64, &count);
    const fresh_array nodes = fresh(&self, INT64, count, ANY, ANY);
    RUN(self, find, tree, ids, count, layer, nodes.data);
    return Py_NewRef(nodes.object);
}

FUNCTION(tree_map)
{
    return look_up(arguments, treeslice_tree_map);
}

FUNCTION(tree_ancestors)
{
    return look_up(arguments, treeslice_tree_ancestors);
}

FUNCTION(tree_paths)
{
    CALL(self);
    treeslice_tree *tree;
    PyObject *given;
    int digits;
    int64_t count = ANY;
    if (!PyArg_ParseTuple(arguments, "O&Op", as_tree, &tree, &given, &digits))
        return NULL;
    const int64_t *items = borrow(&self, given, "items", INT64, &count);
    const fresh_array paths = fresh(&self, INT64, count, treeslice_tree_describe(tree).layers, ANY);
    RUN(self, treeslice_tree_paths, tree, items, count, digits, paths.data);
    return Py_NewRef(paths.object);
}

FUNCTION(tree_children)
{
    CALL(self);
    treeslice_tree *tree;
    PyObject *given;
    int64_t width, count = ANY;
    if (!PyArg_ParseTuple(arguments, "O&O", as_tree, &tree, &given))
        return NULL;
    const int64_t *nodes = borrow(&self, given, "nodes", INT64, &count);
    RUN(self, treeslice_tree_children_width, tree, &width);
    const fresh_array children = fresh(&self, INT64, count, width, ANY);
    RUN(self, treeslice_tree_children, tree, nodes, count, children.data);
    return Py_NewRef(children.object);
}

FUNCTION(tree_search)
{
    CALL(self);
    treeslice_tree *tree;
    treeslice_search search = {0};
    PyObject *model, *excluded;
    int by_distance;
    if (!PyArg_ParseTuple(arguments, "O&OLLLOpL", as_tree, &tree, &model, &search.queries, &search.top, &search.beam,
                          &excluded, &by_distance, &search.block))
        return NULL;
    const treeslice_ragged exclude = excluded == Py_None ? (treeslice_ragged){0} : borrow_ragged(&self, excluded);
    search.exclude = excluded == Py_None ? NULL : &exclude;
    search.by_distance = by_distance;
    search.context = model;
    if (PyCallable_Check(model))
        search.score = score_in_python;
    else
        search.vectors = borrow_matrix(&self, model, "score", search.queries, &search.dim);
    const fresh_array items = fresh(&self, INT64, search.queries, search.top, ANY);
    const fresh_array scores = fresh(&self, FLOAT32, search.queries, search.top, ANY);
    RUN(self, treeslice_tree_search, tree, &search, items.data, scores.data);
    return PyTuple_Pack(2, items.object, scores.object);
}

FUNCTION(judge)
{
    CALL(self);
    PyObject *found, *lists;
    int64_t top, count = ANY;
    if (!PyArg_ParseTuple(arguments, "OLO", &found, &top, &lists))
        return NULL;
    const treeslice_ragged truth = borrow_ragged(&self, lists);
    const int64_t *items = borrow(&self, found, "items", INT64, &count);
    if (items && top > 0 && count / top != truth.lists)
        return PyErr_Format(PyExc_ValueError, "truth: has the items of %lld queries, but there are %lld",
                            (long long)truth.lists, (long long)(count / top));
    treeslice_metrics means;
    RUN(self, treeslice_judge, items, top, &truth, &means);
    return Py_BuildValue("{sd sd sd sd}", "recall", means.recall, "precision", means.precision, "hit_rate",
                         means.hit_rate, "ndcg", means.ndcg);
}

PyMethodDef tree_functions[] = {LISTED(tree_create),    LISTED(tree_describe),
                                LISTED(tree_travel),    LISTED(items_count),
                                LISTED(tree_build),     LISTED(tree_insert),
                                LISTED(tree_reassign),  LISTED(tree_map),
                                LISTED(tree_ancestors), LISTED(tree_paths),
                                LISTED(tree_children),  LISTED(tree_search),
                                LISTED(judge),          {0}};
