#include "daemon/worker/run/task.h"

#include <stdio.h>
#include <stdlib.h>

#include "daemon/worker/run/fault.h"

/* Jobs that follow a longer chunk would lose more by sharing the link than it saves. */
#define MAX_LONE_BYTES (16 * MIB)

enum {
	MAX_REBUILDS = 2,
	TIMING_INTERVAL = 16,
	NEGLIGIBLE_PARTS = 16, /* of a job's need, less than one is not worth evicting */
};

static struct resources *resources_of(const struct task *task)
{
	return task->supplies.resources;
}

static struct recipe *recipe_of(const struct task *task)
{
	return task->supplies.variant->recipe;
}

/* ---- Ending ---- */

static bool transfers(const struct task *task)
{
	return resources_of(task)->traits.discrete && !recipe_of(task)->express;
}

/* Timing a chunk on a GPU delays it by 10 us, and a recipe's computing takes a steady time. */
static bool is_to_be_timed(const struct task *task)
{
	int64_t jobs = task->supplies.variant->jobs;

	return transfers(task) && !recipe_of(task)->has_loops &&
	       (jobs < 2 || jobs % TIMING_INTERVAL == 0);
}

static void count_job(struct task *task)
{
	struct variant *variant = task->supplies.variant;

	task->result.cold |= variant->jobs++ == 0; /* a GPU loads kernels as they are first used */
	if (task->timed)
		variant->compute_ns = task->compute_ns;
	if (transfers(task) &&
	    !recipe_of(task)->has_loops) /* its chunks may have been computed side by side */
		task->result.compute_ns = min64(variant->compute_ns, task->result.running_ns);
}

static void end(struct task *task, enum outcome outcome, const char *cause)
{
	struct result *result = &task->result;

	task->ended = true;
	result->outcome = outcome;
	result->over_user_limit = task->supplies.over_user_limit;
	result->busy_ns = supplies_gauges(&task->supplies)->busy_ns;
	result->device_bytes = supplies_gauges(&task->supplies)->device_bytes;
	if (task->began_ns)
		result->running_ns = result->compute_ns =
			resources_of(task)->awake_ns - task->began_ns;
	if (task->began_ns && outcome == OUTCOME_DONE)
		count_job(task);
	if (cause)
		snprintf(result->cause, sizeof(result->cause), "%.*s",
		         (int)sizeof(result->cause) - 1, cause);
}

void task_begin(struct task *task, struct resources *resources, const struct order *order)
{
	task->order = *order;
	task->result.slot = order->slot;
	list_init(&task->node);
	if (!supplies_find(&task->supplies, resources, &task->order))
		end(task, OUTCOME_NO_MEMORY, task->supplies.refusal);
}

static void leave_loops(struct task *task)
{
	slices_free(task->slices);
	task->slices = NULL;
}

void task_destroy(struct task *task)
{
	leave_loops(task);
	supplies_release(&task->supplies);
	list_remove(&task->node);
	*task = (struct task){ 0 };
}

/* ---- Setbacks ---- */

static bool cannot_restart(const struct task *task)
{
	return task->result.wrote && (task->order.flags & FFTD_OVERWRITE);
}

static void go_on(struct task *task)
{
	task->supplies.setback = 0;
	resources_of(task)->progressed = true;
}

static void restart(struct task *task)
{
	supplies_return(&task->supplies);
	task->ready = task->frugal = false;
	task->result.cold = true;
	task->stage = SETUP_STAGE;
	task->turns = task->next_chunk = task->began_ns = task->compute_ns = 0;
	go_on(task);
}

/* Or a job that is far too large would cost everyone their plans, and fail all the same. */
static bool evicting_could_help(const struct task *task)
{
	const struct resources *r = resources_of(task);

	return r->cache.counts->bytes >=
	       need_on_device(&task->supplies.variant->need, &r->traits) / NEGLIGIBLE_PARTS;
}

/* False once there is nothing left to try. */
static bool relieve(struct task *task)
{
	struct resources *r = resources_of(task);

	lanes_trim(&r->lanes, 0, NEVER);
	cache_trim(&r->cache, NEVER);
	if (task->relief == RELIEF_TRIM) {
		task->relief = RELIEF_EVICT;
		return true;
	}
	supplies_return(&task->supplies);
	blocks_drop(&r->blocks, 0);
	if (task->relief == RELIEF_SHRINK || !evicting_could_help(task))
		return supplies_give_way(&task->supplies);
	r->cache.counts->evictions += r->cache.counts->cached;
	cache_flush(&r->cache);
	task->relief = RELIEF_SHRINK;
	return true;
}

/* For a task that cannot start over. It had the memory once, so others have only borrowed it. */
static bool resume(struct task *task)
{
	if (task->torn || task->resumed_at == task->chunks_issued)
		return false;
	lanes_trim(&resources_of(task)->lanes, 0, NEVER);
	blocks_drop(&resources_of(task)->blocks, 0);
	task->resumed_at = task->chunks_issued;
	go_on(task);
	return true;
}

/* The device has less than the budget allows, as when another program has filled it. */
static void recover_from_shortage(struct task *task, const char *cause)
{
	struct resources *r = resources_of(task);

	r->starving = r->starving ?: &task->supplies;
	if (r->starving != &task->supplies || !list_empty(&r->lanes.busy) ||
	    (cannot_restart(task) && resume(task)))
		return;
	if (cannot_restart(task) || task->order.kind == ORDER_PREPARE || !relieve(task))
		end(task, OUTCOME_NO_MEMORY, cause);
	else
		restart(task);
}

static void recover(struct task *task)
{
	struct verdict verdict = fault_judge(task->supplies.setback);

	leave_loops(task);
	if (verdict.remedy == REMEDY_FREE_MEMORY) {
		recover_from_shortage(task, verdict.cause);
		return;
	}
	if (verdict.remedy == REMEDY_REBUILD_PLAN)
		for (int i = 0; i < task->supplies.plan_count; i++)
			cache_drop(task->supplies.plans[i]);
	if (verdict.remedy == REMEDY_REFUSE_REQUEST || cannot_restart(task))
		end(task, OUTCOME_REFUSED, verdict.cause);
	else if (task->rebuilds++ < MAX_REBUILDS)
		restart(task);
	else
		fault_die(verdict.cause);
}

/* ---- Chunks ---- */

/* With other chunks running, a lane that the device has no memory for is no setback. */
static bool provide(struct task *task, struct lane *lane, const struct chunk *chunk)
{
	struct supplies *s = &task->supplies;
	bool grows = !lane_fits(lane, chunk);

	if (grows && task->frugal && task->in_flight)
		return false;

	bool provided = supplies_provide(s, lane, chunk, task->in_flight);

	task->result.cold |= provided ? grows : !task->in_flight;
	if (s->setback && task->in_flight && fault_judge(s->setback).remedy == REMEDY_FREE_MEMORY) {
		task->frugal = true;
		s->setback = 0;
	}
	return provided;
}

/* What a slice repeats is the body of a loop, which stays on the device. */
static void count_traffic(struct meter *meter, const struct chunk *chunk)
{
	for (int i = chunk->slice.first; i < chunk->slice.tail_end; i++)
		meter_count_traffic(meter, &chunk->steps->list[i]);
}

static bool start(struct task *task, struct lane *lane, const struct chunk *chunk)
{
	struct resources *r = resources_of(task);

	lane->started_ns = r->now_ns;
	/* It may have to wait for the chunks that are already running. */
	lane->due_ns = r->awake_ns + allowance_ns(r->deadline_ns, r->lanes.busy_work + chunk->work);
	task->began_ns = task->began_ns ?: r->awake_ns;
	task->result.wrote |= task->stage != SETUP_STAGE;
	task->supplies.setback = lane_start(lane, chunk);
	if (task->supplies.setback) {
		task->torn = true;
		fault_abandon_lane(lane->index, task->supplies.setback);
		return false;
	}
	lane_occupy(&r->lanes, lane, chunk, task);
	lane->mark = meter_start(&r->meter, r->awake_ns);
	if (r->traits.discrete && task->order.kind == ORDER_JOB)
		count_traffic(&r->meter, chunk);
	supplies_stop_starving(&task->supplies);
	task->in_flight++;
	task->next_chunk++;
	task->chunks_issued++;
	return true;
}

/* Makes the steps of the next chunk. One that is unlike the others may need more memory. */
static bool fill_in(struct task *task, const struct stage *stage, struct lane *lane,
                    struct chunk *chunk)
{
	int64_t offsets[ALL_PORTS];

	if (task->slices) {
		slices_fill_in(task->slices, lane, chunk);
		return true;
	}
	chunk->steps = stage_chunk(stage, task->next_chunk, &recipe_of(task)->keys,
	                           &lane->own_steps, offsets);
	if (!chunk->steps) {
		task->supplies.setback = backend_no_memory;
		return false;
	}
	chunk->slice = (struct slice){ 0, chunk->steps->count, chunk->steps->count, .repeats = 1 };
	supplies_locate(&task->supplies, offsets, chunk);
	if (chunk->steps->scratch_bytes <= task->supplies.variant->need.scratch)
		return true;
	chunk->scratch_bytes = chunk->steps->scratch_bytes;
	return provide(task, lane, chunk);
}

static bool is_lone(const struct resources *r, const struct stage *stage)
{
	return stage->cuts.chunks == 1 && stage->cuts.chunk_bytes <= MAX_LONE_BYTES &&
	       list_empty(&r->lanes.busy);
}

static bool issue_chunk(struct task *task, const struct stage *stage)
{
	struct resources *r = resources_of(task);
	const struct need *need = &task->supplies.variant->need;
	bool has_loops = recipe_of(task)->has_loops;
	struct port_addresses ports[HOST_PORTS];
	struct chunk chunk = { .plans = task->supplies.plans,
		               .kernels = task->supplies.kernels,
		               .scratch_bytes = has_loops ? 0 : need->scratch,
		               .work_area_bytes = has_loops ? 0 : need->work_area,
		               .working_bytes = need->working,
		               .work = stage->chunk_work,
		               .ports = ports,
		               .turns = stage->takes_turns ? &task->turns : NULL,
		               .turn = task->next_chunk,
		               .timed = task->timed,
		               .undisturbed = !r->background.unfinished,
		               .is_lone = is_lone(r, stage),
		               .lent_core = task->order.lent_core };
	struct lane *lane = lanes_find(&r->lanes, recipe_of(task)->express, &chunk, r->now_ns);

	if (!lane)
		return false;
	if (has_loops && task->stage == FIRST_STAGE && !task->slices &&
	    !(task->slices = slices_new(&task->supplies))) {
		task->supplies.setback = backend_no_memory;
		r->progressed = true;
		return false;
	}

	bool ready = !task->slices || slices_are_ready(task->slices);
	bool started = ready && provide(task, lane, &chunk) && fill_in(task, stage, lane, &chunk) &&
	               start(task, lane, &chunk);

	task->result.cold |= !ready;
	if (!started)
		steps_destroy(&lane->own_steps);
	if (*task->supplies.refusal)
		end(task, OUTCOME_NO_MEMORY, task->supplies.refusal);
	r->progressed |= started || task->supplies.setback;
	return started;
}

/* ---- Taking turns ---- */

/* The stage that has chunks to give or to wait for, or NULL when the task is complete. */
static const struct stage *current_stage(struct task *task)
{
	const struct recipe *recipe = recipe_of(task);

	for (; task->stage < recipe->stage_count; task->stage++, task->next_chunk = 0)
		if (task->in_flight || task->next_chunk < recipe->stages[task->stage].cuts.chunks)
			return &recipe->stages[task->stage];
	return NULL;
}

/* While the background keeps the driver busy, even a ready job would be held up. */
static bool had_better_decline(const struct task *task)
{
	const struct supplies *s = &task->supplies;

	/* The CPU would need a recipe too, and a spill would be pinned in vain. */
	if (!task->order.may_decline || !s->variant || supplies_are_drafting(s) ||
	    s->memory[PORT_SPILL])
		return false;
	return !task->ready || resources_of(task)->background.unfinished;
}

static void decline(struct task *task)
{
	supplies_order_ahead(&task->supplies);
	end(task, OUTCOME_DECLINED, NULL);
}

/* Whether it got ready to run chunks. */
static bool get_ready(struct task *task)
{
	struct supplies *s = &task->supplies;
	bool has_recipe = supplies_await_recipe(s);

	if (has_recipe && task->order.kind == ORDER_EXPLAIN) { /* which needs nothing else */
		end(task, OUTCOME_DONE, NULL);
		return false;
	}
	task->ready = has_recipe && supplies_gather(s);
	task->result.cold |= !task->ready;
	task->timed = task->ready && is_to_be_timed(task);
	if (s->blocks[BLOCK_CONSTANTS] && s->blocks[BLOCK_CONSTANTS]->filled)
		task->stage = FIRST_STAGE;
	if (*s->refusal)
		end(task, s->is_unable ? OUTCOME_REFUSED : OUTCOME_NO_MEMORY, s->refusal);
	else if (s->setback)
		resources_of(task)->progressed = true;
	else if (had_better_decline(task))
		decline(task);
	else if (task->ready && task->order.kind == ORDER_PREPARE)
		end(task, OUTCOME_DONE, NULL);
	return task->ready && !task->ended;
}

/* The lanes drain for a task that is short of memory, but small jobs go on until the last. */
static bool must_yield(const struct task *task)
{
	const struct resources *r = resources_of(task);

	if (!r->starving || r->starving == &task->supplies)
		return false;
	return !recipe_of(task)->express ||
	       !(lanes_hold_bulk_work(&r->lanes) || resources_await_threads(r));
}

bool task_advance(struct task *task, bool cancelled)
{
	cancelled &= !cannot_restart(task);
	if (cancelled)
		operation_withdraw(&task->supplies.draft.operation);
	if (cancelled || task->supplies.setback) {
		if (task->in_flight || supplies_are_drafting(&task->supplies))
			return false;
		if (cancelled)
			end(task, OUTCOME_CANCELLED, NULL);
		else
			recover(task);
		return false;
	}
	if (!task->ready && !get_ready(task))
		return false;

	const struct stage *stage = current_stage(task);

	if (!stage)
		end(task, OUTCOME_DONE, NULL);
	return stage && task->next_chunk < stage->cuts.chunks && !must_yield(task) &&
	       issue_chunk(task, stage) && (task->slices || task->next_chunk < stage->cuts.chunks);
}

void task_chunk_ended(struct task *task, const struct lane *lane, int code)
{
	struct supplies *s = &task->supplies;

	gauge_add(&supplies_gauges(s)->busy_ns,
	          meter_stop(&s->resources->meter, lane->mark, s->resources->awake_ns));
	task->in_flight--;
	if (code) {
		s->setback = code;
		task->torn = true;
	}
	if (s->setback)
		return;
	if (task->timed)
		task->compute_ns += backend_compute_ns(lane->index);
	if (s->blocks[BLOCK_CONSTANTS])
		s->blocks[BLOCK_CONSTANTS]->filled = true; /* by the first chunk, at the latest */
	if (resources_of(task)->traits.tunes && task->order.kind == ORDER_JOB)
		for (int i = 0; i < s->plan_count; i++)
			cache_credit(s->plans[i], task->order.uid,
			             resources_of(task)->now_ns - lane->started_ns);
	if (task->slices && slices_advance(task->slices, lane))
		task->next_chunk = 0;
	if (!current_stage(task))
		end(task, OUTCOME_DONE, NULL);
}
