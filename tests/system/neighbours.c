/* A client that misbehaves, dies or asks for too much costs the others nothing. */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/rig.h"

SUITE(neighbours);

/* Asks for the status until fftd stops reading or hangs up. */
static void flood(struct peer *peer)
{
	static const uint8_t frame[] = { 5, 0, 0, 0, 0, 0, 0, 0, 0x08, 0x01, 0x82, 0x02, 0x00 };
	struct pollfd room = { peer->channel.fd, POLLOUT, 0 };

	for (int64_t requests = 0; poll(&room, 1, 200) == 1; requests++) {
		if (send(room.fd, frame, sizeof(frame), MSG_NOSIGNAL) < 0 && errno != EAGAIN)
			return;
		cr_assert(requests < 1000000, "fftd queues replies without limit");
	}
}

Test(neighbours, a_client_that_never_reads_blocks_no_one)
{
	struct rig *rig = rig_start_on_cpu(NULL);
	struct peer *deaf = peer_open(rig->socket), *silent = peer_connect(rig->socket);

	flood(deaf);
	assert_right(rig->client, describe("c2c 64"), NULL);
	peer_close(deaf);
	peer_close(silent);
	rig_stop(rig);
}

static _Noreturn void submit_and_die(const char *socket)
{
	struct fftd_options options = { .size = sizeof(options), .socket = socket };
	struct fftd_client *client;
	fftd_plan plan;
	fftd_job job;
	void *in, *out;

	if (fftd_connect(&options, &client) || fftd_alloc(client, MIB, &in) ||
	    fftd_alloc(client, 16 * MIB, &out) || fftd_plan_1d(client, FFTD_C2C, 1024, 128, &plan))
		_exit(1);
	for (int i = 0; i < 16; i++)
		if (fftd_submit(client, plan, in, MIB, (char *)out + i * MIB, MIB, 0, &job))
			_exit(1);
	fftd_wait_any(client, &job, PATIENCE_MS);
	raise(SIGKILL);
	_exit(1);
}

Test(neighbours, a_client_that_dies_mid_job_leaves_nothing_behind)
{
	struct rig *rig = rig_start(NULL);
	struct trial *trial = trial_new(rig->client, describe("c2c [128] 1024"), NULL);
	pid_t worker = rig_worker(rig);

	for (int round = 0; round < 3; round++) {
		pid_t child = process_fork();

		if (child == 0)
			submit_and_die(rig->socket);
		trial_rewind(trial);
		trial_run(trial);
		assert_equal(process_wait(child), 128 + SIGKILL);
	}
	eventually(rig_status(rig)->buffers->count == 2);
	assert_equal(rig_worker(rig), worker);
	trial_free(trial);
	rig_stop(rig);
}

Test(neighbours, a_client_may_hang_up_while_a_worker_holds_its_jobs)
{
	struct rig *rig = rig_start(NULL);
	struct peer *peer = peer_open(rig->socket);

	peer_new_buffer(peer, 1, 4096);
	assert_granted(peer_add_plan(peer, 1, describe("c2c 64")));

	pid_t worker = rig_stall_worker(rig);

	for (int i = 0; i < 100; i++)
		peer_send_job(peer,
		              JOB(.plan = 1, .in_buffer = 1, .out_buffer = 1, .out_offset = 512));
	eventually(rig_status(rig)->jobs->unfinished == 100);
	peer_close(peer);
	eventually(rig_status(rig)->clients == 1);
	rig_signal_worker(worker, SIGCONT);

	assert_right(rig->client, describe("c2c 64"), NULL);
	assert_equal(rig_worker(rig), worker);
	rig_stop(rig);
}

Test(neighbours, unanswered_jobs_are_limited_to_what_the_welcome_says)
{
	const Wire__Job job = JOB(.plan = 1, .in_buffer = 1, .out_buffer = 1, .out_offset = 512);
	struct rig *rig = rig_start(NULL);
	struct peer *peer = peer_open(rig->socket);
	uint32_t max_jobs = peer->reply->welcome->max_jobs;

	peer_new_buffer(peer, 1, 4096);
	assert_granted(peer_add_plan(peer, 1, describe("c2c 64")));

	pid_t worker = rig_stall_worker(rig);

	for (uint32_t i = 0; i < max_jobs; i++)
		peer_send_job(peer, job);
	assert_reply(peer_run(peer, job), FFTD_E_LIMIT, "jobs");
	rig_signal_worker(worker, SIGCONT);
	for (uint32_t i = 0; i < max_jobs; i++)
		assert_granted(peer_receive(peer));
	assert_granted(peer_run(peer, job));
	peer_close(peer);
	rig_stop(rig);
}

Test(neighbours, unfinished_jobs_are_limited_over_all_of_a_users_connections)
{
	struct rig *rig = rig_start("[limits]\njobs = 1\n");
	struct fftd_client *other = rig_connect(rig, 0);
	struct trial *first = trial_new(rig->client, describe("c2c 64"), NULL);
	struct trial *second = trial_new(other, describe("c2c 64"), NULL);
	pid_t worker = rig_stall_worker(rig);

	assert_ok(trial_submit(first));
	eventually(rig_status(rig)->jobs->unfinished == 1);
	assert_fails(trial_execute(second), FFTD_E_LIMIT, "[limits] jobs is 1");
	rig_signal_worker(worker, SIGCONT);
	assert_ok(trial_wait(first));
	trial_run(second);
	trial_free(first);
	trial_free(second);
	fftd_disconnect(other);
	rig_stop(rig);
}

Test(neighbours, mapped_bytes_are_limited_over_all_of_a_users_connections)
{
	struct rig *rig = rig_start_on_cpu("[limits]\nmapped_bytes = 4M\n");
	struct fftd_client *other = rig_connect(rig, 0);
	void *memory;

	assert_fails(fftd_alloc(other, 5 * MIB, &memory), FFTD_E_LIMIT, "mapped_bytes");
	assert_ok(fftd_alloc(other, 3 * MIB, &memory));
	assert_fails(fftd_alloc(rig->client, 2 * MIB, &memory), FFTD_E_LIMIT, "mapped_bytes");
	assert_right(rig->client, describe("c2c 64"), NULL);

	fftd_disconnect(other);
	eventually(rig_status(rig)->buffers->count == 0);
	assert_ok(fftd_alloc(rig->client, 4 * MIB, &memory));
	rig_stop(rig);
}

Test(neighbours, buffers_and_plans_are_limited_and_freeing_one_makes_room)
{
	struct rig *rig = rig_start_on_cpu("[limits]\nbuffers = 3\nplans = 3\n");
	fftd_plan plan, refused_plan;
	void *memory, *refused_memory;

	for (int i = 0; i < 3; i++) {
		assert_ok(fftd_alloc(rig->client, 4096, &memory));
		assert_ok(fftd_plan_1d(rig->client, FFTD_C2C, 8, 1, &plan));
	}
	assert_fails(fftd_alloc(rig->client, 4096, &refused_memory), FFTD_E_LIMIT, "buffers");
	assert_fails(fftd_plan_1d(rig->client, FFTD_C2C, 8, 1, &refused_plan), FFTD_E_LIMIT,
	             "plans");

	assert_ok(fftd_free(rig->client, memory));
	assert_ok(fftd_plan_destroy(rig->client, plan));
	assert_ok(fftd_alloc(rig->client, 4096, &memory));
	assert_ok(fftd_plan_1d(rig->client, FFTD_C2C, 8, 1, &plan));
	rig_stop(rig);
}

Test(neighbours, staging_counts_towards_the_limit_only_while_it_is_needed)
{
	const struct trial_options ordinary = { .ordinary_in = true, .ordinary_out = true };
	struct rig *rig = rig_start_on_cpu("[limits]\nmapped_bytes = 4M\n");
	struct trial *too_large = trial_new(rig->client, describe("c2c 1:1048576"), &ordinary);
	void *memory;

	assert_fails(trial_execute(too_large), FFTD_E_LIMIT, "mapped_bytes");
	trial_free(too_large);
	assert_right(rig->client, describe("c2c [16] 1024"), &ordinary);
	assert_ok(fftd_alloc(rig->client, 4 * MIB, &memory));
	rig_stop(rig);
}

Test(neighbours, a_job_that_cannot_fit_the_backends_memory_fails_alone)
{
	struct rig *rig = rig_start("[gpu]\nmemory = 1M\n[cpu]\nmemory = 1M\n");
	struct trial *too_large =
		trial_new(rig->client, describe("c2c 1:1048576, output strides 2"), NULL);
	struct trial *small = trial_new(rig->client, describe("c2c [4] 60:64"), NULL);

	assert_ok(trial_submit(too_large));
	assert_ok(trial_submit(small));
	assert_fails(trial_wait(too_large), FFTD_E_NO_MEMORY, "too little memory");
	assert_ok(trial_wait(small));
	trial_check(small);
	assert_equal(rig_status(rig)->recoveries, 0);
	trial_free(too_large);
	trial_free(small);
	rig_stop(rig);
}
