#include "daemon/report.h"

#include <stdlib.h>
#include <unistd.h>

#include "daemon/server.h"

enum {
	MAX_LISTED_WORKERS = 64,
	MAX_LISTED_PLANS = 1000,
};

static void send_reply(struct session *session, uint64_t id, Wire__Reply reply)
{
	reply.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&wire__reply__descriptor);
	reply.id = id;
	session_reply(session, &reply, NULL, -1);
}

/* A machine that was given no CUDA worker is not degraded for lack of one. */
static const char *state_of(const struct server *server)
{
	const struct crew *gpu = &server->crews[DEVICE_GPU], *cpu = &server->crews[DEVICE_CPU];

	if (server->stopping)
		return "stopping";
	if (crew_is_starting(gpu) || crew_is_starting(cpu))
		return "starting";
	if (*cpu->down || (*gpu->down && !(gpu->missing && scheduler_falls_back(gpu))))
		return "degraded";
	return "ready";
}

static void explain_serving(const struct server *server, Wire__Status *status)
{
	const struct crew *gpu = &server->crews[DEVICE_GPU], *cpu = &server->crews[DEVICE_CPU];
	const char *reason;

	if (worker_is_ready(gpu->active))
		status->serving = "cuda";
	else if (worker_is_ready(cpu->active) && (!gpu->enabled || scheduler_falls_back(gpu)))
		status->serving = "cpu";
	else
		status->serving = "none";

	if (*cpu->down || *gpu->down)
		reason = *cpu->down ? cpu->down : gpu->down;
	else if (!gpu->enabled)
		reason = "the backend is set to cpu";
	else if (gpu->released)
		reason = "the GPU was idle, and is taken back for the next job that gains from it";
	else if (!worker_is_ready(gpu->active))
		reason = "the cuda worker is starting";
	else
		reason = cpu->enabled ? "a GPU works; the CPU takes what it does faster"
		                      : "the backend is set to cuda";
	status->reason = (char *)reason;
}

struct worker_report {
	Wire__WorkerStatus status;
	Wire__CacheCounts plans;
	Wire__BufferCounts buffers;
};

static void add_cache_counts(Wire__CacheCounts *sum, const struct cache_counts *counts, bool held)
{
	sum->cached += held ? counts->cached : 0;
	sum->bytes += held ? counts->bytes : 0;
	sum->hits += counts->hits;
	sum->misses += counts->misses;
	sum->evictions += counts->evictions;
}

static Wire__WorkerStatus *describe_worker(struct worker_report *report, struct worker *worker)
{
	static char *const states[] = {
		[WORKER_STARTING] = "starting", [WORKER_READY] = "active",
		[WORKER_RETIRING] = "retiring", [WORKER_LEAVING] = "retiring",
		[WORKER_DYING] = "dying",       [WORKER_ABANDONED] = "dying",
	};
	const struct gauges *gauges = &worker->board->gauges;
	Wire__WorkerStatus *status = &report->status;

	*report = (struct worker_report){ WIRE__WORKER_STATUS__INIT, WIRE__CACHE_COUNTS__INIT,
		                          WIRE__BUFFER_COUNTS__INIT };
	status->backend = (char *)backend_name(worker->crew->backend);
	status->pid = worker->pid;
	status->state =
		worker_is_ready(worker) && !worker->served ? "standby" : states[worker->state];
	status->device = worker->device;
	status->jobs = worker->completed;
	status->plans = &report->plans;
	status->scratch_bytes = gauges->scratch_bytes;
	status->buffers = &report->buffers;
	add_cache_counts(&report->plans, &gauges->plans, true);
	report->buffers.count = gauges->buffers;
	report->buffers.bytes = gauges->buffer_bytes;
	return status;
}

static Wire__JobCounts count_jobs(const struct server *server)
{
	Wire__JobCounts jobs = WIRE__JOB_COUNTS__INIT;

	jobs.completed = server->jobs.completed;
	jobs.failed = server->jobs.failed;
	jobs.replayed = server->jobs.replayed;
	jobs.cancelled = server->jobs.cancelled;
	jobs.unfinished = server->jobs.unfinished;
	jobs.on_cuda = server->crews[DEVICE_GPU].completed;
	jobs.on_cpu = server->crews[DEVICE_CPU].completed;
	return jobs;
}

enum fftd_status report_status(struct session *session, uint64_t id)
{
	struct server *server = session->server;
	struct worker_report reports[MAX_LISTED_WORKERS];
	Wire__WorkerStatus *workers[MAX_LISTED_WORKERS];
	Wire__CacheCounts plans = WIRE__CACHE_COUNTS__INIT;
	Wire__BufferCounts buffers = WIRE__BUFFER_COUNTS__INIT;
	Wire__JobCounts jobs = count_jobs(server);
	Wire__Status status = WIRE__STATUS__INIT;

	status.state = (char *)state_of(server);
	explain_serving(server, &status);
	status.version = FFTD_VERSION;
	status.pid = getpid();
	status.uptime_s = (now_ns() - server->started_ns) / SECOND;
	status.clients = server->session_count - 1;
	status.recoveries = server->recoveries;
	status.workers = workers;
	status.plans = &plans;
	status.jobs = &jobs;
	status.buffers = &buffers;
	status.plan_handles = server->quotas.total[RESOURCE_PLANS];
	status.drills_fired = server->drills_fired;
	buffers.count = server->quotas.total[RESOURCE_BUFFERS];
	buffers.bytes = server->quotas.total[RESOURCE_BYTES];
	add_cache_counts(&plans, &server->past_plans, false);
	list_for_each (worker, &server->workers, struct worker, node) {
		status.drills_fired += worker->board->gauges.drills_fired;
		if (worker->served)
			add_cache_counts(&plans, &worker->board->gauges.plans,
			                 worker_is_ready(worker));
		if (status.n_workers < MAX_LISTED_WORKERS) {
			workers[status.n_workers] =
				describe_worker(&reports[status.n_workers], worker);
			status.n_workers++;
		}
	}
	send_reply(session, id,
	           (Wire__Reply){ .body_case = WIRE__REPLY__BODY_STATUS, .status = &status });
	return FFTD_OK;
}

enum fftd_status report_plans(struct session *session, uint64_t id, struct error *error)
{
	const struct plans *plans = &session->server->plans;
	Wire__PlanList list = WIRE__PLAN_LIST__INIT;
	Wire__PlanStatus *pointers[MAX_LISTED_PLANS];
	struct row {
		Wire__PlanStatus status;
		char name[256];
	} *rows = calloc(min64(plans->count, MAX_LISTED_PLANS) + 1, sizeof(*rows));

	if (!rows)
		return fail_no_memory(error);
	list_for_each (plan, &plans->recency, struct plan, node) {
		struct row *row = &rows[list.n_plans];

		if (list.n_plans == MAX_LISTED_PLANS)
			break;
		wire__plan_status__init(&row->status);
		description_name(&plan->description, row->name, sizeof(row->name));
		row->status.name = row->name;
		row->status.handles = plan->handles;
		row->status.jobs = plan->jobs;
		row->status.cuda_ns = plan->placement.cost[DEVICE_GPU].alone_ns;
		row->status.cpu_ns = plan->placement.cost[DEVICE_CPU].alone_ns;
		pointers[list.n_plans++] = &row->status;
	}
	list.plans = pointers;
	list.omitted = plans->count - list.n_plans;
	send_reply(session, id,
	           (Wire__Reply){ .body_case = WIRE__REPLY__BODY_PLANS, .plans = &list });
	free(rows);
	return FFTD_OK;
}

enum fftd_status report_events(struct session *session, uint64_t id)
{
	struct events *events = &session->server->events;
	Wire__EventList list = WIRE__EVENT_LIST__INIT;
	Wire__Event rows[MAX_EVENTS], *pointers[MAX_EVENTS];

	for (uint64_t serial = max64(events->count - MAX_EVENTS, 0) + 1; serial <= events->count;
	     serial++) {
		struct event *event = events_find(events, serial);
		Wire__Event *row = &rows[list.n_events];

		wire__event__init(row);
		row->time_ms = event->time_ms;
		row->backend = (char *)backend_name(event->backend);
		row->pid = event->pid;
		row->cause = event->cause;
		row->jobs_replayed = event->jobs_replayed;
		row->recovery_us = event->recovery_ns / MICROSECOND;
		pointers[list.n_events++] = row;
	}
	list.events = pointers;
	send_reply(session, id,
	           (Wire__Reply){ .body_case = WIRE__REPLY__BODY_EVENTS, .events = &list });
	return FFTD_OK;
}
