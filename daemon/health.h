/* How fftd is doing, in the words of `fftctl status`. */
#ifndef DAEMON_HEALTH_H
#define DAEMON_HEALTH_H

struct server;

/* Valid until the crews next change. fftd.proto lists the values. */
struct health {
	const char *state, *serving, *reason;
};

struct health health_of(struct server *server);

#endif
