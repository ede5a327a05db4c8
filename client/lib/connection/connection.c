#include "client/lib/connection/connection.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/lib/base/library.h"
#include "proto/base/printable.h"
#include "proto/wire/memfd.h"
#include "proto/wire/messages.h"

#define REDIAL_NS (10 * MILLISECOND)
#define MAX_SILENCE_NS SECOND         /* before a ping */
#define AT_ONCE_NS (20 * MICROSECOND) /* from one call to the next, even in Python */
#define LONG_ABSENCE_NS MILLISECOND
#define RIVAL_ABSENCES 3               /* in a row */
#define SOCKET_INTERVAL_NS MILLISECOND /* between reads, however busy the ring is */

/* ---- Sending ---- */

static bool await(struct connection *connection, struct call *call, bool by_ring)
{
	call->id = new_id();
	call->by_ring = by_ring;
	if (!connection->calls.count)
		connection->heard_ns = now_ns();
	if (!table_add(&connection->calls, call->id, call))
		return false;
	connection->socket_calls += !by_ring;
	connection->job_calls += call->is_job;
	return true;
}

static struct call *take_call(struct connection *connection, uint64_t id)
{
	struct call *call = table_take(&connection->calls, id);

	connection->socket_calls -= call && !call->by_ring;
	connection->job_calls -= call && call->is_job;
	return call;
}

void connection_forget(struct connection *connection, const struct call *call)
{
	take_call(connection, call->id);
}

/* A socket that has failed is left for the reader to find, and what was sent counts as lost. */
static bool send_frame(struct connection *connection, const ProtobufCMessage *message, int fd)
{
	int result = channel_send(&connection->channel, message, fd);

	if (connection->channel.out_bytes)
		connection_poke(connection);
	return result != -ENOMEM && result != -EMFILE;
}

bool connection_send(struct connection *connection, Wire__Request *request, int fd,
                     struct call *call)
{
	if (call && !await(connection, call, false))
		return false;
	request->base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&wire__request__descriptor);
	request->id = call ? call->id : new_id();
	if (send_frame(connection, &request->base, fd))
		return true;
	take_call(connection, request->id);
	return false;
}

void connection_send_handle(struct connection *connection, Wire__Request__BodyCase kind,
                            uint64_t id)
{
	Wire__Handle handle = WIRE__HANDLE__INIT;

	handle.id = id;
	/* The bodies that are handles share their place in the union. */
	connection_send(connection, &(Wire__Request){ .body_case = kind, .cancel = &handle }, -1,
	                NULL);
}

static uint64_t send_empty(struct connection *connection, Wire__Request__BodyCase kind)
{
	Wire__Empty empty = WIRE__EMPTY__INIT;
	Wire__Request request = { .body_case = kind, .ping = &empty };

	connection_send(connection, &request, -1, NULL);
	return request.id;
}

/* A caller that waited at once for its last job will probably do so again. */
static void offer_core(struct connection *connection)
{
	connection->sent_ns = now_ns();

	bool lends =
		connection->waited_at_once && connection->sent_ns > connection->keeps_core_until_ns;
	uint32_t core = lends ? sched_getcpu() + 1 : 0;

	if (connection->rings->waiting_core != core)
		connection->rings->waiting_core = core;
	connection->waited_at_once = false;
}

/* The ring could overtake a buffer or a plan that is still on its way through the socket. */
bool connection_send_job(struct connection *connection, struct ring_job *job, struct call *call)
{
	bool more = job->second_buffer || job->in_imag_buffer || job->out_imag_buffer;

	if (connection->rings && connection->calls.count == (size_t)connection->job_calls) {
		call->is_job = true;
		if (!await(connection, call, true))
			return false;
		job->id = call->id;
		offer_core(connection);
		if (ring_push(&connection->ring_jobs, job,
		              more ? sizeof(*job) : offsetof(struct ring_job, second_buffer)))
			send_frame(connection, NULL, -1);
		return true;
	}

	Wire__Job message = wire_encode_job(job);

	return connection_send_job_message(connection, &message, call);
}

bool connection_send_job_message(struct connection *connection, Wire__Job *job, struct call *call)
{
	Wire__Request request = { .body_case = WIRE__REQUEST__BODY_JOB, .job = job };

	call->is_job = true;
	return connection_send(connection, &request, -1, call);
}

bool connection_is_ready_for(const struct connection *connection, uint64_t features)
{
	return features ? connection->state == CONNECTION_UP : connection->state != CONNECTION_DOWN;
}

bool connection_has_room(const struct connection *connection)
{
	return connection->state != CONNECTION_DOWN && connection->job_calls < connection->max_jobs;
}

bool connection_is_dead(const struct connection *connection)
{
	struct pollfd socket = { .fd = connection->channel.fd, .events = POLLRDHUP };

	return poll(&socket, 1, 0) > 0;
}

/* ---- Opening and closing ---- */

void connection_init(struct connection *connection, const struct connection_settings *settings,
                     const struct connection_handler *handler, void *context)
{
	*connection = (struct connection){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.settings = *settings,
		.handler = handler,
		.context = context,
		.epoch = 1,
		.poke_fd = -1,
	};
	channel_init(&connection->channel, -1, MAX_REPLY_BYTES);
}

static enum fftd_status dial(struct connection *connection, struct error *error)
{
	char program[64];
	Wire__Hello hello = WIRE__HELLO__INIT;
	Wire__Request request = { .body_case = WIRE__REQUEST__BODY_HELLO, .hello = &hello };

	if (connection->poke_fd < 0 && (connection->poke_fd = descriptor_off_stdio(
						eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK))) < 0)
		return fail(error, FFTD_E_NO_MEMORY, "cannot create an eventfd: %s",
		            strerror(errno));

	int fd = address_connect(&connection->settings.address, error);

	if (fd < 0)
		return error->status;
	channel_init(&connection->channel, fd, MAX_REPLY_BYTES);
	connection->state = CONNECTION_GREETING;
	connection->heard_ns = now_ns();
	connection->max_jobs = 1; /* until fftd says */
	text_copy(program, sizeof(program), program_invocation_short_name);
	hello.program = program;
	hello.min_version = PROTOCOL_MIN_VERSION;
	hello.max_version = PROTOCOL_MAX_VERSION;
	hello.features = WIRE__FEATURE__FEATURE_PROGRAMS | WIRE__FEATURE__FEATURE_RESIDENT |
	                 (connection->settings.wants_ring ? WIRE__FEATURE__FEATURE_RING : 0);
	connection_send(connection, &request, -1, NULL);
	connection->hello_id = request.id;
	if (connection->settings.wants_ring)
		connection->ring_id = send_empty(connection, WIRE__REQUEST__BODY_OPEN_RING);
	return FFTD_OK;
}

static void disconnect(struct connection *connection)
{
	channel_close(&connection->channel);
	if (connection->rings)
		munmap(connection->rings, sizeof(*connection->rings));
	while (table_drain(&connection->calls))
		continue;
	connection->state = CONNECTION_DOWN;
	connection->epoch++;
	connection->rings = NULL;
	connection->socket_calls = connection->job_calls = 0;
	connection->said_farewell = false;
	connection->for_ping = (struct patience){ 0 };
}

static void lose(struct connection *connection)
{
	bool said_farewell = connection->said_farewell;

	disconnect(connection);
	connection->handler->lost(connection->context, said_farewell);
}

static void give_up(struct connection *connection, const struct error *error)
{
	lose(connection);
	connection->for_return = (struct patience){ 0 };
	connection->failures++;
	connection->failure = *error;
	connection->handler->gave_up(connection->context, error);
}

enum fftd_status connection_open(struct connection *connection, struct error *error)
{
	if (!connection->settings.expects_fftd && dial(connection, error))
		return error->status;
	while (connection->state != CONNECTION_UP && !connection->failures)
		connection_pump(connection, NEVER);
	*error = connection->failure;
	return error->status;
}

void connection_close(struct connection *connection)
{
	disconnect(connection);
	if (connection->poke_fd >= 0)
		close(connection->poke_fd);
	connection->poke_fd = -1;
}

void connection_disown(struct connection *connection)
{
	connection_close(connection);
	connection->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
	connection->pumping = connection->asleep = false;
	connection->for_return = (struct patience){ 0 };
}

/* ---- Receiving ---- */

static void note_heard(struct connection *connection, int64_t now)
{
	connection->heard_ns = now;
	connection->for_ping = (struct patience){ 0 };
}

static void answer(struct connection *connection, uint64_t id, const struct error *error,
                   const char *explanation)
{
	struct call *call = take_call(connection, id);

	if (!call)
		return;
	call->explanation = explanation;
	call->answered(call, error);
}

static bool read_ring(struct connection *connection)
{
	struct ring_done done;
	bool any = false;

	while (connection->rings && ring_pop(&connection->ring_done, &done, sizeof(done))) {
		answer(connection, done.id, NULL, NULL);
		any = true;
	}
	return any;
}

static void take_ring(struct connection *connection, int fd)
{
	struct stat file;
	struct error error;

	if (connection->rings || memfd_check(fd, &file, &error) ||
	    file.st_size < (off_t)sizeof(*connection->rings) ||
	    !(connection->rings = memfd_map(fd, sizeof(*connection->rings))))
		return; /* the socket does everything that the ring does */
	connection->ring_jobs = (struct ring){ &connection->rings->jobs, 0 };
	connection->ring_done = (struct ring){ &connection->rings->done, 0 };
	ring_wake(&connection->ring_done);
}

/* A new fftd answers only once the old one's workers are gone. */
static void take_welcome(struct connection *connection, const Wire__Reply *reply,
                         const struct error *error)
{
	static const struct error garbled = {
		FFTD_E_PROTOCOL, "what listens on the socket did not answer as fftd does"
	};
	if (error || reply->body_case != WIRE__REPLY__BODY_WELCOME || !reply->welcome->max_jobs ||
	    reply->welcome->version < PROTOCOL_MIN_VERSION ||
	    reply->welcome->version > PROTOCOL_MAX_VERSION) {
		give_up(connection, error ?: &garbled);
		return;
	}
	connection->state = CONNECTION_UP;
	connection->for_return = (struct patience){ 0 };
	connection->max_jobs = min64(reply->welcome->max_jobs, RING_SLOTS);
	connection->features = reply->welcome->features;
	connection->handler->restored(connection->context);
}

/* One that comes in place of the welcome, for a limit, would only come again. */
static void take_farewell(struct connection *connection, const struct error *why)
{
	connection->said_farewell = true;
	if (connection->state == CONNECTION_GREETING && why && why->status == FFTD_E_LIMIT)
		give_up(connection, why);
}

/* To a caller, the two statuses that fftd never sends would mean that the work goes on. */
static const struct error *error_of(const Wire__Reply *reply, struct error *error)
{
	enum fftd_status status = (enum fftd_status)reply->code;

	if (status == FFTD_OK)
		return NULL;
	if (status == FFTD_E_TIMEOUT || status == FFTD_E_WOULD_BLOCK)
		status = FFTD_E_PROTOCOL;
	error_set(error, status, "%s", reply->error);
	if (!*error->text)
		error_set(error, status, "fftd gave no reason");
	return error;
}

static void take_reply(struct connection *connection, const Wire__Reply *reply, int fd)
{
	struct error refusal;
	const struct error *error = error_of(reply, &refusal);

	if (reply->id == 0)
		take_farewell(connection, error);
	else if (reply->id == connection->hello_id)
		take_welcome(connection, reply, error);
	else if (reply->id == connection->ring_id)
		take_ring(connection, fd);
	else
		answer(connection, reply->id, error,
		       reply->body_case == WIRE__REPLY__BODY_EXPLANATION ? reply->explanation
		                                                         : NULL);
}

static void read_socket(struct connection *connection, int64_t now)
{
	ProtobufCMessage *message;
	struct error error;
	int fd, result;

	connection->read_ns = now;
	channel_flush(&connection->channel);
	while (!(result = channel_receive(&connection->channel, &wire__reply__descriptor, &message,
	                                  &fd))) {
		note_heard(connection, now);
		if (message) {
			take_reply(connection, (const Wire__Reply *)message, fd);
			protobuf_c_message_free_unpacked(message, NULL);
		}
		if (fd >= 0)
			close(fd);
		if (connection->state == CONNECTION_DOWN)
			return;
	}
	read_ring(connection);
	if (result == -EPIPE) {
		lose(connection);
	} else if (result != -EAGAIN) {
		error_set(&error, FFTD_E_PROTOCOL, "cannot read fftd's reply: %s",
		          strerror(-result));
		give_up(connection, &error);
	}
}

/* ---- Waiting ---- */

void connection_poke(struct connection *connection)
{
	pthread_cond_broadcast(&connection->changed);
	if (connection->pumping && !atomic_exchange(&connection->poked, true) && connection->asleep)
		event_raise(connection->poke_fd);
}

/* A busy program on the same core would get a whole turn at each yield, and so with each job. */
static void watch_for_rival(struct connection *connection, int64_t absent_ns, int64_t now)
{
	connection->long_absences = absent_ns > LONG_ABSENCE_NS ? connection->long_absences + 1 : 0;
	if (connection->long_absences >= RIVAL_ABSENCES)
		connection->keeps_core_until_ns = now + SECOND;
}

/* Returns the time that it last saw. */
static int64_t spin(struct connection *connection, int64_t until_ns)
{
	const struct client_rings *rings = connection->rings;
	struct spin spin = spin_begin();
	int64_t start_ns = spin.now_ns;

	connection->waited_at_once |= start_ns < min64(until_ns, connection->sent_ns + AT_ONCE_NS);
	pthread_mutex_unlock(&connection->lock);
	while (spin.now_ns < until_ns && !connection->poked &&
	       !ring_has_entry(&connection->ring_done)) {
		int64_t poll_us = rings->poll_us; /* fftd changes it when it places the job */

		if (spin.own_ns >= (poll_us ?: rings->yield_us) * MICROSECOND)
			break;
		spin_once(&spin, !poll_us);
	}
	pthread_mutex_lock(&connection->lock);
	if (start_ns < until_ns)
		watch_for_rival(connection, spin.now_ns - start_ns - spin.own_ns, spin.now_ns);
	return spin.now_ns;
}

static void sleep_until(struct connection *connection, int64_t until_ns)
{
	struct pollfd fds[] = {
		{ .fd = connection->channel.fd, .events = channel_events(&connection->channel) },
		{ .fd = connection->poke_fd, .events = POLLIN },
	};

	if (connection->poked || until_ns <= now_ns())
		return;
	if (!connection->rings || ring_sleep(&connection->ring_done)) {
		connection->asleep = true;
		pthread_mutex_unlock(&connection->lock);
		poll_until(fds, ARRAY_SIZE(fds), until_ns);
		pthread_mutex_lock(&connection->lock);
		connection->asleep = false;
		if (fds[1].revents)
			event_clear(connection->poke_fd);
	}
	if (connection->rings)
		ring_wake(&connection->ring_done);
}

static int64_t next_check_ns(const struct connection *connection)
{
	return max64(connection->heard_ns, connection->for_ping.counted_ns) +
	       min64(connection->settings.patience_ns / PATIENCE_STEPS, MAX_SILENCE_NS);
}

/* A job may take any time, but a living fftd answers a ping at once. */
static void check_pulse(struct connection *connection, int64_t now)
{
	struct error error;

	if (connection->state == CONNECTION_DOWN || now < next_check_ns(connection))
		return;
	if (!patience_has_begun(&connection->for_ping)) {
		connection->for_ping = patience_begin(connection->settings.patience_ns, now);
		send_empty(connection, WIRE__REQUEST__BODY_PING);
	}
	patience_count(&connection->for_ping, now);
	if (!patience_is_over(&connection->for_ping))
		return;
	error_set(&error, FFTD_E_UNAVAILABLE, "fftd on %s has not answered for %.3g s",
	          connection->settings.address.sun_path,
	          (double)connection->settings.patience_ns / SECOND);
	give_up(connection, &error);
}

static void listen_for_replies(struct connection *connection, int64_t until_ns)
{
	until_ns = min64(until_ns, next_check_ns(connection));

	bool spins = connection->rings && connection->calls.count && !connection->socket_calls;
	int64_t now = spins ? spin(connection, until_ns) : now_ns();
	bool answered = read_ring(connection);

	if (!answered) {
		sleep_until(connection, until_ns);
		now = now_ns();
	}
	if (answered || read_ring(connection))
		note_heard(connection, now);
	if (!answered || now > connection->read_ns + SOCKET_INTERVAL_NS)
		read_socket(connection, now);
	check_pulse(connection, now);
}

static void redial(struct connection *connection, int64_t until_ns)
{
	struct error error = { FFTD_E_UNAVAILABLE, "fftd keeps hanging up" };
	struct patience *patience = &connection->for_return;

	if (patience_has_begun(patience))
		sleep_until(connection, min64(until_ns, now_ns() + REDIAL_NS));
	else
		*patience = patience_begin(connection->settings.patience_ns, now_ns());

	bool was_too_long = patience_is_over(patience);

	patience_count(patience, now_ns());
	if (was_too_long || (dial(connection, &error) && patience_is_over(patience)))
		give_up(connection, &error);
}

void connection_pump(struct connection *connection, int64_t until_ns)
{
	if (connection->pumping) {
		struct timespec until = timespec_of(until_ns);

		pthread_cond_clockwait(&connection->changed, &connection->lock, CLOCK_MONOTONIC,
		                       &until);
		return;
	}
	connection->pumping = true;
	connection->poked = false;
	if (connection->state == CONNECTION_DOWN)
		redial(connection, until_ns);
	else
		listen_for_replies(connection, until_ns);
	connection->pumping = false;
	pthread_cond_broadcast(&connection->changed);
}
