/*
 * The workers of one device: an active one that takes its jobs and, on a GPU, a standby. The crew
 * starts and replaces them, and knows why it cannot when it cannot.
 */
#ifndef DAEMON_CREW_H
#define DAEMON_CREW_H

#include "daemon/gpus.h"
#include "daemon/worker.h"

struct backoff {
	int failures; /* in a row */
	int64_t until_ns;
};

struct crew {
	struct server *server;
	enum device device;
	uint32_t backend;
	uint32_t bit;             /* its own among the crews */
	char gpu[GPU_NAME_BYTES]; /* empty on the CPU */
	bool enabled;             /* by the configuration */
	struct worker *active, *standby;
	struct backoff backoff, standby_backoff;

	struct list queue; /* jobs, for the active worker */
	int queued;
	int64_t queued_ns;  /* the sum of their costs */
	int64_t stalled_ns; /* since when jobs have waited for it to have a worker, or 0 */
	int64_t wanted_ns;  /* when a job was last meant for it */

	bool suspended;               /* by an administrator */
	bool released;                /* for lack of work */
	bool missing;                 /* its program is not installed */
	char down[CAUSE_BYTES + 128]; /* why no worker can be had, or empty */
	uint64_t event;               /* the fault that a new active worker will be the end of */
	int64_t poisoned_length;      /* a drill */
};

void crew_init(struct crew *crew, struct server *server, enum device device);

/* Starts, promotes and retires workers, to match what is wanted now. */
void crew_tend(struct crew *crew, int64_t now_ns);

/* A job is meant for it, so it should have a worker. */
void crew_want(struct crew *crew, int64_t now_ns);

/* Both let its workers finish and then start new ones. Only a reset counts as a recovery. */
void crew_renew(struct crew *crew);
void crew_reset(struct crew *crew);

void crew_suspend(struct crew *crew, bool suspended);

/* Whether it expects to have an active worker shortly, and has none yet. */
bool crew_is_starting(const struct crew *crew);

/* Whether it has workers that are on their way out and can still be waited for. */
bool crew_has_leavers(const struct crew *crew);

/* From its workers. */
void crew_worker_ready(struct crew *crew, struct worker *worker);
void crew_worker_lost(struct crew *crew, struct worker *worker);
void crew_worker_gone(struct crew *crew, struct worker *worker, int jobs_replayed);

#endif
