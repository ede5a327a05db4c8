/* The workers' cache of built plans, which clients never have to think about. */
#include "tests/support/rig.h"

SUITE(cache);
TestSuite(long_cache, .timeout = 1800);

/* Runs a new plan of one row. Returns whether anything had to be built for it. */
static bool misses(struct rig *rig, struct fftd_client *client, int length)
{
	uint64_t before = rig_status(rig)->plans->misses;

	assert_right(client, describe("c2c %d", length), NULL);
	return rig_status(rig)->plans->misses > before;
}

Test(cache, clients_share_it_and_the_least_recently_used_plan_goes_first)
{
	struct rig *rig = rig_start("[cache]\nmax_plans = 3\n");
	struct fftd_client *one = rig->client, *other = rig_connect(rig, 0);

	cr_assert(misses(rig, one, 16));
	cr_assert(misses(rig, one, 32));
	cr_assert(misses(rig, one, 64));
	cr_assert_not(misses(rig, other, 16));
	assert_equal(rig_status(rig)->plans->hits, 1);
	assert_equal(rig_status(rig)->plans->evictions, 0);

	cr_assert(misses(rig, other, 128));
	assert_equal(rig_status(rig)->plans->cached, 3);
	assert_equal(rig_status(rig)->plans->evictions, 1);
	cr_assert_not(misses(rig, one, 16));
	cr_assert_not(misses(rig, one, 64));
	cr_assert(misses(rig, one, 32));
	fftd_disconnect(other);
	rig_stop(rig);
}

static uint64_t held_on_cpu(struct rig *rig)
{
	return rig_find_worker(rig, "cpu", "active")->held_bytes;
}

/* New pages would take longer than the transform. */
Test(cache, the_cpu_keeps_a_spill_until_it_has_been_idle_for_a_while)
{
	struct rig *rig = rig_start_on_cpu("[cpu]\nthreads = 1\n");
	struct trial *trial = trial_new(rig->client, describe("c2r 1024 1024h"), NULL);
	uint64_t spill = 1024 * 513 * 8;

	for (int job = 0; job < 3; job++) {
		trial_refill(trial);
		trial_run(trial);
	}

	uint64_t held = held_on_cpu(rig);

	eventually(held_on_cpu(rig) + spill <= held);
	trial_free(trial);
	rig_stop(rig);
}

static uint64_t graphs_recorded(struct rig *rig)
{
	return rig_find_worker(rig, rig_backend(), "active")->graphs_recorded;
}

/* The CUDA worker records such a launch. New buffers are likely to get the old ones' addresses. */
Test(cache, a_small_job_that_is_often_repeated_stays_right_as_data_and_buffers_change)
{
	static const char *const kinds[] = { "c2c 1",       "c2c 1024",     "z2z [3] 1009",
		                             "r2c 20 30h",  "z2d [2] 250h", "c2c 12 [5]",
		                             "r2c [7] 131h" };
	struct rig *rig = rig_start(NULL);

	for (size_t i = 0; i < 2 * ARRAY_SIZE(kinds); i++) {
		struct trial *trial = trial_new(rig->client, describe("%s", kinds[i / 2]), NULL);

		for (int repeat = 0; repeat < 20; repeat++) {
			trial_refill(trial);
			trial_run(trial);
		}
		trial_free(trial);
	}
	if (rig_mode() == RIG_CUDA)
		cr_assert_gt(graphs_recorded(rig), 0);
	assert_granted(peer_ask(rig->peer, WIRE__REQUEST__BODY_FLUSH));
	assert_right(rig->client, describe("c2c 1024"), NULL);
	assert_equal(rig_status(rig)->recoveries, 0);
	rig_stop(rig);
}

/* More than the CUDA worker keeps recordings of, so that the first ones make way and come back. */
Test(cache, small_jobs_that_are_repeated_at_very_many_addresses_stay_right)
{
	if (rig_mode() != RIG_CUDA || rig_is_wrapped())
		cr_skip_test("this needs a real GPU, at full speed");

	struct rig *rig = rig_start(NULL);
	struct trial *trial = trial_new(rig->client, describe("c2c 64"), NULL);
	char *memory;
	fftd_plan plan;

	assert_ok(fftd_alloc(rig->client, MIB, (void **)&memory));
	for (int length = 8; length <= 64; length *= 2) {
		assert_ok(fftd_plan_1d(rig->client, FFTD_C2C, length, 1, &plan));
		for (int job = 0; job < 600 * 18; job++)
			assert_ok(fftd_execute(rig->client, plan, memory, 512,
			                       memory + 512 * (1 + job / 18), 512, 0));
		for (int repeat = 0; repeat < 40; repeat++) {
			trial_refill(trial);
			trial_run(trial);
		}
	}
	cr_assert(graphs_recorded(rig) > 1024, "only %" PRIu64 " graphs", graphs_recorded(rig));
	assert_equal(rig_status(rig)->recoveries, 0);
	trial_free(trial);
	rig_stop(rig);
}

Test(cache, handles_outlive_eviction_by_size_and_a_flush)
{
	struct rig *rig = rig_start("[cache]\nmax_bytes = 100K\n");
	struct trial *trials[10];

	for (size_t i = 0; i < ARRAY_SIZE(trials); i++)
		trials[i] = trial_new(rig->client, describe("c2c %d", 32 << i), NULL);
	for (int round = 0; round < 2; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(trials); i++) {
			trial_rewind(trials[i]);
			trial_run(trials[i]);
			cr_assert_leq(rig_status(rig)->plans->bytes, 100 * KIB);
		}
	}
	cr_assert_gt(rig_status(rig)->plans->evictions, 0);

	trial_run(trials[0]);
	cr_assert_gt(rig_status(rig)->plans->cached, 0);
	assert_granted(peer_ask(rig->peer, WIRE__REQUEST__BODY_FLUSH));
	assert_equal(rig_status(rig)->plans->cached, 0);
	assert_equal(rig_status(rig)->plans->bytes, 0);

	for (size_t i = 0; i < ARRAY_SIZE(trials); i++) {
		trial_refill(trials[i]);
		assert_ok(trial_submit(trials[i]));
	}
	assert_granted(peer_ask(rig->peer, WIRE__REQUEST__BODY_FLUSH));
	for (size_t i = 0; i < ARRAY_SIZE(trials); i++) {
		assert_ok(trial_wait(trials[i]));
		trial_check(trials[i]);
		trial_free(trials[i]);
	}
	rig_stop(rig);
}

enum {
	LENGTHS = 20,
	MAX_PLANS = 8
};

/* No two are alike, and their lengths come round too rarely to be still in the cache. */
static void run_different_plans(struct rig *rig, void *in, void *out, int first, int end)
{
	for (int i = first; i < end; i++) {
		struct fftd_description description =
			describe("c2c [2] %d, input strides %d 1", 2 + i % LENGTHS, i / LENGTHS);
		fftd_plan plan;

		assert_ok(fftd_plan_create(rig->client, &description, &plan));
		assert_ok(fftd_execute(rig->client, plan, in, 64 * KIB, out, 64 * KIB, 0));
		assert_ok(fftd_plan_destroy(rig->client, plan));
	}

	const Wire__CacheCounts *cache = rig_status(rig)->plans;

	assert_equal(cache->cached, MAX_PLANS);
	assert_equal(cache->misses, end);
	assert_equal(cache->evictions, end - MAX_PLANS);
}

static void assert_memory_levels_off(int plans)
{
	struct rig *rig = rig_start("[cache]\nmax_plans = 8\n");
	pid_t worker = rig_worker(rig);
	void *in, *out;

	assert_ok(fftd_alloc(rig->client, 64 * KIB, &in));
	assert_ok(fftd_alloc(rig->client, 64 * KIB, &out));
	run_different_plans(rig, in, out, 0, plans / 4);

	int64_t before = process_resident_bytes(rig->pid) + process_resident_bytes(worker);

	run_different_plans(rig, in, out, plans / 4, plans);

	int64_t growth = process_resident_bytes(rig->pid) + process_resident_bytes(worker) - before;

	/* A description takes over 1 KiB. Sanitizers hold on to what is freed, but find leaks. */
	if (!BUILT_WITH_ASAN && !rig_is_wrapped())
		cr_assert(growth < 4 * MIB, "memory grew by %" PRId64 " bytes", growth);
	rig_stop(rig);
}

Test(cache, memory_levels_off_however_many_plans_pass_through)
{
	assert_memory_levels_off(rig_mode() == RIG_CUDA || BUILT_WITH_ASAN ? 1000 : 10000);
}

Test(long_cache, memory_levels_off_however_many_plans_pass_through)
{
	assert_memory_levels_off(rig_mode() == RIG_CUDA ? 10000 : 100000);
}
