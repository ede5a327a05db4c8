/*
 * Device memory that outlives a chunk: the sums of an average, and what is derived from a window
 * or filter. Both are kept for the next job, and can be dropped whenever no job is using them.
 */
#ifndef WORKER_BLOCKS_H
#define WORKER_BLOCKS_H

#include "daemon/worker/lanes.h"

struct block_key {
	uint64_t plan, recipe;
	struct region source; /* of the window or filter */
	bool sums;
};

struct block {
	struct list node;
	struct block_key key;
	char *memory;
	int64_t bytes;
	int users;
	bool filled; /* and so can be shared */
};

struct blocks {
	struct lanes *lanes; /* whose budget they count against */
	struct list recency; /* most recent first */
	int64_t max_bytes;
};

void blocks_init(struct blocks *blocks, struct lanes *lanes, int64_t max_bytes);

/* Returns 0 or a backend code. */
int blocks_acquire(struct blocks *blocks, const struct block_key *key, int64_t bytes,
                   struct block **acquired);
void block_release(struct block **block);

/* Frees the unused blocks that come from that plan or buffer, or all of them if `id` is 0. */
void blocks_drop(struct blocks *blocks, uint64_t id);

#endif
