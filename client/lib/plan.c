#include "client/lib/plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/client.h"
#include "client/lib/reach.h"

#define PIECE_BYTES (8 * MIB)
#define MIN_RUN_BYTES (4 * KIB) /* between the gaps that cutting leaves in an array */

enum {
	MAX_PIECES = 32
};

static struct part *find_part(struct plan *plan, const struct fftd_description *description)
{
	list_for_each (part, &plan->parts, struct part, node)
		if (description_compare(&part->description, description) == 0)
			return part;

	struct part *part = malloc(sizeof(*part));

	if (!part)
		return NULL;
	part->description = *description;
	remote_init(&part->remote, -1, &part->description);
	list_init(&part->node);
	list_append(&plan->parts, &part->node);
	return part;
}

/* Packs one side, keeping the order of its axes. False if that would make it larger. */
static bool pack_side(struct fftd_description *description, enum side side)
{
	struct array array = description_array(description, side);
	int order[FFTD_MAX_AXES];

	if (array_span(&array).bytes < array_elements(&array) * type_bytes(array.type))
		return false;
	array_sort_axes(&array, order);
	array_pack(&array, order);
	description_set_strides(description, side, &array);
	return true;
}

/* Cuts along the outermost batch axis. */
static void cut(struct route *route)
{
	const struct fftd_description *d = &route->whole;
	const struct fftd_axis *widest = NULL;
	int64_t bytes = max64(description_bytes(d, SIDE_IN), description_bytes(d, SIDE_OUT));

	for (const struct fftd_axis *axis = d->axes; axis < d->axes + d->rank; axis++)
		if (axis->role == FFTD_AXIS_BATCH && !axis->flags && axis->length > 1 &&
		    (!widest || llabs(axis->out_stride) > llabs(widest->out_stride)))
			widest = axis;
	if (!widest || route->raw[SIDE_IN] || route->raw[SIDE_SECOND] || bytes < 2 * PIECE_BYTES ||
	    !description_bytes(d, SIDE_IN))
		return;

	int64_t stride_bytes = min64(llabs(widest->in_stride) * type_bytes(d->in_type),
	                             llabs(widest->out_stride) * type_bytes(d->out_type));

	route->axis = widest - d->axes;
	route->step = max64(divide_up(widest->length, min64(bytes / PIECE_BYTES, MAX_PIECES)),
	                    MIN_RUN_BYTES / max64(stride_bytes, 1));
	route->pieces = divide_up(widest->length, route->step);
}

void route_slice(const struct route *route, int piece, struct fftd_description *description,
                 int64_t offsets[SIDES])
{
	int64_t first = piece * route->step;

	memset(offsets, 0, SIDES * sizeof(*offsets));
	if (route->pieces > 1)
		description_slice(description, route->axis, first,
		                  min64(route->step, description->axes[route->axis].length - first),
		                  offsets);
}

static struct part *part_for(struct plan *plan, const struct route *route, int piece)
{
	struct fftd_description description = route->whole;
	int64_t offsets[SIDES];

	route_slice(route, piece, &description, offsets);
	return find_part(plan, &description);
}

const struct route *plan_route(struct plan *plan, const bool staged[SIDES])
{
	struct route **known = &plan->routes[staged[SIDE_IN] + 2 * staged[SIDE_OUT] +
	                                     4 * staged[SIDE_SECOND]],
		     *route;

	if (*known || !(route = malloc(sizeof(*route))))
		return *known;
	*route = (struct route){ .whole = plan->description, .pieces = 1 };
	for (int side = SIDE_IN; side <= SIDE_SECOND; side++)
		route->raw[side] = staged[side] && !pack_side(&route->whole, side);
	route->raw[SIDE_IN_IMAG] = route->raw[SIDE_IN];
	if (known != plan->routes)
		cut(route);
	route->part = part_for(plan, route, 0);
	route->last_part = part_for(plan, route, route->pieces - 1);
	if (route->part && route->last_part)
		return *known = route;
	free(route);
	return NULL;
}

void plan_unref(struct fftd_client *client, struct plan *plan)
{
	if (!plan || --plan->references)
		return;
	list_for_each (part, &plan->parts, struct part, node) {
		remote_withdraw(client, &part->remote);
		free(part);
	}
	for (size_t i = 0; i < ARRAY_SIZE(plan->routes); i++)
		free(plan->routes[i]);
	buffer_unref(client, plan->constant);
	free(plan);
}

struct plan *plan_find(const struct fftd_client *client, uint64_t handle, struct error *error)
{
	struct plan *plan = table_get(&client->plans, handle);

	if (!plan)
		error_set(error, FFTD_E_HANDLE,
		          "this client has no plan %" PRIu64
		          ": it was destroyed, is another client's, or never was",
		          handle);
	return plan;
}

static struct plan *plan_new(const struct fftd_description *description)
{
	struct plan *plan = malloc(sizeof(*plan));

	if (!plan)
		return NULL;
	*plan = (struct plan){
		.description = *description,
		.references = 1,
		.can_overwrite = description_can_overwrite(description),
	};
	for (int side = 0; side < SIDES; side++) {
		struct array array = description_array(description, side);

		plan->bytes[side] = array_span(&array).bytes;
		plan->alignment[side] = type_part_bytes(array.type);
	}
	list_init(&plan->parts);
	return plan;
}

static enum fftd_status enrol(struct fftd_client *client, struct plan *plan, fftd_plan *handle,
                              struct error *error)
{
	const struct route *route = plan_route(plan, (bool[SIDES]){ false });

	if (!route)
		return fail_no_memory(error);
	if (remote_confirm(client, &route->part->remote, error) ||
	    (plan->constant && remote_confirm(client, &plan->constant->remote, error)))
		return error->status;
	if (!table_add(&client->plans, route->part->remote.id, plan))
		return fail_no_memory(error);
	*handle = route->part->remote.id;
	return FFTD_OK;
}

enum fftd_status description_read(struct fftd_description *ours,
                                  const struct fftd_description *theirs)
{
	return read_sized(ours, sizeof(*ours),
	                  offsetof(struct fftd_description, gain) + sizeof(ours->gain), theirs,
	                  "fftd_description");
}

static enum fftd_status keep_constant(struct plan *plan, const void *second, uint64_t bytes,
                                      struct error *error)
{
	const struct fftd_description *d = &plan->description;
	int64_t needed = plan->bytes[SIDE_SECOND];

	if (!d->second_type || (d->steps & FFTD_TWO_INPUTS))
		return second ? fail(error, FFTD_E_INVALID,
		                     "a window or filter was given, but the description has no use "
		                     "for one")
		              : FFTD_OK;
	if (!second)
		return fail(error, FFTD_E_INVALID,
		            "the description needs a window or filter: give it to "
		            "fftd_plan_create_with()");
	if (bytes < (uint64_t)needed)
		return description_misfit(d, SIDE_SECOND, bytes, error);
	if (check_reach(second, needed, SIDE_SECOND, error) ||
	    !(plan->constant = buffer_new(needed, error)))
		return error->status;
	memcpy(plan->constant->memory, second, needed);
	return FFTD_OK;
}

enum fftd_status fftd_plan_create_with(struct fftd_client *client,
                                       const struct fftd_description *description,
                                       const void *second, uint64_t second_bytes, fftd_plan *plan)
{
	struct error *error = thread_error();
	struct fftd_description checked;

	if (require(client) || require(description) || require(plan))
		return FFTD_E_INVALID;
	*plan = 0;
	if (description_read(&checked, description) || description_check(&checked, error))
		return error->status;

	struct plan *made = plan_new(&checked);
	enum fftd_status status =
		made ? keep_constant(made, second, second_bytes, error) : fail_no_memory(error);

	pthread_mutex_lock(&client->lock);
	status = status ?: enrol(client, made, plan, error);
	if (status)
		plan_unref(client, made);
	pthread_mutex_unlock(&client->lock);
	return status;
}

enum fftd_status fftd_plan_create(struct fftd_client *client,
                                  const struct fftd_description *description, fftd_plan *plan)
{
	return fftd_plan_create_with(client, description, NULL, 0, plan);
}

enum fftd_status fftd_plan_bytes(struct fftd_client *client, fftd_plan plan, uint64_t *in_bytes,
                                 uint64_t *out_bytes)
{
	if (require(client))
		return FFTD_E_INVALID;
	pthread_mutex_lock(&client->lock);

	const struct plan *found = plan_find(client, plan, thread_error());

	if (found && in_bytes)
		*in_bytes = found->bytes[SIDE_IN];
	if (found && out_bytes)
		*out_bytes = found->bytes[SIDE_OUT];
	pthread_mutex_unlock(&client->lock);
	return found ? FFTD_OK : FFTD_E_HANDLE;
}

enum fftd_status fftd_plan_destroy(struct fftd_client *client, fftd_plan plan)
{
	if (require(client))
		return FFTD_E_INVALID;
	pthread_mutex_lock(&client->lock);

	bool found = plan_find(client, plan, thread_error());

	plan_unref(client, table_take(&client->plans, plan));
	pthread_mutex_unlock(&client->lock);
	return found ? FFTD_OK : FFTD_E_HANDLE;
}
