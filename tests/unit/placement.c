/*
 * Placement among simulated devices, on a clock of the test's own. Each caller submits a job as
 * soon as its last has ended. The measure is the rate that the better device would give by itself.
 */
#include "daemon/jobs/costs.h"
#include "tests/support/check.h"
#include "tests/support/random.h"

SUITE(placement);

#define WINDOW_NS (500 * MILLISECOND)

enum {
	MAX_CALLERS = 64
};

/* It starts a job every `each_ns` at most. A job that finds it long idle has to wake it. */
struct model {
	int64_t alone_ns, each_ns, waking_ns;
	int64_t free_ns;
};

struct world {
	struct costs costs;
	struct model devices[DEVICE_KINDS];
	int callers;
	int64_t cpu_return_ns; /* that a caller waits for a core after a job on the CPU */
	int outlier_odds;      /* one job in so many takes a hundred times as long; or 0 */
	int cold_jobs;         /* so many take twice as long on a CPU that has slept */
	struct random random;

	int cold_jobs_left;
	int64_t now_ns, jobs[DEVICE_KINDS];
	struct load load;
	struct call {
		enum device_kind kind;
		int ahead;
		int64_t began_ns, ends_ns; /* 0 unless it is running */
		bool is_returning;         /* until ends_ns */
	} calls[MAX_CALLERS];
};

static const struct model small_on_gpu = { 22 * MICROSECOND, 6 * MICROSECOND, 80 * MICROSECOND, 0 };
static const struct model small_on_cpu = { 37 * MICROSECOND, 35 * MICROSECOND, 60 * MICROSECOND,
	                                   0 };

static struct world world_of(struct model gpu, struct model cpu, int callers)
{
	struct world world = { .devices = { [DEVICE_GPU] = gpu, [DEVICE_CPU] = cpu },
		               .callers = callers,
		               .load.cpu_threads = 64,
		               .random = random_start(callers) };

	costs_init(&world.costs, TRANSFORM_WORK(14));
	return world;
}

static void submit(struct world *w, struct call *call)
{
	enum device_kind kind = costs_choose(&w->costs, w->load, w->now_ns);
	struct model *device = &w->devices[kind];
	bool asleep = w->now_ns > device->free_ns + MILLISECOND;
	bool outlier = w->outlier_odds && random_between(&w->random, 1, w->outlier_odds) == 1;
	int64_t start_ns = max64(w->now_ns + (asleep ? device->waking_ns : 0), device->free_ns);
	int slowness = outlier ? 100 : 1;

	if (kind == DEVICE_CPU) {
		w->cold_jobs_left = asleep ? w->cold_jobs : max64(w->cold_jobs_left - 1, 0);
		slowness *= w->cold_jobs_left ? 2 : 1;
	}
	device->free_ns = start_ns + device->each_ns;
	*call = (struct call){ kind, w->load.ahead[kind]++, w->now_ns,
		               .ends_ns = start_ns + device->alone_ns * slowness };
}

static void finish(struct world *w, struct call *call)
{
	w->load.ahead[call->kind]--;
	w->jobs[call->kind]++;
	costs_record(&w->costs, call->kind, call->ahead, w->now_ns - call->began_ns);
	call->is_returning = call->kind == DEVICE_CPU && w->cpu_return_ns;
	call->ends_ns = call->is_returning ? w->now_ns + w->cpu_return_ns : 0;
}

/* Returns the jobs that have ended by then. */
static int64_t run_for(struct world *w, int64_t time_ns)
{
	for (int64_t end_ns = w->now_ns + time_ns, done = 0;;) {
		struct call *first = NULL;

		for (struct call *call = w->calls; call < w->calls + MAX_CALLERS; call++) {
			if (!call->ends_ns && call < w->calls + w->callers)
				submit(w, call);
			if (call->ends_ns && (!first || call->ends_ns < first->ends_ns))
				first = call;
		}
		w->now_ns = min64(first->ends_ns, end_ns);
		if (first->ends_ns > end_ns)
			return done;
		done += !first->is_returning;
		if (first->is_returning)
			first->ends_ns = 0;
		else
			finish(w, first);
	}
}

static void stall(struct world *w, enum device_kind kind, int64_t time_ns)
{
	w->devices[kind].free_ns = w->now_ns + time_ns;
}

static void assert_keeps_up(struct world *w, int windows)
{
	int64_t best_ns = INT64_MAX;

	for (const struct model *d = w->devices; d < w->devices + DEVICE_KINDS; d++) {
		int64_t mean_ns =
			d->alone_ns + (w->outlier_odds ? 99 * d->alone_ns / w->outlier_odds : 0);

		best_ns = min64(best_ns, max64(d->each_ns, mean_ns / w->callers));
	}
	for (int i = 0; i < windows; i++) {
		double share = (double)(run_for(w, WINDOW_NS) * best_ns) / WINDOW_NS;

		cr_assert_geq(share, 0.8, "%d callers get %.2f of the better rate at %.1f s",
		              w->callers, share, (double)w->now_ns / SECOND);
	}
}

static const int crowds[] = { 1, 2, 12, MAX_CALLERS };

Test(placement, a_slow_first_time_is_no_trap)
{
	for (size_t i = 0; i < ARRAY_SIZE(crowds); i++) {
		for (int64_t first_ns = MILLISECOND; first_ns <= SECOND; first_ns *= 10) {
			struct world w = world_of(small_on_gpu, small_on_cpu, crowds[i]);

			costs_record(&w.costs, DEVICE_CPU, 0, small_on_cpu.alone_ns);
			costs_record(&w.costs, DEVICE_GPU, crowds[i] - 1, first_ns);
			assert_keeps_up(&w, 2);
		}
	}
}

Test(placement, a_guess_that_loses_its_first_trial_soon_gets_another)
{
	struct model gpu = { 100 * MICROSECOND, 50 * MICROSECOND, 0, 0 };
	struct model cpu = { 270 * MICROSECOND, 270 * MICROSECOND, 0, 0 };
	struct world w = world_of(gpu, cpu, 1);

	costs_record(&w.costs, DEVICE_CPU, 0, cpu.alone_ns);
	w.devices[DEVICE_GPU].alone_ns *= 5;
	run_for(&w, 5 * MILLISECOND);
	assert_equal(costs_favourite(&w.costs), DEVICE_CPU);
	w.devices[DEVICE_GPU] = gpu;
	run_for(&w, 15 * MILLISECOND);
	assert_equal(costs_favourite(&w.costs), DEVICE_GPU);
}

Test(placement, stalls_and_outliers_leave_no_mark)
{
	for (size_t i = 0; i < ARRAY_SIZE(crowds); i++) {
		struct world w = world_of(small_on_gpu, small_on_cpu, crowds[i]);

		w.outlier_odds = 1000;
		for (int round = 0; round < 12; round++) {
			w.load.lends_core = round >= 6 && w.callers < MAX_CALLERS;
			stall(&w, round % 3 ? DEVICE_GPU : DEVICE_CPU, 200 * MILLISECOND);
			run_for(&w, 200 * MILLISECOND);
			assert_keeps_up(&w, 2);
		}
	}
}

Test(placement, it_follows_a_device_that_is_slow_for_a_while)
{
	for (size_t i = 0; i < ARRAY_SIZE(crowds); i++) {
		struct world w = world_of(small_on_gpu, small_on_cpu, crowds[i]);

		assert_keeps_up(&w, 2);
		w.devices[DEVICE_GPU].alone_ns *= 20;
		w.devices[DEVICE_GPU].each_ns *= 20;
		assert_keeps_up(&w, 10);
		w.devices[DEVICE_GPU] = small_on_gpu;
		run_for(&w, 200 * MILLISECOND);
		assert_keeps_up(&w, 2);
	}
}

Test(placement, it_follows_the_load_between_any_two_devices)
{
	struct random random = random_start(0);

	for (int i = 0; i < 30; i++) {
		struct model models[DEVICE_KINDS];

		for (struct model *m = models; m < models + DEVICE_KINDS; m++) {
			*m = (struct model){
				.alone_ns = random_between(&random, 20, 400) * MICROSECOND,
				.waking_ns = random_between(&random, 0, 100) * MICROSECOND
			};
			m->each_ns = m->alone_ns / random_between(&random, 1, 12);
		}

		struct world w = world_of(models[0], models[1], 1);

		for (int change = 0; change < 4; change++) {
			w.callers = crowds[random_between(&random, 0, ARRAY_SIZE(crowds) - 1)];
			w.load.lends_core = i % 2 && w.callers < MAX_CALLERS;
			run_for(&w, WINDOW_NS);
			assert_keeps_up(&w, 2);
		}
	}
}

Test(placement, trials_of_a_far_slower_device_take_a_fiftieth_of_the_time)
{
	struct model gpu = { 5 * MILLISECOND, 3 * MILLISECOND, 0, 0 };
	struct model cpu = { 100 * MILLISECOND, 100 * MILLISECOND, 0, 0 };
	struct world w = world_of(gpu, cpu, 1);

	run_for(&w, 5 * SECOND);
	cr_assert_leq(w.jobs[DEVICE_CPU], 2);
	run_for(&w, 995 * SECOND);
	cr_assert_gt(w.jobs[DEVICE_CPU], 10);
	cr_assert_leq(w.jobs[DEVICE_CPU] * cpu.alone_ns, 20 * SECOND);
}

Test(placement, the_trials_of_a_crowd_cost_it_little_more)
{
	struct model gpu = { 30 * MICROSECOND, 12 * MICROSECOND, 0, 0 };
	struct model cpu = { 40 * MICROSECOND, MICROSECOND, 0, 0 };
	struct world w = world_of(gpu, cpu, MAX_CALLERS);

	w.load.lends_core = true;
	run_for(&w, 2 * SECOND);
	w.jobs[DEVICE_GPU] = 0;
	run_for(&w, 5 * SECOND);
	cr_assert_gt(w.jobs[DEVICE_GPU], 0);
	cr_assert_leq(w.jobs[DEVICE_GPU] * gpu.each_ns, 5 * SECOND / 40);
}

Test(placement, a_burst_is_split_only_if_that_pays_well)
{
	struct model gpu = { 5 * MILLISECOND, 3 * MILLISECOND, 0, 0 };
	struct model cpu = { 15 * MILLISECOND, 15 * MILLISECOND, 0, 0 };
	struct world few = world_of(gpu, cpu, 8), many = world_of(gpu, cpu, 32);

	run_for(&few, 100 * SECOND);
	run_for(&many, 100 * SECOND);
	cr_assert_lt(few.jobs[DEVICE_CPU], few.jobs[DEVICE_GPU] / 50);
	cr_assert_gt(many.jobs[DEVICE_CPU], many.jobs[DEVICE_GPU] / 10);
}

/* Through many short stalls. */
static void assert_keeps_to_the_gpu(struct world *w)
{
	for (int i = 0; i < 100; i++) {
		stall(w, DEVICE_GPU, MILLISECOND);
		run_for(w, 50 * MILLISECOND);
	}
	cr_assert_lt(w->jobs[DEVICE_CPU], w->jobs[DEVICE_GPU] / 30,
	             "%ld jobs on the CPU and %ld on the GPU", w->jobs[DEVICE_CPU],
	             w->jobs[DEVICE_GPU]);
}

/* Real devices share the host's cores, so a crowd that wavers between them is slower on both. */
Test(placement, a_crowd_of_small_jobs_keeps_to_the_better_of_two_close_devices)
{
	struct model gpu = { 22 * MICROSECOND, 7 * MICROSECOND, 80 * MICROSECOND, 0 };
	struct model cpu = { 37 * MICROSECOND, 8 * MICROSECOND, 60 * MICROSECOND, 0 };
	struct world w = world_of(gpu, cpu, 12);

	assert_keeps_to_the_gpu(&w);
}

/* A job that finds a core cold takes twice as long, and a crowd that is elsewhere leaves all so. */
Test(placement, a_crowd_finds_a_device_that_is_faster_only_once_it_is_warm)
{
	struct model gpu = { 22 * MICROSECOND, 6 * MICROSECOND, 80 * MICROSECOND, 0 };
	struct model cpu = { 40 * MICROSECOND, 3 * MICROSECOND, 60 * MICROSECOND, 0 };
	struct world w = world_of(gpu, cpu, 12);

	w.load.lends_core = true;
	w.cold_jobs = 2 * w.callers;
	for (int round = 0; round < 6; round++) {
		assert_keeps_up(&w, 1);
		stall(&w, round % 2 ? DEVICE_GPU : DEVICE_CPU, 5 * MILLISECOND);
	}
}

/* On a full machine the queue moves from the CPU's worker to its callers, where nobody times it. */
Test(placement, a_cpu_that_answers_soon_but_starves_its_callers_does_not_win)
{
	struct model gpu = { 22 * MICROSECOND, 7 * MICROSECOND, 80 * MICROSECOND, 0 };
	struct model cpu = { 37 * MICROSECOND, 3 * MICROSECOND, 60 * MICROSECOND, 0 };

	for (size_t i = 2; i < ARRAY_SIZE(crowds); i++) {
		struct world w = world_of(gpu, cpu, crowds[i]);

		w.load.cpu_threads = 16;
		w.cpu_return_ns = crowds[i] * (8 * MICROSECOND) - cpu.alone_ns;
		assert_keeps_to_the_gpu(&w);
	}
}
