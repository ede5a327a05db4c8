/* A client's sealed memfd. fftd never maps it, but keeps it to hand to any worker, present or
 * future. */
#ifndef DAEMON_BUFFER_H
#define DAEMON_BUFFER_H

#include <sys/stat.h>

#include "daemon/quota.h"

struct server;

struct buffer {
	struct server *server;
	uint64_t id; /* among the workers */
	int references;
	int fd;
	struct stat file;
	struct charge charge;
};

/* On success it takes over the descriptor, and sets `*fd` to -1. */
struct buffer *buffer_new(struct server *server, uid_t uid, int *fd, struct error *error);

/* Both allow NULL. */
struct buffer *buffer_ref(struct buffer *buffer);
void buffer_unref(struct buffer *buffer);

/* True also of one memfd that was added twice. */
bool buffer_is_same_memory(const struct buffer *a, const struct buffer *b);

#endif
