/*
 * Device memory that outlives a chunk: the sums of an average, what is derived from a window or
 * filter, the scratch memory of a loop, the CPU's spill, and the copy of a resident file. All are
 * kept for the next job, and can be dropped whenever no job is using them.
 */
#ifndef RUN_BLOCKS_H
#define RUN_BLOCKS_H

#include "daemon/worker/compile/step.h"
#include "daemon/worker/run/budget.h"

struct block_key {
	uint64_t plan, recipe;
	enum block_slot slot;
	struct region source; /* of the window or filter */
	bool is_resident;     /* it is shared even while it is being filled */
};

struct block {
	struct list node;
	struct recent recent;
	struct block_key key;
	char *memory;
	int64_t bytes;
	int users;
	bool filled;               /* and so can be shared */
	int failure;               /* of filling it */
	struct operation *filling; /* by the background, or NULL */
	int64_t released_ns;

	/* What its users have made for these very addresses, and leave for the next. Or NULL. */
	void *kept;
	void (*forget)(void *kept);
};

struct blocks {
	struct budget *budget;
	struct list all; /* most recent first */
	struct recency recency;
	int64_t max_bytes;
};

/* Such a block holds nothing between jobs, and stays only while it is often used. */
static inline bool is_working_memory(enum block_slot slot)
{
	return slot == BLOCK_SCRATCH || slot == BLOCK_SPILL;
}

void blocks_init(struct blocks *blocks, struct budget *budget, int64_t max_bytes);

/* Takes one that is there, or NULL. */
struct block *blocks_find(struct blocks *blocks, const struct block_key *key, uint32_t uid);

/* Takes a new one. Returns 0 or a backend code. */
int blocks_add(struct blocks *blocks, const struct block_key *key, uint32_t uid, int64_t bytes,
               struct block **added);
void block_release(struct block **block);

/* Frees unused ones until the budget has that much room. */
void blocks_make_room(struct blocks *blocks, int64_t bytes);

/* Frees working memory that was last used before then. Returns whether any is left. */
bool blocks_trim(struct blocks *blocks, int64_t unused_since_ns);

/* Frees the unused blocks that come from that plan or buffer, or all of them if `id` is 0. */
void blocks_drop(struct blocks *blocks, uint64_t id);

#endif
