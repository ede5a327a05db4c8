/* Past [limits] pinned_bytes, jobs are slower but not refused. Each trial here has about 1 MiB. */
#include "tests/support/drill.h"

TestSuite(pinning, .timeout = 180, .init = only_with_a_gpu_or_its_imitation);
TestSuite(faults_pinning, .timeout = 180, .init = only_with_a_gpu_or_its_imitation);

#define LIMIT (2 * MIB + MIB / 2)
#define CONFIG "[limits]\npinned_bytes = 2560K\n"
#define WORK "c2c [64] 1024"

static uint64_t bytes_in_gpu_worker(struct rig *rig)
{
	return rig_find_worker(rig, "cuda", "active")->buffers->bytes;
}

Test(pinning, jobs_that_must_run_on_the_gpu_take_turns_within_the_limit)
{
	struct rig *rig = rig_start(CONFIG);
	struct trial *trials[5];

	for (size_t i = 0; i < ARRAY_SIZE(trials); i++)
		trials[i] = trial_new(rig->client, describe(WORK), NULL);

	pid_t worker = submit_stalled(rig, trials, ARRAY_SIZE(trials));

	cr_assert(rig_status(rig)->pinned_bytes > 2 * MIB &&
	          rig_status(rig)->pinned_bytes <= LIMIT);
	rig_signal_worker(worker, SIGCONT);
	for (size_t i = 0; i < ARRAY_SIZE(trials); i++)
		assert_ends_right(trials[i]);
	eventually(bytes_in_gpu_worker(rig) <= LIMIT);
	for (size_t i = 0; i < ARRAY_SIZE(trials); i++) {
		trial_refill(trials[i]);
		trial_run(trials[i]);
		cr_assert_leq(rig_status(rig)->pinned_bytes, LIMIT);
	}
	for (size_t i = 0; i < ARRAY_SIZE(trials); i++)
		trial_free(trials[i]);
	eventually(rig_status(rig)->pinned_bytes == 0);
	rig_stop(rig);
}

Test(pinning, a_job_larger_than_the_limit_goes_to_the_cpu_or_is_pinned_only_while_it_runs)
{
	struct rig *rig =
		rig_start_with(&(struct rig_options){ .config = CONFIG, .backend = "auto" });
	struct fftd_description large = describe("c2c [512] 1024");
	struct trial *free_to_move = trial_new(rig->client, large, NULL);
	struct trial *bound = trial_new(rig->client, pinned(large, FFTD_BACKEND_CUDA), NULL);

	for (int i = 0; i < 3; i++)
		cr_assert_not(runs_on_gpu(rig, free_to_move));
	assert_equal(bytes_in_gpu_worker(rig), 0);
	cr_assert(runs_on_gpu(rig, bound));
	assert_equal(rig_status(rig)->pinned_bytes, 0);
	eventually(bytes_in_gpu_worker(rig) == 0);
	trial_free(free_to_move);
	trial_free(bound);
	rig_stop(rig);
}

Test(faults_pinning, a_job_that_waits_for_room_is_not_passed_and_suspending_unpins_all)
{
	struct rig *rig = rig_start(CONFIG);
	struct trial *trials[] = { trial_new(rig->client, describe(WORK), NULL),
		                   trial_new(rig->client, describe("c2c [128] 1024"), NULL),
		                   trial_new(rig->client, describe("c2c 64"), NULL) };
	pid_t worker = submit_stalled(rig, trials, ARRAY_SIZE(trials));

	rig_signal_worker(worker, SIGKILL);
	for (size_t i = 0; i < ARRAY_SIZE(trials); i++)
		assert_ends_right(trials[i]);
	assert_equal(event_of(rig, worker)->jobs_replayed, 1);
	cr_assert_gt(rig_status(rig)->pinned_bytes, 0);
	administer(rig, SUSPEND);
	assert_equal(rig_status(rig)->pinned_bytes, 0);
	for (size_t i = 0; i < ARRAY_SIZE(trials); i++)
		trial_free(trials[i]);
	rig_stop(rig);
}
