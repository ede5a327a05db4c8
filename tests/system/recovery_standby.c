/* How many GPU workers fftd keeps: two, one, or none while it is idle. */
#include "tests/support/drill.h"

SUITE(faults_standby);

static int gpu_workers(struct rig *rig)
{
	const Wire__Status *status = rig_status(rig);
	int count = 0;

	for (size_t i = 0; i < status->n_workers; i++)
		count += strcmp(status->workers[i]->backend, "cuda") == 0;
	return count;
}

static pid_t await_standby(struct rig *rig, uint64_t plans)
{
	const Wire__WorkerStatus *standby;

	eventually((standby = rig_find_worker(rig, "cuda", "standby")) &&
	           standby->plans->cached >= plans);
	return standby->pid;
}

Test(faults_standby, it_takes_over_with_the_hot_plans_built_and_is_replaced_in_turn)
{
	only_with_a_gpu_or_its_imitation();

	struct rig *rig = rig_start("[gpu]\nstandby = yes\n");
	struct trial *trial = trial_new(rig->client, describe("c2c 4096"), NULL);

	trial_run(trial);
	trial_run(trial);
	trial_refill(trial);

	pid_t standby = await_standby(rig, 1);

	rig_signal_worker(submit_stalled(rig, &trial, 1), SIGKILL);
	assert_ends_right(trial);

	const Wire__WorkerStatus *active = rig_find_worker(rig, "cuda", "active");

	assert_equal(active->pid, standby);
	assert_equal(active->plans->misses, 1);
	assert_equal(active->plans->hits, 1);
	cr_assert_neq(await_standby(rig, 1), standby);
	assert_equal(rig_status(rig)->recoveries, 1);
	trial_free(trial);
	rig_stop(rig);
}

Test(faults_standby, its_own_death_does_not_disturb_the_active_worker)
{
	only_with_the_imitation();

	struct rig *rig = rig_start("[gpu]\nstandby = yes\n");
	pid_t active = rig_worker(rig), standby = await_standby(rig, 0);

	rig_signal_worker(standby, SIGKILL);
	assert_right(rig->client, describe("c2c 4096"), NULL);
	eventually(await_standby(rig, 0) != standby);
	assert_equal(rig_worker(rig), active);
	assert_equal(rig_status(rig)->recoveries, 0);
	rig_stop(rig);
}

static void assert_recovers_from_scratch(struct rig *rig)
{
	struct trial *trial = trial_new(rig->client, describe("c2c 4096, on cuda"), NULL);

	rig_signal_worker(submit_stalled(rig, &trial, 1), SIGKILL);
	assert_ends_right(trial);
	assert_equal(rig_status(rig)->recoveries, 1);
	trial_free(trial);
}

Test(faults_standby, it_can_be_switched_off)
{
	only_with_the_imitation();

	struct rig *rig = rig_start("[gpu]\nstandby = no\n");

	assert_equal(gpu_workers(rig), 1);
	assert_recovers_from_scratch(rig);
	assert_equal(gpu_workers(rig), 1);
	rig_stop(rig);
}

/* The lock plays a card in exclusive mode. */
Test(faults_standby, fftd_does_without_it_where_a_second_context_is_refused)
{
	only_with_the_imitation();

	struct rig *rig = scripted_rig("", "exec 9>\"$0.lock\"; flock -n 9 || exit 1");

	rig_launch(rig);
	rig->client = rig_connect(rig, 0);
	eventually(strstr(rig_log(rig), "running without a standby"));
	cr_assert_str_eq(rig_status(rig)->state, "ready");
	assert_equal(rig_status(rig)->recoveries, 0);
	assert_recovers_from_scratch(rig);
	cr_assert_str_eq(rig_status(rig)->state, "ready");
	rig_stop(rig);
}

Test(faults_standby, an_idle_gpu_is_let_go_and_taken_back_for_the_next_job)
{
	only_with_a_gpu_or_its_imitation();

	struct rig *rig = rig_start_with(&(struct rig_options){
		"[gpu]\nstandby = yes\nidle_release = 300ms\n", .backend = "auto" });
	struct trial *trial = trial_new(rig->client, describe("c2c 4096, on cuda"), NULL);

	eventually(gpu_workers(rig) == 0);
	cr_assert_str_eq(rig_status(rig)->state, "ready");
	assert_contains(rig_status(rig)->reason, "idle");
	assert_right(rig->client, describe("c2c 16"), NULL);
	assert_equal(gpu_workers(rig), 0);

	trial_run(trial);
	assert_equal(rig_status(rig)->jobs->on_cuda, 1);
	eventually(gpu_workers(rig) == 0);
	assert_equal(rig_status(rig)->recoveries, 0);
	trial_free(trial);
	rig_stop(rig);
}
