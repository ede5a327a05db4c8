/*
 * A client's jobs together. fftd runs jobs in any order, and may run one twice, so a job is held
 * back here until every earlier one that touches its memory has finished.
 */
#ifndef LIB_JOBS_H
#define LIB_JOBS_H

#include "client/lib/job.h"

struct jobs {
	struct list unfinished;
	struct list queued; /* free to start */
	struct list started;
	struct list finished; /* that no thread waits for yet */
	struct table submitted;
	int started_count;
	int64_t staging_bytes;
	int64_t deadline_ns; /* no unfinished job has an earlier one that is still to be acted on */
	int ready_fd;        /* an eventfd that mirrors `finished`, or -1 */
};

void jobs_init(struct jobs *jobs);

/* Cancels them all and waits for them. */
void jobs_finish_all(struct fftd_client *client);

/* Frees them all without a word to fftd. The connection must be down. */
void jobs_destroy(struct fftd_client *client);

/* Does one thing for `own`, or else for a job that nobody attends, or else waits for fftd. */
void jobs_work(struct fftd_client *client, struct job *own, int64_t until_ns);

/* From the connection. */
void jobs_connection_lost(struct fftd_client *client, bool said_farewell);
void jobs_connection_restored(struct fftd_client *client);
void jobs_give_up(struct fftd_client *client, const struct error *error);

#endif
