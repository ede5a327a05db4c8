/*
 * Watches the rings. While jobs keep coming, the loop spins and nobody makes a system call for
 * them. When they stop, it asks for bells and sleeps. Only recently active clients are watched.
 */
#ifndef CLIENTS_POLLER_H
#define CLIENTS_POLLER_H

#include "daemon/schedule/scheduler.h"

/* The rings of one client. */
struct polled {
	struct client_rings *rings; /* NULL until it asks for them */
	struct ring jobs, done;
	struct link *link; /* for its bell */
	const struct submitter *submitter;
	struct list node;
	int64_t active_ns;
	bool takes_core; /* of the CPU worker, going by its latest job */
};

struct poller {
	const struct config *config;
	struct supervisor *supervisor;
	struct scheduler *scheduler;
	/* Submits a few of the client's jobs, and returns whether there were any. */
	bool (*read)(struct polled *client);
	uv_idle_t idle;
	uv_timer_t alarm;
	struct list clients;
	int client_count, core_takers, cores;
	int64_t worked_ns;
};

void poller_init(struct poller *poller, struct scheduler *scheduler,
                 bool (*read)(struct polled *client));
void poller_wake(struct poller *poller);

void poller_watch(struct poller *poller, struct polled *client);
void poller_forget(struct poller *poller, struct polled *client);

/* How long clients should poll for a result, unless their jobs need the cores. */
uint32_t poller_client_poll_us(const struct poller *poller);

/* For a job from the ring that is about to be submitted: sets `could_lend` and `lent_core`. */
void poller_note_lending(const struct poller *poller, const struct polled *client, struct job *job);

#endif
