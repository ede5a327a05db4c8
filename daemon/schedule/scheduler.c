#include "daemon/schedule/scheduler.h"

#include <string.h>

#include "daemon/host/log.h"
#include "daemon/schedule/accounting.h"
#include "daemon/schedule/placement.h"
#include "daemon/schedule/recall.h"

/* How long a plan stays away from a device where there is another. */
#define AVOID_DECLINED_NS MILLISECOND
#define AVOID_FAILED_NS SECOND
#define AVOID_POISONED_NS (600 * SECOND)

void scheduler_init(struct scheduler *scheduler, struct devices *devices)
{
	*scheduler = (struct scheduler){ .devices = devices };
	admission_init(&scheduler->admission, devices);
	list_init(&scheduler->jobs_with_deadlines);
}

static struct pins *pins_of(const struct job *job)
{
	return &job->submitter->account->pins;
}

/* Whether jobs wait for it while it is down. */
static bool is_awaited(const struct device *device)
{
	return device->kind == DEVICE_GPU &&
	       device->supervisor->config->when_unavailable == FALLBACK_WAIT;
}

static void dequeue(struct job *job)
{
	if (job->device) {
		job->device->queued--;
		job->device->queued_ns -= job->cost_ns;
	}
	job->device = NULL;
	pins_stop_waiting(pins_of(job), job);
	list_remove(&job->queue_node);
}

/* A job that is being replayed goes first, unless it has ended a worker all by itself. */
static void enqueue(struct job *job, struct device *device, int64_t now_ns)
{
	dequeue(job);
	job->device = device;
	device->queued++;
	device->queued_ns += job->cost_ns;
	device_want(device, now_ns);
	if (job->strikes && job->strikes <= SUSPECT_STRIKES && !job->had_turn)
		list_prepend(&device->queue, &job->queue_node);
	else
		list_append(&device->queue, &job->queue_node);
}

/* Every job comes here, once, and only when no worker can still write its output. */
static void release(struct scheduler *scheduler, struct job *job)
{
	struct submitter *submitter = job->submitter;

	scheduler->jobs.unfinished--;
	dequeue(job);
	events_settle(&scheduler->devices->supervisor->events, job->event);
	admission_release(job, now_ns());
	list_remove(&job->deadline_node);
	job_free(job);
	if (!submitter->job_count)
		submitter->handler->drained(submitter);
}

/* For a job that has not succeeded. */
static void end(struct scheduler *scheduler, struct job *job, const struct error *error)
{
	struct job_counts *counts = &scheduler->jobs;

	if (error->status == FFTD_E_NO_MEMORY)
		record_refusal(job->charge.quota->record,
		               job->over_user_limit ? LIMIT_DEVICE_BYTES : LIMIT_MEMORY);
	job->submitter->handler->job_ended(job, error);
	*(error->status == FFTD_E_CANCELLED ? &counts->cancelled : &counts->failed) += 1;
	release(scheduler, job);
}

static void end_unwanted(struct scheduler *scheduler, struct job *job)
{
	static const struct error late = { FFTD_E_DEADLINE, "the job's deadline has passed" };
	struct error cancelled = { FFTD_E_CANCELLED, "the job was cancelled" };

	if (job->cancelled_by != NO_ID)
		error_set(&cancelled, FFTD_E_CANCELLED,
		          "the job was cancelled by user %u, with fftctl", job->cancelled_by);
	end(scheduler, job, now_ns() > job->deadline_ns ? &late : &cancelled);
}

static const char *why_no_programs(const struct devices *devices)
{
	devices_for_each_gpu (device, devices)
		if (*device->no_programs)
			return device->no_programs;
	return "no device can run this job";
}

static const char *why_down(struct devices *devices, const struct job *job, enum device_kind kind)
{
	const struct device *device = placement_candidate(devices, job, kind);

	return device ? device->down : "";
}

/* Gives the reason of each device that the job could have gone to, in equal room if need be. */
static void end_unserved(struct scheduler *scheduler, struct job *job, const char *preface)
{
	const char *gpu = why_down(scheduler->devices, job, DEVICE_GPU);
	const char *cpu = why_down(scheduler->devices, job, DEVICE_CPU);
	struct error error;
	int room = sizeof(error.text) - strlen(preface) - sizeof("; ");

	error_set(&error, FFTD_E_UNAVAILABLE, "%s%.*s%s%s", preface,
	          (int)max64(room / 2, room - (int)strlen(cpu)), gpu, *gpu && *cpu ? "; " : "",
	          cpu);
	end(scheduler, job, &error);
}

static void end_homeless(struct scheduler *scheduler, struct job *job)
{
	const struct devices *devices = scheduler->devices;
	struct quota *quota = job->charge.quota;
	struct error error;

	if (placement_barred(devices, job) == devices_gpu_bits(devices))
		(void)quota_refuse(
			quota, LIMIT_GPUS, &error, FFTD_E_LIMIT,
			"the job needs a GPU, but for user %u fftd's [limits] gpus is %s",
			quota->uid, quota->limits.gpus);
	else
		error_set(&error, FFTD_E_UNAVAILABLE, "%s", why_no_programs(devices));
	end(scheduler, job, &error);
}

static void place(struct scheduler *scheduler, struct job *job, int64_t now_ns)
{
	struct device *device = placement_choose(scheduler->devices, job, now_ns);

	if (!device) {
		end_homeless(scheduler, job);
		return;
	}
	if (*device->down && !is_awaited(device)) {
		end_unserved(scheduler, job,
		             job->flags & FFTD_REPRODUCIBLE
		                     ? "a reproducible job keeps to one backend, and "
		                     : "");
		return;
	}
	job->fell_back = job_is_lasting(job) && device->kind == DEVICE_CPU &&
	                 !placement_gpu_is_back(scheduler->devices, job, now_ns);
	if (device != job->device)
		enqueue(job, device, now_ns);
}

void scheduler_submit(struct scheduler *scheduler, struct submitter *submitter, struct job *job)
{
	job->serial = ++scheduler->jobs.submitted;
	scheduler->jobs.unfinished++;
	job->submitted_ns = awake_clock_at(&scheduler->devices->supervisor->clock, job->arrived_ns);
	if (job->deadline_ns != NEVER)
		list_append(&scheduler->jobs_with_deadlines, &job->deadline_node);
	admission_add(submitter, job);
}

void scheduler_cancel(struct scheduler *scheduler, struct job *job)
{
	job->cancelled = true;
	if (job->worker)
		worker_cancel(job->worker, job);
	else
		end_unwanted(scheduler, job);
}

/* Returns whether there was any job to let in. */
static bool admit(struct scheduler *scheduler, int64_t now_ns)
{
	bool any = false;

	for (int kind = 0; kind < DEVICE_KINDS; kind++) {
		for (struct job *job; (job = admission_next(&scheduler->admission, kind, now_ns));
		     any = true)
			place(scheduler, job, now_ns);
	}
	return any;
}

/*
 * Compiling a new plan's kernels can stall a GPU worker for half a second, but the driver keeps
 * them on disk. So the standby builds the plan first, and the active worker then takes a
 * millisecond.
 */
static bool awaits_rehearsal(struct job *job, const struct device *device)
{
	if (!worker_is_ready(device->standby))
		job->plan->rehearsed |= device->kind == DEVICE_GPU;
	return device->kind == DEVICE_GPU && !job->plan->rehearsed &&
	       worker_prepare(device->standby, job->plan, job->flags, job->charge.quota->uid);
}

/* Returns whether the job has left the queue. */
static bool hand_over(struct scheduler *scheduler, struct job *job, struct device *device,
                      int64_t now_ns)
{
	static const struct error exhausted = { FFTD_E_NO_MEMORY,
		                                "fftd has run out of memory or descriptors" };
	struct device *cpu = placement_stand_in(scheduler->devices, job, device);

	if (now_ns > job->deadline_ns) {
		end_unwanted(scheduler, job);
	} else if (device->kind == DEVICE_GPU &&
	           placement_excluded(scheduler->devices, job) & device->bit) {
		place(scheduler, job, now_ns); /* which was not known when it was queued */
	} else if (device->kind == DEVICE_GPU && !pins_make_room(pins_of(job), job, cpu, now_ns)) {
		if (!cpu)
			return false;
		enqueue(job, cpu, now_ns);
	} else if (awaits_rehearsal(job, device)) {
		if (!placement_may_decline(job, cpu))
			return false;
		enqueue(job, cpu, now_ns);
	} else if (worker_run(device->active, job, placement_may_decline(job, cpu),
	                      device_is_poisoned_by(device, job->plan))) {
		dequeue(job);
		if (device->kind == DEVICE_GPU)
			pins_hold(pins_of(job), job, job->started_ns);
		device->active->in_isolation = job_must_run_alone(job);
	} else {
		end(scheduler, job, &exhausted);
	}
	return true;
}

/* A suspect at the head of the queue holds back the rest until the worker is empty. */
static bool feed(struct scheduler *scheduler, struct device *device, int64_t now_ns)
{
	bool moved = false;

	list_for_each (job, &device->queue, struct job, queue_node) {
		if (!worker_has_room(device->active) ||
		    (job_must_run_alone(job) && device->active->pending[ORDER_JOB]))
			break;
		moved |= hand_over(scheduler, job, device, now_ns);
	}
	return moved;
}

void scheduler_dispatch(struct scheduler *scheduler)
{
	for (bool moved = scheduler->jobs.unfinished > 0; moved;) {
		int64_t now = now_ns();

		moved = admit(scheduler, now);
		devices_for_each (device, scheduler->devices)
			moved |= feed(scheduler, device, now);
	}
}

static void tend_queue(struct scheduler *scheduler, struct device *device, int64_t now_ns)
{
	int64_t clock_ns = awake_ns(&device->supervisor->clock);

	if (worker_is_ready(device->active)) {
		device->stalled_ns = 0;
		return;
	}
	list_for_each (job, &device->queue, struct job, queue_node) {
		struct error error;

		device->stalled_ns = device->stalled_ns ?: clock_ns;
		if (clock_ns <= max64(job->submitted_ns, device->stalled_ns) +
		                        device->supervisor->config->max_wait_ns) {
			place(scheduler, job, now_ns);
			continue;
		}
		error_set(&error, FFTD_E_UNAVAILABLE,
		          "no %s worker was ready within [recovery] max_wait%s%s",
		          backend_name(device->backend), *device->down ? ": " : "", device->down);
		end(scheduler, job, &error);
		device->supervisor->unsettled = true; /* the jobs behind it may be overdue too */
	}
}

void scheduler_tend(struct scheduler *scheduler, int64_t now_ns)
{
	list_for_each (job, &scheduler->jobs_with_deadlines, struct job, deadline_node) {
		if (now_ns > job->deadline_ns) {
			list_remove(&job->deadline_node);
			scheduler_cancel(scheduler, job);
		}
	}
	devices_for_each (device, scheduler->devices)
		tend_queue(scheduler, device, now_ns);
	recall_lasting_jobs(scheduler->devices, now_ns);
}

static bool is_worth_trying(const struct device *device)
{
	return device && (!*device->down || (is_awaited(device) && !device->missing));
}

/* The bits of this device and all others of its kind. */
static uint32_t kin_of(const struct scheduler *scheduler, const struct device *device)
{
	return device->kind == DEVICE_GPU ? devices_gpu_bits(scheduler->devices) : device->bit;
}

/* Returns whether the job has another device to try. If not, it ends with `error`. */
static bool try_elsewhere(struct scheduler *scheduler, struct job *job, enum device_kind kind,
                          int64_t avoid_ns, const struct error *error)
{
	int64_t now = now_ns();

	if (!is_worth_trying(placement_candidate(scheduler->devices, job, kind))) {
		job->ruled_out |= kin_of(scheduler, devices_best(scheduler->devices, kind));
		plan_avoid(job->plan, kind, now + avoid_ns);
		if (!is_worth_trying(
			    placement_candidate(scheduler->devices, job, kind_other_than(kind)))) {
			end(scheduler, job, error);
			return false;
		}
	}
	place(scheduler, job, now);
	return true;
}

static void end_with_lost_input(struct scheduler *scheduler, struct job *job, const char *cause)
{
	struct error error;

	error_set(&error, FFTD_E_INPUT_LOST,
	          "the job was overwriting its input when it was interrupted: %s", cause);
	end(scheduler, job, &error);
}

/* For a job that has just left its worker, by being answered or by the worker's end. */
static int64_t stay_ns(const struct job *job, const struct worker *worker)
{
	return max64(worker->awaited_ns - job->given_ns, 0);
}

/* For a job that its worker has not timed: an equal part of its stay, among the jobs there. */
static void charge_stay(struct job *job, const struct worker *worker)
{
	job->taken_ns += stay_ns(job, worker) / (1 + max64(job->ahead, worker->pending[ORDER_JOB]));
}

static void charge_result(struct job *job, const struct worker *worker, const struct result *result)
{
	if (result->outcome == OUTCOME_DONE || result->running_ns)
		job->taken_ns += time_taken_ns(result->running_ns, stay_ns(job, worker),
		                               worker->ran_ns - job->ran_before_ns);
	else if (result->outcome != OUTCOME_DECLINED)
		charge_stay(job, worker);
}

/* For a job that has left its worker unfinished. One that got somewhere is no culprit so far. */
static void note_advance(struct job *job)
{
	if (job->advanced) {
		job->resumes = true;
		job->strikes = 0;
	}
}

static void succeed(struct scheduler *scheduler, struct job *job, struct worker *worker,
                    const struct result *result)
{
	struct device *device = worker->device;

	job->plan->latest_costs = job->costs;
	/* A stay looks too short if fftd was held up before it noted the start. */
	if (!result->cold && !job->resumes)
		costs_record(job->costs, device->kind, job->ahead,
		             max64(stay_ns(job, worker), result->running_ns));
	plan_count_job(job->plan, device->kind, job->flags, job->charge.quota->uid);
	worker->completed++;
	scheduler->jobs.on[device->kind]++;
	timings_record(&scheduler->timings[device->kind], worker->heard_ns - job->arrived_ns,
	               result->running_ns, result->compute_ns);
	device->wanted_ns = worker->heard_ns;
	scheduler->jobs.completed++;
	release(scheduler, job);
}

void scheduler_take_result(struct scheduler *scheduler, struct job *job, struct worker *worker,
                           const struct result *result)
{
	struct device *device = worker->device;
	bool no_memory = result->outcome == OUTCOME_NO_MEMORY;
	struct error error;

	if (result->outcome == OUTCOME_DONE) /* its caller need not wait for the bookkeeping */
		job->submitter->handler->job_ended(job, NULL);
	else
		note_advance(job);
	if (worker->kind == DEVICE_GPU)
		pins_let_go(pins_of(job), job);
	accounting_add_result(job, worker, result);
	charge_result(job, worker, result);
	if (result->outcome == OUTCOME_DONE) {
		succeed(scheduler, job, worker, result);
	} else if (result->wrote && (job->flags & FFTD_OVERWRITE)) {
		end_with_lost_input(scheduler, job, result->cause);
	} else if (job->cancelled || job->submitter->ending) {
		end_unwanted(scheduler, job);
	} else if (job->recalled) {
		job->recalled = false;
		admission_send_back(job, worker->heard_ns);
	} else if (result->outcome == OUTCOME_DECLINED) {
		job->costs->on[device->kind].avoid_until_ns = worker->heard_ns + AVOID_DECLINED_NS;
		place(scheduler, job, worker->heard_ns);
	} else {
		error_set(&error, no_memory ? FFTD_E_NO_MEMORY : FFTD_E_FAILED,
		          "the %s worker %s this job: %s", backend_name(device->backend),
		          no_memory ? "has too little memory for" : "cannot do", result->cause);
		log_debug("%s", error.text);
		job->over_user_limit = result->over_user_limit;
		job->ruled_out |= no_memory ? device->bit : kin_of(scheduler, device);
		try_elsewhere(scheduler, job, device->kind, AVOID_FAILED_NS, &error);
	}
}

static bool convict(struct scheduler *scheduler, struct job *job, const struct worker *worker)
{
	char name[256];
	struct error error;

	problem_name(&job->plan->problem, name, sizeof(name));
	error_set(&error, FFTD_E_FAILED, "this job ended %d %s workers, the last of them with: %s",
	          job->strikes, backend_name(kind_backend(worker->kind)), worker->cause);
	log_warning("process %d of user %u, %s, on %s: %s", job->submitter->pid,
	            job->charge.quota->uid, name, worker_name(worker), error.text);
	job->strikes = 0;
	job->ruled_out |= kin_of(scheduler, worker->device);
	return try_elsewhere(scheduler, job, worker->kind, AVOID_POISONED_NS, &error);
}

bool scheduler_take_orphan(struct scheduler *scheduler, struct job *job, struct worker *worker,
                           bool output_is_safe)
{
	static const struct error unsafe = {
		FFTD_E_OUTPUT_UNSAFE,
		"the job's worker was killed but would not die, and may still write the output"
	};
	bool replayed = false;

	if (worker->kind == DEVICE_GPU)
		pins_let_go(pins_of(job), job);
	accounting_add_time(job, worker);
	if (job->strikes >= SUSPECT_STRIKES) /* it was alone, so the time lost is its own doing */
		charge_stay(job, worker);
	note_advance(job);
	if (!output_is_safe) {
		end(scheduler, job, &unsafe);
	} else if (job->flags & FFTD_OVERWRITE) {
		end_with_lost_input(scheduler, job, worker->cause);
	} else if (job->cancelled || job->submitter->ending) {
		end_unwanted(scheduler, job);
	} else {
		job->event = worker->event;
		job->shunned = worker->device->bit;
		job->recalled = job->had_turn = false;
		replayed = ++job->strikes < GUILTY_STRIKES;
		if (replayed)
			place(scheduler, job, now_ns());
		else
			replayed = convict(scheduler, job, worker);
	}
	scheduler->jobs.replayed += replayed;
	return replayed;
}

void scheduler_recount_pins(struct scheduler *scheduler)
{
	list_for_each (account, &scheduler->admission.accounts, struct account, node)
		pins_recount(&account->pins);
}
