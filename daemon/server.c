#include "daemon/server.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "daemon/admin/orders.h"
#include "daemon/admin/report.h"
#include "daemon/clients/request.h"
#include "daemon/host/log.h"
#include "daemon/host/process.h"
#include "daemon/schedule/prebuild.h"
#include "proto/base/thread.h"

enum {
	TICK_MS = 50, /* the resolution of every deadline and delay */
	IDLE_TICK_MS = 250,
	ACCEPTS_PER_TURN = 64,
};

_Static_assert(WINDING_NS > IDLE_TICK_MS * MILLISECOND, "the awake clock would run down");

/* ---- What the parts report ---- */

static void on_freeing_buffer(const struct buffer *buffer)
{
	struct server *server = container_of(buffer->all, struct server, buffers);

	supervisor_for_each (worker, &server->supervisor)
		worker_forget_buffer(worker, buffer);
}

static void on_freeing_plan(const struct plan *plan)
{
	struct server *server = container_of(plan->all, struct server, plans);

	supervisor_for_each (worker, &server->supervisor)
		worker_forget_plan(worker, plan);
}

static struct server *server_of(const struct worker *worker)
{
	return container_of(worker->supervisor, struct server, supervisor);
}

static void on_worker_stirred(struct worker *worker)
{
	poller_wake(&server_of(worker)->sessions.poller);
}

static void on_gpus_counted(struct worker *worker, int count)
{
	devices_note_gpus(&server_of(worker)->devices, count);
}

static void on_explained(struct worker *worker, const char *text)
{
	explainer_hear(&server_of(worker)->sessions.explainer, worker, text);
}

static void on_effort_made(struct worker *worker, uid_t uid, int64_t ns)
{
	users_charge_effort(&server_of(worker)->sessions.users, uid, worker->device, ns);
}

static void on_worker_lost(struct worker *worker)
{
	on_explained(worker, NULL);
	device_worker_lost(worker);
}

static void on_worker_gone(struct worker *worker, int jobs_replayed)
{
	on_explained(worker, NULL);
	device_worker_gone(worker, jobs_replayed);
	scheduler_recount_pins(&server_of(worker)->scheduler);
}

static void on_job_answered(struct worker *worker, struct job *job, const struct result *result)
{
	scheduler_take_result(&server_of(worker)->scheduler, job, worker, result);
}

static bool on_job_orphaned(struct worker *worker, struct job *job, bool output_is_safe)
{
	return scheduler_take_orphan(&server_of(worker)->scheduler, job, worker, output_is_safe);
}

static const struct supervisor_handler supervisor_handler = {
	.stirred = on_worker_stirred,
	.counted_gpus = on_gpus_counted,
	.explained = on_explained,
	.made_effort = on_effort_made,
	.ready = device_worker_ready,
	.lost = on_worker_lost,
	.gone = on_worker_gone,
	.answered = on_job_answered,
	.orphaned = on_job_orphaned,
};

static enum fftd_status on_asked(struct session *session, const Wire__Request *request,
                                 struct error *error)
{
	struct server *server = container_of(session->all, struct server, sessions);

	return admin_handle(&server->admin, session, request, error);
}

static void on_session_ending(struct session *session)
{
	orders_forget(&container_of(session->all, struct server, sessions)->admin, session);
}

static const struct session_handler session_handler = {
	.requested = request_handle,
	.asked = on_asked,
	.ending = on_session_ending,
};

/* ---- What the loop reports ---- */

/* Without a descriptor or memory for it, a connection waits in the backlog until the next tick. */
static void on_connection(uv_poll_t *poll, int status, int events)
{
	struct server *server = container_of(poll, struct server, accepting);

	(void)status;
	(void)events;
	for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
		bool room = descriptors_allow_accepting(&server->sessions.descriptors);
		int fd = room ? accept4(server->listener.fd, NULL, NULL,
		                        SOCK_CLOEXEC | SOCK_NONBLOCK)
		              : -1;

		if (fd < 0) {
			if (!room || (errno != EAGAIN && errno != ECONNABORTED))
				uv_poll_stop(poll);
			return;
		}
		session_open(&server->sessions, fd);
	}
}

static void on_child(uv_signal_t *signal, int number)
{
	(void)number;
	supervisor_reap(&container_of(signal, struct server, child)->supervisor);
}

/* The first signal lets running jobs finish, and a second does not. */
static void on_stop(uv_signal_t *signal, int number)
{
	static const struct error why = { FFTD_E_UNAVAILABLE, "fftd is stopping" };
	struct server *server = signal->data;

	if (server->devices.stopping) {
		supervisor_for_each (worker, &server->supervisor)
			supervisor_kill(worker, why.text);
		return;
	}
	log_info("stopping on signal %d (%s)", number, strsignal(number));
	notify_stopping();
	server->devices.stopping = server->hotlist.stopping = server->supervisor.unsettled = true;
	uv_close((uv_handle_t *)&server->accepting, NULL);
	listener_close(&server->listener);
	list_for_each (session, &server->sessions.list, struct session, node)
		session_end(session, &why, false);
}

static void on_reload(uv_signal_t *signal, int number)
{
	struct server *server = signal->data;

	(void)number;
	if (!server->devices.stopping)
		reloader_ask(&server->reloader);
}

static void close_handle(uv_handle_t *handle, void *unused)
{
	(void)unused;
	if (!uv_is_closing(handle))
		uv_close(handle, NULL);
}

static void finish_stopping(struct server *server)
{
	if (devices_any(&server->devices, device_has_leavers))
		return;
	log_tend(NEVER);
	supervisor_close(&server->supervisor);
	uv_walk(server->loop, close_handle, NULL);
}

static void tell_systemd(struct server *server, int64_t now_ns)
{
	struct health health = report_health(&server->admin);
	bool ready = server->supervisor.has_served && !server->devices.stopping &&
	             !reloader_is_behind(&server->reloader);
	char status[STATUS_BYTES];

	snprintf(status, sizeof(status), "%s, serving %s: %s. Clients: %d, jobs done: %" PRId64,
	         health.state, health.serving, health.reason, server->sessions.count,
	         server->scheduler.jobs.completed);
	notify_tend(&server->notifier, ready, status, now_ns);
}

static void on_settle(uv_prepare_t *prepare)
{
	struct server *server = container_of(prepare, struct server, settling);

	scheduler_dispatch(&server->scheduler);
	while (server->supervisor.unsettled) {
		int64_t now = now_ns();

		server->supervisor.unsettled = false;
		devices_tend(&server->devices, now);
		scheduler_tend(&server->scheduler, now);
		scheduler_dispatch(&server->scheduler);
		supervisor_tend(&server->supervisor, now);
		prebuild_hot_plans(&server->devices, &server->plans);
		scheduler_dispatch(&server->scheduler);
		explainer_tend(&server->sessions.explainer);
		orders_tend(&server->admin);
		reloader_tend(&server->reloader, now);
		users_tend(&server->sessions.users, now);
		hotlist_tend(&server->hotlist);
		tell_systemd(server, now);
		log_tend(now);
	}
	if (server->devices.stopping)
		finish_stopping(server);
}

static bool is_idle(const struct server *server)
{
	supervisor_for_each (worker, &server->supervisor)
		if (!worker_is_ready(worker) || !worker_is_idle(worker))
			return false;
	return !server->scheduler.jobs.unfinished;
}

static void on_tick(uv_timer_t *timer)
{
	struct server *server = container_of(timer, struct server, tick);

	uv_timer_start(timer, on_tick, is_idle(server) ? IDLE_TICK_MS : TICK_MS, 0);
	server->supervisor.unsettled = true;
	if (!server->devices.stopping && !uv_is_active((uv_handle_t *)&server->accepting))
		uv_poll_start(&server->accepting, UV_READABLE, on_connection);
}

/* ---- Starting ---- */

static void watch_signal(struct server *server, uv_signal_t *signal, int number,
                         uv_signal_cb callback)
{
	uv_signal_init(server->loop, signal);
	signal->data = server;
	uv_signal_start(signal, callback, number);
}

static void start_handles(struct server *server)
{
	uv_poll_init(server->loop, &server->accepting, server->listener.fd);
	watch_signal(server, &server->interrupt, SIGINT, on_stop);
	watch_signal(server, &server->terminate, SIGTERM, on_stop);
	watch_signal(server, &server->hangup, SIGHUP, on_reload);
	watch_signal(server, &server->child, SIGCHLD, on_child);
	uv_prepare_init(server->loop, &server->settling);
	uv_prepare_start(&server->settling, on_settle);
	uv_timer_init(server->loop, &server->tick);
	uv_timer_start(&server->tick, on_tick, 0, 0);
}

static void init_parts(struct server *server)
{
	notify_init(&server->notifier);
	buffers_init(&server->buffers, on_freeing_buffer);
	plans_init(&server->plans, &server->config, on_freeing_plan);
	supervisor_init(&server->supervisor, server->loop, &server->config,
	                server->listener.lock.fd, &supervisor_handler);
	devices_init(&server->devices, &server->supervisor);
	scheduler_init(&server->scheduler, &server->devices);
	sessions_init(&server->sessions, &server->scheduler, &server->plans, &server->buffers,
	              &session_handler);
	reloader_init(&server->reloader, &server->config, &server->source, &server->sessions,
	              &server->notifier);
	admin_init(&server->admin, &server->sessions, &server->reloader);
}

enum fftd_status server_run(struct server *server, struct error *error)
{
	char program[PATH_MAX];

	if (server->config.backend != FFTD_BACKEND_CUDA &&
	    !process_find("cpu", program, sizeof(program)))
		return fail(error, FFTD_E_UNAVAILABLE,
		            "fftd-worker-cpu is neither beside fftd nor in " LIBEXECDIR);
	if (!(server->loop = uv_default_loop()))
		return fail(error, FFTD_E_NO_MEMORY, "cannot create the event loop");
	if (listener_open(&server->listener, server->config.socket, error))
		return error->status;
	init_parts(server);
	start_handles(server);
	log_info("version " FFTD_VERSION " listens on %s, with the backend set to %s",
	         server->listener.address.sun_path, backend_name(server->config.backend));
	hotlist_load(&server->hotlist, server->loop, &server->plans);

	ask_for_short_turns();
	uv_run(server->loop, UV_RUN_DEFAULT);

	plans_destroy(&server->plans);
	buffers_destroy(&server->buffers);
	users_destroy(&server->sessions.users);
	uv_loop_close(server->loop);
	return FFTD_OK;
}
