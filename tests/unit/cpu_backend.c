/* The CPU backend as the engine sees it: lanes, the threads that help them, and recordings. */
#include <complex.h>
#include <fftw3.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "daemon/worker/backend/backend.h"
#include "daemon/worker/backend/cpu/team.h"
#include "tests/support/check.h"
#include "tests/support/kernel_trial.h"

SUITE(cpu_backend);

enum {
	THREADS = 4
};

static struct gauges gauges;

/* Returns its first bulk lane. */
static int open_backend(bool as_gpu, int64_t poll_ns)
{
	Control__Setup setup = { .as_gpu = as_gpu,
		                 .gpu = "0",
		                 .streams = THREADS,
		                 .chunk_bytes = 4 * MIB,
		                 .memory_bytes = GIB,
		                 .poll_ns = poll_ns };
	struct traits traits;
	struct error error;

	assert_equal(backend_open(&setup, eventfd(0, EFD_NONBLOCK), &gauges, &traits, &error),
	             FFTD_OK);
	return traits.express_lanes;
}

static void run_lane(int lane)
{
	bool done;

	assert_equal(backend_commit(lane, NO_CORE), 0);
	eventually(backend_poll(lane, 0, &done) == 0 && done);
}

/* A trial, as a step. */
struct launch {
	struct kernel_trial *trial;
	struct step step;
	struct operands operands;
};

static struct launch launch_new(struct kernel_trial *trial)
{
	struct launch launch = { trial, { .kind = STEP_KERNEL, .kernel = &trial->kernel }, { 0 } };
	char cause[96];

	cr_assert(backend_compile(&trial->kernel.expression, &launch.operands.kernel, cause,
	                          sizeof(cause)));
	launch.operands.work = must_allocate(backend_kernel_work_bytes(&trial->kernel) + 1);
	return launch;
}

static void launch_on(const struct launch *launch, int lane)
{
	struct operands operands = launch->operands;
	char *arrays[MAX_ACCESSES];

	kernel_trial_arrays(launch->trial, arrays);
	operands.arrays = arrays;
	assert_equal(backend_step(lane, &launch->step, &operands), 0);
}

static void launch_free(struct launch *launch)
{
	backend_uncompile(launch->operands.kernel);
	free(launch->operands.work);
	kernel_trial_free(launch->trial);
}

static bool same_memory(const struct kernel_trial *a, const struct kernel_trial *b)
{
	for (int i = 0; i < a->block_count; i++)
		if (memcmp(a->blocks[i].memory, b->blocks[i].memory, a->blocks[i].bytes) != 0)
			return false;
	return true;
}

Test(cpu_backend, kernels_give_the_same_bits_with_any_number_of_threads)
{
	int lane = open_backend(false, 200 * MICROSECOND);

	for (int round = 0; round < 40; round++) {
		struct launch launches[3];

		for (int i = 0; i < 3; i++) {
			struct random random = random_start(round);

			launches[i] = launch_new(kernel_trial_random(&random, 60000, round % 4));
			launches[i].step.threads = i ? 2 + round % 3 + 8 * (i - 1) : 1;
			launch_on(&launches[i], lane + i);
		}
		assert_equal(backend_commit(lane + 1, NO_CORE), 0);
		run_lane(lane + 2);
		run_lane(lane);
		assert_equal(backend_drain(lane + 1), 0);
		kernel_trial_check(launches[0].trial);
		cr_assert(same_memory(launches[0].trial, launches[1].trial));
		cr_assert(same_memory(launches[0].trial, launches[2].trial));
		for (int i = 0; i < 3; i++)
			launch_free(&launches[i]);
	}
	backend_close();
}

/* Ends early only if all parts run at once. */
static void meet(void *context, int part)
{
	_Atomic int *counts = context;

	(void)part;
	counts[0]++;
	for (int64_t until_ns = now_ns() + PATIENCE; counts[0] < THREADS && now_ns() < until_ns;)
		check_pause();
	counts[1] += counts[0] == THREADS;
}

Test(cpu_backend, sleeping_threads_wake_to_help)
{
	open_backend(false, 0);
	for (int round = 0; round < 20; round++) {
		_Atomic int counts[2] = { 0, 0 };

		check_pause();
		team_run(meet, counts, THREADS);
		assert_equal(counts[1], THREADS);
	}
	backend_close();
}

Test(cpu_backend, a_lane_runs_thousands_of_threaded_transforms_in_order)
{
	enum {
		SIDE = 32,
		STEPS = 4000
	};
	int lane = open_backend(false, 200 * MICROSECOND);
	struct fft_key key = {
		{ SIDE, SIDE }, 1, FFT_FORWARD, 2, THREADS, .type = FFTD_COMPLEX128
	};
	struct step fft = { .kind = STEP_FFT, .fft.repeats = 1 };
	struct step scale = { .kind = STEP_MAP,
		              .map = { MAP_MULTIPLY, FFTD_FLOAT64, 2 * SIDE * SIDE, .width = 1 } };
	double complex data[2][SIDE * SIDE] __attribute__((aligned(FFT_ALIGNMENT)));
	double factor = 1.0 / SIDE;
	struct operands operands = { .with = (char *)&factor };
	int64_t work_bytes;

	assert_equal(backend_plan(&key, &operands.plan, &work_bytes), 0);
	operands.work = must_allocate(work_bytes);
	for (int i = 0; i < SIDE * SIDE; i++)
		data[0][i] = sin(i * i);
	for (int i = 0; i < STEPS / 2; i++) {
		operands.from = (char *)data[i % 2];
		operands.to = (char *)data[!(i % 2)];
		assert_equal(backend_step(lane, &fft, &operands), 0);
		assert_equal(backend_step(lane, &scale, &operands), 0);
	}
	run_lane(lane);
	/* Every four transforms bring it back. */
	for (int i = 0; i < SIDE * SIDE; i++)
		cr_assert(cabs(data[0][i] - sin(i * i)) < 1e-10);
	backend_unplan(operands.plan);
	free(operands.work);
	backend_close();
}

/* Of an impulse at `from`: the bin `to`, as a fraction of a turn. */
static double turns(const struct fft_key *key, int64_t from, int64_t to)
{
	double sum = 0;

	for (int axis = key->rank - 1; axis >= 0; axis--) {
		int64_t n = key->length[axis];

		sum += (double)(from % n * (to % n) % n) / n;
		from /= n;
		to /= n;
	}
	return key->kind == FFT_FORWARD ? -sum : sum;
}

static void assert_transforms_impulses(int lane, struct random *random, const struct fft_key *key,
                                       struct operands *operands)
{
	struct step step = { .kind = STEP_FFT, .fft.repeats = 1 };
	int64_t points = fft_points(key), at = random_between(random, 0, points - 1);
	bool is_double = type_is_double(key->type);
	double worst = 0;

	memset(operands->from, 0, fft_bytes(key, false));
	for (int64_t row = 0; row < key->batch; row++)
		kernel_store(key->type,
		             operands->from +
		                     (row * points + (at + row) % points) * type_bytes(key->type),
		             (union constant){ .real = 1 });
	assert_equal(backend_step(lane, &step, operands), 0);
	run_lane(lane);
	for (int64_t i = 0; i < key->batch * points; i++) {
		double complex bin = is_double ? ((double complex *)operands->to)[i]
		                               : ((float complex *)operands->to)[i];
		double error = cabs(bin - cexp(2 * M_PI * I * turns(key, at + i / points, i)));

		worst = error > worst || isnan(error) ? error : worst;
	}
	cr_assert_lt(worst, is_double ? 1e-13 : 3e-6);
}

Test(cpu_backend, transforms_in_strips_are_right_before_and_after_tuning)
{
	static const struct fft_key keys[] = {
		{ { 256, 256 }, 1, FFT_FORWARD, 2, THREADS, .type = FFTD_COMPLEX64 },
		{ { 131, 128 }, 2, FFT_INVERSE, 2, 3, .type = FFTD_COMPLEX64 },
		{ { 33, 320 }, 1, FFT_FORWARD, 2, 1, .type = FFTD_COMPLEX128 },
		{ { 35, 40, 48 }, 2, FFT_INVERSE, 3, 64, .type = FFTD_COMPLEX128 },
	};
	int lane = open_backend(false, 200 * MICROSECOND);
	struct random random = random_start(0);

	for (const struct fft_key *key = keys; key < keys + ARRAY_SIZE(keys); key++) {
		struct operands operands = { .from = must_allocate(fft_bytes(key, false)),
			                     .to = must_allocate(fft_bytes(key, true)) };
		int64_t work_bytes;

		assert_equal(backend_plan(key, &operands.plan, &work_bytes), 0);
		cr_assert(work_bytes > 0 && work_bytes <= backend_plan_size(key).work_area);
		operands.work = must_allocate(work_bytes);
		assert_transforms_impulses(lane, &random, key, &operands);
		backend_tune(operands.plan);
		assert_transforms_impulses(lane, &random, key, &operands);
		backend_unplan(operands.plan);
		free(operands.from);
		free(operands.to);
		free(operands.work);
	}
	backend_close();
}

/* Of a new plan, on the same input every time. For free(). */
static char *result_of_new_plan(int lane, const struct fft_key *key, bool tuned)
{
	struct step step = { .kind = STEP_FFT, .fft.repeats = 1 };
	struct operands operands = { .from = must_allocate(fft_bytes(key, false)),
		                     .to = must_allocate(fft_bytes(key, true)) };
	int64_t work_bytes, part = type_part_bytes(key->type);

	for (int64_t i = 0; i < fft_bytes(key, false) / part; i++)
		kernel_store(type_as(key->type, false), operands.from + i * part,
		             (union constant){ .real = sin((double)i * i) });
	assert_equal(backend_plan(key, &operands.plan, &work_bytes), 0);
	operands.work = must_allocate(work_bytes + 1);
	if (tuned)
		backend_tune(operands.plan);
	assert_equal(backend_step(lane, &step, &operands), 0);
	run_lane(lane);
	backend_unplan(operands.plan);
	free(operands.from);
	free(operands.work);
	return operands.to;
}

Test(cpu_backend, a_reproducible_plan_gives_the_same_bits_whatever_was_tuned_before)
{
	static const struct fft_key keys[] = {
		{ { 4096 }, 1, FFT_FORWARD, 1, 1, FFTD_COMPLEX64, .reproducible = true },
		{ { 96, 96 }, 1, FFT_INVERSE, 2, THREADS, FFTD_COMPLEX128, .reproducible = true },
		{ { 1000 }, 4, FFT_REAL_TO_COMPLEX, 1, 1, FFTD_COMPLEX128, .reproducible = true },
		{ { 2 * 257 },
		  2,
		  FFT_COMPLEX_TO_REAL,
		  1,
		  THREADS,
		  FFTD_COMPLEX64,
		  .reproducible = true },
	};
	int lane = open_backend(false, 200 * MICROSECOND);

	for (const struct fft_key *key = keys; key < keys + ARRAY_SIZE(keys); key++) {
		struct fft_key ordinary = *key;
		char *first = result_of_new_plan(lane, key, false);

		ordinary.reproducible = false;
		free(result_of_new_plan(lane, &ordinary, true));

		char *again = result_of_new_plan(lane, key, false);

		assert_equal(backend_plan_size(key).tuning, 0);
		cr_assert(memcmp(first, again, fft_bytes(key, true)) == 0);
		free(first);
		free(again);
	}
	backend_close();
}

Test(cpu_backend, only_tuning_calls_the_planner_of_fftw)
{
	struct fft_key key = {
		{ 5040 }, 1, FFT_REAL_TO_COMPLEX, 1, THREADS, .type = FFTD_COMPLEX128
	};
	int lane = open_backend(false, 0);
	char *wisdom[3];

	wisdom[0] = fftw_export_wisdom_to_string();
	for (int tuned = 0; tuned < 2; tuned++) {
		free(result_of_new_plan(lane, &key, tuned));
		wisdom[1 + tuned] = fftw_export_wisdom_to_string();
	}
	cr_assert_str_eq(wisdom[1], wisdom[0]);
	cr_assert_gt(strlen(wisdom[2]), strlen(wisdom[0]));
	for (int i = 0; i < 3; i++)
		free(wisdom[i]);
	backend_close();
}

Test(cpu_backend, the_outer_planes_of_each_spectrum_become_hermitian)
{
	enum {
		ROWS = 2,
		A = 3,
		B = 4,
		WIDTH = 3,
		BINS = ROWS * A * B * WIDTH
	};
	int lane = open_backend(false, 0);
	struct step step = { .kind = STEP_MAP,
		             .map = { MAP_HERMITIAN, FFTD_COMPLEX64, ROWS, WIDTH,
		                      .hermitian.outer = { A, B } } };
	struct random random = random_start(0);
	float complex given[BINS], bins[BINS];

	for (int i = 0; i < BINS; i++)
		bins[i] = given[i] = random_between(&random, -99, 99) + I * (float)(i + 1);
	assert_equal(backend_step(lane, &step, &(struct operands){ .to = (char *)bins }), 0);
	run_lane(lane);
	for (int i = 0; i < BINS; i++) {
		int k = i % WIDTH, b = i / WIDTH % B, a = i / WIDTH / B % A,
		    row = i / WIDTH / B / A;
		int image = ((row * A + (A - a) % A) * B + (B - b) % B) * WIDTH + k;

		cr_assert(bins[i] == (k == 1 ? given[i] : (given[i] + conjf(given[image])) / 2));
	}
	backend_close();
}

Test(cpu_backend, the_imitation_runs_a_recording_only_when_it_is_replayed)
{
	int lane = open_backend(true, 0);
	struct random random = random_start(0);
	struct launch launch =
		launch_new(kernel_trial_of_types(&random, FFTD_INT8, FFTD_FLOAT32, 1000));
	const struct kernel_block *result = &launch.trial->blocks[1];

	cr_assert(backend_begin_recording(lane));
	launch_on(&launch, lane);
	cr_assert_null(backend_end_recording(lane, false));
	cr_assert(backend_begin_recording(lane));
	launch_on(&launch, lane);

	struct backend_recording *recording = backend_end_recording(lane, true);

	assert_equal(gauges.graphs_recorded, 1);
	run_lane(lane);
	cr_assert(memcmp(result->memory, result->original, result->bytes) == 0);
	launch.step = (struct step){ 0 };
	for (int other = lane; other < lane + 2; other++) {
		kernel_trial_reset(launch.trial);
		assert_equal(backend_replay(other, recording), 0);
		run_lane(other);
		kernel_trial_check(launch.trial);
	}
	backend_forget_recording(recording);
	launch_free(&launch);
	backend_close();
}

/* Threads prefer their own lanes, and would all wait for one that none of them has taken. */
Test(cpu_backend, more_lanes_than_threads_can_take_turns)
{
	int first_lane = open_backend(false, 200 * MICROSECOND), from = 0, to;
	struct step write = { STEP_COPY, .copy = { .width = sizeof(to), .height = 1 } };
	_Atomic int64_t turns = 0;

	for (int turn = 0; turn < 2000; turn++) {
		int lane = first_lane + turn * 5 % (3 * THREADS);
		struct operands operands = { (char *)&from, (char *)&to, .turns = &turns,
			                     .turn = turn };
		bool done;

		eventually(backend_poll(lane, 0, &done) == 0 && done);
		assert_equal(backend_step(lane, &write, &operands), 0);
		assert_equal(backend_commit(lane, NO_CORE), 0);
	}
	eventually(turns == 2000);
	backend_close();
}

/* Each lane ends by writing its number to one cell, and the earlier ones have more to do first. */
Test(cpu_backend, steps_that_take_turns_run_in_order)
{
	int first_lane = open_backend(false, 0), numbers[THREADS], cell = -1;
	char *bulk = must_allocate(THREADS * 8 * MIB);
	struct step delay = { STEP_COPY, .copy = { .width = 4 * MIB, .height = 16 } };
	struct step write = { STEP_COPY, .copy = { .width = sizeof(cell), .height = 1 } };
	_Atomic int64_t turns = 0;

	for (int i = 0; i < THREADS; i++) {
		struct operands filling = { bulk + i * 8 * MIB,
			                    .to = bulk + (2 * i + 1) * 4 * MIB };
		struct operands writing = { (char *)&numbers[i], (char *)&cell, .turns = &turns,
			                    .turn = i };

		numbers[i] = i;
		for (int more = i; more < THREADS - 1; more++)
			assert_equal(backend_step(first_lane + i, &delay, &filling), 0);
		assert_equal(backend_step(first_lane + i, &write, &writing), 0);
		assert_equal(backend_commit(first_lane + i, NO_CORE), 0);
	}
	for (int i = 0; i < THREADS; i++)
		assert_equal(backend_drain(first_lane + i), 0);
	assert_equal(cell, THREADS - 1);
	assert_equal(turns, THREADS);
	backend_close();
	free(bulk);
}
