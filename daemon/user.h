/*
 * One Unix user, over all of that user's connections: what is held against the limits, and where
 * the user stands among the others. It exists while it has a session.
 */
#ifndef DAEMON_USER_H
#define DAEMON_USER_H

#include "daemon/config.h"
#include "daemon/pins.h"
#include "daemon/share.h"
#include "daemon/turn.h"

struct user {
	struct server *server;
	uid_t uid;
	struct list sessions;
	int64_t used[RESOURCES];
	int64_t buffer_handles; /* connections can share a buffer, which is then charged once */
	struct share shares[DEVICES];
	struct turn turn;
	struct pins pins;
};

/* It lives in what uses the resource. A zeroed charge is for nothing. */
struct charge {
	struct user *user;
	enum resource resource;
	int64_t amount;
};

/* Finds or makes the user. NULL if memory ran out. */
struct user *user_get(struct server *server, uid_t uid);
void user_free_if_gone(struct user *user);

/* What the user may still take; negative past a limit that has been lowered. */
int64_t user_room(const struct user *user, enum resource resource);

/* The refusal names the setting. */
enum fftd_status charge_make(struct charge *charge, struct user *user, enum resource resource,
                             int64_t amount, struct error *error);
void charge_force(struct charge *charge, struct user *user, enum resource resource, int64_t amount);
void charge_release(struct charge *charge);

#endif
