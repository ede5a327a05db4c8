/* The calls that make plans, and what they and jobs refuse. */
#include "tests/support/rig.h"

SUITE(plans);

/* A plan from one of the short calls does what this description says, in either direction. */
static void assert_plan_is(struct fftd_client *client, fftd_plan plan, const char *name)
{
	static const uint32_t directions[] = { 0, FFTD_FORWARD, FFTD_INVERSE };
	struct fftd_description description = describe("%s", name);
	uint64_t in_bytes, out_bytes;

	assert_ok(fftd_plan_bytes(client, plan, &in_bytes, &out_bytes));
	assert_equal(in_bytes, layout_of_input(&description).bytes);
	assert_equal(out_bytes, layout_of_output(&description).bytes);
	for (size_t i = 0; i < ARRAY_SIZE(directions); i++)
		assert_right(client, description,
		             &(struct trial_options){ .plan = plan, .flags = directions[i] });
	assert_ok(fftd_plan_destroy(client, plan));
}

Test(plans, the_short_calls_give_numpys_results)
{
	static const struct {
		enum fftd_kind kind;
		const char *names[3];
	} kinds[] = {
		{ FFTD_C2C, { "c2c [3] 10", "c2c 4 10", "c2c 3 4 9" } },
		{ FFTD_R2C, { "r2c [3] 10h", "r2c 4 10h", "r2c 3 4 9h" } },
		{ FFTD_C2R, { "c2r [3] 10h", "c2r 4 10h", "c2r 3 4 9h" } },
		{ FFTD_Z2Z, { "z2z [3] 10", "z2z 4 10", "z2z 3 4 9" } },
		{ FFTD_D2Z, { "d2z [3] 10h", "d2z 4 10h", "d2z 3 4 9h" } },
		{ FFTD_Z2D, { "z2d [3] 10h", "z2d 4 10h", "z2d 3 4 9h" } },
	};
	struct rig *rig = rig_start(NULL);
	fftd_plan plan;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		assert_ok(fftd_plan_1d(rig->client, kinds[i].kind, 10, 3, &plan));
		assert_plan_is(rig->client, plan, kinds[i].names[0]);
		assert_ok(fftd_plan_2d(rig->client, kinds[i].kind, 4, 10, &plan));
		assert_plan_is(rig->client, plan, kinds[i].names[1]);
		assert_ok(fftd_plan_3d(rig->client, kinds[i].kind, 3, 4, 9, &plan));
		assert_plan_is(rig->client, plan, kinds[i].names[2]);
	}
	rig_stop(rig);
}

Test(plans, plan_many_honours_strides_and_scales_nothing)
{
	const int64_t n[] = { 4, 10 }, wide[] = { 5, 12 }, narrow[] = { 4, 7 };
	struct rig *rig = rig_start(NULL);
	struct fftd_client *client = rig->client;
	fftd_plan plan;

	assert_ok(fftd_plan_many(client, &plan, 2, n, NULL, 1, 0, NULL, 1, 0, FFTD_C2C, 3));
	assert_plan_is(client, plan, "c2c [3] 4 10, scaling none");
	assert_ok(fftd_plan_many(client, &plan, 2, n, NULL, 1, 0, NULL, 1, 0, FFTD_Z2D, 3));
	assert_plan_is(client, plan, "z2d [3] 4 10h, scaling none");
	assert_ok(fftd_plan_many(client, &plan, 2, n, NULL, 3, 1, NULL, 2, 50, FFTD_D2Z, 3));
	assert_plan_is(client, plan,
	               "d2z [3] 4 10h, input strides 1 30 3, output strides 50 12 2, scaling none");
	assert_ok(fftd_plan_many(client, &plan, 2, n, wide, 2, 130, narrow, 1, 30, FFTD_R2C, 3));
	assert_plan_is(
		client, plan,
		"r2c [3] 4 10h, input strides 130 24 2, output strides 30 7 1, scaling none");
	rig_stop(rig);
}

Test(plans, pack_gives_row_major_strides)
{
	struct fftd_description expected = describe("r2c [3] 4 10h"), bad = describe("c2c [3] 0");
	struct fftd_description d =
		describe("r2c [3] 4 10h, input strides 7 7 7, output strides 0 0 0");

	assert_ok(fftd_pack(&d));
	cr_assert_arr_eq(&d, &expected, sizeof(d));
	assert_fails(fftd_pack(&bad), FFTD_E_INVALID, "length 0");
}

Test(plans, a_bad_description_is_refused_with_its_reason)
{
	static const struct {
		const char *name;
		enum fftd_status status;
		const char *words;
	} cases[] = {
		{ "c2c -4", FFTD_E_INVALID, "length -4" },
		{ "c2c 8h", FFTD_E_INVALID, "halved" },
		{ "c2r 8", FFTD_E_INVALID, "halved" },
		{ "c2c [4] 8, output strides 0 1", FFTD_E_INVALID, "overlaps itself" },
		{ "c2c [4] 8, output strides 7 1", FFTD_E_INVALID, "overlaps itself" },
		{ "c2c 4294967296 4294967296", FFTD_E_RANGE, "overflows" },
	};
	struct rig *rig = rig_start_on_cpu(NULL);
	struct fftd_client *client = rig->client;
	struct fftd_description d;
	fftd_plan plan;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		d = describe("%s", cases[i].name);
		assert_fails(fftd_plan_create(client, &d, &plan), cases[i].status, cases[i].words);
	}
	d = describe("c2c 8");
	d.size = 0;
	assert_fails(fftd_plan_create(client, &d, &plan), FFTD_E_INVALID, "size");
	assert_fails(fftd_plan_create(client, NULL, &plan), FFTD_E_INVALID, "NULL");
	assert_fails(fftd_plan_1d(client, 7, 8, 1, &plan), FFTD_E_INVALID, "7");
	assert_fails(fftd_plan_1d(client, FFTD_C2C, 8, -1, &plan), FFTD_E_INVALID, "-1");
	assert_fails(fftd_plan_2d(client, FFTD_C2C, INT64_MAX, INT64_MAX, &plan), FFTD_E_RANGE,
	             "overflows");
	assert_fails(fftd_plan_many(client, &plan, FFTD_MAX_AXES, (int64_t[FFTD_MAX_AXES]){ 0 },
	                            NULL, 1, 0, NULL, 1, 0, FFTD_C2C, 1),
	             FFTD_E_INVALID, "32");
	assert_fails(fftd_plan_many(client, &plan, 2, (int64_t[]){ 4, 4 }, NULL, INT64_MAX, 1, NULL,
	                            1, 0, FFTD_C2C, 1),
	             FFTD_E_RANGE, "overflow");
	assert_fails(fftd_plan_many(client, &plan, 2, (int64_t[]){ 4, 4 }, (int64_t[]){ 4, 3 }, 1,
	                            16, NULL, 1, 0, FFTD_C2C, 1),
	             FFTD_E_INVALID, "embed[1] is 3");
	assert_equal(rig_status(rig)->plan_handles, 0);
	rig_stop(rig);
}

Test(plans, a_longer_description_is_accepted_only_if_its_new_fields_are_zero)
{
	struct {
		struct fftd_description known;
		uint64_t later;
	} d = { .known = describe("c2c 8") };
	struct rig *rig = rig_start_on_cpu(NULL);
	fftd_plan plan;

	d.known.size = sizeof(d);
	assert_ok(fftd_plan_create(rig->client, &d.known, &plan));
	assert_plan_is(rig->client, plan, "c2c 8");
	d.later = 1;
	assert_fails(fftd_plan_create(rig->client, &d.known, &plan), FFTD_E_UNSUPPORTED,
	             "uses a field");
	rig_stop(rig);
}

Test(plans, a_short_buffer_is_refused_with_both_sizes)
{
	const uint64_t needed = 2048 * 1600 * 8, present = 2000 * 1600 * 8;
	struct rig *rig = rig_start_on_cpu(NULL);
	struct fftd_client *client = rig->client;
	void *small, *large;
	fftd_plan plan;

	assert_ok(fftd_alloc(client, present, &small));
	assert_ok(fftd_alloc(client, needed, &large));
	assert_ok(fftd_plan_1d(client, FFTD_C2C, 2048, 1600, &plan));
	assert_fails(
		fftd_execute(client, plan, small, present, large, needed, 0), FFTD_E_RANGE,
		"input needs 26214400 bytes (1600 x 2048 complex64) but the buffer holds 25600000");
	assert_fails(fftd_execute(client, plan, large, needed, small, present, 0), FFTD_E_RANGE,
	             "output needs 26214400 bytes");

	/* The library knows the size of a shared buffer better than its caller. */
	assert_fails(fftd_execute(client, plan, small, needed, large, needed, 0), FFTD_E_RANGE,
	             "25600000");
	rig_stop(rig);
}

static void assert_no_such_plan(struct trial *trial, fftd_plan plan)
{
	fftd_job job;

	assert_fails(fftd_execute(trial->client, plan, trial->in, trial->in_layout.bytes,
	                          trial->out, trial->out_layout.bytes, 0),
	             FFTD_E_HANDLE, "plan");
	assert_fails(fftd_submit(trial->client, plan, trial->in, trial->in_layout.bytes, trial->out,
	                         trial->out_layout.bytes, 0, &job),
	             FFTD_E_HANDLE, "plan");
	assert_fails(fftd_plan_bytes(trial->client, plan, NULL, NULL), FFTD_E_HANDLE, "plan");
	assert_fails(fftd_plan_destroy(trial->client, plan), FFTD_E_HANDLE, "plan");
	cr_assert(trial_is_untouched(trial));
}

Test(plans, a_null_stale_or_foreign_handle_is_an_error)
{
	struct rig *rig = rig_start(NULL);
	struct fftd_client *other = rig_connect(rig, 0);
	struct trial *trial = trial_new(rig->client, describe("c2c 16"), NULL);
	fftd_plan foreign, destroyed, again;

	assert_ok(fftd_plan_1d(other, FFTD_C2C, 16, 1, &foreign));
	assert_ok(fftd_plan_1d(rig->client, FFTD_C2C, 16, 1, &destroyed));
	assert_ok(fftd_plan_destroy(rig->client, destroyed));
	assert_ok(fftd_plan_1d(rig->client, FFTD_C2C, 16, 1, &again));

	assert_no_such_plan(trial, 0);
	assert_no_such_plan(trial, destroyed);
	assert_no_such_plan(trial, foreign);
	assert_plan_is(rig->client, again, "c2c 16");
	trial_free(trial);
	fftd_disconnect(other);
	rig_stop(rig);
}
