#include "daemon/server.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/process.h"
#include "daemon/session.h"

enum {
	TICK_MS = 50, /* the resolution of every deadline and delay */
	IDLE_TICK_MS = 250,
	ACCEPTS_PER_TURN = 64,
	RESERVED_FDS = 48,
};

static bool has_descriptor_to_spare(const struct server *server)
{
	int next = fcntl(server->listener.fd, F_DUPFD_CLOEXEC, 0);

	if (next >= 0)
		close(next);
	return next >= 0 && next <= server->max_client_fd;
}

/* Without a descriptor or memory for it, a connection waits in the backlog until the next tick. */
static void on_connection(uv_poll_t *poll, int status, int events)
{
	struct server *server = container_of(poll, struct server, accepting);

	(void)status;
	(void)events;
	for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
		bool room = has_descriptor_to_spare(server);
		int fd = room ? accept4(server->listener.fd, NULL, NULL,
		                        SOCK_CLOEXEC | SOCK_NONBLOCK)
		              : -1;

		if (fd < 0) {
			if (!room || (errno != EAGAIN && errno != ECONNABORTED))
				uv_poll_stop(poll);
			return;
		}
		session_open(server, fd);
	}
}

static void on_child(uv_signal_t *signal, int number)
{
	struct server *server = container_of(signal, struct server, child);
	int status;

	(void)number;
	list_for_each (worker, &server->workers, struct worker, node)
		if (waitpid(worker->pid, &status, WNOHANG) > 0)
			worker_reaped(worker, status);
}

/* The first signal lets running jobs finish, and a second does not. */
static void on_stop(uv_signal_t *signal, int number)
{
	static const struct error why = { FFTD_E_UNAVAILABLE, "fftd is stopping" };
	struct server *server = signal->data;

	if (server->stopping) {
		list_for_each (worker, &server->workers, struct worker, node)
			worker_lose(worker, why.text);
		return;
	}
	log_info("stopping on signal %d (%s)", number, strsignal(number));
	notify_stopping();
	server->stopping = server->unsettled = true;
	uv_close((uv_handle_t *)&server->accepting, NULL);
	listener_close(&server->listener);
	list_for_each (session, &server->sessions, struct session, node)
		session_end(session, &why, false);
}

static void on_reload(uv_signal_t *signal, int number)
{
	static struct config fresh;
	struct server *server = signal->data;
	struct error error;

	(void)number;
	if (server->stopping)
		return;
	notify_reloading(&server->notifier);
	server->unsettled = true;
	if (config_load(&fresh, &server->source, &error)) {
		log_error("keeping the old configuration: %s", error.text);
		return;
	}

	bool concerns_workers = config_adopt(&server->config, &fresh);

	log_set_level(server->config.log_level);
	log_info("reloaded the configuration%s", concerns_workers ? "; replacing the workers" : "");
	if (concerns_workers)
		fleet_for_each (crew, &server->fleet)
			crew_renew(crew);
}

static void close_handle(uv_handle_t *handle, void *unused)
{
	(void)unused;
	if (!uv_is_closing(handle))
		uv_close(handle, NULL);
}

static void finish_stopping(struct server *server)
{
	if (fleet_has(&server->fleet, crew_has_leavers))
		return;
	log_tend(NEVER);
	list_for_each (worker, &server->workers, struct worker, node) {
		list_remove(&worker->node); /* abandoned */
		link_close(&worker->link);
	}
	uv_walk(server->loop, close_handle, NULL);
}

static void on_settle(uv_prepare_t *prepare)
{
	struct server *server = container_of(prepare, struct server, settling);

	scheduler_dispatch(server);
	while (server->unsettled) {
		int64_t now = now_ns();

		server->unsettled = false;
		fleet_for_each (crew, &server->fleet)
			crew_tend(crew, now);
		scheduler_tend(server, now);
		scheduler_dispatch(server);
		list_for_each (worker, &server->workers, struct worker, node)
			worker_tend(worker, now);
		scheduler_dispatch(server);
		admin_tend(server);
		hotlist_tend(server);
		notify_tend(server, now);
		log_tend(now);
	}
	if (server->stopping)
		finish_stopping(server);
}

static bool is_idle(const struct server *server)
{
	list_for_each (worker, &server->workers, struct worker, node)
		if (!worker_is_ready(worker) || !worker_is_idle(worker))
			return false;
	return !server->used[JOBS];
}

static void on_tick(uv_timer_t *timer)
{
	struct server *server = container_of(timer, struct server, tick);

	uv_timer_start(timer, on_tick, is_idle(server) ? IDLE_TICK_MS : TICK_MS, 0);
	server->unsettled = true;
	if (!server->stopping && !uv_is_active((uv_handle_t *)&server->accepting))
		uv_poll_start(&server->accepting, UV_READABLE, on_connection);
}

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
	poller_init(server);
	turns_init(server);
}

static void init_state(struct server *server)
{
	server->started_ns = now_ns();
	server->last_id = PROBE_ID;
	server->max_client_fd = getdtablesize() - RESERVED_FDS;
	list_init(&server->sessions);
	for (int device = 0; device < DEVICES; device++)
		list_init(&server->at_work[device]);
	list_init(&server->jobs_with_deadlines);
	list_init(&server->errands);
	list_init(&server->workers);
	plans_init(&server->plans);
	fleet_init(server);
	notify_init(&server->notifier);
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
	init_state(server);
	start_handles(server);
	log_info("version " FFTD_VERSION " listens on %s, with the backend set to %s",
	         server->listener.address.sun_path, backend_name(server->config.backend));
	hotlist_load(server);

	uv_run(server->loop, UV_RUN_DEFAULT);

	plans_destroy(&server->plans);
	table_drain(&server->buffers);
	table_drain(&server->users);
	uv_loop_close(server->loop);
	return FFTD_OK;
}
