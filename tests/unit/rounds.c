/* The way through loops, on a clock of the test's own. Running a step only counts it. */
#include "daemon/worker/run/rounds.h"

#include "tests/support/check.h"

SUITE(rounds);

/* The steps of a loop with a condition, which has another in the middle of its body. */
enum {
	BEFORE,
	RESTORE,
	OUTER_FIRST,
	INNER,
	OUTER_LAST,
	TEST,
	SAVE,
	AFTER,
	STEPS
};

struct run {
	struct checkpoint_head head;
	int64_t counts[2], every, stop_from, step_ns;
	int64_t stall_ns; /* of the first save */

	int64_t now_ns, longest_slice_ns, ran[STEPS];
	int64_t state, slots[2]; /* the rounds that the carried value has been through */
};

static void run_step(struct run *run, int step, int64_t checkpoint_shift)
{
	run->ran[step]++;
	run->now_ns += run->step_ns + (step == SAVE && run->ran[SAVE] == 1 ? run->stall_ns : 0);
	if (step == BEFORE)
		run->state = 0;
	else if (step == RESTORE)
		run->state = run->slots[checkpoint_shift > 0];
	else if (step == OUTER_LAST)
		run->state++;
	else if (step == TEST)
		run->head.loops[0].stop = run->state >= run->stop_from;
	else if (step == SAVE)
		run->slots[checkpoint_shift > 0] = run->state;
}

/* Returns false if it was cut short: after the slice in which that step ran for the nth time. */
static bool run_until(struct run *run, int last_step, int64_t times)
{
	struct loop loops[] = {
		{ RESTORE, OUTER_FIRST, TEST, SAVE, AFTER, 0, -1, run->every,
		  .checkpoint_bytes = 512 },
		{ INNER, INNER, OUTER_LAST, OUTER_LAST, OUTER_LAST, 1, .parent = 0 },
	};
	struct steps steps = { .count = STEPS, .loops = loops, .loop_count = 2 };
	struct rounds r = { &steps, run->counts, &run->head, .per_slice = (int64_t[2]){ 0 } };

	for (rounds_begin(&r, run->now_ns); !r.is_over;) {
		int64_t began_ns = run->now_ns;
		int64_t touches = run->ran[RESTORE] + run->ran[TEST] + run->ran[SAVE];

		for (int64_t repeat = 0; repeat < r.slice.repeats; repeat++)
			for (int step = r.slice.first; step < r.slice.end; step++)
				run_step(run, step, r.slice.checkpoint_shift);
		for (int step = r.slice.end; step < r.slice.tail_end; step++)
			run_step(run, step, 0);
		assert_equal(r.slice.uses_checkpoints,
		             run->ran[RESTORE] + run->ran[TEST] + run->ran[SAVE] > touches);
		if (run->ran[last_step] == times)
			return false;
		run->longest_slice_ns = max64(run->longest_slice_ns, run->now_ns - began_ns);
		rounds_advance(&r, began_ns, run->now_ns);
	}
	return true;
}

static void run_whole(struct run *run)
{
	cr_assert(run_until(run, AFTER, -1));
}

Test(rounds, each_step_runs_as_often_as_its_loops_say_in_short_slices)
{
	for (int64_t outer = 0; outer <= 3; outer++) {
		for (int64_t inner = 0; inner <= 10000; inner = 10 * inner + 1) {
			struct run run = { .counts = { outer, inner },
				           .step_ns = 10 * MICROSECOND };

			run_whole(&run);
			assert_equal(run.ran[BEFORE] + run.ran[AFTER], 2);
			assert_equal(run.ran[OUTER_FIRST] + run.ran[OUTER_LAST], 2 * outer);
			assert_equal(run.ran[INNER], outer * inner);
			assert_equal(run.ran[RESTORE] + run.ran[TEST] + run.ran[SAVE], 0);
			assert_equal(run.head.loops[0].rounds, outer);
			cr_assert_leq(run.longest_slice_ns, 5 * MILLISECOND);
		}
	}
}

Test(rounds, the_condition_counts_only_after_a_multiple_of_its_interval)
{
	struct run early = { .counts = { 100, 2 }, .every = 7, .stop_from = 15, .step_ns = 1 };
	struct run late = { .counts = { 20, 2 }, .every = 7, .stop_from = 15, .step_ns = 1 };

	early.head.loops[0].stop = true; /* as an earlier job may have left it */
	run_whole(&early);
	assert_equal(early.state, 21);
	assert_equal(early.ran[TEST], 3);
	run_whole(&late);
	assert_equal(late.state, 20);
}

Test(rounds, a_job_goes_on_from_its_last_confirmed_checkpoint)
{
	for (int saves = 1; saves <= 4; saves++) {
		struct run run = { .counts = { 2000, 1 }, .step_ns = MILLISECOND };

		cr_assert_not(run_until(&run, SAVE, saves));
		run.slots[saves % 2] = -1000; /* the one that was being written is torn */
		run_whole(&run);
		assert_equal(run.state, 2000);
		assert_equal(run.ran[RESTORE], saves > 1);
		cr_assert_leq(run.ran[OUTER_LAST], 2000 + 334); /* a second's worth */
	}
}

Test(rounds, saving_takes_at_most_a_fiftieth_of_the_time)
{
	struct run run = { .counts = { 1000, 0 }, .step_ns = 100 * MILLISECOND };

	run_whole(&run);
	cr_assert_gt(run.ran[SAVE], 30);
	cr_assert_leq(run.ran[SAVE], 1 + 2 * 1000 / 50);
}

Test(rounds, one_stalled_save_does_not_put_off_the_next)
{
	struct run run = { .counts = { 5000, 0 }, .step_ns = MILLISECOND, .stall_ns = SECOND };

	cr_assert_not(run_until(&run, SAVE, 2));
	cr_assert_leq(run.now_ns, 3 * SECOND + 10 * MILLISECOND);
}

Test(rounds, nonsense_in_the_head_cannot_lead_past_the_count)
{
	struct run run = { .counts = { 5, 1 }, .step_ns = 1 };

	run.head.loops[0].saved = UINT64_MAX & ~(uint64_t)SAVED_AT_THE_END;
	run_whole(&run);
	assert_equal(run.ran[OUTER_LAST], 0);
	assert_equal(run.head.loops[0].rounds, 5);
}
