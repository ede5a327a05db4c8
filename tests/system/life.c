/* How the daemon starts, reports on itself and stops. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/rig.h"

SUITE(life);
SUITE(faults_life);

/* Runs a daemon that is expected to give up, on the rig's configuration and state. */
static int run_daemon(struct rig *rig, const char *socket)
{
	setenv("STATE_DIRECTORY", rig->directory, true);
	return process_wait(
		process_spawn((const char *[]){ rig_built("fftd"), "--socket", socket, "--config",
	                                        rig->config, "--backend", "cpu", NULL },
	                      rig->log));
}

/* 0 if the kernel does not say. It is the fourth word of a struct sched_attr. */
static uint64_t slice_ns(pid_t thread)
{
	uint64_t attributes[6] = { 0 };

	assert_equal(syscall(SYS_sched_getattr, thread, attributes, sizeof(attributes), 0), 0);
	return attributes[3];
}

Test(life, only_the_threads_that_pass_jobs_on_take_short_turns)
{
	if (!slice_ns(0) || rig_is_wrapped())
		cr_skip_test("this needs Linux 6.12, and a worker that runs without a tool");

	struct rig *rig = rig_start(NULL);
	pid_t worker = rig_worker(rig);
	char pattern[32];
	glob_t threads;

	assert_equal(slice_ns(rig->pid), 100 * MICROSECOND);
	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*", worker);
	assert_equal(glob(pattern, 0, NULL, &threads), 0);
	cr_assert_gt(threads.gl_pathc, 1);
	for (size_t i = 0; i < threads.gl_pathc; i++) {
		pid_t thread = strtol(strrchr(threads.gl_pathv[i], '/') + 1, NULL, 10);

		assert_equal(slice_ns(thread) == 100 * MICROSECOND, thread == worker);
	}
	globfree(&threads);
	rig_stop(rig);
}

Test(life, the_status_says_who_serves_and_counts_the_work)
{
	struct rig *rig = rig_start(NULL);
	struct trial *trial = trial_new(rig->client, describe("r2c [3] 1000:1024h"), NULL);

	for (int i = 0; i < 3; i++)
		trial_run(trial);

	const Wire__Status *status = rig_status(rig);

	cr_assert_str_eq(status->state, "ready");
	cr_assert_str_eq(status->serving, rig_backend());
	cr_assert_str_not_empty(status->reason);
	cr_assert_str_eq(status->version, FFTD_VERSION);
	assert_equal(status->pid, rig->pid);
	assert_equal(status->clients, 1);
	assert_equal(status->plan_handles, 1);
	assert_equal(status->buffers->count, 2);
	assert_equal(status->buffers->bytes, trial->arenas[0].bytes + trial->arenas[1].bytes);
	assert_equal(status->jobs->completed, 3);
	assert_equal(rig_mode() == RIG_CPU ? status->jobs->on_cpu : status->jobs->on_cuda, 3);

	const Wire__WorkerStatus *worker = rig_find_worker(rig, rig_backend(), "active");

	assert_equal(worker->jobs, 3);
	assert_equal(worker->buffers->count, 2);
	assert_contains(rig_log(rig), worker->device);

	const Wire__PlanList *list = peer_ask(rig->peer, WIRE__REQUEST__BODY_LIST_PLANS)->plans;

	assert_equal(list->n_plans, 1);
	cr_assert_str_eq(list->plans[0]->name, "float32 > complex64 forward [3] 1000:1024h");
	assert_equal(list->plans[0]->handles, 1);
	assert_equal(list->plans[0]->jobs, 3);
	trial_free(trial);
	rig_stop(rig);
}

Test(life, a_stale_socket_is_replaced)
{
	struct rig *rig = rig_new(&(struct rig_options){ .backend = "cpu" });

	rig_launch(rig);
	rig_kill(rig);
	assert_equal(access(rig->socket, F_OK), 0);
	rig_launch(rig);
	rig->client = rig_connect(rig, 0);
	assert_right(rig->client, describe("c2c 64"), NULL);
	rig_stop(rig);
}

Test(life, a_second_daemon_on_a_live_socket_is_refused)
{
	struct rig *rig = rig_start_on_cpu(NULL);

	assert_equal(run_daemon(rig, rig->socket), 1);
	assert_contains(rig_log(rig), "already");

	struct fftd_client *newcomer = rig_connect(rig, 0);

	assert_equal(rig_status(rig)->clients, 2);
	assert_right(newcomer, describe("c2c 64"), NULL);
	fftd_disconnect(newcomer);
	rig_stop(rig);
}

Test(life, a_file_that_is_no_socket_is_left_alone)
{
	struct rig *rig = rig_new(&(struct rig_options){ 0 });

	file_write(rig->socket, "precious");
	assert_equal(run_daemon(rig, rig->socket), 1);
	assert_contains(rig_log(rig), "not a socket");

	char *text = file_read(rig->socket);

	cr_assert_str_eq(text, "precious");
	free(text);
	rig_stop(rig);
}

Test(life, a_socket_path_that_is_too_long_is_refused_not_cut)
{
	struct rig *rig = rig_new(&(struct rig_options){ 0 });
	char path[256];

	snprintf(path, sizeof(path), "%s/%0120d", rig->directory, 0);
	assert_equal(run_daemon(rig, path), 1);
	assert_contains(rig_log(rig), "107 bytes");
	rig_stop(rig);
}

Test(life, shutdown_says_farewell_and_removes_the_socket)
{
	struct rig *rig = rig_start(NULL);
	struct peer *peer = peer_open(rig->socket);

	peer_new_buffer(peer, 1, 2 * MIB);
	assert_granted(peer_add_plan(peer, 1, describe("c2c [128] 1024")));
	for (int i = 0; i < 50; i++)
		peer_send_job(peer,
		              JOB(.plan = 1, .in_buffer = 1, .out_buffer = 1, .out_offset = MIB));
	rig_terminate(rig);
	cr_assert(access(rig->socket, F_OK) < 0, "the socket is still there");

	/* The farewell stands for all jobs that were not answered before it. */
	while (peer_receive(peer) && peer->reply->id)
		assert_equal(peer->reply->code, FFTD_OK);
	assert_reply(peer->reply, FFTD_E_UNAVAILABLE, "stopping");
	cr_assert_null(peer_receive(peer));
	peer_close(peer);
	rig_stop(rig);
}

Test(faults_life, a_dead_worker_is_restarted)
{
	struct rig *rig = rig_start(NULL);
	struct trial *trial = trial_new(rig->client, describe("c2c [4] 256"), NULL);
	pid_t dead = rig_stall_worker(rig);

	assert_ok(trial_submit(trial));
	rig_signal_worker(dead, SIGKILL);
	assert_ok(trial_wait(trial));
	trial_check(trial);
	cr_assert_neq(rig_worker(rig), dead);
	assert_equal(rig_status(rig)->recoveries, 1);
	trial_free(trial);
	rig_stop(rig);
}
