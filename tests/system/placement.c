/* Which backend gets a job, and which plans are built before any job asks for them. */
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/drill.h"

SUITE(placement);
SUITE(faults_placement);

#define TINY "c2c 16"
#define LARGE "c2c [256] 1024"

static struct rig *start_with_both_backends(void)
{
	only_with_a_gpu_or_its_imitation();
	return rig_start_with(&(struct rig_options){ .backend = "auto" });
}

static int count_on_gpu(struct rig *rig, const char *description, int runs)
{
	struct trial *trial = trial_new(rig->client, describe("%s", description), NULL);
	int count = 0;

	while (runs--)
		count += runs_on_gpu(rig, trial);
	trial_free(trial);
	return count;
}

Test(placement, a_plan_gets_the_backend_that_it_asks_for)
{
	struct rig *rig = start_with_both_backends();

	assert_equal(count_on_gpu(rig, TINY ", on cuda", 5), 5);
	assert_equal(count_on_gpu(rig, LARGE ", on cpu", 5), 0);
	rig_stop(rig);
}

Test(placement, a_plan_cannot_have_a_backend_that_is_switched_off)
{
	struct rig *rig = rig_start_on_cpu(NULL);
	struct fftd_description description = describe(TINY ", on cuda");
	fftd_plan plan;

	assert_fails(fftd_plan_create(rig->client, &description, &plan), FFTD_E_UNAVAILABLE,
	             "cuda");
	rig_stop(rig);
}

/* The CPU may take the first large jobs, while the GPU plans and pins for them. */
Test(placement, tiny_jobs_go_to_the_cpu_and_large_ones_to_the_gpu)
{
	struct rig *rig = start_with_both_backends();
	struct trial *large = trial_new(rig->client, describe(LARGE), NULL);

	assert_equal(count_on_gpu(rig, TINY, 20), 0);
	for (int runs = 0; !runs_on_gpu(rig, large); runs++)
		cr_assert_lt(runs, 100, "the GPU does not get the large job");
	trial_free(large);
	rig_stop(rig);
}

static bool is_measured_on_both(struct rig *rig)
{
	const Wire__PlanStatus *plan =
		peer_ask(rig->peer, WIRE__REQUEST__BODY_LIST_PLANS)->plans->plans[0];

	return plan->cuda_ns && plan->cpu_ns;
}

Test(placement, a_plan_in_steady_use_is_measured_on_both_backends)
{
	struct rig *rig = start_with_both_backends();
	struct trial *trial = trial_new(rig->client, describe("z2z 4096"), NULL);

	eventually((runs_on_gpu(rig, trial), is_measured_on_both(rig)));
	trial_free(trial);
	rig_stop(rig);
}

/* Without the flag, the CPU takes the first large jobs, and each backend has its trials. */
Test(faults_placement, reproducible_jobs_keep_to_one_backend_or_fail)
{
	struct rig *rig = start_with_both_backends();
	struct fftd_client *client = rig_connect(rig, FFTD_REPRODUCIBLE);
	struct trial *large = trial_new(client, describe("z2z 16384"), NULL);
	struct trial *small = trial_new(client, describe("z2z 2048"), NULL);

	trial_run(large);
	rig_kill_worker(rig);
	for (int i = 0; i < 2000; i++)
		assert_ok(trial_execute(i % 2 ? large : small));
	assert_equal(rig_status(rig)->jobs->on_cuda, 1001);
	assert_equal(rig_status(rig)->jobs->on_cpu, 1000);

	administer(rig, SUSPEND);
	assert_fails(trial_execute(large), FFTD_E_UNAVAILABLE, "reproducible");
	assert_right(rig->client, describe("z2z 16384"), NULL);
	trial_free(large);
	trial_free(small);
	fftd_disconnect(client);
	rig_stop(rig);
}

/* ---- Hot plans ---- */

/* Leaves fftd ended, after it has run one plan twice and another once. */
static struct rig *save_hot_plan(void)
{
	struct rig *rig = rig_start(NULL);
	struct trial *hot = trial_new(rig->client, describe("c2c 4096"), NULL);

	trial_run(hot);
	trial_run(hot);
	trial_free(hot);
	assert_right(rig->client, describe("c2c 512"), NULL);
	rig_terminate(rig);
	return rig;
}

static size_t plans_known(struct rig *rig)
{
	return peer_ask(rig->peer, WIRE__REQUEST__BODY_LIST_PLANS)->plans->n_plans;
}

Test(placement, hot_plans_are_built_ahead_after_a_restart)
{
	struct rig *rig = save_hot_plan();

	rig_launch(rig);
	assert_equal(plans_known(rig), 1);
	eventually(rig_status(rig)->plans->cached == 1);
	assert_right(rig->client, describe("c2c 4096"), NULL);
	assert_equal(rig_status(rig)->plans->misses, 1);
	assert_equal(rig_status(rig)->plans->hits, 1);
	rig_stop(rig);
}

static void assert_list_is_ignored(struct rig *rig)
{
	size_t logged = strlen(rig_log(rig));

	rig_launch(rig);
	assert_contains(rig_log(rig) + logged, "the file is damaged");
	assert_equal(plans_known(rig), 0);
	assert_right(rig->client, describe("c2c 4096"), NULL);
	rig_terminate(rig);
}

Test(placement, a_damaged_list_of_hot_plans_is_ignored_with_a_warning)
{
	only_without_a_real_gpu();

	struct rig *rig = save_hot_plan();

	file_write(path_in(rig, "hot-plans"), "this is no list of plans\n");
	assert_list_is_ignored(rig);
	rig_stop(rig);
}

Test(placement, a_list_of_hot_plans_cut_off_at_any_byte_is_ignored_too)
{
	only_without_a_real_gpu();

	struct rig *rig = save_hot_plan();
	struct stat file;

	assert_equal(stat(path_in(rig, "hot-plans"), &file), 0);
	cr_assert_gt(file.st_size, 0);
	for (off_t size = file.st_size - 1; size >= 0; size--) {
		assert_equal(truncate(path_in(rig, "hot-plans"), size), 0);
		assert_list_is_ignored(rig);
	}
	rig_stop(rig);
}
