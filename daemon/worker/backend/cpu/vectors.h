/*
 * Vectors of complex numbers. A file defines Real, REAL_BYTES, TARGET and VECTOR_BYTES, and
 * FMADDSUB if there is such an instruction, and includes this once.
 */
#include <string.h>

#define INLINE static inline __attribute__((always_inline)) TARGET

typedef struct {
	Real re, im;
} Complex;

/* The parts alternate, as they do in memory. */
typedef Real Vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(Real)), may_alias));

enum {
	WIDTH = VECTOR_BYTES / sizeof(Complex)
};

/* The compiler makes one shuffle, or one constant, of this. */
#define PARTS_2(part, v, i) part(v, i), part(v, (i) + 1)
#define PARTS_4(part, v, i) PARTS_2(part, v, i), PARTS_2(part, v, (i) + 2)
#define PARTS_8(part, v, i) PARTS_4(part, v, i), PARTS_4(part, v, (i) + 4)
#define PARTS_16(part, v, i) PARTS_8(part, v, i), PARTS_8(part, v, (i) + 8)
#if VECTOR_BYTES / REAL_BYTES == 16
#define VECTOR_OF(part, v) ((Vector){ PARTS_16(part, v, 0) })
#elif VECTOR_BYTES / REAL_BYTES == 8
#define VECTOR_OF(part, v) ((Vector){ PARTS_8(part, v, 0) })
#elif VECTOR_BYTES / REAL_BYTES == 4
#define VECTOR_OF(part, v) ((Vector){ PARTS_4(part, v, 0) })
#else
#define VECTOR_OF(part, v) ((Vector){ PARTS_2(part, v, 0) })
#endif

#define SWAPPED(v, i) (v)[(i) ^ 1]
#define REAL_TWICE(v, i) (v)[(i) & ~1]
#define REAL_ALONE(v, i) ((i) % 2 ? 0 : (v)[i])
#define IMAGINARY_TWICE(v, i) (v)[(i) | 1]
#define REVERSED(v, i) (v)[(i) ^ (2 * WIDTH - 2)]
#define ALL(real, i) (real)
#define PART(number, i) ((i) % 2 ? (number).im : (number).re)
#define ALTERNATING(first, i) ((i) % 2 ? -(first) : (first))

INLINE Vector repeated(Complex number)
{
	return VECTOR_OF(PART, number);
}

INLINE Vector conjugate(Vector v)
{
	return v * VECTOR_OF(ALTERNATING, 1);
}

INLINE Vector real_parts(Vector v)
{
	return VECTOR_OF(REAL_ALONE, v);
}

INLINE Vector times_i(Vector v)
{
	return VECTOR_OF(SWAPPED, v) * VECTOR_OF(ALTERNATING, -1);
}

#ifndef FMADDSUB
#define FMADDSUB(a, b, c) (-conjugate(c) + (a) * (b))
#endif

INLINE Vector times_number(Vector v, Complex factor)
{
	return FMADDSUB(v, VECTOR_OF(ALL, factor.re), VECTOR_OF(SWAPPED, v) * factor.im);
}

INLINE Vector times(Vector v, Vector factors)
{
	return FMADDSUB(v, VECTOR_OF(REAL_TWICE, factors),
	                VECTOR_OF(SWAPPED, v) * VECTOR_OF(IMAGINARY_TWICE, factors));
}

/* Of each square of twice `side` numbers, two corners change places. */
#define UPPER(side, i) ((i) / 2 & (side) ? pair[1][(i) & ~(2 * (side))] : pair[0][i])
#define LOWER(side, i) ((i) / 2 & (side) ? pair[1][i] : pair[0][((i) | 2 * (side)) % (2 * WIDTH)])
/* The compiler finds the shuffles only where it is given the side as a literal. */
#define FOR_SIDE(part, side) \
	((side) == 1 ? VECTOR_OF(part, 1) : (side) == 2 ? VECTOR_OF(part, 2) : VECTOR_OF(part, 4))

INLINE void swap_corners(Vector rows[WIDTH], int side)
{
#pragma GCC unroll 8
	for (int row = 0; row + side < WIDTH; row++) {
		Vector pair[] = { rows[row], rows[row + side] };

		if (row & side)
			continue;
		rows[row] = FOR_SIDE(UPPER, side);
		rows[row + side] = FOR_SIDE(LOWER, side);
	}
}

INLINE void transpose(Vector rows[WIDTH])
{
	swap_corners(rows, 1);
	swap_corners(rows, 2);
	swap_corners(rows, 4);
}

/* In these, `width` is WIDTH or 1. */

INLINE Vector reversed(Vector v, int width)
{
	return width == 1 ? v : VECTOR_OF(REVERSED, v);
}

INLINE Vector load(const Complex *from, int width)
{
	return width == 1 ? (Vector){ from->re, from->im } : *(const Vector *)from;
}

INLINE void store(Complex *to, Vector v, int width)
{
	if (width == 1)
		*to = (Complex){ v[0], v[1] };
	else
		*(Vector *)to = v;
}
