#include "daemon/crew.h"

#include <stdio.h>
#include <string.h>

#include "daemon/log.h"
#include "daemon/process.h"
#include "daemon/server.h"

#define FIRST_BACKOFF_NS (50 * MILLISECOND)
#define MAX_BACKOFF_NS (30 * SECOND)
#define STABLE_AFTER_NS (10 * SECOND)
/* Creating a context holds up the driver, so replayed jobs go first. */
#define STANDBY_DELAY_NS (250 * MILLISECOND)

enum {
	FREE_RESTARTS = 2,    /* failures in a row before there is any delay */
	MAX_SILENT_STARTS = 5 /* a worker that says why it cannot start is believed at once */
};

static const char *name_of(const struct crew *crew)
{
	return backend_name(crew->backend);
}

static void back_off(struct backoff *backoff)
{
	int64_t doublings = min64(++backoff->failures - FREE_RESTARTS - 1, 20);

	if (doublings >= 0)
		backoff->until_ns = now_ns() + min64(FIRST_BACKOFF_NS << doublings, MAX_BACKOFF_NS);
}

void crew_init(struct crew *crew, struct server *server, enum device device)
{
	uint32_t backend = device == DEVICE_GPU ? FFTD_BACKEND_CUDA : FFTD_BACKEND_CPU;

	*crew = (struct crew){
		.server = server,
		.device = device,
		.backend = backend,
		.enabled = server->config.backend == FFTD_BACKEND_AUTO ||
		           server->config.backend == backend,
		.wanted_ns = now_ns(),
	};
	list_init(&crew->queue);
}

static void set_down(struct crew *crew, const char *prefix, const char *cause)
{
	struct fleet *fleet = &crew->server->fleet;
	bool is_gpu = crew->device == DEVICE_GPU,
	     one_of_many = is_gpu && fleet_gpu_count(fleet) > 1;
	char why[sizeof(crew->down)];

	snprintf(why, sizeof(why), "the %s worker%s%s %s%.*s", name_of(crew),
	         one_of_many ? " for GPU " : "", one_of_many ? crew->gpu : "", prefix, CAUSE_BYTES,
	         cause);
	if (strcmp(why, crew->down) != 0)
		log_line(crew->missing || crew->suspended ? LOG_LEVEL_INFO : LOG_LEVEL_WARNING,
		         "%s%s", why,
		         is_gpu && !one_of_many && fleet_falls_back(fleet) ? "; the CPU serves"
		                                                           : "");
	memcpy(crew->down, why, sizeof(why));
	crew->server->unsettled = true;
}

static struct worker *hire(struct crew *crew, struct error *error)
{
	const char *chosen = crew->server->config.gpu_worker;
	char program[PATH_MAX];

	if (crew->device == DEVICE_GPU && *chosen)
		return worker_start(crew, chosen, error);
	crew->missing = !process_find(name_of(crew), program, sizeof(program));
	return crew->missing ? NULL : worker_start(crew, program, error);
}

static void start_active(struct crew *crew)
{
	struct error error;

	if ((crew->active = hire(crew, &error)))
		return;
	back_off(&crew->backoff);
	if (crew->missing)
		set_down(crew, "is not installed", "");
	else
		set_down(crew, "cannot start: ", error.text);
}

static void start_standby(struct crew *crew)
{
	struct error error;

	if ((crew->standby = hire(crew, &error)))
		crew->standby->started_second = true;
	else
		back_off(&crew->standby_backoff);
}

/* They leave their posts first, so that their going is not taken for a fault. */
static void retire_all(struct crew *crew)
{
	struct worker *active = crew->active, *standby = crew->standby;

	crew->active = crew->standby = NULL;
	worker_retire(active);
	worker_retire(standby);
}

bool crew_is_starting(const struct crew *crew)
{
	return crew->enabled && !crew->released && !*crew->down && !worker_is_ready(crew->active);
}

bool crew_has_leavers(const struct crew *crew)
{
	list_for_each (worker, &crew->server->workers, struct worker, node)
		if (worker->crew == crew && worker->state > WORKER_READY &&
		    worker->state != WORKER_ABANDONED)
			return true;
	return false;
}

static void release_if_idle(struct crew *crew, int64_t now_ns)
{
	int64_t limit_ns = crew->server->config.idle_release_ns;

	if (crew->queued || (crew->active && crew->active->pending[ORDER_JOB]))
		crew->wanted_ns = now_ns;

	bool idle = limit_ns && now_ns > crew->wanted_ns + limit_ns;

	if (idle && worker_is_ready(crew->active)) {
		log_info("letting go of the idle GPU");
		crew->released = true;
	}
	crew->released &= idle;
}

void crew_tend(struct crew *crew, int64_t now_ns)
{
	struct server *server = crew->server;
	bool is_gpu = crew->device == DEVICE_GPU;

	if (is_gpu)
		release_if_idle(crew, now_ns);
	if (!crew->enabled || crew->suspended || crew->released || server->stopping) {
		retire_all(crew);
		return;
	}
	/* A card in exclusive mode admits no new context until the old one is gone. */
	if (is_gpu && crew_has_leavers(crew))
		return;
	if (!crew->active && now_ns >= crew->backoff.until_ns)
		start_active(crew);
	if (is_gpu && server->config.standby && worker_is_ready(crew->active) && !crew->standby &&
	    now_ns >= crew->standby_backoff.until_ns)
		start_standby(crew);
}

static void try_afresh(struct crew *crew)
{
	crew->backoff = crew->standby_backoff = (struct backoff){ 0 };
	if (!crew->suspended)
		*crew->down = '\0';
	crew->server->unsettled = true;
}

void crew_want(struct crew *crew, int64_t now_ns)
{
	crew->wanted_ns = now_ns;
	crew->server->unsettled |= crew->released;
}

void crew_renew(struct crew *crew)
{
	retire_all(crew);
	try_afresh(crew);
}

void crew_reset(struct crew *crew)
{
	struct server *server = crew->server;

	if (worker_is_ready(crew->active)) {
		crew->event = events_add(&server->events, crew->backend, crew->active->pid,
		                         "reset on request");
		server->recoveries++;
	}
	crew_renew(crew);
}

void crew_suspend(struct crew *crew, bool suspended)
{
	crew->suspended = suspended;
	crew->wanted_ns = now_ns();
	if (suspended && crew->enabled)
		set_down(crew, "is suspended until `fftctl resume`", "");
	try_afresh(crew);
}

static void take_post(struct crew *crew, struct worker *worker)
{
	const struct event *event = events_find(&crew->server->events, crew->event);

	log_info("%s worker %d serves, on %s", name_of(crew), worker->pid, worker->device);
	worker->served = crew->server->fleet.has_served = true;
	*crew->down = '\0';
	if (event && !event->jobs_replayed)
		events_settle(&crew->server->events, crew->event);
	crew->event = 0;
}

void crew_worker_ready(struct crew *crew, struct worker *worker)
{
	if (worker == crew->active)
		take_post(crew, worker);
	else
		log_info("%s worker %d stands by", name_of(crew), worker->pid);
}

void crew_worker_lost(struct crew *crew, struct worker *worker)
{
	struct server *server = crew->server;
	bool on_post = worker == crew->active || worker == crew->standby;
	struct backoff *backoff = worker == crew->active ? &crew->backoff : &crew->standby_backoff;

	if (worker->was_ready && (on_post || worker->pending[ORDER_JOB])) {
		worker->event = events_add(&server->events, crew->backend, worker->pid,
		                           *worker->cause ? worker->cause : "ended");
		events_find(&server->events, worker->event)->jobs_replayed =
			worker->pending[ORDER_JOB];
		server->recoveries += worker != crew->standby;
	}
	if (!on_post)
		return;
	if (worker->was_ready &&
	    (worker->completed || now_ns() > worker->state_ns + STABLE_AFTER_NS))
		crew->backoff = crew->standby_backoff = (struct backoff){ 0 };
	if (!worker->in_isolation) /* or one client's bad jobs would keep everyone waiting */
		back_off(backoff);
	worker->failed_to_start = !worker->was_ready;
	if (worker == crew->standby) {
		crew->standby = NULL;
		events_settle(&server->events, worker->event);
		return;
	}
	crew->event = worker->event ?: crew->event;
	crew->active = crew->standby;
	crew->standby = NULL;
	crew->standby_backoff.until_ns =
		max64(crew->standby_backoff.until_ns, now_ns() + STANDBY_DELAY_NS);
	if (worker_is_ready(crew->active))
		take_post(crew, crew->active);
}

static void note_failed_start(struct crew *crew, const struct worker *worker)
{
	if (worker->started_second)
		log_line(crew->standby_backoff.failures == 1 ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG,
		         "running without a standby, which cannot start: %s", worker->cause);
	else if (!crew->suspended &&
	         (worker->gave_up || crew->backoff.failures >= MAX_SILENT_STARTS))
		set_down(crew, "cannot start: ", worker->cause);
}

void crew_worker_gone(struct crew *crew, struct worker *worker, int jobs_replayed)
{
	struct server *server = crew->server;
	struct event *event = events_find(&server->events, worker->event);
	const struct gauges *gauges = &worker->board->gauges;

	server->drills_fired += gauges->drills_fired;
	if (worker->served) {
		server->past_plans.hits += gauges->plans.hits;
		server->past_plans.misses += gauges->plans.misses;
		server->past_plans.evictions += gauges->plans.evictions;
	}
	if (worker->failed_to_start)
		note_failed_start(crew, worker);
	if (!event)
		return;
	log_warning("lost %s worker %d: %s; replaying %d job%s", name_of(crew), worker->pid,
	            worker->cause, jobs_replayed, jobs_replayed == 1 ? "" : "s");
	memcpy(event->cause, worker->cause, sizeof(event->cause));
	event->jobs_replayed = jobs_replayed;
	if (!jobs_replayed && worker_is_ready(crew->active))
		events_settle(&server->events, worker->event);
}
