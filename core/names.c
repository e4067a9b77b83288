/* A hash table in shards, each with its own lock. A code is a shard and a place in that shard's text, so a look-up
 * touches two cache lines: the slot, and the name with its number. */
#include "core/names.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { SHARD_BITS = 8, SHARDS = 1 << SHARD_BITS, FIRST_SLOTS = 16, WORD = sizeof(int64_t) };

typedef struct {
    uint32_t hash;
    uint32_t place; /* of the name in `words`; 0 for an empty slot */
} slot;

typedef struct ts_name_shard {
    _Alignas(64) omp_lock_t lock;
    slot *slots;
    int64_t capacity, count;
    ts_buffer words; /* for each name its number, then its text, filled up with one to eight NULs */
} shard;

ts_status ts_names_init(ts_names *names, ts_error *error)
{
    names->shards = ts_allocate(SHARDS, sizeof(shard), error);
    if (!names->shards)
        return TS_FAILED;
    for (int i = 0; i < SHARDS; i++)
        omp_init_lock(&names->shards[i].lock);
    return TS_OK;
}

void ts_names_free(ts_names *names)
{
    for (int i = 0; names->shards && i < SHARDS; i++) {
        omp_destroy_lock(&names->shards[i].lock);
        free(names->shards[i].slots);
        ts_buffer_free(&names->shards[i].words);
    }
    free(names->shards);
    ts_buffer_free(&names->numbered);
    *names = (ts_names){0};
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

static int64_t *words_of(const ts_names *names, int64_t code)
{
    return (int64_t *)names->shards[code % SHARDS].words.data + code / SHARDS;
}

/* The slot that holds a name, or the empty one where it belongs. */
static slot *probe(const shard *in, uint32_t hash, const char *text, int length)
{
    for (int64_t at = hash;; at++) {
        slot *next = in->slots + (at & (in->capacity - 1));
        if (next->place == 0)
            return next;
        const char *held = (const char *)in->words.data + (int64_t)next->place * WORD;
        if (next->hash == hash && strncmp(held, text, (size_t)length) == 0 && held[length] == '\0')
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

static ts_status enter(shard *in, uint32_t hash, const char *text, int length, int64_t *place, ts_error *error)
{
    if (4 * in->count >= 3 * in->capacity && grow(in, error))
        return TS_FAILED;
    slot *found = probe(in, hash, text, length);
    if (found->place == 0) {
        const int64_t first = in->words.size / WORD;
        const int64_t end = first + 2 + length / WORD;
        if (end > UINT32_MAX)
            return ts_fail(error, "the text ids take more memory than can be addressed");
        if (ts_buffer_resize(&in->words, end, WORD, error))
            return TS_FAILED;
        int64_t *words = in->words.data;
        words[first] = words[end - 1] = 0;
        memcpy(words + first + 1, text, (size_t)length);
        *found = (slot){hash, (uint32_t)(first + 1)};
        in->count++;
    }
    *place = found->place;
    return TS_OK;
}

ts_status ts_names_enter(ts_names *names, const char *text, int length, int64_t *code, ts_error *error)
{
    const uint64_t hash = hash_text(text, length);
    shard *in = names->shards + (hash >> (64 - SHARD_BITS));
    int64_t place = 0;
    omp_set_lock(&in->lock);
    const ts_status status = enter(in, (uint32_t)(hash >> 24), text, length, &place, error);
    omp_unset_lock(&in->lock);
    *code = place * SHARDS + (in - names->shards);
    return status;
}

int64_t ts_names_find(const ts_names *names, const char *text, int length)
{
    const uint64_t hash = hash_text(text, length);
    const shard *in = names->shards + (hash >> (64 - SHARD_BITS));
    const int64_t place = in->count > 0 ? probe(in, (uint32_t)(hash >> 24), text, length)->place : 0;
    return place > 0 ? place * SHARDS + (in - names->shards) : -1;
}

void ts_names_assign(ts_names *names, int64_t code, int64_t number)
{
    words_of(names, code)[-1] = number;
}

int64_t ts_names_number_of(const ts_names *names, int64_t code)
{
    return words_of(names, code)[-1];
}

/* Sorts distinct names that agree in their first `depth` words, a word at a time. */
static ts_status sort_by_text(const ts_names *names, ts_pair *pairs, ts_pair *spare, int64_t count, int depth,
                              ts_error *error)
{
    for (int64_t i = 0; i < count; i++)
        pairs[i].key = (int64_t)__builtin_bswap64((uint64_t)words_of(names, pairs[i].value)[depth]) ^ INT64_MIN;
    if (ts_pairs_sort(pairs, spare, count, error))
        return TS_FAILED;
    for (int64_t first = 0, end; first < count; first = end) {
        end = ts_pairs_run_end(pairs, count, first);
        if (end - first > 1 && sort_by_text(names, pairs + first, spare, end - first, depth + 1, error))
            return TS_FAILED;
    }
    return TS_OK;
}

/* Lists the names that have a number from the front, and the others from the back. Returns how many have one. */
static int64_t list_names(const ts_names *names, ts_pair *pairs, int64_t count)
{
    int64_t assigned = 0;
    for (int i = 0; i < SHARDS; i++) {
        const shard *in = names->shards + i;
        for (int64_t place = 1; place * WORD < in->words.size;) {
            const int64_t code = place * SHARDS + i;
            const int64_t number = ts_names_number_of(names, code);
            pairs[number > 0 ? assigned++ : --count] = (ts_pair){number, code};
            place += 2 + (int64_t)strlen((const char *)words_of(names, code)) / WORD;
        }
    }
    return assigned;
}

ts_status ts_names_number(ts_names *names, ts_error *error)
{
    int64_t count = 0;
    for (int i = 0; i < SHARDS; i++)
        count += names->shards[i].count;
    ts_buffer spare = {0};
    if (ts_buffer_resize(&names->numbered, count, sizeof(ts_pair), error) ||
        ts_buffer_resize(&spare, count, sizeof(ts_pair), error))
        return TS_FAILED;
    ts_pair *pairs = names->numbered.data;
    const int64_t assigned = list_names(names, pairs, count);
    const bool failed = ts_pairs_sort(pairs, spare.data, assigned, error) ||
                        sort_by_text(names, pairs + assigned, spare.data, count - assigned, 0, error);
    for (int64_t i = assigned; i < count && !failed; i++) {
        pairs[i].key = i > 0 ? pairs[i - 1].key + 1 : 1;
        ts_names_assign(names, pairs[i].value, pairs[i].key);
    }
    ts_buffer_free(&spare);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_names_list(const ts_names *names, const int64_t *numbers, int64_t count, ts_buffer *texts, ts_error *error)
{
    if (ts_buffer_resize(texts, count, sizeof(const char *), error))
        return TS_FAILED;
    const ts_pair *next = names->numbered.data;
    for (int64_t i = 0; i < count; i++) {
        while (numbers && next->key != numbers[i])
            next++;
        ((const char **)texts->data)[i] = (const char *)words_of(names, next++->value);
    }
    return TS_OK;
}
