#include "io/hdf5/ledger.h"

#include "core/algo/names.h"
#include "core/base/crc32.h"
#include "io/hdf5/attribute.h"
#include "io/hdf5/h5.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Past this many spans of one dataset that do not touch, the rest are left to be read again. */
enum { MOST_SPANS = 1 << 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ts_buffer entries; /* pointers */
static ts_names places;   /* of the entries, counted from 1 */

ts_ledger_entry *ts_ledger_at(int64_t index)
{
    return index < entries.size / (int64_t)sizeof(void *) ? ((ts_ledger_entry **)entries.data)[index] : NULL;
}

static int64_t count_spans(const ts_ledger_entry *entry)
{
    return entry->spans.size / (int64_t)sizeof(ts_ledger_span);
}

ts_ledger_entry *ts_ledger_find(const char *name, ts_error *error)
{
    pthread_mutex_lock(&lock);
    ts_ledger_entry *entry = NULL;
    const int64_t place = ts_names_number(&places, name, (int64_t)strlen(name));
    if (place > 0)
        entry = ts_ledger_at(place - 1);
    if (!entry && (entry = ts_allocate(1, sizeof *entry, error))) {
        snprintf(entry->name, sizeof entry->name, "%s", name);
        if (ts_names_add(&places, places.count + 1, name, (int64_t)strlen(name), error) ||
            ts_buffer_append(&entries, (const void *)&entry, sizeof(void *), error)) {
            free(entry);
            entry = NULL;
        }
    }
    pthread_mutex_unlock(&lock);
    return entry;
}

ts_status ts_ledger_open(const ts_node *dataset, ts_ledger_entry **entry, ts_error *error)
{
    TS_H5_READ_SCOPE(dataset->name);
    int64_t expected = -1;
    *entry = NULL;
    /* Another tool may mean something else by the name. */
    if (!dataset->inputs || ts_attribute_integer(dataset, "crc32", &expected, error) || expected < 0 ||
        expected > UINT32_MAX)
        return TS_OK;
    hid_t type = H5Dget_type(dataset->id);
    const int width = H5Tis_variable_str(type) > 0 ? 0 : (int)ts_min((int64_t)H5Tget_size(type), INT32_MAX);
    ts_h5_close(&type);
    const int64_t count = ts_node_dataset_info(dataset).count;
    ts_ledger_entry *found = ts_ledger_find(dataset->name, error);
    if (!found)
        return TS_FAILED;
    pthread_mutex_lock(&lock);
    if (found->expected != expected || found->count != count) { /* the name is another file's now */
        found->read = found->merged = found->spans.size = 0;
        found->matched = false;
    }
    found->path_at = dataset->path_at;
    found->width = width;
    found->expected = (uint32_t)expected;
    found->count = count;
    pthread_mutex_unlock(&lock);
    *entry = found;
    return TS_OK;
}

/* A CRC is linear, so that of a span's start cancels out of the span's own. */
void ts_checksum_join(ts_checksum *checksum, ts_checksum span, ts_checksum shared)
{
    checksum->crc = ts_crc32_join(checksum->crc ^ shared.crc, span.crc, span.bytes - shared.bytes);
    checksum->bytes += span.bytes - shared.bytes;
}

static int by_start_then_longest(const void *left, const void *right)
{
    const ts_span a = ((const ts_ledger_span *)left)->span;
    const ts_span b = ((const ts_ledger_span *)right)->span;
    if (a.first != b.first)
        return a.first < b.first ? -1 : 1;
    return (a.count < b.count) - (a.count > b.count);
}

int64_t ts_ledger_merge(ts_ledger_entry *entry)
{
    ts_ledger_span *spans = entry->spans.data;
    const int64_t count = count_spans(entry);
    if (count > 1)
        qsort(spans, (size_t)count, sizeof *spans, by_start_then_longest);
    int64_t kept = 0;
    int64_t covered = 0;
    for (int64_t i = 0, end = -1; i < count; i++) {
        const ts_ledger_span next = spans[i];
        const int64_t shared = end - next.span.first;
        if (shared >= next.span.count)
            continue;
        if (shared == 0 || (shared == 1 && next.bytes == next.span.count * entry->width)) {
            ts_ledger_span *last = spans + kept - 1;
            ts_checksum sum = {last->crc, last->bytes};
            ts_checksum_join(&sum, (ts_checksum){next.crc, next.bytes},
                             (ts_checksum){shared ? next.first_crc : 0, shared * entry->width});
            *last = (ts_ledger_span){
                {last->span.first, last->span.count + next.span.count - shared}, sum.bytes, sum.crc, last->first_crc};
        } else if (kept < MOST_SPANS) {
            spans[kept++] = next;
        } else {
            break;
        }
        covered += next.span.count - ts_max(shared, 0);
        end = next.span.first + next.span.count;
    }
    entry->merged = kept;
    entry->spans.size = kept * (int64_t)sizeof *spans;
    return covered;
}

/* The caller holds the lock. */
static ts_status add_spans(ts_ledger_entry *entry, const void *spans, int64_t size, ts_error *error)
{
    if (ts_buffer_append(&entry->spans, spans, size, error))
        return TS_FAILED;
    if (count_spans(entry) > 2 * entry->merged + 64)
        ts_ledger_merge(entry);
    return TS_OK;
}

ts_status ts_ledger_record(ts_ledger_entry *entry, ts_span span, const void *bytes, int64_t size, int width,
                           ts_error *error)
{
    if (!entry || entry->matched || span.count == 0 || (size < TS_SHORTEST_RECORDED && span.count != entry->count))
        return TS_OK;
    const ts_ledger_span record = {span, size, ts_crc32(0, bytes, size), ts_crc32(0, bytes, width)};
    pthread_mutex_lock(&lock);
    entry->width = width;
    const ts_status status = add_spans(entry, &record, sizeof record, error);
    pthread_mutex_unlock(&lock);
    return status;
}

ts_status ts_ledger_compare(ts_ledger_entry *entry, uint32_t crc, ts_error *error)
{
    entry->matched = crc == entry->expected;
    if (entry->matched)
        return TS_OK;
    ts_error_set(error, TS_FAILED,
                 "%s: has changed since it was written, so it may be damaged: its CRC-32 is %" PRIu32
                 ", but crc32 says %" PRIu32,
                 entry->name, crc, entry->expected);
    ts_h5_advise_deleting(error, entry->name, entry->path_at, "crc32");
    return TS_FAILED;
}

ts_status ts_ledger_count(ts_ledger_entry *entry, int64_t elements, ts_error *error)
{
    if (!entry || entry->matched)
        return TS_OK;
    ts_status status = TS_OK;
    pthread_mutex_lock(&lock);
    const bool completes = entry->read < entry->count && elements >= entry->count - entry->read;
    entry->read = ts_size_add(entry->read, elements);
    if (completes && ts_ledger_merge(entry) == entry->count && entry->merged == 1)
        status = ts_ledger_compare(entry, ((const ts_ledger_span *)entry->spans.data)->crc, error);
    pthread_mutex_unlock(&lock);
    return status;
}

/* Each entry is followed by its spans. */
ts_status ts_ledger_export(ts_buffer *exported, bool clear, ts_error *error)
{
    exported->size = 0;
    for (int64_t i = 0; ts_ledger_at(i); i++) {
        ts_ledger_entry *entry = ts_ledger_at(i);
        ts_ledger_merge(entry);
        ts_ledger_entry header = *entry;
        header.spans = (ts_buffer){.size = entry->spans.size};
        if (ts_buffer_append(exported, &header, sizeof header, error) ||
            ts_buffer_append(exported, entry->spans.data, entry->spans.size, error))
            return TS_FAILED;
        if (clear)
            entry->read = entry->merged = entry->spans.size = 0;
    }
    return TS_OK;
}

static ts_status import(const ts_buffer *exported, bool by_name, ts_error *error)
{
    for (int64_t at = 0, index = 0; at < exported->size; index++) {
        const ts_ledger_entry *other = (const void *)((const char *)exported->data + at);
        at += (int64_t)sizeof *other + other->spans.size;
        ts_ledger_entry *own = by_name ? ts_ledger_find(other->name, error) : ts_ledger_at(index);
        if (by_name && !own)
            return TS_FAILED;
        if (!by_name && (!own || own->expected != other->expected || own->count != other->count))
            continue;
        own->read = ts_size_add(own->read, other->read);
        own->matched = own->matched || other->matched;
        if (add_spans(own, other + 1, other->spans.size, error))
            return TS_FAILED;
    }
    return TS_OK;
}

ts_status ts_ledger_import(const ts_buffer *exported, ts_error *error)
{
    return import(exported, true, error);
}

ts_status ts_ledger_restore(const ts_buffer *exported, ts_error *error)
{
    return import(exported, false, error);
}

void ts_ledger_free(void)
{
    for (int64_t i = 0; ts_ledger_at(i); i++) {
        ts_buffer_free(&ts_ledger_at(i)->spans);
        free(ts_ledger_at(i));
    }
    ts_buffer_free(&entries);
    ts_names_free(&places);
}
