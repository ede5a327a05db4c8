/*
 * The socket and the ring. Any thread may send, but only one at a time waits for replies, and it
 * alone opens and closes the connection.
 *
 * Its lock guards the whole client, and is let go only to wait, to allocate and to copy.
 */
#ifndef CONNECTION_CONNECTION_H
#define CONNECTION_CONNECTION_H

#include <pthread.h>

#include "client/lib/connection/patience.h"
#include "fftd.pb-c.h"
#include "proto/base/table.h"
#include "proto/wire/address.h"
#include "proto/wire/channel.h"
#include "proto/wire/ring.h"

/* A request whose reply matters. If the connection is lost first, it is forgotten unanswered. */
struct call {
	uint64_t id;
	bool is_job, by_ring;
	void (*answered)(struct call *call, const struct error *error);
	const char *explanation; /* that the reply has, or NULL; valid only in `answered` */
};

/* How the connection tells of its fate. These run under the lock, in the thread that pumps. */
struct connection_handler {
	/* After a farewell, fftd has not begun what it left unanswered. */
	void (*lost)(void *context, bool said_farewell);
	void (*restored)(void *context);
	void (*gave_up)(void *context, const struct error *error);
};

/* These never change, so they can be read without the lock. */
struct connection_settings {
	struct sockaddr_un address;
	int64_t patience_ns;
	bool wants_ring;
	bool expects_fftd; /* so that even the first connection is waited for */
};

enum connection_state {
	CONNECTION_DOWN,
	CONNECTION_GREETING,
	CONNECTION_UP,
};

struct connection {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct connection_settings settings;
	const struct connection_handler *handler;
	void *context;

	enum connection_state state;
	uint64_t epoch; /* rises with each connection */
	struct channel channel;
	uint64_t hello_id, ring_id;
	struct client_rings *rings;
	struct ring ring_jobs, ring_done;
	struct table calls;
	int socket_calls, job_calls;
	int max_jobs;
	uint64_t features; /* agreed, once it is up */
	bool said_farewell;

	bool pumping, asleep;
	_Atomic bool poked;
	int poke_fd;
	int64_t heard_ns, read_ns;
	int64_t sent_ns; /* of the latest job in the ring */
	bool waited_at_once;
	int64_t long_absences, keeps_core_until_ns;
	struct patience for_ping, for_return; /* begun while fftd is silent, and while it is away */

	uint64_t failures; /* times that it gave up */
	struct error failure;
};

void connection_init(struct connection *connection, const struct connection_settings *settings,
                     const struct connection_handler *handler, void *context);

/* Connects for the first time. connection_close() is needed even if this fails. */
enum fftd_status connection_open(struct connection *connection, struct error *error);
void connection_close(struct connection *connection);

/* In a forked child: lets go of what is the parent's, and says nothing to fftd. */
void connection_disown(struct connection *connection);

/*
 * Waits, without the lock, until something happens or until `until_ns`, and handles it. That
 * includes connecting again, and giving up.
 */
void connection_pump(struct connection *connection, int64_t until_ns);

/* Wakes every thread that waits, to look again at what it waits for. */
void connection_poke(struct connection *connection);

/* Whether it is not down, and fftd takes another job. */
bool connection_has_room(const struct connection *connection);

/* Whether requests that need these features can be sent, or else refused, without further waiting.
 */
bool connection_is_ready_for(const struct connection *connection, uint64_t features);

/* These need a connection that is not down. `call` may be NULL. False if memory ran out. */
bool connection_send(struct connection *connection, Wire__Request *request, int fd,
                     struct call *call);
bool connection_send_job(struct connection *connection, struct ring_job *job, struct call *call);
bool connection_send_job_message(struct connection *connection, Wire__Job *job, struct call *call);
void connection_send_handle(struct connection *connection, Wire__Request__BodyCase kind,
                            uint64_t id);
void connection_forget(struct connection *connection, const struct call *call);

/* Whether fftd has hung up, even if no thread has dealt with that yet. */
bool connection_is_dead(const struct connection *connection);

#endif
