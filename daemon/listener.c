#include "daemon/listener.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/log.h"
#include "proto/util.h"

#define LOCK_WAIT_NS (120 * SECOND)

static uint64_t fnv1a(uint64_t hash, const char *text)
{
	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
	return hash;
}

/*
 * The lock is a name in the abstract socket namespace. Unlike a file it survives the removal of
 * the runtime directory, needs no writable place, and leaves nothing behind.
 */
static enum fftd_status name_lock(const struct sockaddr_un *socket, struct sockaddr_un *lock,
                                  struct error *error)
{
	struct sockaddr_un parent = *socket, file = *socket;
	const char *directory = dirname(parent.sun_path);
	char real[PATH_MAX];

	if ((mkdir(directory, 0755) < 0 && errno != EEXIST) || !realpath(directory, real))
		return fail(error, FFTD_E_INVALID, "cannot use the directory %s for the socket: %s",
		            directory, strerror(errno));
	*lock = (struct sockaddr_un){ .sun_family = AF_UNIX };
	snprintf(lock->sun_path + 1, sizeof(lock->sun_path) - 1, "fftd-lock-%016" PRIx64,
	         fnv1a(fnv1a(fnv1a(0xcbf29ce484222325, real), "/"), basename(file.sun_path)));
	return FFTD_OK;
}

static enum fftd_status check_vacant(const struct sockaddr_un *address, struct error *error)
{
	struct stat file;

	if (lstat(address->sun_path, &file) < 0)
		return FFTD_OK;
	if (!S_ISSOCK(file.st_mode))
		return fail(error, FFTD_E_INVALID, "%s exists and is not a socket",
		            address->sun_path);

	int fd = address_connect(address, error);

	if (fd == -ECONNREFUSED || fd == -ENOENT)
		return FFTD_OK;
	if (fd < 0 && fd != -EAGAIN)
		return error->status;
	if (fd >= 0)
		close(fd);
	return fail(error, FFTD_E_UNAVAILABLE, "another fftd is already running on %s",
	            address->sun_path);
}

static enum fftd_status take_lock(struct listener *listener, struct error *error)
{
	struct sockaddr_un lock;
	int64_t deadline_ns = now_ns() + LOCK_WAIT_NS;

	if (name_lock(&listener->address, &lock, error))
		return error->status;
	listener->lock_fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	for (bool first = true; !check_vacant(&listener->address, error); first = false) {
		if (listener->lock_fd >= 0 &&
		    bind(listener->lock_fd, (struct sockaddr *)&lock, sizeof(lock)) == 0)
			return FFTD_OK;
		if (listener->lock_fd < 0 || errno != EADDRINUSE)
			return fail(error, FFTD_E_FAILED, "cannot take the lock: %s",
			            strerror(errno));
		if (now_ns() > deadline_ns)
			return fail(error, FFTD_E_TIMEOUT,
			            "a previous fftd or its worker is still there: `ss -xap` shows "
			            "who holds @%s",
			            lock.sun_path + 1);
		if (first)
			log_info("waiting for the previous fftd and its workers to exit");
		poll_until(NULL, 0, now_ns() + 5 * MILLISECOND);
	}
	return error->status;
}

enum fftd_status listener_open(struct listener *listener, const char *path, struct error *error)
{
	if (address_set(&listener->address, path, error) || take_lock(listener, error))
		return error->status;
	unlink(path);
	listener->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	mode_t mask = umask(0111); /* the directory decides who can connect */
	bool bound = listener->fd >= 0 && bind(listener->fd, (struct sockaddr *)&listener->address,
	                                       sizeof(listener->address)) == 0;

	umask(mask);
	if (!bound || listen(listener->fd, SOMAXCONN) < 0 || stat(path, &listener->file) < 0)
		return fail(error, FFTD_E_FAILED, "cannot listen on %s: %s", path, strerror(errno));
	return FFTD_OK;
}

void listener_close(struct listener *listener)
{
	struct stat file;

	if (stat(listener->address.sun_path, &file) == 0 && file.st_dev == listener->file.st_dev &&
	    file.st_ino == listener->file.st_ino)
		unlink(listener->address.sun_path);
	close(listener->fd);
}
