/* Handles and data come through the death of a worker, or of fftd, as if nothing had happened. */
#include "tests/support/drill.h"

SUITE(faults_data);

static void assert_known_answer(struct trial *trial)
{
	trial_rewind(trial);
	trial_run(trial);
	assert_output(trial, 0, 8, 0);
	assert_output(trial, 1, -1.80902, 0.587785);
}

Test(faults_data, the_same_handles_give_the_same_answer_from_a_new_worker)
{
	struct rig *rig = rig_start(NULL);
	struct trial *trial = trial_new(rig->client, describe("d2z 10h"), NULL);

	for (int i = 0; i < 10; i++)
		trial_set_input(trial, i, (struct point){ i >= 2, 0 });
	assert_known_answer(trial);
	rig_kill_worker(rig);
	assert_known_answer(trial);
	assert_equal(rig_status(rig)->recoveries, 1);
	trial_free(trial);
	rig_stop(rig);
}

static enum fftd_status execute_with(struct trial *trial, fftd_plan plan)
{
	return fftd_execute(trial->client, plan, trial->in, trial->in_layout.bytes, trial->out,
	                    trial->out_layout.bytes, 0);
}

Test(faults_data, recovery_revives_no_handle_and_a_new_plan_works)
{
	struct rig *rig = rig_start(NULL);
	struct fftd_client *other = rig_connect(rig, 0);
	struct fftd_description description = describe("c2c [4] 512");
	struct trial *foreign = trial_new(other, description, NULL);
	struct trial *trial = trial_new(rig->client, description, NULL);
	fftd_plan destroyed = trial->plan;

	trial_run(foreign);
	trial_run(trial);
	trial_free(trial);
	rig_kill_worker(rig);

	trial = trial_new(rig->client, description, NULL);
	assert_fails(execute_with(trial, 0), FFTD_E_HANDLE, "plan");
	assert_fails(execute_with(trial, destroyed), FFTD_E_HANDLE, "plan");
	assert_fails(execute_with(trial, foreign->plan), FFTD_E_HANDLE, "plan");
	cr_assert(trial_is_untouched(trial));
	trial_run(trial);
	assert_equal(rig_status(rig)->recoveries, 1);
	trial_free(trial);
	trial_free(foreign);
	fftd_disconnect(other);
	rig_stop(rig);
}

/* ---- Jobs that touch the same memory ---- */

/* Two jobs that transform the even and the odd columns of one trial. */
struct columns {
	struct trial *whole;
	fftd_plan half;
	fftd_job jobs[2];
};

static struct columns columns_new(struct fftd_client *client)
{
	struct fftd_description half =
		describe("c2c 256 [160], input strides 320 2, output strides 320 2");
	struct columns columns = { .whole = trial_new(client, describe("c2c 256 [320]"), NULL) };

	assert_ok(fftd_plan_create(client, &half, &columns.half));
	return columns;
}

static void columns_submit(struct columns *columns)
{
	struct trial *whole = columns->whole;

	for (int i = 0; i < 2; i++) {
		int64_t shift = i * whole->in_layout.element_bytes;
		int64_t bytes = whole->in_layout.bytes - shift;

		assert_ok(fftd_submit(whole->client, columns->half, whole->in + shift, bytes,
		                      whole->out + shift, bytes, 0, &columns->jobs[i]));
	}
}

/* How far two pairs of jobs have got when the fault comes. */
enum moment {
	FIRST_JOBS_RUNNING,
	FIRST_JOBS_DONE_UNSEEN,
	SECOND_JOBS_RUNNING,
	MOMENTS
};

static void interrupt_pairs(struct rig *rig, enum moment moment, void (*fault)(struct rig *rig))
{
	struct relay relay = relay_new(rig->client, describe("c2c [80] 512"), moment);
	struct columns columns = columns_new(rig->client);
	pid_t worker = rig_stall_worker(rig);

	assert_ok(relay_submit(&relay));
	columns_submit(&columns);
	eventually(rig_status(rig)->jobs->unfinished == 2);
	if (moment >= FIRST_JOBS_DONE_UNSEEN) {
		rig_signal_worker(worker, SIGCONT);
		eventually(rig_status(rig)->jobs->unfinished == 0);
		rig_signal_worker(worker, SIGSTOP);
	}
	if (moment == SECOND_JOBS_RUNNING)
		eventually(fftd_wait(rig->client, relay.back, 0) == FFTD_E_TIMEOUT &&
		           rig_status(rig)->jobs->unfinished == 2);
	fault(rig);

	assert_ok(trial_wait(relay.there));
	assert_ok(fftd_wait(rig->client, relay.back, PATIENCE_MS));
	for (int i = 0; i < 2; i++)
		assert_ok(fftd_wait(rig->client, columns.jobs[i], PATIENCE_MS));

	const char *verdict = relay_verdict(&relay);

	cr_assert(!verdict, "at moment %d: %s", moment, verdict);
	trial_check(columns.whole);
	assert_ok(fftd_plan_destroy(rig->client, columns.half));
	trial_free(columns.whole);
	relay_free(&relay);
}

static void kill_worker(struct rig *rig)
{
	rig_kill_worker(rig);
}

static void kill_daemon(struct rig *rig)
{
	rig_kill(rig);
	rig_launch(rig);
}

Test(faults_data, jobs_on_the_same_memory_stay_right_whenever_the_worker_dies)
{
	struct rig *rig = rig_start(NULL);

	for (int moment = 0; moment < MOMENTS; moment++)
		interrupt_pairs(rig, moment, kill_worker);
	assert_equal(rig_status(rig)->recoveries, MOMENTS);
	rig_stop(rig);
}

Test(faults_data, jobs_on_the_same_memory_stay_right_whenever_fftd_dies)
{
	struct rig *rig = rig_start(NULL);

	for (int moment = 0; moment < MOMENTS; moment++)
		interrupt_pairs(rig, moment, kill_daemon);
	rig_stop(rig);
}

/* ---- Jobs that cannot be run again ---- */

static struct trial *overwriting_trial(struct rig *rig)
{
	return trial_new(rig->client, describe("c2c [96] 512"),
	                 &(struct trial_options){ .in_place = true, .flags = FFTD_OVERWRITE });
}

/* The stopped worker wrote nothing, so any change would come from a second run. */
static void interrupt_overwriting(void (*fault)(struct rig *rig))
{
	struct rig *rig = rig_start(NULL);
	struct trial *trial = overwriting_trial(rig);

	submit_stalled(rig, &trial, 1);
	fault(rig);
	assert_fails(trial_wait(trial), FFTD_E_INPUT_LOST, "overwriting its input");
	assert_right(rig->client, describe("c2c 64"), NULL);
	assert_equal(rig_status(rig)->jobs->completed, 1);
	assert_equal(rig_status(rig)->jobs->unfinished, 0);
	cr_assert(trial_is_untouched(trial));
	trial_run(trial);
	trial_free(trial);
	rig_stop(rig);
}

Test(faults_data, an_overwriting_job_is_not_run_again_after_its_worker_dies)
{
	interrupt_overwriting(kill_worker);
}

Test(faults_data, an_overwriting_job_is_not_run_again_after_fftd_dies)
{
	only_without_a_real_gpu();
	interrupt_overwriting(kill_daemon);
}

Test(faults_data, a_worker_does_not_retry_an_overwriting_job_that_has_begun)
{
	only_without_a_real_gpu();

	struct rig *rig = rig_start(ALLOW_DRILLS "probe_interval = 0\n");
	struct trial *trial = overwriting_trial(rig);

	for (int kind = ERROR_OF_REQUEST; kind <= ERROR_FATAL; kind++) {
		drill_fail_once(rig, kind, PRIMITIVE(POLL), 0);
		assert_fails(trial_execute(trial), FFTD_E_INPUT_LOST, "overwriting its input");
		trial_rewind(trial);
	}
	trial_run(trial);
	trial_free(trial);
	rig_stop(rig);
}
