#include "daemon/turn.h"

#include "daemon/server.h"
#include "daemon/session.h"

#define TURN_NS (20 * MICROSECOND)
#define READING_NS MICROSECOND /* what it took to get the request */
/* The clock runs on while fftd is stopped or has no core. */
#define MAX_CHARGE_NS (10 * MILLISECOND)

void turns_init(struct server *server)
{
	uv_idle_init(server->loop, &server->turns.idle);
	list_init(&server->turns.waiting);
}

static bool turn_is_over(const struct turn *turn)
{
	return turn->used_ns >= TURN_NS;
}

static void take_turn(struct turn *turn)
{
	struct session *session;

	turn->used_ns -= TURN_NS;
	while (!turn_is_over(turn) &&
	       (session = list_first(&turn->waiting, struct session, turn_node))) {
		list_remove(&session->turn_node);
		link_resume(&session->link);
	}
	if (!turn_is_over(turn))
		list_remove(&turn->node);
}

static void on_idle(uv_idle_t *idle)
{
	struct turns *turns = container_of(idle, struct turns, idle);

	list_for_each (turn, &turns->waiting, struct turn, node)
		take_turn(turn);
	if (list_empty(&turns->waiting))
		uv_idle_stop(idle);
}

void turn_spend(struct session *session, int64_t since_ns)
{
	struct server *server = session->server;
	struct turn *turn = &session->user->turn;

	if (server->users.count == 1 || server->stopping)
		return;
	turn->used_ns += READING_NS + min64(now_ns() - since_ns, MAX_CHARGE_NS);
	if (!turn_is_over(turn))
		return;
	link_pause(&session->link);
	list_append(&turn->waiting, &session->turn_node);
	if (list_empty(&turn->node))
		list_append(&server->turns.waiting, &turn->node);
	uv_idle_start(&server->turns.idle, on_idle);
}
