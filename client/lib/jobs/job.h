/*
 * One job, from the caller's pointers to its result. The memory of each port is either shared, and
 * given to fftd as it is, or staged. The checkpoints of its loops are staged, and never copied.
 */
#ifndef JOBS_JOB_H
#define JOBS_JOB_H

#include "client/lib/jobs/plan.h"
#include "client/lib/jobs/ranges.h"
#include "client/lib/jobs/rounds.h"
#include "client/lib/memory/memory.h"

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

struct job_port {
	char *start;
	int64_t bytes; /* 0 for a constant or checkpoints, which no other job can touch */
	bool is_output;
	bool staged;
	struct buffer *shared;  /* that holds it, if one does */
	struct buffer *staging; /* if the route gives it one of its own */
};

/* A port as the order of jobs sees it. */
struct port_ranges {
	struct range whole;
	struct range part; /* of an output: what is fresh, and after a failure what is watched */
};

struct job {
	uint64_t id; /* 0 unless submitted. It must come first. */
	struct memory *memory;
	struct plan *plan;
	const struct route *route;
	uint32_t flags;
	int64_t deadline_ns;
	bool in_place; /* its output is staged until every piece has succeeded */

	struct list order_node;     /* among the unfinished, as submitted */
	struct list node;           /* among the blocked, the queued, the started or the finished */
	struct list blocked;        /* the later jobs that wait for this one */
	int64_t rank;               /* rises with each job */
	struct port_ranges *ranges; /* unset until it `is_indexed` */
	bool is_indexed;
	struct range expiry; /* ranked by its deadline, while that is still to be acted on */
	bool started, finished;
	bool attended; /* a thread waits for this very job, and will do its copying */
	bool copying;
	bool faulted_in; /* its outputs and checkpoints have their pages, or will do without */
	int losses;
	struct error error;

	int64_t *loop_counts;
	struct rounds rounds;

	int counts[PIECE_STATES];
	struct piece *pieces;
	int port_count;
	struct job_port ports[];
};

struct job_request {
	struct plan *plan;
	uint32_t flags, deadline_ms;
	const struct fftd_memory
		*arrays; /* for each port; those of constants and checkpoints are not read */
	const int64_t *loop_counts;
};

struct job *job_new(struct memory *memory, const struct job_request *request, struct error *error);

/* Lets go of its plan, route and buffers. It is then only a result, for free(). */
void job_release(struct job *job);

/* The staging buffer of a staged port, once it has one. */
static inline struct buffer *job_staging(const struct job *job, int port)
{
	return job->ports[job->route->ports[port].home].staging;
}

/* The first failure is the one that counts. */
void job_fail(struct job *job, const struct error *error);

/* Asks fftd to drop the pieces that it has. Their answers still come. */
void job_recall(const struct job *job);

static inline bool job_ports_overlap(const struct job_port *a, const struct job_port *b)
{
	return ranges_overlap((uintptr_t)a->start, a->bytes, (uintptr_t)b->start, b->bytes);
}

#endif
