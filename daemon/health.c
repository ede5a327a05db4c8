#include "daemon/health.h"

#include "daemon/server.h"

/* A machine that was given no CUDA worker is not degraded for lack of one. */
static bool is_missed(const struct crew *crew)
{
	return *crew->down && !(crew->device == DEVICE_GPU && crew->missing &&
	                        fleet_falls_back(&crew->server->fleet));
}

static const char *state_of(const struct server *server)
{
	if (server->stopping)
		return "stopping";
	if (fleet_has(&server->fleet, crew_is_starting))
		return "starting";
	return fleet_has(&server->fleet, is_missed) ? "degraded" : "ready";
}

static const char *reason_of(struct fleet *fleet)
{
	const struct crew *gpu = fleet_best(fleet, DEVICE_GPU);

	fleet_for_each (crew, fleet)
		if (*crew->down)
			return crew->down;
	if (!gpu->enabled)
		return "the backend is set to cpu";
	if (gpu->released)
		return "the GPU was idle, and is taken back for the next job that gains from it";
	if (!worker_is_ready(gpu->active))
		return "the cuda worker is starting";
	return fleet_cpu(fleet)->enabled ? "a GPU works; the CPU takes what it does faster"
	                                 : "the backend is set to cuda";
}

struct health health_of(struct server *server)
{
	struct fleet *fleet = &server->fleet;
	const struct crew *gpu = fleet_best(fleet, DEVICE_GPU);
	struct health health = { state_of(server), "none", reason_of(fleet) };

	if (worker_is_ready(gpu->active))
		health.serving = "cuda";
	else if (worker_is_ready(fleet_cpu(fleet)->active) &&
	         (!gpu->enabled || fleet_falls_back(fleet)))
		health.serving = "cpu";
	return health;
}
