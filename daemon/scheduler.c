#include "daemon/scheduler.h"

#include "daemon/log.h"
#include "daemon/server.h"
#include "daemon/session.h"

/* A larger job waits for the GPU to plan and pin, which is likely quicker than the CPU. */
#define MAX_DECLINED_BYTES (32 * MIB)

/* How long a plan stays away from a device where there is another. */
#define AVOID_DECLINED_NS MILLISECOND
#define AVOID_FAILED_NS SECOND
#define AVOID_POISONED_NS (600 * SECOND)

enum {
	MAX_ADMITTED = 32,
	/* The job that sees a fault need not be its cause, so a suspect gets three tries alone. */
	SUSPECT_STRIKES = 2,
	GUILTY_STRIKES = 5,
};

static const struct error cancelled = { FFTD_E_CANCELLED, "the job was cancelled" };

bool scheduler_falls_back(const struct crew *crew)
{
	return crew->device == DEVICE_GPU && crew->server->crews[DEVICE_CPU].enabled &&
	       crew->server->config.when_unavailable == FALLBACK_CPU;
}

/* Whether jobs wait for it while it is down. */
static bool is_awaited(const struct crew *crew)
{
	return crew->device == DEVICE_GPU && crew->server->config.when_unavailable == FALLBACK_WAIT;
}

static bool may_run_on(const struct job *job, enum device device)
{
	return !job->ruled_out[device] && plan_allows(job->plan, device);
}

static int load_of(const struct crew *crew)
{
	return crew->queued + (crew->active ? crew->active->pending[ORDER_JOB] : 0);
}

static struct crew *choose_crew(struct server *server, struct job *job, int64_t now_ns)
{
	struct crew *gpu = &server->crews[DEVICE_GPU], *cpu = &server->crews[DEVICE_CPU];
	struct placement *placement = &job->plan->placement;

	if (!may_run_on(job, DEVICE_GPU))
		return cpu;
	if (!may_run_on(job, DEVICE_CPU) || *cpu->down)
		return gpu;
	if (worker_is_ready(gpu->active))
		return &server->crews[placement_choose(
			placement, (int[]){ load_of(gpu), load_of(cpu) }, now_ns)];

	bool favoured = placement_favourite(placement) == DEVICE_GPU;

	if (favoured) {
		gpu->wanted_ns = now_ns;
		server->unsettled |= gpu->released;
	}
	return !scheduler_falls_back(gpu) && (favoured || *gpu->down) ? gpu : cpu;
}

static void dequeue(struct job *job)
{
	if (job->crew)
		job->crew->queued--;
	job->crew = NULL;
	list_remove(&job->queue_node);
}

/* A job that is being replayed goes first, unless it has ended a worker all by itself. */
static void enqueue(struct job *job, struct crew *crew, int64_t now_ns)
{
	dequeue(job);
	job->crew = crew;
	job->queued_ns = crew->wanted_ns = now_ns;
	crew->queued++;
	crew->server->unsettled |= crew->released;
	if (job->strikes && job->strikes <= SUSPECT_STRIKES)
		list_prepend(&crew->queue, &job->queue_node);
	else
		list_append(&crew->queue, &job->queue_node);
}

static void end(struct job *job, const struct error *error)
{
	dequeue(job);
	events_settle(&job->session->server->events, job->event);
	job_finish(job, error);
}

static void place(struct job *job, int64_t now_ns)
{
	struct server *server = job->session->server;
	struct crew *crew = choose_crew(server, job, now_ns);
	struct error error;

	if (*crew->down && !is_awaited(crew)) {
		error_set(&error, FFTD_E_UNAVAILABLE, "%s", crew->down);
		end(job, &error);
		return;
	}
	if (crew != job->crew)
		enqueue(job, crew, now_ns);
}

void scheduler_note_room(struct session *session)
{
	if (!list_empty(&session->backlog) && session->admitted < MAX_ADMITTED &&
	    list_empty(&session->ready_node))
		list_append(&session->server->ready_sessions, &session->ready_node);
}

void scheduler_submit(struct job *job)
{
	list_append(&job->session->backlog, &job->queue_node);
	scheduler_note_room(job->session);
}

void scheduler_cancel(struct job *job)
{
	job->cancelled = true;
	if (job->worker)
		worker_cancel(job->worker, job);
	else
		end(job, &cancelled);
}

/* One job from each session in turn. */
static void admit(struct server *server)
{
	for (struct session *session;
	     (session = list_first(&server->ready_sessions, struct session, ready_node));) {
		struct job *job = list_first(&session->backlog, struct job, queue_node);

		list_remove(&session->ready_node);
		if (!job)
			continue;
		job->admitted = true;
		session->admitted++;
		place(job, now_ns());
		scheduler_note_room(session);
	}
}

static bool may_decline(const struct job *job, const struct crew *crew)
{
	return crew->device == DEVICE_GPU && may_run_on(job, DEVICE_CPU) &&
	       job->plan->work_bytes <= MAX_DECLINED_BYTES &&
	       worker_is_ready(crew->server->crews[DEVICE_CPU].active);
}

/*
 * Compiling a new plan's kernels can stall a GPU worker for half a second, but the driver keeps
 * them on disk. So the standby builds the plan first, and the active worker then takes a
 * millisecond.
 */
static bool awaits_rehearsal(struct job *job, const struct crew *crew)
{
	if (!worker_is_ready(crew->standby))
		job->plan->rehearsed |= crew->device == DEVICE_GPU;
	return crew->device == DEVICE_GPU && !job->plan->rehearsed &&
	       worker_prepare(crew->standby, job->plan, job->flags);
}

/* A suspect at the head of the queue holds back the rest until the worker is empty. */
static void feed(struct crew *crew)
{
	static const struct error exhausted = { FFTD_E_NO_MEMORY,
		                                "fftd has run out of memory or descriptors" };

	list_for_each (job, &crew->queue, struct job, queue_node) {
		struct worker *worker = crew->active;
		bool suspect = job->strikes >= SUSPECT_STRIKES;

		if (!worker_has_room(worker) || (suspect && worker->pending[ORDER_JOB]))
			break;
		if (awaits_rehearsal(job, crew)) {
			if (may_decline(job, crew))
				enqueue(job, &crew->server->crews[DEVICE_CPU], now_ns());
			continue;
		}
		dequeue(job);
		if (worker_run(worker, job, may_decline(job, crew)))
			worker->in_isolation = suspect;
		else
			end(job, &exhausted);
	}
}

void scheduler_dispatch(struct server *server)
{
	do {
		admit(server);
		for (int device = 0; device < DEVICES; device++)
			feed(&server->crews[device]);
	} while (!list_empty(&server->ready_sessions));
}

void scheduler_tend(struct server *server, int64_t now_ns)
{
	for (struct crew *crew = server->crews; crew < server->crews + DEVICES; crew++) {
		if (worker_is_ready(crew->active))
			continue;
		list_for_each (job, &crew->queue, struct job, queue_node) {
			struct error error;

			if (now_ns <= job->queued_ns + server->config.max_wait_ns) {
				place(job, now_ns);
				continue;
			}
			error_set(&error, FFTD_E_UNAVAILABLE,
			          "no %s worker was ready within [recovery] max_wait%s%s",
			          backend_name(crew->backend), *crew->down ? ": " : "", crew->down);
			end(job, &error);
		}
	}
}

/* Returns whether the job has another device to try. If not, it ends with `error`. */
static bool try_elsewhere(struct job *job, enum device device, int64_t avoid_ns,
                          const struct error *error)
{
	const struct crew *other = &job->session->server->crews[device_other_than(device)];
	int64_t now = now_ns();

	job->ruled_out[device] = true;
	job->plan->placement.cost[device].avoid_until_ns = now + avoid_ns;
	if (!may_run_on(job, other->device) ||
	    (*other->down && (!is_awaited(other) || other->missing))) {
		end(job, error);
		return false;
	}
	place(job, now);
	return true;
}

static void end_with_lost_input(struct job *job, const char *cause)
{
	struct error error;

	error_set(&error, FFTD_E_INPUT_LOST,
	          "the job was overwriting its input when it was interrupted: %s", cause);
	end(job, &error);
}

static void succeed(struct job *job, struct worker *worker, const struct result *result)
{
	struct crew *crew = worker->crew;

	if (!result->cold)
		placement_record(&job->plan->placement, crew->device, job->ahead,
		                 worker->heard_ns - job->started_ns);
	plan_count_job(job->plan, crew->device, job->flags);
	worker->completed++;
	crew->completed++;
	crew->wanted_ns = worker->heard_ns;
	end(job, NULL);
}

void scheduler_take_result(struct job *job, struct worker *worker, const struct result *result)
{
	struct crew *crew = worker->crew;
	bool no_memory = result->outcome == OUTCOME_NO_MEMORY;
	struct error error;

	if (result->outcome == OUTCOME_DONE) {
		succeed(job, worker, result);
	} else if (result->wrote && (job->flags & FFTD_OVERWRITE)) {
		end_with_lost_input(job, result->cause);
	} else if (job->cancelled || job->session->ending) {
		end(job, &cancelled);
	} else if (result->outcome == OUTCOME_DECLINED) {
		job->plan->placement.cost[crew->device].avoid_until_ns =
			worker->heard_ns + AVOID_DECLINED_NS;
		place(job, worker->heard_ns);
	} else {
		error_set(&error, no_memory ? FFTD_E_NO_MEMORY : FFTD_E_FAILED,
		          "the %s worker %s this job: %s", backend_name(crew->backend),
		          no_memory ? "has too little memory for" : "cannot do", result->cause);
		log_debug("%s", error.text);
		try_elsewhere(job, crew->device, AVOID_FAILED_NS, &error);
	}
}

static bool convict(struct job *job, const struct worker *worker)
{
	char name[256];
	struct error error;

	description_name(&job->plan->description, name, sizeof(name));
	error_set(&error, FFTD_E_FAILED, "this job ended %d %s workers, the last of them with: %s",
	          job->strikes, backend_name(worker->crew->backend), worker->cause);
	log_warning("process %d, %s: %s", job->session->peer.pid, name, error.text);
	job->strikes = 0;
	return try_elsewhere(job, worker->crew->device, AVOID_POISONED_NS, &error);
}

bool scheduler_take_orphan(struct job *job, struct worker *worker, bool output_is_safe)
{
	static const struct error unsafe = {
		FFTD_E_OUTPUT_UNSAFE,
		"the job's worker was killed but would not die, and may still write the output"
	};
	struct server *server = worker->server;
	bool replayed = false;

	if (!output_is_safe) {
		end(job, &unsafe);
	} else if (job->flags & FFTD_OVERWRITE) {
		end_with_lost_input(job, worker->cause);
	} else if (job->cancelled || job->session->ending) {
		end(job, &cancelled);
	} else {
		job->event = worker->event;
		replayed = ++job->strikes < GUILTY_STRIKES;
		if (replayed)
			place(job, now_ns());
		else
			replayed = convict(job, worker);
	}
	server->jobs.replayed += replayed;
	return replayed;
}
