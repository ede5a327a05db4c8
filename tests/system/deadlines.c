/* A job's deadline, wherever the job is when it passes. A stopped worker lets it pass. */
#include "tests/support/drill.h"

SUITE(deadlines);

static void submit_within(struct trial *trial, uint32_t deadline_ms)
{
	struct fftd_arrays arrays = { .size = sizeof(arrays),
		                      .deadline_ms = deadline_ms,
		                      .in.data = trial->in,
		                      .out.data = trial->out };

	assert_ok(fftd_plan_bytes(trial->client, trial->plan, &arrays.in.bytes, &arrays.out.bytes));
	assert_ok(fftd_submit_arrays(trial->client, trial->plan, &arrays, 0, &trial->job));
}

static void pass_time(int64_t ns)
{
	for (int64_t until_ns = now_ns() + ns; now_ns() < until_ns;)
		check_pause();
}

Test(deadlines, a_job_that_is_done_in_time_may_be_collected_late)
{
	struct rig *rig = rig_start(NULL);
	struct trial *trial = trial_new(rig->client, describe("c2c 64"), NULL);

	submit_within(trial, UINT32_MAX);
	assert_ends_right(trial);
	trial_refill(trial);
	submit_within(trial, 1000);
	pass_time(1100 * MILLISECOND);
	assert_ends_right(trial);
	trial_free(trial);
	rig_stop(rig);
}

Test(deadlines, a_job_on_a_worker_is_dropped_and_the_next_is_not)
{
	struct rig *rig = rig_start(NULL);
	struct trial *late = trial_new(rig->client, describe("c2c 64"), NULL);
	struct trial *next = trial_new(rig->client, describe("c2c 64"), NULL);
	pid_t worker = rig_stall_worker(rig);

	submit_within(late, 20);
	submit_within(next, 0);
	assert_fails(fftd_wait(rig->client, late->job, 100), FFTD_E_TIMEOUT, "still running");
	rig_status(rig); /* by now fftd has read the library's recall */
	rig_signal_worker(worker, SIGCONT);
	assert_fails(trial_wait(late), FFTD_E_DEADLINE, "deadline");
	assert_ends_right(next);
	trial_free(late);
	trial_free(next);
	rig_stop(rig);
}

Test(deadlines, a_job_that_waits_in_the_library_for_an_earlier_one_ends_on_time)
{
	struct rig *rig = rig_start(NULL);
	struct trial *trial = trial_new(rig->client, describe("c2c 64"), NULL);
	pid_t worker = submit_stalled(rig, &trial, 1);
	fftd_job first = trial->job;
	enum fftd_status polled;

	submit_within(trial, 20);
	assert_fails(trial_wait(trial), FFTD_E_DEADLINE, "deadline");
	submit_within(trial, 20);
	eventually((polled = fftd_wait(rig->client, trial->job, 0)) != FFTD_E_TIMEOUT);
	assert_equal(polled, FFTD_E_DEADLINE);
	rig_signal_worker(worker, SIGCONT);
	trial->job = first;
	assert_ends_right(trial);
	assert_equal(rig_status(rig)->jobs->completed, 1);
	trial_free(trial);
	rig_stop(rig);
}

Test(deadlines, fftd_drops_a_waiting_job_without_being_asked)
{
	only_with_a_gpu_or_its_imitation();

	struct rig *rig = rig_start("[gpu]\nwhen_unavailable = wait\n");
	struct peer *peer = peer_open(rig->socket);

	administer(rig, SUSPEND);
	peer_new_buffer(peer, 1, 4096);
	assert_granted(peer_add_plan(peer, 1, describe("c2c 64")));
	assert_reply(peer_run(peer, JOB(.plan = 1, .in_buffer = 1, .out_buffer = 1,
	                                .out_offset = 512, .deadline_ms = 20)),
	             FFTD_E_DEADLINE, "deadline");
	assert_equal(rig_status(rig)->jobs->failed, 1);
	peer_close(peer);
	rig_stop(rig);
}

/* Only a few are let in at a time. If each had its own max_wait, this would outlast the test. */
Test(deadlines, max_wait_runs_for_a_whole_backlog_at_once)
{
	only_with_a_gpu_or_its_imitation();

	struct rig *rig = rig_start("[gpu]\nwhen_unavailable = wait\n[recovery]\nmax_wait = 1s\n");
	struct peer *peers[8];

	administer(rig, SUSPEND);
	for (size_t i = 0; i < ARRAY_SIZE(peers); i++) {
		peers[i] = peer_open(rig->socket);
		peer_new_buffer(peers[i], 1, 8 * MIB);
		assert_granted(peer_add_plan(peers[i], 1, describe("c2c [128] 4096")));
		for (int job = 0; job < 250; job++)
			peer_send_job(peers[i], JOB(.plan = 1, .in_buffer = 1, .out_buffer = 1,
			                            .out_offset = 4 * MIB));
	}
	eventually(rig_status(rig)->jobs->failed == 250 * ARRAY_SIZE(peers));
	for (size_t i = 0; i < ARRAY_SIZE(peers); i++) {
		assert_reply(peer_receive(peers[i]), FFTD_E_UNAVAILABLE, "max_wait");
		peer_close(peers[i]);
	}
	rig_stop(rig);
}
