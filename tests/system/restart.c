/* When fftd itself is killed, stopped or restarted. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <unistd.h>

#include "tests/support/drill.h"

SUITE(faults_restart);

enum {
	SHORT_PATIENCE_MS = 500
};

Test(faults_restart, workers_die_with_fftd_even_when_stopped)
{
	struct rig *rig = rig_start(NULL);
	pid_t worker = rig_stall_worker(rig);

	rig_kill(rig);
	eventually(process_has_ended(worker));
	rig_stop(rig);
}

/* The worker leaves a process behind, which has its lock for as long as the test has the gate. */
Test(faults_restart, a_new_fftd_waits_until_the_old_workers_are_gone)
{
	only_with_the_imitation();

	struct rig *rig = scripted_rig("", "flock \"$0.gate\" true 3>&- &");
	int gate = open(path_in(rig, "gpu.gate"), O_RDONLY | O_CREAT | O_CLOEXEC, 0600);

	assert_equal(flock(gate, LOCK_EX), 0);
	rig_launch(rig);
	rig->client = rig_connect(rig, 0);

	struct trial *trial = trial_new(rig->client, describe("c2c 4096, on cuda"), NULL);

	rig_kill(rig);
	assert_ok(trial_submit(trial));
	rig->pid = process_spawn((const char *[]){ "env", "STATE_DIRECTORY=none", rig_built("fftd"),
	                                           "--socket", rig->socket, "--config", rig->config,
	                                           NULL },
	                         rig->log);
	eventually(strstr(rig_log(rig), "waiting for the previous fftd"));
	assert_status(fftd_wait(rig->client, trial->job, 200), FFTD_E_TIMEOUT);
	cr_assert_null(peer_connect(rig->socket));
	cr_assert(trial_is_untouched(trial));

	close(gate);
	assert_ends_right(trial);
	rig->peer = peer_open(rig->socket);
	trial_free(trial);
	rig_stop(rig);
}

static void *execute(void *trial)
{
	return trial_execute(trial) == FFTD_OK ? trial : NULL;
}

Test(faults_restart, a_call_that_is_waiting_reconnects_and_succeeds)
{
	only_without_a_real_gpu();

	struct rig *rig = rig_start(NULL);
	struct trial *trial = trial_new(rig->client, describe("c2c [96] 512"), NULL);
	pthread_t caller;
	void *succeeded;

	rig_stall_worker(rig);
	assert_equal(pthread_create(&caller, NULL, execute, trial), 0);
	eventually(rig_status(rig)->jobs->unfinished == 1);
	rig_kill(rig);
	rig_launch(rig);
	assert_equal(pthread_join(caller, &succeeded), 0);
	cr_assert(succeeded);
	trial_check(trial);
	trial_free(trial);
	rig_stop(rig);
}

Test(faults_restart, handles_stay_valid_across_an_orderly_restart)
{
	only_without_a_real_gpu();

	struct rig *rig = rig_start(NULL);
	struct trial *trial =
		trial_new(rig->client, describe("c2c 4096"),
	                  &(struct trial_options){ .in_place = true, .flags = FFTD_OVERWRITE });

	trial_run(trial);
	rig_terminate(rig);
	rig_launch(rig);
	trial_refill(trial);
	trial_run(trial);
	trial_free(trial);
	rig_stop(rig);
}

/* The worker has written part of the result when fftd dies. */
static void interrupt_in_place(struct rig *rig, bool ordinary_memory)
{
	struct trial *trial = trial_new(
		rig->client, describe("c2c [96] 512"),
		&(struct trial_options){ .in_place = true, .ordinary_in = ordinary_memory });

	drill_fail_once(rig, ERROR_FATAL, PRIMITIVE(POLL), 1);

	pid_t worker = submit_stalled(rig, &trial, 1);

	assert_equal(kill(rig->pid, SIGSTOP), 0);
	eventually(process_is_stopped(rig->pid));
	rig_signal_worker(worker, SIGCONT);
	eventually(process_has_ended(worker));
	rig_kill(rig);
	cr_assert(trial_is_untouched(trial));
	rig_launch(rig);
	assert_ends_right(trial);
	trial_free(trial);
}

Test(faults_restart, data_that_was_half_transformed_in_place_comes_out_right)
{
	struct rig *rig = rig_start(ALLOW_DRILLS "probe_interval = 0\n[gpu]\nchunk_size = 32K\n"
	                                         "[cpu]\nchunk_size = 32K\n");

	interrupt_in_place(rig, false);
	interrupt_in_place(rig, true);
	rig_stop(rig);
}

/* ---- Beyond a client's patience ---- */

static struct rig *start_with_impatient_client(void)
{
	only_without_a_real_gpu();

	struct rig *rig = rig_new(&(struct rig_options){ 0 });
	struct fftd_options options = { .size = sizeof(options),
		                        .socket = rig->socket,
		                        .patience_ms = SHORT_PATIENCE_MS };

	rig_launch(rig);
	assert_ok(fftd_connect(&options, &rig->client));
	return rig;
}

static void assert_gives_up(struct trial *trial, const char *words)
{
	int64_t start_ns = now_ns();

	trial_refill(trial);
	assert_fails(trial_execute(trial), FFTD_E_UNAVAILABLE, words);
	cr_assert_geq(now_ns() - start_ns, SHORT_PATIENCE_MS * MILLISECOND);
	cr_assert(trial_is_untouched(trial));
}

Test(faults_restart, calls_fail_while_fftd_stays_away_and_work_once_it_is_back)
{
	struct rig *rig = start_with_impatient_client();
	struct trial *trial = trial_new(rig->client, describe("c2c 4096"), NULL);

	trial_run(trial);
	rig_kill(rig);
	assert_gives_up(trial, rig->socket);
	rig_launch(rig);
	trial_run(trial);
	trial_free(trial);
	rig_stop(rig);
}

Test(faults_restart, a_stopped_fftd_gives_an_error_not_a_hang)
{
	struct rig *rig = start_with_impatient_client();
	struct trial *trial = trial_new(rig->client, describe("c2c 4096"),
	                                &(struct trial_options){ .ordinary_out = true });

	trial_run(trial);
	assert_equal(kill(rig->pid, SIGSTOP), 0);
	eventually(process_is_stopped(rig->pid));
	assert_gives_up(trial, "has not answered");
	assert_equal(kill(rig->pid, SIGCONT), 0);
	trial_refill(trial);
	trial_run(trial);
	trial_free(trial);
	rig_stop(rig);
}

Test(faults_restart, a_shared_output_is_unsafe_if_fftd_vanishes_with_its_job)
{
	struct rig *rig = start_with_impatient_client();
	struct trial *trial = trial_new(rig->client, describe("c2c 4096"), NULL);

	submit_stalled(rig, &trial, 1);
	rig_kill(rig);
	assert_fails(trial_wait(trial), FFTD_E_OUTPUT_UNSAFE, "free it");
	trial_free(trial);
	rig_stop(rig);
}

Test(faults_restart, patience_does_not_limit_how_long_a_job_takes)
{
	struct rig *rig = start_with_impatient_client();
	struct trial *trial = trial_new(rig->client, describe("c2c 4096"), NULL);
	pid_t worker = submit_stalled(rig, &trial, 1);

	assert_status(fftd_wait(rig->client, trial->job, 2 * SHORT_PATIENCE_MS), FFTD_E_TIMEOUT);
	rig_signal_worker(worker, SIGCONT);
	assert_ends_right(trial);
	trial_free(trial);
	rig_stop(rig);
}
