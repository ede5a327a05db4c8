#include "daemon/worker/run/cache.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/worker/run/drill.h"

enum {
	MAX_OUTSIZE_PLANS = 2 /* a transform and its inverse */
};

static int compare_keys(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct fft_key));
}

static struct built_plan *plan_of(struct operation *operation)
{
	return container_of(operation, struct built_plan, operation);
}

static struct built_plan *plan_at(const struct recent *recent)
{
	return container_of(recent, struct built_plan, recent);
}

static bool is_cached(const struct built_plan *plan)
{
	return plan->recent.holder;
}

static struct recency *shelf_of(const struct built_plan *plan)
{
	struct cache *cache = plan->cache;

	return plan->size.held > cache->max_bytes ? &cache->outsize : &cache->recency;
}

static void add_operation(struct built_plan *plan, uint32_t uid, struct operation operation)
{
	plan->operation = operation;
	plan->operation.uid = uid;
	plan->operation.bytes = max64(fft_bytes(&plan->key, true), plan->size.held);
	background_add(plan->tuned ? plan->cache->tuner : plan->cache->background,
	               &plan->operation);
}

/* ---- Letting go ---- */

static int destroy(struct operation *operation)
{
	backend_unplan(plan_of(operation)->plan);
	return 0;
}

static void destroyed(struct operation *operation)
{
	struct built_plan *plan = plan_of(operation);

	budget_take(plan->cache->budget, MEMORY_PLANS, -plan->size.held);
	plan->cache->budget->leaving -= plan->size.held;
	free(plan);
}

static void let_go_if_unwanted(struct built_plan *plan)
{
	struct operation *operation = &plan->operation;

	if (plan->users)
		return;
	if (operation_is_pending(operation)) {
		if (!is_cached(plan) || !operation->in_advance)
			operation_withdraw(operation);
	} else if (!is_cached(plan)) {
		plan->cache->budget->leaving += plan->size.held;
		if (plan->plan)
			add_operation(plan, operation->uid,
			              (struct operation){ destroy, destroyed, .frees = true });
		else
			destroyed(operation);
	}
}

void cache_release(struct built_plan *plan)
{
	if (shelf_of(plan) == &plan->cache->outsize)
		plan->recent.used_ns = now_ns(); /* its job may have taken longer than it stays */
	plan->users--;
	let_go_if_unwanted(plan);
}

static void publish_size(struct cache *cache)
{
	cache->counts->cached = cache->recency.holds[BY_COUNT];
	cache->counts->bytes = cache->recency.holds[BY_BYTES];
}

void cache_drop(struct built_plan *plan)
{
	if (is_cached(plan))
		tdelete(&plan->key, &plan->cache->tree, compare_keys);
	recency_remove(shelf_of(plan), &plan->recent);
	publish_size(plan->cache);
	let_go_if_unwanted(plan);
}

static bool drop_one(struct recency *shelf, enum measure measure,
                     bool (*may_go)(const struct recent *))
{
	struct recent *victim = recency_victim(shelf, measure, may_go);

	if (victim)
		cache_drop(plan_at(victim));
	return victim;
}

void cache_flush(struct cache *cache)
{
	while (drop_one(&cache->outsize, BY_COUNT, NULL) ||
	       drop_one(&cache->recency, BY_COUNT, NULL))
		continue;
}

static bool evict(struct cache *cache, enum measure measure, bool (*may_go)(const struct recent *))
{
	bool dropped = drop_one(&cache->recency, measure, may_go);

	cache->counts->evictions += dropped;
	return dropped;
}

static void evict_past_limits(struct cache *cache)
{
	while (cache->recency.holds[BY_BYTES] > cache->max_bytes)
		evict(cache, BY_BYTES, NULL);
	while (cache->recency.holds[BY_COUNT] > cache->max_plans)
		evict(cache, BY_COUNT, NULL);
	while (cache->outsize.holds[BY_COUNT] > MAX_OUTSIZE_PLANS)
		drop_one(&cache->outsize, BY_COUNT, NULL);
}

static bool is_idle(const struct recent *recent)
{
	return !plan_at(recent)->users && !operation_is_pending(&plan_at(recent)->operation);
}

void cache_make_room(struct cache *cache, int64_t bytes)
{
	while (!budget_has_room(cache->budget, bytes - cache->budget->leaving) &&
	       (drop_one(&cache->outsize, BY_COUNT, is_idle) || evict(cache, BY_BYTES, is_idle)))
		continue;
}

bool cache_trim(struct cache *cache, int64_t unused_since_ns)
{
	struct recent *outsize[MAX_OUTSIZE_PLANS];
	int64_t count = cache->outsize.holds[BY_COUNT];

	recency_list(&cache->outsize, outsize);
	for (int i = 0; i < count; i++)
		if (is_idle(outsize[i]) && outsize[i]->used_ns < unused_since_ns)
			cache_drop(plan_at(outsize[i]));
	return cache->outsize.holds[BY_COUNT];
}

/* ---- Building ---- */

static int build(struct operation *operation)
{
	struct built_plan *plan = plan_of(operation);

	return DRILLED(PLAN, backend_plan(&plan->key, &plan->plan, &plan->work_bytes));
}

static void built(struct operation *operation)
{
	struct built_plan *plan = plan_of(operation);

	budget_take(plan->cache->budget, MEMORY_PLANS, -plan->size.working);
	plan->built = true;
	plan->failure = operation->code;
	if (plan->plan)
		let_go_if_unwanted(plan);
	else
		cache_drop(plan);
}

static struct built_plan *add_plan(struct cache *cache, const struct fft_key *key, uint32_t uid)
{
	static uint64_t last_serial;
	struct built_plan *plan = malloc(sizeof(*plan));

	if (!plan)
		return NULL;
	*plan = (struct built_plan){ .key = *key,
		                     .cache = cache,
		                     .serial = ++last_serial,
		                     .users = 1,
		                     .size = backend_plan_size(key) };
	if (!tsearch(&plan->key, &cache->tree, compare_keys)) {
		free(plan);
		return NULL;
	}
	recency_add(shelf_of(plan), &plan->recent, uid, plan->size.held);
	cache->counts->misses++;
	budget_take(cache->budget, MEMORY_PLANS, plan->size.held + plan->size.working);
	evict_past_limits(cache);
	publish_size(cache);
	add_operation(plan, uid, (struct operation){ .run = build, .finish = built });
	return plan;
}

void cache_init(struct cache *cache)
{
	recency_init(&cache->recency);
	recency_init(&cache->outsize);
}

int64_t cache_missing_bytes(const struct cache *cache, const struct keys *keys)
{
	int64_t bytes = 0;

	for (int i = 0; i < keys->fft_count; i++) {
		if (tfind(&keys->ffts[i], &cache->tree, compare_keys))
			continue;

		struct plan_size size = backend_plan_size(&keys->ffts[i]);

		bytes += size.held + size.working;
	}
	return bytes;
}

struct built_plan *cache_acquire(struct cache *cache, const struct fft_key *key, uint32_t uid)
{
	struct built_plan **found = tfind(key, &cache->tree, compare_keys);

	if (!found)
		return add_plan(cache, key, uid);

	struct built_plan *plan = *found;

	cache->counts->hits++;
	recency_touch(shelf_of(plan), &plan->recent, uid);
	plan->users++;
	plan->hits++;
	if (!plan->built)
		operation_share(&plan->operation, uid);
	return plan;
}

/* ---- Tuning ---- */

static int tune(struct operation *operation)
{
	backend_tune(plan_of(operation)->plan);
	return 0;
}

static void tuned(struct operation *operation)
{
	struct built_plan *plan = plan_of(operation);

	budget_take(plan->cache->budget, MEMORY_PLANS, -plan->size.tuning);
	let_go_if_unwanted(plan);
}

/* The fewer jobs have come back for it, the longer they must have taken. */
static bool is_hot(const struct built_plan *plan)
{
	return plan->hits >= 32 || plan->busy_ns >= (plan->hits >= 2 ? 20 : 500) * MILLISECOND;
}

/* Tuning is a luxury, for when memory is plentiful. */
void cache_credit(struct built_plan *plan, uint32_t uid, int64_t busy_ns)
{
	struct budget *budget = plan->cache->budget;

	if (plan->tuned || !plan->size.tuning)
		return;
	plan->busy_ns += busy_ns;
	if (!is_hot(plan) || !is_cached(plan) ||
	    !budget_has_room(budget, plan->size.tuning + budget->limit / 2))
		return;
	budget_take(budget, MEMORY_PLANS, plan->size.tuning);
	plan->tuned = true;
	add_operation(plan, uid, (struct operation){ tune, tuned, .in_advance = true });
}
