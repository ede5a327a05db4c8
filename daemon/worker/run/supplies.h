/* All that one task holds in order to run: its recipe, memory and built plans. */
#ifndef RUN_SUPPLIES_H
#define RUN_SUPPLIES_H

#include "daemon/worker/run/resources.h"

struct supplies {
	struct resources *resources;
	const struct order *order;
	struct known_plan *plan;
	const struct arguments *arguments; /* of a program's job, or NULL */
	const struct region *at;           /* one for each of its ports */
	struct variant *variant;           /* once it has a recipe */
	struct draft draft;
	struct mapping *memory[HOST_PORTS];

	bool promised;
	struct promise promise;
	struct built_plan **plans;       /* one for each of the recipe's keys */
	struct built_plan *few_plans[4]; /* which spare most jobs an allocation */
	int plan_count;
	struct compiled **kernels; /* likewise */
	int kernel_count;
	struct block *blocks[BLOCKS];
	struct block **copies; /* of resident files, by port; NULL if it uses none */
	bool uses_checkpoints; /* most loops end before they save one, and never pin them */
	bool awaits_room;      /* which is why it is the starving one */

	/* Why the last call did not get what it wanted. With neither, it has only to wait. */
	int setback;      /* a backend code */
	char refusal[96]; /* there is nothing to be done about it */
	bool is_unable;   /* and it is not for want of memory */
	bool over_user_limit;
};

static inline struct slot_gauges *supplies_gauges(const struct supplies *s)
{
	return &s->resources->board->slots[s->order->slot];
}

/*
 * For zeroed supplies. False, with a refusal, if the order can never run here. Either way, release
 * them later.
 */
bool supplies_find(struct supplies *s, struct resources *resources, const struct order *order);

/* Whether it has its recipe, and is not waiting for a smaller one. */
bool supplies_await_recipe(struct supplies *s);

/* Whether the background is at its recipe, so that they cannot be released yet. */
static inline bool supplies_are_drafting(const struct supplies *s)
{
	return operation_is_pending(&s->draft.operation);
}

/* With a recipe: sets everything in motion that is missing, and returns whether it is all there. */
bool supplies_gather(struct supplies *s);

/* Keeps what was set in motion going once the task has gone, for the jobs that will follow it. */
void supplies_order_ahead(struct supplies *s);

/* For a slice that reads or writes the checkpoints: whether the device can reach them yet. */
bool supplies_await_checkpoints(struct supplies *s);

/*
 * Sees to it that the lane has the memory for the chunk. One that is `extra` gets only what is to
 * spare.
 */
bool supplies_provide(struct supplies *s, struct lane *lane, const struct chunk *chunk, bool extra);

/* For a task that has got what it was short of. */
void supplies_stop_starving(struct supplies *s);

/* The start of the memory of one of its ports. */
char *supplies_host(const struct supplies *s, int port);

/* Fills in the chunk's addresses, from the offsets of stage_chunk(). */
void supplies_locate(const struct supplies *s, const int64_t offsets[ALL_PORTS],
                     struct chunk *chunk);

/* Lets go of what was gathered, so that the task can start over. */
void supplies_return(struct supplies *s);

/* For memory that others hold: starts over with smaller chunks. False if that cannot be. */
bool supplies_give_way(struct supplies *s);

void supplies_release(struct supplies *s);

#endif
