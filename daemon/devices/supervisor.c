#include "daemon/devices/supervisor.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "control.pb-c.h"
#include "daemon/host/log.h"
#include "daemon/host/process.h"
#include "proto/wire/memfd.h"

void supervisor_init(struct supervisor *supervisor, uv_loop_t *loop, const struct config *config,
                     int lock_fd, const struct supervisor_handler *handler)
{
	*supervisor = (struct supervisor){
		.loop = loop, .config = config, .handler = handler, .lock_fd = lock_fd
	};
	list_init(&supervisor->workers);
}

void supervisor_close(struct supervisor *supervisor)
{
	supervisor_for_each (worker, supervisor) {
		list_remove(&worker->node);
		link_close(&worker->link);
	}
}

static struct worker *worker_of(struct link *link)
{
	return container_of(link, struct worker, link);
}

static void set_state(struct worker *worker, enum worker_state state)
{
	worker->state = state;
	worker->state_ns = now_ns();
	worker->awaited_ns = awake_ns(&worker->board->clock);
	worker->supervisor->unsettled = true;
}

/* ---- Starting ---- */

static void worker_free(struct worker *worker)
{
	if (worker->board)
		munmap(worker->board, sizeof(*worker->board));
	probe_close(&worker->probe);
	while (table_drain(&worker->buffers) || table_drain(&worker->plans))
		continue;
	free(worker);
}

static void on_received(struct link *link, const ProtobufCMessage *message, int *fd)
{
	struct worker *worker = worker_of(link);
	const Control__Notice *notice = (const Control__Notice *)message;

	(void)fd;
	if (!notice) {
		worker->stirred(worker);
		return;
	}
	worker->supervisor->handler->counted_gpus(worker, notice->gpu_count);
	if (notice->body_case == CONTROL__NOTICE__BODY_DEVICE) {
		snprintf(worker->device_name, sizeof(worker->device_name), "%s", notice->device);
		snprintf(worker->no_programs, sizeof(worker->no_programs), "%s",
		         notice->no_programs);
		snprintf(worker->lacks, sizeof(worker->lacks), "%s", notice->lacks);
	} else if (notice->body_case == CONTROL__NOTICE__BODY_EXPLANATION) {
		worker->supervisor->handler->explained(worker, notice->explanation);
	} else if (notice->body_case == CONTROL__NOTICE__BODY_EFFORT) {
		if (worker->supervisor->handler->made_effort)
			worker->supervisor->handler->made_effort(worker, notice->effort->uid,
			                                         notice->effort->ns);
	} else if (notice->body_case == CONTROL__NOTICE__BODY_FAULT) {
		worker->gave_up = true;
		supervisor_kill(worker, notice->fault);
	}
}

static void on_ended(struct link *link, int cause)
{
	(void)cause;
	if (worker_of(link)->state != WORKER_LEAVING)
		supervisor_kill(worker_of(link), NULL);
}

static void on_closed(struct link *link)
{
	worker_free(worker_of(link));
}

/* Returns 0 or -errno. The descriptors in `fds` are the caller's to close. */
static int launch(struct worker *worker, const char *program, int fds[4])
{
	static const struct link_handler handler = { &control__notice__descriptor, on_received,
		                                     on_ended, on_closed };
	int *sockets = fds, *board_fd = &fds[2], *probe_fd = &fds[3];

	if ((*board_fd = memfd_new("fftd-board", sizeof(*worker->board))) < 0)
		return *board_fd;
	if ((*probe_fd = probe_open(&worker->probe)) < 0)
		return *probe_fd;
	if (!(worker->board = memfd_map(*board_fd, sizeof(*worker->board))) ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
		return -errno;

	int result = link_open(&worker->link, worker->supervisor->loop, sockets[0], &handler);

	if (result < 0)
		return result;
	sockets[0] = -1;
	worker->link.channel.max_frame_bytes = MAX_REPLY_BYTES; /* for an explanation */
	awake_clock_copy(&worker->board->clock, &worker->supervisor->clock);
	worker->orders.memory = &worker->board->orders;
	worker->results.memory = &worker->board->results;
	if (!worker_set_up(worker, worker->supervisor->config, *board_fd, *probe_fd))
		return -EMFILE;

	int passed[] = {
		[WORKER_SOCKET_FD] = sockets[1], [WORKER_LOCK_FD] = worker->supervisor->lock_fd
	};

	worker->pid = process_start(program, passed, ARRAY_SIZE(passed));
	return min64(worker->pid, 0);
}

struct worker *supervisor_start(struct supervisor *supervisor, const char *program,
                                enum device_kind kind, const char *gpu, struct error *error)
{
	struct worker *worker = calloc(1, sizeof(*worker));
	int fds[] = { -1, -1, -1, -1 };

	if (!worker) {
		(void)fail_no_memory(error);
		return NULL;
	}
	worker->supervisor = supervisor;
	worker->kind = kind;
	worker->gpu = gpu;
	worker->stirred = supervisor->handler->stirred;
	worker->wants_probe = true;
	for (; worker->free_count < RING_SLOTS; worker->free_count++)
		worker->free_slots[worker->free_count] = RING_SLOTS - 1 - worker->free_count;

	int result = launch(worker, program, fds);

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	if (result < 0) {
		error_set(error, FFTD_E_NO_MEMORY, "cannot start %s: %s", program,
		          strerror(-result));
		if (worker->link.handler)
			link_close(&worker->link);
		else
			worker_free(worker);
		return NULL;
	}
	list_init(&worker->node);
	list_append(&supervisor->workers, &worker->node);
	set_state(worker, WORKER_STARTING);
	return worker;
}

/* ---- Results ---- */

/* What it said of its device came first, but by the socket, which the ring can overtake. */
static void become_ready(struct worker *worker)
{
	link_read_now(&worker->link);
	if (worker->state != WORKER_STARTING)
		return;
	set_state(worker, WORKER_READY);
	worker->was_ready = true;
	worker->supervisor->handler->ready(worker);
}

static void judge_probe(struct worker *worker, const struct result *result)
{
	if (result->outcome == OUTCOME_DONE && !probe_is_right(&worker->probe))
		supervisor_kill(worker, "gave a wrong answer to a known transform");
	else if (result->outcome == OUTCOME_DONE && worker->state == WORKER_STARTING)
		become_ready(worker);
	/* A device that others have filled is no fault in a worker that has proved itself. */
	else if (result->outcome != OUTCOME_DONE &&
	         (result->outcome != OUTCOME_NO_MEMORY || !worker->was_ready))
		supervisor_kill(worker, result->cause);
}

static bool read_results(struct worker *worker)
{
	struct result result;
	bool any = false;

	while (ring_pop(&worker->results, &result, sizeof(result))) {
		if (result.slot >= RING_SLOTS || !worker->slots[result.slot].taken) {
			supervisor_kill(worker, "answered an order that it was not given");
			break;
		}

		struct assignment assignment = worker_take_back(worker, result.slot);

		any = true;
		result.cause[sizeof(result.cause) - 1] = '\0';
		worker_hear(worker, awake_clock_read(&worker->board->clock));
		worker->ran_ns += assignment.job ? result.running_ns : 0;
		if (assignment.kind == ORDER_JOB)
			worker->supervisor->handler->answered(worker, assignment.job, &result);
		else if (assignment.kind == ORDER_PROBE)
			judge_probe(worker, &result);
		else if (assignment.kind == ORDER_PREPARE)
			plan_unref(assignment.plan);
		if (assignment.kind != ORDER_JOB || worker->state != WORKER_READY)
			worker->supervisor->unsettled = true;
	}
	return any;
}

bool supervisor_read_results(struct supervisor *supervisor)
{
	bool any = false;

	supervisor_for_each (worker, supervisor)
		any |= read_results(worker);
	return any;
}

/* Takes back every order. Returns the number of jobs that will be replayed. */
static int revoke_orders(struct worker *worker, bool output_is_safe)
{
	int replayed = 0;

	for (int slot = 0; slot < RING_SLOTS; slot++) {
		if (!worker->slots[slot].taken)
			continue;

		struct assignment assignment = worker_take_back(worker, slot);

		if (assignment.job)
			replayed += worker->supervisor->handler->orphaned(worker, assignment.job,
			                                                  output_is_safe);
		if (assignment.plan) {
			/* Building it may be what ended this worker, and would end the next. */
			assignment.plan->heat[worker->kind] = 0;
			plan_unref(assignment.plan);
		}
	}
	return replayed;
}

/* ---- Ending ---- */

/* One that is still starting has nothing to finish, and may be stuck in the driver. */
void supervisor_retire(struct worker *worker)
{
	if (worker_is_ready(worker))
		set_state(worker, WORKER_RETIRING);
	else if (worker && worker->state == WORKER_STARTING)
		supervisor_kill(worker, NULL);
}

void supervisor_kill(struct worker *worker, const char *cause)
{
	if (worker->state >= WORKER_DYING)
		return;
	if (cause)
		snprintf(worker->cause, sizeof(worker->cause), "%s", cause);
	if (!worker->reaped)
		process_kill(worker->pid);
	link_stop_reading(&worker->link);
	worker->supervisor->handler->lost(worker);
	set_state(worker, WORKER_DYING);
}

static void keep_counts(struct supervisor *supervisor, const struct worker *worker)
{
	const struct gauges *gauges = &worker->board->gauges;

	supervisor->drills_fired += gauges->drills_fired;
	if (worker->served) {
		supervisor->past_plans.hits += gauges->plans.hits;
		supervisor->past_plans.misses += gauges->plans.misses;
		supervisor->past_plans.evictions += gauges->plans.evictions;
	}
}

/* Its last words may still be in the socket when the signal of its death arrives. */
void supervisor_reaped(struct worker *worker, int status)
{
	bool dismissed =
		worker->state == WORKER_LEAVING && WIFEXITED(status) && !WEXITSTATUS(status);

	worker->reaped = true;
	link_read_now(&worker->link);
	if (!dismissed)
		supervisor_kill(worker, NULL);
	worker->gave_up |= WIFEXITED(status);
	if (!*worker->cause)
		process_describe_end(status, worker->cause, sizeof(worker->cause));
	log_debug("%s is gone: %s", worker_name(worker), worker->cause);
	read_results(worker);
	list_remove(&worker->node);
	keep_counts(worker->supervisor, worker);
	worker->supervisor->handler->gone(worker, revoke_orders(worker, true));
	link_close(&worker->link);
	worker->supervisor->unsettled = true;
}

void supervisor_reap(struct supervisor *supervisor)
{
	int status;

	supervisor_for_each (worker, supervisor)
		if (waitpid(worker->pid, &status, WNOHANG) > 0)
			supervisor_reaped(worker, status);
}

/* ---- Watching ---- */

/* On the awake clock. */
static int64_t due_ns(const struct worker *worker, int64_t promised_ns)
{
	const struct config *config = worker->supervisor->config;

	switch (worker->state) {
	case WORKER_STARTING:
		return worker->awaited_ns + SETUP_DEADLINE_FACTOR * config->deadline_ns;
	case WORKER_READY:
	case WORKER_RETIRING:
		if (promised_ns != NEVER || worker_is_idle(worker))
			return promised_ns;
		return worker->awaited_ns + config->deadline_ns; /* to take up its orders */
	case WORKER_LEAVING:
		return worker->awaited_ns + config->deadline_ns;
	case WORKER_DYING:
		return worker->awaited_ns + config->reap_ns;
	default:
		return NEVER;
	}
}

static void abandon(struct worker *worker)
{
	log_error("%s was killed but is still there: its jobs fail, and their output is "
	          "unsafe",
	          worker_name(worker));
	set_state(worker, WORKER_ABANDONED);
	revoke_orders(worker, false);
}

static void give_due_orders(struct worker *worker, int64_t now_ns)
{
	int64_t interval_ns = worker->supervisor->config->probe_interval_ns;

	if (worker->wants_flush && !worker->pending[ORDER_FLUSH])
		worker_flush(worker);
	if (worker_is_idle(worker) && interval_ns && now_ns > worker->heard_ns + interval_ns)
		worker->wants_probe = true;
	if (worker->wants_probe && !worker->pending[ORDER_PROBE])
		worker_probe(worker);
}

static void tend(struct worker *worker, int64_t now_ns)
{
	/* In this order, since a worker promises nothing only after it has posted its results. */
	int64_t promised_ns = worker->board->due_ns;

	read_results(worker);
	if (awake_ns(&worker->board->clock) > due_ns(worker, promised_ns)) {
		if (worker->state == WORKER_DYING)
			abandon(worker);
		else
			supervisor_kill(worker, "missed its deadline");
	} else if (worker->state == WORKER_RETIRING && worker_is_idle(worker)) {
		set_state(worker, WORKER_LEAVING);
		link_hang_up(&worker->link);
	} else if (worker->state <= WORKER_READY) {
		give_due_orders(worker, now_ns);
	}
}

void supervisor_tend(struct supervisor *supervisor, int64_t now_ns)
{
	awake_clock_wind(&supervisor->clock);
	supervisor_for_each (worker, supervisor) {
		awake_clock_copy(&worker->board->clock, &supervisor->clock);
		tend(worker, now_ns);
	}
}
