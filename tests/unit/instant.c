/* Instant transforms, with each instruction set that this machine has, against the definition. */
#include "daemon/worker/backend/cpu/instant.h"

#include <complex.h>
#include <stdlib.h>

#include "daemon/worker/backend/cpu/sweep.h"
#include "tests/support/check.h"
#include "tests/support/random.h"
#include "tests/support/reference.h"

SUITE(instant);

enum {
	MAX_POINTS = 60000,
	SAMPLED_BINS = 12,
};

static double part_at(const struct fft_key *key, const char *data, int64_t i)
{
	return type_is_double(key->type) ? ((const double *)data)[i] : ((const float *)data)[i];
}

static long double complex element_at(const struct fft_key *key, const char *data, int64_t i,
                                      bool is_real)
{
	return is_real ? part_at(key, data, i)
	               : part_at(key, data, 2 * i) + I * part_at(key, data, 2 * i + 1);
}

static char *random_input(struct random *random, const struct fft_key *key)
{
	char *data = must_allocate(fft_bytes(key, false));

	for (int64_t i = 0; i < fft_bytes(key, false) / type_part_bytes(key->type); i++) {
		double part = (double)random_between(random, -1000, 1000) / 1024;

		if (type_is_double(key->type))
			((double *)data)[i] = part;
		else
			((float *)data)[i] = (float)part;
	}
	return data;
}

/* For free(). The tables and the work area have just the sizes that were promised. */
static char *transformed(const struct fft_key *key, const struct loops *loops, const char *input)
{
	struct instant *instant = instant_new(key, loops);
	char *in = memcpy(must_allocate(fft_bytes(key, false)), input, fft_bytes(key, false));
	char *out = must_allocate(fft_bytes(key, true));
	int64_t work_bytes = instant_size(key).work_area;
	char *work = memset(must_allocate(work_bytes), 0xff, work_bytes);

	cr_assert(instant);
	instant_run(instant, in, out, work, (int64_t[2]){ 0 });
	cr_assert(key->kind == FFT_COMPLEX_TO_REAL ||
	          memcmp(in, input, fft_bytes(key, false)) == 0);
	instant_free(instant);
	free(in);
	free(work);
	return out;
}

/* One element of the result. Of a half spectrum, each bin but the ends stands for two. */
static long double complex defined(const struct fft_key *key, const char *input, int64_t at,
                                   const struct point *roots)
{
	int64_t points = fft_points(key), last = key->length[key->rank - 1];
	int64_t in_width = key->kind == FFT_COMPLEX_TO_REAL ? last / 2 + 1 : last;
	int64_t out_width = key->kind == FFT_REAL_TO_COMPLEX ? last / 2 + 1 : last;
	int64_t rows = points / last, first = at / out_width / rows * rows * in_width;
	bool inverse = key->kind == FFT_INVERSE || key->kind == FFT_COMPLEX_TO_REAL;
	long double complex sum = 0;

	for (int64_t i = 0; i < rows * in_width; i++) {
		int64_t j = i % in_width, turn = j * (at % out_width) * rows;
		int64_t from = i / in_width, to = at / out_width;
		int weight = key->kind == FFT_COMPLEX_TO_REAL && j > 0 && j < last / 2 ? 2 : 1;

		for (int axis = key->rank - 2; axis >= 0; axis--) {
			int64_t n = key->length[axis];

			turn += from % n * (to % n) * (points / n);
			from /= n;
			to /= n;
		}

		struct point root = roots[turn % points];

		sum += weight *
		       element_at(key, input, first + i, key->kind == FFT_REAL_TO_COMPLEX) *
		       (root.re + I * (inverse ? -root.im : root.im));
	}
	return key->kind == FFT_COMPLEX_TO_REAL ? creall(sum) : sum;
}

static void assert_right_everywhere(struct random *random, const struct fft_key *key)
{
	bool to_real = key->kind == FFT_COMPLEX_TO_REAL;
	int64_t count = fft_bytes(key, true) / type_bytes(type_as(key->type, !to_real));
	int64_t points = fft_points(key), places[SAMPLED_BINS] = { 0, count - 1 };
	struct point *roots = must_allocate(points * sizeof(*roots));
	char *input = random_input(random, key);
	double tolerance = (type_is_double(key->type) ? 5e-15 : 2e-6) * sqrt(points);
	long double complex expected[SAMPLED_BINS];

	for (int64_t k = 0; k < points; k++)
		roots[k] = reference_root(k, points);
	for (int i = 0; i < SAMPLED_BINS; i++) {
		places[i] = i < 2 ? places[i] : random_between(random, 0, count - 1);
		expected[i] = defined(key, input, places[i], roots);
	}
	for (const struct loops *const *loops = all_loops; *loops; loops++) {
		char *out = (*loops)->is_supported() ? transformed(key, *loops, input) : NULL;

		for (int i = 0; out && i < SAMPLED_BINS; i++)
			cr_assert(cabsl(element_at(key, out, places[i], to_real) - expected[i]) <
			                  tolerance,
			          "%s: kind %d of %" PRId64 " times %" PRId64 " x %" PRId64
			          " x %" PRId64,
			          (*loops)->name, key->kind, key->batch, key->length[0],
			          key->length[1], key->length[2]);
		free(out);
	}
	free(roots);
	free(input);
}

/* On both sides of each limit at which the method changes. */
static struct fft_key random_key(struct random *random)
{
	static const int64_t lengths[] = { 1,    2,    3,    5,    7,   16,   30,    33,
		                           61,   67,   128,  251,  257, 360,  1009,  1331,
		                           4097, 4099, 8192, 8232, 514, 9973, 15015, 16384 };
	struct fft_key key = { .batch = INT64_C(1) << random_between(random, 0, 3),
		               .kind = random_between(random, FFT_FORWARD, FFT_COMPLEX_TO_REAL),
		               .rank = random_between(random, 1, FFT_MAX_RANK),
		               .threads = random_between(random, 1, 5),
		               .type = random_one_in(random, 2) ? FFTD_COMPLEX64
		                                                : FFTD_COMPLEX128 };

	do {
		for (int i = 0; i < key.rank; i++)
			key.length[i] = random_pick(random, lengths);
		key.length[key.rank - 1] *= key.kind >= FFT_REAL_TO_COMPLEX ? 2 : 1;
	} while (key.batch * fft_points(&key) > MAX_POINTS);
	return key;
}

Test(instant, every_kind_and_method_is_right)
{
	struct random random = random_start(0);

	for (int round = 0; round < 300; round++) {
		struct fft_key key = random_key(&random);

		assert_right_everywhere(&random, &key);
	}
}

/* One of the interleaved transforms' input or output, as a key without any has it. For free(). */
static char *picked_out(const struct fft_key *key, const char *data, bool written, int64_t line)
{
	bool is_real = key->kind == (written ? FFT_COMPLEX_TO_REAL : FFT_REAL_TO_COMPLEX);
	int64_t each = type_bytes(type_as(key->type, !is_real));
	int64_t bytes = fft_bytes(key, written) / key->interleaved;
	char *alone = must_allocate(bytes);

	for (int64_t at = 0; at < bytes; at += each)
		memcpy(alone + at, data + at * key->interleaved + line * each, each);
	return alone;
}

static void assert_as_if_alone(const struct fft_key *key, const char *input, const char *output,
                               int64_t line)
{
	struct fft_key lone = *key;
	double tolerance = (type_is_double(key->type) ? 1e-14 : 4e-6) * sqrt(fft_points(key));

	lone.interleaved = 0;

	char *in = picked_out(key, input, false, line), *out = picked_out(key, output, true, line);
	char *expected = transformed(&lone, loops_best(), in);
	int64_t wrong = 0;

	for (int64_t i = 0; i < fft_bytes(&lone, true) / type_part_bytes(key->type); i++)
		wrong += !(fabs(part_at(key, out, i) - part_at(key, expected, i)) < tolerance);
	assert_equal(wrong, 0);
	free(in);
	free(out);
	free(expected);
}

Test(instant, interleaved_lines_are_transformed_as_if_each_were_alone)
{
	struct random random = random_start(3);

	for (int round = 0; round < 60; round++) {
		struct fft_key key = random_key(&random);

		key.interleaved = random_between(&random, 2, 19);

		char *input = random_input(&random, &key);

		for (const struct loops *const *loops = all_loops; *loops; loops++) {
			if (!(*loops)->is_supported())
				continue;

			char *output = transformed(&key, *loops, input);

			assert_as_if_alone(&key, input, output, key.interleaved - 1);
			assert_as_if_alone(&key, input, output,
			                   random_between(&random, 0, key.interleaved - 2));
			free(output);
		}
		free(input);
	}
}

/* For free(). The gaps hold NaNs. */
static char *spaced_out(const struct fft_key *key, const char *data, int64_t spacing)
{
	int64_t width = key->interleaved * type_bytes(key->type);
	int64_t pitch = spacing * type_bytes(key->type);
	int64_t rows = key->batch * key->length[0];
	char *spaced = memset(must_allocate(rows * pitch), 0xff, rows * pitch);

	for (int64_t row = 0; data && row < rows; row++)
		memcpy(spaced + row * pitch, data + row * width, width);
	return spaced;
}

static void assert_as_if_packed(struct fft_key key, const struct loops *loops, const char *input,
                                const int64_t spacing[2])
{
	char *packed = transformed(&key, loops, input);

	key.in_place = spacing[0] == spacing[1];

	struct instant *instant = instant_new(&key, loops);
	char *in = spaced_out(&key, input, spacing[0]),
	     *expected = spaced_out(&key, packed, spacing[1]);
	char *out = key.in_place ? in : spaced_out(&key, NULL, spacing[1]);
	char *work = must_allocate(instant_size(&key).work_area);

	instant_run(instant, in, out, work, spacing);
	cr_assert(memcmp(out, expected, fft_bytes(&key, true) / key.interleaved * spacing[1]) == 0);
	instant_free(instant);
	free(out == in ? NULL : out);
	free(in);
	free(packed);
	free(expected);
	free(work);
}

Test(instant, columns_with_gaps_or_in_place_get_the_same_bits)
{
	static const int64_t spacings[] = { 19, 20, 128 };
	struct random random = random_start(4);

	for (int round = 0; round < 60; round++) {
		struct fft_key key = random_key(&random);
		int64_t spacing[] = { random_pick(&random, spacings),
			              random_pick(&random, spacings) };

		key.interleaved = random_between(&random, 2, 19);
		key.rank = 1;
		key.kind = round % 2 ? FFT_FORWARD : FFT_INVERSE;

		char *input = random_input(&random, &key);

		for (const struct loops *const *loops = all_loops; *loops; loops++)
			if ((*loops)->is_supported())
				assert_as_if_packed(key, *loops, input, spacing);
		free(input);
	}
}

Test(instant, the_number_of_threads_changes_no_bit)
{
	struct random random = random_start(1);

	for (int round = 0; round < 100; round++) {
		struct fft_key key = random_key(&random);
		char *input = random_input(&random, &key);
		char *one = transformed(&key, loops_best(), input);

		key.threads += 11;

		char *other = transformed(&key, loops_best(), input);

		cr_assert(memcmp(one, other, fft_bytes(&key, true)) == 0);
		free(input);
		free(one);
		free(other);
	}
}

/* With ten bits in each part, the products are exact. */
static void assert_multiplies(struct random *random, const struct loops *loops,
                              const struct fft_key *key, bool by_conjugate)
{
	char *before = random_input(random, key), *factors = random_input(random, key);
	char *data = memcpy(must_allocate(fft_bytes(key, false)), before, fft_bytes(key, false));

	loops->sweeps[type_is_double(key->type)]->multiply(data, factors, key->length[0],
	                                                   by_conjugate);
	for (int64_t i = 0; i < key->length[0]; i++) {
		long double complex by = element_at(key, factors, i, false);

		cr_assert(element_at(key, data, i, false) ==
		                  element_at(key, before, i, false) *
		                          (by_conjugate ? conjl(by) : by),
		          "%s", loops->name);
	}
	free(before);
	free(factors);
	free(data);
}

Test(instant, rows_of_any_length_are_multiplied)
{
	struct random random = random_start(2);

	for (int round = 0; round < 100; round++) {
		struct fft_key key = { .kind = FFT_FORWARD,
			               .rank = 1,
			               .batch = 1,
			               .length = { 1 + round / 4 },
			               .type = round & 2 ? FFTD_COMPLEX64 : FFTD_COMPLEX128 };

		for (const struct loops *const *loops = all_loops; *loops; loops++)
			if ((*loops)->is_supported())
				assert_multiplies(&random, *loops, &key, round & 1);
	}
}
