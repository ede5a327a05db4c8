/*
 * All of fftd's state, on one thread.
 *
 * Callbacks only change state, and set `unsettled` if workers may have to be started, stopped or
 * reconsidered. That is done in one place, before the loop next sleeps, so nothing re-enters.
 */
#ifndef DAEMON_SERVER_H
#define DAEMON_SERVER_H

#include "daemon/admin.h"
#include "daemon/config.h"
#include "daemon/hotlist.h"
#include "daemon/listener.h"
#include "daemon/notify.h"
#include "daemon/poller.h"
#include "daemon/scheduler.h"
#include "daemon/timings.h"

struct job_counts {
	int64_t completed, failed, cancelled, replayed;
	int64_t on[DEVICES]; /* of those completed */
};

struct server {
	struct config_source source;
	struct config config;
	uv_loop_t *loop;
	struct listener listener;
	uv_poll_t accepting;
	uv_signal_t interrupt, terminate, hangup, child;
	uv_prepare_t settling;
	uv_timer_t tick;
	struct poller poller;
	struct turns turns;
	struct notifier notifier;
	bool unsettled, stopping;

	struct list sessions;
	struct list at_work[DEVICES]; /* struct share */
	struct list jobs_with_deadlines;
	struct list errands;
	int session_count; /* that are not ending */
	struct table users;
	int64_t used[RESOURCES]; /* by all of them */
	struct table buffers;    /* by inode */
	struct plans plans;
	struct hotlist hotlist;
	uint64_t last_id; /* of buffers and plans */

	struct fleet fleet;
	struct list workers; /* all that are not yet reaped */

	int max_client_fd; /* those above it are kept for starting workers and talking to them */
	int64_t started_ns;
	struct events events;
	struct job_counts jobs;
	struct timings timings[DEVICES];
	int64_t recoveries;
	int64_t drills_fired;           /* in workers that are gone */
	struct cache_counts past_plans; /* likewise */
};

/* Serves with `server->config` until SIGTERM or SIGINT. SIGHUP loads it again. */
enum fftd_status server_run(struct server *server, struct error *error);

#endif
