/* The tests' own reference, against known values and against the definition of the DFT. */
#include <math.h>
#include <stdlib.h>

#include "tests/support/check.h"
#include "tests/support/describe.h"
#include "tests/support/random.h"
#include "tests/support/reference.h"

SUITE(reference);

static void assert_gives(const char *name, const double *input, const double (*expected)[2],
                         int64_t count)
{
	struct fftd_description d = describe("%s", name);
	struct point *output = reference_transform(&d, input);

	assert_equal(layout_of_output(&d).elements, count);
	for (int64_t i = 0; i < count; i++)
		cr_assert(hypotl(output[i].re - expected[i][0], output[i].im - expected[i][1]) <
		                  1e-7,
		          "%s gives %Lg%+Lgi at %" PRId64, name, output[i].re, output[i].im, i);
	free(output);
}

#define VALUES(...) (const double[][2]){ __VA_ARGS__ }, ARRAY_SIZE(((double[][2]){ __VA_ARGS__ }))

/* Read as complex, the input is 1+2i, 3+5i, 7+11i, 13+17i. The values are those of numpy.fft. */
Test(reference, agrees_with_numpy)
{
	static const double x[] = { 1, 2, 3, 5, 7, 11, 13, 17 };

	assert_gives("z2z 4", x, VALUES({ 24, 35 }, { -18, 1 }, { -8, -9 }, { 6, -19 }));
	assert_gives("z2z inverse 2:3, scaling ortho", x,
	             VALUES({ 2.30940108, 4.04145188 }, { -2.78867513, 1.21132487 },
	                    { 2.21132487, -1.78867513 }));
	assert_gives("z2z 2 [2], scaling forward", x,
	             VALUES({ 4, 6.5 }, { 8, 11 }, { -3, -4.5 }, { -5, -6 }));
	assert_gives("d2z 3, input strides -2", x,
	             VALUES({ 11, 0 }, { 5, -1.73205081 }, { 5, 1.73205081 }));
	assert_gives("d2z 3h 2", x,
	             VALUES({ 29, 0 }, { -7, 0 }, { -10, 8.66025404 }, { 2, -1.73205081 }));
	assert_gives("d2z inverse 8:4h", x, VALUES({ 2.75, 0 }, { -0.5, -0.75 }, { -0.75, 0 }));
	assert_gives("z2d 4h", x, VALUES({ 3.5, 0 }, { -4, 0 }, { 0.5, 0 }, { 1, 0 }));
	assert_gives("z2d forward 5h", x,
	             VALUES({ 21, 0 }, { 13.9697048, 0 }, { -14.5732549, 0 }, { 15.5175268, 0 },
	                    { -30.9139767, 0 }));
	assert_gives("z2d 2 3h", x,
	             VALUES({ 6.66666667, 0 }, { -7.68418629, 0 }, { 5.01751963, 0 },
	                    { -4.33333333, 0 }, { 4.13076828, 0 }, { -2.79743495, 0 }));
}

Test(reference, its_fast_methods_agree_with_the_definition)
{
	static const int lengths[] = { 49, 64, 127, 1000, 1024 };
	struct random random = random_start(0);
	double input[1024][2];

	for (size_t i = 0; i < ARRAY_SIZE(input); i++)
		for (int part = 0; part < 2; part++)
			input[i][part] = random_between(&random, -1000, 1000);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		struct fftd_description d = describe("z2z %d", lengths[i]);
		struct point *output = reference_transform(&d, input);

		for (int k = 0; k < lengths[i]; k += 7) {
			struct point sum = { 0, 0 };

			for (int j = 0; j < lengths[i]; j++) {
				struct point root = reference_root(j * k, lengths[i]);

				sum.re += input[j][0] * root.re - input[j][1] * root.im;
				sum.im += input[j][0] * root.im + input[j][1] * root.re;
			}
			cr_assert(hypotl(output[k].re - sum.re, output[k].im - sum.im) <
			                  2e-17 * 1000 * sqrt(lengths[i]),
			          "bin %d of %d", k, lengths[i]);
		}
		free(output);
	}
}
