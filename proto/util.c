#include "proto/util.h"

#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

void spin_pause(int64_t spun_ns)
{
	if (spun_ns > 150 * MICROSECOND)
		sched_yield();
#if defined(__x86_64__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ volatile("yield");
#endif
}

int core_count(void)
{
	cpu_set_t cores;

	if (sched_getaffinity(0, sizeof(cores), &cores) == 0)
		return CPU_COUNT(&cores);
	return max64(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

int64_t machine_memory_bytes(void)
{
	return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

void poll_until(struct pollfd *fds, int count, int64_t until_ns)
{
	struct timespec timeout = timespec_of(max64(until_ns - now_ns(), 0));

	ppoll(fds, count, until_ns == NEVER ? NULL : &timeout, NULL);
}

void event_raise(int fd)
{
	eventfd_write(fd, 1);
}

void event_clear(int fd)
{
	eventfd_t count;

	eventfd_read(fd, &count);
}
