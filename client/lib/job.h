/*
 * One job, from the caller's pointers to its result. Its memory is either shared, and given to
 * fftd as it is, or staged. Whichever thread is in the library moves it along.
 */
#ifndef LIB_JOB_H
#define LIB_JOB_H

#include <fftd.h>

#include "client/lib/plan.h"

enum piece_state {
	PIECE_NEW,
	PIECE_LOADED,
	PIECE_SENT,
	PIECE_LOST, /* with its connection, and perhaps still running */
	PIECE_COMPUTED,
	PIECE_OVER,
	PIECE_STATES
};

struct piece {
	struct call call;
	struct job *job;
	enum piece_state state;
	bool retried;
};

struct job {
	uint64_t id; /* 0 unless submitted */
	struct plan *plan;
	const struct route *route;
	uint32_t flags;
	int64_t deadline_ns;
	struct job_side {
		char *memory;
		int64_t bytes;
		struct buffer *shared; /* that holds it, if one does */
		bool staged;
		struct buffer *staging;
	} sides[SIDES];
	bool in_place; /* its output is staged until every piece has succeeded */

	struct list order_node; /* among the unfinished, as submitted */
	struct list node;       /* among the queued, the started or the finished */
	int blockers;
	bool started, finished;
	bool attended; /* a thread waits for this very job, and will do its copying */
	bool copying;
	bool spoils; /* it has failed, and no later job writes all of its output anew */
	int losses;
	int64_t staging_bytes;
	struct error error;

	int counts[PIECE_STATES];
	struct piece pieces[];
};

struct job_request {
	uint64_t plan;
	struct fftd_memory memory[SIDES];
	uint32_t flags, deadline_ms;
};

struct job *job_new(struct fftd_client *client, const struct job_request *request,
                    struct error *error);

/* Whether one of the writer's outputs has a byte in common with that side of the other job. */
bool job_writes_into(const struct job *writer, const struct job *other, enum side side);
bool job_reads_from(const struct job *reader, const struct job *writer);

/* Lets go of its plan and memory. It is then only a result, for free(). */
void job_release(struct fftd_client *client, struct job *job);

/* Does one thing for a started job, perhaps without the lock, and returns whether there was any. */
bool job_step(struct fftd_client *client, struct job *job);

/* Whether nothing is left to do, and nothing that can be waited for will touch its memory. */
bool job_is_over(const struct job *job);

/* The first failure is the one that counts. */
void job_fail(struct fftd_client *client, struct job *job, const struct error *error);
void job_cancel(struct fftd_client *client, struct job *job);

/* For a job whose deadline has passed. */
void job_expire(struct fftd_client *client, struct job *job);

void job_connection_lost(struct job *job, bool said_farewell);
void job_connection_restored(struct fftd_client *client, struct job *job);
void job_give_up(struct fftd_client *client, struct job *job, const struct error *error);

#endif
