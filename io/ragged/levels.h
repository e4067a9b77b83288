/* The levels of an open ragged tensor, and following bounds down them.
 *
 * Levels are numbered from 0, the outermost. Each cuts the sequences of the next into sequences of its own, and the
 * last cuts the rows of the values. So a tensor of `depth` levels has elements at depths 0..depth: sequences at each
 * depth but the last, and rows of the values there. Bags are one level over `indices`. */
#pragma once

#include "io/array/rows.h"

enum { TS_MAX_LEVELS = 32 };

/* In the order of "offsets|lengths|absolute". Absolute offsets count rows of the values, at every level. */
typedef enum { TS_LEVEL_OFFSETS, TS_LEVEL_LENGTHS, TS_LEVEL_ABSOLUTE, TS_LEVEL_FORMS } ts_level_form;

typedef struct {
    ts_level_form form;           /* the one that is read */
    unsigned forms;               /* bit 1 << form for each one that the file has; they agree */
    ts_type type[TS_LEVEL_FORMS]; /* of each form; for one that the file lacks, of the one that is read */
    ts_array array;
    ts_rows rows;         /* counts what `form` counts, so the last level's always cuts the values into sequences */
    bool ambiguous;       /* absolute offsets that do not say which sequence owns some empty one below */
    ts_buffer skip_index; /* below absolute offsets: where every few hundredth sequence starts in the values */
    ts_buffer preloaded;  /* all of `rows` as int64 offsets, if ts_ragged_preload chose so */
    ts_buffer nested;     /* likewise, absolute offsets that are not ambiguous, as offsets into the next level */
} ts_level;

/* Starts zeroed, and must not move once it is open. */
typedef struct {
    char name[TS_MAX_NAME]; /* "FILE:/path" */
    bool bags;              /* its values are `indices` */
    bool unnumbered;        /* its one level is `offsets` or `lengths`, as that of bags always is */
    int depth;
    ts_level level[TS_MAX_LEVELS];
    ts_array values;  /* [n, ...] */
    ts_array weights; /* [n, ...]; `storage` is NULL if there are none */
} ts_ragged;

/* How many elements there are at a depth. */
static inline int64_t ts_ragged_count(const ts_ragged *ragged, int depth)
{
    return depth < ragged->depth ? ragged->level[depth].rows.count : ragged->values.shape[0];
}

/* Prepares for a list of `count` sequences to be looked up. Each batch of a long list would read much of a level, so
 * a level that is not far longer than the list is read once, into memory. A longer one is inflated once, into a
 * temporary file, if the list is not `in_order` and would meet each chunk. */
ts_status ts_ragged_preload(ts_ragged *ragged, int64_t count, bool in_order, ts_error *error);

/* Turns bounds between the elements at depth `from` (0..count, in any order) into the same bounds at the depth `to`,
 * in place. Fails if absolute offsets leave one of them ambiguous. */
ts_status ts_ragged_descend(const ts_ragged *ragged, int from, int to, int64_t *bounds, int64_t count, ts_error *error);

/* The same for spans of elements. */
ts_status ts_ragged_descend_spans(const ts_ragged *ragged, int from, int to, ts_span *spans, int64_t count,
                                  ts_error *error);

/* Fills `lengths` with an int64 for each sequence in `spans` of a level: its elements at the depth `to`. */
ts_status ts_ragged_lengths(const ts_ragged *ragged, int level, int to, const ts_span *spans, int64_t count,
                            ts_buffer *lengths, ts_error *error);

/* The lengths of a level's sequences. Those of an ambiguous level count rows of the values. */
typedef struct {
    int64_t count, total, shortest, longest, empty;
} ts_level_statistics;

/* Reads a whole level, and so checks all of it. */
ts_status ts_level_measure(const ts_ragged *ragged, int level, ts_level_statistics *statistics, ts_error *error);

/* Checks that each of a level's absolute offsets is one of the next level's, and readies the two for descending. The
 * levels below must be ready. */
ts_status ts_nest_absolute(ts_ragged *ragged, int level, ts_error *error);

/* Checks that `absolute`, a second copy of a level, says the same as the one that is read. */
ts_status ts_compare_absolute(const ts_ragged *ragged, int level, const ts_array *absolute, ts_error *error);
