#include "tests/bench/pattern.h"

#include <complex.h>
#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
	BLOCK = 2048,
	MIN_SPOTS = 4,
	MAX_SPOTS = 64,
	POINTS_PER_SPOT = 65536,
};

/* Far above rounding, and far below any mistake. Accuracy is the business of the tests. */
static const double tolerance = 1e-4;

/* A long vector is itself a product: element j is coarse[j / BLOCK] * fine[j % BLOCK]. */
struct vector {
	struct point fine[BLOCK];
	struct point *coarse;
};

struct spot {
	int64_t index;
	double complex value;
	double max_error_squared;
};

struct pattern {
	const struct work *work;
	struct vector vectors[WORK_MAX_AXES];
	double energy; /* of the output */
	int spot_count;
	struct spot spots[MAX_SPOTS];
};

static double complex widen(struct point point)
{
	return point.re + point.im * I;
}

static double squared(double complex z)
{
	return creal(z) * creal(z) + cimag(z) * cimag(z);
}

static double energy_of(const struct point *points, int64_t count)
{
	double sum = 0;

	for (int64_t i = 0; i < count; i++)
		sum += points[i].re * points[i].re + points[i].im * points[i].im;
	return sum;
}

static void randomize(struct point *points, int64_t count)
{
	for (int64_t i = 0; i < count; i++) {
		float size = 0.5 + drand48(), angle = 2 * M_PI * drand48();

		points[i] = (struct point){ size * cosf(angle), size * sinf(angle) };
	}
}

/* ---- One axis ---- */

/* Returns its energy. */
static double vector_init(struct vector *vector, int64_t length)
{
	int64_t last = (length - 1) / BLOCK;

	vector->coarse = must_have(calloc(last + 1, sizeof(struct point)));
	randomize(vector->coarse, last + 1);
	randomize(vector->fine, min64(length, BLOCK));
	return energy_of(vector->coarse, last) * energy_of(vector->fine, BLOCK) +
	       energy_of(vector->coarse + last, 1) * energy_of(vector->fine, length - last * BLOCK);
}

static double complex vector_at(const struct vector *vector, int64_t j)
{
	return widen(vector->coarse[j / BLOCK]) * widen(vector->fine[j % BLOCK]);
}

static double complex twiddle(int64_t jk, int64_t length)
{
	return cexp(-2 * M_PI * I * (jk % length) / length);
}

/* What `count` points, `step` apart from position 0 on, contribute to bin k. */
static double complex partial_bin(const struct point *points, int64_t count, int64_t step,
                                  int64_t k, int64_t length)
{
	double complex sum = 0;

	for (int64_t j = 0; j < count; j++)
		sum += widen(points[j]) * twiddle(j * step * k, length);
	return sum;
}

static double complex vector_bin(const struct vector *vector, int64_t k, int64_t length)
{
	int64_t last = (length - 1) / BLOCK, start = last * BLOCK;
	double complex whole_blocks = partial_bin(vector->coarse, last, BLOCK, k, length) *
	                              partial_bin(vector->fine, BLOCK, 1, k, length);
	double complex last_block = widen(vector->coarse[last]) * twiddle(start * k, length) *
	                            partial_bin(vector->fine, length - start, 1, k, length);

	return whole_blocks + last_block;
}

static void vector_write(const struct vector *vector, int64_t length, double complex scale,
                         struct point *to)
{
	for (int64_t start = 0; start < length; start += BLOCK) {
		double complex factor = scale * widen(vector->coarse[start / BLOCK]);
		float re = creal(factor), im = cimag(factor);
		int64_t count = min64(length - start, BLOCK);

		for (const struct point *fine = vector->fine; count--; fine++)
			*to++ = (struct point){ re * fine->re - im * fine->im,
				                re * fine->im + im * fine->re };
	}
}

/* ---- The whole array ---- */

struct pattern *pattern_new(const struct work *work)
{
	struct pattern *pattern = must_have(calloc(1, sizeof(*pattern)));

	pattern->work = work;
	pattern->energy = 1;
	for (int i = 0; i < work->rank; i++) {
		const struct work_axis *axis = &work->axes[i];

		pattern->energy *= vector_init(&pattern->vectors[i], axis->length);
		if (!axis->is_batch)
			pattern->energy *= axis->length;
	}
	return pattern;
}

void pattern_free(struct pattern *pattern)
{
	for (int i = 0; i < WORK_MAX_AXES; i++)
		free(pattern->vectors[i].coarse);
	free(pattern);
}

static void fill_from(const struct pattern *pattern, int depth, double complex scale,
                      struct point *to)
{
	const struct work_axis *axis = &pattern->work->axes[depth];
	const struct vector *vector = &pattern->vectors[depth];

	if (depth == pattern->work->rank - 1) {
		vector_write(vector, axis->length, scale, to);
		return;
	}
	for (int64_t j = 0; j < axis->length; j++)
		fill_from(pattern, depth + 1, scale * vector_at(vector, j), to + j * axis->stride);
}

void pattern_fill(const struct pattern *pattern, struct point *in)
{
	fill_from(pattern, 0, 1, in);
}

static struct spot spot_at(const struct pattern *pattern, int64_t index)
{
	const struct work *work = pattern->work;
	struct spot spot = { .index = index, .value = 1 };

	for (int i = 0; i < work->rank; i++) {
		const struct work_axis *axis = &work->axes[i];
		int64_t k = index / axis->stride % axis->length;

		spot.value *= axis->is_batch ? vector_at(&pattern->vectors[i], k)
		                             : vector_bin(&pattern->vectors[i], k, axis->length);
	}
	spot.max_error_squared =
		tolerance * tolerance * (pattern->energy / work->points + squared(spot.value));
	return spot;
}

void pattern_choose_spots(struct pattern *pattern)
{
	int64_t points = pattern->work->points;
	int count = min64(max64(points / POINTS_PER_SPOT, MIN_SPOTS), MAX_SPOTS);

	for (int i = 0; i < count - 1; i++)
		pattern->spots[i] = spot_at(pattern, (i + drand48()) * points / count);
	/* The end is what a call that returns too early has not written. */
	pattern->spots[count - 1] = spot_at(pattern, points - 1);
	pattern->spot_count = count;
}

void pattern_poison_spots(const struct pattern *pattern, struct point *out)
{
	for (int i = 0; i < pattern->spot_count; i++)
		out[pattern->spots[i].index] = (struct point){ NAN, NAN };
}

void pattern_check_spots(const struct pattern *pattern, const struct point *out)
{
	for (int i = 0; i < pattern->spot_count; i++) {
		const struct spot *spot = &pattern->spots[i];
		struct point got = out[spot->index];

		if (!(squared(widen(got) - spot->value) <= spot->max_error_squared))
			errx(1, "wrong result: point %" PRId64 " is %g%+gi, not %g%+gi",
			     spot->index, got.re, got.im, creal(spot->value), cimag(spot->value));
	}
}

void pattern_poison(const struct pattern *pattern, struct point *out)
{
	memset(out, 0xff, work_bytes(pattern->work)); /* NaNs */
}

void pattern_check_energy(const struct pattern *pattern, const struct point *out)
{
	double energy = energy_of(out, pattern->work->points);

	if (!(fabs(energy / pattern->energy - 1) <= tolerance))
		errx(1, "wrong result: its energy is %g, not %g", energy, pattern->energy);
}
