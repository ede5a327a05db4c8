/* While no GPU works, and when it returns. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/drill.h"

SUITE(faults_degraded);

#define LARGE "c2c [96] 512"

static void break_gpu(struct rig *rig)
{
	file_write(path_in(rig, "gpu.broken"), "");
}

static void mend_gpu(struct rig *rig)
{
	assert_equal(unlink(path_in(rig, "gpu.broken")), 0);
}

/* Each start of its GPU worker adds a byte to "gpu.starts". */
static struct rig *start_with_broken_gpu(const char *config)
{
	only_with_the_imitation();

	struct rig *rig =
		scripted_rig(config, "echo >>\"$0.starts\"; test -e \"$0.broken\" && exit 3");

	break_gpu(rig);
	rig_launch(rig);
	rig->client = rig_connect(rig, 0);
	return rig;
}

static bool is_in_state(struct rig *rig, const char *state, const char *serving)
{
	const Wire__Status *status = rig_status(rig);

	return strcmp(status->state, state) == 0 && strcmp(status->serving, serving) == 0;
}

Test(faults_degraded, the_cpu_serves_from_the_start_until_the_gpu_appears)
{
	struct rig *rig = start_with_broken_gpu("");
	struct trial *trial = trial_new(rig->client, describe(LARGE), NULL);
	struct trial *tied = trial_new(rig->client, describe(LARGE ", on cuda"), NULL);

	cr_assert(is_in_state(rig, "degraded", "cpu"));
	assert_contains(rig_status(rig)->reason, "cuda worker cannot start: exited with status 3");
	trial_run(trial);
	assert_equal(rig_status(rig)->jobs->on_cpu, 1);
	assert_fails(trial_execute(tied), FFTD_E_UNAVAILABLE, "exited with status 3");

	mend_gpu(rig);
	eventually(is_in_state(rig, "ready", "cuda"));
	eventually(runs_on_gpu(rig, trial));
	trial_run(tied);
	trial_free(tied);
	trial_free(trial);
	rig_stop(rig);
}

Test(faults_degraded, the_cpu_finishes_the_job_of_a_gpu_that_is_gone)
{
	struct rig *rig = start_with_broken_gpu("[gpu]\nstandby = no\n");
	struct trial *trial = trial_new(rig->client, describe(LARGE), NULL);

	mend_gpu(rig);

	pid_t worker = submit_stalled(rig, &trial, 1);

	break_gpu(rig);
	rig_signal_worker(worker, SIGKILL);
	assert_ends_right(trial);
	assert_equal(rig_status(rig)->jobs->replayed, 1);
	assert_equal(rig_status(rig)->jobs->on_cpu, 1);
	eventually(is_in_state(rig, "degraded", "cpu"));

	mend_gpu(rig);
	eventually(is_in_state(rig, "ready", "cuda"));
	eventually(runs_on_gpu(rig, trial));
	trial_free(trial);
	rig_stop(rig);
}

Test(faults_degraded, jobs_can_be_made_to_wait_for_the_gpu)
{
	struct rig *rig = start_with_broken_gpu("[gpu]\nwhen_unavailable = wait\n");
	struct trial *trial = trial_new(rig->client, describe(LARGE), NULL);

	cr_assert(is_in_state(rig, "degraded", "none"));
	assert_ok(trial_submit(trial));
	eventually(rig_status(rig)->jobs->unfinished == 1);
	assert_right(rig->client, describe(LARGE ", on cpu"), NULL);
	assert_status(fftd_wait(rig->client, trial->job, 0), FFTD_E_TIMEOUT);

	mend_gpu(rig);
	assert_ends_right(trial);
	cr_assert(is_in_state(rig, "ready", "cuda"));
	trial_free(trial);
	rig_stop(rig);
}

Test(faults_degraded, the_wait_has_a_limit)
{
	struct rig *rig = start_with_broken_gpu(
		"[gpu]\nwhen_unavailable = wait\n[recovery]\nmax_wait = 200ms\n");
	struct trial *trial = trial_new(rig->client, describe(LARGE), NULL);
	int64_t start_ns = now_ns();

	assert_fails(trial_execute(trial), FFTD_E_UNAVAILABLE, "max_wait");
	assert_contains(fftd_error(), "exited with status 3");
	cr_assert_geq(now_ns() - start_ns, 200 * MILLISECOND);
	cr_assert(trial_is_untouched(trial));
	trial_free(trial);
	rig_stop(rig);
}

Test(faults_degraded, jobs_can_be_made_to_fail_without_the_gpu)
{
	struct rig *rig = start_with_broken_gpu("[gpu]\nwhen_unavailable = fail\n");
	struct trial *trial = trial_new(rig->client, describe(LARGE), NULL);

	cr_assert(is_in_state(rig, "degraded", "none"));
	assert_fails(trial_execute(trial), FFTD_E_UNAVAILABLE, "exited with status 3");
	assert_right(rig->client, describe(LARGE ", on cpu"), NULL);

	mend_gpu(rig);
	eventually(is_in_state(rig, "ready", "cuda"));
	eventually(runs_on_gpu(rig, trial));
	trial_free(trial);
	rig_stop(rig);
}

static int count_starts(struct rig *rig)
{
	char *marks = file_read(path_in(rig, "gpu.starts"));
	int count = strlen(marks);

	free(marks);
	return count;
}

/* Two restarts are immediate, and the next four wait 50, 100, 200 and 400 ms. */
Test(faults_degraded, restarts_back_off)
{
	int64_t start_ns = now_ns();
	struct rig *rig = start_with_broken_gpu("");

	eventually(count_starts(rig) >= 7);
	cr_assert_geq(now_ns() - start_ns, 750 * MILLISECOND);

	const char *warning = strstr(rig_log(rig), "cannot start");

	cr_assert(warning && !strstr(warning + 1, "cannot start"), "not warned exactly once");
	rig_stop(rig);
}

Test(faults_degraded, suspend_lets_go_of_the_gpu_and_resume_takes_it_back)
{
	only_with_a_gpu_or_its_imitation();

	struct rig *rig = rig_start_with(
		&(struct rig_options){ "[gpu]\nstandby = yes\n", .backend = "auto" });
	struct trial *trial = trial_new(rig->client, describe(LARGE), NULL);
	pid_t worker = rig_worker(rig);

	eventually(runs_on_gpu(rig, trial));
	administer(rig, SUSPEND);
	cr_assert(process_has_ended(worker));
	assert_equal(rig_status(rig)->n_workers, 1);
	cr_assert(is_in_state(rig, "degraded", "cpu"));
	assert_contains(rig_status(rig)->reason, "suspended");
	trial_refill(trial);
	trial_run(trial);
	assert_equal(rig_status(rig)->n_workers, 1);

	administer(rig, RESUME);
	cr_assert(is_in_state(rig, "ready", "cuda"));
	assert_right(rig->client, describe(LARGE ", on cuda"), NULL);
	assert_equal(rig_status(rig)->recoveries, 0);
	trial_free(trial);
	rig_stop(rig);
}
