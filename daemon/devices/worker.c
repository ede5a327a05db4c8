#include "daemon/devices/worker.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "control.pb-c.h"
#include "proto/wire/plans.h"

/* Jobs leave a slot free for each preparation, and one for each other kind of order. */
enum {
	MAX_JOBS = RING_SLOTS - MAX_PREPARATIONS - ORDER_KINDS
};

const char *worker_name(const struct worker *worker)
{
	static char name[64 + GPU_NAME_BYTES];

	snprintf(name, sizeof(name), "%s worker %d%s%s", backend_name(kind_backend(worker->kind)),
	         worker->pid, *worker->gpu ? " for GPU " : "", worker->gpu);
	return name;
}

/* ---- Commands ---- */

static bool tell(struct worker *worker, Control__Command command, int fd)
{
	command.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&control__command__descriptor);
	if (worker->state >= WORKER_LEAVING)
		return true;
	if (!link_send(&worker->link, &command.base, fd))
		return false;
	worker->board->commands_sent++;
	return true;
}

static bool tell_buffer(struct worker *worker, uint64_t id, int fd)
{
	Wire__AddBuffer add = WIRE__ADD_BUFFER__INIT;

	add.id = id;
	return tell(worker,
	            (Control__Command){ .body_case = CONTROL__COMMAND__BODY_ADD_BUFFER,
	                                .add_buffer = &add },
	            fd);
}

static bool tell_plan(struct worker *worker, uint64_t id, const struct problem *problem,
                      const struct signature *signature)
{
	struct wire_plan wire;
	int64_t origins[MAX_PORTS];
	Control__Command command = { .body_case = CONTROL__COMMAND__BODY_ADD_PLAN,
		                     .add_plan = wire_encode_plan(&wire, id, problem),
		                     .n_origins = signature->port_count,
		                     .origins = origins,
		                     .has_loops = signature->loop_count };

	for (int i = 0; i < signature->port_count; i++)
		origins[i] = signature->ports[i].span.origin;

	bool told = command.add_plan && tell(worker, command, -1);

	wire_plan_destroy(&wire);
	return told;
}

static bool tell_probe(struct worker *worker, int fd)
{
	struct problem problem = { .description = probe_description };
	struct signature *signature = problem_signature(&problem);
	bool told = signature && tell_buffer(worker, PROBE_ID, fd) &&
	            tell_plan(worker, PROBE_ID, &problem, signature);

	free(signature);
	return told;
}

bool worker_set_up(struct worker *worker, const struct config *config, int board_fd, int probe_fd)
{
	bool is_gpu = worker->kind == DEVICE_GPU;
	const struct device_config *device = is_gpu ? &config->gpu : &config->cpu;
	Control__Setup setup = CONTROL__SETUP__INIT;

	setup.version = FFTD_VERSION;
	setup.as_gpu = is_gpu;
	setup.gpu = (char *)worker->gpu;
	setup.streams = device->streams;
	setup.chunk_bytes = device->chunk_bytes;
	setup.memory_bytes = device->memory_bytes;
	setup.host_memory_bytes = config->cpu.memory_bytes;
	setup.cache_plans = config->cache_plans;
	setup.cache_bytes = config->cache_bytes;
	setup.deadline_ns = config->deadline_ns;
	setup.poll_ns = config->poll_ns;
	return tell(worker,
	            (Control__Command){ .body_case = CONTROL__COMMAND__BODY_SETUP,
	                                .setup = &setup },
	            board_fd) &&
	       tell_probe(worker, probe_fd);
}

static bool introduce_buffer(struct worker *worker, struct buffer *buffer)
{
	if (!buffer || table_get(&worker->buffers, buffer->id))
		return true;
	if (table_add(&worker->buffers, buffer->id, buffer) &&
	    tell_buffer(worker, buffer->id, buffer->fd))
		return true;
	table_take(&worker->buffers, buffer->id);
	return false;
}

static bool introduce_plan(struct worker *worker, struct plan *plan)
{
	if (table_get(&worker->plans, plan->id))
		return true;
	if (table_add(&worker->plans, plan->id, plan) &&
	    tell_plan(worker, plan->id, &plan->problem, plan->signature))
		return true;
	table_take(&worker->plans, plan->id);
	return false;
}

void worker_forget_buffer(struct worker *worker, const struct buffer *buffer)
{
	Wire__Handle handle = WIRE__HANDLE__INIT;

	handle.id = buffer->id;
	if (table_take(&worker->buffers, buffer->id))
		tell(worker,
		     (Control__Command){ .body_case = CONTROL__COMMAND__BODY_REMOVE_BUFFER,
		                         .remove_buffer = &handle },
		     -1);
}

void worker_forget_plan(struct worker *worker, const struct plan *plan)
{
	Wire__Handle handle = WIRE__HANDLE__INIT;

	handle.id = plan->id;
	if (table_take(&worker->plans, plan->id))
		tell(worker,
		     (Control__Command){ .body_case = CONTROL__COMMAND__BODY_REMOVE_PLAN,
		                         .remove_plan = &handle },
		     -1);
}

void worker_drill(struct worker *worker, const Wire__Drill *drill)
{
	tell(worker,
	     (Control__Command){ .body_case = CONTROL__COMMAND__BODY_DRILL,
	                         .drill = (Wire__Drill *)drill },
	     -1);
}

/* ---- Orders ---- */

static uint16_t next_slot(const struct worker *worker)
{
	return worker->free_slots[worker->free_count - 1];
}

/* Returns when it did so. The clock is read last, since a caller may be waiting for the order. */
static struct moment give(struct worker *worker, struct order order, struct assignment assignment)
{
	bool was_idle = worker_is_idle(worker);

	order.slot = next_slot(worker);
	order.lent_core = assignment.job ? assignment.job->lent_core : NO_CORE;
	if (order.kind != ORDER_JOB && order.kind != ORDER_PREPARE)
		order.uid = NO_USER;
	worker->free_count--;
	assignment.taken = true;
	assignment.kind = order.kind;
	worker->slots[order.slot] = assignment;
	worker->pending[order.kind]++;
	if (worker->board->cancelled[order.slot])
		worker->board->cancelled[order.slot] = false;

	int ports = ORDER_PORTS; /* the usual two fit in one cache line */

	while (ports && !order.at[ports - 1].buffer)
		ports--;
	if (ring_push(&worker->orders, &order, (char *)&order.at[ports] - (char *)&order))
		link_send(&worker->link, NULL, -1);
	worker->stirred(worker);

	struct moment moment = awake_clock_read(&worker->board->clock);

	if (was_idle)
		worker_hear(worker, moment);
	return moment;
}

static int64_t take_busy_ns(struct worker *worker, uint16_t slot, const struct result *result)
{
	int64_t before_ns = worker->busy_taken_ns[slot];

	worker->busy_taken_ns[slot] = result ? result->busy_ns : worker->board->slots[slot].busy_ns;
	return worker->busy_taken_ns[slot] - before_ns;
}

/* With NULL, a vacant one. */
static struct preparation *preparation_of(struct worker *worker, const struct plan *plan)
{
	for (int i = 0; i < MAX_PREPARATIONS; i++)
		if (worker->preparations[i].plan == plan)
			return &worker->preparations[i];
	return NULL;
}

struct assignment worker_take_back(struct worker *worker, uint16_t slot)
{
	struct assignment assignment = worker->slots[slot];

	worker->slots[slot].taken = false;
	worker->free_slots[worker->free_count++] = slot;
	worker->pending[assignment.kind]--;
	if (!assignment.job)
		take_busy_ns(worker, slot, NULL);
	if (assignment.job) {
		worker_take_advance(worker, assignment.job);
		assignment.job->worker = NULL;
		worker->in_isolation = false;
		worker->load_ns -= assignment.job->cost_ns;
	}
	if (assignment.plan)
		preparation_of(worker, assignment.plan)->plan = NULL;
	if (assignment.plan && worker->kind == DEVICE_GPU)
		assignment.plan->rehearsed = true; /* even in vain: its jobs wait no longer */
	return assignment;
}

bool worker_has_room(const struct worker *worker)
{
	return worker_is_ready(worker) && !worker->in_isolation &&
	       worker->pending[ORDER_JOB] < MAX_JOBS;
}

bool worker_run(struct worker *worker, struct job *job, bool may_decline, bool poisoned)
{
	struct order order = {
		.kind = ORDER_JOB,
		.may_decline = may_decline,
		.poisoned = poisoned,
		.has_arguments = job->plan->problem.program,
		.flags = job->flags,
		.uid = job->charge.quota->uid,
		.plan = job->plan->id,
	};
	struct arguments *arguments = &worker->board->arguments[next_slot(worker)];
	struct region *at = order.has_arguments ? arguments->at : order.at;

	for (int i = 0; i < job->port_count; i++) {
		struct buffer *buffer = job->at[i].buffer;
		struct region region = { buffer ? buffer->id : 0, job->at[i].offset };

		if (!introduce_buffer(worker, buffer))
			return false;
		at[i] = region;
	}
	if (!introduce_plan(worker, job->plan))
		return false;
	if (order.has_arguments) {
		memcpy(arguments->counts, job_counts(job),
		       job->plan->signature->loop_count * sizeof(int64_t));
		arguments->device_bytes = job->charge.quota->limits.device_bytes;
		worker->board->advanced[next_slot(worker)] = job->advanced = false;
	}
	job->worker = worker;
	job->ahead = worker->pending[ORDER_JOB];
	job->slot = next_slot(worker);

	struct moment given = give(worker, order, (struct assignment){ .job = job });

	job->started_ns = given.now_ns;
	job->given_ns = given.awake_ns;
	worker->load_ns += job->cost_ns;
	job->ran_before_ns = worker->ran_ns;
	return true;
}

void worker_cancel(struct worker *worker, const struct job *job)
{
	worker->board->cancelled[job->slot] = true;
	link_send(&worker->link, NULL, -1);
}

bool worker_take_advance(struct worker *worker, struct job *job)
{
	bool advanced = job->plan->signature->loop_count &&
	                atomic_exchange(&worker->board->advanced[job->slot], false);

	job->advanced |= advanced;
	return advanced;
}

void worker_flush(struct worker *worker)
{
	/* So that they count as new to it when they are hot again. */
	while (worker_is_idle(worker) && worker->plans.count)
		worker_forget_plan(worker, worker->plans.entries[worker->plans.count - 1].value);
	worker->wants_flush = false;
	give(worker, (struct order){ .kind = ORDER_FLUSH }, (struct assignment){ 0 });
}

static bool prepares_for(const struct worker *worker, uid_t uid)
{
	for (int i = 0; i < MAX_PREPARATIONS; i++)
		if (worker->preparations[i].plan && worker->preparations[i].uid == uid)
			return true;
	return false;
}

bool worker_prepare(struct worker *worker, struct plan *plan, uint32_t flags, uid_t uid)
{
	struct preparation *vacant = preparation_of(worker, NULL);

	if (!vacant || preparation_of(worker, plan) || prepares_for(worker, uid))
		return true;
	if (!introduce_plan(worker, plan))
		return false;
	*vacant = (struct preparation){ plan, uid };
	give(worker,
	     (struct order){ .kind = ORDER_PREPARE, .flags = flags, .uid = uid, .plan = plan->id },
	     (struct assignment){ .plan = plan_ref(plan) });
	return true;
}

bool worker_explain(struct worker *worker, struct plan *plan)
{
	struct order order = { .kind = ORDER_EXPLAIN,
		               .flags = plan->last_flags & ~FFTD_OVERWRITE,
		               .plan = plan->id };

	if (!introduce_plan(worker, plan))
		return false;
	give(worker, order, (struct assignment){ 0 });
	return true;
}

void worker_probe(struct worker *worker)
{
	worker->wants_probe = false;
	give(worker, probe_pose(&worker->probe), (struct assignment){ 0 });
}

/* ---- Gauges ---- */

struct device_use worker_use(struct worker *worker)
{
	const struct gauges *gauges = &worker->board->gauges;
	int64_t until_ns = worker->state >= WORKER_DYING ? worker->awaited_ns
	                                                 : awake_ns(&worker->board->clock);
	int64_t stopwatch_ns = gauges->stopwatch_ns;

	worker->use = (struct device_use){ max64(worker->use.busy_ns,
		                                 stopwatch_ns + (stopwatch_ns < 0 ? until_ns : 0)),
		                           gauges->bytes_in, gauges->bytes_out };
	return worker->use;
}

struct job_progress worker_progress(const struct worker *worker, const struct job *job)
{
	const struct slot_gauges *gauges = &worker->board->slots[job->slot];
	int64_t rounds = gauges->rounds;

	return (struct job_progress){ gauges->device_bytes, min64(gauges->rounds_done, rounds),
		                      rounds };
}

int64_t worker_take_busy_ns(struct worker *worker, const struct job *job,
                            const struct result *result)
{
	return take_busy_ns(worker, job->slot, result);
}
