/*
 * A private fftd, and the process that keeps it running. The keeper has a session of its own, so
 * that neither Ctrl-C nor a signal to fftctl's process group reaches the daemon. It stops the
 * daemon and removes its directory once fftctl has let go of it, or has been killed.
 */
#ifndef FFTCTL_KEEPER_H
#define FFTCTL_KEEPER_H

#include <stdbool.h>
#include <sys/types.h>
#include <sys/un.h>

/* For fftd's flags of the same names. Only `backend` may be NULL. */
struct daemon_flags {
	const char *config, *backend, *log_level;
};

struct keeper {
	struct sockaddr_un address; /* where the daemon listens */
	char directory[sizeof(struct sockaddr_un)];
	pid_t pid;
	int link_fd; /* carries one byte when the daemon first listens; closing it ends the keeper
	              */
};

/* Returns once the daemon listens, or explains why it does not and leaves nothing behind. */
bool keeper_start(struct keeper *keeper, const struct daemon_flags *flags);

/* Returns once the daemon, its workers and its directory are gone. */
void keeper_stop(struct keeper *keeper);

#endif
