/*
 * The lanes that chunks run on. Each owns its scratch memory and FFT work area, so that plans own
 * none, and keeps them for the next chunk.
 */
#ifndef RUN_LANES_H
#define RUN_LANES_H

#include "daemon/worker/run/cache.h"
#include "daemon/worker/run/kernels.h"
#include "daemon/worker/run/rounds.h"

/* Of element 0. */
struct port_addresses {
	char *host, *device;
};

/* Everything that some steps need in order to run. */
struct chunk {
	const struct steps *steps;
	struct slice slice;                  /* of them */
	struct backend_recording *recording; /* of `unrolled` repeats of the slice, or NULL */
	int64_t unrolled;
	struct built_plan *const *plans;
	struct compiled *const *kernels;
	/* For the whole job, so that memory which suffices for its first chunk does for all. */
	int64_t scratch_bytes, work_area_bytes;
	int64_t working_bytes; /* that running it takes besides, as in struct plan_size */
	int64_t work;
	struct port_addresses *ports; /* HOST_PORTS of them */
	char *blocks[BLOCKS];
	char *work_area;        /* if it is in BLOCK_SCRATCH */
	_Atomic int64_t *turns; /* for its last step, as in struct operands */
	int64_t turn;
	bool timed;
	bool undisturbed; /* by the background thread */
	bool is_lone;     /* as in struct operands */
	int lent_core;    /* as in struct order */
};

struct lane {
	int index;
	char *scratch;
	int64_t scratch_bytes;
	int64_t needed_ns; /* when a chunk last used much of it */

	struct list node;       /* in `busy`, while it has an owner */
	void *owner;            /* of its chunk */
	struct steps own_steps; /* of a chunk that is unlike the others */
	int64_t working_bytes, work, started_ns;
	int64_t due_ns; /* on the awake clock */
	int64_t mark;   /* from the meter */
};

struct lanes {
	const struct traits *traits;
	struct budget *budget;
	struct lane *all;
	struct list busy;
	int64_t busy_work;
	int64_t crowded_until_ns; /* small jobs leave the engine's lane to tiny ones */
};

bool lanes_init(struct lanes *lanes, const struct traits *traits, struct budget *budget);
void lanes_destroy(struct lanes *lanes);

/* A free lane of that kind, if possible with memory enough for the chunk, or NULL. */
struct lane *lanes_find(struct lanes *lanes, bool express, const struct chunk *chunk,
                        int64_t now_ns);
bool lane_fits(const struct lane *lane, const struct chunk *chunk);

/* What the lane takes from the budget for the chunk, if it has no memory yet; and as it is. */
int64_t chunk_bytes(const struct chunk *chunk);
int64_t lane_missing_bytes(const struct lane *lane, const struct chunk *chunk);

/* These return 0 or a backend code. After lane_start() fails, the lane needs backend_drain(). */
int lane_grow(struct lanes *lanes, struct lane *lane, const struct chunk *chunk);
int lane_start(struct lane *lane, const struct chunk *chunk);

/* Records `unrolled` repeats of its slice. NULL if the backend cannot. */
struct backend_recording *lane_record(struct lane *lane, const struct chunk *chunk);

void lane_occupy(struct lanes *lanes, struct lane *lane, const struct chunk *chunk, void *owner);
void lane_vacate(struct lanes *lanes, struct lane *lane);
bool lanes_hold_bulk_work(const struct lanes *lanes);
bool lanes_need_polling(const struct lanes *lanes); /* one is busy that will wake nobody */

/* For a lane whose chunk has ended: notes whether small jobs are in each other's way. */
void lanes_watch_for_crowd(struct lanes *lanes, const struct lane *lane, bool orders_wait,
                           int64_t now_ns);

/*
 * Frees the memory of each idle lane that has more than `keep_bytes` and last needed it before
 * `unused_since_ns`. Returns whether any lane still has more.
 */
bool lanes_trim(struct lanes *lanes, int64_t keep_bytes, int64_t unused_since_ns);

#endif
