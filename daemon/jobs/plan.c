#include "daemon/jobs/plan.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/control/board.h"

#define MAX_TRIAL_WORK TRANSFORM_WORK(17) /* of a program */

enum {
	MAX_UNHELD = 4 * MAX_HOT_PLANS,
	POWERS_OF_TWO = 63,
};

static bool is_hot(const struct plan *plan)
{
	return plan->heat[DEVICE_GPU] >= HOT_JOBS || plan->heat[DEVICE_CPU] >= HOT_JOBS;
}

static void release_memory(struct plan *plan)
{
	problem_destroy(&plan->problem);
	free(plan->signature);
	free(plan);
}

static void plan_free(struct plan *plan)
{
	struct plans *plans = plan->all;

	plans->freeing(plan);
	tdelete(plan, &plans->tree, problem_compare);
	plans->count--;
	recency_remove(&plans->unheld, &plan->unheld);
	recency_remove(&plans->hot, &plan->hot);
	list_remove(&plan->node);
	release_memory(plan);
}

static void keep_unheld(struct plans *plans, int count)
{
	while (plans->unheld.holds[BY_COUNT] > count)
		plan_free(container_of(recency_victim(&plans->unheld, BY_COUNT, NULL), struct plan,
		                       unheld));
}

static void keep_hot(struct plans *plans, int count)
{
	while (plans->hot.holds[BY_COUNT] > count)
		recency_remove(&plans->hot, recency_victim(&plans->hot, BY_COUNT, NULL));
}

void plans_init(struct plans *plans, const struct config *config,
                void (*freeing)(const struct plan *plan))
{
	*plans = (struct plans){ .config = config, .freeing = freeing, .last_id = PROBE_ID };
	list_init(&plans->recency);
	recency_init(&plans->unheld);
	recency_init(&plans->hot);
}

void plans_destroy(struct plans *plans)
{
	keep_unheld(plans, 0);
	keep_hot(plans, 0);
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
	struct recent *items[MAX_HOT_PLANS];
	int count = plans->hot.holds[BY_COUNT];

	recency_list(&plans->hot, items);
	for (int i = 0; i < count; i++)
		hot[i] = container_of(items[i], struct plan, hot);
	return count;
}

static void guess_costs(struct plan *plan)
{
	for (int i = 0; i < plan->cost_count; i++) {
		int64_t work =
			plan->signature->loop_count ? INT64_C(1) << i : plan->signature->work;

		costs_init(&plan->costs[i], work);
		plan->costs[i].no_trials = plan->problem.program && work > MAX_TRIAL_WORK;
	}
	plan->latest_costs = plan->costs;
}

static void count_bytes(struct plan *plan)
{
	for (int i = 0; i < plan->signature->port_count; i++) {
		const struct port *port = &plan->signature->ports[i];

		if (!port->is_checkpoint && !port->is_constant)
			*(port->is_output ? &plan->bytes_out : &plan->bytes_in) +=
				min64(array_packed_bytes(&port->array), port->span.bytes);
	}
}

/* A program is not rehearsed: its first job would wait for two compilations. */
static struct plan *plan_new(struct plans *plans, const struct problem *problem,
                             struct signature *signature)
{
	int cost_count = signature && signature->loop_count ? POWERS_OF_TWO : 1;
	struct plan *plan =
		signature ? malloc(sizeof(*plan) + cost_count * sizeof(*plan->costs)) : NULL;

	if (!plan) {
		free(signature);
		return NULL;
	}
	*plan = (struct plan){
		.signature = signature,
		.all = plans,
		.id = ++plans->last_id,
		.references = 1,
		.uid = NO_USER,
		.last_flags = problem->program ? FFTD_FORWARD : problem->description.direction,
		.rehearsed = problem->program,
		.cost_count = cost_count,
	};
	if (!problem_copy(&plan->problem, problem) ||
	    !tsearch(plan, &plans->tree, problem_compare)) {
		release_memory(plan);
		return NULL;
	}
	count_bytes(plan);
	guess_costs(plan);
	return plan;
}

struct plan *plan_get(struct plans *plans, const struct problem *problem,
                      struct signature **offered)
{
	struct plan **found = tfind(problem, &plans->tree, problem_compare);

	if (found)
		return plan_ref(*found);

	struct plan *plan = plan_new(plans, problem, *offered ?: problem_signature(problem));

	*offered = NULL;
	if (!plan)
		return NULL;
	list_init(&plan->node);
	list_append(&plans->recency, &plan->node);
	plans->count++;
	return plan;
}

struct plan *plan_ref(struct plan *plan)
{
	plan->references++;
	recency_remove(&plan->all->unheld, &plan->unheld);
	return plan;
}

void plan_unref(struct plan *plan)
{
	struct plans *plans = plan->all;

	if (--plan->references)
		return;
	if (!plan->heat[DEVICE_GPU] && !plan->heat[DEVICE_CPU]) {
		plan_free(plan);
		return;
	}
	recency_add(&plans->unheld, &plan->unheld, plan->uid, 0);
	keep_unheld(plans, MAX_UNHELD);
}

struct costs *plan_costs(struct plan *plan, int64_t work)
{
	return &plan->costs[plan->signature->loop_count ? __builtin_ctzll(power_of_two_below(work))
	                                                : 0];
}

void plan_avoid(struct plan *plan, enum device_kind kind, int64_t until_ns)
{
	for (int i = 0; i < plan->cost_count; i++)
		plan->costs[i].on[kind].avoid_until_ns = until_ns;
}

int64_t plan_program_bytes(const struct plan *plan)
{
	if (!plan->problem.program)
		return 0;
	return problem_bytes(&plan->problem) + plan->signature->port_count * sizeof(struct port) +
	       plan->cost_count * sizeof(struct costs);
}

static void list_as_hot(struct plan *plan, uint32_t uid)
{
	if (plan->hot.holder)
		recency_touch(&plan->all->hot, &plan->hot, uid);
	else
		recency_add(&plan->all->hot, &plan->hot, uid, 0);
	keep_hot(plan->all, MAX_HOT_PLANS);
}

void plan_heat(struct plan *plan)
{
	for (int kind = 0; kind < DEVICE_KINDS; kind++)
		plan->heat[kind] = HOT_JOBS;
	list_as_hot(plan, plan->uid);
	list_prepend(&plan->all->recency, &plan->node);
}

void plan_count_job(struct plan *plan, enum device_kind kind, uint32_t flags, uint32_t uid)
{
	if (plan->jobs++ == 0)
		plan->uid = uid;
	plan->last_flags = flags;
	if (plan->heat[kind] < HOT_JOBS && ++plan->heat[kind] == HOT_JOBS)
		plan->all->heat_changed = true;
	if (is_hot(plan))
		list_as_hot(plan, uid);
	list_prepend(&plan->all->recency, &plan->node);
}

bool plan_allows(const struct plan *plan, enum device_kind kind)
{
	return backend_allows(plan->all->config->backend, kind) &&
	       backend_allows(problem_backend(&plan->problem), kind);
}
