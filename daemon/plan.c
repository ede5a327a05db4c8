#include "daemon/plan.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/server.h"

enum {
	MAX_UNHELD = 4 * MAX_HOT_PLANS
};

static bool is_hot(const struct plan *plan)
{
	return plan->heat[DEVICE_GPU] >= HOT_JOBS || plan->heat[DEVICE_CPU] >= HOT_JOBS;
}

static void plan_free(struct plan *plan)
{
	struct plans *plans = &plan->server->plans;

	list_for_each (worker, &plan->server->workers, struct worker, node)
		worker_forget_plan(worker, plan);
	tdelete(plan, &plans->tree, description_compare);
	plans->unheld_count -= !list_empty(&plan->unheld_node);
	plans->count--;
	list_remove(&plan->unheld_node);
	list_remove(&plan->node);
	free(plan);
}

void plans_init(struct plans *plans)
{
	*plans = (struct plans){ 0 };
	list_init(&plans->recency);
	list_init(&plans->unheld);
}

void plans_destroy(struct plans *plans)
{
	list_for_each (plan, &plans->unheld, struct plan, unheld_node)
		plan_free(plan);
}

void plans_cool(struct plans *plans)
{
	plans_destroy(plans);
	list_for_each (plan, &plans->recency, struct plan, node)
		memset(plan->heat, 0, sizeof(plan->heat));
	plans->heat_changed = true;
}

int plans_list_hot(const struct plans *plans, struct plan *hot[MAX_HOT_PLANS])
{
	int count = 0, seen = 0;

	list_for_each (plan, &plans->recency, struct plan, node) {
		if (count == MAX_HOT_PLANS || seen++ == MAX_UNHELD)
			break;
		if (is_hot(plan))
			hot[count++] = plan;
	}
	return count;
}

struct plan *plan_get(struct server *server, const struct fftd_description *description)
{
	struct plans *plans = &server->plans;
	struct plan **found = tfind(description, &plans->tree, description_compare);

	if (found)
		return plan_ref(*found);

	struct plan *plan = malloc(sizeof(*plan));

	if (!plan)
		return NULL;
	*plan = (struct plan){
		.description = *description,
		.server = server,
		.id = ++server->last_id,
		.references = 1,
		.can_overwrite = description_can_overwrite(description),
		.last_flags = description->direction,
	};
	if (!tsearch(plan, &plans->tree, description_compare)) {
		free(plan);
		return NULL;
	}

	for (int side = 0; side < SIDES; side++) {
		struct array array = description_array(description, side);

		plan->bytes[side] = array_span(&array).bytes;
		plan->alignment[side] = type_part_bytes(array.type);
		plan->work_bytes =
			max64(plan->work_bytes, array_elements(&array) * type_bytes(array.type));
	}
	placement_init(&plan->placement, plan->work_bytes);
	list_init(&plan->node);
	list_init(&plan->unheld_node);
	list_append(&plans->recency, &plan->node);
	plans->count++;
	return plan;
}

struct plan *plan_ref(struct plan *plan)
{
	if (plan->references++ == 0) {
		list_remove(&plan->unheld_node);
		plan->server->plans.unheld_count--;
	}
	return plan;
}

void plan_unref(struct plan *plan)
{
	struct plans *plans = &plan->server->plans;

	if (--plan->references)
		return;
	if (!plan->heat[DEVICE_GPU] && !plan->heat[DEVICE_CPU]) {
		plan_free(plan);
		return;
	}
	list_append(&plans->unheld, &plan->unheld_node);
	if (++plans->unheld_count > MAX_UNHELD)
		plan_free(container_of(plans->unheld.next, struct plan, unheld_node));
}

void plan_count_job(struct plan *plan, enum device device, uint32_t flags)
{
	plan->jobs++;
	plan->last_flags = flags;
	if (plan->heat[device] < HOT_JOBS && ++plan->heat[device] == HOT_JOBS)
		plan->server->plans.heat_changed = true;
	list_prepend(&plan->server->plans.recency, &plan->node);
}

bool plan_allows(const struct plan *plan, enum device device)
{
	const struct crew *crew = &plan->server->fleet.crews[device == DEVICE_GPU];

	return crew->enabled && (plan->description.backend == FFTD_BACKEND_AUTO ||
	                         plan->description.backend == crew->backend);
}
