/*
 * One order, from its arrival to its result. A task gathers its supplies, hands out its chunks, and
 * after a setback that leaves the device usable, removes the cause and starts over.
 */
#ifndef RUN_TASK_H
#define RUN_TASK_H

#include "daemon/worker/run/slices.h"

/* The next thing to try when the device is short of memory. */
enum relief {
	RELIEF_TRIM,
	RELIEF_EVICT,
	RELIEF_SHRINK,
};

struct task {
	struct list node; /* the engine's */
	struct order order;
	struct supplies supplies;
	struct result result; /* complete once it has ended */
	bool ended;

	bool ready;
	bool frugal; /* takes only the lanes that already have the memory */
	int stage, in_flight;
	int64_t next_chunk, chunks_issued;
	_Atomic int64_t turns; /* of the stage that takes them */
	int64_t began_ns;      /* its first chunk, on the awake clock */
	bool timed;
	int64_t compute_ns; /* of all chunks, if so */

	struct slices *slices; /* once a job with loops has come to them */

	bool torn; /* a chunk failed half way */
	enum relief relief;
	int rebuilds;
	int64_t resumed_at; /* chunks issued */
};

/* Any of these three may end the task. The first takes a zeroed one. */
void task_begin(struct task *task, struct resources *resources, const struct order *order);

/* Hands out at most one chunk. Returns whether it did, and has more that could run beside it. */
bool task_advance(struct task *task, bool cancelled);
void task_chunk_ended(struct task *task, const struct lane *lane, int code);

/* For one that has ended. It is left zeroed, so that the next order need not wait for that. */
void task_destroy(struct task *task);

#endif
