/*
 * One order, from its arrival to its result. A task gathers its plans and memory, hands out its
 * chunks, and after a setback that leaves the device usable, removes the cause and starts over.
 */
#ifndef WORKER_TASK_H
#define WORKER_TASK_H

#include "daemon/worker/blocks.h"
#include "daemon/worker/mapping.h"
#include "daemon/worker/recipe.h"

struct engine;

/* The next thing to try when memory is short. */
enum relief {
	RELIEF_TRIM,
	RELIEF_EVICT,
	RELIEF_SHRINK,
};

struct task {
	struct list node;
	struct order order;
	struct known_plan *plan;
	struct recipe *recipe;
	struct recipe *own_recipe; /* with smaller chunks than the plan's */
	struct mapping *memory[OPERAND_SPILL + 1];
	struct block *resident, *sums;
	struct built_plan **plans; /* one for each of the recipe's keys */
	int plan_count;
	int64_t work_bytes;

	bool ready;
	bool frugal; /* takes only the lanes that already have the memory */
	bool cold, wrote;
	int stage, in_flight;
	int64_t next_chunk, chunks_issued;
	int64_t began_ns; /* its first chunk */
	bool timed;
	int64_t compute_ns; /* of all chunks, if so */

	int setback; /* a backend code */
	bool torn;   /* a chunk failed half way */
	enum relief relief;
	int rebuilds;
	int64_t resumed_at; /* chunks issued */
};

void task_begin(struct engine *engine, struct task *task, const struct order *order);

/* Hands out at most one chunk. Either of these may end the task. */
void task_advance(struct engine *engine, struct task *task);
void task_chunk_ended(struct engine *engine, struct task *task, const struct lane *lane, int code);

/* In issue.c. Does nothing if no lane is free, and sets `setback` if it fails. */
void task_issue_chunk(struct engine *engine, struct task *task, const struct stage *stage);

#endif
