/* Many clients at once, and very many in turn. */
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/support/rig.h"

SUITE(crowd);
TestSuite(long_crowd, .timeout = 1800);

enum {
	CLIENTS = 1000
};

Test(crowd, a_thousand_clients_are_served_at_once)
{
	static struct trial *trials[CLIENTS];
	struct rlimit limit;

	assert_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
	if (limit.rlim_max < 5 * CLIENTS)
		cr_skip_test("the hard limit on open files is too low");
	limit.rlim_cur = limit.rlim_max;
	assert_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);

	struct rig *rig = rig_start(NULL);

	for (int i = 0; i < CLIENTS; i++)
		trials[i] = trial_new(rig_connect(rig, i % 2 ? FFTD_NO_RING : 0),
		                      describe("c2c %d", 16 << i % 4),
		                      &(struct trial_options){ .seed = i });

	pid_t worker = rig_stall_worker(rig);

	for (int i = 0; i < CLIENTS; i++)
		assert_ok(trial_submit(trials[i]));
	eventually(rig_status(rig)->jobs->unfinished == CLIENTS);
	assert_equal(rig_status(rig)->clients, CLIENTS + 1);
	rig_signal_worker(worker, SIGCONT);
	for (int i = 0; i < CLIENTS; i++) {
		struct fftd_client *client = trials[i]->client;

		assert_ok(trial_wait(trials[i]));
		trial_check(trials[i]);
		trial_free(trials[i]);
		fftd_disconnect(client);
	}
	rig_stop(rig);
}

/* Of fftd, the worker and the client. */
struct footprint {
	int64_t bytes[3], descriptors[3];
};

static struct footprint measure(struct rig *rig)
{
	const pid_t pids[] = { rig->pid, rig_worker(rig), getpid() };
	struct footprint footprint;

	eventually(rig_status(rig)->clients == 1 &&
	           rig_find_worker(rig, rig_backend(), "active")->buffers->count == 0);
	printf("After %" PRIu64 " jobs, fftd, worker and client have",
	       rig_status(rig)->jobs->completed);
	for (size_t i = 0; i < ARRAY_SIZE(pids); i++) {
		footprint.bytes[i] = process_resident_bytes(pids[i]);
		footprint.descriptors[i] = process_descriptors(pids[i]);
		printf(" %" PRId64 " KiB and %" PRId64 " descriptors%s", footprint.bytes[i] / KIB,
		       footprint.descriptors[i], i < 2 ? "," : "\n");
	}
	return footprint;
}

/* Each runs 100 jobs, on one of 50 plans. */
static void come_and_go(struct rig *rig, int connections)
{
	for (int i = 0; i < connections; i++) {
		struct fftd_client *client = rig_connect(rig, i % 8 ? 0 : FFTD_NO_RING);
		struct trial *trial = trial_new(client, describe("c2c %d", 16 + i % 50),
		                                &(struct trial_options){ .ordinary_in = i % 3 });

		for (int job = 0; job < 100; job++)
			assert_ok(trial_execute(trial));
		trial_check(trial);
		trial_free(trial);
		fftd_disconnect(client);
	}
}

/* The allowance is less than the smallest allocation would add, if each job leaked one. */
Test(long_crowd, memory_and_descriptors_are_level_after_a_million_jobs_on_10000_connections)
{
	struct rig *rig = rig_start("[daemon]\nstate_directory = none\n");

	come_and_go(rig, 5000); /* which fills the caches */

	struct footprint before = measure(rig), after = before;

	for (int quarter = 0; quarter < 4; quarter++) {
		come_and_go(rig, 2500);
		after = measure(rig);
	}
	assert_equal(rig_status(rig)->jobs->completed, 1500000);
	for (int i = 0; i < 3; i++) {
		assert_equal(after.descriptors[i], before.descriptors[i]);
		cr_assert(BUILT_WITH_ASAN || after.bytes[i] < before.bytes[i] + MIB);
	}
	rig_stop(rig);
}
