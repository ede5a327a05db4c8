#include "daemon/worker/lanes.h"

#include <stdlib.h>

#include "daemon/worker/drill.h"

static int lane_count(const struct lanes *lanes)
{
	return lanes->traits->express_lanes + lanes->traits->bulk_lanes;
}

bool lanes_init(struct lanes *lanes, const struct traits *traits, struct gauges *gauges,
                int64_t budget_bytes)
{
	*lanes = (struct lanes){ .traits = traits, .gauges = gauges, .budget_bytes = budget_bytes };
	list_init(&lanes->busy);
	lanes->all = calloc(lane_count(lanes), sizeof(*lanes->all));
	if (!lanes->all)
		return false;
	for (int i = 0; i < lane_count(lanes); i++) {
		lanes->all[i].index = i;
		list_init(&lanes->all[i].node);
	}
	return true;
}

void lanes_destroy(struct lanes *lanes)
{
	lanes_trim(lanes, 0, NEVER);
	free(lanes->all);
}

static int64_t scratch_needed(const struct chunk *chunk)
{
	return chunk->scratch_bytes + chunk->work_bytes;
}

bool lane_fits(const struct lane *lane, const struct chunk *chunk)
{
	return lane->scratch_bytes >= scratch_needed(chunk);
}

struct lane *lanes_find(struct lanes *lanes, bool express, const struct chunk *chunk)
{
	struct lane *bulk = lanes->all + lanes->traits->express_lanes, *found = NULL;
	struct lane *end = express ? bulk : lanes->all + lane_count(lanes);

	for (struct lane *lane = express ? lanes->all : bulk; lane < end; lane++) {
		if (lane->task)
			continue;
		if (lane_fits(lane, chunk))
			return lane;
		if (!found)
			found = lane;
	}
	return found;
}

int lanes_allocate(struct lanes *lanes, int64_t bytes, char **memory)
{
	void *allocated = NULL;

	if (lanes->budget_bytes && lanes->gauges->scratch_bytes + bytes > lanes->budget_bytes)
		return backend_no_memory;

	int code = DRILLED(ALLOC, backend_alloc(bytes, &allocated));

	if (!code) {
		*memory = allocated;
		lanes->gauges->scratch_bytes += bytes;
	}
	return code;
}

void lanes_free(struct lanes *lanes, char *memory, int64_t bytes)
{
	if (memory)
		backend_free(memory);
	lanes->gauges->scratch_bytes -= bytes;
}

static void lane_free_scratch(struct lanes *lanes, struct lane *lane)
{
	lanes_free(lanes, lane->scratch, lane->scratch_bytes);
	lane->scratch = NULL;
	lane->scratch_bytes = 0;
}

/* Sizes are rounded up by at most a quarter, so that slowly growing jobs seldom reallocate. */
int lane_grow(struct lanes *lanes, struct lane *lane, const struct chunk *chunk)
{
	int64_t needed = scratch_needed(chunk);
	int64_t bytes = round_up(needed, power_of_two_below(needed / 4));

	lane_free_scratch(lanes, lane);

	int code = lanes_allocate(lanes, bytes, &lane->scratch);

	lane->scratch_bytes = code ? 0 : bytes;
	return code;
}

static char *scratch_at(const struct lane *lane, int64_t offset)
{
	return lane->scratch ? lane->scratch + offset : NULL;
}

static char *address_of(const struct lane *lane, const struct chunk *chunk, const struct step *step,
                        struct location at)
{
	if (at.place >= PLACE_A)
		return scratch_at(lane,
		                  (at.place - PLACE_A) * chunk->program->part_bytes + at.offset);

	char *base = at.place == PLACE_RESIDENT
	                     ? chunk->resident
	                     : (step->kind == STEP_COPY ? chunk->host : chunk->device)[at.place];

	return base ? base + at.offset : NULL; /* an empty input has no buffer */
}

int lane_start(struct lane *lane, const struct chunk *chunk)
{
	static const Wire__Drill__Primitive primitives[] = {
		[STEP_COPY] = WIRE__DRILL__PRIMITIVE__COPY,
		[STEP_MOVE] = WIRE__DRILL__PRIMITIVE__MOVE,
		[STEP_FFT] = WIRE__DRILL__PRIMITIVE__FFT,
		[STEP_MAP] = WIRE__DRILL__PRIMITIVE__MAP,
	};
	const struct program *program = chunk->program;

	if (scratch_needed(chunk) > lane->scratch_bytes / 4)
		lane->needed_ns = lane->started_ns;
	for (const struct step *step = program->steps; step < program->steps + program->count;
	     step++) {
		struct operands operands = {
			.from = address_of(lane, chunk, step, step->from),
			.to = address_of(lane, chunk, step, step->to),
			.with = address_of(lane, chunk, step, step->with),
			.plan = step->kind == STEP_FFT ? chunk->plans[step->fft.plan]->plan : NULL,
			.work = scratch_at(lane, chunk->scratch_bytes),
			.timed = chunk->timed,
			.undisturbed = chunk->undisturbed,
		};
		int code = drill_code(primitives[step->kind])
		                   ?: backend_step(lane->index, step, &operands);

		if (code)
			return code;
	}
	return DRILLED(COMMIT, backend_commit(lane->index));
}

void lane_occupy(struct lanes *lanes, struct lane *lane, struct task *task)
{
	lane->task = task;
	list_append(&lanes->busy, &lane->node);
	lanes->busy_bytes += lane->chunk_bytes;
}

void lane_vacate(struct lanes *lanes, struct lane *lane)
{
	free(lane->own_steps);
	lane->own_steps = NULL;
	lane->task = NULL;
	list_remove(&lane->node);
	lanes->busy_bytes -= lane->chunk_bytes;
}

bool lanes_hold_bulk_work(const struct lanes *lanes)
{
	list_for_each (lane, &lanes->busy, struct lane, node)
		if (lane->index >= lanes->traits->express_lanes)
			return true;
	return false;
}

bool lanes_trim(struct lanes *lanes, int64_t keep_bytes, int64_t unused_since_ns)
{
	bool more = false;

	for (struct lane *lane = lanes->all; lane < lanes->all + lane_count(lanes); lane++) {
		if (!lane->task && lane->scratch_bytes > keep_bytes &&
		    lane->needed_ns < unused_since_ns)
			lane_free_scratch(lanes, lane);
		more |= lane->scratch_bytes > keep_bytes;
	}
	return more;
}
