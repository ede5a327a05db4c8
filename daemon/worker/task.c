#include "daemon/worker/task.h"

#include <stdio.h>
#include <stdlib.h>

#include "daemon/worker/engine.h"

enum {
	MAX_REBUILDS = 2,
	TIMING_INTERVAL = 16,
};

static void release_device(struct task *task)
{
	while (task->plan_count)
		cache_release(task->plans[--task->plan_count]);
	free(task->plans);
	task->plans = NULL;
	block_release(&task->resident);
	block_release(&task->sums);
}

static bool transfers(const struct engine *engine, const struct task *task)
{
	return engine->traits.discrete && !task->recipe->express;
}

/* Timing a chunk on a GPU delays it by 10 us, and a recipe's computing takes a steady time. */
static bool is_to_be_timed(const struct engine *engine, const struct task *task)
{
	int64_t jobs = task->recipe->jobs;

	return transfers(engine, task) && (jobs < TIMING_INTERVAL || jobs % TIMING_INTERVAL == 0);
}

static void add_times(const struct engine *engine, struct task *task, struct result *result)
{
	struct recipe *recipe = task->recipe;

	recipe->jobs++;
	if (task->timed)
		recipe->compute_ns = task->compute_ns;
	result->running_ns = result->compute_ns = engine->now_ns - task->began_ns;
	if (transfers(engine, task)) /* its chunks may have been computed side by side */
		result->compute_ns = min64(recipe->compute_ns, result->running_ns);
}

static void finish(struct engine *engine, struct task *task, enum outcome outcome,
                   const char *cause)
{
	struct result result = {
		.slot = task->order.slot,
		.outcome = outcome,
		.cold = task->cold,
		.wrote = task->wrote,
	};

	if (outcome == OUTCOME_DONE && task->began_ns)
		add_times(engine, task, &result);
	if (cause)
		snprintf(result.cause, sizeof(result.cause), "%s", cause);
	engine_post(engine, &result);
	if (engine->starving == task)
		engine->starving = NULL;
	release_device(task);
	for (int i = 0; i <= OPERAND_SPILL; i++)
		mapping_unref(task->memory[i]);
	recipe_free(task->own_recipe);
	list_remove(&task->node);
}

static struct recipe_options recipe_options_for(const struct engine *engine,
                                                const struct task *task)
{
	struct recipe_options options = {
		.traits = &engine->traits,
		.flags = task->order.flags,
		.chunk_bytes = engine->chunk_bytes,
		.transform_bytes = engine->traits.transform_bytes,
	};

	for (int side = SIDE_IN; side <= SIDE_OUT; side++)
		options.aligned[side] =
			(task->order.at[side].offset + task->plan->origin[side]) % FFT_ALIGNMENT ==
			0;
	return options;
}

static struct recipe *find_recipe(const struct engine *engine, const struct task *task)
{
	struct recipe_options options = recipe_options_for(engine, task);
	int variant = (options.flags & FFTD_INVERSE ? 1 : 0) +
	              (options.flags & FFTD_OVERWRITE ? 2 : 0) + 4 * options.aligned[SIDE_IN] +
	              8 * options.aligned[SIDE_OUT];
	struct recipe **recipe = &task->plan->recipes[variant];

	if (!*recipe)
		*recipe = recipe_new(&task->plan->description, &options);
	return *recipe;
}

void task_begin(struct engine *engine, struct task *task, const struct order *order)
{
	bool complete = true;

	*task = (struct task){ .order = *order, .plan = table_get(&engine->plans, order->plan) };
	list_init(&task->node);
	list_append(&engine->active, &task->node);
	for (int side = 0; side < SIDES; side++) {
		struct mapping *mapping = table_get(&engine->buffers, order->at[side].buffer);

		if (mapping)
			task->memory[side] = mapping_ref(mapping);
		complete &= mapping ? mapping->host != NULL : !order->at[side].buffer;
	}
	if (!complete || !task->plan || !(task->recipe = find_recipe(engine, task)))
		finish(engine, task, OUTCOME_NO_MEMORY,
		       "the worker could not map a buffer, or one transform exceeds the memory");
}

/* ---- Getting ready ---- */

static int acquire(struct engine *engine, struct task *task)
{
	struct cache *cache =
		task->order.kind == ORDER_PROBE ? &engine->probe_cache : &engine->cache;
	const struct recipe *recipe = task->recipe;

	task->plan_count = 0;
	task->plans = calloc(recipe->ffts.count + 1, sizeof(*task->plans));
	if (!task->plans)
		return backend_no_memory;
	for (int i = 0; i < recipe->ffts.count; i++) {
		if (!(task->plans[i] = cache_acquire(cache, &recipe->ffts.keys[i])))
			return backend_no_memory;
		task->plan_count = i + 1;
	}
	if (!recipe->spill_bytes || task->memory[OPERAND_SPILL] ||
	    task->order.kind == ORDER_PREPARE)
		return 0;
	task->memory[OPERAND_SPILL] = mapping_new(&engine->chores, NULL, -1, recipe->spill_bytes,
	                                          engine->traits.discrete);
	task->order.may_decline = false; /* pinning it would be in vain */
	return task->memory[OPERAND_SPILL] ? 0 : backend_no_memory;
}

static int acquire_blocks(struct engine *engine, struct task *task)
{
	const struct recipe *recipe = task->recipe;
	struct block_key sums = { .plan = task->order.plan,
		                  .recipe = recipe->serial,
		                  .sums = true };
	struct block_key resident = { sums.plan, sums.recipe, task->order.at[SIDE_SECOND], false };
	int code = 0;

	if (recipe->sums_bytes)
		code = blocks_acquire(&engine->blocks, &sums, recipe->sums_bytes, &task->sums);
	if (!code && recipe->resident_bytes)
		code = blocks_acquire(&engine->blocks, &resident, recipe->resident_bytes,
		                      &task->resident);
	if (task->resident && task->resident->filled)
		task->stage = 1;
	return code;
}

/* Sets everything in motion that the task needs, and `ready` once it is all there. */
static int prepare(struct engine *engine, struct task *task)
{
	int code = task->plans ? 0 : acquire(engine, task);
	bool ready = true;

	task->work_bytes = 0;
	for (int i = 0; !code && i < task->plan_count; i++) {
		const struct built_plan *plan = task->plans[i];

		ready &= plan->built;
		if (plan->built) {
			code = plan->failure;
			task->work_bytes = max64(task->work_bytes, plan->work_bytes);
		}
	}
	for (int i = 0; !code && i <= OPERAND_SPILL; i++) {
		if (task->memory[i]) {
			code = mapping_prepare(task->memory[i]);
			ready &= task->memory[i]->device != NULL;
		}
	}
	if (ready && !code && task->order.kind != ORDER_PREPARE)
		code = acquire_blocks(engine, task);
	task->ready = ready && !code;
	task->cold |= !task->ready;
	task->timed = is_to_be_timed(engine, task);
	return code;
}

/* ---- Setbacks ---- */

static bool cannot_restart(const struct task *task)
{
	return task->wrote && (task->order.flags & FFTD_OVERWRITE);
}

static void restart(struct engine *engine, struct task *task)
{
	release_device(task);
	task->ready = task->frugal = false;
	task->cold = true;
	task->stage = 0;
	task->next_chunk = task->began_ns = task->compute_ns = 0;
	task->setback = 0;
	engine->progressed = true;
}

/* Tries ever smaller limits, since one step down may not be enough to split another axis off. */
static bool shrink(const struct engine *engine, struct task *task)
{
	struct recipe_options options = recipe_options_for(engine, task);

	for (int64_t limit = task->recipe->chunk_bytes / 4; limit; limit /= 4) {
		options.chunk_bytes = min64(options.chunk_bytes, limit);
		options.transform_bytes = min64(options.transform_bytes, limit);

		struct recipe *smaller = recipe_new(&task->plan->description, &options);

		if (smaller && smaller->chunk_bytes < task->recipe->chunk_bytes) {
			recipe_free(task->own_recipe);
			task->recipe = task->own_recipe = smaller;
			return true;
		}
		recipe_free(smaller);
	}
	return false;
}

/* False once there is nothing left to try. */
static bool relieve(struct engine *engine, struct task *task)
{
	lanes_trim(&engine->lanes, 0, NEVER);
	switch (task->relief) {
	case RELIEF_TRIM:
		task->relief = RELIEF_EVICT;
		return true;
	case RELIEF_EVICT:
		/* Chores run in order, so the memory is free before any plan is built again. */
		release_device(task);
		engine->cache.counts->evictions += engine->cache.counts->cached;
		cache_flush(&engine->cache);
		blocks_drop(&engine->blocks, 0);
		task->relief = RELIEF_SHRINK;
		return true;
	default:
		release_device(task);
		blocks_drop(&engine->blocks, 0);
		return shrink(engine, task);
	}
}

/* For a task that cannot start over. It had the memory once, so others can only have borrowed it.
 */
static bool resume(struct engine *engine, struct task *task)
{
	if (task->torn || task->resumed_at == task->chunks_issued)
		return false;
	lanes_trim(&engine->lanes, 0, NEVER);
	blocks_drop(&engine->blocks, 0);
	task->resumed_at = task->chunks_issued;
	task->setback = 0;
	engine->progressed = true;
	return true;
}

static void recover(struct engine *engine, struct task *task)
{
	struct verdict verdict = engine_judge(engine, task->setback);

	if (verdict.remedy == REMEDY_FREE_MEMORY) {
		engine->starving = engine->starving ?: task;
		if (engine->starving != task || !list_empty(&engine->lanes.busy))
			return;
		if (cannot_restart(task) && resume(engine, task))
			return;
		if (cannot_restart(task) || task->order.kind == ORDER_PREPARE ||
		    !relieve(engine, task))
			finish(engine, task, OUTCOME_NO_MEMORY, verdict.cause);
		else
			restart(engine, task);
		return;
	}
	if (verdict.remedy == REMEDY_REBUILD_PLAN)
		for (int i = 0; i < task->plan_count; i++)
			cache_drop(task->plans[i]);
	if (verdict.remedy == REMEDY_REFUSE_REQUEST || cannot_restart(task))
		finish(engine, task, OUTCOME_REFUSED, verdict.cause);
	else if (task->rebuilds++ < MAX_REBUILDS)
		restart(engine, task);
	else
		engine_die(engine, verdict.cause);
}

/* ---- Taking turns ---- */

/* The stage that has chunks to give or to wait for, or NULL when the task is complete. */
static const struct stage *current_stage(struct task *task)
{
	for (; task->stage < task->recipe->stage_count; task->stage++, task->next_chunk = 0)
		if (task->in_flight || task->next_chunk < task->recipe->stages[task->stage].chunks)
			return &task->recipe->stages[task->stage];
	return NULL;
}

/* Whether it got ready. While chores keep the driver busy, even a ready job would be held up. */
static bool get_ready(struct engine *engine, struct task *task)
{
	task->setback = prepare(engine, task);
	if (task->setback)
		engine->progressed = true;
	else if (task->order.may_decline && engine->chores.unfinished)
		finish(engine, task, OUTCOME_DECLINED, NULL);
	else if (task->ready && task->order.kind == ORDER_PREPARE)
		finish(engine, task, OUTCOME_DONE, NULL);
	else
		return task->ready;
	return false;
}

/* The lanes drain for a task that is short of memory, but small jobs go on until the last. */
static bool must_yield(const struct engine *engine, const struct task *task)
{
	return engine->starving && engine->starving != task &&
	       !(task->recipe->express && lanes_hold_bulk_work(&engine->lanes));
}

void task_advance(struct engine *engine, struct task *task)
{
	bool cancelled = engine->board->cancelled[task->order.slot] && !cannot_restart(task);

	if (cancelled || task->setback) {
		if (task->in_flight)
			return;
		if (cancelled)
			finish(engine, task, OUTCOME_CANCELLED, NULL);
		else
			recover(engine, task);
		return;
	}
	if (!task->ready && !get_ready(engine, task))
		return;

	const struct stage *stage = current_stage(task);

	if (!stage)
		finish(engine, task, OUTCOME_DONE, NULL);
	else if (task->next_chunk < stage->chunks && !must_yield(engine, task))
		task_issue_chunk(engine, task, stage);
}

void task_chunk_ended(struct engine *engine, struct task *task, const struct lane *lane, int code)
{
	task->in_flight--;
	if (code) {
		task->setback = code;
		task->torn = true;
	}
	if (!task->setback && task->timed)
		task->compute_ns += backend_compute_ns(lane->index);
	if (!task->setback && task->resident)
		task->resident->filled = true; /* by the first chunk, at the latest */
	if (!task->setback && engine->traits.tunes && task->order.kind == ORDER_JOB)
		for (int i = 0; i < task->plan_count; i++)
			cache_credit(task->plans[i], engine->now_ns - lane->started_ns);
	if (!task->setback && !current_stage(task))
		finish(engine, task, OUTCOME_DONE, NULL);
}
