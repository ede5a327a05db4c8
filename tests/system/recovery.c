/* How fftd notices that a worker has failed, and what becomes of its jobs. */
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "tests/support/drill.h"

SUITE(faults_recovery);

/* `cause` is NULL where the driver is free to choose its words. */
static void assert_survives(struct rig *rig, Wire__Drill drill, const char *cause)
{
	struct trial *trial = trial_new(rig->client, describe("c2c [96] 512"), NULL);
	pid_t worker = rig_worker(rig);

	trial_run(trial);
	trial_refill(trial);
	drill_start(rig, drill);
	trial_run(trial);
	eventually(process_has_ended(worker));
	cr_assert_neq(rig_worker(rig), worker);
	eventually(!rig_find_worker(rig, rig_backend(), "dying"));

	const Wire__Event *event = event_of(rig, worker);

	if (cause)
		assert_contains(event->cause, cause);
	trial_free(trial);
	rig_stop(rig);
}

Test(faults_recovery, a_job_survives_a_trap)
{
	assert_survives(rig_start(ALLOW_DRILLS), DRILL(TRAP),
	                rig_mode() == RIG_CUDA ? "cudaError" : "Illegal instruction");
}

Test(faults_recovery, a_job_survives_the_loss_of_the_context)
{
	assert_survives(rig_start(ALLOW_DRILLS), DRILL(CONTEXT),
	                rig_mode() == RIG_CUDA ? NULL : "No such device");
}

Test(faults_recovery, a_job_survives_an_unknown_error)
{
	assert_survives(rig_start(ALLOW_DRILLS),
	                DRILL(ERROR, .code = drill_error_code(ERROR_UNKNOWN)), "(12345)");
}

Test(faults_recovery, a_job_survives_an_exit)
{
	assert_survives(rig_start(ALLOW_DRILLS), DRILL(EXIT), "exited with status 1");
}

Test(faults_recovery, a_job_survives_a_hang)
{
	assert_survives(drill_rig_with_deadline(false), DRILL(HANG), "missed its deadline");
}

Test(faults_recovery, a_plan_that_stays_bad_costs_the_worker)
{
	only_without_a_real_gpu();
	assert_survives(rig_start(ALLOW_DRILLS),
	                DRILL(ERROR, .code = drill_error_code(ERROR_OF_PLAN),
	                      .primitive = PRIMITIVE(FFT), .repeat = UINT32_MAX),
	                "Stale");
}

Test(faults_recovery, drills_need_the_consent_of_the_configuration)
{
	only_without_a_real_gpu();

	struct rig *rig = rig_start(NULL);
	pid_t worker = rig_worker(rig);

	assert_reply(peer_call(rig->peer, REQUEST(DRILL, .drill = &DRILL(EXIT)), -1), FFTD_E_DENIED,
	             "allow_drills");
	assert_right(rig->client, describe("c2c 64"), NULL);
	assert_equal(rig_worker(rig), worker);
	rig_stop(rig);
}

Test(faults_recovery, a_stopped_worker_misses_its_deadline)
{
	only_without_a_real_gpu();

	struct rig *rig = drill_rig_with_deadline(false);
	struct trial *trial = trial_new(rig->client, describe("c2c 4096"), NULL);
	pid_t worker = submit_stalled(rig, &trial, 1);

	assert_ends_right(trial);
	cr_assert(process_has_ended(worker), "the job was run again while its worker was there");
	assert_contains(event_of(rig, worker)->cause, "missed its deadline");
	trial_free(trial);
	rig_stop(rig);
}

/* A drill that is aimed at one primitive lies in wait, and only a probe can meet it here. */
Test(faults_recovery, a_probe_finds_the_fault_of_an_idle_worker)
{
	struct rig *rig = rig_start(ALLOW_DRILLS "probe_interval = 50ms\n");
	pid_t worker = rig_worker(rig);

	drill_fail_once(rig, ERROR_FATAL, PRIMITIVE(FFT), 2);
	eventually(process_has_ended(worker));
	cr_assert_neq(rig_worker(rig), worker);
	assert_right(rig->client, describe("c2c 4096"), NULL);
	assert_equal(rig_status(rig)->recoveries, 1);
	assert_equal(rig_status(rig)->jobs->replayed, 0);
	rig_stop(rig);
}

Test(faults_recovery, an_event_tells_the_cause_the_jobs_replayed_and_the_time_taken)
{
	struct rig *rig = rig_start(NULL);
	struct trial *trials[] = { trial_new(rig->client, describe("c2c 4096"), NULL),
		                   trial_new(rig->client, describe("r2c [3] 1000h"), NULL) };
	pid_t worker = submit_stalled(rig, trials, ARRAY_SIZE(trials));
	int64_t start_ns = now_ns();

	rig_signal_worker(worker, SIGKILL);
	for (size_t i = 0; i < ARRAY_SIZE(trials); i++) {
		assert_ends_right(trials[i]);
		trial_free(trials[i]);
	}

	const Wire__Event *event = event_of(rig, worker);

	cr_assert_str_eq(event->backend, rig_backend());
	assert_contains(event->cause, "killed by signal 9");
	assert_equal(event->jobs_replayed, 2);
	cr_assert_gt(event->recovery_us, 0);
	cr_assert_leq((int64_t)event->recovery_us * MICROSECOND, now_ns() - start_ns);
	cr_assert_leq(imaxabs((int64_t)event->time_ms - time(NULL) * 1000), PATIENCE_MS);
	assert_equal(rig_status(rig)->jobs->replayed, 2);
	rig_stop(rig);
}

Test(faults_recovery, a_reset_lets_running_jobs_finish_and_replaces_the_worker)
{
	only_without_a_real_gpu();

	struct rig *rig = rig_start(NULL);
	struct peer *admin = peer_open(rig->socket);
	struct trial *trial =
		trial_new(rig->client, describe("c2c 4096"),
	                  &(struct trial_options){ .in_place = true, .flags = FFTD_OVERWRITE });
	pid_t worker = submit_stalled(rig, &trial, 1);

	peer_send(admin, REQUEST(RESET, .reset = &(Wire__Empty)WIRE__EMPTY__INIT), -1);
	eventually(rig_find_worker(rig, rig_backend(), "retiring"));
	rig_signal_worker(worker, SIGCONT);
	assert_granted(peer_receive(admin));
	cr_assert(process_has_ended(worker));
	cr_assert(rig_find_worker(rig, rig_backend(), "active"));
	assert_ends_right(trial);

	trial_refill(trial);
	trial_run(trial);
	assert_contains(event_of(rig, worker)->cause, "reset");
	assert_equal(rig_status(rig)->recoveries, 1);
	peer_close(admin);
	trial_free(trial);
	rig_stop(rig);
}

/* ---- A job that kills workers ---- */

/* Runs it between two others, which must succeed. Returns its own status. */
static enum fftd_status run_poisoned(struct rig *rig, struct trial *poisoned)
{
	struct trial *trials[] = {
		trial_new(rig->client, describe("c2c 512, on %s", rig_backend()), NULL),
		poisoned,
		trial_new(rig->client, describe("z2z [5] 64, on %s", rig_backend()), NULL),
	};

	drill_start(rig, DRILL(POISON, .length = poisoned->description.axes[1].length));
	rig_signal_worker(submit_stalled(rig, trials, ARRAY_SIZE(trials)), SIGCONT);
	for (size_t i = 0; i < ARRAY_SIZE(trials); i += 2) {
		assert_ends_right(trials[i]);
		trial_free(trials[i]);
	}
	return trial_wait(poisoned);
}

Test(faults_recovery, a_poison_job_fails_by_itself)
{
	only_without_a_real_gpu();

	struct rig *rig = rig_start(ALLOW_DRILLS);
	struct trial *trial = trial_new(rig->client, describe("c2c [200] 100"), NULL);

	assert_fails(run_poisoned(rig, trial), FFTD_E_FAILED, "this job ended 5");
	assert_equal(rig_status(rig)->recoveries, 5);
	assert_equal(rig_status(rig)->jobs->failed, 1);

	drill_start(rig, DRILL(KIND_NONE));
	trial_run(trial);
	trial_free(trial);
	rig_stop(rig);
}

Test(faults_recovery, the_cpu_serves_a_job_that_poisons_the_gpu_and_its_like_after_it)
{
	only_with_the_imitation();

	struct rig *rig = rig_start_with(&(struct rig_options){
		ALLOW_DRILLS "[gpu]\nwhen_unavailable = wait\n", .backend = "auto" });
	struct trial *trial = trial_new(rig->client, describe("c2c [200] 100"), NULL);

	assert_ok(run_poisoned(rig, trial));
	trial_check(trial);
	assert_equal(rig_status(rig)->recoveries, 5);

	rig_worker(rig);
	trial_refill(trial);
	trial_run(trial);
	assert_equal(rig_status(rig)->recoveries, 5);
	assert_equal(rig_status(rig)->jobs->on_cpu, 2);
	trial_free(trial);
	rig_stop(rig);
}

/* ---- A worker that does not go away ---- */

/* To its parent, a traced process has not ended until its tracer has waited for it. */
static void kill_unreapably(pid_t worker)
{
	cr_assert(ptrace(PTRACE_SEIZE, worker, NULL, NULL) == 0, "cannot trace worker %d: %s",
	          worker, strerror(errno));
	rig_signal_worker(worker, SIGKILL);
}

static void let_be_reaped(struct rig *rig, pid_t worker)
{
	cr_assert(rig_find_worker(rig, rig_backend(), "dying"));
	assert_equal(waitpid(worker, NULL, __WALL), worker);
	eventually(!rig_find_worker(rig, rig_backend(), "dying"));
}

Test(faults_recovery, the_output_of_an_unreapable_worker_is_unsafe_and_not_used_again)
{
	only_without_a_real_gpu();

	struct rig *rig = rig_start("[recovery]\nreap_time = 100ms\n");
	struct trial *trial = trial_new(rig->client, describe("c2c 4096"), NULL);
	pid_t worker = submit_stalled(rig, &trial, 1);

	kill_unreapably(worker);
	assert_fails(trial_wait(trial), FFTD_E_OUTPUT_UNSAFE, "free it");
	assert_fails(trial_execute(trial), FFTD_E_OUTPUT_UNSAFE, "free it");
	trial_free(trial);
	assert_right(rig->client, describe("c2c 4096"), NULL);
	assert_equal(rig_status(rig)->jobs->replayed, 0);
	let_be_reaped(rig, worker);
	rig_stop(rig);
}

Test(faults_recovery, staging_that_an_unreapable_worker_may_write_is_thrown_away)
{
	only_without_a_real_gpu();

	struct rig *rig = rig_start("[recovery]\nreap_time = 100ms\n");
	struct trial *trial = trial_new(rig->client, describe("c2c 4096"),
	                                &(struct trial_options){ .in_place = true });

	trial_run(trial);
	trial_rewind(trial);

	pid_t worker = submit_stalled(rig, &trial, 1);

	assert_equal(rig_status(rig)->buffers->count, 2);
	kill_unreapably(worker);
	assert_fails(trial_wait(trial), FFTD_E_FAILED, "would not die");
	cr_assert(trial_is_untouched(trial));
	eventually(rig_status(rig)->buffers->count == 1);
	trial_run(trial);
	let_be_reaped(rig, worker);
	trial_free(trial);
	rig_stop(rig);
}

Test(faults_recovery, many_poison_jobs_do_not_keep_a_neighbour_waiting)
{
	only_without_a_real_gpu();

	struct rig *rig = rig_start(ALLOW_DRILLS);
	struct trial *poison[6];

	drill_start(rig, DRILL(POISON, .length = 100));
	for (size_t i = 0; i < ARRAY_SIZE(poison); i++)
		poison[i] = trial_new(rig->client, describe("c2c 100"), NULL);
	for (size_t i = 0; i < ARRAY_SIZE(poison); i++)
		assert_ok(trial_submit(poison[i]));
	assert_right(rig->client, describe("c2c 64"), NULL);
	for (size_t i = 0; i < ARRAY_SIZE(poison); i++) {
		assert_fails(trial_wait(poison[i]), FFTD_E_FAILED, "this job ended 5");
		trial_free(poison[i]);
	}
	rig_stop(rig);
}
