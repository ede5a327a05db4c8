/*
 * A client that uses the GPU itself. The driver is loaded at run time, so that the tests build
 * without a CUDA toolkit.
 */
#include <dlfcn.h>

#include "tests/support/rig.h"

SUITE(host_gpu);

/* Calls a function of the driver's API, given the types of its parameters. */
#define DRIVER(name, ...) ((int (*)(__VA_ARGS__))driver_symbol(#name))

static void *driver_symbol(const char *name)
{
	void *driver = dlopen("libcuda.so.1", RTLD_NOW);

	cr_assert(driver, "cannot load the driver: %s", dlerror());

	void *symbol = dlsym(driver, name);

	cr_assert(symbol, "the driver has no %s", name);
	return symbol;
}

static void enter_context(void)
{
	void *context;

	assert_equal(DRIVER(cuInit, unsigned)(0), 0);
	assert_equal(DRIVER(cuDevicePrimaryCtxRetain, void **, int)(&context, 0), 0);
	assert_equal(DRIVER(cuCtxSetCurrent, void *)(context), 0);
}

static int launch_empty_kernel(unsigned threads)
{
	static const char ptx[] = ".version 7.0\n.target sm_50\n.address_size 64\n"
				  ".visible .entry empty() { ret; }\n";
	void *module, *kernel;

	assert_equal(DRIVER(cuModuleLoadData, void **, const void *)(&module, ptx), 0);
	assert_equal(DRIVER(cuModuleGetFunction, void **, void *, const char *)(&kernel, module,
	                                                                        "empty"),
	             0);
	return DRIVER(cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned,
	              unsigned, unsigned, void *, void **,
	              void **)(kernel, 1, 1, 1, threads, 1, 1, 0, NULL, NULL, NULL);
}

static void assert_device_pointer_is_refused(struct trial *trial)
{
	int64_t bytes = trial->in_layout.bytes;
	void *device;

	assert_equal(DRIVER(cuMemAlloc_v2, void **, size_t)(&device, bytes), 0);
	assert_fails(fftd_execute(trial->client, trial->plan, device, bytes, trial->out, bytes, 0),
	             FFTD_E_INVALID, "input");
	assert_fails(fftd_execute(trial->client, trial->plan, trial->in, bytes, device, bytes, 0),
	             FFTD_E_INVALID, "output");
}

static void run_again(struct trial *trial)
{
	trial_refill(trial);
	trial_run(trial);
}

Test(host_gpu, what_a_client_does_with_its_own_context_has_no_effect)
{
	if (rig_mode() != RIG_CUDA)
		cr_skip_test("this needs a GPU: run `make test-gpu`");

	struct rig *rig = rig_start(NULL);
	struct trial *trial = trial_new(rig->client, describe("c2c [16] 1024"), NULL);

	trial_run(trial);
	enter_context();
	assert_equal(launch_empty_kernel(1), 0);
	run_again(trial);
	cr_assert_neq(launch_empty_kernel(0), 0, "a launch without threads succeeded");
	run_again(trial);
	assert_device_pointer_is_refused(trial);
	assert_equal(DRIVER(cuDevicePrimaryCtxReset_v2, int)(0), 0);
	run_again(trial);

	assert_equal(rig_status(rig)->recoveries, 0);
	trial_free(trial);
	rig_stop(rig);
}
