/* A long loop loses little to any fault, and nothing waits for one that never ends. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/carousel.h"
#include "tests/support/drill.h"
#include "tests/support/stranger.h"

SUITE(loops);
SUITE(faults_loops);
SUITE(long_loops);

enum {
	POINTS = 1024,
	PLACES = 16,  /* for the lasting jobs of a user who is alone */
	STARTED = 64, /* the jobs that libfftd has under way at once */
	/* Long enough for two checkpoints. */
	SAVING_MS = 2500,
};

Test(loops, an_endless_one_can_be_cancelled_or_given_a_deadline)
{
	struct rig *rig = rig_start(NULL);
	struct carousel *carousel = carousel_new(rig->client, POINTS, FFTD_BACKEND_AUTO);
	int64_t total;

	carousel_start_endless(carousel);
	assert_ok(fftd_progress(rig->client, carousel->job, NULL, &total));
	assert_equal(total, ENDLESS);
	carousel_cancel(carousel);

	carousel->deadline_ms = 100;
	assert_ok(carousel_submit(carousel, ENDLESS));
	assert_status(carousel_wait(carousel), FFTD_E_DEADLINE);

	carousel->deadline_ms = 0;
	carousel_run(carousel, 7);
	assert_equal(rig_status(rig)->recoveries, 0);
	carousel_free(carousel);
	rig_stop(rig);
}

Test(loops, endless_ones_take_turns_and_hold_up_no_other_job)
{
	struct rig *rig = rig_start(NULL);
	struct carousel *all[PLACES + 2], *brief = carousel_new(rig->client, 64, FFTD_BACKEND_AUTO);

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		all[i] = carousel_new(rig->client, POINTS, FFTD_BACKEND_AUTO);
		assert_ok(carousel_submit(all[i], ENDLESS));
	}
	carousel_run(brief, 3);
	assert_right(rig->client, describe("c2c [64] 4096"), NULL);
	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		carousel_run_past(all[i], 0);
	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		carousel_cancel(all[i]);
		carousel_free(all[i]);
	}
	carousel_free(brief);
	rig_stop(rig);
}

Test(loops, a_client_with_many_endless_ones_still_starts_other_jobs)
{
	struct rig *rig = rig_start(NULL);
	struct carousel *all[STARTED], *brief = carousel_new(rig->client, 64, FFTD_BACKEND_AUTO);
	struct trial *plain = trial_new(rig->client, describe("c2c 64"), NULL);

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		all[i] = carousel_new(rig->client, 64, FFTD_BACKEND_AUTO);
		assert_ok(carousel_submit(all[i], ENDLESS));
	}
	carousel_run(brief, 3);
	trial_run(plain);
	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		carousel_cancel(all[i]);
		carousel_free(all[i]);
	}
	carousel_free(brief);
	trial_free(plain);
	rig_stop(rig);
}

Test(loops, a_gpu_records_a_body_once_for_all_jobs)
{
	only_with_a_gpu_or_its_imitation();

	struct rig *rig = rig_start("[recovery]\nprobe_interval = 0\n");
	struct carousel *carousel = carousel_new(rig->client, 64, FFTD_BACKEND_AUTO);

	eventually((carousel_run(carousel, 500),
	            rig_find_worker(rig, "cuda", "active")->graphs_recorded));

	uint64_t recorded = rig_find_worker(rig, "cuda", "active")->graphs_recorded;

	carousel_run(carousel, 501);
	carousel_run(carousel, 77);
	assert_equal(rig_find_worker(rig, "cuda", "active")->graphs_recorded, recorded);
	administer(rig, FLUSH);
	carousel_run(carousel, 503);
	carousel_free(carousel);
	rig_stop(rig);
}

enum {
	WIDE = 128 * 1024 /* points, of which a carousel holds a few arrays of 2 MiB */
};

Test(faults_loops, checkpoints_are_pinned_only_once_one_is_due)
{
	only_with_a_gpu_or_its_imitation();

	struct rig *rig = rig_start(ALLOW_DRILLS);
	struct carousel *carousel = carousel_new(rig->client, WIDE, FFTD_BACKEND_AUTO);

	carousel_run(carousel, 1);
	drill_start(rig, DRILL(ERROR, .code = drill_error_code(ERROR_OF_MEMORY),
	                       .primitive = PRIMITIVE(PIN), .repeat = UINT32_MAX));
	carousel_run(carousel, 1);
	assert_ok(carousel_submit(carousel, ENDLESS));
	assert_fails(carousel_wait(carousel), FFTD_E_NO_MEMORY, "the host cannot pin");
	assert_equal(rig_status(rig)->recoveries, 0);
	carousel_free(carousel);
	rig_stop(rig);
}

/* As its refusal gives it. */
static double need_of_a_wide_one_in_mib(void)
{
	struct rig *rig = rig_start("[limits]\ndevice_bytes = 1M\n");
	struct carousel *carousel = carousel_new(rig->client, WIDE, FFTD_BACKEND_AUTO);
	const char *words = "it needs ";

	assert_ok(carousel_submit(carousel, 1));
	assert_fails(carousel_wait(carousel), FFTD_E_NO_MEMORY, words);

	double need = strtod(strstr(fftd_error(), words) + strlen(words), NULL);

	carousel_free(carousel);
	rig_stop(rig);
	return need;
}

Test(loops, a_users_programs_keep_within_device_bytes_by_taking_turns)
{
	char room_for_one[64];

	snprintf(room_for_one, sizeof(room_for_one), "[limits]\ndevice_bytes = %.0fK\n",
	         1.1 * 1024 * need_of_a_wide_one_in_mib());

	struct rig *rig = rig_start(room_for_one);
	struct carousel *first = carousel_new(rig->client, WIDE, FFTD_BACKEND_AUTO);
	struct carousel *second = carousel_new(rig->client, WIDE, FFTD_BACKEND_AUTO);
	struct carousel *huge = carousel_new(rig->client, 8 * WIDE, FFTD_BACKEND_AUTO);

	assert_ok(carousel_submit(huge, 1));
	assert_fails(carousel_wait(huge), FFTD_E_NO_MEMORY, "[limits] device_bytes allows");
	carousel_start_endless(first);
	assert_ok(carousel_submit(second, 2));
	carousel_run_past(first, carousel_progress(first) + 20);
	assert_right(rig->client, describe("c2c [64] 4096"), NULL);
	assert_equal(carousel_progress(second), 0);
	carousel_cancel(first);
	carousel_check(second);
	carousel_free(first);
	carousel_free(second);
	carousel_free(huge);
	rig_stop(rig);
}

Test(loops, a_job_does_not_wait_for_memory_that_an_endless_one_holds)
{
	only_without_a_real_gpu();

	struct rig *rig = rig_start("[gpu]\nmemory = 14M\n[cpu]\nmemory = 14M\n");
	struct carousel *carousel = carousel_new(rig->client, WIDE, FFTD_BACKEND_AUTO);
	struct trial *large =
		trial_new(rig->client, describe("c2c 1:589824, output strides 2"), NULL);

	carousel_start_endless(carousel);
	assert_fails(trial_execute(large), FFTD_E_NO_MEMORY, "loops hold the memory");
	assert_right(rig->client, describe("c2c 64"), NULL);
	carousel_cancel(carousel);
	trial_run(large);
	trial_free(large);
	carousel_free(carousel);
	rig_stop(rig);
}

Test(loops, another_user_is_served_beside_an_endless_one)
{
	only_with_strangers();

	struct rig *rig = rig_start(NULL);
	struct fftd_client *stranger = stranger_connect(rig, STRANGER_A);
	struct carousel *ours = carousel_new(rig->client, POINTS, FFTD_BACKEND_AUTO);
	struct carousel *theirs = carousel_new(stranger, POINTS, FFTD_BACKEND_AUTO);

	carousel_start_endless(ours);
	carousel_start_endless(theirs);
	for (int i = 0; i < 10; i++) {
		assert_right(stranger, describe("c2c 512"), NULL);
		assert_right(rig->client, describe("c2c 512"), NULL);
	}
	carousel_cancel(theirs);
	carousel_cancel(ours);
	carousel_free(theirs);
	carousel_free(ours);
	fftd_disconnect(stranger);
	rig_stop(rig);
}

static void kill_worker(struct rig *rig)
{
	rig_kill_worker(rig);
}

static void reset(struct rig *rig)
{
	administer(rig, RESET);
}

static void kill_daemon(struct rig *rig)
{
	rig_kill(rig);
	rig_launch(rig);
}

static void restart_daemon(struct rig *rig)
{
	rig_terminate(rig);
	rig_launch(rig);
}

Test(faults_loops, one_never_starts_over)
{
	void (*const faults[])(struct rig *) = { kill_worker, reset, kill_daemon, restart_daemon };
	struct rig *rig = rig_start(NULL);
	struct carousel *carousel = carousel_new(rig->client, POINTS, FFTD_BACKEND_AUTO);

	carousel_start_endless(carousel);

	int64_t safe = carousel_run_for(carousel, 100);

	carousel_run_for(carousel, SAVING_MS);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		faults[i](rig);
		cr_assert_geq(carousel_run_past(carousel, carousel_progress(carousel)), safe,
		              "fault %zu took it back to the start", i);
	}
	carousel_cancel(carousel);
	carousel_free(carousel);
	rig_stop(rig);
}

Test(faults_loops, one_that_advances_is_not_blamed_for_lost_workers)
{
	struct rig *rig = rig_start(NULL);
	struct carousel *carousel = carousel_new(rig->client, POINTS, FFTD_BACKEND_AUTO);

	carousel_start_endless(carousel);
	for (int kills = 0; kills < 6; kills++) {
		carousel_run_past(carousel, carousel_progress(carousel));
		carousel_run_for(carousel, kills == 3 ? SAVING_MS : 1);
		rig_kill_worker(rig);
	}
	carousel_run_past(carousel, carousel_progress(carousel));
	assert_equal(rig_status(rig)->jobs->replayed, 6);
	carousel_cancel(carousel);
	carousel_free(carousel);
	rig_stop(rig);
}

Test(faults_loops, an_endless_one_makes_way_for_the_trial_of_a_culprit)
{
	only_without_a_real_gpu();

	struct rig *rig = rig_start(ALLOW_DRILLS);
	struct carousel *carousel = carousel_new(rig->client, POINTS, FFTD_BACKEND_AUTO);
	struct trial *culprit = trial_new(rig->client, describe("c2c 100"), NULL);

	carousel_start_endless(carousel);
	drill_start(rig, DRILL(POISON, .length = 100));
	assert_ok(trial_submit(culprit));
	assert_fails(trial_wait(culprit), FFTD_E_FAILED, "ended 5");
	carousel_run_past(carousel, carousel_progress(carousel));
	assert_right(rig->client, describe("c2c 64"), NULL);
	carousel_cancel(carousel);
	carousel_free(carousel);
	trial_free(culprit);
	rig_stop(rig);
}

/* It gets the rounds of about four seconds, so that each fault finds a checkpoint. */
Test(faults_loops, one_ends_right_after_a_lost_worker_and_a_lost_fftd)
{
	struct rig *rig = rig_start(NULL);
	struct carousel *carousel = carousel_new(rig->client, POINTS, FFTD_BACKEND_AUTO);

	carousel_start_endless(carousel);

	int64_t rounds = 4 * carousel_run_for(carousel, 1000);

	carousel_cancel(carousel);
	assert_ok(carousel_submit(carousel, rounds));
	carousel_run_past(carousel, rounds / 2);
	rig_kill_worker(rig);
	carousel_run_past(carousel, rounds * 3 / 4);
	kill_daemon(rig);
	carousel_check(carousel);
	carousel_free(carousel);
	rig_stop(rig);
}

static void trap(struct rig *rig)
{
	drill_start(rig, DRILL(TRAP));
}

/* Each fault comes when a checkpoint is nearly due, which is when it costs the most. */
Test(long_loops, twenty_seconds_of_rounds_end_right_and_lose_little_to_each_fault)
{
	void (*const faults[])(struct rig *) = { kill_worker, kill_worker, trap,       kill_worker,
		                                 kill_daemon, kill_worker, kill_worker };
	struct rig *rig = rig_start(ALLOW_DRILLS);
	struct carousel *carousel = carousel_new(rig->client, POINTS, FFTD_BACKEND_AUTO);

	carousel_start_endless(carousel);

	int64_t before = carousel_run_for(carousel, 200),
		per_second = carousel_run_for(carousel, 1000) - before;

	carousel_cancel(carousel);
	assert_ok(carousel_submit(carousel, 20 * per_second));
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		int64_t start_ns = now_ns(), start = carousel_progress(carousel);

		carousel_run_past(carousel, start + per_second * 18 / 10);
		before = carousel_progress(carousel);

		/* The pace changes with the machine's load, and checkpoints go by the clock. */
		double round_s = (double)(now_ns() - start_ns) / SECOND / (before - start);

		faults[i](rig);

		double lost_s =
			round_s * (before - carousel_run_past(carousel, before + per_second / 10));

		fprintf(stderr, "fault %zu cost %.2f s of rounds\n", i, lost_s);
		cr_assert_leq(lost_s, 2);
	}
	carousel_check(carousel);
	assert_equal(rig_status(rig)->recoveries, 2); /* since fftd was started again */
	carousel_free(carousel);
	rig_stop(rig);
}

Test(faults_loops, one_leaves_a_suspended_gpu_for_the_cpu_and_comes_back)
{
	only_with_a_gpu_or_its_imitation();

	struct rig *rig = rig_start_with(&(struct rig_options){ .backend = "auto" });
	struct carousel *carousel = carousel_new(rig->client, POINTS, FFTD_BACKEND_AUTO);

	carousel_start_endless(carousel);
	assert_equal(rig_find_worker(rig, "cpu", "active")->buffers->count, 0);
	administer(rig, SUSPEND);
	carousel_run_past(carousel, carousel_progress(carousel));
	administer(rig, RESUME);
	eventually(rig_find_worker(rig, "cuda", "active")->buffers->count > 0);
	carousel_run_past(carousel, carousel_progress(carousel));
	carousel_cancel(carousel);
	carousel_free(carousel);
	rig_stop(rig);
}
