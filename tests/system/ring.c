/* A client's ring, used without libfftd: by the rules, and against them. */
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "proto/base/machine.h"
#include "proto/wire/memfd.h"
#include "proto/wire/ring.h"
#include "tests/support/drill.h"

SUITE(ring);
SUITE(faults_ring);

struct ringer {
	struct peer *peer;
	struct client_rings *rings;
	struct ring jobs, done;
};

/* A trial's plan and data, under one number on the ringer's connection. The output comes second. */
struct raw_trial {
	struct trial *trial;
	struct ring_job job;
	char *memory;
	int64_t bytes;
};

static struct ringer ringer_open(struct rig *rig)
{
	struct peer *peer = peer_open(rig->socket);

	assert_granted(peer_ask(peer, WIRE__REQUEST__BODY_OPEN_RING));

	struct client_rings *rings = memfd_map(peer->fd, sizeof(*rings));

	cr_assert(rings, "no ring came with the reply");
	return (struct ringer){ peer, rings, { &rings->jobs, 0 }, { &rings->done, 0 } };
}

static void ringer_close(struct ringer *ringer)
{
	munmap(ringer->rings, sizeof(*ringer->rings));
	peer_close(ringer->peer);
}

/* It fails only if fftd has hung up, which whoever reads the socket will see. */
static void ring_bell(struct ringer *ringer)
{
	channel_send(&ringer->peer->channel, NULL, -1);
}

static void push(struct ringer *ringer, struct ring_job job)
{
	if (ring_push(&ringer->jobs, &job, sizeof(job)))
		ring_bell(ringer);
}

static uint64_t next_done(struct ringer *ringer)
{
	struct ring_done done;

	eventually(ring_pop(&ringer->done, &done, sizeof(done)));
	return done.id;
}

static struct raw_trial raw_new(struct rig *rig, struct ringer *ringer, uint64_t id,
                                struct fftd_description description)
{
	struct trial *trial = trial_new(rig->client, description, NULL);
	struct raw_trial raw = {
		.trial = trial,
		.job = { .id = 1000 + id,
		         .plan = id,
		         .in_buffer = id,
		         .out_buffer = id,
		         .out_offset = trial->in_layout.bytes },
		.bytes = trial->in_layout.bytes + trial->out_layout.bytes,
	};
	int fd = memfd_new("test", raw.bytes);

	raw.memory = memfd_map(fd, raw.bytes);
	cr_assert(raw.memory);
	memcpy(raw.memory, trial->in, trial->in_layout.bytes);
	assert_granted(peer_add_buffer(ringer->peer, id, fd));
	assert_granted(peer_add_plan(ringer->peer, id, description));
	close(fd);
	return raw;
}

/* Checks the output, and wipes it for the next run. */
static void raw_check(struct raw_trial *raw)
{
	char *out = raw->memory + raw->job.out_offset;

	memcpy(raw->trial->out, out, raw->trial->out_layout.bytes);
	memset(out, 0, raw->trial->out_layout.bytes);
	trial_check(raw->trial);
}

static void raw_run(struct ringer *ringer, struct raw_trial *raw)
{
	push(ringer, raw->job);
	assert_equal(next_done(ringer), raw->job.id);
	raw_check(raw);
}

static void raw_free(struct raw_trial *raw)
{
	munmap(raw->memory, raw->bytes);
	trial_free(raw->trial);
}

Test(ring, full_rings_of_jobs_are_each_answered_once)
{
	struct rig *rig = rig_start(NULL);
	struct ringer ringer = ringer_open(rig);
	struct raw_trial raws[RING_SLOTS];

	for (int i = 0; i < RING_SLOTS; i++)
		raws[i] = raw_new(rig, &ringer, 1 + i, describe("c2c [%d] 32", 1 + i % 3));
	for (int lap = 0; lap < 3; lap++) {
		for (int i = 0; i < RING_SLOTS; i++)
			push(&ringer, raws[i].job);
		for (int i = 0; i < RING_SLOTS; i++) {
			uint64_t index = next_done(&ringer) - raws[0].job.id;

			cr_assert_lt(index, RING_SLOTS);
			raw_check(&raws[index]);
		}
	}
	assert_equal(rig_status(rig)->jobs->completed, 3 * RING_SLOTS);
	for (int i = 0; i < RING_SLOTS; i++)
		raw_free(&raws[i]);
	ringer_close(&ringer);
	rig_stop(rig);
}

struct advice {
	int to_poll, to_lend;
};

/* For twelve clients whose jobs wait on the CPU worker. */
static struct advice advice_for_crowd(struct rig *rig, int length, uint32_t waiting_core)
{
	struct ringer ringers[12];
	struct raw_trial raws[ARRAY_SIZE(ringers)];
	struct advice advice = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(ringers); i++) {
		ringers[i] = ringer_open(rig);
		ringers[i].rings->waiting_core = waiting_core;
		raws[i] = raw_new(rig, &ringers[i], 1, describe("c2c %d", length));
	}

	pid_t worker = rig_find_worker(rig, "cpu", "active")->pid;

	rig_signal_worker(worker, SIGSTOP);
	for (size_t i = 0; i < ARRAY_SIZE(ringers); i++) {
		const struct client_rings *rings = ringers[i].rings;

		push(&ringers[i], raws[i].job);
		eventually(rig_status(rig)->jobs->unfinished == i + 1);
		advice.to_poll += rings->poll_us > 0;
		cr_assert_gt(rings->yield_us, 0);
		advice.to_lend += !rings->poll_us && rings->yield_us == LENDING_NS / MICROSECOND;
	}
	rig_signal_worker(worker, SIGCONT);
	for (size_t i = 0; i < ARRAY_SIZE(ringers); i++) {
		assert_equal(next_done(&ringers[i]), raws[i].job.id);
		raw_check(&raws[i]);
		raw_free(&raws[i]);
		ringer_close(&ringers[i]);
	}
	eventually(rig_status(rig)->clients <= 2);
	return advice;
}

static struct rig *start_on_16_cores(void)
{
	if (core_count() != 16)
		cr_skip_test("this needs 16 cores, or the preloaded library that reports them");
	return rig_start_on_cpu(NULL);
}

/* Of the CPU worker: its threads that may run on that core alone. */
static int threads_bound_to(struct rig *rig, int core)
{
	static const char field[] = "Cpus_allowed_list:";
	char pattern[64];
	glob_t found;
	int count = 0;

	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/status",
	         rig_find_worker(rig, "cpu", "active")->pid);
	assert_equal(glob(pattern, 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *status = file_read(found.gl_pathv[i]), *end;
		long first = strtol(strstr(status, field) + strlen(field), &end, 10);

		count += *end == '\n' && first == core;
		free(status);
	}
	globfree(&found);
	return count;
}

Test(ring, clients_do_not_poll_on_the_cores_that_their_jobs_need)
{
	struct rig *rig = start_on_16_cores();

	assert_equal(advice_for_crowd(rig, 16384, 0).to_poll, 7);
	assert_equal(advice_for_crowd(rig, 64, 0).to_poll, 12);
	rig_stop(rig);
}

Test(ring, a_crowds_small_jobs_run_on_the_cores_that_it_lends)
{
	struct rig *rig = start_on_16_cores();
	int core = sched_getcpu(), before = threads_bound_to(rig, core);

	assert_equal(advice_for_crowd(rig, 1 << 17, core + 1).to_lend, 0);
	assert_equal(threads_bound_to(rig, core), before);
	/* The worker's own core would serve the first. */
	eventually(advice_for_crowd(rig, 16384, core + 1).to_lend == 11 &&
	           threads_bound_to(rig, core) == before + 1);
	rig_stop(rig);
}

/* Of the only client in this process. */
static const struct client_rings *own_rings(void)
{
	char *maps = file_read("/proc/self/maps"), *name = strstr(maps, "fftd-ring");
	void *start;

	cr_assert(name && !strstr(name + 1, "fftd-ring"));
	assert_equal(sscanf(memrchr(maps, '\n', name - maps), "%p", &start), 1);
	free(maps);
	return start;
}

/* As the Python package calls. Returns what the library has offered with the second job. */
static uint32_t core_offered_after(struct trial *trial, int64_t pause_ns)
{
	for (int job = 0; job < 2; job++) {
		assert_ok(trial_submit(trial));
		if (pause_ns)
			sleep_ns(pause_ns);
		assert_ok(trial_wait(trial));
	}
	return own_rings()->waiting_core;
}

Test(ring, the_library_offers_the_core_of_a_caller_that_waits_at_once)
{
	struct rig *rig = rig_start_on_cpu("[daemon]\npoll_time = 0\n");
	struct trial *trial = trial_new(rig->client, describe("c2c 16384"), NULL);

	eventually(core_offered_after(trial, 0) == (uint32_t)sched_getcpu() + 1);
	assert_equal(core_offered_after(trial, MILLISECOND), 0);
	trial_free(trial);
	rig_stop(rig);
}

Test(ring, a_core_that_does_not_exist_is_ignored)
{
	static const uint32_t named[] = { 1000, CPU_SETSIZE + 1, INT_MAX, UINT32_MAX };
	struct rig *rig = start_on_16_cores();

	for (size_t i = 0; i < ARRAY_SIZE(named); i++)
		advice_for_crowd(rig, 16384, named[i]);
	assert_equal(rig_status(rig)->jobs->completed, 12 * ARRAY_SIZE(named));
	rig_stop(rig);
}

Test(ring, each_end_sleeps_when_idle_and_is_woken_by_a_bell)
{
	struct rig *rig = rig_start_on_cpu(NULL);
	struct ringer ringer = ringer_open(rig);
	struct raw_trial raw = raw_new(rig, &ringer, 1, describe("c2c 64"));
	struct pollfd socket = { .fd = ringer.peer->channel.fd, .events = POLLIN };

	ring_wake(&ringer.done);
	raw_run(&ringer, &raw);
	eventually(!ringer.rings->jobs.awake);
	assert_equal(poll(&socket, 1, 0), 0);

	cr_assert(ring_sleep(&ringer.done));
	raw_run(&ringer, &raw);
	assert_equal(poll(&socket, 1, PATIENCE_MS), 1);
	raw_free(&raw);
	ringer_close(&ringer);
	rig_stop(rig);
}

Test(ring, a_bad_job_is_refused_on_the_socket_and_the_ring_goes_on)
{
	struct rig *rig = rig_start_on_cpu(NULL);
	struct ringer ringer = ringer_open(rig);
	struct raw_trial raw = raw_new(rig, &ringer, 1, describe("c2c 64"));
	struct ring_job no_plan = raw.job, too_far = raw.job;

	no_plan.plan = 2;
	push(&ringer, no_plan);
	assert_reply(peer_receive(ringer.peer), FFTD_E_HANDLE, "plan");
	assert_equal(ringer.peer->reply->id, no_plan.id);
	too_far.out_offset += 8;
	push(&ringer, too_far);
	assert_reply(peer_receive(ringer.peer), FFTD_E_RANGE, "output");
	cr_assert_not(ring_has_entry(&ringer.done));

	raw_run(&ringer, &raw);
	raw_free(&raw);
	ringer_close(&ringer);
	rig_stop(rig);
}

/* ---- Garbage ---- */

/* Entries that look ready and are nearly valid get much further than noise does. */
static void forge_entry(struct ringer *ringer, struct ring_job job, struct random *random)
{
	struct ring_slot *slot = &ringer->rings->jobs.slots[ringer->jobs.position++ % RING_SLOTS];

	job.id = random_next(random);
	memcpy(slot->entry, &job, sizeof(job));
	for (int flips = random_between(random, 0, 2); flips; flips--)
		slot->entry[random_between(random, 0, sizeof(job) - 1)] ^=
			1 << random_between(random, 0, 7);
	slot->bytes = random_one_in(random, 8) ? random_next(random) : sizeof(job);
	slot->sequence = ringer->jobs.position;
}

static void spray(struct ringer *ringer, int bytes, struct random *random)
{
	volatile uint8_t *memory = (uint8_t *)ringer->rings;

	while (bytes--)
		memory[random_between(random, 0, sizeof(*ringer->rings) - 1)] = random_next(random);
}

static uint64_t jobs_ended(struct rig *rig)
{
	const Wire__JobCounts *jobs = rig_status(rig)->jobs;

	return jobs->completed + jobs->failed + jobs->cancelled;
}

static void scribble(struct rig *rig, struct trial *neighbour, struct random *random)
{
	struct ringer ringer = ringer_open(rig);
	struct raw_trial raw = raw_new(rig, &ringer, 1, describe("c2c 64"));
	uint64_t before = jobs_ended(rig);

	for (int i = 0; i < 100; i++)
		forge_entry(&ringer, raw.job, random);
	ring_bell(&ringer);
	eventually(jobs_ended(rig) > before);
	for (int bytes = 16; bytes <= 256 * KIB; bytes *= 4) {
		trial_rewind(neighbour);
		assert_ok(trial_submit(neighbour));
		for (int i = 0; i < 100; i++)
			forge_entry(&ringer, raw.job, random);
		ring_bell(&ringer);
		spray(&ringer, bytes, random);
		assert_ends_right(neighbour);
	}
	raw_free(&raw);
	ringer_close(&ringer);
}

Test(ring, a_client_that_scribbles_on_it_harms_only_itself)
{
	struct rig *rig = rig_start(NULL);
	struct trial *neighbour = trial_new(rig->client, describe("c2c [4] 256"), NULL);
	struct random random = random_start(0);

	for (int i = 0; i < 20; i++)
		scribble(rig, neighbour, &random);
	cr_assert_gt(rig_status(rig)->jobs->failed, 0);
	assert_equal(rig_status(rig)->recoveries, 0);
	trial_free(neighbour);
	rig_stop(rig);
}

/* ---- Order. The ring shows it exactly, and a stopped worker gets both jobs at once. ---- */

Test(faults_ring, a_long_job_does_not_hold_back_a_short_one)
{
	struct rig *rig = rig_start("[gpu]\nchunk_size = 4K\n[cpu]\nchunk_size = 4K\n");
	struct ringer ringer = ringer_open(rig);
	struct raw_trial long_job = raw_new(rig, &ringer, 1, describe("z2z [2048] 256"));
	struct raw_trial short_job = raw_new(rig, &ringer, 2, describe("c2c 64"));

	raw_run(&ringer, &long_job);
	raw_run(&ringer, &short_job);

	pid_t worker = rig_stall_worker(rig);

	push(&ringer, long_job.job);
	push(&ringer, short_job.job);
	eventually(rig_status(rig)->jobs->unfinished == 2);
	rig_signal_worker(worker, SIGCONT);
	assert_equal(next_done(&ringer), short_job.job.id);
	assert_equal(next_done(&ringer), long_job.job.id);
	raw_check(&short_job);
	raw_check(&long_job);
	raw_free(&short_job);
	raw_free(&long_job);
	ringer_close(&ringer);
	rig_stop(rig);
}
