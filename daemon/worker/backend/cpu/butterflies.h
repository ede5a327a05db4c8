/* Forward transforms of a few vectors, in place, and of whole lines. A part of sweeps_body.h. */
#include "daemon/worker/backend/cpu/sweep.h"
#include "daemon/worker/backend/cpu/vectors.h"

INLINE void butterfly_2(Vector *a, Vector *b)
{
	Vector sum = *a + *b;

	*b = *a - *b;
	*a = sum;
}

INLINE void butterfly_4(Vector x[4])
{
	Vector even = x[0] + x[2], odd = x[1] + x[3];
	Vector cosine = x[0] - x[2], sine = times_i(x[1] - x[3]);

	x[0] = even + odd;
	x[1] = cosine - sine;
	x[2] = even - odd;
	x[3] = cosine + sine;
}

INLINE void butterfly_8(Vector x[8])
{
	const Real root_half = (Real)0.70710678118654752440;
	Vector even[4] = { x[0], x[2], x[4], x[6] }, odd[4] = { x[1], x[3], x[5], x[7] };

	butterfly_4(even);
	butterfly_4(odd);
	odd[1] = (odd[1] - times_i(odd[1])) * root_half;
	odd[2] = -times_i(odd[2]);
	odd[3] = (odd[3] + times_i(odd[3])) * -root_half;
#pragma GCC unroll 8
	for (int k = 0; k < 4; k++) {
		x[k] = even[k] + odd[k];
		x[k + 4] = even[k] - odd[k];
	}
}

/* Mirror images share their cosines and sines. `pairs` is room for as many vectors as x has. */
INLINE void butterfly_odd(Vector *x, Vector *pairs, int radix, const Complex *roots)
{
	Vector first = x[0];

#pragma GCC unroll 8
	for (int j = 1; j <= radix / 2; j++) {
		pairs[j] = x[j] + x[radix - j];
		pairs[radix - j] = times_i(x[j] - x[radix - j]);
		x[0] += pairs[j];
	}
#pragma GCC unroll 3
	for (int k = 1; k <= radix / 2; k++) {
		Vector cosines = first + pairs[1] * roots[k].re,
		       sines = pairs[radix - 1] * roots[k].im;

#pragma GCC unroll 2
		for (int j = 2, turn = k; j <= radix / 2; j++) {
			turn += turn + k < radix ? k : k - radix;
			cosines += pairs[j] * roots[turn].re;
			sines += pairs[radix - j] * roots[turn].im;
		}
		x[k] = cosines + sines;
		x[radix - k] = cosines - sines;
	}
}

/*
 * Turns each block of `size` vectors into `radix` smaller ones, whose transforms make up its own.
 * `x` is room for twice `radix` vectors.
 */
INLINE void decimate(const struct sweep *sweep, Vector *data, int64_t size, int radix, Vector *x)
{
	const Complex *roots = sweep->roots;
	int64_t length = sweep->length, span = size / radix, blocks = length / size;
	Complex own_roots[MAX_RADIX];

	for (int k = 0; radix % 2 && k < radix; k++)
		own_roots[k] = roots[k * span * blocks];
	for (Vector *block = data; block < data + length; block += size) {
		for (int64_t j = 0; j < span; j++) {
#pragma GCC unroll 8
			for (int k = 0; k < radix; k++)
				x[k] = block[j + k * span];
			if (radix % 2)
				butterfly_odd(x, x + radix, radix, own_roots);
			else if (radix == 8)
				butterfly_8(x);
			else if (radix == 4)
				butterfly_4(x);
			else
				butterfly_2(&x[0], &x[1]);
#pragma GCC unroll 8
			for (int k = 0; k < radix; k++)
				block[j + k * span] =
					j && k ? times_number(x[k], roots[j * k * blocks]) : x[k];
		}
	}
}

static TARGET void decimate_by_any(const struct sweep *sweep, Vector *data, int64_t size, int radix)
{
	Vector x[2 * MAX_RADIX];

	decimate(sweep, data, size, radix | 1, x);
}

static TARGET void transform(const struct sweep *sweep, Vector *data)
{
	int64_t size = sweep->length;

	for (const uint8_t *radix = sweep->radices; *radix; size /= *radix++) {
		Vector x[2 * 8];

		/* With a constant radix, the vectors stay in registers. */
		switch (*radix) {
		case 2:
			decimate(sweep, data, size, 2, x);
			break;
		case 3:
			decimate(sweep, data, size, 3, x);
			break;
		case 4:
			decimate(sweep, data, size, 4, x);
			break;
		case 5:
			decimate(sweep, data, size, 5, x);
			break;
		case 7:
			decimate(sweep, data, size, 7, x);
			break;
		case 8:
			decimate(sweep, data, size, 8, x);
			break;
		default:
			decimate_by_any(sweep, data, size, *radix);
		}
	}
}

/* Between the spectra of real samples and of their pairs: see add_mixing() in instant.c. */
INLINE void mix(Vector *bins, Vector *mirrors, Vector factors, Real scale)
{
	Vector a = *bins * scale, b = conjugate(*mirrors) * scale;
	Vector even = a + b, odd = times(a - b, factors);

	*bins = even + odd;
	*mirrors = conjugate(even - odd);
}
