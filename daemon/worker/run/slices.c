#include "daemon/worker/run/slices.h"

#include <stdlib.h>

/* A body's recording stays with the scratch memory that it works in, for the next job there. */
struct bodies {
	uint64_t fingerprint; /* of all else that the recordings name */
	struct body {
		bool has_run, was_tried;
		struct backend_recording *recording;
	} list[MAX_LOOPS];
	int64_t per_slice[MAX_LOOPS];
};

struct slices {
	struct supplies *supplies;
	struct rounds rounds;
	struct bodies *bodies;
};

static const struct stage *stage_of(const struct supplies *supplies)
{
	return &supplies->variant->recipe->stages[FIRST_STAGE];
}

static uint64_t fingerprint_of(const struct supplies *s)
{
	const struct block *constants = s->blocks[BLOCK_CONSTANTS];
	uint64_t hash = constants ? (uintptr_t)constants->memory : 0;

	for (int i = 0; i < s->plan_count; i++)
		hash = hash_mix(hash, s->plans[i]->serial);
	for (int i = 0; i < s->kernel_count; i++)
		hash = hash_mix(hash, s->kernels[i]->serial);
	for (int port = 0; s->copies && port < s->plan->port_count; port++)
		if (s->copies[port])
			hash = hash_mix(hash,
			                (uintptr_t)s->copies[port]->memory + s->at[port].offset);
	return hash;
}

static void forget_bodies(void *kept)
{
	struct bodies *bodies = kept;

	for (int i = 0; i < MAX_LOOPS; i++)
		if (bodies->list[i].recording)
			backend_forget_recording(bodies->list[i].recording);
	free(bodies);
}

static struct bodies *bodies_for(const struct supplies *s)
{
	struct block *scratch = s->blocks[BLOCK_SCRATCH];
	struct bodies *bodies = scratch->kept;

	if (bodies && bodies->fingerprint == fingerprint_of(s))
		return bodies;
	if (bodies)
		forget_bodies(bodies);
	scratch->forget = forget_bodies;
	scratch->kept = bodies = calloc(1, sizeof(*bodies));
	if (bodies)
		bodies->fingerprint = fingerprint_of(s);
	return bodies;
}

static void show_progress(const struct slices *slices)
{
	struct slot_gauges *gauges = supplies_gauges(slices->supplies);
	int64_t done, all;

	rounds_count(&slices->rounds, &done, &all);
	gauge_set(&gauges->rounds, all);
	gauge_set(&gauges->rounds_done, done);
}

struct slices *slices_new(struct supplies *supplies)
{
	struct bodies *bodies = bodies_for(supplies);
	struct slices *slices = bodies ? malloc(sizeof(*slices)) : NULL;
	char *checkpoints = supplies_host(supplies, supplies->plan->checkpoint_port);

	if (!slices)
		return NULL;
	slices->supplies = supplies;
	slices->bodies = bodies;
	slices->rounds = (struct rounds){ .steps = &stage_of(supplies)->usual,
		                          .counts = supplies->arguments->counts,
		                          .head = (struct checkpoint_head *)checkpoints,
		                          .per_slice = bodies->per_slice };
	rounds_begin(&slices->rounds, supplies->resources->now_ns);
	show_progress(slices);
	return slices;
}

void slices_free(struct slices *slices)
{
	if (slices)
		gauge_set(&supplies_gauges(slices->supplies)->rounds, 0);
	free(slices);
}

bool slices_are_ready(struct slices *slices)
{
	return !slices->rounds.slice.uses_checkpoints ||
	       supplies_await_checkpoints(slices->supplies);
}

/* A body is recorded once it has run, and a slice has come to hold enough of its rounds. */
static void use_recording(struct body *body, const struct loop *loop, struct lane *lane,
                          struct chunk *chunk)
{
	chunk->unrolled = rounds_to_unroll(loop);
	if (body->has_run && !body->was_tried && chunk->undisturbed && chunk->unrolled &&
	    chunk->slice.repeats >= chunk->unrolled) {
		body->was_tried = true;
		body->recording = lane_record(lane, chunk);
	}
	body->has_run = true;
	chunk->recording = body->recording;
}

void slices_fill_in(struct slices *slices, struct lane *lane, struct chunk *chunk)
{
	const struct supplies *s = slices->supplies;
	const struct steps *steps = &stage_of(s)->usual;
	const struct slice *slice = &slices->rounds.slice;
	int64_t offsets[ALL_PORTS] = { 0 };

	offsets[s->plan->checkpoint_port] = slice->checkpoint_shift;
	supplies_locate(s, offsets, chunk);
	chunk->steps = steps;
	chunk->slice = *slice;
	/* A slice that repeats is short, so this is the most that any takes. */
	for (int i = 0; i < steps->loop_count; i++)
		chunk->work = max64(chunk->work, steps->loops[i].work);
	if (slice->loop >= 0)
		use_recording(&slices->bodies->list[slice->loop], &steps->loops[slice->loop], lane,
		              chunk);
}

bool slices_advance(struct slices *slices, const struct lane *lane)
{
	const struct supplies *s = slices->supplies;

	if (!slices->rounds.is_over)
		rounds_advance(&slices->rounds, lane->started_ns, s->resources->now_ns);
	if (slices->rounds.has_saved)
		s->resources->board->advanced[s->order->slot] = true;
	show_progress(slices);
	return !slices->rounds.is_over;
}
