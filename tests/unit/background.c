/* The order in which a worker's background does its users' work, and the meter of its lanes. */
#include "daemon/worker/run/background.h"

#include <sys/eventfd.h>

#include "daemon/worker/run/meter.h"
#include "tests/support/check.h"

SUITE(background);

static struct background background;
static struct operation operations[26];
static char finished[ARRAY_SIZE(operations) + 1]; /* in capitals if they were withdrawn */

static struct awake_clock stopped_clock;

/* A millisecond for each MiB. */
static int take_time(struct operation *operation)
{
	stopped_clock.stops_at_ns += operation->bytes / MIB * MILLISECOND;
	return 0;
}

static void note(struct operation *operation)
{
	finished[strlen(finished)] = (operation->withdrawn ? 'A' : 'a') + (operation - operations);
}

static void open_background(int threads)
{
	background_init(&background,
	                &(struct background_options){ "test", threads, .width = 1, eventfd(0, 0),
	                                              SECOND, &stopped_clock });
	cr_assert(background_start(&background));
}

static struct operation *add(char name, struct operation operation)
{
	operation.run = take_time;
	operation.finish = note;
	operations[name - 'a'] = operation;
	background_add(&background, &operations[name - 'a']);
	return &operations[name - 'a'];
}

Test(background, users_take_turns_and_what_frees_memory_goes_first)
{
	open_background(1);
	for (const char *name = "abcd"; *name; name++)
		add(*name, (struct operation){ .uid = 1, .bytes = GIB });
	add('f', (struct operation){ .uid = 1, .bytes = GIB, .frees = true });
	add('x', (struct operation){ .uid = 2, .bytes = GIB });
	add('y', (struct operation){ .uid = 2, .bytes = GIB });
	operation_withdraw(&operations[0]); /* too late */
	operation_withdraw(&operations[2]);
	background_stop(&background);
	cr_assert_str_eq(finished, "Caxfybd");
}

Test(background, one_turn_is_enough_for_several_short_operations)
{
	open_background(1);
	for (const char *name = "abc"; *name; name++)
		add(*name, (struct operation){ .uid = 1, .bytes = GIB });
	for (const char *name = "vwxyz"; *name; name++)
		add(*name, (struct operation){ .uid = 2, .bytes = 20 * MIB });
	background_stop(&background);
	cr_assert_str_eq(finished, "avwxbyzc");
}

Test(background, large_operations_leave_half_of_the_threads_to_small_ones)
{
	open_background(4);
	for (int uid = 0; uid < 4; uid++)
		add('a' + uid, (struct operation){ .uid = uid, .bytes = GIB });
	add('x', (struct operation){ .uid = 3 });
	for (const char *name = "abcdx"; *name; name++)
		operation_withdraw(&operations[*name - 'a']);
	cr_assert_str_eq(finished, "CD");
	background_stop(&background);
}

Test(background, each_user_may_order_only_a_few_operations_ahead)
{
	open_background(1);
	for (const char *name = "abcdefghijk"; *name; name++)
		operation_order_ahead(add(*name, (struct operation){ .uid = 1 }));
	operation_order_ahead(add('x', (struct operation){ .uid = 2 }));
	for (const char *name = "abcdefghijkx"; *name; name++)
		if (!operations[*name - 'a'].in_advance)
			operation_withdraw(&operations[*name - 'a']);
	background_stop(&background);
	cr_assert_str_eq(finished, "JKabcdefghix");
}

Test(background, lanes_that_are_busy_together_divide_the_time)
{
	struct gauges gauges = { 0 };
	struct meter meter = { .gauges = &gauges };
	int64_t first = meter_start(&meter, 1000), second = meter_start(&meter, 1100);

	assert_equal(meter_stop(&meter, first, 1300), 100 + 100);
	assert_equal(gauges.stopwatch_ns + 1350, 350);
	assert_equal(meter_stop(&meter, second, 1600), 100 + 300);
	assert_equal(meter_stop(&meter, meter_start(&meter, 5000), 5050), 50);
	assert_equal(gauges.stopwatch_ns, 650);
}
