/*
 * More elements than 32 bits can count. Each input is a few bins, and each output a plane wave,
 * so the only large array is the output, and no reference transform is needed.
 */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/reference.h"
#include "tests/support/rig.h"

TestSuite(long_huge, .timeout = 1800);

static void need_memory(int64_t bytes)
{
	if (sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < bytes)
		cr_skip_test("this needs a machine with %" PRId64 " GiB of memory", bytes / GIB);
}

/* `spectrum` holds complex64 bins. The output starts as zeros, which no right answer is. */
static const float *transform(struct rig *rig, struct fftd_description description,
                              const float *spectrum)
{
	struct layout in = layout_of_input(&description), out = layout_of_output(&description);
	fftd_plan plan;
	void *output;

	cr_assert_gt(out.elements, INT64_C(1) << 31);
	assert_ok(fftd_plan_create(rig->client, &description, &plan));
	assert_ok(fftd_alloc(rig->client, out.bytes, &output));
	assert_ok(fftd_execute(rig->client, plan, spectrum, in.bytes, output, out.bytes, 0));
	return output;
}

/* The samples are cos(2 pi (cycles * i + phase) / length), given such a table of cosines. */
static void assert_wave(const float *row, const double *cosines, int length, int cycles, int phase)
{
	double squares = 0;

	for (int i = 0, at = phase % length; i < length; i++) {
		squares += (row[i] - cosines[at]) * (row[i] - cosines[at]);
		at += at + cycles < length ? cycles : cycles - length;
	}

	double error = sqrt(squares / (length / 2.0));

	cr_assert(error <= FLOAT32_TOLERANCE, "a row has the relative error %g", error);
}

static double *cosines_new(int length)
{
	double *cosines = must_allocate(length * sizeof(*cosines));

	for (int i = 0; i < length; i++)
		cosines[i] = reference_root(i, length).re;
	return cosines;
}

Test(long_huge, a_batch_is_scaled_to_its_last_element)
{
	enum {
		TONES = 9,
		COPIES = 58255,
		LENGTH = 4096,
		BINS = 16
	};
	float spectra[TONES][BINS][2] = { 0 };

	need_memory(12 * GIB);

	struct rig *rig = rig_start(NULL);
	double *cosines = cosines_new(LENGTH);

	for (int tone = 0; tone < TONES; tone++)
		spectra[tone][tone + 1][0] = LENGTH / 2.0;

	const float *rows = transform(rig,
	                              describe("c2r [%d] [%d] %d:%dh, input strides 0 %d 1", COPIES,
	                                       TONES, BINS, LENGTH, BINS),
	                              spectra[0][0]);

	for (int64_t row = 0; row < COPIES * TONES; row++)
		assert_wave(rows + row * LENGTH, cosines, LENGTH, row % TONES + 1, 0);
	free(cosines);
	rig_stop(rig);
}

Test(long_huge, one_transform_is_divided_by_all_its_points)
{
	enum {
		PLANES = 1280,
		ROWS = 320,
		LENGTH = 6400 /* a multiple of both */
	};
	float spectrum[2][2][2][2] = { 0 };

	need_memory(64 * GIB);

	struct rig *rig = rig_start(NULL);
	double *cosines = cosines_new(LENGTH);

	spectrum[1][1][1][0] = PLANES * ROWS * (LENGTH / 2.0);

	const float *rows = transform(rig, describe("c2r 2:%d 2:%d 2:%dh", PLANES, ROWS, LENGTH),
	                              spectrum[0][0][0]);

	for (int64_t row = 0; row < PLANES * ROWS; row++)
		assert_wave(rows + row * LENGTH, cosines, LENGTH, 1,
		            row / ROWS * (LENGTH / PLANES) + row % ROWS * (LENGTH / ROWS));
	free(cosines);
	rig_stop(rig);
}
