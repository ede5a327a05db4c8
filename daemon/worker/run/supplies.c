#include "daemon/worker/run/supplies.h"

#include <stdio.h>
#include <stdlib.h>

#define refuse(s, ...) (snprintf((s)->refusal, sizeof((s)->refusal), __VA_ARGS__), false)

static bool suffer(struct supplies *s, int code)
{
	s->setback = code;
	return !code;
}

static double in_mib(int64_t bytes)
{
	return (double)bytes / MIB;
}

/* The spill comes after the job's own ports. */
static int port_after(const struct supplies *s, int port)
{
	return port + 1 == s->plan->port_count ? PORT_SPILL : port + 1;
}

static bool is_copied(const struct supplies *s, int port)
{
	return s->variant->options.resident >> port & 1;
}

static struct need whole_need(const struct supplies *s)
{
	struct need need = s->variant->need;

	for (int port = 0; s->variant->options.resident >> port; port++)
		need.blocks += is_copied(s, port) ? s->memory[port]->bytes : 0;
	return need;
}

static int64_t user_limit(const struct supplies *s)
{
	return s->arguments && s->arguments->device_bytes ? s->arguments->device_bytes : INT64_MAX;
}

static bool fits(const struct supplies *s)
{
	struct need need = whole_need(s);

	return catalog_fits(&s->resources->catalog, &need) &&
	       need_on_device(&need, &s->resources->traits) <= user_limit(s);
}

static bool refuse_as_too_large(struct supplies *s)
{
	const struct resources *r = s->resources;
	int64_t bytes = need_on_device(&s->variant->need, &r->traits), limit = r->device.limit;
	const char *key = r->traits.discrete ? "[gpu] memory" : "[cpu] memory";

	if (bytes > user_limit(s)) {
		s->over_user_limit = true;
		limit = user_limit(s);
		key = "[limits] device_bytes";
	} else if (bytes <= limit) {
		bytes = need_on_host(&s->variant->need, &r->traits);
		limit = r->host.limit;
		key = "[cpu] memory";
	}
	return refuse(s, "it needs %.2f MiB, and %s allows %.2f MiB", in_mib(bytes), key,
	              in_mib(limit));
}

/* A program reads resident files from copies on the device, unless they would crowd it. */
static uint64_t resident_ports(const struct supplies *s)
{
	const struct resources *r = s->resources;
	int64_t room = min64(r->device.limit, user_limit(s)) / 2;
	uint64_t ports = 0;

	for (int i = 0; s->plan->problem.program && r->traits.discrete && i < s->plan->port_count;
	     i++) {
		if (s->memory[i] && s->memory[i]->is_resident && s->memory[i]->bytes <= room) {
			room -= s->memory[i]->bytes;
			ports |= UINT64_C(1) << i;
		}
	}
	return ports;
}

bool supplies_find(struct supplies *s, struct resources *resources, const struct order *order)
{
	static const struct arguments none;

	s->resources = resources;
	s->order = order;
	s->plan = table_get(&resources->catalog.plans, order->plan);
	if (!s->plan)
		return refuse(s, "the worker could not take in the plan");
	s->arguments = order->has_arguments ? &resources->board->arguments[order->slot] : NULL;
	s->at = s->plan->problem.program ? (s->arguments ?: &none)->at : order->at;
	for (int port = 0; port < s->plan->port_count; port++) {
		if (!s->at[port].buffer)
			continue;

		struct mapping *mapping = table_get(&resources->buffers, s->at[port].buffer);

		if (!mapping || !mapping->host)
			return refuse(s, "the worker could not map a buffer");
		s->memory[port] = mapping_ref(mapping);
		mapping->uid = order->uid;
	}
	return true;
}

/* ---- Gathering ---- */

static void close_draft(struct supplies *s)
{
	struct variant *made = catalog_close_draft(&s->resources->catalog, &s->draft);

	if (made) {
		variant_unref(s->variant);
		s->variant = made;
	}
}

bool supplies_await_recipe(struct supplies *s)
{
	if (!s->variant && !s->draft.plan)
		s->variant = catalog_find(&s->resources->catalog, s->plan, s->order, s->at,
		                          resident_ports(s), &s->draft);
	if (!s->draft.plan || supplies_are_drafting(s))
		return s->variant && !s->draft.plan;
	close_draft(s);
	return s->variant || refuse(s, "the worker could not make a recipe");
}

/* It cannot yet know that there is no smaller recipe while the background looks for one. */
static bool shrink(struct supplies *s)
{
	supplies_return(s);
	if (!s->variant->is_smallest)
		catalog_shrink(&s->resources->catalog, s->plan, s->variant, s->order->uid,
		               &s->draft);
	return !supplies_await_recipe(s) || !s->variant->is_smallest;
}

void supplies_stop_starving(struct supplies *s)
{
	s->awaits_room = false;
	resources_stop_starving(s->resources, s);
}

/* With nothing to wait for, an estimate was too low, and that is a shortage like any other. */
static bool find_room(struct supplies *s, int64_t bytes)
{
	struct resources *r = s->resources;
	bool found = !bytes || resources_make_room(r, bytes);

	if (found && s->awaits_room) {
		supplies_stop_starving(s);
	} else if (!found && !resources_are_busy(r)) {
		s->setback = backend_no_memory;
	} else if (!found && !r->starving) {
		s->awaits_room = true;
		r->starving = s;
	}
	return found;
}

static bool get_promise(struct supplies *s)
{
	const struct recipe *recipe = s->variant->recipe;

	if (s->promised)
		return true;
	s->promise =
		(struct promise){ whole_need(s), recipe->express, recipe->has_loops && s->arguments,
		                  .uid = s->order->uid, .arguments = s->arguments };

	enum answer answer = resources_promise(s->resources, s, &s->promise);

	if (answer == ANSWER_HELD_BY_LOOPS) {
		s->resources->progressed = true; /* a smaller recipe asks in the next round */
		if (!supplies_give_way(s))
			return refuse(s, "running loops hold the memory that it needs");
	}
	s->promised = answer == ANSWER_GRANTED;
	if (s->promised)
		gauge_set(&supplies_gauges(s)->device_bytes,
		          need_on_device(&s->promise.need, &s->resources->traits));
	return s->promised;
}

static void revoke_promise(struct supplies *s)
{
	if (s->promised)
		resources_revoke(s->resources, &s->promise);
	s->promised = false;
	gauge_set(&supplies_gauges(s)->device_bytes, 0);
}

/* The first test is the cheaper. */
static bool find_room_for_plans(struct supplies *s, const struct cache *cache)
{
	const struct need *need = &s->variant->need;
	const struct keys *keys = &s->variant->recipe->keys;

	if (!s->awaits_room && budget_has_room(cache->budget, need->plans + need->building))
		return true;
	return find_room(s, cache_missing_bytes(cache, keys));
}

static bool acquire_plans(struct supplies *s)
{
	struct resources *r = s->resources;
	struct cache *cache = s->order->kind == ORDER_PROBE ? &r->probe_cache : &r->cache;
	const struct keys *keys = &s->variant->recipe->keys;

	if (s->plans)
		return true;
	if (r->starving == s && r->device.leaving) /* what was freed for it is not free yet */
		return false;
	if (!find_room_for_plans(s, cache))
		return false;
	s->plans = (size_t)keys->fft_count <= ARRAY_SIZE(s->few_plans)
	                   ? s->few_plans
	                   : calloc(keys->fft_count, sizeof(*s->plans));
	for (s->plan_count = 0; s->plans && s->plan_count < keys->fft_count; s->plan_count++)
		if (!(s->plans[s->plan_count] =
		              cache_acquire(cache, &keys->ffts[s->plan_count], s->order->uid)))
			break;
	if (cache->outsize.holds[BY_COUNT])
		resources_watch_scratch(r);
	return (s->plans && s->plan_count == keys->fft_count) || suffer(s, backend_no_memory);
}

/* Of a discrete device. What its earlier spills hold is on its way out. */
static bool acquire_spill(struct supplies *s)
{
	struct resources *r = s->resources;
	struct mapping_options options = { &r->background, r->gauges, &r->host, true };
	int64_t bytes = need_on_host(&s->variant->need, &r->traits);

	if (!bytes || s->memory[PORT_SPILL] || s->order->kind == ORDER_PREPARE)
		return true;
	if (!budget_has_room(&r->host, bytes))
		return false;
	s->memory[PORT_SPILL] = mapping_new(&options, -1, bytes);
	if (s->memory[PORT_SPILL])
		s->memory[PORT_SPILL]->uid = s->order->uid;
	return (s->memory[PORT_SPILL] && s->memory[PORT_SPILL]->host) ||
	       refuse(s, "the worker could not map %.2f MiB for intermediate results",
	              in_mib(bytes));
}

static bool acquire_kernels(struct supplies *s)
{
	const struct keys *keys = &s->variant->recipe->keys;

	if (s->kernels || !keys->expression_count)
		return true;
	s->kernels = calloc(keys->expression_count, sizeof(*s->kernels));
	for (; s->kernels && s->kernel_count < keys->expression_count; s->kernel_count++)
		if (!(s->kernels[s->kernel_count] =
		              kernels_acquire(&s->resources->kernels,
		                              &keys->expressions[s->kernel_count], s->order->uid)))
			break;
	return s->kernel_count == keys->expression_count || suffer(s, backend_no_memory);
}

static bool await_kernels(struct supplies *s)
{
	for (int i = 0; i < s->kernel_count; i++) {
		if (!s->kernels[i]->is_done)
			return false;
		s->is_unable = !s->kernels[i]->kernel;
		if (s->is_unable)
			return refuse(s, "%s", s->kernels[i]->cause);
	}
	return true;
}

/* The memory of a port, if the device has to reach it on the host. */
static struct mapping *to_pin(const struct supplies *s, int port)
{
	bool can_wait = s->variant->recipe->has_loops && port == s->plan->checkpoint_port &&
	                !s->uses_checkpoints;

	return is_copied(s, port) || can_wait ? NULL : s->memory[port];
}

static bool has_unpinnable_memory(struct supplies *s)
{
	for (int port = 0; port < HOST_PORTS; port = port_after(s, port)) {
		const struct mapping *m = to_pin(s, port);

		if (m && mapping_is_unpinnable(m, s->resources->now_ns))
			return !refuse(s, "the host cannot pin %.2f MiB: %.50s", in_mib(m->bytes),
			               backend_judge(m->failure).cause);
	}
	return false;
}

static bool await_pins(struct supplies *s)
{
	bool ready = true;

	for (int port = 0; port < HOST_PORTS; port = port_after(s, port)) {
		struct mapping *m = to_pin(s, port);

		if (m && !suffer(s, mapping_prepare(m, s->order->uid)))
			return false;
		ready &= !m || m->device;
	}
	return ready;
}

static bool acquire_copy(struct supplies *s, int port)
{
	struct resources *r = s->resources;
	struct mapping *file = s->memory[port];
	struct block_key key = resident_key(file);
	struct block **copy = &s->copies[port];
	uint32_t uid = s->order->uid;

	*copy = *copy ?: blocks_find(&r->blocks, &key, uid);
	if (!*copy && (!find_room(s, file->bytes) ||
	               !suffer(s, blocks_add(&r->blocks, &key, uid, file->bytes, copy))))
		return false;
	return resident_upload(&r->background, file, *copy, uid) || suffer(s, backend_no_memory);
}

static bool await_copies(struct supplies *s)
{
	bool ready = true;

	if (!s->variant->options.resident)
		return true;
	if (!s->copies && !(s->copies = calloc(s->plan->port_count, sizeof(*s->copies))))
		return suffer(s, backend_no_memory);
	for (int port = 0; port < s->plan->port_count; port++) {
		if (!is_copied(s, port))
			continue;
		if (!acquire_copy(s, port) || !suffer(s, s->copies[port]->failure))
			return false;
		ready &= s->copies[port]->filled;
	}
	return ready;
}

/* Only a built plan knows its work area, so the need may grow past what fits. */
static bool await_plans(struct supplies *s)
{
	struct need *need = &s->variant->need;
	int64_t work_area = need->kernel_work;

	for (int i = 0; i < s->plan_count; i++) {
		if (!s->plans[i]->built || !suffer(s, s->plans[i]->failure))
			return false;
		work_area = max64(work_area, s->plans[i]->work_bytes);
	}
	need->work_area = work_area;
	if (work_area <= s->promise.need.work_area)
		return true;
	revoke_promise(s);
	if (fits(s) && get_promise(s))
		return true;
	supplies_return(s);
	s->resources->progressed = true;
	return false;
}

static int64_t block_bytes(const struct supplies *s, enum block_slot slot)
{
	const struct recipe *recipe = s->variant->recipe;
	const struct need *need = &s->variant->need;

	if (slot == BLOCK_SCRATCH && recipe->has_loops)
		return max64(need->scratch + need->work_area, 1);
	if (slot == BLOCK_SPILL)
		return need->spill - need_on_host(need, &s->resources->traits);
	return recipe->block_bytes[slot];
}

static bool acquire_block(struct supplies *s, enum block_slot slot)
{
	const struct recipe *recipe = s->variant->recipe;
	struct blocks *blocks = &s->resources->blocks;
	int64_t bytes = block_bytes(s, slot);

	if (!bytes || s->blocks[slot] || s->order->kind == ORDER_PREPARE)
		return true;

	struct block_key key = { s->order->plan, s->variant->serial, .slot = slot };

	if (slot == BLOCK_CONSTANTS && recipe->constant_port >= 0)
		key.source = s->at[recipe->constant_port];
	if (is_working_memory(slot))
		resources_watch_scratch(s->resources);
	s->blocks[slot] = blocks_find(blocks, &key, s->order->uid);
	return s->blocks[slot] ||
	       (find_room(s, bytes) &&
	        suffer(s, blocks_add(blocks, &key, s->order->uid, bytes, &s->blocks[slot])));
}

/* Compiling, planning, pinning and uploading are all set in motion before any is awaited. */
bool supplies_gather(struct supplies *s)
{
	bool pins = s->resources->traits.discrete;

	while (!fits(s)) {
		if (!shrink(s))
			return refuse_as_too_large(s);
		if (supplies_are_drafting(s))
			return false;
	}
	if ((pins && has_unpinnable_memory(s)) || !get_promise(s) || !acquire_kernels(s) ||
	    !acquire_plans(s) || !acquire_spill(s))
		return false;

	bool ready = !pins || await_pins(s);

	ready &= !s->setback && await_copies(s);
	if (s->setback || !await_plans(s) || !await_kernels(s) || !ready)
		return false;
	for (int slot = 0; slot < BLOCKS; slot++)
		if (!acquire_block(s, slot))
			return false;
	return true;
}

void supplies_order_ahead(struct supplies *s)
{
	for (int i = 0; i < s->plan_count; i++)
		operation_order_ahead(&s->plans[i]->operation);
	for (int i = 0; i < s->kernel_count; i++)
		operation_order_ahead(&s->kernels[i]->operation);
	for (int port = 0; port < s->plan->port_count; port++) {
		if (to_pin(s, port))
			operation_order_ahead(&s->memory[port]->operation);
		else if (s->copies && s->copies[port] && s->copies[port]->filling)
			operation_order_ahead(s->copies[port]->filling);
	}
}

/* ---- Running ---- */

bool supplies_await_checkpoints(struct supplies *s)
{
	s->uses_checkpoints = true;
	return !s->resources->traits.discrete || (!has_unpinnable_memory(s) && await_pins(s));
}

bool supplies_provide(struct supplies *s, struct lane *lane, const struct chunk *chunk, bool extra)
{
	struct resources *r = s->resources;

	if (!budget_has_room(&r->device, lane_missing_bytes(lane, chunk)) &&
	    (extra || !find_room(s, chunk_bytes(chunk))))
		return false;
	if (lane_fits(lane, chunk))
		return true;
	resources_watch_scratch(r);
	return suffer(s, lane_grow(&r->lanes, lane, chunk));
}

char *supplies_host(const struct supplies *s, int port)
{
	return s->memory[port]->host + s->at[port].offset;
}

void supplies_locate(const struct supplies *s, const int64_t offsets[ALL_PORTS],
                     struct chunk *chunk)
{
	const int64_t *origin = s->variant->recipe->origin;

	for (int port = 0; port < HOST_PORTS; port = port_after(s, port)) {
		const struct mapping *m = s->memory[port];
		int64_t offset = origin[port] + offsets[port] +
		                 (port == PORT_SPILL ? 0 : s->at[port].offset);

		chunk->ports[port] = (struct port_addresses){ 0 };
		if (!m)
			continue;

		char *device = is_copied(s, port) ? s->copies[port]->memory : m->device;

		chunk->ports[port].host = m->host + offset;
		chunk->ports[port].device = device ? device + offset : NULL;
	}
	for (int slot = 0; slot < BLOCKS; slot++)
		if (s->blocks[slot])
			chunk->blocks[slot] = s->blocks[slot]->memory +
			                      (slot == BLOCK_SUMS ? offsets[PORT_SUMS] : 0);
	if (s->blocks[BLOCK_SPILL])
		chunk->ports[PORT_SPILL].device = chunk->blocks[BLOCK_SPILL] + offsets[PORT_SPILL];
	if (s->blocks[BLOCK_SCRATCH])
		chunk->work_area = chunk->blocks[BLOCK_SCRATCH] + s->variant->need.scratch;
}

/* ---- Letting go ---- */

void supplies_return(struct supplies *s)
{
	while (s->plan_count)
		cache_release(s->plans[--s->plan_count]);
	if (s->plans != s->few_plans)
		free(s->plans);
	s->plans = NULL;
	while (s->kernel_count)
		kernels_release(s->kernels[--s->kernel_count]);
	free(s->kernels);
	s->kernels = NULL;
	for (int port = 0; s->copies && port < s->plan->port_count; port++)
		resident_release(&s->copies[port]);
	free(s->copies);
	s->copies = NULL;
	for (int slot = 0; slot < BLOCKS; slot++)
		block_release(&s->blocks[slot]);
	mapping_unref(s->memory[PORT_SPILL]);
	s->memory[PORT_SPILL] = NULL;
	revoke_promise(s);
}

/* Other chunks could give other bits, and only the configuration may decide those. */
bool supplies_give_way(struct supplies *s)
{
	return !s->variant->options.reproducible && shrink(s);
}

void supplies_release(struct supplies *s)
{
	if (s->draft.plan)
		close_draft(s);
	supplies_return(s);
	resources_leave_line(s->resources, s);
	for (int port = 0; s->plan && port < s->plan->port_count; port++)
		mapping_unref(s->memory[port]);
	variant_unref(s->variant);
}
