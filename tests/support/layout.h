/*
 * Where the elements of a description lie. This follows fftd_types.h and uses nothing of proto/,
 * so that a mistake there is not repeated here.
 */
#ifndef TESTS_LAYOUT_H
#define TESTS_LAYOUT_H

#include <stdbool.h>

#include "fftd_types.h"

/* An element of any type. */
struct point {
	long double re, im;
};

struct layout {
	bool is_complex, is_double;
	int rank;
	int64_t count[FFTD_MAX_AXES];
	int64_t stride[FFTD_MAX_AXES]; /* in elements */
	int64_t element_bytes;
	int64_t elements;
	int64_t bytes;  /* from the lowest to the highest */
	int64_t origin; /* of element 0, from the lowest byte */
};

/* The elements that a transform reads, so without those cropped away, and those it writes. */
struct layout layout_of_input(const struct fftd_description *description);
struct layout layout_of_output(const struct fftd_description *description);

/* Elements are numbered in row-major order, and `lowest` needs no alignment. */
int64_t layout_offset(const struct layout *layout, int64_t index);
struct point layout_load(const struct layout *layout, const void *lowest, int64_t index);
void layout_store(const struct layout *layout, void *lowest, int64_t index, struct point value);

#endif
