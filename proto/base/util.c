#include "proto/base/util.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define LONGEST_PAUSE_NS (2 * MICROSECOND) /* unless another thread has run */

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

void spin_once(struct spin *spin, bool yields)
{
	int64_t before_ns = spin->now_ns;

	spin_pause(yields ? NEVER : spin->own_ns);
	spin->now_ns = now_ns();
	spin->own_ns += min64(spin->now_ns - before_ns, LONGEST_PAUSE_NS);
}

void poll_until(struct pollfd *fds, int count, int64_t until_ns)
{
	struct timespec timeout = timespec_of(max64(until_ns - now_ns(), 0));

	ppoll(fds, count, until_ns == NEVER ? NULL : &timeout, NULL);
}

int descriptor_off_stdio(int fd)
{
	if (fd < 0 || fd > STDERR_FILENO)
		return fd;

	int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	close(fd);
	return moved;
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
