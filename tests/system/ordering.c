/* Jobs that touch the same memory take effect in the order they were submitted. */
#include <math.h>
#include <stdlib.h>

#include "tests/support/reference.h"
#include "tests/support/rig.h"

SUITE(ordering);

static fftd_job submit(struct trial *trial, const void *in, void *out, uint32_t flags)
{
	int64_t bytes = trial->in_layout.bytes;
	fftd_job job;

	assert_ok(fftd_submit(trial->client, trial->plan, in, bytes, out, bytes, flags, &job));
	return job;
}

/* X to Y, Y back to X, and X to Y again: any other order reads the NaNs that Y starts with. */
static void assert_there_and_back(struct rig *rig, struct trial_options options)
{
	struct trial *trial = trial_new(rig->client, describe("z2z [64] 256"), &options);
	pid_t worker = rig_stall_worker(rig);
	fftd_job there = submit(trial, trial->in, trial->out, FFTD_FORWARD);
	fftd_job back = submit(trial, trial->out, trial->in, FFTD_INVERSE);
	fftd_job again = submit(trial, trial->in, trial->out, FFTD_FORWARD);

	rig_signal_worker(worker, SIGCONT);
	assert_ok(fftd_wait(rig->client, again, PATIENCE_MS));
	assert_ok(fftd_wait(rig->client, back, 0));
	assert_ok(fftd_wait(rig->client, there, 0));
	for (int64_t i = 0; i < trial->in_layout.elements; i++) {
		struct point now = layout_load(&trial->in_layout, trial->in, i);
		struct point before = trial_input(trial, i);

		cr_assert(hypotl(now.re - before.re, now.im - before.im) <= FLOAT64_TOLERANCE);
		trial_set_input(trial, i, now);
	}
	trial_check(trial);
	trial_free(trial);
}

Test(ordering, a_job_reads_what_the_one_before_it_wrote)
{
	struct rig *rig = rig_start(NULL);

	assert_there_and_back(rig, (struct trial_options){ 0 });
	assert_there_and_back(rig, (struct trial_options){ .ordinary_out = true });
	assert_there_and_back(rig,
	                      (struct trial_options){ .ordinary_in = true, .ordinary_out = true });
	rig_stop(rig);
}

/* Two jobs, each from the trial's input to every other column of its output. */
static void assert_columns_interleave(struct rig *rig, struct fftd_client *second, bool ordinary)
{
	struct fftd_description half =
		describe("c2c 256 [32], input strides 64 2, output strides 64 2");
	struct trial *trial = trial_new(rig->client, describe("c2c 256 [64]"),
	                                &(struct trial_options){ .ordinary_out = ordinary });
	struct fftd_client *clients[2] = { rig->client, second };
	int64_t bytes = layout_of_input(&half).bytes;
	pid_t worker = rig_stall_worker(rig);
	fftd_job jobs[2];

	for (int i = 0; i < 2; i++) {
		fftd_plan plan;

		assert_ok(fftd_plan_create(clients[i], &half, &plan));
		assert_ok(fftd_submit(clients[i], plan, trial->in + 8 * i, bytes,
		                      trial->out + 8 * i, bytes, 0, &jobs[i]));
	}
	rig_signal_worker(worker, SIGCONT);
	for (int i = 1; i >= 0; i--)
		assert_ok(fftd_wait(clients[i], jobs[i], PATIENCE_MS));
	trial_check(trial);
	trial_free(trial);
}

Test(ordering, jobs_may_write_the_even_and_the_odd_columns_of_one_array)
{
	struct rig *rig = rig_start(NULL);
	struct fftd_client *other = rig_connect(rig, 0);

	for (int ordinary = 0; ordinary < 2; ordinary++) {
		assert_columns_interleave(rig, rig->client, ordinary);
		assert_columns_interleave(rig, other, ordinary);
	}
	fftd_disconnect(other);
	rig_stop(rig);
}

Test(ordering, a_job_whose_input_was_cancelled_is_cancelled)
{
	struct rig *rig = rig_start(NULL);
	struct trial *first = trial_new(rig->client, describe("c2c 64"), NULL);
	struct trial *later = trial_new(rig->client, describe("c2c 64"), NULL);
	pid_t worker = rig_stall_worker(rig);

	assert_ok(trial_submit(first));

	fftd_job second = submit(first, first->out, later->in, 0);

	assert_ok(trial_submit(later));
	assert_ok(fftd_cancel(rig->client, second));
	assert_fails(fftd_wait(rig->client, second, PATIENCE_MS), FFTD_E_CANCELLED, "cancelled");
	assert_fails(trial_wait(later), FFTD_E_CANCELLED, "input");

	rig_signal_worker(worker, SIGCONT);
	assert_ok(trial_wait(first));
	trial_check(first);
	cr_assert(trial_is_untouched(later));
	trial_free(first);
	trial_free(later);
	rig_stop(rig);
}

enum {
	LENGTH = 32,
	POINTS = 8 * LENGTH,
	JOBS = 200
};

/* Does to `model` what a job does. Orthonormal scaling keeps all values near 1. */
static void model_job(double (*model)[2], int from, int to)
{
	struct fftd_description description = describe("z2z %d, scaling ortho", LENGTH);
	struct point *result = reference_transform(&description, model + from);

	for (int i = 0; i < LENGTH; i++) {
		model[to + i][0] = result[i].re;
		model[to + i][1] = result[i].im;
	}
	free(result);
}

static void assert_like_one_after_another(struct fftd_client *client, double (*data)[2])
{
	struct fftd_description description = describe("z2z %d, scaling ortho", LENGTH);
	struct random random = random_start(0);
	double model[POINTS][2];
	fftd_plan plan;
	fftd_job job;

	for (int i = 0; i < POINTS; i++)
		for (int part = 0; part < 2; part++)
			data[i][part] = model[i][part] = random_between(&random, -99, 99) / 100.0;
	assert_ok(fftd_plan_create(client, &description, &plan));
	for (int i = 0; i < JOBS; i++) {
		int from = random_between(&random, 0, POINTS - LENGTH);
		int to = random_one_in(&random, 4) ? from
		                                   : random_between(&random, 0, POINTS - LENGTH);
		uint32_t flags = random_one_in(&random, 2) ? FFTD_OVERWRITE : 0;

		assert_ok(fftd_submit(client, plan, data + from, LENGTH * sizeof(*data), data + to,
		                      LENGTH * sizeof(*data), flags, &job));
		model_job(model, from, to);
	}
	for (int i = 0; i < JOBS; i++)
		assert_ok(fftd_wait_any(client, &job, PATIENCE_MS));
	for (int i = 0; i < POINTS; i++)
		cr_assert(hypot(data[i][0] - model[i][0], data[i][1] - model[i][1]) <=
		                  JOBS * FLOAT64_TOLERANCE,
		          "element %d is wrong", i);
}

Test(ordering, randomly_overlapping_jobs_act_as_if_run_one_after_another)
{
	struct rig *rig = rig_start(NULL);
	double ordinary[POINTS][2];
	void *shared;
	int32_t fd;

	assert_ok(fftd_alloc(rig->client, sizeof(ordinary), &shared));
	assert_like_one_after_another(rig->client, shared);
	assert_like_one_after_another(rig->client, ordinary);

	/* From here on the library's own thread moves jobs along. */
	assert_ok(fftd_descriptor(rig->client, &fd));
	assert_like_one_after_another(rig->client, shared);
	assert_like_one_after_another(rig->client, ordinary);
	rig_stop(rig);
}

/* The worker is stopped, so the cancellation comes first. Returns once the client knows that. */
static fftd_job submit_and_cancel(struct rig *rig, struct trial *trial)
{
	pid_t worker = rig_stall_worker(rig);
	uint64_t cancelled = rig_status(rig)->jobs->cancelled;
	fftd_job job = submit(trial, trial->in, trial->out, 0);
	fftd_plan round_trip;

	assert_ok(fftd_cancel(rig->client, job));
	assert_ok(fftd_plan_1d(rig->client, FFTD_C2C, 8, 1, &round_trip));
	rig_signal_worker(worker, SIGCONT);
	eventually(rig_status(rig)->jobs->cancelled > cancelled);
	assert_right(rig->client, describe("c2c 64"), NULL);
	return job;
}

Test(ordering, the_output_of_a_failed_job_is_no_input_until_it_is_written_anew)
{
	struct rig *rig = rig_start(NULL);
	struct trial *trial = trial_new(rig->client, describe("c2c [4] 64"), NULL);
	fftd_job failed = submit_and_cancel(rig, trial);
	fftd_job starved = submit(trial, trial->out, trial->in, 0);

	assert_fails(fftd_wait(rig->client, starved, PATIENCE_MS), FFTD_E_CANCELLED, "earlier job");

	fftd_job anew = submit(trial, trial->in, trial->out, 0);
	fftd_job fed = submit(trial, trial->out, trial->in, 0);

	assert_ok(fftd_wait(rig->client, fed, PATIENCE_MS));
	assert_ok(fftd_wait(rig->client, anew, 0));
	assert_fails(fftd_wait(rig->client, failed, 0), FFTD_E_CANCELLED, "cancelled");
	trial_free(trial);
	rig_stop(rig);
}
