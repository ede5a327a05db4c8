#include "daemon/share.h"

#include "daemon/server.h"
#include "daemon/session.h"

#define LONG_JOB_NS MILLISECOND
/* Having had the device while others did not want it is held against nobody for longer. */
#define MAX_LEAD_NS (10 * MILLISECOND)
/* A caller that waits for each result needs a moment to come back with its next job. */
#define MIN_PAUSE_NS (200 * MICROSECOND)
#define MAX_PAUSE_NS (5 * MILLISECOND)

enum {
	SHORT_JOBS_PER_DEVICE = 64,
	LONG_JOBS_PER_DEVICE = 8,
	MAX_JOBS_PER_DEVICE = RING_SLOTS / 2,
};

void share_init(struct share *share)
{
	*share = (struct share){ 0 };
	list_init(&share->node);
	for (int length = 0; length < JOB_LENGTHS; length++)
		list_init(&share->ready[length]);
}

static int admitted(const struct share *share)
{
	return share->admitted[JOB_SHORT] + share->admitted[JOB_LONG];
}

static bool is_at_work(const struct share *share, int64_t now_ns)
{
	return admitted(share) || !list_empty(&share->ready[JOB_SHORT]) ||
	       !list_empty(&share->ready[JOB_LONG]) || now_ns < share->expected_until_ns;
}

/* The least that anyone at work has spent, or 0. Takes those who have paused off the list. */
static int64_t least_spent_ns(struct list *at_work, int64_t now_ns)
{
	int64_t least_ns = NEVER;

	list_for_each (share, at_work, struct share, node) {
		if (is_at_work(share, now_ns))
			least_ns = min64(least_ns, share->spent_ns);
		else
			list_remove(&share->node);
	}
	return least_ns == NEVER ? 0 : least_ns;
}

static enum job_length length_of(const struct job *job)
{
	return job->cost_ns < LONG_JOB_NS ? JOB_SHORT : JOB_LONG;
}

void share_offer(struct session *session)
{
	struct job *job = list_first(&session->backlog, struct job, queue_node);

	if (!job || !list_empty(&session->ready_node))
		return;

	enum device device = fleet_likely_device(&session->server->fleet, job->plan);
	struct list *at_work = &session->server->at_work[device];

	job->share = &session->user->shares[device];
	job->cost_ns = placement_cost_ns(&job->plan->placement, device);
	if (list_empty(&job->share->node)) { /* it starts level: idleness earns nothing */
		job->share->spent_ns = least_spent_ns(at_work, now_ns());
		list_append(at_work, &job->share->node);
	}
	list_append(&job->share->ready[length_of(job)], &session->ready_node);
}

static int window(const struct server *server, enum device device, enum job_length length)
{
	const struct config *config = &server->config;
	int jobs = length == JOB_SHORT ? SHORT_JOBS_PER_DEVICE : LONG_JOBS_PER_DEVICE;
	int lanes = device == DEVICE_GPU ? 2 * config->gpu.streams : config->cpu.streams;

	return min64(max64(jobs, lanes), MAX_JOBS_PER_DEVICE) *
	       (device == DEVICE_GPU ? fleet_gpu_count(&server->fleet) : 1);
}

/* Of the jobs that are in line and have room, the older, so that neither length starves. */
static struct job *first_in_line(const struct server *server, enum device device,
                                 const struct share *share)
{
	struct job *first = NULL;

	for (int length = 0; length < JOB_LENGTHS; length++) {
		struct session *session =
			list_first(&share->ready[length], struct session, ready_node);

		if (!session || share->admitted[length] >= window(server, device, length))
			continue;

		struct job *job = list_first(&session->backlog, struct job, queue_node);

		if (!first || job->arrived_ns < first->arrived_ns)
			first = job;
	}
	return first;
}

struct job *share_admit(struct server *server, enum device device, int64_t now_ns)
{
	int64_t least_ns = least_spent_ns(&server->at_work[device], now_ns);

	list_for_each (share, &server->at_work[device], struct share, node) {
		bool may_go = share->spent_ns == least_ns || !admitted(share);
		struct job *job = may_go ? first_in_line(server, device, share) : NULL;

		if (!job)
			continue;
		share->spent_ns = min64(share->spent_ns, least_ns + MAX_LEAD_NS) + job->cost_ns;
		share->admitted[length_of(job)]++;
		job->admitted = true;
		list_remove(&job->session->ready_node);
		return job;
	}
	return NULL;
}

void share_release(struct job *job)
{
	struct share *share = job->share;

	if (job->admitted) {
		int64_t now = now_ns();

		share->admitted[length_of(job)]--;
		share->expected_until_ns =
			now + min64(max64(now - job->arrived_ns, MIN_PAUSE_NS), MAX_PAUSE_NS);
	} else if (share) {
		list_remove(&job->session->ready_node);
	}
}
