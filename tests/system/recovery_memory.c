/* A GPU that is short of memory is not a fault: it costs no worker and no job. */
#include <dlfcn.h>
#include <unistd.h>

#include "tests/support/drill.h"

SUITE(faults_shortage);
SUITE(alone_shortage);

Test(faults_shortage, chunks_shrink_to_the_memory_that_is_allowed)
{
	only_with_a_gpu_or_its_imitation();

	struct rig *rig = rig_start("[gpu]\nmemory = 256K\n");

	assert_right(rig->client, describe("c2c [256] 512"), NULL);
	assert_right(rig->client, describe("c2c 256 256"), NULL);
	cr_assert_leq(rig_find_worker(rig, "cuda", "active")->scratch_bytes, 256 * KIB);
	assert_equal(rig_status(rig)->recoveries, 0);
	rig_stop(rig);
}

Test(faults_shortage, plans_are_evicted_to_make_room_for_a_new_one)
{
	struct rig *rig = rig_start(ALLOW_DRILLS);

	assert_right(rig->client, describe("c2c 128"), NULL);
	drill_start(rig, DRILL(ERROR, .code = drill_error_code(ERROR_OF_MEMORY),
	                       .primitive = PRIMITIVE(PLAN), .repeat = 1));
	assert_right(rig->client, describe("c2c 512"), NULL);

	const Wire__Status *status = rig_status(rig);

	assert_equal(status->drills_fired, 2);
	assert_equal(status->plans->evictions, 1);
	assert_equal(status->recoveries, 0);
	rig_stop(rig);
}

Test(faults_shortage, the_cpu_serves_while_the_gpu_has_none_and_no_longer)
{
	only_with_the_imitation();

	struct rig *rig = rig_start_with(&(struct rig_options){ ALLOW_DRILLS, .backend = "auto" });
	struct trial *trial = trial_new(rig->client, describe("c2c [96] 512"), NULL);
	struct trial *tied = trial_new(rig->client, describe("c2c [96] 512, on cuda"), NULL);

	drill_start(rig, DRILL(ERROR, .code = drill_error_code(ERROR_OF_MEMORY),
	                       .primitive = PRIMITIVE(ALLOC), .repeat = UINT32_MAX));
	eventually(!runs_on_gpu(rig, trial) && rig_status(rig)->drills_fired > 0);
	assert_equal(rig_status(rig)->jobs->on_cuda, 0);
	assert_fails(trial_execute(tied), FFTD_E_NO_MEMORY, "too little memory");

	drill_start(rig, DRILL(KIND_NONE));
	eventually(runs_on_gpu(rig, trial));
	trial_run(tied);
	assert_equal(rig_status(rig)->recoveries, 0);
	trial_free(tied);
	trial_free(trial);
	rig_stop(rig);
}

/* ---- Another program on a real GPU ---- */

#define DRIVER(name, ...) ((int (*)(__VA_ARGS__))dlsym(driver, #name))

/* Takes the free memory down to a few MiB, and stops itself. */
__attribute__((noreturn)) static void hog_gpu_memory(void)
{
	void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context, *memory;
	size_t free_bytes, total_bytes;

	if (!driver || DRIVER(cuInit, unsigned)(0) ||
	    DRIVER(cuDevicePrimaryCtxRetain, void **, int)(&context, 0) ||
	    DRIVER(cuCtxSetCurrent, void *)(context))
		_exit(1);
	for (size_t bytes = 64 * GIB; bytes >= 4 * MIB;)
		if (DRIVER(cuMemAlloc_v2, void **, size_t)(&memory, bytes))
			bytes /= 2;
	if (DRIVER(cuMemGetInfo_v2, size_t *, size_t *)(&free_bytes, &total_bytes) ||
	    free_bytes > 64 * MIB)
		_exit(2);
	raise(SIGSTOP);
	_exit(0);
}

/* The job is too large for the GPU to pass it on merely because it needs planning. */
Test(alone_shortage, a_job_is_right_while_another_program_fills_the_gpu)
{
	if (rig_mode() != RIG_CUDA || rig_is_wrapped())
		cr_skip_test("this needs a GPU, and a worker that runs without a tool");

	struct rig *rig = rig_start_with(&(struct rig_options){ .backend = "auto" });
	struct trial *trial = trial_new(rig->client, describe("z2z [2200] 1024"), NULL);
	pid_t worker = rig_worker(rig), hog = process_fork();

	if (!hog)
		hog_gpu_memory();
	eventually(process_is_stopped(hog) || process_has_ended(hog));
	if (process_has_ended(hog))
		cr_assert_fail("cannot fill the GPU: status %d", process_wait(hog));

	enum fftd_status status = trial_execute(trial);

	assert_equal(kill(hog, SIGKILL), 0);
	assert_equal(process_wait(hog), 128 + SIGKILL);
	trial_expect_success(trial, status);
	trial_check(trial);

	eventually(runs_on_gpu(rig, trial));
	assert_equal(rig_worker(rig), worker);
	assert_equal(rig_status(rig)->recoveries, 0);
	trial_free(trial);
	rig_stop(rig);
}
