#include "daemon/fleet.h"

#include <stdio.h>

#include "daemon/server.h"

static struct crew *add_crew(struct server *server, enum device device, const char *gpu)
{
	struct fleet *fleet = &server->fleet;
	struct crew *crew = &fleet->crews[fleet->count];

	crew_init(crew, server, device);
	crew->bit = UINT32_C(1) << fleet->count++;
	snprintf(crew->gpu, sizeof(crew->gpu), "%s", gpu);
	return crew;
}

void fleet_init(struct server *server)
{
	struct gpus gpus;

	gpus_parse(server->config.devices, &gpus);
	server->fleet.takes_all = gpus.all;
	add_crew(server, DEVICE_CPU, "");
	for (int i = 0; i < gpus.count; i++)
		add_crew(server, DEVICE_GPU, gpus.names[i]);
}

void fleet_note_gpus(struct server *server, int count)
{
	struct fleet *fleet = &server->fleet;

	while (fleet->takes_all && fleet_gpu_count(fleet) < min64(count, MAX_GPUS)) {
		char index[16];

		snprintf(index, sizeof(index), "%d", fleet_gpu_count(fleet));
		crew_suspend(add_crew(server, DEVICE_GPU, index), fleet->crews[1].suspended);
	}
}

/* The lower the better. */
static int standing(const struct crew *crew, uint32_t shunned)
{
	if (worker_is_ready(crew->active))
		return shunned & crew->bit ? 1 : 0;
	return *crew->down ? 3 : 2;
}

static int64_t load_ns(const struct crew *crew)
{
	return worker_is_ready(crew->active) ? crew->queued_ns + crew->active->load_ns : 0;
}

/* Ties go to the first, so that a lone caller's buffers and plans are needed on only one. */
struct crew *fleet_best_gpu(struct fleet *fleet, uint32_t ruled_out, uint32_t shunned)
{
	struct crew *best = NULL;

	fleet_for_each_gpu (crew, fleet) {
		int lead = best ? standing(best, shunned) - standing(crew, shunned) : 1;

		if (!(ruled_out & crew->bit) &&
		    (lead > 0 || (lead == 0 && load_ns(crew) < load_ns(best))))
			best = crew;
	}
	return best;
}

struct crew *fleet_best(struct fleet *fleet, enum device device)
{
	return device == DEVICE_GPU ? fleet_best_gpu(fleet, 0, 0) : fleet_cpu(fleet);
}

void fleet_want_gpus(struct fleet *fleet, int64_t now_ns)
{
	fleet_for_each_gpu (crew, fleet)
		if (!worker_is_ready(crew->active))
			crew_want(crew, now_ns);
}

enum device fleet_likely_device(struct fleet *fleet, const struct plan *plan)
{
	if (!plan_allows(plan, DEVICE_GPU) || !plan_allows(plan, DEVICE_CPU))
		return plan_allows(plan, DEVICE_GPU) ? DEVICE_GPU : DEVICE_CPU;
	if (worker_is_ready(fleet_best(fleet, DEVICE_GPU)->active))
		return placement_favourite(&plan->placement);
	return fleet_falls_back(fleet) ? DEVICE_CPU : DEVICE_GPU;
}

bool fleet_falls_back(const struct fleet *fleet)
{
	const struct crew *cpu = &fleet->crews[0];

	return cpu->enabled && cpu->server->config.when_unavailable == FALLBACK_CPU;
}

bool fleet_has(const struct fleet *fleet, bool (*test)(const struct crew *crew))
{
	fleet_for_each (crew, fleet)
		if (test(crew))
			return true;
	return false;
}
