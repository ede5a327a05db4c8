/* A checked request to run a plan. It keeps its plan and buffers alive until it is freed. */
#ifndef JOBS_JOB_H
#define JOBS_JOB_H

#include "daemon/jobs/buffer.h"
#include "daemon/jobs/plan.h"
#include "proto/wire/messages.h"

/* Where the array of one port lies. */
struct job_array {
	struct buffer *buffer; /* NULL for a port without elements */
	int64_t offset;
};

struct job {
	uint64_t id;
	struct plan *plan;
	struct costs *costs; /* among the plan's */
	int64_t work;
	uint32_t flags; /* FFTD_OVERWRITE only if it really does */
	struct charge charge;
	int64_t arrived_ns, deadline_ns;

	/* Kept by clients/. */
	bool by_ring;
	bool could_lend; /* in a crowd on the CPU, it would run on its caller's core */
	int lent_core;   /* as in struct order */
	struct handle *handle;

	/* Kept by schedule/. */
	uint64_t serial; /* among all jobs, from 1 */
	int64_t busy_ns;
	struct submitter *submitter;
	int64_t submitted_ns; /* on the awake clock */
	struct list submitter_node;
	struct list deadline_node; /* among the jobs that have one, until it passes */
	struct list queue_node;    /* in a backlog or a device's queue, while it waits */
	struct share *share;       /* once it is the first in its backlog */
	int64_t cost_ns;           /* likewise: the time that it should take from others */
	int64_t taken_ns;          /* and what it has taken so far */
	bool admitted;             /* past the backlog */
	struct device *device;     /* whose queue it is in */
	bool cancelled;
	id_t cancelled_by; /* the user who did that from another connection, or NO_ID */
	uint32_t ruled_out,
		shunned;      /* the bits of devices: it cannot run there, or had better not */
	int strikes;          /* workers lost while it ran */
	uint64_t event;       /* the fault after which it is being replayed */
	bool over_user_limit; /* says the latest worker to have had too little memory for it */
	bool fell_back;       /* it lasts, and went to the CPU while no GPU was fit for it */
	bool had_turn;        /* it lasts, and has run for a while since its latest strike */
	bool resumes;         /* from a checkpoint, perhaps, so that its time says nothing */
	bool recalled;        /* its worker has been told to drop it, though it is still wanted */

	/* Kept by devices/. */
	struct worker *worker; /* while it runs */
	uint16_t slot;
	bool advanced; /* it has saved a checkpoint on that worker */
	int ahead;     /* jobs that were on the worker before it */
	int64_t started_ns;
	int64_t given_ns;       /* the same moment, on the awake clock */
	uint64_t ran_before_ns; /* the worker's `ran_ns` at that time */

	int port_count;
	struct job_array at[]; /* in the order of the plan's signature, and then the counts */
};

/* One for each loop. */
static inline int64_t *job_counts(const struct job *job)
{
	return (int64_t *)(job->at + job->port_count);
}

/* The job that sees a fault need not be its cause, so a suspect gets three tries alone. */
enum {
	SUSPECT_STRIKES = 2,
	GUILTY_STRIKES = 5,
};

static inline bool job_must_run_alone(const struct job *job)
{
	return job->strikes >= SUSPECT_STRIKES && !job->had_turn;
}

static inline bool job_is_lasting(const struct job *job)
{
	return signature_is_lasting(job->plan->signature, job->work);
}

/*
 * The trust boundary: `request` is fftd's own copy, and nothing in it is believed. `buffers` are
 * those that it may name, by the client's numbers. `message` is what it came in, or NULL from the
 * ring.
 */
struct job *job_new(const struct ring_job *request, const Wire__Job *message, struct plan *plan,
                    const struct table *buffers, struct quota *quota, int64_t now_ns,
                    struct error *error);
void job_free(struct job *job);

#endif
