#include "daemon/clients/session.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/host/closer.h"
#include "daemon/host/log.h"
#include "daemon/host/reply.h"
#include "proto/wire/memfd.h"

enum {
	JOBS_PER_TURN = 8
};

static bool on_polled(struct polled *polled)
{
	return session_read_ring(container_of(polled, struct session, polled), true);
}

void sessions_init(struct sessions *sessions, struct scheduler *scheduler, struct plans *plans,
                   struct buffers *buffers, const struct session_handler *handler)
{
	const struct supervisor *supervisor = scheduler->devices->supervisor;

	*sessions = (struct sessions){
		.config = supervisor->config,
		.handler = handler,
		.scheduler = scheduler,
		.plans = plans,
		.buffers = buffers,
	};
	users_init(&sessions->users, supervisor->loop, sessions->config, &scheduler->admission);
	poller_init(&sessions->poller, scheduler, on_polled);
	checker_init(&sessions->checker, supervisor->loop);
	explainer_init(&sessions->explainer, scheduler->devices);
	descriptors_init(&sessions->descriptors, supervisor->loop);
	list_init(&sessions->list);
	list_init(&sessions->reserved);
}

void sessions_renew_limits(struct sessions *sessions)
{
	list_for_each (session, &sessions->list, struct session, node)
		if (session->user_node.next == &session->user->sessions)
			user_set_limits(session->user, session->peer);
}

/* A user who is alone is never held up. */
static void spend_turn(struct session *session, int64_t since_ns)
{
	if (session->all->users.by_uid.count > 1 && !session->all->scheduler->devices->stopping)
		throttle_spend(&session->user->throttle, &session->throttled, since_ns);
}

static struct session *session_of(struct link *link)
{
	return container_of(link, struct session, link);
}

static void on_received(struct link *link, const ProtobufCMessage *message, int *fd)
{
	struct session *session = session_of(link);
	int64_t start_ns = now_ns();

	if (message)
		session->all->handler->requested(session, (const Wire__Request *)message, fd);
	else if (session->polled.rings)
		poller_watch(&session->all->poller, &session->polled);
	spend_turn(session, start_ns);
}

static void on_ended(struct link *link, int cause)
{
	struct error why;

	if (cause == -EMSGSIZE)
		error_set(&why, FFTD_E_PROTOCOL, "a frame is longer than the limit of %zu bytes",
		          link->channel.max_frame_bytes);
	else if (cause == -EBADMSG)
		error_set(&why, FFTD_E_PROTOCOL, "a frame does not hold a valid request");
	else if (cause == -EBADF)
		error_set(&why, FFTD_E_PROTOCOL,
		          "a frame's descriptors are not those that its header counts");
	else if (link->channel.in_start < link->channel.in_end)
		error_set(&why, FFTD_E_PROTOCOL, "the last frame was cut off");
	else
		error_set(&why, FFTD_E_UNAVAILABLE, "the connection ended: %s", strerror(-cause));
	session_end(session_of(link), &why, true);
}

static void on_closed(struct link *link)
{
	struct session *session = session_of(link);

	if (session->polled.rings)
		munmap(session->polled.rings, sizeof(*session->polled.rings));
	list_remove(&session->node);
	list_remove(&session->user_node);
	list_remove(&session->throttled.node);
	charge_release(&session->charge);
	user_release(session->user);
	free(session->peer);
	free(session);
}

static void handle_unref(struct handle *handle)
{
	if (--handle->references)
		return;
	charge_release(&handle->program);
	free(handle);
}

static void on_job_ended(const struct job *job, const struct error *error)
{
	struct session *session = container_of(job->submitter, struct session, submitter);

	handle_unref(job->handle);
	/* What fftd drops of its own accord goes unanswered, for the client to submit again. */
	if (error && error->status == FFTD_E_CANCELLED && session_is_ending(session) &&
	    job->cancelled_by == NO_ID)
		return;
	if (error || !job->by_ring)
		session_answer(session, job->id, error);
	else if (ring_push(&session->polled.done, &(struct ring_done){ job->id },
	                   sizeof(struct ring_done)))
		link_send(&session->link, NULL, -1);
}

static void close_if_drained(struct submitter *submitter)
{
	struct session *session = container_of(submitter, struct session, submitter);

	if (!submitter->ending || submitter->job_count || session->link.channel.fd < 0)
		return;
	reply_status(&session->link, 0, &session->farewell);
	link_close(&session->link);
}

static struct session *session_new(struct sessions *sessions, int fd)
{
	static const struct link_handler handler = { &wire__request__descriptor, on_received,
		                                     on_ended, on_closed };
	struct session *session = calloc(1, sizeof(*session));

	if (!session)
		return NULL;
	if ((session->peer = identity_of_peer(fd)) &&
	    (session->user = user_get(&sessions->users, session->peer->uid)) &&
	    link_open(&session->link, sessions->scheduler->devices->supervisor->loop, fd,
	              &handler) == 0)
		return session;
	if (session->user)
		user_release(session->user);
	free(session->peer);
	free(session);
	return NULL;
}

/* The newest push out the oldest, so that an administrator's own leak cannot fill the reserve. */
static enum fftd_status take_reserved_place(struct session *session, struct error *error)
{
	struct sessions *all = session->all;
	const char *shortage = all->descriptors.shortage;
	int count = 0;

	descriptors_have_run_out(&all->descriptors);
	if (!session_is_admin(session))
		return quota_refuse(&session->user->quota, LIMIT_DESCRIPTORS, error, FFTD_E_LIMIT,
		                    "%s", shortage);
	list_append(&all->reserved, &session->reserved_node);
	list_for_each (other, &all->reserved, struct session, reserved_node)
		count++;
	if (count > RESERVED_CONNECTIONS) {
		error_set(error, FFTD_E_UNAVAILABLE, "%s", shortage);
		session_end(list_first(&all->reserved, struct session, reserved_node), error,
		            false);
	}
	return FFTD_OK;
}

void session_open(struct sessions *sessions, int fd)
{
	static const struct submitter_handler handler = { on_job_ended, close_if_drained };
	struct session *session = session_new(sessions, fd);
	struct error refusal;

	if (!session) {
		closer_take(fd);
		return;
	}
	session->all = sessions;
	session->serial = ++sessions->last_serial;
	session->connected_ns = now_ns();
	list_init(&session->node);
	list_init(&session->user_node);
	list_init(&session->reserved_node);
	session->throttled.link = &session->link;
	list_init(&session->throttled.node);
	submitter_init(&session->submitter, &session->user->account, session->peer->pid, &handler);
	session->polled =
		(struct polled){ .link = &session->link, .submitter = &session->submitter };
	list_init(&session->polled.node);
	list_append(&sessions->list, &session->node);
	list_append(&session->user->sessions, &session->user_node);
	sessions->count++;
	user_set_limits(session->user, session->peer);
	log_debug("process %d of user %u connected", session->peer->pid, session->peer->uid);
	if (charge_make(&session->charge, &session->user->quota, CONNECTIONS, 1, &refusal) ||
	    (fd > sessions->descriptors.max_fd && take_reserved_place(session, &refusal)))
		session_end(session, &refusal, true);
}

bool session_is_admin(const struct session *session)
{
	return config_is_admin(session->all->config, session->peer);
}

void session_answer(struct session *session, uint64_t id, const struct error *error)
{
	if (error && (error->status == FFTD_E_LIMIT || error->status == FFTD_E_NO_MEMORY)) {
		session->refusals++;
		log_info("refused %s: %s", session_name(session), error->text);
	}
	reply_status(&session->link, id, error);
}

const char *session_name(const struct session *session)
{
	static char name[sizeof(session->program) + 64];

	snprintf(name, sizeof(name), "process %d (%s) of user %u", session->peer->pid,
	         *session->program ? session->program : "unnamed", session->peer->uid);
	return name;
}

void handle_close(struct handle *handle)
{
	if (handle->plan) {
		handle->plan->handles--;
		plan_unref(handle->plan);
	}
	charge_release(&handle->counted);
	handle_unref(handle);
}

void session_end(struct session *session, const struct error *why, bool abort)
{
	if (!session_is_ending(session)) {
		log_line(why->status == FFTD_E_UNAVAILABLE ? LOG_DEBUG : LOG_INFO, "%s %s: %s",
		         why->status == FFTD_E_LIMIT ? "refused" : "dropping",
		         session_name(session), why->text);
		list_remove(&session->reserved_node);
		session->submitter.ending = true;
		session->all->count--;
		session->farewell = *why;
	}
	link_stop_reading(&session->link);
	poller_forget(&session->all->poller, &session->polled);
	checker_forget(&session->all->checker, &session->link);
	explainer_forget(&session->all->explainer, &session->link);
	session->all->handler->ending(session);
	session->user->buffer_handles -= session->buffers.count;
	for (struct buffer *buffer; (buffer = table_drain(&session->buffers));)
		buffer_unref(buffer);
	for (struct handle *handle; (handle = table_drain(&session->plans));)
		handle_close(handle);
	list_for_each (job, &session->submitter.jobs, struct job, submitter_node)
		if (abort || !job->worker)
			scheduler_cancel(session->all->scheduler, job);
	close_if_drained(&session->submitter);
}

static struct job *accept_job(struct session *session, const struct ring_job *request,
                              const Wire__Job *message, int64_t now_ns, struct error *error)
{
	struct handle *handle = table_get(&session->plans, request->plan);

	if (session->submitter.job_count >= RING_SLOTS) {
		(void)quota_refuse(&session->user->quota, LIMIT_PROTOCOL, error, FFTD_E_LIMIT,
		                   "a connection may have only %d jobs unanswered", RING_SLOTS);
		return NULL;
	}
	if (!handle) {
		error_set(error, FFTD_E_HANDLE, "this connection has no plan %" PRIu64,
		          request->plan);
		return NULL;
	}
	handle->jobs++;

	struct job *job = job_new(request, message, handle->plan, &session->buffers,
	                          &session->user->quota, now_ns, error);

	if (job) {
		job->by_ring = !message;
		job->handle = handle;
		handle->references++;
	}
	return job;
}

void session_submit(struct session *session, const struct ring_job *request,
                    const Wire__Job *message)
{
	struct scheduler *scheduler = session->all->scheduler;
	struct error error;
	int64_t arrived_ns = now_ns();
	struct job *job = accept_job(session, request, message, arrived_ns, &error);

	if (job) {
		job->lent_core = NO_CORE;
		if (!message)
			poller_note_lending(&session->all->poller, &session->polled, job);
		scheduler_submit(scheduler, &session->submitter, job);
	} else {
		scheduler->jobs.failed++;
		session_answer(session, request->id, &error);
		if (!message)
			spend_turn(session, arrived_ns);
	}
}

enum fftd_status session_open_ring(struct session *session, uint64_t id, struct error *error)
{
	if (!(session->features & WIRE__FEATURE__FEATURE_RING))
		return fail(error, FFTD_E_UNSUPPORTED, "the ring is not among the agreed features");
	if (session->polled.rings)
		return fail(error, FFTD_E_INVALID, "this connection already has a ring");

	int fd = memfd_new("fftd-ring", sizeof(*session->polled.rings));
	struct client_rings *rings = fd < 0 ? NULL : memfd_map(fd, sizeof(*rings));

	if (rings) {
		rings->poll_us = poller_client_poll_us(&session->all->poller);
		if (reply_descriptor(&session->link, id, fd))
			session->polled.rings = rings;
		else
			munmap(rings, sizeof(*rings));
	}
	if (fd >= 0)
		close(fd);
	if (!session->polled.rings)
		return quota_refuse(&session->user->quota, LIMIT_DESCRIPTORS, error,
		                    FFTD_E_NO_MEMORY,
		                    "fftd has no memory or descriptor left for a ring");
	session->polled.jobs.memory = &rings->jobs;
	session->polled.done.memory = &rings->done;
	return FFTD_OK;
}

bool session_read_ring(struct session *session, bool in_turn)
{
	int most = in_turn ? JOBS_PER_TURN : RING_SLOTS;
	struct ring_job request;
	int count = 0;

	for (; count < most && !session_is_ending(session) && !(in_turn && session->link.paused) &&
	       ring_pop(&session->polled.jobs, &request, sizeof(request));
	     count++) {
		struct error why;

		/* The ring has no back-pressure: a client that lets replies pile up has broken its
		 * rules. */
		if (request.id == 0)
			error_set(&why, FFTD_E_PROTOCOL, "a job in the ring has the id 0");
		else if (session->link.channel.out_bytes > MAX_REPLY_BYTES)
			error_set(&why, FFTD_E_PROTOCOL,
			          "the client submits jobs but reads no replies");
		else {
			session_submit(session, &request, NULL);
			continue;
		}
		session_end(session, &why, true);
	}
	return count > 0;
}
