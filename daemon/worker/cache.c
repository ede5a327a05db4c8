#include "daemon/worker/cache.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/worker/drill.h"

#define TUNE_AFTER_NS (20 * MILLISECOND)

static int compare_keys(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct fft_key));
}

static bool is_smooth(int64_t length)
{
	for (int factor = 2; factor <= 13; factor++)
		while (length % factor == 0)
			length /= factor;
	return length == 1;
}

/*
 * Neither library tells what a plan holds. This allows a table of twiddles for each axis, and the
 * longer tables of Bluestein's algorithm for lengths with a large prime factor.
 */
static int64_t estimate_bytes(const struct fft_key *key)
{
	int64_t bytes = 16 * KIB;

	for (int i = 0; i < key->rank; i++)
		bytes += key->length[i] * type_bytes(key->type) *
		         (is_smooth(key->length[i]) ? 1 : 5);
	return bytes;
}

static struct built_plan *plan_of(struct chore *chore)
{
	return container_of(chore, struct built_plan, chore);
}

static void add_chore(struct built_plan *plan, struct chore chore)
{
	plan->chore = chore;
	plan->chore.bytes = fft_bytes(&plan->key, true);
	chores_add(plan->cache->chores, &plan->chore);
}

static int destroy(struct chore *chore)
{
	if (plan_of(chore)->plan)
		backend_unplan(plan_of(chore)->plan);
	return 0;
}

static void destroyed(struct chore *chore)
{
	free(plan_of(chore));
}

void cache_drop(struct built_plan *plan)
{
	struct cache *cache = plan->cache;

	if (list_empty(&plan->node))
		return;
	tdelete(&plan->key, &cache->tree, compare_keys);
	list_remove(&plan->node);
	cache->counts->cached--;
	cache->counts->bytes -= estimate_bytes(&plan->key);
	if (!plan->users)
		add_chore(plan, (struct chore){ .run = destroy, .finish = destroyed });
}

static void evict_past_limits(struct cache *cache)
{
	list_for_each (plan, &cache->recency, struct built_plan, node) {
		if (cache->counts->cached <= cache->max_plans &&
		    cache->counts->bytes <= cache->max_bytes)
			break;
		cache->counts->evictions++;
		cache_drop(plan);
	}
}

static int build(struct chore *chore)
{
	struct built_plan *plan = plan_of(chore);

	return DRILLED(PLAN, backend_plan(&plan->key, &plan->plan, &plan->work_bytes));
}

static void built(struct chore *chore)
{
	struct built_plan *plan = plan_of(chore);

	plan->built = true;
	plan->failure = chore->code;
	if (plan->failure)
		cache_drop(plan);
	cache_release(plan);
}

static struct built_plan *add_plan(struct cache *cache, const struct fft_key *key)
{
	struct built_plan *plan = malloc(sizeof(*plan));

	if (!plan)
		return NULL;
	*plan = (struct built_plan){ .key = *key, .cache = cache, .users = 2 }; /* the chore too */
	if (!tsearch(&plan->key, &cache->tree, compare_keys)) {
		free(plan);
		return NULL;
	}
	list_init(&plan->node);
	list_append(&cache->recency, &plan->node);
	cache->counts->misses++;
	cache->counts->cached++;
	cache->counts->bytes += estimate_bytes(key);
	if (estimate_bytes(key) > cache->max_bytes)
		cache_drop(plan); /* rather than everything else, and then this too */
	evict_past_limits(cache);
	add_chore(plan, (struct chore){ .run = build, .finish = built });
	return plan;
}

void cache_init(struct cache *cache, struct chores *chores, struct cache_counts *counts,
                int64_t max_plans, int64_t max_bytes)
{
	*cache = (struct cache){
		.chores = chores,
		.counts = counts,
		.max_plans = max_plans,
		.max_bytes = max_bytes,
	};
	list_init(&cache->recency);
}

struct built_plan *cache_acquire(struct cache *cache, const struct fft_key *key)
{
	struct built_plan **found = tfind(key, &cache->tree, compare_keys);

	if (!found)
		return add_plan(cache, key);
	cache->counts->hits++;
	list_append(&cache->recency, &(*found)->node);
	(*found)->users++;
	return *found;
}

void cache_release(struct built_plan *plan)
{
	if (--plan->users == 0 && list_empty(&plan->node))
		add_chore(plan, (struct chore){ .run = destroy, .finish = destroyed });
}

void cache_flush(struct cache *cache)
{
	list_for_each (plan, &cache->recency, struct built_plan, node)
		cache_drop(plan);
}

static int tune(struct chore *chore)
{
	backend_tune(plan_of(chore)->plan);
	return 0;
}

static void tuned(struct chore *chore)
{
	cache_release(plan_of(chore));
}

void cache_credit(struct built_plan *plan, int64_t busy_ns)
{
	if (plan->busy_ns >= TUNE_AFTER_NS)
		return;
	plan->busy_ns += busy_ns;
	if (plan->busy_ns >= TUNE_AFTER_NS && !list_empty(&plan->node)) {
		plan->users++;
		add_chore(plan, (struct chore){ .run = tune, .finish = tuned, .optional = true });
	}
}
