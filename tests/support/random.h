/* Random numbers that replay: the same FFTD_TEST_SEED gives every test the same numbers again. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

struct random {
	uint64_t state;
};

/* Starts one of this run's independent sequences. */
struct random random_start(uint64_t sequence);

uint64_t random_next(struct random *random);

/* From `low` to `high`, both included. */
int64_t random_between(struct random *random, int64_t low, int64_t high);

/* True about once in `n` times. */
bool random_one_in(struct random *random, int n);

/* Fills `order` with a permutation of 0 to count - 1. */
void random_order(struct random *random, int *order, int count);

#define random_pick(random, array) \
	((array)[random_next(random) % (sizeof(array) / sizeof(*(array)))])

#endif
