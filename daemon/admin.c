#include "daemon/admin.h"

#include <stdlib.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/server.h"
#include "daemon/session.h"

struct errand {
	struct list node;
	struct session *session;
	uint64_t id;
	Wire__Request__BodyCase kind;
};

static void errand_free(struct errand *errand)
{
	list_remove(&errand->node);
	free(errand);
}

static struct crew *drill_target(struct fleet *fleet)
{
	fleet_for_each_gpu (crew, fleet)
		if (crew->enabled && !*crew->down)
			return crew;
	return fleet_cpu(fleet);
}

static enum fftd_status drill(struct server *server, const Wire__Drill *drill, struct error *error)
{
	struct crew *crew = drill_target(&server->fleet);

	if (!server->config.allow_drills)
		return fail(error, FFTD_E_DENIED,
		            "drills need allow_drills = yes under [recovery] in fftd.conf");
	if ((unsigned)drill->kind > WIRE__DRILL__KIND__POISON ||
	    (unsigned)drill->primitive > WIRE__DRILL__PRIMITIVE__POLL)
		return fail(error, FFTD_E_INVALID, "unknown drill %d or primitive %d", drill->kind,
		            drill->primitive);
	if (drill->kind == WIRE__DRILL__KIND__ERROR && drill->code == 0)
		return fail(error, FFTD_E_INVALID, "the error code of a drill cannot be 0");
	if (drill->kind == WIRE__DRILL__KIND__KIND_NONE) {
		fleet_for_each (any, &server->fleet)
			any->poisoned_length = 0;
		list_for_each (worker, &server->workers, struct worker, node)
			worker_drill(worker, drill);
		return FFTD_OK;
	}
	if (!worker_is_ready(crew->active))
		return fail(error, FFTD_E_UNAVAILABLE, "no worker is ready for a drill");
	log_info("drill: %s in %s worker %d",
	         protobuf_c_enum_descriptor_get_value(&wire__drill__kind__descriptor, drill->kind)
	                 ->name,
	         backend_name(crew->backend), crew->active->pid);
	if (drill->kind == WIRE__DRILL__KIND__POISON) {
		crew->poisoned_length = drill->length;
		return FFTD_OK;
	}
	worker_drill(crew->active, drill);
	/* So that an idle worker meets the fault too, unless it is aimed at a particular call. */
	crew->active->wants_probe = drill->primitive == WIRE__DRILL__PRIMITIVE__ANY && !drill->skip;
	return FFTD_OK;
}

static enum fftd_status begin(struct server *server, const Wire__Request *request,
                              struct error *error)
{
	switch (request->body_case) {
	case WIRE__REQUEST__BODY_FLUSH:
		plans_cool(&server->plans);
		list_for_each (worker, &server->workers, struct worker, node)
			worker->wants_flush = worker_is_ready(worker);
		return FFTD_OK;
	case WIRE__REQUEST__BODY_RESET:
		log_info("replacing the workers on request");
		fleet_for_each (crew, &server->fleet)
			crew_reset(crew);
		return FFTD_OK;
	case WIRE__REQUEST__BODY_SUSPEND:
	case WIRE__REQUEST__BODY_RESUME:
		fleet_for_each_gpu (crew, &server->fleet)
			crew_suspend(crew, request->body_case == WIRE__REQUEST__BODY_SUSPEND);
		return FFTD_OK;
	default:
		return drill(server, request->drill, error);
	}
}

enum fftd_status admin_handle(struct session *session, const Wire__Request *request,
                              struct error *error)
{
	struct server *server = session->server;

	if (!session_is_admin(session))
		return fail(error, FFTD_E_DENIED,
		            "only root, user %u who runs fftd, and the members of its [daemon] "
		            "admin_group may do this",
		            geteuid());

	struct errand *errand = malloc(sizeof(*errand));

	if (!errand)
		return fail_no_memory(error);
	*errand = (struct errand){ .session = session,
		                   .id = request->id,
		                   .kind = request->body_case };
	list_init(&errand->node);
	if (begin(server, request, error)) {
		errand_free(errand);
		return error->status;
	}
	list_append(&server->errands, &errand->node);
	server->unsettled = true;
	return FFTD_OK;
}

static bool is_flushing(const struct server *server)
{
	list_for_each (worker, &server->workers, struct worker, node)
		if (worker_is_ready(worker) &&
		    (worker->wants_flush || worker->pending[ORDER_FLUSH]))
			return true;
	return false;
}

static bool is_leaving_a_gpu(const struct crew *crew)
{
	return crew->device == DEVICE_GPU && crew_has_leavers(crew);
}

static bool is_done(const struct server *server, Wire__Request__BodyCase kind)
{
	switch (kind) {
	case WIRE__REQUEST__BODY_FLUSH:
		return !is_flushing(server);
	case WIRE__REQUEST__BODY_SUSPEND:
		return !fleet_has(&server->fleet, is_leaving_a_gpu);
	case WIRE__REQUEST__BODY_RESET:
	case WIRE__REQUEST__BODY_RESUME:
		return !fleet_has(&server->fleet, crew_has_leavers) &&
		       !fleet_has(&server->fleet, crew_is_starting);
	default:
		return true;
	}
}

static bool gpu_is_still_held(const struct server *server)
{
	list_for_each (worker, &server->workers, struct worker, node)
		if (worker->crew->device == DEVICE_GPU && worker->state == WORKER_ABANDONED)
			return true;
	return false;
}

void admin_tend(struct server *server)
{
	static const struct error held = { FFTD_E_FAILED,
		                           "a worker that cannot be killed still holds the GPU" };

	list_for_each (errand, &server->errands, struct errand, node) {
		if (!is_done(server, errand->kind))
			continue;

		bool failed =
			errand->kind == WIRE__REQUEST__BODY_SUSPEND && gpu_is_still_held(server);

		session_answer(errand->session, errand->id, failed ? &held : NULL);
		errand_free(errand);
	}
}

void admin_forget(struct session *session)
{
	list_for_each (errand, &session->server->errands, struct errand, node)
		if (errand->session == session)
			errand_free(errand);
}
