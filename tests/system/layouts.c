/* Shapes and strides that FFT libraries and their wrappers are known to have got wrong. */
#include "tests/support/rig.h"

SUITE(layouts);

/* Runs each between shared buffers, and between ordinary ones. */
static void assert_all_right(const char *const *descriptions)
{
	const struct trial_options ordinary = { .ordinary_in = true, .ordinary_out = true };
	struct rig *rig = rig_start(NULL);

	for (; *descriptions; descriptions++) {
		assert_right(rig->client, describe("%s", *descriptions), NULL);
		assert_right(rig->client, describe("%s", *descriptions), &ordinary);
	}
	rig_stop(rig);
}

static void assert_columns_of_ones(struct fftd_client *client, fftd_plan plan)
{
	struct trial *trial =
		trial_new(client, describe("c2c 8 [4]"), &(struct trial_options){ .plan = plan });

	for (int i = 0; i < 8 * 4; i++)
		trial_set_input(trial, i, (struct point){ 1, 0 });
	trial_run(trial);
	for (int i = 0; i < 8 * 4; i++)
		assert_output(trial, i, i < 4 ? 8 : 0, 0);
	trial_free(trial);
}

Test(layouts, columns_are_transformed_as_columns)
{
	struct rig *rig = rig_start(NULL);
	fftd_plan many;

	assert_columns_of_ones(rig->client, 0);
	assert_ok(fftd_plan_many(rig->client, &many, 1, (int64_t[]){ 8 }, NULL, 4, 1, NULL, 4, 1,
	                         FFTD_C2C, 4));
	assert_columns_of_ones(rig->client, many);
	rig_stop(rig);
}

Test(layouts, padding_and_cropping_never_read_the_next_row)
{
	assert_all_right((const char *[]){
		"c2c [5] 1000:1024",
		"r2c [5] 1000:1024h",
		"c2r [5] 500:1024h",
		"c2c [5] 1024:1000, input strides 1024 1",
		"c2r [5] 600:1024h, input strides 600 1",
		"z2z 5:8 20:16, input strides 20 1",
		"c2c [3] 0:16",
		NULL,
	});
}

Test(layouts, pitches_and_odd_distances_are_honoured)
{
	assert_all_right((const char *[]){
		"c2c 1000 800, input strides 1024 1, output strides 1024 1",
		"r2c [2] 4h, input strides 5 1, output strides 3 1",
		"c2r [2] 4h, input strides 3 1, output strides 5 1",
		NULL,
	});
}

Test(layouts, any_subset_of_axes_can_be_transformed)
{
	assert_all_right((const char *[]){
		"r2c [4] 7 [3] 5h",
		"c2c [5] 12 [7]",
		"r2c [5] 12h [7]",
		"z2z 3 4 5 2 6",
		"z2d 3 4h 5 2 6",
		"c2c 2 1",
		"c2c 2 3 1",
		"r2c 2 1h",
		"c2r 2 3 1h",
		"z2z 1",
		"d2z 1h",
		"z2d 1h",
		NULL,
	});
}

Test(layouts, strides_may_be_permuted_negative_or_zero)
{
	assert_all_right((const char *[]){
		"c2c 12 10, input strides 1 12",
		"r2c 12 10h, input strides 1 12, output strides 1 12",
		"c2c [12] 10, input strides -10 -1",
		"z2d [12] 10h, input strides 6 -1, output strides -10 -1",
		"c2c [12] 10, input strides 0 1",
		"d2z 12 10h, input strides 1 0",
		"r2c [30] 64h, input strides 16 1",
		NULL,
	});
}

Test(layouts, an_empty_batch_succeeds_and_writes_nothing)
{
	struct rig *rig = rig_start(NULL);
	struct fftd_description no_points = describe("c2c [2] 0");
	struct trial *trial = trial_new(rig->client, describe("c2c [0] [2] 16"), NULL);
	fftd_plan plan;

	assert_ok(trial_execute(trial));
	cr_assert(trial_is_untouched(trial));
	assert_ok(fftd_execute(rig->client, trial->plan, NULL, 0, NULL, 0, 0));
	trial_free(trial);

	assert_ok(fftd_plan_1d(rig->client, FFTD_R2C, 16, 0, &plan));
	assert_ok(fftd_execute(rig->client, plan, NULL, 0, NULL, 0, 0));
	assert_fails(fftd_plan_create(rig->client, &no_points, &plan), FFTD_E_INVALID, "length 0");
	rig_stop(rig);
}

Test(layouts, a_long_prime_length_is_right_every_time)
{
	struct rig *rig = rig_start(NULL);
	struct trial *trial = trial_new(rig->client, describe("c2c 17599"), NULL);

	trial_run(trial);
	trial_refill(trial);
	trial_run(trial);
	trial_free(trial);
	rig_stop(rig);
}
