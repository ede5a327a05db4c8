/* Putting one chunk of a task on a lane. */
#include <stdlib.h>

#include "daemon/worker/engine.h"

static void locate(const struct task *task, enum operand operand, int64_t offset, char **host,
                   char **device)
{
	if (operand == OPERAND_SUMS) {
		*host = *device = task->sums->memory + offset;
	} else if (task->memory[operand]) {
		offset += operand == OPERAND_SPILL ? 0 : task->order.at[operand].offset;
		*host = task->memory[operand]->host + offset;
		*device = task->memory[operand]->device + offset;
	}
}

/* Fills in the rest of the chunk. Returns 0 or a backend code. */
static int take_next_chunk(const struct task *task, const struct stage *stage, struct chunk *chunk,
                           struct program *own)
{
	int64_t offsets[SIDES];

	chunk->program = stage_chunk(stage, task->next_chunk, &task->recipe->ffts, own, offsets);
	if (!chunk->program)
		return backend_no_memory;
	chunk->scratch_bytes =
		max64(chunk->scratch_bytes, chunk->program->parts * chunk->program->part_bytes);
	chunk->resident = task->resident ? task->resident->memory : NULL;
	for (int side = 0; side < SIDES; side++)
		locate(task, stage->operand[side], offsets[side], &chunk->host[side],
		       &chunk->device[side]);
	return 0;
}

/* False if the lane cannot have the memory. With other chunks running, that is no setback. */
static bool provide(struct engine *engine, struct task *task, struct lane *lane,
                    const struct chunk *chunk)
{
	if (lane_fits(lane, chunk))
		return true;

	int code = lane_grow(&engine->lanes, lane, chunk);

	task->cold = true;
	engine->trim_ns = min64(engine->trim_ns, engine->now_ns + TRIM_AFTER_NS);
	if (code && task->in_flight && engine_judge(engine, code).remedy == REMEDY_FREE_MEMORY)
		task->frugal = true;
	else
		task->setback = code;
	return !code;
}

static bool start(struct engine *engine, struct task *task, struct lane *lane,
                  const struct stage *stage, const struct chunk *chunk)
{
	lane->started_ns = engine->now_ns;
	task->began_ns = task->began_ns ?: engine->now_ns;
	lane->chunk_bytes = stage->chunk_bytes;
	/* It may have to wait for the chunks that are already running. */
	lane->due_ns =
		lane->started_ns +
		allowance_ns(engine->deadline_ns, engine->lanes.busy_bytes + lane->chunk_bytes);
	task->wrote |= stage->options.phase != PHASE_CONSTANTS;
	task->setback = lane_start(lane, chunk);
	if (task->setback) {
		task->torn = true;
		engine_abandon_lane(engine, lane, task->setback);
		return false;
	}
	lane_occupy(&engine->lanes, lane, task);
	if (engine->starving == task)
		engine->starving = NULL;
	task->in_flight++;
	task->next_chunk++;
	task->chunks_issued++;
	/* To the back of the queue, so that a long job takes turns with short ones. */
	if (task->next_chunk < stage->chunks)
		list_append(&engine->active, &task->node);
	return true;
}

void task_issue_chunk(struct engine *engine, struct task *task, const struct stage *stage)
{
	struct chunk chunk = { .plans = task->plans,
		               .scratch_bytes = task->recipe->scratch_bytes,
		               .work_bytes = task->work_bytes,
		               .timed = task->timed,
		               .undisturbed = !engine->chores.unfinished };
	struct lane *lane = lanes_find(&engine->lanes, task->recipe->express, &chunk);
	struct program own = { 0 };

	if (!lane || (task->frugal && task->in_flight && !lane_fits(lane, &chunk)))
		return;
	engine->progressed = true;
	task->setback = take_next_chunk(task, stage, &chunk, &own);
	if (!task->setback && provide(engine, task, lane, &chunk) &&
	    start(engine, task, lane, stage, &chunk))
		lane->own_steps = own.steps;
	else
		free(own.steps);
}
