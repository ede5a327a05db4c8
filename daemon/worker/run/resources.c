#include "daemon/worker/run/resources.h"

#define TRIM_AFTER_NS (5 * SECOND)
#define MIN_CATALOG_BYTES (2 * MIB)

enum {
	COMPILERS_PER_USER = 4
};

static void init_background(struct resources *r, struct background *background, int wake_fd,
                            struct background_options options)
{
	options.wake_fd = wake_fd;
	options.deadline_ns = SETUP_DEADLINE_FACTOR * r->deadline_ns;
	options.clock = &r->board->clock;
	background_init(background, &options);
}

/*
 * A GPU's background has one thread. Several would wait for each other in the driver, at the wrong
 * user's cost, and no budget knows what cuFFT borrows of the device while it plans.
 */
static bool open_backgrounds(struct resources *r, int wake_fd)
{
	int threads = r->traits.discrete ? 1 : MAX_BACKGROUND_THREADS;

	init_background(r, &r->background, wake_fd,
	                (struct background_options){ "background", threads, .width = 1 });
	init_background(r, &r->tuner, wake_fd,
	                (struct background_options){ "tuner", 1, .width = 1 });
	init_background(r, &r->compiler, wake_fd,
	                (struct background_options){ "compiler", MAX_BACKGROUND_THREADS,
	                                             .width = COMPILERS_PER_USER });
	return background_start(&r->background) &&
	       (!r->traits.tunes || background_start(&r->tuner));
}

bool resources_open(struct resources *r, const Control__Setup *setup, int wake_fd)
{
	int64_t host_bytes = setup->host_memory_bytes, set_aside = host_bytes / SET_ASIDE_PARTS;

	r->deadline_ns = setup->deadline_ns;
	r->trim_ns = NEVER;
	r->gauges->memory_bytes = r->traits.memory_bytes;
	r->host.limit = host_bytes - 2 * set_aside;
	r->device.limit = r->traits.discrete ? r->traits.memory_bytes : r->host.limit;
	r->device.gauges = r->meter.gauges = r->gauges;
	r->catalog = (struct catalog){
		&r->traits,    setup->chunk_bytes, r->device.limit,
		r->host.limit, &r->compiler,       .max_bytes = max64(set_aside, MIN_CATALOG_BYTES)
	};
	r->cache = (struct cache){ &r->background,
		                   &r->tuner,
		                   &r->device,
		                   &r->gauges->plans,
		                   .max_plans = setup->cache_plans,
		                   .max_bytes = setup->cache_bytes };
	r->probe_cache = (struct cache){ &r->background,
		                         &r->tuner,
		                         &r->device,
		                         &r->probe_counts,
		                         .max_plans = INT64_MAX,
		                         .max_bytes = INT64_MAX };
	list_init(&r->program_promises);
	catalog_init(&r->catalog);
	kernels_init(&r->kernels, &r->background, &r->compiler);
	cache_init(&r->cache);
	cache_init(&r->probe_cache);
	blocks_init(&r->blocks, &r->device, setup->cache_bytes);
	return lanes_init(&r->lanes, &r->traits, &r->device) && open_backgrounds(r, wake_fd);
}

void resources_close(struct resources *r)
{
	catalog_destroy(&r->catalog);
	for (struct mapping *mapping; (mapping = table_drain(&r->buffers));)
		mapping_unref(mapping);
	cache_flush(&r->cache);
	cache_flush(&r->probe_cache);
	kernels_flush(&r->kernels);
	background_stop(&r->compiler);
	background_stop(&r->tuner);
	background_stop(&r->background);
	blocks_drop(&r->blocks, 0);
	lanes_destroy(&r->lanes);
}

/* In both cases, those who gave way to it need another round. */
static void leave_line(struct resources *r, const void *task)
{
	r->progressed |= r->next_in_line == task;
	if (r->next_in_line == task)
		r->next_in_line = NULL;
}

void resources_stop_starving(struct resources *r, const void *task)
{
	r->progressed |= r->starving == task;
	if (r->starving == task)
		r->starving = NULL;
}

static void add_promise(struct resources *r, const struct promise *promise, int sign)
{
	r->device.promised += sign * need_on_device(&promise->need, &r->traits);
	r->host.promised += sign * need_on_host(&promise->need, &r->traits);
	r->bulk_promises += promise->express ? 0 : sign;
}

/* Whether it is within the device's limit beside all loops, and its user's beside those given. */
static bool fits_beside_programs(const struct resources *r, const struct promise *promise,
                                 bool only_loops)
{
	const struct arguments *own = promise->arguments;
	int64_t on_device = need_on_device(&promise->need, &r->traits), of_user = on_device;

	list_for_each (other, &r->program_promises, struct promise, node) {
		int64_t bytes = need_on_device(&other->need, &r->traits);

		on_device += other->lasts ? bytes : 0;
		if (own && other->uid == promise->uid && (other->lasts || !only_loops))
			of_user += bytes;
	}
	return on_device <= r->device.limit &&
	       (!own || !own->device_bytes || of_user <= own->device_bytes);
}

/*
 * First come, first served. But small jobs pass while the first has to wait for a large one, and
 * nobody stands in line for what loops hold, or for the same user's other jobs.
 */
enum answer resources_promise(struct resources *r, const void *task, struct promise *promise)
{
	const struct need *need = &promise->need;
	bool its_turn = !r->next_in_line || r->next_in_line == task ||
	                (promise->express && r->bulk_promises);

	if (!fits_beside_programs(r, promise, false)) {
		resources_leave_line(r, task);
		return promise->lasts || fits_beside_programs(r, promise, true)
		               ? ANSWER_WAIT
		               : ANSWER_HELD_BY_LOOPS;
	}
	if (!its_turn || need_on_device(need, &r->traits) > r->device.limit - r->device.promised ||
	    need_on_host(need, &r->traits) > r->host.limit - r->host.promised) {
		resources_stop_starving(r, task);
		r->next_in_line = r->next_in_line ?: task;
		return ANSWER_WAIT;
	}
	leave_line(r, task);
	add_promise(r, promise, +1);
	list_init(&promise->node);
	if (promise->arguments)
		list_append(&r->program_promises, &promise->node);
	return ANSWER_GRANTED;
}

void resources_revoke(struct resources *r, struct promise *promise)
{
	add_promise(r, promise, -1);
	list_remove(&promise->node);
}

void resources_leave_line(struct resources *r, const void *task)
{
	leave_line(r, task);
	resources_stop_starving(r, task);
}

/* Plans are the dearest to make again, so they go last, and not while lanes may yet come free. */
bool resources_make_room(struct resources *r, int64_t bytes)
{
	if (!budget_has_room(&r->device, bytes))
		lanes_trim(&r->lanes, 0, NEVER);
	blocks_make_room(&r->blocks, bytes);
	if (!budget_has_room(&r->device, bytes) && list_empty(&r->lanes.busy)) {
		cache_make_room(&r->cache, bytes);
		cache_make_room(&r->probe_cache, bytes);
	}
	return budget_has_room(&r->device, bytes);
}

void resources_watch_scratch(struct resources *r)
{
	r->trim_ns = min64(r->trim_ns, r->now_ns + TRIM_AFTER_NS);
}

void resources_trim_scratch(struct resources *r)
{
	if (r->now_ns < r->trim_ns)
		return;

	bool more = lanes_trim(&r->lanes, 4 * r->catalog.chunk_bytes, r->now_ns - TRIM_AFTER_NS);

	more |= blocks_trim(&r->blocks, r->now_ns - TRIM_AFTER_NS);
	more |= cache_trim(&r->cache, r->now_ns - TRIM_AFTER_NS);
	r->trim_ns = more ? r->now_ns + SECOND : NEVER;
}
