/* Real transforms, where cuFFT and FFTW on their own differ from NumPy. */
#include <math.h>

#include "tests/support/rig.h"

SUITE(real);

Test(real, any_axis_can_be_halved_at_any_alignment)
{
	/* Where item 1 of a float64 (2, 35, 35, 35) array lies. */
	const struct trial_options odd_item = { .in_shift = 35 * 35 * 35 * 8 % 16 };
	struct rig *rig = rig_start(NULL);
	struct trial *trial = trial_new(rig->client, describe("d2z 3h 2"), NULL);
	uint64_t out_bytes;

	assert_ok(fftd_plan_bytes(rig->client, trial->plan, NULL, &out_bytes));
	assert_equal(out_bytes, 2 * 2 * 16);
	trial_run(trial);
	trial_free(trial);

	assert_right(rig->client, describe("d2z 35 35 35h"), &odd_item);
	assert_right(rig->client, describe("r2c [3] 64h"),
	             &(struct trial_options){ .in_shift = 4 });
	assert_right(rig->client, describe("c2r [3] 64h"),
	             &(struct trial_options){ .out_shift = 4 });
	rig_stop(rig);
}

static void assert_round_trip(struct fftd_client *client, struct trial_options options)
{
	struct fftd_description forward = describe("d2z 19 17 13h, input strides 238 14 1");
	struct fftd_description inverse = describe("z2d 19 17 13h, output strides 238 14 1");
	struct trial *trial = trial_new(client, forward, &options);
	int64_t room = trial->out_layout.bytes;
	fftd_plan back;

	assert_fails(fftd_execute(client, trial->plan, trial->in, trial->in_layout.bytes, trial->in,
	                          trial->in_layout.bytes, options.flags),
	             FFTD_E_RANGE, "output needs 36176 bytes");
	cr_assert(trial_is_untouched(trial));

	trial_run(trial);
	assert_ok(fftd_plan_create(client, &inverse, &back));
	assert_ok(fftd_execute(client, back, trial->out, room, trial->out, room, options.flags));
	for (int64_t i = 0; i < trial->in_layout.elements; i++) {
		struct point restored = layout_load(&trial->in_layout, trial->in, i);

		cr_assert(fabsl(restored.re - trial_input(trial, i).re) <= FLOAT64_TOLERANCE);
	}
	trial_free(trial);
	assert_right(client, inverse, &options);
}

Test(real, padded_rows_make_a_round_trip_in_place)
{
	struct rig *rig = rig_start(NULL);

	assert_round_trip(rig->client, (struct trial_options){ .in_place = true });
	assert_round_trip(rig->client,
	                  (struct trial_options){ .in_place = true, .ordinary_in = true });
	assert_round_trip(rig->client,
	                  (struct trial_options){ .in_place = true, .flags = FFTD_OVERWRITE });
	rig_stop(rig);
}

static void assert_edge_bins_count_as_real(struct fftd_client *client, int rows, int length)
{
	struct trial *trial = trial_new(client, describe("c2r [%d] %dh", rows, length), NULL);
	int64_t bins = length / 2 + 1;

	for (int64_t first = 0; first < rows * bins; first += bins) {
		trial_set_input(trial, first, (struct point){ 1, 100 });
		trial_set_input(trial, first + bins - 1, (struct point){ 1, -100 });
	}
	trial_run(trial);
	trial_free(trial);
}

Test(real, a_spectrum_that_is_not_hermitian_gets_numpys_answer)
{
	struct rig *rig = rig_start(NULL);

	assert_edge_bins_count_as_real(rig->client, 1, 8192);
	assert_edge_bins_count_as_real(rig->client, 33, 8192);
	assert_edge_bins_count_as_real(rig->client, 2048, 1024);
	assert_right(rig->client, describe("c2r 64 64h"), NULL);
	assert_right(rig->client, describe("c2r [9] 64 64h"), NULL);
	assert_right(rig->client, describe("z2d 10 15h"), NULL);
	rig_stop(rig);
}

Test(real, an_inverse_transform_keeps_its_input)
{
	struct rig *rig = rig_start(NULL);
	struct trial *trial = trial_new(rig->client, describe("z2d 2 2h"), NULL);
	char first[2 * 2 * sizeof(double)];

	trial_run(trial);
	memcpy(first, trial->out, sizeof(first));
	trial_run(trial);
	cr_assert_arr_eq(trial->out, first, sizeof(first));
	trial_free(trial);
	rig_stop(rig);
}

/* Spoils one row behind the trial's back, then hides that row of the result from it too. */
static void assert_rows_stay_apart(struct fftd_client *client, const char *name, int row,
                                   double poison)
{
	struct trial *trial = trial_new(client, describe("%s", name), NULL);
	int64_t in_row = trial->in_layout.count[1], out_row = trial->out_layout.count[1];
	const struct point zero = { 0, 0 };

	for (int64_t i = row * in_row; i < (row + 1) * in_row; i++) {
		trial_set_input(trial, i, zero);
		layout_store(&trial->in_layout, trial->in, i, (struct point){ poison, poison });
	}
	assert_ok(trial_execute(trial));
	for (int64_t i = 0; i < in_row; i++)
		trial_set_input(trial, row * in_row + i, zero);
	for (int64_t i = 0; i < out_row; i++)
		layout_store(&trial->out_layout, trial->out, row * out_row + i, zero);
	trial_check(trial);
	trial_free(trial);
}

Test(real, a_bad_row_does_not_reach_its_neighbours)
{
	static const char *const names[] = { "r2c [16] 1009h", "c2r [16] 1009h", "d2z [16] 1009h",
		                             "r2c [16] 131h", "r2c [16] 1000h" };
	struct rig *rig = rig_start(NULL);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		assert_rows_stay_apart(rig->client, names[i], 0, NAN);
		assert_rows_stay_apart(rig->client, names[i], 5, 1e30);
	}
	rig_stop(rig);
}
