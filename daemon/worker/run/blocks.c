#include "daemon/worker/run/blocks.h"

#include <stdlib.h>

#include "daemon/worker/backend/backend.h"

enum {
	MAX_BLOCKS = 256
};

void blocks_init(struct blocks *blocks, struct budget *budget, int64_t max_bytes)
{
	*blocks = (struct blocks){ .budget = budget, .max_bytes = max_bytes };
	list_init(&blocks->all);
	recency_init(&blocks->recency);
}

static void block_free(struct blocks *blocks, struct block *block)
{
	if (block->kept)
		block->forget(block->kept);
	budget_free(blocks->budget, block->memory, block->bytes);
	recency_remove(&blocks->recency, &block->recent);
	list_remove(&block->node);
	free(block);
}

static bool is_available(const struct block *block, const struct block_key *key)
{
	const struct block_key *own = &block->key;

	return own->recipe == key->recipe && own->slot == key->slot &&
	       own->source.buffer == key->source.buffer &&
	       own->source.offset == key->source.offset && !block->failure &&
	       (block->filled || !block->users || key->is_resident);
}

static struct block *block_at(const struct recent *recent)
{
	return container_of(recent, struct block, recent);
}

/* Resident files stay while there is room, and working memory while it is often used. */
static int64_t weight(const struct block *block, enum measure measure)
{
	if (block->key.is_resident)
		return 0;
	return measure == BY_COUNT ? 1 : is_working_memory(block->key.slot) ? 0 : block->bytes;
}

static bool is_unused(const struct recent *recent)
{
	return !block_at(recent)->users;
}

static bool lowers_count(const struct recent *recent)
{
	return is_unused(recent) && weight(block_at(recent), BY_COUNT);
}

static bool lowers_bytes(const struct recent *recent)
{
	return is_unused(recent) && weight(block_at(recent), BY_BYTES);
}

static void evict_past(struct blocks *blocks, int64_t limit, enum measure measure,
                       bool (*may_go)(const struct recent *))
{
	int64_t sum = 0;

	list_for_each (block, &blocks->all, struct block, node)
		sum += weight(block, measure);
	for (struct recent *victim;
	     sum > limit && (victim = recency_victim(&blocks->recency, measure, may_go));) {
		sum -= weight(block_at(victim), measure);
		block_free(blocks, block_at(victim));
	}
}

void blocks_make_room(struct blocks *blocks, int64_t bytes)
{
	struct recent *victim;

	while (!budget_has_room(blocks->budget, bytes) &&
	       (victim = recency_victim(&blocks->recency, BY_BYTES, is_unused)))
		block_free(blocks, block_at(victim));
}

struct block *blocks_find(struct blocks *blocks, const struct block_key *key, uint32_t uid)
{
	list_for_each (block, &blocks->all, struct block, node) {
		if (is_available(block, key)) {
			block->users++;
			list_prepend(&blocks->all, &block->node);
			recency_touch(&blocks->recency, &block->recent, uid);
			return block;
		}
	}
	return NULL;
}

int blocks_add(struct blocks *blocks, const struct block_key *key, uint32_t uid, int64_t bytes,
               struct block **added)
{
	struct block *block = malloc(sizeof(*block));

	if (!block)
		return backend_no_memory;
	*block = (struct block){ .key = *key, .bytes = bytes, .users = 1 };
	list_init(&block->node);
	list_prepend(&blocks->all, &block->node);
	recency_add(&blocks->recency, &block->recent, uid, bytes);
	evict_past(blocks, blocks->max_bytes, BY_BYTES, lowers_bytes);
	evict_past(blocks, MAX_BLOCKS, BY_COUNT, lowers_count);

	int code = budget_allocate(blocks->budget, bytes, &block->memory);

	if (code) {
		recency_remove(&blocks->recency, &block->recent);
		list_remove(&block->node);
		free(block);
		return code;
	}
	*added = block;
	return 0;
}

void block_release(struct block **block)
{
	if (!*block)
		return;
	(*block)->users--;
	(*block)->released_ns = now_ns();
	*block = NULL;
}

bool blocks_trim(struct blocks *blocks, int64_t unused_since_ns)
{
	bool more = false;

	list_for_each (block, &blocks->all, struct block, node) {
		if (!is_working_memory(block->key.slot))
			continue;
		if (!block->users && block->released_ns < unused_since_ns)
			block_free(blocks, block);
		else
			more = true;
	}
	return more;
}

/* No buffer has the number of a plan. A block in use is only put out of reach. */
void blocks_drop(struct blocks *blocks, uint64_t id)
{
	list_for_each (block, &blocks->all, struct block, node) {
		if (id && block->key.plan != id && block->key.source.buffer != id)
			continue;
		if (!block->users)
			block_free(blocks, block);
		else if (id)
			block->key = (struct block_key){ .slot = block->key.slot };
	}
}
