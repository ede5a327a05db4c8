/*
 * Every kind of transform is done as a complex one on a zero-padded packed array, one axis after
 * another. Short axes use the definition of the DFT, and long ones radix 2 or Bluestein's method.
 */
#include "tests/support/reference.h"

#include <math.h>
#include <stdlib.h>

#include "tests/support/check.h"

enum {
	LONGEST_DIRECT = 48
};

/* A forward transform of one length. */
struct dft {
	int64_t length;
	int64_t padded;      /* the length that is computed: another only for Bluestein's method */
	struct point *roots; /* of `padded` */
	struct point *line;  /* input and output, with room for `padded` points */
	struct point *chirp, *filter; /* for Bluestein's method */
};

static struct point *points_new(int64_t count)
{
	return must_allocate(count * sizeof(struct point));
}

static inline struct point times(struct point a, struct point b)
{
	return (struct point){ a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re };
}

static inline struct point conjugate(struct point a)
{
	return (struct point){ a.re, -a.im };
}

struct point reference_root(int64_t k, int64_t n)
{
	long double angle = -2 * M_PIl * (k % n) / n;

	return (struct point){ cosl(angle), sinl(angle) };
}

static void run_direct(const struct dft *dft)
{
	struct point sums[LONGEST_DIRECT];
	int n = dft->length;

	for (int k = 0; k < n; k++) {
		struct point sum = { 0, 0 };

		for (int j = 0; j < n; j++) {
			struct point term = times(dft->line[j], dft->roots[j * k % n]);

			sum.re += term.re;
			sum.im += term.im;
		}
		sums[k] = sum;
	}
	memcpy(dft->line, sums, n * sizeof(*sums));
}

/* Joins the transforms of the two halves of `x`, which starts out in bit-reversed order. */
static void butterflies(struct point *x, int64_t n, const struct point *roots, int64_t step)
{
	int64_t half = n / 2;

	if (half > 1) {
		butterflies(x, half, roots, 2 * step);
		butterflies(x + half, half, roots, 2 * step);
	}
	for (int64_t k = 0; k < half; k++) {
		struct point even = x[k], odd = times(x[half + k], roots[k * step]);

		x[k] = (struct point){ even.re + odd.re, even.im + odd.im };
		x[half + k] = (struct point){ even.re - odd.re, even.im - odd.im };
	}
}

static void run_radix_2(const struct dft *dft, struct point *x)
{
	for (int64_t i = 1, reversed = 0; i < dft->padded; i++) {
		int64_t bit = dft->padded / 2;

		for (; reversed & bit; bit /= 2)
			reversed ^= bit;
		reversed |= bit;
		if (i < reversed) {
			struct point held = x[i];

			x[i] = x[reversed];
			x[reversed] = held;
		}
	}
	butterflies(x, dft->padded, dft->roots, 1);
}

/* As jk = (j^2 + k^2 - (k - j)^2) / 2, a DFT is a convolution between two products with a chirp. */
static void run_bluestein(const struct dft *dft)
{
	struct point *x = dft->line;

	for (int64_t i = 0; i < dft->padded; i++)
		x[i] = i < dft->length ? times(x[i], dft->chirp[i]) : (struct point){ 0, 0 };
	run_radix_2(dft, x);
	for (int64_t i = 0; i < dft->padded; i++)
		x[i] = conjugate(times(x[i], dft->filter[i]));
	run_radix_2(dft, x);
	for (int64_t i = 0; i < dft->length; i++)
		x[i] = times(conjugate(x[i]), dft->chirp[i]);
}

static void prepare_bluestein(struct dft *dft)
{
	dft->chirp = points_new(dft->length);
	dft->filter = points_new(dft->padded);
	for (int64_t i = 0; i < dft->length; i++) {
		struct point chirp = dft->chirp[i] = reference_root(i * i, 2 * dft->length);
		struct point tap = { chirp.re / dft->padded, -chirp.im / dft->padded };

		dft->filter[i] = dft->filter[i ? dft->padded - i : 0] = tap;
	}
	run_radix_2(dft, dft->filter);
}

static struct dft dft_new(int64_t length)
{
	bool bluestein = length > LONGEST_DIRECT && (length & (length - 1));
	struct dft dft = { .length = length, .padded = bluestein ? 1 : length };

	while (bluestein && dft.padded < 2 * length)
		dft.padded *= 2;
	dft.line = points_new(dft.padded);
	dft.roots = points_new(dft.padded);
	for (int64_t k = 0; k < dft.padded; k++)
		dft.roots[k] = reference_root(k, dft.padded);
	if (bluestein)
		prepare_bluestein(&dft);
	return dft;
}

static void dft_free(struct dft *dft)
{
	free(dft->roots);
	free(dft->line);
	free(dft->chirp);
	free(dft->filter);
}

static void dft_run(const struct dft *dft)
{
	if (dft->chirp)
		run_bluestein(dft);
	else if (dft->length > LONGEST_DIRECT)
		run_radix_2(dft, dft->line);
	else
		run_direct(dft);
}

/* Transforms the middle axis of a packed (outer, length, inner) array. */
static void transform_axis(struct point *work, int64_t outer, int64_t length, int64_t inner)
{
	struct dft dft = dft_new(length);

	for (int64_t line = 0; line < outer * inner; line++) {
		struct point *first = work + line / inner * length * inner + line % inner;

		for (int64_t i = 0; i < length; i++)
			dft.line[i] = first[i * inner];
		dft_run(&dft);
		for (int64_t i = 0; i < length; i++)
			first[i * inner] = dft.line[i];
	}
	dft_free(&dft);
}

/*
 * Finds an element of `layout` in the work array, whose shape is the description's lengths.
 * `mirrored` tells if it is a bin of a halved axis that also stands for its conjugate.
 */
static int64_t place_of(const struct fftd_description *d, const struct layout *layout,
                        int64_t index, bool *mirrored)
{
	int64_t place = 0, step = 1;

	*mirrored = false;
	for (int i = layout->rank - 1; i >= 0; i--) {
		int64_t k = index % layout->count[i];

		if (d->axes[i].role == FFTD_AXIS_HALVED && layout->is_complex)
			*mirrored = k != 0 && 2 * k != d->axes[i].length;
		place += k * step;
		step *= d->axes[i].length;
		index /= layout->count[i];
	}
	return place;
}

static long double scale_of(const struct fftd_description *d)
{
	uint32_t divides = d->direction == FFTD_FORWARD ? FFTD_SCALE_FORWARD : FFTD_SCALE_BACKWARD;
	long double points = 1;

	for (uint32_t i = 0; i < d->rank; i++)
		if (d->axes[i].role != FFTD_AXIS_BATCH)
			points *= d->axes[i].length;
	if (d->scaling == FFTD_SCALE_ORTHO)
		return 1 / sqrtl(points);
	return d->scaling == divides ? 1 / points : 1;
}

/*
 * An inverse transform is a forward one between two conjugations. Real output is the real part of
 * a transform in which each bin counts for its missing mirror image too.
 */
struct point *reference_transform(const struct fftd_description *d, const void *input)
{
	struct layout in = layout_of_input(d), out = layout_of_output(d);
	long double scale = scale_of(d), sign = d->direction == FFTD_FORWARD ? 1 : -1;
	int64_t total = 1, outer = 1;
	bool mirrored;

	for (uint32_t i = 0; i < d->rank; i++)
		total *= d->axes[i].length;

	struct point *work = points_new(total);

	for (int64_t i = 0; i < in.elements; i++) {
		struct point value = layout_load(&in, input, i);
		int64_t place = place_of(d, &in, i, &mirrored);
		long double weight = mirrored ? 2 * scale : scale;

		work[place] = (struct point){ weight * value.re, weight * sign * value.im };
	}
	for (uint32_t i = 0; total && i < d->rank; i++) {
		int64_t length = d->axes[i].length;

		if (d->axes[i].role != FFTD_AXIS_BATCH)
			transform_axis(work, outer, length, total / outer / length);
		outer *= length;
	}
	for (int64_t i = 0; i < out.elements; i++) {
		struct point value = work[place_of(d, &out, i, &mirrored)];

		work[i] = (struct point){ value.re, out.is_complex ? sign * value.im : 0 };
	}
	return work;
}
