/* fftd and its workers are stopped together, as when a batch system suspends their job. */
#include "tests/support/carousel.h"
#include "tests/support/drill.h"

SUITE(faults_pauses);

static void pause_fftd(struct rig *rig, int64_t ns)
{
	assert_equal(kill(rig->pid, SIGSTOP), 0);
	eventually(process_is_stopped(rig->pid));
	sleep_ns(ns);
	assert_equal(kill(rig->pid, SIGCONT), 0);
}

/* fftd wakes first, and has looked at its deadlines before the worker can do anything. */
static void pause_past_the_deadline(struct rig *rig, pid_t stopped_worker)
{
	pause_fftd(rig, rig_mode() == RIG_CUDA ? 3200 * MILLISECOND : 850 * MILLISECOND);
	peer_close(peer_open(rig->socket));
	rig_signal_worker(stopped_worker, SIGCONT);
}

Test(faults_pauses, ten_of_them_cost_no_worker_and_no_job_and_a_hang_is_still_found)
{
	struct rig *rig = drill_rig_with_deadline(false);
	struct carousel *loop = carousel_new(rig->client, 4096, FFTD_BACKEND_AUTO);
	struct fftd_client *client = rig_connect(rig, 0);
	struct trial *in_place =
		trial_new(client, describe("c2c [8] 1024"),
	                  &(struct trial_options){ .in_place = true, .flags = FFTD_OVERWRITE });
	struct trial *plain = trial_new(client, describe("c2c 64"), NULL);
	pid_t worker = rig_worker(rig);

	/* First the worker has yet to take up its order. From then on it is amid a loop as well. */
	for (uint64_t pause = 0, loops = 0; pause < 10; pause++) {
		rig_signal_worker(worker, SIGSTOP);
		assert_ok(trial_submit(in_place));
		eventually(rig_status(rig)->jobs->unfinished == 1 + loops);
		pause_past_the_deadline(rig, worker);
		assert_ends_right(in_place);
		trial_refill(in_place);
		if (pause == 1) {
			carousel_start_endless(loop);
			loops++;
		}
		/* Each pause's start counts, so a slice that spanned several would be overdue. */
		if (loops)
			carousel_run_past(loop, carousel_progress(loop));
	}
	assert_equal(rig_worker(rig), worker);
	assert_equal(rig_status(rig)->recoveries, 0);
	assert_equal(rig_status(rig)->jobs->replayed, 0);
	assert_equal(rig_status(rig)->jobs->failed, 0);

	rig_signal_worker(worker, SIGSTOP);
	trial_run(plain);
	assert_contains(event_of(rig, worker)->cause, "deadline");
	carousel_cancel(loop);
	carousel_free(loop);
	trial_free(plain);
	trial_free(in_place);
	fftd_disconnect(client);
	rig_stop(rig);
}

Test(faults_pauses, a_worker_that_hung_before_one_is_found_after_it)
{
	struct rig *rig = drill_rig_with_deadline(false);
	struct trial *trial = trial_new(rig->client, describe("c2c 64"), NULL);
	pid_t worker = submit_stalled(rig, &trial, 1);

	pause_fftd(rig, SECOND);
	assert_ends_right(trial);
	assert_contains(event_of(rig, worker)->cause, "deadline");
	trial_free(trial);
	rig_stop(rig);
}

Test(faults_pauses, one_does_not_count_towards_max_wait)
{
	only_with_the_imitation();

	struct rig *rig = rig_start("[gpu]\nwhen_unavailable = wait\n[recovery]\nmax_wait = 3s\n");
	struct trial *trial = trial_new(rig->client, describe("c2c 64"), NULL);

	administer(rig, SUSPEND);
	assert_ok(trial_submit(trial));
	eventually(rig_status(rig)->jobs->unfinished == 1);
	administer(rig, FLUSH); /* by which time fftd has seen it wait */
	pause_fftd(rig, 3200 * MILLISECOND);
	administer(rig, RESUME);
	assert_ends_right(trial);
	trial_free(trial);
	rig_stop(rig);
}

/* ---- Charges ---- */

#define LONG_PAUSE_NS (2 * SECOND)

static void pause_both(struct rig *rig, pid_t worker)
{
	rig_signal_worker(worker, SIGSTOP);
	pause_fftd(rig, LONG_PAUSE_NS);
	rig_signal_worker(worker, SIGCONT);
}

static const Wire__UserStatus *only_user(struct rig *rig)
{
	const Wire__UserList *list = peer_ask(rig->peer, WIRE__REQUEST__BODY_LIST_USERS)->users;

	assert_equal(list->n_users, 1);
	return list->users[0];
}

static void assert_lacks_the_pause(double charged_s, int64_t since_ns)
{
	double most_s = ((double)(now_ns() - since_ns) - 0.75 * LONG_PAUSE_NS) / SECOND;

	cr_assert(charged_s > 0 && charged_s < most_s, "%g s, of at most %g s", charged_s, most_s);
}

/* Fair shares are settled by the jobs' running times. */
Test(faults_pauses, one_is_no_part_of_busy_seconds_or_of_a_running_time)
{
	struct rig *rig = rig_start("[recovery]\nprobe_interval = 0\n");
	struct carousel *loop = carousel_new(rig->client, 4096, FFTD_BACKEND_AUTO);
	pid_t worker = rig_worker(rig);
	int64_t since_ns = now_ns();

	carousel_start_endless(loop);
	assert_status(fftd_wait(rig->client, loop->job, 500), FFTD_E_TIMEOUT);

	int64_t rounds = carousel_progress(loop);

	carousel_cancel(loop);
	assert_ok(carousel_submit(loop, rounds));
	eventually(carousel_progress(loop) > 0);
	pause_both(rig, worker);
	carousel_check(loop);
	assert_lacks_the_pause(only_user(rig)->busy_s, since_ns);
	assert_lacks_the_pause(rig_status(rig)->devices[0]->busy_s, since_ns);
	assert_lacks_the_pause(rig_running_s(rig), since_ns);
	carousel_free(loop);
	rig_stop(rig);
}
