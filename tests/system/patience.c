/* What uses up a client's patience, and what does not. */
#include <sys/wait.h>
#include <unistd.h>

#include "fftd_signal.h"
#include "tests/support/rig.h"

SUITE(faults_patience);

enum {
	SHORT_PATIENCE_MS = 300,
	CLIENT_PATIENCE_MS = 2000,
};

static struct fftd_client *connect_with_patience(const struct rig *rig, uint32_t patience_ms)
{
	struct fftd_options options = { .size = sizeof(options),
		                        .socket = rig->socket,
		                        .patience_ms = patience_ms };
	struct fftd_client *client;

	return fftd_connect(&options, &client) ? NULL : client;
}

static void stop_fftd(struct rig *rig)
{
	assert_equal(kill(rig->pid, SIGSTOP), 0);
	eventually(process_is_stopped(rig->pid));
}

static void continue_fftd(struct rig *rig)
{
	assert_equal(kill(rig->pid, SIGCONT), 0);
}

/* ---- Pauses of the client ---- */

static bool stop_self_in(int64_t ms)
{
	struct sigevent stop = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGSTOP };
	struct itimerspec when = { .it_value = timespec_of(ms * MILLISECOND) };
	timer_t timer;

	return !timer_create(CLOCK_MONOTONIC, &stop, &timer) &&
	       !timer_settime(timer, 0, &when, NULL);
}

/* It stops three times: for fftd to go, in the middle of a wait, and for fftd to come back. */
static bool child_outlasts_its_pause(const struct rig *rig)
{
	struct fftd_client *client = connect_with_patience(rig, CLIENT_PATIENCE_MS);
	struct trial *trial = trial_new(client, describe("c2c 4096"), NULL);

	raise(SIGSTOP);
	if (trial_submit(trial) || !stop_self_in(CLIENT_PATIENCE_MS / 4) ||
	    fftd_wait(client, trial->job, CLIENT_PATIENCE_MS / 2) != FFTD_E_TIMEOUT)
		return false;
	raise(SIGSTOP);
	return trial_wait(trial) == FFTD_OK && !trial_verdict(trial);
}

static void await_stop(pid_t child)
{
	int status;

	assert_equal(waitpid(child, &status, WUNTRACED), child);
	cr_assert(WIFSTOPPED(status), "the client gave up");
}

static void assert_pause_is_outlasted(void (*take_away)(struct rig *),
                                      void (*restore)(struct rig *))
{
	struct rig *rig = rig_start_on_cpu(NULL);
	pid_t child = process_fork();

	if (child == 0)
		_exit(!child_outlasts_its_pause(rig));
	await_stop(child);
	take_away(rig);
	kill(child, SIGCONT);

	await_stop(child);
	sleep_ns(CLIENT_PATIENCE_MS * MILLISECOND);
	kill(child, SIGCONT);

	await_stop(child);
	restore(rig);
	kill(child, SIGCONT);
	assert_equal(process_wait(child), 0);
	rig_stop(rig);
}

Test(faults_patience, a_client_that_is_stopped_along_with_fftd_keeps_its_job)
{
	assert_pause_is_outlasted(stop_fftd, continue_fftd);
}

Test(faults_patience, a_client_that_is_stopped_while_fftd_restarts_keeps_its_job)
{
	assert_pause_is_outlasted(rig_kill, rig_launch);
}

Test(faults_patience, a_client_that_only_polls_gives_up_too)
{
	struct rig *rig = rig_start_on_cpu(NULL);
	struct fftd_client *client = connect_with_patience(rig, SHORT_PATIENCE_MS);
	struct trial *trial = trial_new(client, describe("c2c 64"), NULL);
	enum fftd_status status = FFTD_E_TIMEOUT;

	rig_kill(rig);
	sleep_ns(MILLISECOND); /* only after a pause does the library look before it sends */
	assert_ok(trial_submit(trial));
	for (int polls = 0; polls < 10 && status == FFTD_E_TIMEOUT; polls++) {
		sleep_ns(SHORT_PATIENCE_MS / 4 * MILLISECOND);
		status = fftd_wait(client, trial->job, 0);
	}
	assert_status(status, FFTD_E_UNAVAILABLE);
	trial_free(trial);
	fftd_disconnect(client);
	rig_stop(rig);
}

/* ---- A stream has a connection of its own ---- */

static enum fftd_status open_stream(struct fftd_client *client)
{
	const struct fftd_spectral s = { .size = sizeof(s),
		                         .operation = FFTD_WELCH,
		                         .type = FFTD_FLOAT32,
		                         .frame_length = 64,
		                         .hop = 64 };
	struct fftd_stream *stream = NULL;
	enum fftd_status status = fftd_stream_spectral(client, &s, NULL, &stream, NULL);

	fftd_stream_close(stream);
	return status;
}

Test(faults_patience, opening_a_stream_waits_for_fftd_as_long_as_its_client_would)
{
	struct rig *rig = rig_start_on_cpu(NULL);
	struct fftd_client *impatient = connect_with_patience(rig, SHORT_PATIENCE_MS);

	rig_kill(rig);

	pid_t child = process_fork();
	int64_t start_ns = now_ns();

	if (child == 0)
		_exit(open_stream(rig->client));
	assert_fails(open_stream(impatient), FFTD_E_UNAVAILABLE, rig->socket);
	cr_assert_geq(now_ns() - start_ns, SHORT_PATIENCE_MS * MILLISECOND);
	rig_launch(rig);
	assert_equal(process_wait(child), FFTD_OK);
	fftd_disconnect(impatient);
	rig_stop(rig);
}
