/*
 * Takes the place of libsystemd in a build with SYSTEMD=. Each call answers as the real one does in
 * a process that systemd did not start.
 */
#ifndef WITHOUT_SYSTEMD_SD_DAEMON_H
#define WITHOUT_SYSTEMD_SD_DAEMON_H

#include <stdint.h>

#define SD_LISTEN_FDS_START 3

static inline int sd_listen_fds(int unset_environment)
{
	return 0;
}

static inline int sd_is_socket(int fd, int family, int type, int listening)
{
	return 0;
}

static inline int sd_watchdog_enabled(int unset_environment, uint64_t *interval_us)
{
	return 0;
}

static inline int sd_notify(int unset_environment, const char *state)
{
	return 0;
}

static inline int sd_notifyf(int unset_environment, const char *format, ...)
{
	return 0;
}

#endif
