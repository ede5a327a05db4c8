/*
 * The lanes that chunks run on. Each owns its scratch memory and FFT work area, so that plans own
 * none, and keeps them for the next chunk.
 */
#ifndef WORKER_LANES_H
#define WORKER_LANES_H

#include "daemon/worker/cache.h"
#include "daemon/worker/program.h"

struct task;

struct lane {
	int index;
	char *scratch;
	int64_t scratch_bytes;
	int64_t needed_ns; /* when a chunk last used much of it */

	struct list node; /* in `busy`, while it has a task */
	struct task *task;
	struct step *own_steps; /* of a chunk that is unlike the others */
	int64_t chunk_bytes, started_ns, due_ns;
};

struct lanes {
	const struct traits *traits;
	struct gauges *gauges;
	int64_t budget_bytes; /* 0: none */
	struct lane *all;
	struct list busy;
	int64_t busy_bytes;
};

/* Everything that a program needs in order to run. */
struct chunk {
	const struct program *program;
	struct built_plan *const *plans;
	/* For the whole job, so that memory which suffices for its first chunk does for all. */
	int64_t scratch_bytes, work_bytes;
	char *host[SIDES], *device[SIDES]; /* of element 0 */
	char *resident;
	bool timed;
	bool undisturbed; /* by chores */
};

bool lanes_init(struct lanes *lanes, const struct traits *traits, struct gauges *gauges,
                int64_t budget_bytes);
void lanes_destroy(struct lanes *lanes);

/* A free lane of that kind, if possible with memory enough for the chunk, or NULL. */
struct lane *lanes_find(struct lanes *lanes, bool express, const struct chunk *chunk);
bool lane_fits(const struct lane *lane, const struct chunk *chunk);

/* These return 0 or a backend code. After lane_start() fails, the lane needs backend_drain(). */
int lanes_allocate(struct lanes *lanes, int64_t bytes, char **memory);
int lane_grow(struct lanes *lanes, struct lane *lane, const struct chunk *chunk);
int lane_start(struct lane *lane, const struct chunk *chunk);

void lanes_free(struct lanes *lanes, char *memory, int64_t bytes);

void lane_occupy(struct lanes *lanes, struct lane *lane, struct task *task);
void lane_vacate(struct lanes *lanes, struct lane *lane);
bool lanes_hold_bulk_work(const struct lanes *lanes);

/*
 * Frees the memory of each idle lane that has more than `keep_bytes` and last needed it before
 * `unused_since_ns`. Returns whether any lane still has more.
 */
bool lanes_trim(struct lanes *lanes, int64_t keep_bytes, int64_t unused_since_ns);

#endif
