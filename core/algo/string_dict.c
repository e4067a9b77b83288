/* A hash table in shards, each with its own lock. A code is a shard and a place in that shard's text, so a look-up
 * touches two cache lines: the slot, and the name with its number. Names are entered shard by shard, which takes each
 * lock once and lets both lines be fetched ahead. */
#include "core/algo/string_dict.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { SHARD_BITS = 7, SHARDS = 1 << SHARD_BITS, FIRST_SLOTS = 16, WORD = sizeof(int64_t), AHEAD = 8 };

typedef struct {
    uint32_t hash;
    uint32_t place; /* of the name in `words`; 0 for an empty slot */
} slot;

typedef struct ts_dict_shard {
    _Alignas(64) pthread_mutex_t lock;
    slot *slots;
    int64_t capacity, count;
    ts_buffer words; /* for each name its number, then its text, filled up with one to eight NULs */
} shard;

ts_status ts_string_dict_init(ts_string_dict *dict, ts_error *error)
{
    dict->shards = ts_allocate(SHARDS, sizeof(shard), error);
    if (!dict->shards)
        return TS_FAILED;
    for (int i = 0; i < SHARDS; i++)
        pthread_mutex_init(&dict->shards[i].lock, NULL);
    return TS_OK;
}

void ts_string_dict_free(ts_string_dict *dict)
{
    for (int i = 0; dict->shards && i < SHARDS; i++) {
        pthread_mutex_destroy(&dict->shards[i].lock);
        free(dict->shards[i].slots);
        ts_buffer_free(&dict->shards[i].words);
    }
    free(dict->shards);
    ts_buffer_free(&dict->numbered);
    *dict = (ts_string_dict){0};
}

static uint64_t hash_text(const char *text, int length)
{
    uint64_t hash = 0;
    for (int at = 0; at < length; at += WORD) {
        uint64_t word = 0;
        if (length - at >= WORD)
            memcpy(&word, text + at, WORD);
        else
            for (int i = at; i < length; i++)
                word = word << 8 | (unsigned char)text[i];
        const __uint128_t product = (__uint128_t)(hash ^ word ^ 0xd6e8feb86659fd93U) * 0x9e3779b97f4a7c15U;
        hash = (uint64_t)product ^ (uint64_t)(product >> 64);
    }
    return hash * 0x9e3779b97f4a7c15U;
}

static int64_t *words_of(const ts_string_dict *dict, int64_t code)
{
    return (int64_t *)dict->shards[code % SHARDS].words.data + code / SHARDS;
}

/* Stops at the first word that differs, and so within `held`. */
static bool holds(const char *held, const char *text, int length)
{
    int at = 0;
    for (; at + WORD <= length; at += WORD)
        if (memcmp(held + at, text + at, WORD) != 0)
            return false;
    int differs = held[length] != '\0';
    for (; at < length; at++)
        differs |= held[at] ^ text[at];
    return differs == 0;
}

/* The slot that holds a name, or the empty one where it belongs. */
static slot *probe(const shard *in, uint32_t hash, const char *text, int length)
{
    for (int64_t at = hash;; at++) {
        slot *next = in->slots + (at & (in->capacity - 1));
        if (next->place == 0)
            return next;
        const char *held = (const char *)in->words.data + (int64_t)next->place * WORD;
        if (next->hash == hash && holds(held, text, length))
            return next;
    }
}

static ts_status grow(shard *in, ts_error *error)
{
    const int64_t capacity = ts_max(FIRST_SLOTS, 2 * in->capacity);
    slot *slots = ts_allocate(capacity, sizeof *slots, error);
    if (!slots)
        return TS_FAILED;
    for (int64_t i = 0; i < in->capacity; i++) {
        if (in->slots[i].place == 0)
            continue;
        int64_t at = in->slots[i].hash & (capacity - 1);
        while (slots[at].place != 0)
            at = (at + 1) & (capacity - 1);
        slots[at] = in->slots[i];
    }
    free(in->slots);
    in->slots = slots;
    in->capacity = capacity;
    return TS_OK;
}

/* Turns name->code from its shard into its code. */
static ts_status enter(shard *in, ts_dict_entry *name, ts_error *error)
{
    if (2 * in->count >= in->capacity && grow(in, error))
        return TS_FAILED;
    slot *found = probe(in, name->hash, name->text, name->length);
    if (found->place == 0) {
        const int64_t first = in->words.size / WORD;
        const int64_t end = first + 2 + name->length / WORD;
        if (end > UINT32_MAX)
            return ts_fail(error, "the text ids take more memory than can be addressed");
        if (ts_buffer_resize(&in->words, end, WORD, error))
            return TS_FAILED;
        int64_t *words = in->words.data;
        words[first] = words[end - 1] = 0;
        memcpy(words + first + 1, name->text, (size_t)name->length);
        *found = (slot){name->hash, (uint32_t)(first + 1)};
        in->count++;
    }
    name->code += (int64_t)found->place * SHARDS;
    return TS_OK;
}

/* Where a name is most likely held, by its hash alone. */
static const char *guess_place(const shard *in, const ts_dict_entry *name)
{
    const slot *next = in->slots + (name->hash & (in->capacity - 1));
    while (next->place != 0 && next->hash != name->hash && next + 1 < in->slots + in->capacity)
        next++;
    return (const char *)in->words.data + (int64_t)next->place * WORD;
}

static ts_status enter_in_shard(shard *in, ts_dict_entry *list, const int32_t *which, int count, ts_error *error)
{
    ts_status status = TS_OK;
    pthread_mutex_lock(&in->lock);
    if (in->capacity == 0)
        status = grow(in, error);
    for (int i = -2 * AHEAD; i < count && status == TS_OK; i++) {
        if (i + 2 * AHEAD < count)
            __builtin_prefetch(in->slots + (list[which[i + 2 * AHEAD]].hash & (in->capacity - 1)));
        if (i + AHEAD >= 0 && i + AHEAD < count && in->count > 0)
            __builtin_prefetch(guess_place(in, list + which[i + AHEAD]));
        if (i >= 0)
            status = enter(in, list + which[i], error);
    }
    pthread_mutex_unlock(&in->lock);
    return status;
}

ts_status ts_string_dict_enter(ts_string_dict *dict, ts_dict_entry *list, int64_t count, ts_buffer *scratch,
                               ts_error *error)
{
    if (ts_buffer_resize(scratch, count, sizeof(int32_t), error))
        return TS_FAILED;
    int starts[SHARDS + 1] = {0};
    for (ts_dict_entry *name = list; name < list + count; name++) {
        const uint64_t hash = hash_text(name->text, name->length);
        name->hash = (uint32_t)(hash >> 24);
        name->code = (int64_t)(hash >> (64 - SHARD_BITS));
        starts[name->code]++;
    }
    for (int i = 0; i < SHARDS; i++)
        starts[i + 1] += starts[i];
    int32_t *which = scratch->data;
    for (int64_t i = count - 1; i >= 0; i--)
        which[--starts[list[i].code]] = (int32_t)i;

    /* Each call starts at a shard that its names pick, so that threads seldom queue behind one another. */
    const int first = count > 0 ? (int)list[count / 2].code : 0;
    for (int step = 0; step < SHARDS; step++) {
        const int i = (first + step) % SHARDS;
        if (starts[i + 1] > starts[i] &&
            enter_in_shard(dict->shards + i, list, which + starts[i], starts[i + 1] - starts[i], error))
            return TS_FAILED;
    }
    return TS_OK;
}

int64_t ts_string_dict_find(const ts_string_dict *dict, const char *text, int length)
{
    const uint64_t hash = hash_text(text, length);
    const shard *in = dict->shards + (hash >> (64 - SHARD_BITS));
    const int64_t place = in->count > 0 ? probe(in, (uint32_t)(hash >> 24), text, length)->place : 0;
    return place > 0 ? place * SHARDS + (in - dict->shards) : -1;
}

void ts_string_dict_assign(ts_string_dict *dict, int64_t code, int64_t number)
{
    words_of(dict, code)[-1] = number;
}

int64_t ts_string_dict_number_of(const ts_string_dict *dict, int64_t code)
{
    return words_of(dict, code)[-1];
}

void ts_string_dict_renumber(const ts_string_dict *dict, int64_t *codes, int64_t count, int64_t stride)
{
    const int64_t end = count * stride, ahead = stride * 4 * AHEAD;
    for (int64_t i = 0; i < end; i += stride) {
        if (i + ahead < end && codes[i + ahead] >= 0)
            ts_prefetch(words_of(dict, codes[i + ahead]) - 1);
        if (codes[i] >= 0)
            codes[i] = ts_string_dict_number_of(dict, codes[i]);
    }
}

/* Sorts distinct names that agree in their first `depth` words, a word at a time. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than a name has words */
static ts_status sort_by_text(const ts_string_dict *dict, ts_pair *pairs, ts_pair *scratch, int64_t count, int depth,
                              ts_error *error)
{
    for (int64_t i = 0; i < count; i++)
        pairs[i].key = (int64_t)__builtin_bswap64((uint64_t)words_of(dict, pairs[i].value)[depth]) ^ INT64_MIN;
    if (ts_radix_sort(pairs, scratch, count, error))
        return TS_FAILED;
    for (int64_t first = 0, end; first < count; first = end) {
        end = ts_pairs_run_end(pairs, count, first);
        if (end - first > 1 && sort_by_text(dict, pairs + first, scratch, end - first, depth + 1, error))
            return TS_FAILED;
    }
    return TS_OK;
}

/* Lists the names that have a number from the front, and the others from the back. Returns how many have one. */
static int64_t list_names(const ts_string_dict *dict, ts_pair *pairs, int64_t count)
{
    int64_t assigned = 0;
    for (int i = 0; i < SHARDS; i++) {
        const shard *in = dict->shards + i;
        for (int64_t place = 1; place * WORD < in->words.size;) {
            const int64_t code = place * SHARDS + i;
            const int64_t number = ts_string_dict_number_of(dict, code);
            pairs[number > 0 ? assigned++ : --count] = (ts_pair){number, code};
            place += 2 + (int64_t)strlen((const char *)words_of(dict, code)) / WORD;
        }
    }
    return assigned;
}

ts_status ts_string_dict_number(ts_string_dict *dict, ts_error *error)
{
    int64_t count = 0;
    for (int i = 0; i < SHARDS; i++)
        count += dict->shards[i].count;
    ts_buffer scratch = {0};
    if (ts_buffer_resize(&dict->numbered, count, sizeof(ts_pair), error) ||
        ts_buffer_resize(&scratch, count, sizeof(ts_pair), error))
        return TS_FAILED;
    ts_pair *pairs = dict->numbered.data;
    const int64_t assigned = list_names(dict, pairs, count);
    const bool failed = ts_radix_sort(pairs, scratch.data, assigned, error) ||
                        sort_by_text(dict, pairs + assigned, scratch.data, count - assigned, 0, error);
    for (int64_t i = assigned; i < count && !failed; i++) {
        pairs[i].key = ts_max(i > 0 ? pairs[i - 1].key : 0, dict->reserved) + 1;
        ts_string_dict_assign(dict, pairs[i].value, pairs[i].key);
    }
    ts_buffer_free(&scratch);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_string_dict_list(const ts_string_dict *dict, const int64_t *numbers, int64_t count, ts_buffer *texts,
                              ts_error *error)
{
    if (ts_buffer_resize(texts, count, sizeof(const char *), error))
        return TS_FAILED;
    const ts_pair *next = dict->numbered.data;
    for (int64_t i = 0; i < count; i++) {
        while (numbers && next->key != numbers[i])
            next++;
        ((const char **)texts->data)[i] = (const char *)words_of(dict, next++->value);
    }
    return TS_OK;
}
