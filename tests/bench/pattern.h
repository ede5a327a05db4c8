/*
 * Random input whose transform is cheap to check at any size.
 *
 * The array is the outer product of one random vector for each axis, so a bin of its transform is
 * the product of one bin of each vector, summed straight from the definition in double precision.
 * The checks end the program when they fail.
 */
#ifndef BENCH_PATTERN_H
#define BENCH_PATTERN_H

#include "tests/bench/work.h"

struct pattern;

/* `work` must outlive it. */
struct pattern *pattern_new(const struct work *work);
void pattern_free(struct pattern *pattern);

void pattern_fill(const struct pattern *pattern, struct point *in);

/* Chooses a few bins, spread over the output, and computes them. Needed by the next two. */
void pattern_choose_spots(struct pattern *pattern);

/* Cheap enough to go around every call. */
void pattern_poison_spots(const struct pattern *pattern, struct point *out);
void pattern_check_spots(const struct pattern *pattern, const struct point *out);

/* Parseval's theorem, which also finds any point that pattern_poison() left behind. */
void pattern_poison(const struct pattern *pattern, struct point *out);
void pattern_check_energy(const struct pattern *pattern, const struct point *out);

#endif
