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
	/* The job that sees a fault need not be its cause, so a suspect gets three tries alone. */
	SUSPECT_STRIKES = 2,
	GUILTY_STRIKES = 5,
};

/* Whether jobs wait for it while it is down. */
static bool is_awaited(const struct crew *crew)
{
	return crew->device == DEVICE_GPU && crew->server->config.when_unavailable == FALLBACK_WAIT;
}

/* The crew of that kind that the job would go to, or NULL if it may run on none. */
static struct crew *candidate(const struct job *job, enum device device)
{
	struct fleet *fleet = &job->session->server->fleet;

	if (!plan_allows(job->plan, device))
		return NULL;
	if (device == DEVICE_GPU)
		return fleet_best_gpu(fleet, job->ruled_out, job->shunned);
	return job->ruled_out & fleet_cpu(fleet)->bit ? NULL : fleet_cpu(fleet);
}

static int load_of(const struct crew *crew)
{
	return crew->queued + (crew->active ? crew->active->pending[ORDER_JOB] : 0);
}

static struct crew *choose_crew(struct job *job, int64_t now_ns)
{
	struct fleet *fleet = &job->session->server->fleet;
	struct crew *gpu = candidate(job, DEVICE_GPU), *cpu = candidate(job, DEVICE_CPU);
	struct placement *placement = &job->plan->placement;

	if (!gpu)
		return fleet_cpu(fleet);
	if (load_of(gpu))
		fleet_want_gpus(fleet, now_ns);
	if (!cpu || *cpu->down)
		return gpu;
	if (worker_is_ready(gpu->active))
		return placement_choose(placement, (int[]){ load_of(gpu), load_of(cpu) }, now_ns) ==
		                       DEVICE_GPU
		               ? gpu
		               : cpu;

	bool favoured = placement_favourite(placement) == DEVICE_GPU;

	if (favoured)
		crew_want(gpu, now_ns);
	return !fleet_falls_back(fleet) && (favoured || *gpu->down) ? gpu : cpu;
}

static void dequeue(struct job *job)
{
	if (job->crew) {
		job->crew->queued--;
		job->crew->queued_ns -= job->cost_ns;
	}
	job->crew = NULL;
	pins_stop_waiting(job);
	list_remove(&job->queue_node);
}

/* A job that is being replayed goes first, unless it has ended a worker all by itself. */
static void enqueue(struct job *job, struct crew *crew, int64_t now_ns)
{
	dequeue(job);
	job->crew = crew;
	crew->queued++;
	crew->queued_ns += job->cost_ns;
	crew_want(crew, now_ns);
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

static void end_unwanted(struct job *job)
{
	static const struct error cancelled = { FFTD_E_CANCELLED, "the job was cancelled" };
	static const struct error late = { FFTD_E_DEADLINE, "the job's deadline has passed" };

	end(job, now_ns() > job->deadline_ns ? &late : &cancelled);
}

static void place(struct job *job, int64_t now_ns)
{
	struct crew *crew = choose_crew(job, now_ns);
	struct error error;

	if (*crew->down && !is_awaited(crew)) {
		error_set(&error, FFTD_E_UNAVAILABLE, "%s", crew->down);
		end(job, &error);
		return;
	}
	if (crew != job->crew)
		enqueue(job, crew, now_ns);
}

void scheduler_submit(struct job *job)
{
	list_append(&job->session->backlog, &job->queue_node);
	share_offer(job->session);
}

void scheduler_cancel(struct job *job)
{
	job->cancelled = true;
	if (job->worker)
		worker_cancel(job->worker, job);
	else
		end_unwanted(job);
}

/* Returns whether there was any job to let in. */
static bool admit(struct server *server, int64_t now_ns)
{
	bool any = false;

	for (int device = 0; device < DEVICES; device++) {
		for (struct job *job; (job = share_admit(server, device, now_ns)); any = true) {
			dequeue(job);
			share_offer(job->session);
			place(job, now_ns);
		}
	}
	return any;
}

/* The CPU's crew, if it could take this job off a GPU's hands. */
static struct crew *stand_in(const struct job *job, const struct crew *crew)
{
	struct crew *cpu = crew->device == DEVICE_GPU ? candidate(job, DEVICE_CPU) : NULL;

	return cpu && !*cpu->down ? cpu : NULL;
}

static bool may_decline(const struct job *job, const struct crew *cpu)
{
	return cpu && worker_is_ready(cpu->active) && job->plan->work_bytes <= MAX_DECLINED_BYTES;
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

/* Returns whether the job has left the queue. */
static bool hand_over(struct job *job, struct crew *crew, int64_t now_ns)
{
	static const struct error exhausted = { FFTD_E_NO_MEMORY,
		                                "fftd has run out of memory or descriptors" };
	struct crew *cpu = stand_in(job, crew);

	if (now_ns > job->deadline_ns) {
		end_unwanted(job);
	} else if (crew->device == DEVICE_GPU && !pins_make_room(job, cpu, now_ns)) {
		if (!cpu)
			return false;
		enqueue(job, cpu, now_ns);
	} else if (awaits_rehearsal(job, crew)) {
		if (!may_decline(job, cpu))
			return false;
		enqueue(job, cpu, now_ns);
	} else if (worker_run(crew->active, job, may_decline(job, cpu))) {
		dequeue(job);
		crew->active->in_isolation = job->strikes >= SUSPECT_STRIKES;
	} else {
		end(job, &exhausted);
	}
	return true;
}

/* A suspect at the head of the queue holds back the rest until the worker is empty. */
static bool feed(struct crew *crew, int64_t now_ns)
{
	bool moved = false;

	list_for_each (job, &crew->queue, struct job, queue_node) {
		if (!worker_has_room(crew->active) ||
		    (job->strikes >= SUSPECT_STRIKES && crew->active->pending[ORDER_JOB]))
			break;
		moved |= hand_over(job, crew, now_ns);
	}
	return moved;
}

void scheduler_dispatch(struct server *server)
{
	for (bool moved = server->used[JOBS] > 0; moved;) {
		int64_t now = now_ns();

		moved = admit(server, now);
		fleet_for_each (crew, &server->fleet)
			moved |= feed(crew, now);
	}
}

static void tend_queue(struct crew *crew, int64_t now_ns)
{
	if (worker_is_ready(crew->active)) {
		crew->stalled_ns = 0;
		return;
	}
	list_for_each (job, &crew->queue, struct job, queue_node) {
		struct error error;

		crew->stalled_ns = crew->stalled_ns ?: now_ns;
		if (now_ns <=
		    max64(job->arrived_ns, crew->stalled_ns) + crew->server->config.max_wait_ns) {
			place(job, now_ns);
			continue;
		}
		error_set(&error, FFTD_E_UNAVAILABLE,
		          "no %s worker was ready within [recovery] max_wait%s%s",
		          backend_name(crew->backend), *crew->down ? ": " : "", crew->down);
		end(job, &error);
		crew->server->unsettled = true; /* the jobs behind it may be overdue as well */
	}
}

void scheduler_tend(struct server *server, int64_t now_ns)
{
	list_for_each (job, &server->jobs_with_deadlines, struct job, deadline_node) {
		if (now_ns > job->deadline_ns) {
			list_remove(&job->deadline_node);
			scheduler_cancel(job);
		}
	}
	fleet_for_each (crew, &server->fleet)
		tend_queue(crew, now_ns);
}

static bool is_worth_trying(const struct crew *crew)
{
	return crew && (!*crew->down || (is_awaited(crew) && !crew->missing));
}

/* The bits of this crew and all others of its kind. */
static uint32_t kin_of(const struct crew *crew)
{
	return crew->device == DEVICE_GPU ? fleet_gpu_bits(&crew->server->fleet) : crew->bit;
}

/* Returns whether the job has another device to try. If not, it ends with `error`. */
static bool try_elsewhere(struct job *job, enum device device, int64_t avoid_ns,
                          const struct error *error)
{
	int64_t now = now_ns();

	if (!is_worth_trying(candidate(job, device))) {
		job->ruled_out |= kin_of(fleet_best(&job->session->server->fleet, device));
		job->plan->placement.cost[device].avoid_until_ns = now + avoid_ns;
		if (!is_worth_trying(candidate(job, device_other_than(device)))) {
			end(job, error);
			return false;
		}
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
	worker->server->jobs.on[crew->device]++;
	timings_record(&worker->server->timings[crew->device], worker->heard_ns - job->arrived_ns,
	               result->running_ns, result->compute_ns);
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
		end_unwanted(job);
	} else if (result->outcome == OUTCOME_DECLINED) {
		job->plan->placement.cost[crew->device].avoid_until_ns =
			worker->heard_ns + AVOID_DECLINED_NS;
		place(job, worker->heard_ns);
	} else {
		error_set(&error, no_memory ? FFTD_E_NO_MEMORY : FFTD_E_FAILED,
		          "the %s worker %s this job: %s", backend_name(crew->backend),
		          no_memory ? "has too little memory for" : "cannot do", result->cause);
		log_debug("%s", error.text);
		job->ruled_out |= no_memory ? crew->bit : kin_of(crew);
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
	job->ruled_out |= kin_of(worker->crew);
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
		end_unwanted(job);
	} else {
		job->event = worker->event;
		job->shunned = worker->crew->bit;
		replayed = ++job->strikes < GUILTY_STRIKES;
		if (replayed)
			place(job, now_ns());
		else
			replayed = convict(job, worker);
	}
	server->jobs.replayed += replayed;
	return replayed;
}
