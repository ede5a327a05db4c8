#include "proto/util.h"

#include <poll.h>
#include <sched.h>
#include <unistd.h>

int core_count(void)
{
	cpu_set_t cores;

	if (sched_getaffinity(0, sizeof(cores), &cores) == 0)
		return CPU_COUNT(&cores);
	return max64(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

void poll_until(struct pollfd *fds, int count, int64_t until_ns)
{
	struct timespec timeout = timespec_of(max64(until_ns - now_ns(), 0));

	ppoll(fds, count, until_ns == NEVER ? NULL : &timeout, NULL);
}
