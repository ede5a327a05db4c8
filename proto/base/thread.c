#include "proto/base/thread.h"

#include <linux/sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "proto/base/util.h"

#define SHORTEST_TURN_NS (100 * MICROSECOND)

int start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	int failure = pthread_create(thread, NULL, run, argument);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return failure;
}

/* An administrator's own policy or raised priority is left alone, since the flag would reset it. */
void ask_for_short_turns(void)
{
	struct { /* sched_setattr(2); the kernel's header clashes with <sched.h> */
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} attributes = { 0 };

	if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) ||
	    attributes.policy != SCHED_OTHER || attributes.nice < 0)
		return;
	attributes.flags = SCHED_FLAG_RESET_ON_FORK;
	attributes.runtime_ns = SHORTEST_TURN_NS;
	syscall(SYS_sched_setattr, 0, &attributes, 0);
}
