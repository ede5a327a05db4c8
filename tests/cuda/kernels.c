/* Fused kernels on a real GPU, through backend.h and against a reference. */
#include <stdlib.h>

#include "daemon/worker/backend/backend.h"
#include "tests/support/check.h"
#include "tests/support/kernel_trial.h"

SUITE(kernels);

static struct gauges gauges;
static struct traits traits;

#define assert_done(call)                                                     \
	do {                                                                  \
		int code = (call);                                            \
                                                                              \
		cr_assert(!code, "%s: %s", #call, backend_judge(code).cause); \
	} while (0)

static void need_gpu(void)
{
	const char *backend = getenv("FFTD_TEST_BACKEND");
	struct error error;

	if (!backend || strcmp(backend, "cuda") != 0)
		cr_skip_test("it needs a GPU: make test-gpu");
	cr_assert(!backend_open(&(Control__Setup){ .gpu = "0", .streams = 1 }, -1, &gauges, &traits,
	                        &error),
	          "%s", error.text);
	if (*traits.no_programs)
		cr_skip_test("%s", traits.no_programs);
}

static void finish(int lane)
{
	int64_t start_ns = now_ns();

	assert_done(backend_commit(lane, NO_CORE));
	for (bool done = false; !done;)
		assert_done(backend_poll(lane, now_ns() - start_ns, &done));
}

/* The host's side of it is the one that is not SPACE_SCRATCH. */
static void copy(int lane, void *to, enum space to_space, void *from, int64_t bytes)
{
	struct step step = { .kind = STEP_COPY,
		             .from.space = to_space == SPACE_HOST ? SPACE_SCRATCH : SPACE_HOST,
		             .to.space = to_space,
		             .copy = { .width = bytes, .height = 1 } };

	assert_done(backend_step(lane, &step, &(struct operands){ .from = from, .to = to }));
}

/* A trial's copy on the device. */
struct run {
	struct kernel_trial *trial;
	char *blocks[MAX_ACCESSES], *arrays[MAX_ACCESSES];
	struct step step;
	struct operands operands;
};

static void prepare(struct run *run)
{
	struct kernel_trial *trial = run->trial;
	struct kernel *kernel = &trial->kernel;
	int64_t work_bytes = backend_kernel_work_bytes(kernel);
	char cause[320];

	run->step = (struct step){ .kind = STEP_KERNEL,
		                   .from.space = SPACE_SCRATCH,
		                   .to.space = SPACE_SCRATCH,
		                   .kernel = kernel };
	run->operands.arrays = run->arrays;
	cr_assert(backend_compile(&kernel->expression, &run->operands.kernel, cause, sizeof(cause)),
	          "%s", cause);
	if (work_bytes)
		assert_done(backend_alloc(work_bytes, &run->operands.work));
	for (int i = 0; i < trial->block_count; i++)
		assert_done(backend_alloc(trial->blocks[i].bytes, (void **)&run->blocks[i]));
	for (int i = 0; i < kernel->expression.access_count; i++)
		run->arrays[i] =
			run->blocks[trial->block_of[i]] + trial->blocks[trial->block_of[i]].origin;
}

static void fetch_and_check(struct run *run, int lane)
{
	struct kernel_block *blocks = run->trial->blocks;

	kernel_trial_reset(run->trial);
	for (int i = 0; i < run->trial->block_count; i++)
		copy(lane, blocks[i].memory, SPACE_HOST, run->blocks[i], blocks[i].bytes);
	finish(lane);
	kernel_trial_check(run->trial);
}

/* It runs on an express lane, which then records it for a bulk lane. This frees the trial. */
static void assert_right(struct kernel_trial *trial)
{
	struct run run = { .trial = trial };
	struct kernel_block *blocks = trial->blocks;
	int64_t recorded = gauges.graphs_recorded;

	prepare(&run);
	for (int i = 0; i < trial->block_count; i++)
		copy(0, run.blocks[i], SPACE_SCRATCH, blocks[i].original, blocks[i].bytes);
	assert_done(backend_step(0, &run.step, &run.operands));
	fetch_and_check(&run, 0);

	for (int i = 0; i < trial->block_count; i++)
		assert_done(backend_upload(run.blocks[i], blocks[i].original, blocks[i].bytes));
	cr_assert(backend_begin_recording(0));
	assert_done(backend_step(0, &run.step, &run.operands));

	struct backend_recording *recording = backend_end_recording(0, true);

	cr_assert(recording);
	assert_equal(gauges.graphs_recorded, recorded + 1);
	assert_done(backend_replay(traits.express_lanes, recording));
	fetch_and_check(&run, traits.express_lanes);

	backend_forget_recording(recording);
	backend_uncompile(run.operands.kernel);
	backend_free(run.operands.work);
	for (int i = 0; i < trial->block_count; i++)
		backend_free(run.blocks[i]);
	kernel_trial_free(trial);
}

Test(kernels, every_opcode_is_right_for_every_scalar_and_special_value)
{
	struct random random = random_start(0);

	need_gpu();
	for (enum opcode opcode = OP_CONVERT; opcode < OPCODES; opcode++) {
		for (int scalar = 0; scalar <= SCALAR_INTEGER; scalar++) {
			struct kernel_trial *trial =
				kernel_trial_of_opcode(&random, opcode, scalar);

			if (trial)
				assert_right(trial);
		}
	}
}

Test(kernels, every_type_is_loaded_and_stored)
{
	struct random random = random_start(1);

	need_gpu();
	for (size_t i = 0; i < ARRAY_SIZE(kernel_types); i++) {
		uint32_t type = kernel_types[i];
		uint32_t wide = type_as(FFTD_FLOAT64, type_is_complex(type));

		assert_right(kernel_trial_of_types(&random, type, wide, 1000));
		assert_right(kernel_trial_of_types(&random, wide, type, 1000));
	}
}

/* Some are large enough for several elements in each thread, and some have wide indices. */
static void assert_random_kernels_are_right(uint64_t sequence, bool reduce)
{
	struct random random = random_start(sequence);

	need_gpu();
	for (int round = 0; round < 40; round++) {
		int64_t elements = round % 8 == 0 ? 1200000 : round % 2 ? 3000 : 60000;
		struct kernel_trial *trial = kernel_trial_random(&random, elements, reduce);

		trial->kernel.expression.is_large = random_one_in(&random, 4);
		assert_right(trial);
	}
}

Test(kernels, random_expressions_are_right_for_any_shape_and_strides)
{
	assert_random_kernels_are_right(2, false);
}

Test(kernels, reductions_are_right_over_any_axes)
{
	assert_random_kernels_are_right(3, true);
}

Test(kernels, the_error_of_a_sum_does_not_grow_with_its_length)
{
	struct random random = random_start(4);

	need_gpu();
	assert_right(kernel_trial_of_long_sum(&random, SCALAR_FLOAT32, 1000003));
	assert_right(kernel_trial_of_long_sum(&random, SCALAR_FLOAT64, 1000003));
}
