/*
 * Decides where each job runs, when, and what becomes of it if that goes wrong.
 *
 * A job waits in its session's backlog until its user's share lets it in. It is then placed in a
 * crew's queue, and from there given to a worker.
 */
#ifndef DAEMON_SCHEDULER_H
#define DAEMON_SCHEDULER_H

#include "daemon/fleet.h"

void scheduler_submit(struct job *job);
void scheduler_cancel(struct job *job);

/* Moves along every job that can move. */
void scheduler_dispatch(struct server *server);

/* Places waiting jobs anew after the crews have changed, and drops those that are overdue. */
void scheduler_tend(struct server *server, int64_t now_ns);

void scheduler_take_result(struct job *job, struct worker *worker, const struct result *result);

/* Takes a job whose worker was lost, and returns whether it will run again. */
bool scheduler_take_orphan(struct job *job, struct worker *worker, bool output_is_safe);

#endif
