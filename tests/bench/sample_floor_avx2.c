/* Times what no AVX2 sampler can leave out: bench_sample_floor_avx2 ROWS N,N,... BATCH
 *
 * That is the stream's Philox words, a product to scale each one, and the stores of three int32 arrays. There are no
 * items or paths, no test for rejection and no swaps, and the slots stay in the order of the lanes. */
#include <immintrin.h>
#include <inttypes.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

typedef uint32_t lanes __attribute__((vector_size(32)));
typedef uint64_t pairs __attribute__((vector_size(32)));

static inline pairs multiply(pairs a, pairs b)
{
    return (pairs)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

#include "core/sample/philox_lanes.h"

enum { LANES = 8, RANGE = 1000003 };

typedef struct {
    int layers;
    uint32_t negatives[TS_MAX_LAYERS];
    int64_t width;
} row_shape;

/* Writes `count` vectors of draws, whose words are one block. Their lanes are the entries 0, 1, 4, 5, 2, 3, 6, 7. */
TS_SPECIALISED void draw_block(const philox_prefix *prefix, const key_schedule *keys, lanes last_word, int count,
                               lanes *out, int64_t vectors)
{
    philox_blocks state[2] = {resume_philox(prefix, (pairs)last_word), resume_philox(prefix + 1, (pairs)last_word)};
    finish_philox(state, 2, keys);
    const pairs range = (pairs)splat(RANGE);
    for (int w = 0; w < count; w++) {
        out[w] = (lanes)_mm256_shuffle_ps((__m256)multiply(state[0].word[w], range),
                                          (__m256)multiply(state[1].word[w], range), 0xdd);
        out[vectors + w] = splat(0);
        out[2 * vectors + w] = splat(1);
    }
}

static void draw_batch(const row_shape *shape, int64_t first, int64_t rows, lanes *out)
{
    const int64_t vectors = rows / LANES * shape->width;
    key_schedule keys;
    schedule_keys(&keys, 1);
    for (pairs position = (pairs){0, 1, 2, 3} + (uint64_t)first; rows > 0; rows -= LANES, position += LANES) {
        const philox_prefix prefix[2] = {start_philox(position, 0, &keys), start_philox(position + 4, 0, &keys)};
        for (int layer = 0; layer < shape->layers; layer++) {
            out[0] = out[vectors] = out[2 * vectors] = splat(1);
            out++;
            lanes last_word = splat((uint32_t)(layer + 1) << TS_LAYER_SHIFT);
            uint32_t left = shape->negatives[layer];
            for (; left >= 4; left -= 4, out += 4, last_word += 1)
                draw_block(prefix, &keys, last_word, 4, out, vectors);
            if (left == 3)
                draw_block(prefix, &keys, last_word, 3, out, vectors);
            else if (left == 2)
                draw_block(prefix, &keys, last_word, 2, out, vectors);
            else if (left == 1)
                draw_block(prefix, &keys, last_word, 1, out, vectors);
            out += left;
        }
    }
}

/* Compares the first entry of a batch with the plain stream. */
static bool is_right(const row_shape *shape, int64_t position, const lanes *out)
{
    for (int layer = 0; layer < shape->layers; layer++) {
        ts_word_stream words = ts_main_words(&(ts_sampling){.seed = 1}, position, (uint32_t)layer);
        out++;
        for (uint32_t j = 0; j < shape->negatives[layer]; j++)
            if ((*out++)[0] != (uint64_t)ts_next_word(&words) * RANGE >> 32)
                return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    const int64_t rows = argc == 4 ? strtol(argv[1], NULL, 10) : 0, batch = rows > 0 ? strtol(argv[3], NULL, 10) : 0;
    if (batch <= 0 || batch % LANES || rows % batch) {
        fputs("usage: bench_sample_floor_avx2 ROWS N,N,... BATCH, with whole batches of whole vectors\n", stderr);
        return EXIT_FAILURE;
    }
    row_shape shape = {0};
    for (char *at = argv[2]; *at && shape.layers < TS_MAX_LAYERS; at += *at != '\0')
        shape.width += 1 + (shape.negatives[shape.layers++] = (uint32_t)strtol(at, &at, 10));
    ts_error error;
    lanes *arrays = ts_allocate(3 * batch * shape.width, sizeof(int32_t), &error);
    if (!arrays) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    double seconds = 0;
    int64_t wrong = 0;
    for (int64_t first = 0; first < rows; first += batch) {
        const double started = omp_get_wtime();
        draw_batch(&shape, first, batch, arrays);
        seconds += omp_get_wtime() - started;
        wrong += !is_right(&shape, first, arrays);
    }
    printf("{\"seconds\": %.6f, \"wrong\": %" PRId64 "}\n", seconds, wrong);
    free(arrays);
    return EXIT_SUCCESS;
}
