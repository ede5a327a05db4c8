/*
 * Decides where each job runs, when, and what becomes of it if that goes wrong.
 *
 * A job waits in its session's backlog until few enough of that session's jobs are ahead, so that
 * no client fills the queues. It is then placed in a crew's queue, and from there given to a
 * worker.
 */
#ifndef DAEMON_SCHEDULER_H
#define DAEMON_SCHEDULER_H

#include "daemon/crew.h"

void scheduler_submit(struct job *job);
void scheduler_cancel(struct job *job);

/* One of the session's jobs has ended, which may let in another. */
void scheduler_note_room(struct session *session);

/* Moves along every job that can move. */
void scheduler_dispatch(struct server *server);

/* Places waiting jobs anew after the crews have changed, and fails those that waited too long. */
void scheduler_tend(struct server *server, int64_t now_ns);

void scheduler_take_result(struct job *job, struct worker *worker, const struct result *result);

/* Takes a job whose worker was lost, and returns whether it will run again. */
bool scheduler_take_orphan(struct job *job, struct worker *worker, bool output_is_safe);

/* Whether the CPU takes this crew's jobs while it has no worker. */
bool scheduler_falls_back(const struct crew *crew);

#endif
