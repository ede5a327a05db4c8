/* Random descriptions, and random ways to run them. */
#ifndef TESTS_GENERATE_H
#define TESTS_GENERATE_H

#include "tests/support/trial.h"

/* A valid description of any kind and layout, with at most `max_points` points in all. */
struct fftd_description generate_description(struct random *random, int64_t max_points);

/* Gives both sides the layouts that work in place are usually given, if the types allow it. */
void generate_matching_layouts(struct random *random, struct fftd_description *description);

struct trial_options generate_options(struct random *random);

#endif
