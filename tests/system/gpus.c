/* Several GPUs. One device, or its imitation, is named twice. */
#include "tests/support/drill.h"

TestSuite(gpus, .timeout = 180, .init = only_with_a_gpu_or_its_imitation);
TestSuite(faults_gpus, .timeout = 180, .init = only_with_a_gpu_or_its_imitation);

#define TWO_GPUS "[gpu]\ndevices = 0, 0\n"

/* The active GPU workers, in the order in which they were started. */
static int find_workers(struct rig *rig, pid_t pids[2], uint64_t jobs[2])
{
	const Wire__Status *status = rig_status(rig);
	int count = 0;

	for (size_t i = 0; i < status->n_workers && count < 2; i++) {
		const Wire__WorkerStatus *worker = status->workers[i];

		if (strcmp(worker->backend, "cuda") == 0 && strcmp(worker->state, "active") == 0) {
			pids[count] = worker->pid;
			jobs[count++] = worker->jobs;
		}
	}
	return count;
}

static void submit_all(struct rig *rig, struct trial **trials, int count)
{
	for (int i = 0; i < count; i++) {
		trials[i] = trial_new(rig->client, describe("c2c [8] 512"),
		                      &(struct trial_options){ .seed = i });
		assert_ok(trial_submit(trials[i]));
	}
	eventually(rig_status(rig)->jobs->unfinished == (uint64_t)count);
}

static void finish_all(struct trial **trials, int count)
{
	for (int i = 0; i < count; i++) {
		assert_ends_right(trials[i]);
		trial_free(trials[i]);
	}
}

Test(gpus, a_lone_caller_stays_on_one_and_a_crowd_is_spread_by_load)
{
	struct rig *rig = rig_start(TWO_GPUS);
	struct trial *trials[8];
	uint64_t jobs[2];
	pid_t pids[2];

	for (int i = 0; i < 3; i++)
		assert_right(rig->client, describe("c2c 64"), NULL);
	assert_equal(find_workers(rig, pids, jobs), 2);
	cr_assert(jobs[0] == 3 && jobs[1] == 0);

	for (int i = 0; i < 2; i++)
		rig_signal_worker(pids[i], SIGSTOP);
	submit_all(rig, trials, 8);
	for (int i = 0; i < 2; i++)
		rig_signal_worker(pids[i], SIGCONT);
	finish_all(trials, 8);
	find_workers(rig, pids, jobs);
	cr_assert(jobs[0] == 3 + 4 && jobs[1] == 4);
	rig_stop(rig);
}

Test(faults_gpus, the_jobs_of_one_that_fails_go_to_the_other)
{
	struct rig *rig = rig_start(TWO_GPUS);
	struct trial *trials[8];
	uint64_t jobs[2];
	pid_t pids[2];

	assert_equal(find_workers(rig, pids, jobs), 2);

	pid_t survivor = pids[1];

	for (int i = 0; i < 2; i++)
		rig_signal_worker(pids[i], SIGSTOP);
	submit_all(rig, trials, 8);
	rig_signal_worker(pids[0], SIGKILL);
	eventually(rig_status(rig)->jobs->replayed == 4);
	rig_signal_worker(survivor, SIGCONT);
	finish_all(trials, 8);
	eventually(find_workers(rig, pids, jobs) == 2);
	cr_assert(pids[0] == survivor && jobs[0] == 8);
	assert_equal(rig_status(rig)->recoveries, 1);
	rig_stop(rig);
}

Test(gpus, a_job_for_which_one_has_no_memory_tries_the_other)
{
	struct rig *rig = rig_start(TWO_GPUS ALLOW_DRILLS);
	uint64_t jobs[2];
	pid_t pids[2];

	drill_start(rig, DRILL(ERROR, .code = drill_error_code(ERROR_OF_MEMORY),
	                       .primitive = PRIMITIVE(PLAN), .repeat = 1000));
	assert_right(rig->client, describe("c2c 100"), NULL);
	assert_equal(find_workers(rig, pids, jobs), 2);
	cr_assert(jobs[0] == 0 && jobs[1] == 1);
	rig_stop(rig);
}

Test(faults_gpus, one_that_is_not_there_is_named_and_the_other_serves)
{
	struct rig *rig = rig_start_with(&(struct rig_options){
		.config = "[gpu]\ndevices = 99, 0\n", .backend = "cuda", .unready = true });

	eventually(strcmp(rig_status(rig)->state, "degraded") == 0);
	assert_contains(rig_status(rig)->reason, "worker for GPU 99 cannot start");
	cr_assert_str_eq(rig_status(rig)->serving, "cuda");
	assert_right(rig->client, describe("c2c 64"), NULL);
	rig_kill(rig); /* its descriptors come and go with the worker that keeps failing */
	rig_stop(rig);
}

Test(gpus, all_takes_each_that_a_worker_can_see_and_suspend_lets_go_of_each)
{
	only_with_the_imitation();

	struct rig *rig = rig_start("[gpu]\ndevices = ALL\n");
	uint64_t jobs[2];
	pid_t pids[2];

	assert_equal(find_workers(rig, pids, jobs), 2);
	cr_assert_str_eq(rig_status(rig)->workers[1]->gpu, "1");
	administer(rig, SUSPEND);
	assert_equal(rig_status(rig)->n_workers, 0);
	administer(rig, RESUME);
	assert_equal(find_workers(rig, pids, jobs), 2);
	rig_stop(rig);
}
