/* A client. One lock guards all of it, and is let go only to wait, to allocate and to copy. */
#ifndef LIB_CLIENT_H
#define LIB_CLIENT_H

#include <fftd.h>

#include "client/lib/copier.h"
#include "client/lib/jobs.h"
#include "client/lib/library.h"

struct fftd_client {
	struct list node; /* among all clients, for fork() */
	pthread_mutex_t lock;
	pthread_cond_t changed;

	struct connection connection;
	int registering; /* buffers and plans that fftd has yet to acknowledge */
	int pieces_sent;

	struct table buffers; /* the caller's, by address */
	struct table plans;
	struct list idle_staging; /* the most recently used first */
	struct jobs jobs;
	struct copier *copier;

	pthread_t runner; /* exists once jobs.ready_fd does */
	bool closing;
};

#endif
