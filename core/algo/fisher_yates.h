/* The first steps of a Fisher-Yates shuffle of 0..size-1, in time and memory that grow with the steps alone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How many uint32 of working space it needs. */
int64_t ts_fisher_yates_space(uint32_t size, uint32_t steps);

/* Step j swaps the values at j and at picks[j], which is in j..size-1. Replaces picks[j] by the value that lands at j.
 */
void ts_fisher_yates(uint32_t *picks, uint32_t steps, uint32_t size, uint32_t *space);

/* What ts_has_duplicate remembers between calls, so that it seldom has to be cleared. Starts zeroed. */
typedef struct {
    uint8_t generation, seen[1 << 14];
} ts_seen_table;

/* Whether a value occurs twice among a few hundred random ones. If no pick does, the shuffle changes none of them. */
bool ts_has_duplicate(const uint32_t *values, uint32_t count, ts_seen_table *table);
