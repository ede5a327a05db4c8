/* The listening socket, and the lock that keeps a new fftd from running beside an old one's
 * workers. */
#ifndef DAEMON_LISTENER_H
#define DAEMON_LISTENER_H

#include <sys/stat.h>

#include "proto/address.h"

struct listener {
	struct sockaddr_un address;
	struct stat file;
	int fd;
	int lock_fd; /* every worker inherits it; it is held until the last of them and fftd are
	                gone */
};

/* Waits for the lock. Replaces a stale socket, but no live one and no other kind of file. */
enum fftd_status listener_open(struct listener *listener, const char *path, struct error *error);

/* Removes the socket. The lock is kept. */
void listener_close(struct listener *listener);

#endif
