/* How the CPU worker's engine shares out its threads: the cache of plans, and the lanes. */
#include <sys/eventfd.h>

#include "daemon/worker/run/lanes.h"
#include "tests/support/check.h"

SUITE(cpu_engine);

enum {
	THREADS = 16
};

static const Control__Setup setup = { .streams = THREADS,
	                              .chunk_bytes = 512 * KIB,
	                              .memory_bytes = 16 * GIB };

/* ---- Plans ---- */

static struct {
	struct gauges gauges;
	struct background background, tuner;
	struct budget budget;
	struct cache cache;
	_Atomic bool tuner_is_held;
} worker;

static void start_background(struct background *background, int wake_fd)
{
	static const struct awake_clock clock;

	background_init(background,
	                &(struct background_options){ "test", .max_threads = 1, .width = 1, wake_fd,
	                                              SECOND, &clock });
	cr_assert(background_start(background));
}

static void open_cache(void)
{
	int wake_fd = eventfd(0, EFD_NONBLOCK);

	assert_equal(backend_open(&setup, wake_fd, &worker.gauges, &(struct traits){ 0 },
	                          &(struct error){ 0 }),
	             FFTD_OK);
	start_background(&worker.background, wake_fd);
	start_background(&worker.tuner, wake_fd);
	worker.budget.limit = setup.memory_bytes;
	worker.cache = (struct cache){ &worker.background,   &worker.tuner,    &worker.budget,
		                       &worker.gauges.plans, .max_plans = 256, .max_bytes = GIB };
	cache_init(&worker.cache);
}

static void close_cache(void)
{
	cache_flush(&worker.cache);
	background_stop(&worker.tuner);
	background_stop(&worker.background);
	assert_equal(worker.budget.held[MEMORY_PLANS], 0);
	backend_close();
}

static bool has_finished(struct background *background)
{
	for (struct operation *operation; (operation = background_take_done(background));)
		operation->finish(operation);
	return !background->unfinished;
}

/* As a job of one chunk does. */
static void use_plan(struct fft_key key, int64_t busy_ns)
{
	struct built_plan *plan = cache_acquire(&worker.cache, &key, 0);

	eventually(has_finished(&worker.background));
	cr_assert(plan->built && !plan->failure);
	cache_credit(plan, 0, busy_ns);
	cache_release(plan);
}

static struct fft_key line_of(int64_t length, enum fft_kind kind)
{
	return (struct fft_key){ { length }, 1, kind, 1, THREADS, .type = FFTD_COMPLEX128 };
}

static int hold_tuner(struct operation *operation)
{
	(void)operation;
	while (worker.tuner_is_held)
		check_pause();
	return 0;
}

static void do_nothing(struct operation *operation)
{
	(void)operation;
}

Test(cpu_engine, plans_are_built_and_freed_while_tuning_takes_its_time)
{
	struct operation long_tuning = { .run = hold_tuner, .finish = do_nothing };

	open_cache();
	worker.tuner_is_held = true;
	background_add(&worker.tuner, &long_tuning);
	for (int job = 0; job < 4; job++)
		use_plan(line_of(64, FFT_FORWARD), SECOND);
	assert_equal(worker.tuner.unfinished, 2);
	use_plan(line_of(1000, FFT_FORWARD), 0);
	cache_flush(&worker.cache);
	use_plan(line_of(64, FFT_FORWARD), 0);
	worker.tuner_is_held = false;
	close_cache();
}

Test(cpu_engine, a_plan_is_tuned_only_if_it_is_reused_and_then_holds_no_more_than_was_promised)
{
	struct fft_key key = line_of(64, FFT_FORWARD);

	open_cache();
	use_plan(key, 100 * MILLISECOND);
	assert_equal(worker.tuner.unfinished, 0);
	for (int job = 0; job < 100; job++)
		use_plan(key, 0);
	assert_equal(worker.tuner.unfinished, 1);
	eventually(has_finished(&worker.tuner));
	assert_equal(worker.budget.held[MEMORY_PLANS], backend_plan_size(&key).held);
	close_cache();
}

Test(cpu_engine, both_directions_of_a_long_prime_length_fit_in_the_default_cache)
{
	struct fft_key forward = line_of(7000003, FFT_FORWARD),
		       back = line_of(7000003, FFT_INVERSE);

	cr_assert_leq(backend_plan_size(&forward).held + backend_plan_size(&back).held, GIB);
}

Test(cpu_engine, two_plans_too_large_for_the_cache_stay_until_they_are_idle_or_in_the_way)
{
	const struct cache_counts *counts = &worker.gauges.plans;
	struct fft_key small = line_of(64, FFT_FORWARD), forward = line_of(10007, FFT_FORWARD),
		       back = line_of(10007, FFT_INVERSE);

	open_cache();
	worker.cache.max_bytes = backend_plan_size(&forward).held - 1;
	use_plan(small, 0);
	for (int round = 0; round < 3; round++) {
		use_plan(forward, 0);
		use_plan(back, 0);
	}
	assert_equal(counts->misses, 3);

	int64_t between_ns = now_ns();

	use_plan(line_of(20011, FFT_FORWARD), 0);
	assert_equal(cache_missing_bytes(&worker.cache, &(struct keys){ &back, .fft_count = 1 }),
	             0);
	cr_assert(cache_trim(&worker.cache, between_ns));
	assert_equal(worker.cache.outsize.holds[BY_COUNT], 1);

	cache_make_room(&worker.cache, worker.budget.limit - backend_plan_size(&small).held);
	eventually(has_finished(&worker.background));
	assert_equal(worker.budget.held[MEMORY_PLANS], backend_plan_size(&small).held);
	assert_equal(counts->cached, 1);
	assert_equal(counts->evictions, 0);
	close_cache();
}

/* ---- Lanes ---- */

static struct lane *start_chunk(struct lanes *lanes, bool express, int64_t work, int64_t now_ns)
{
	struct chunk chunk = { .work = work };
	struct lane *lane = lanes_find(lanes, express, &chunk, now_ns);

	cr_assert(lane);
	lane_occupy(lanes, lane, &chunk, lanes);
	return lane;
}

/* Returns whether the engine's own thread has run it. */
static bool run_small_job(struct lanes *lanes, int64_t work, bool orders_wait, int64_t now_ns)
{
	struct lane *lane = start_chunk(lanes, true, work, now_ns);

	lanes_watch_for_crowd(lanes, lane, orders_wait, now_ns);
	lane_vacate(lanes, lane);
	return lane->index == 0;
}

Test(cpu_engine, small_jobs_spread_over_the_threads_only_while_they_are_in_each_others_way)
{
	const int64_t small = 5 * 16384 * 14, tiny = 5 * 1024 * 10;
	struct traits traits = cpu_traits(&setup);
	struct lanes lanes;

	cr_assert(lanes_init(&lanes, &traits, &worker.budget));
	cr_assert(run_small_job(&lanes, small, false, SECOND));
	cr_assert(run_small_job(&lanes, small, true, SECOND));
	cr_assert_not(run_small_job(&lanes, small, false, SECOND));
	cr_assert(run_small_job(&lanes, small, false, 2 * SECOND));

	cr_assert(run_small_job(&lanes, small, true, 3 * SECOND));
	for (int job = 1; job < THREADS; job++)
		assert_equal(start_chunk(&lanes, true, small, 3 * SECOND)->index, job);
	cr_assert(run_small_job(&lanes, tiny, true, 3 * SECOND));

	start_chunk(&lanes, false, 10 * small, 3 * SECOND);
	cr_assert_not(run_small_job(&lanes, small, true, 3 * SECOND));
	start_chunk(&lanes, false, 1000 * small, 3 * SECOND);
	cr_assert(run_small_job(&lanes, small, true, 3 * SECOND));
	lanes_destroy(&lanes);
}
