#include "daemon/clients/poller.h"

#include <limits.h>

#include "proto/base/machine.h"

#define SLICE_NS (50 * MICROSECOND) /* between looks at the sockets */
#define WATCH_NS (2 * MILLISECOND)  /* after a client's last job */
#define EARLY_NS (300 * MICROSECOND)
#define MAX_LENT_WORK TRANSFORM_WORK(15)

void poller_init(struct poller *poller, struct scheduler *scheduler,
                 bool (*read)(struct polled *client))
{
	struct supervisor *supervisor = scheduler->devices->supervisor;

	*poller = (struct poller){
		.config = supervisor->config,
		.supervisor = supervisor,
		.scheduler = scheduler,
		.read = read,
		.cores = core_count(),
	};
	uv_idle_init(supervisor->loop, &poller->idle);
	uv_timer_init(supervisor->loop, &poller->alarm);
	list_init(&poller->clients);
}

static uint32_t poll_us_beside(const struct poller *poller, int further_threads)
{
	if (poller->client_count + further_threads + MIN_POLLING_CORES - 1 > poller->cores)
		return 0;
	return RESULT_POLL_FACTOR * poller->config->poll_ns / MICROSECOND;
}

uint32_t poller_client_poll_us(const struct poller *poller)
{
	return poll_us_beside(poller, 0);
}

static bool suits_lent_core(const struct job *job)
{
	for (int i = 0; i < job->port_count; i++)
		if (array_packed_bytes(&job->plan->signature->ports[i].array) > EXPRESS_BYTES)
			return false;
	return job->work <= MAX_LENT_WORK;
}

/* The worker's own core serves one caller, so only those beside it need lend theirs. */
void poller_note_lending(const struct poller *poller, const struct polled *client, struct job *job)
{
	const struct config *config = poller->config;
	uint32_t core = client->rings->waiting_core - 1;

	job->could_lend = job->work >= TINY_WORK && core <= INT_MAX &&
	                  !client->submitter->job_count && poller->client_count <= poller->cores &&
	                  config->poll_ns && config->cpu.streams >= MIN_SHARING_THREADS &&
	                  suits_lent_core(job);
	if (job->could_lend && poller->core_takers > client->takes_core)
		job->lent_core = core;
}

static const struct job *oldest_job(const struct polled *client)
{
	return list_first(&client->submitter->jobs, struct job, submitter_node);
}

static void set_takes_core(struct poller *poller, struct polled *client, bool takes_core)
{
	poller->core_takers += takes_core - client->takes_core;
	client->takes_core = takes_core;
}

/*
 * The worker's own core serves one job on the CPU, and each further one needs another. Clients can
 * yield theirs, which is quicker than sleeping.
 */
static void advise(struct poller *poller, struct polled *client)
{
	const struct job *job = oldest_job(client);
	bool takes_core =
		job && job->worker && job->worker->kind == DEVICE_CPU && job->work >= TINY_WORK;

	set_takes_core(poller, client, takes_core);

	uint32_t poll_us = poll_us_beside(poller, takes_core ? poller->core_takers - 1 : 0);
	uint32_t yield_us = poller_client_poll_us(poller);

	if (takes_core && job->lent_core != NO_CORE) {
		poll_us = 0;
		yield_us = LENDING_NS / MICROSECOND;
	}
	if (client->rings->poll_us != poll_us)
		client->rings->poll_us = poll_us;
	if (client->rings->yield_us != yield_us)
		client->rings->yield_us = yield_us;
}

static bool poll_rings(struct poller *poller, int64_t now_ns)
{
	bool worked = false;

	list_for_each (client, &poller->clients, struct polled, node) {
		if (!poller->read(client))
			continue;
		scheduler_dispatch(poller->scheduler);
		client->active_ns = now_ns;
		advise(poller, client);
		worked = true;
	}
	worked |= supervisor_read_results(poller->supervisor);
	if (worked)
		scheduler_dispatch(poller->scheduler);
	return worked;
}

static void forget_quiet_clients(struct poller *poller, int64_t now_ns)
{
	list_for_each (client, &poller->clients, struct polled, node) {
		if (client->submitter->job_count)
			client->active_ns = now_ns;
		else if (now_ns > client->active_ns + WATCH_NS && ring_sleep(&client->jobs))
			poller_forget(poller, client);
	}
}

static bool ask_for_bells(struct poller *poller)
{
	bool quiet = true;

	list_for_each (client, &poller->clients, struct polled, node)
		quiet &= ring_sleep(&client->jobs);
	supervisor_for_each (worker, poller->supervisor)
		quiet &= ring_sleep(&worker->results);
	return quiet;
}

/* When the client's oldest job should be done, if it is on the GPU, whose times are steady. */
static int64_t expected_ns(const struct polled *client)
{
	const struct job *job = oldest_job(client);

	if (!job || !job->worker || job->worker->kind != DEVICE_GPU)
		return 0;
	return job->started_ns + job->costs->on[DEVICE_GPU].alone_ns;
}

static void on_alarm(uv_timer_t *alarm)
{
	struct poller *poller = container_of(alarm, struct poller, alarm);
	int64_t now = now_ns(), soon_ns = now + poller_client_poll_us(poller) * MICROSECOND;

	list_for_each (client, &poller->clients, struct polled, node)
		if (expected_ns(client) > now && expected_ns(client) < soon_ns)
			link_send(client->link, NULL, -1);
	poller_wake(poller);
}

/* Waking fftd and then a client takes a tenth of a millisecond, so both get up a little early. */
static void set_alarm(struct poller *poller, int64_t now)
{
	int64_t first_ns = NEVER;

	list_for_each (client, &poller->clients, struct polled, node)
		if (expected_ns(client) > now)
			first_ns = min64(first_ns, expected_ns(client));
	if (first_ns == NEVER || !poller_client_poll_us(poller))
		return;
	uv_update_time(poller->alarm.loop);
	uv_timer_start(&poller->alarm, on_alarm, max64(first_ns - now - EARLY_NS, 0) / MILLISECOND,
	               0);
}

static void on_idle(uv_idle_t *idle)
{
	struct poller *poller = container_of(idle, struct poller, idle);
	int64_t start_ns = now_ns(), now = start_ns;
	bool patient;

	do {
		if (poll_rings(poller, now))
			poller->worked_ns = now;
		else if (poller->config->poll_ns)
			spin_pause(now - poller->worked_ns);
		now = now_ns();
		patient = now - poller->worked_ns <
		          poller->config->poll_ns *
		                  (poller->scheduler->jobs.unfinished ? RESULT_POLL_FACTOR : 1);
	} while (patient && now - start_ns < SLICE_NS);
	forget_quiet_clients(poller, now);
	if (patient || !ask_for_bells(poller))
		return;
	uv_idle_stop(idle);
	set_alarm(poller, now);
}

void poller_wake(struct poller *poller)
{
	if (uv_is_active((uv_handle_t *)&poller->idle))
		return;
	poller->worked_ns = now_ns();
	supervisor_for_each (worker, poller->supervisor)
		ring_wake(&worker->results);
	uv_idle_start(&poller->idle, on_idle);
}

void poller_watch(struct poller *poller, struct polled *client)
{
	poller->client_count += list_empty(&client->node);
	list_append(&poller->clients, &client->node);
	client->active_ns = now_ns();
	poller_wake(poller);
}

void poller_forget(struct poller *poller, struct polled *client)
{
	set_takes_core(poller, client, false);
	poller->client_count -= !list_empty(&client->node);
	list_remove(&client->node);
}
