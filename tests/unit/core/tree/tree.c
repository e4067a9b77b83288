#include "core/tree/tree.h"
#include "check.h"
#include "core/generate/tree.h"

#include <stdlib.h>
#include <string.h>

static void check_id_map(int64_t step, ts_id_map_form form)
{
    enum { COUNT = 1000 };
    int64_t ids[COUNT];
    int32_t slots[4 * COUNT];
    for (int64_t i = 0; i < COUNT; i++)
        ids[i] = (i - COUNT / 2) * step;
    const ts_integers list = {ids, COUNT, 8};
    const ts_id_map map = {ts_id_map_choose(list), list, slots};
    CU_ASSERT_EQUAL_FATAL(map.plan.form, form);
    CU_ASSERT_EQUAL(ts_id_map_fill(map.plan, list, slots), -1);
    for (int64_t i = 0; i < COUNT; i++) {
        CU_ASSERT_EQUAL(ts_id_map_find(&map, ids[i]), i);
        CU_ASSERT(step == 1 || ts_id_map_find(&map, ids[i] + 1) == -1);
    }
    CU_ASSERT(ts_id_map_find(&map, INT64_MIN) == -1 && ts_id_map_find(&map, INT64_MAX) == -1);
    ids[700] = ids[3];
    CU_ASSERT_EQUAL(ts_id_map_fill(ts_id_map_choose(list), list, slots), 700);
}

TS_TEST(tree, each_form_of_look_up_finds_its_ids_and_no_others)
{
    check_id_map(1, TS_ID_MAP_RANGE);
    check_id_map(-3, TS_ID_MAP_DIRECT);
    check_id_map((int64_t)1 << 54, TS_ID_MAP_HASHED);
}

/* Large enough to be packed in many pieces, on threads. */
static void check_packing(bool scattered, int32_t leaf_step)
{
    ts_random_tree made = {.items = 40000, .branch = 2, .scattered = scattered};
    ts_random_tree_plan(&made);
    const int64_t nodes = made.layer_offset[made.layers], cells = made.items * made.layers;
    ts_error error;
    int32_t *ids = ts_allocate(nodes + 2 * cells, sizeof *ids, &error), *travel = ids + nodes, *back = travel + cells;
    ts_random_tree_layer(&made, (ts_span){0, nodes}, ids);
    ts_random_tree_travel(&made, (ts_span){0, made.items}, travel);
    for (int64_t item = 0; item < made.items; item++) {
        ids[nodes - 1 - item] *= leaf_step;
        travel[cells - 1 - item * made.layers] *= leaf_step;
    }
    travel[cells - 1] = 0;

    const ts_tree_arrays arrays = {made.layers, made.items, made.layer_offset, {ids, nodes, 4}, {travel, cells, 4}};
    ts_buffer block = {0};
    TS_ASSERT_OK(ts_tree_pack(&block, &arrays, &error), error);
    const ts_tree tree = ts_tree_view(&block);
    ts_tree_travel(&tree, (ts_span){0, tree.items}, back, 4);
    CU_ASSERT_EQUAL(memcmp(back, travel, (size_t)cells * sizeof *back), 0);
    CU_ASSERT_EQUAL(tree.first_id[3], scattered ? 0 : 15);

    travel[cells - 1] = travel[9000L * made.layers + 1] = ids[0];
    TS_ASSERT_FAILS(ts_tree_pack(&block, &arrays, &error), error, "row 9000 has node");
    travel[9000L * made.layers - 1] = ids[0];
    TS_ASSERT_FAILS(ts_tree_pack(&block, &arrays, &error), error, "row 8999 has node");
    ts_buffer_free(&block);
    free(ids);
}

TS_TEST(tree, paths_come_back_as_given_and_the_first_fault_is_reported)
{
    check_packing(false, 1);
    check_packing(false, 1000);
    check_packing(true, 1);
}
