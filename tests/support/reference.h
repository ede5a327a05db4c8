/* The right answers, in long double, from code that shares nothing with fftd or its libraries. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "tests/support/layout.h"

/* The output elements in row-major order, for the caller to free. `input` is the lowest byte. */
struct point *reference_transform(const struct fftd_description *description, const void *input);

/* exp(-2 pi i k/n) */
struct point reference_root(int64_t k, int64_t n);

#endif
