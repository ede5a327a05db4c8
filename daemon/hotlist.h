/* The file in which hot plans are remembered from one run to the next. Losing it loses only time.
 */
#ifndef DAEMON_HOTLIST_H
#define DAEMON_HOTLIST_H

#include <limits.h>
#include <stdbool.h>
#include <uv.h>

struct server;

struct hotlist {
	char path[PATH_MAX + 16]; /* empty if none is kept */
	int64_t saved_ns;

	uv_work_t work;
	uint8_t *data; /* while it is being written */
	size_t bytes;
	int failure, reported_failure;
};

void hotlist_load(struct server *server);

/* Saves it in the background if it has changed: now and then, and at once when fftd is stopping. */
void hotlist_tend(struct server *server);

#endif
