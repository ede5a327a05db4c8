#include "daemon/user.h"

#include <inttypes.h>
#include <stdlib.h>

#include "daemon/server.h"

struct user *user_get(struct server *server, uid_t uid)
{
	struct user *user = table_get(&server->users, uid);

	if (user)
		return user;
	if (!(user = malloc(sizeof(*user))) || !table_add(&server->users, uid, user)) {
		free(user);
		return NULL;
	}
	*user = (struct user){ .server = server, .uid = uid };
	list_init(&user->sessions);
	for (int device = 0; device < DEVICES; device++)
		share_init(&user->shares[device]);
	list_init(&user->turn.node);
	list_init(&user->turn.waiting);
	list_init(&user->pins.buffers);
	return user;
}

void user_free_if_gone(struct user *user)
{
	if (!list_empty(&user->sessions))
		return;
	for (int device = 0; device < DEVICES; device++)
		list_remove(&user->shares[device].node);
	list_remove(&user->turn.node);
	table_take(&user->server->users, user->uid);
	free(user);
}

int64_t user_room(const struct user *user, enum resource resource)
{
	return user->server->config.limits[resource] - user->used[resource];
}

static void book(const struct charge *charge, int sign)
{
	charge->user->used[charge->resource] += sign * charge->amount;
	charge->user->server->used[charge->resource] += sign * charge->amount;
}

enum fftd_status charge_make(struct charge *charge, struct user *user, enum resource resource,
                             int64_t amount, struct error *error)
{
	if (amount > user_room(user, resource))
		return fail(error, FFTD_E_LIMIT,
		            "user %u has %" PRId64 " and asks for %" PRId64
		            " more, but fftd's [limits] %s is %" PRId64,
		            user->uid, user->used[resource], amount, config_limit_key(resource),
		            user->server->config.limits[resource]);
	charge_force(charge, user, resource, amount);
	return FFTD_OK;
}

void charge_force(struct charge *charge, struct user *user, enum resource resource, int64_t amount)
{
	*charge = (struct charge){ user, resource, amount };
	book(charge, +1);
}

void charge_release(struct charge *charge)
{
	if (charge->user)
		book(charge, -1);
	*charge = (struct charge){ 0 };
}
