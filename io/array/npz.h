/* NumPy's .npz files: zip archives of .npy files, stored or deflated. */
#pragma once

#include "io/array/array.h"

/* Whether a file is a zip archive that starts with a .npy file, or is named like one. */
bool ts_is_npz(const char *file);

/* The array that was saved under `key`, and where it goes. */
typedef struct {
    const char *key;
    ts_array *array; /* stays closed if the archive has no such array */
} ts_npz_member;

/* Extracts arrays of numbers into temporary files, a thread for each, and checks their CRCs. */
ts_status ts_npz_extract(ts_inputs *inputs, const char *file, const ts_npz_member *members, int count, ts_error *error);

enum { TS_NPZ_WORD = 16 };

/* Reads the start of a string of ASCII that was saved under `key`; "" if there is none. */
ts_status ts_npz_word(const char *file, const char *key, char word[TS_NPZ_WORD], ts_error *error);
