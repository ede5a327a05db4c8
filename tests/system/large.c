/* Arrays large enough for several threads, several streams and the library's parallel copies. */
#include "tests/support/rig.h"

SUITE(large);

static void assert_large_right(const char *config, const char *name, struct trial_options options)
{
	struct rig *rig = rig_start(config);

	assert_right(rig->client, describe("%s", name), &options);
	assert_equal(rig_status(rig)->recoveries, 0);
	rig_stop(rig);
}

static const struct trial_options shared = { 0 };

Test(large, rows)
{
	assert_large_right(NULL, "z2z [4001] 1024", shared);
}

Test(large, columns)
{
	assert_large_right(NULL, "c2c inverse 1024 [1500]", shared);
}

Test(large, one_long_transform)
{
	assert_large_right(NULL, "c2c 1048576, scaling ortho", shared);
}

Test(large, a_real_image)
{
	assert_large_right(NULL, "d2z 1024 1000:1024h", shared);
}

Test(large, a_volume_to_real)
{
	assert_large_right(NULL, "c2r 128 128 128h", shared);
}

Test(large, a_volume_that_exceeds_the_backends_memory)
{
	assert_large_right("[gpu]\nmemory = 4M\n[cpu]\nmemory = 4M\n", "z2z 64 128 128", shared);
}

Test(large, rows_with_gaps_in_ordinary_memory)
{
	assert_large_right(
		NULL, "c2c [4099] 512, input strides 520 1, output strides -600 1",
		(struct trial_options){ .ordinary_in = true, .ordinary_out = true, .in_shift = 8 });
}

Test(large, columns_in_place)
{
	assert_large_right(NULL, "z2z 512 [2050]", (struct trial_options){ .in_place = true });
}

Test(large, real_rows_in_place_in_ordinary_memory)
{
	assert_large_right(NULL, "d2z [2050] 1024h, input strides 1026 1",
	                   (struct trial_options){ .in_place = true, .ordinary_in = true });
}

Test(large, an_image_straight_over_its_input)
{
	assert_large_right(NULL, "c2c 1024 1024",
	                   (struct trial_options){ .in_place = true, .flags = FFTD_OVERWRITE });
}
