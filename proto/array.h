/* The shape and layout of one strided array, apart from where it lies. */
#ifndef PROTO_ARRAY_H
#define PROTO_ARRAY_H

#include <stdbool.h>

#include "proto/fftd_types.h"

static inline bool type_is_complex(uint32_t type)
{
	return type == FFTD_COMPLEX64 || type == FFTD_COMPLEX128;
}

static inline bool type_is_double(uint32_t type)
{
	return type == FFTD_FLOAT64 || type == FFTD_COMPLEX128;
}

/* The size of its real part, which is also the alignment that it needs. */
static inline int64_t type_part_bytes(uint32_t type)
{
	return type_is_double(type) ? 8 : 4;
}

static inline int64_t type_bytes(uint32_t type)
{
	return type_part_bytes(type) * (type_is_complex(type) ? 2 : 1);
}

/* The complex or the real type of the same precision. */
static inline uint32_t type_as(uint32_t type, bool is_complex)
{
	if (type_is_double(type))
		return is_complex ? FFTD_COMPLEX128 : FFTD_FLOAT64;
	return is_complex ? FFTD_COMPLEX64 : FFTD_FLOAT32;
}

/* NumPy's name for it, or NULL if there is no such type. */
const char *type_name(uint32_t type);

/* No array spans or holds more, which keeps all later arithmetic far from overflow. */
#define MAX_ARRAY_BYTES (INT64_C(1) << 56)

struct array {
	uint32_t type;
	int rank;
	int64_t count[FFTD_MAX_AXES];
	int64_t stride[FFTD_MAX_AXES]; /* in elements */
};

/* The bytes from an array's lowest to its highest. */
struct span {
	int64_t bytes;  /* 0 if it has no elements */
	int64_t origin; /* where among them element 0 starts */
};

/* False if the array exceeds MAX_ARRAY_BYTES. The functions below take only arrays that do not. */
bool array_measure(const struct array *array, struct span *span);

struct span array_span(const struct array *array);
int64_t array_elements(const struct array *array);

/* Lists the axes from the shortest stride to the longest. */
void array_sort_axes(const struct array *array, int order[FFTD_MAX_AXES]);

/* Conservative: true unless each axis steps over everything that the shorter strides reach. */
bool array_may_overlap_itself(const struct array *array);

/* Gives it the strides of a packed array, with the axes in `order` from the innermost. */
void array_pack(struct array *array, const int order[FFTD_MAX_AXES]);

/* Whether the same elements of the same type lie at the same places. */
bool array_equal(const struct array *a, const struct array *b);

#endif
