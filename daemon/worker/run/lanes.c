#include "daemon/worker/run/lanes.h"

#include <stdlib.h>

#include "daemon/worker/run/drill.h"

#define CROWD_NS MILLISECOND /* that small jobs count as many, after two have met */
#define LONG_WORK 20000000   /* about a millisecond's */

static int lane_count(const struct lanes *lanes)
{
	return lanes->traits->express_lanes + lanes->traits->bulk_lanes;
}

bool lanes_init(struct lanes *lanes, const struct traits *traits, struct budget *budget)
{
	*lanes = (struct lanes){ .traits = traits, .budget = budget };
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
	return chunk->scratch_bytes + chunk->work_area_bytes;
}

bool lane_fits(const struct lane *lane, const struct chunk *chunk)
{
	return lane->scratch_bytes >= scratch_needed(chunk);
}

static bool is_express(const struct lanes *lanes, const struct lane *lane)
{
	return lane->index < lanes->traits->express_lanes;
}

void lanes_watch_for_crowd(struct lanes *lanes, const struct lane *lane, bool orders_wait,
                           int64_t now_ns)
{
	bool met = orders_wait;

	if (!is_express(lanes, lane))
		return;
	list_for_each (other, &lanes->busy, struct lane, node)
		met |= other != lane && is_express(lanes, other);
	if (met)
		lanes->crowded_until_ns = now_ns + CROWD_NS;
}

/*
 * That is quickest for a small job, but not for those that wait meanwhile. Yet it is better than
 * waiting for a thread that has a long chunk.
 */
static bool suits_engine(const struct lanes *lanes, const struct chunk *chunk, int64_t now_ns)
{
	if (chunk->work < TINY_WORK || now_ns >= lanes->crowded_until_ns ||
	    lanes->traits->express_lanes == 1)
		return true;
	list_for_each (lane, &lanes->busy, struct lane, node)
		if (lane->work > LONG_WORK && !is_express(lanes, lane))
			return true;
	return false;
}

struct lane *lanes_find(struct lanes *lanes, bool express, const struct chunk *chunk,
                        int64_t now_ns)
{
	struct lane *bulk = lanes->all + lanes->traits->express_lanes, *found = NULL;
	struct lane *first = express ? lanes->all : bulk;
	struct lane *end = express ? bulk : lanes->all + lane_count(lanes);

	if (express && lanes->traits->engine_has_lane) {
		if (suits_engine(lanes, chunk, now_ns))
			return first->owner ? NULL : first;
		first++;
	}
	for (struct lane *lane = first; lane < end; lane++) {
		if (lane->owner)
			continue;
		if (lane_fits(lane, chunk))
			return lane;
		if (!found)
			found = lane;
	}
	return found;
}

int64_t chunk_bytes(const struct chunk *chunk)
{
	return scratch_needed(chunk) + chunk->working_bytes;
}

int64_t lane_missing_bytes(const struct lane *lane, const struct chunk *chunk)
{
	return max64(scratch_needed(chunk) - lane->scratch_bytes, 0) + chunk->working_bytes;
}

static void lane_free_scratch(struct lanes *lanes, struct lane *lane)
{
	budget_free(lanes->budget, lane->scratch, lane->scratch_bytes);
	lane->scratch = NULL;
	lane->scratch_bytes = 0;
}

/* If there is room, it takes up to a quarter more, so that slowly growing jobs seldom come here. */
int lane_grow(struct lanes *lanes, struct lane *lane, const struct chunk *chunk)
{
	int64_t needed = scratch_needed(chunk);
	int64_t bytes = round_up(needed, power_of_two_below(needed / 4));

	lane_free_scratch(lanes, lane);
	if (!budget_has_room(lanes->budget, bytes + chunk->working_bytes))
		bytes = needed;

	int code = budget_allocate(lanes->budget, bytes, &lane->scratch);

	lane->scratch_bytes = code ? 0 : bytes;
	return code;
}

/* An empty array has no memory. */
static char *displaced(char *base, int64_t offset)
{
	return base ? base + offset : NULL;
}

static char *address_of(const struct lane *lane, const struct chunk *chunk, const struct step *step,
                        struct location at)
{
	if (at.space == SPACE_SCRATCH)
		return displaced(chunk->blocks[BLOCK_SCRATCH] ?: lane->scratch,
		                 chunk->steps->slots[at.slot].offset + at.offset);
	if (at.space == SPACE_BLOCK)
		return displaced(chunk->blocks[at.slot], at.offset);
	if (at.space == SPACE_HOST && step->kind == STEP_COPY)
		return displaced(chunk->ports[at.slot].host, at.offset);
	return displaced(chunk->ports[at.slot].device, at.offset);
}

static int launch(const struct lane *lane, const struct chunk *chunk, const struct step *step)
{
	char *arrays[MAX_ACCESSES];
	struct operands operands = {
		.from = address_of(lane, chunk, step, step->from),
		.to = address_of(lane, chunk, step, step->to),
		.with = address_of(lane, chunk, step, step->with),
		.plan = step->kind == STEP_FFT ? chunk->plans[step->fft.plan]->plan : NULL,
		.work = chunk->work_area ?: displaced(lane->scratch, chunk->scratch_bytes),
		.turns = step == &chunk->steps->list[chunk->steps->count - 1] ? chunk->turns : NULL,
		.turn = chunk->turn,
		.timed = chunk->timed,
		.undisturbed = chunk->undisturbed,
		.is_lone = chunk->is_lone,
	};

	if (step->kind == STEP_KERNEL) {
		for (int i = 0; i < step->kernel->expression.access_count; i++)
			arrays[i] = address_of(lane, chunk, step, step->kernel->arrays[i].at);
		operands.kernel = chunk->kernels[step->kernel->key]->kernel;
		operands.arrays = arrays;
	}
	return backend_step(lane->index, step, &operands);
}

static int launch_range(const struct lane *lane, const struct chunk *chunk, int first, int end)
{
	static const Wire__Drill__Primitive primitives[] = {
		[STEP_COPY] = WIRE__DRILL__PRIMITIVE__COPY,
		[STEP_MOVE] = WIRE__DRILL__PRIMITIVE__MOVE,
		[STEP_FFT] = WIRE__DRILL__PRIMITIVE__FFT,
		[STEP_MAP] = WIRE__DRILL__PRIMITIVE__MAP,
		[STEP_KERNEL] = WIRE__DRILL__PRIMITIVE__MAP,
	};
	int code = 0;

	for (int i = first; !code && i < end; i++) {
		const struct step *step = &chunk->steps->list[i];

		code = drill_code(primitives[step->kind]) ?: launch(lane, chunk, step);
	}
	return code;
}

int lane_start(struct lane *lane, const struct chunk *chunk)
{
	const struct slice *slice = &chunk->slice;
	int64_t repeats = slice->first < slice->end ? slice->repeats : 0;
	int code = 0;

	if (scratch_needed(chunk) > lane->scratch_bytes / 4)
		lane->needed_ns = lane->started_ns;
	for (; !code && chunk->recording && repeats >= chunk->unrolled; repeats -= chunk->unrolled)
		code = DRILLED(MAP, backend_replay(lane->index, chunk->recording));
	for (; !code && repeats; repeats--)
		code = launch_range(lane, chunk, slice->first, slice->end);
	code = code ?: launch_range(lane, chunk, slice->end, slice->tail_end);
	return code ?: DRILLED(COMMIT, backend_commit(lane->index, chunk->lent_core));
}

/* Whatever goes wrong here comes back when the same steps are launched. */
struct backend_recording *lane_record(struct lane *lane, const struct chunk *chunk)
{
	int code = 0;

	if (!backend_begin_recording(lane->index))
		return NULL;
	for (int64_t round = 0; round < chunk->unrolled; round++)
		for (int i = chunk->slice.first; !code && i < chunk->slice.end; i++)
			code = launch(lane, chunk, &chunk->steps->list[i]);
	return backend_end_recording(lane->index, !code);
}

void lane_occupy(struct lanes *lanes, struct lane *lane, const struct chunk *chunk, void *owner)
{
	lane->owner = owner;
	lane->work = chunk->work;
	lane->working_bytes = chunk->working_bytes;
	list_append(&lanes->busy, &lane->node);
	lanes->busy_work += lane->work;
	budget_take(lanes->budget, MEMORY_SCRATCH, lane->working_bytes);
}

void lane_vacate(struct lanes *lanes, struct lane *lane)
{
	steps_destroy(&lane->own_steps);
	lane->owner = NULL;
	list_remove(&lane->node);
	lanes->busy_work -= lane->work;
	budget_take(lanes->budget, MEMORY_SCRATCH, -lane->working_bytes);
}

bool lanes_hold_bulk_work(const struct lanes *lanes)
{
	list_for_each (lane, &lanes->busy, struct lane, node)
		if (!is_express(lanes, lane))
			return true;
	return false;
}

bool lanes_need_polling(const struct lanes *lanes)
{
	list_for_each (lane, &lanes->busy, struct lane, node)
		if (lane->index < lanes->traits->polled_lanes)
			return true;
	return false;
}

bool lanes_trim(struct lanes *lanes, int64_t keep_bytes, int64_t unused_since_ns)
{
	bool more = false;

	for (struct lane *lane = lanes->all; lane < lanes->all + lane_count(lanes); lane++) {
		if (!lane->owner && lane->scratch_bytes > keep_bytes &&
		    lane->needed_ns < unused_since_ns)
			lane_free_scratch(lanes, lane);
		more |= lane->scratch_bytes > keep_bytes;
	}
	return more;
}
