/* Builds a tree of a few events' items, and prints an epoch of training batches. It is C11, and also C++.
 *
 *     cc batches.c $(pkg-config --cflags --libs treeslice) */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <treeslice.h>

enum { EVENTS = 8, HISTORY = 3, BATCH = 4, MOST_COLUMNS = 16 };

static treeslice_error error;

static void check(treeslice_status status)
{
    if (status != TREESLICE_OK) {
        fprintf(stderr, "batches: %s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static void print_nodes(const char *name, const int32_t *nodes, int64_t count)
{
    printf(", %s", name);
    for (int64_t i = 0; i < count; i++)
        printf(" %" PRId32, nodes[i]);
}

int main(void)
{
    const int64_t users[EVENTS] = {1, 1, 1, 1, 1, 2, 2, 2}, clicked[EVENTS] = {10, 11, 12, 13, 14, 15, 11, 10};
    treeslice_events events;
    check(treeslice_events_from_rows(&events, users, clicked, NULL, NULL, EVENTS, NULL, &error));

    const treeslice_items items = {events.items.count, events.items.ids, NULL, NULL, NULL, 0};
    const int64_t branch = 2, negatives = 1;
    treeslice_tree *tree;
    check(treeslice_tree_build(&tree, &items, TREESLICE_BY_CATEGORY, &branch, 1, &error));

    const treeslice_sampling sampling = {&negatives, 1, false, false, false, 0};
    treeslice_sampler *sampler;
    check(treeslice_sampler_create(&sampler, tree, &sampling, &error));
    const int64_t width = treeslice_sampler_width(sampler);

    treeslice_batching batching;
    memset(&batching, 0, sizeof batching);
    batching.history = HISTORY;
    batching.min_history = 1;
    batching.batch_size = BATCH;
    batching.shuffle = true;
    batching.world_size = 1;
    treeslice_batches *batches;
    check(treeslice_batches_create(&batches, &events, sampler, &batching, &error));

    /* A tree that treeslice builds has 4-byte node ids. */
    int64_t example[BATCH], user[BATCH], target[BATCH];
    int32_t history[BATCH][HISTORY], nodes[BATCH * MOST_COLUMNS];
    const treeslice_batch batch = {example, user, target, history, nodes, NULL};
    for (int64_t step = 0; step < treeslice_batches_steps(batches); step++) {
        check(treeslice_batches_fill(batches, 0, step, &batch, &error));
        for (int64_t i = 0; i < treeslice_batches_size(batches, step); i++) {
            printf("user %" PRId64 ", target %" PRId64, user[i], target[i]);
            print_nodes("history", history[i], HISTORY);
            print_nodes("nodes", nodes + i * width, width);
            putchar('\n');
        }
    }
    treeslice_batches_free(batches);
    treeslice_sampler_free(sampler);
    treeslice_tree_free(tree);
    treeslice_events_free(&events);
    return EXIT_SUCCESS;
}
