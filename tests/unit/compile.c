/* The compiler, from a graph to the steps of each chunk. No backend runs them here. */
#include "tests/support/bounds.h"
#include "tests/support/check.h"
#include "tests/support/describe.h"
#include "tests/support/generate.h"
#include "tests/support/samples.h"

SUITE(compile);

enum device {
	CPU,
	GPU
};

static struct recipe_options options_for(enum device device, int64_t chunk_bytes)
{
	static struct traits traits;
	Control__Setup setup = { .streams = 4, .chunk_bytes = chunk_bytes };

	traits = device == GPU ? gpu_traits(&setup) : cpu_traits(&setup);
	return (struct recipe_options){ .traits = &traits,
		                        .aligned = 1 << PORT_IN | 1 << PORT_OUT,
		                        .chunk_bytes = chunk_bytes,
		                        .transform_bytes = traits.transform_bytes };
}

static struct recipe *compile_graph(struct graph graph, enum device device, int64_t chunk_bytes)
{
	struct recipe_options options = options_for(device, chunk_bytes);
	struct recipe *recipe = recipe_new(&graph, &options);

	cr_assert_not_null(recipe);
	graph_destroy(&graph);
	return recipe;
}

static struct recipe *compile(struct fftd_description d, enum device device, int64_t chunk_bytes)
{
	return compile_graph(description_lower(&d, d.direction), device, chunk_bytes);
}

/* A letter for each usual step of each stage: copy, move, FFT, or map as "p". */
static void assert_steps(struct recipe *recipe, const char *expected)
{
	char letters[64] = "", *next = letters;

	for (int i = 0; i < recipe->stage_count; i++) {
		const struct steps *steps = &recipe->stages[i].usual;

		cr_assert_lt(next + steps->count + 1, letters + sizeof(letters));
		if (i)
			*next++ = '|';
		for (int k = 0; k < steps->count; k++)
			*next++ = "cmfp"[steps->list[k].kind];
	}
	cr_assert_str_eq(letters, expected);
	recipe_free(recipe);
}

Test(compile, a_transform_that_lies_right_takes_one_step_and_no_memory)
{
	for (enum device device = CPU; device <= GPU; device++) {
		struct recipe *recipe = compile(describe("c2c 1024"), device, MIB);

		cr_assert(recipe->express);
		assert_equal(recipe->scratch_bytes, 0);
		assert_steps(recipe, "|f");
	}
}

Test(compile, a_move_is_added_only_where_something_is_owed)
{
	assert_steps(compile(describe("c2c [4096] 1024"), GPU, 8 * MIB), "|cfc");
	assert_steps(compile(describe("c2c [4096] 1024, scaling forward"), GPU, 8 * MIB), "|cfmc");
	assert_steps(compile(describe("c2c 1000:1024"), CPU, MIB), "|mf");
	assert_steps(compile(describe("c2r 1024h, scaling none"), CPU, MIB), "|mpf");
}

Test(compile, the_cpu_takes_interleaved_lines_as_they_lie)
{
	assert_steps(compile(describe("c2c 100 [8]"), CPU, MIB), "|f");
	assert_steps(compile(describe("r2c [2] 100h [3] [4]"), CPU, MIB), "|f");
	assert_steps(compile(describe("c2c 100 [2]"), CPU, MIB), "|f");
	assert_steps(compile(describe("c2c 100 [8]"), GPU, MIB), "|mfm");
}

Test(compile, the_cpu_transforms_strips_of_columns_where_they_are)
{
	assert_steps(compile(describe("c2c 128 [9405]"), CPU, MIB), "|f");
	assert_steps(compile(describe("c2c 1024 1024"), CPU, MIB), "|f|f");
	assert_steps(compile(describe("c2c 1024 1024, scaling forward"), CPU, MIB), "|f|fm");
	assert_steps(compile(describe("r2c 128h [9405]"), CPU, MIB), "|mfm");
}

static struct fft_key only_key(const char *name, int64_t chunk_bytes)
{
	struct recipe *recipe = compile(describe("%s", name), CPU, chunk_bytes);
	struct fft_key key = recipe->keys.ffts[0];

	assert_equal(recipe->keys.fft_count, 1);
	recipe_free(recipe);
	return key;
}

Test(compile, the_cpu_fills_its_vectors_with_the_channels_of_several_rows)
{
	assert_equal(only_key("c2c [32] 4096 [2]", 512 * KIB).batch, 4);
	assert_equal(only_key("c2c [16] 4096 [3]", 512 * KIB).batch, 2);
	assert_equal(only_key("c2c [8] 4096 [3]", 512 * KIB).batch, 1); /* or threads would idle */
	assert_equal(only_key("c2c [32] 4096 [2]", 64 * KIB).batch, 1);
}

Test(compile, the_cpus_threads_may_help_with_a_chunk_where_chunks_are_few)
{
	assert_equal(only_key("c2c [5] 256 256", 512 * KIB).threads, 2);
	assert_equal(only_key("c2c [50] 256 256", 512 * KIB).threads, 1);
	assert_equal(only_key("c2c 32768", 512 * KIB).threads, 1); /* a small job */
}

/* Its first and last chunks are padded in scratch memory, while the others are read as they lie. */
Test(compile, every_chunk_of_an_overlap_add_of_channels_finds_its_fft)
{
	for (int frames = 20; frames < 70; frames++) {
		struct fftd_description d = describe("c2c inverse 256 [%d] [19]", frames);

		d.hop = 64;
		d.second_type = FFTD_FLOAT32;
		d.axes[0].in_stride = 19;
		d.axes[0].second_extent = 256;
		d.axes[0].second_stride = 1;
		d.axes[1].role = FFTD_AXIS_OVERLAP_ADD;
		d.axes[1].length = (frames - 1) * d.hop + 256;
		d.axes[1].in_stride = d.axes[0].in_stride * 256;
		d.axes[1].out_stride = d.axes[2].in_stride = 1;
		d.axes[2].out_stride = d.axes[1].length;

		struct recipe *recipe = compile(d, CPU, 512 * KIB);
		const struct stage *stage = &recipe->stages[FIRST_STAGE];

		for (int64_t chunk = 0; chunk < stage->cuts.chunks; chunk++) {
			struct steps own = { 0 };
			int64_t offsets[ALL_PORTS];

			cr_assert_not_null(stage_chunk(stage, chunk, &recipe->keys, &own, offsets));
			steps_destroy(&own);
		}
		recipe_free(recipe);
	}
}

Test(compile, a_gpu_gets_fewer_chunks_of_a_small_batch)
{
	static const struct {
		int mib, chunks;
	} batches[] = { { 1, 1 }, { 4, 2 }, { 16, 4 }, { 64, 16 }, { 256, 32 }, { 1024, 128 } };

	for (size_t i = 0; i < ARRAY_SIZE(batches); i++) {
		struct recipe *recipe =
			compile(describe("c2c [%d] 1024", 128 * batches[i].mib), GPU, 8 * MIB);

		assert_equal(recipe->stages[FIRST_STAGE].cuts.chunks, batches[i].chunks);
		recipe_free(recipe);
	}
}

Test(compile, a_gpu_does_a_few_rows_twice_to_save_calls)
{
	assert_steps(compile(describe("c2c [43] 1024"), GPU, 8 * MIB), "|cffc");
	assert_steps(compile(describe("r2c [174] 1024h"), GPU, 8 * MIB), "|cffc");
	assert_steps(compile(describe("c2c 1048576 [7]"), GPU, 8 * MIB), "|cmfffmc");
	assert_steps(compile(describe("c2r [174] 1024h, scaling none"), GPU, 8 * MIB), "|cpfffffc");
}

Test(compile, the_width_of_a_gpus_strips_is_rounded_to_the_nearest_power_of_two)
{
	static const struct {
		const char *name;
		int chunks;
	} jobs[] = {
		{ "c2c 4096 [8192]", 32 },      { "c2c 2048 [12000]", 24 },
		{ "c2c 2048 [9000]", 36 },      { "c2c [12000] 2048", 47 },
		{ "c2c 512 [512] [512]", 128 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
		struct recipe *recipe = compile(describe("%s", jobs[i].name), GPU, 8 * MIB);

		assert_equal(recipe->stages[FIRST_STAGE].cuts.chunks, jobs[i].chunks);
		assert_equal(recipe->stages[FIRST_STAGE].cuts.count, 1);
		recipe_free(recipe);
	}
}

Test(compile, what_comes_from_a_constant_is_left_to_the_setup)
{
	struct fftd_description filter = sample(9);

	filter.axes[0].extent = filter.axes[0].length = 1;
	assert_steps(compile(filter, CPU, MIB), "mf|mmfpfm");
	filter.steps = FFTD_TWO_INPUTS;
	assert_steps(compile(filter, CPU, MIB), "|mfmmfpfm");
}

Test(compile, a_large_transform_goes_a_group_of_axes_at_a_time)
{
	struct recipe *in_output = compile(describe("c2c 1024 1024"), CPU, 512 * KIB);
	struct recipe *spilled = compile(describe("c2r 1024 1024h"), CPU, 512 * KIB);

	assert_equal(in_output->stage_count, FIRST_STAGE + 2);
	assert_equal(in_output->spill_bytes, 0);
	assert_equal(spilled->spill_bytes, 1024 * 513 * 8);
	cr_assert_leq(max64(in_output->scratch_bytes, spilled->scratch_bytes), MIB + 8 * KIB);
	recipe_free(in_output);
	recipe_free(spilled);
}

static int64_t rows_abreast(const struct stage *stage, int axis, int64_t whole)
{
	for (int i = 0; i < stage->cuts.count; i++)
		if (stage->cuts.list[i].axis == axis)
			return stage->cuts.list[i].step;
	return whole;
}

/* The last axis is the channels, and the first a batch of such signals. */
Test(compile, channels_stay_side_by_side_unless_memory_is_short)
{
	for (enum device device = CPU; device <= GPU; device++) {
		for (int channels = 2; channels <= 1024; channels += 1 + channels / 2) {
			struct fftd_description d = describe("c2c [3] 4194304 [%d]", channels);
			struct graph graph = description_lower(&d, d.direction);
			struct recipe_options options = options_for(device, MIB);
			struct recipe *roomy = recipe_new(&graph, &options);

			options.most_bytes = 32 * MIB;

			struct recipe *tight = recipe_new(&graph, &options);

			assert_equal(rows_abreast(&roomy->stages[FIRST_STAGE], 2, channels),
			             min64(channels, device == GPU ? 256 : 16));
			assert_equal(rows_abreast(&roomy->stages[FIRST_STAGE], 0, 3), 1);
			assert_equal(tight->chunk_bytes, 32 * MIB);
			recipe_free(roomy);
			recipe_free(tight);
			graph_destroy(&graph);
		}
	}
}

Test(compile, channels_that_come_apart_in_the_output_make_no_larger_chunks)
{
	for (enum device device = CPU; device <= GPU; device++) {
		struct recipe *recipe = compile(
			describe("c2c [256] [4096] 256, input strides 1 65536 256"), device, MIB);

		assert_equal(rows_abreast(&recipe->stages[FIRST_STAGE], 0, 256),
		             device == GPU ? 256 : 16);
		assert_equal(recipe->chunk_bytes, MIB);
		recipe_free(recipe);
	}
}

Test(compile, a_broadcast_axis_is_not_taken_for_channels)
{
	struct recipe *recipe = compile(describe("c2c [64] 131072, input strides 0 1"), GPU, MIB);

	assert_equal(rows_abreast(&recipe->stages[FIRST_STAGE], 0, 64), 1);
	recipe_free(recipe);
}

Test(compile, an_absurd_length_says_what_it_needs_and_gets_no_steps)
{
	struct recipe *recipe = compile(describe("c2c 1:1125899906842624"), GPU, 8 * MIB);

	assert_equal(recipe->scratch_bytes, INT64_C(8) << 50);
	assert_steps(recipe, "|");
}

Test(compile, sums_may_need_more_than_any_array_can_hold)
{
	struct fftd_description d =
		describe("complex64 > float32 forward [1] [1125899906842624] 8");

	d.result = FFTD_POWER;
	d.axes[0].flags = FFTD_AVERAGE;

	struct recipe *recipe = compile(d, CPU, MIB);

	assert_equal(recipe->block_bytes[BLOCK_SUMS], 2 * MAX_ARRAY_BYTES);
	recipe_free(recipe);
}

/* No description gives such a graph. */
Test(compile, a_value_with_two_readers_is_not_changed_in_place)
{
	struct array row = { FFTD_COMPLEX64, 1, { 64 }, { 1 } };
	struct node nodes[] = {
		{ NODE_INPUT, .shape = row, .port.index = PORT_IN },
		{ NODE_FOURIER,
		  { 0 },
		  .axis_count = 1,
		  .along = { { .axis = 0, .length = 64 } },
		  .scale = 1 },
		{ NODE_CENTRE, { 1 }, .axis_count = 1 },
		{ NODE_OUTPUT, { 2 }, .shape = row, .port.index = PORT_OUT },
		{ NODE_OUTPUT, { 1 }, .shape = row, .port.index = PORT_OUT + 1 },
	};

	for (size_t count = 4; count <= 5; count++) {
		struct graph graph = { 0 };

		for (size_t i = 0; i < count; i++)
			graph_add(&graph, &nodes[i]);
		assert_steps(compile_graph(graph, CPU, MIB), count == 4 ? "|fpm" : "|fmpmm");
	}
}

static void assert_sound(const struct fftd_description *d, struct random *random)
{
	struct recipe_options options =
		options_for(random_between(random, CPU, GPU), KIB << random_between(random, 0, 10));

	options.aligned = random_between(random, 0, options.aligned);
	options.overwrites = description_can_overwrite(d) && random_one_in(random, 2);
	if (random_one_in(random, 3))
		options.transform_bytes = options.chunk_bytes;

	const char *fault =
		find_fault_in_steps(d, random_between(random, FFTD_FORWARD, FFTD_INVERSE), &options,
	                            random_next(random));

	cr_assert(!fault, "%s", fault);
}

Test(compile, the_steps_of_every_kind_of_job_keep_to_their_memory)
{
	struct random random = random_start(0);

	for (int round = 0; round < 40 * SAMPLES; round++) {
		struct fftd_description d = sample(round % SAMPLES);

		assert_sound(&d, &random);
	}
}

Test(compile, the_steps_of_random_transforms_keep_to_their_memory)
{
	struct random random = random_start(1);

	for (int round = 0; round < 2000; round++) {
		struct fftd_description d = generate_description(&random, 64 * KIB);

		assert_sound(&d, &random);
	}
}
