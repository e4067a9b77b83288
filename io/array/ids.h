/* An object's item, user or category ids: the attribute NOUN_numbering, and the text of each of NOUN_ids in NOUN_names.
 * Categories have no list of ids, and are numbered 1, 2, ... */
#pragma once

#include "core/algo/numbering.h"
#include "io/hdf5/find.h"
#include "io/output/output.h"

enum { TS_ID_NOUNS = 3 };
extern const char *const ts_id_nouns[TS_ID_NOUNS];

/* Starts zeroed, which is an unknown numbering without names. It must not move once it is declared. */
typedef struct {
    const char *noun;       /* one of ts_id_nouns */
    char name[TS_MAX_NAME]; /* of the object, for messages */
    ts_numbering numbering;
    ts_names names; /* after ts_ids_load */

    ts_node unread;         /* the group whose names are yet to be loaded */
    ts_buffer listed;       /* the NOUN_ids that ts_ids_declare writes */
    const int64_t *written; /* the numbers whose names are written */
} ts_ids;

/* Takes the numbering of `node`, or else of the nearest group above it that has one. It reads names only from an object
 * of format 1, which has no other record. */
ts_status ts_ids_open(ts_ids *ids, const ts_node *node, const char *noun, ts_error *error);

/* The same for the object that ts_node_find gives. An input that is not HDF5 has an unknown numbering. */
ts_status ts_ids_open_input(ts_ids *ids, ts_inputs *inputs, const char *input, ts_node_predicate *fits,
                            const char *noun, ts_error *error);

/* Fills ids->names, which stays empty if the object has none. Only the first call does anything. */
ts_status ts_ids_load(ts_ids *ids, ts_error *error);

/* Refuses two objects in which a number may mean different things. It loads names only where they must decide. */
ts_status ts_ids_match(ts_ids *first, ts_ids *second, ts_error *error);

/* The same, and makes `ids` those of an object that holds the ids of both. */
ts_status ts_ids_join(ts_ids *ids, ts_ids *other, ts_error *error);

/* Declares the attribute alone, unless the numbering is unknown. */
void ts_numbering_declare(ts_output *output, const char *noun, const ts_numbering *numbering);

/* Declares the attribute and, if there are names, all of them with NOUN_ids in rising order. */
ts_status ts_ids_declare(ts_ids *ids, ts_output *output, ts_error *error);

/* The same for an object that has NOUN_ids of its own. `numbers` is borrowed, and each must have a name. */
ts_status ts_ids_declare_names(ts_ids *ids, ts_output *output, const int64_t *numbers, int64_t count, ts_error *error);

void ts_ids_close(ts_ids *ids);
