/* The threads that run small jobs on their callers' cores. */
#include "daemon/worker/backend/cpu/seats.h"

#include <sched.h>
#include <stdatomic.h>

#include "tests/support/check.h"

SUITE(seats);

struct visit {
	_Atomic bool is_held;
	_Atomic int count, core;
};

static void note_core(void *context)
{
	struct visit *visit = context;

	while (visit->is_held)
		check_pause();
	visit->core = sched_getcpu();
	visit->count++;
}

/* The only seat has to move from core to core, and every other round finds it asleep. */
Test(seats, work_runs_once_and_on_the_core_that_was_offered)
{
	cpu_set_t allowed;

	assert_equal(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
	cr_assert(seats_open(1, note_core));
	for (int core = 0; core < CPU_SETSIZE; core++) {
		struct visit visit = { 0 };

		for (int round = 1; round <= 10 && CPU_ISSET(core, &allowed); round++) {
			eventually(seats_offer(core, &visit));
			eventually(visit.count == round);
			assert_equal(visit.core, core);
			sleep_ns(round % 2 * 10 * LENDING_NS);
		}
	}
	seats_close();
}

Test(seats, a_core_that_is_busy_or_not_ours_is_refused)
{
	struct visit held = { .is_held = true }, refused = { 0 };
	int own = sched_getcpu();
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(own, &only);
	assert_equal(sched_setaffinity(0, sizeof(only), &only), 0);
	cr_assert(seats_open(2, note_core));
	cr_assert(seats_offer(own, &held));
	for (int core = -2; core < CPU_SETSIZE + 2; core++)
		cr_assert(!seats_offer(core, &refused));
	held.is_held = false;
	eventually(held.count == 1);
	seats_close();
	assert_equal(refused.count, 0);
}
