/*
 * Built plans, shared by all jobs. A plan that is dropped while in use lives on until its last user
 * lets go, so dropping one is always safe. One that loses its users before its turn is never built.
 */
#ifndef RUN_CACHE_H
#define RUN_CACHE_H

#include "daemon/control/board.h"
#include "daemon/worker/backend/backend.h"
#include "daemon/worker/compile/steps.h"
#include "daemon/worker/run/background.h"
#include "daemon/worker/run/budget.h"

struct cache {
	struct background *background, *tuner;
	struct budget *budget;
	struct cache_counts *counts;
	int64_t max_plans, max_bytes;
	void *tree; /* tsearch(3), by key */
	struct recency recency;
	/* Plans larger than the whole cache, which stay only as long as scratch memory does. */
	struct recency outsize;
};

struct built_plan {
	struct fft_key key; /* first, for the tree */
	struct cache *cache;
	struct recent recent; /* until it is dropped */
	int users;
	uint64_t serial;
	struct plan_size size;

	bool built; /* the next three are set */
	int failure;
	struct backend_plan *plan;
	int64_t work_bytes;

	int64_t hits, busy_ns;
	bool tuned; /* or is being tuned */
	struct operation operation;
};

/* For a cache whose first six fields are set. */
void cache_init(struct cache *cache);

/* The room that cache_acquire() of those keys would take from the budget. */
int64_t cache_missing_bytes(const struct cache *cache, const struct keys *keys);

/* Finds the plan, or starts building it. NULL if memory ran out. */
struct built_plan *cache_acquire(struct cache *cache, const struct fft_key *key, uint32_t uid);
void cache_release(struct built_plan *plan);

/* The next cache_acquire() of its key will build a new one. The caller must be using it. */
void cache_drop(struct built_plan *plan);
void cache_flush(struct cache *cache);

/* Evicts unused plans until the budget will have that much room. */
void cache_make_room(struct cache *cache, int64_t bytes);

/* Drops the outsize plans that have been idle since then. Returns whether any are left. */
bool cache_trim(struct cache *cache, int64_t unused_since_ns);

/* Notes time spent on the plan. One that has earned it is tuned, on a thread of its own. */
void cache_credit(struct built_plan *plan, uint32_t uid, int64_t busy_ns);

#endif
