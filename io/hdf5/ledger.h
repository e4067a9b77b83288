/* The ledger: the CRC-32s of what this process has read from each dataset that has a `crc32` attribute. Spans are
 * summed while they are in the cache, in any order and on any rank, and joined when a dataset is checked. There is one
 * ledger in a process, because a rank may inflate chunks of a file that it never opens. Threads may share it. */
#pragma once

#include "io/hdf5/node.h"

#include <stdatomic.h>

typedef struct {
    uint32_t crc;
    int64_t bytes;
} ts_checksum;

/* A dataset's place in the ledger. It lasts until ts_ledger_free. */
typedef struct ts_ledger_entry ts_ledger_entry;

/* A span of fewer bytes is cheaper to read again, with its neighbours, than to record. */
enum { TS_SHORTEST_RECORDED = 8192 };

/* Sets `entry` to NULL if the dataset has no checksum, or its node records no inputs. */
ts_status ts_ledger_open(const ts_node *dataset, ts_ledger_entry **entry, ts_error *error);

/* The entry of a "FILE:/path" that some rank has opened. NULL on failure. */
ts_ledger_entry *ts_ledger_find(const char *name, ts_error *error);

/* Records a span's bytes as stored. `width` is an element's, or 0 for strings of variable length. */
ts_status ts_ledger_record(ts_ledger_entry *entry, ts_span span, const void *bytes, int64_t size, int width,
                           ts_error *error);

/* Counts elements as read, whether or not they were recorded. If that completes the dataset, it is checked at once. */
ts_status ts_ledger_count(ts_ledger_entry *entry, int64_t elements, ts_error *error);

/* Fails, saying what to do, unless `crc` is the one that the dataset should have. */
ts_status ts_ledger_compare(ts_ledger_entry *entry, uint32_t crc, ts_error *error);

/* Writes the ledger as bytes, for the root or for a later run. With `clear`, the records move there. */
ts_status ts_ledger_export(ts_buffer *exported, bool clear, ts_error *error);

/* Adds another rank's records. */
ts_status ts_ledger_import(const ts_buffer *exported, ts_error *error);

/* Adds the records of an earlier run, which opened the same datasets in the same order, perhaps by other names. */
ts_status ts_ledger_restore(const ts_buffer *exported, ts_error *error);

void ts_ledger_free(void);

/* The rest is for io/array/checksum.c, which uses it while no other thread reads. */
typedef struct {
    ts_span span;
    int64_t bytes;
    uint32_t crc;
    uint32_t first_crc; /* of the first element, since a span of offsets shares that with the span before it */
} ts_ledger_span;

struct ts_ledger_entry {
    char name[TS_MAX_NAME];
    int path_at;
    int width;
    uint32_t expected;
    atomic_bool matched;
    int64_t count;   /* elements; 0 on a rank that has not opened it */
    int64_t read;    /* elements, each as often as it was read */
    int64_t merged;  /* how many spans the last merge left */
    ts_buffer spans; /* of ts_ledger_span */
};

/* NULL past the last entry. */
ts_ledger_entry *ts_ledger_at(int64_t index);

/* Leaves the spans in order, with none inside another. Returns how many elements they cover. */
int64_t ts_ledger_merge(ts_ledger_entry *entry);

/* Extends a checksum by a span's bytes, but for those at its start, `shared`, that it already covers. */
void ts_checksum_join(ts_checksum *checksum, ts_checksum span, ts_checksum shared);
