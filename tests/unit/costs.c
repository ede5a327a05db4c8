/* daemon/jobs/costs.c: what is expected of a plan's jobs before and after any has been timed. */
#include "daemon/jobs/costs.h"

#include <stdlib.h>

#include "proto/problem/description.h"
#include "tests/support/check.h"

SUITE(costs);

static struct costs costs_of(struct fftd_description description)
{
	struct error error;
	struct costs costs;

	cr_assert(!description_check(&description, &error), "%s", error.text);

	struct signature *signature = description_signature(&description);

	costs_init(&costs, signature->work);
	free(signature);
	return costs;
}

static struct fftd_description transform(int64_t points)
{
	return (struct fftd_description){
		.size = sizeof(struct fftd_description),
		.in_type = FFTD_COMPLEX64,
		.out_type = FFTD_COMPLEX64,
		.direction = FFTD_FORWARD,
		.rank = 1,
		.axes = { { .extent = points,
		            .length = points,
		            .in_stride = 1,
		            .out_stride = 1,
		            .role = FFTD_AXIS_FFT } },
	};
}

Test(costs, the_first_guess_is_the_gpu_above_8192_points)
{
	struct costs small = costs_of(transform(8192)), large = costs_of(transform(10000));

	assert_equal(costs_favourite(&small), DEVICE_CPU);
	assert_equal(costs_favourite(&large), DEVICE_GPU);
}

Test(costs, much_work_on_few_bytes_is_priced_by_the_work)
{
	struct fftd_description welch = transform(8192);

	welch.rank = 2;
	welch.hop = 1;
	welch.out_type = FFTD_FLOAT32;
	welch.result = FFTD_POWER;
	welch.axes[1] = welch.axes[0];
	welch.axes[0] = (struct fftd_axis){ .extent = 16000,
		                            .length = 16000 - 8192 + 1,
		                            .in_stride = 1,
		                            .role = FFTD_AXIS_FRAMES,
		                            .flags = FFTD_AVERAGE };

	struct costs costs = costs_of(welch);

	assert_equal(costs_favourite(&costs), DEVICE_GPU);
	cr_assert_gt(costs_expected_ns(&costs, DEVICE_GPU), 100 * MILLISECOND);
}

Test(costs, measured_times_replace_the_guess)
{
	struct costs costs = costs_of(transform(1 << 20));

	costs_record(&costs, DEVICE_CPU, 0, 100 * MICROSECOND);
	assert_equal(costs_expected_ns(&costs, DEVICE_CPU), 100 * MICROSECOND);
	assert_equal(costs_favourite(&costs), DEVICE_GPU);
	costs_record(&costs, DEVICE_GPU, 0, 200 * MICROSECOND);
	assert_equal(costs_favourite(&costs), DEVICE_CPU);
}

Test(costs, one_slow_job_does_not_overturn_the_guess)
{
	struct costs costs = costs_of(transform(1 << 17));

	costs_record(&costs, DEVICE_CPU, 0, 100 * MICROSECOND);
	costs_record(&costs, DEVICE_GPU, 0, 200 * MICROSECOND);
	for (int job = 0; job < 10; job++) {
		assert_equal(costs_choose(&costs, (struct load){ .cpu_threads = 16 }, SECOND),
		             DEVICE_GPU);
		costs_record(&costs, DEVICE_GPU, 0, 70 * MICROSECOND);
	}
}

Test(costs, one_stall_hardly_lengthens_a_queue)
{
	struct costs costs = costs_of(transform(1 << 14));

	costs_record(&costs, DEVICE_CPU, 0, 40 * MICROSECOND);
	for (int job = 0; job < 5000; job++)
		costs_record(&costs, DEVICE_CPU, 11, 51 * MICROSECOND);
	for (int job = 0; job < 12; job++)
		costs_record(&costs, DEVICE_CPU, 11, 5 * MILLISECOND);
	cr_assert_lt(costs.on[DEVICE_CPU].each_ns, 3 * MICROSECOND);
}

Test(costs, a_job_timed_while_the_clock_stood_still_is_no_measurement)
{
	struct costs costs = costs_of(transform(1 << 17));

	costs_record(&costs, DEVICE_GPU, 3, 0);
	assert_equal(costs_expected_ns(&costs, DEVICE_GPU), costs.guessed_ns);
	costs_record(&costs, DEVICE_GPU, 0, 70 * MICROSECOND);
	assert_equal(costs_expected_ns(&costs, DEVICE_GPU), 70 * MICROSECOND);
}
