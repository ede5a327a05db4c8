#include "client/lib/staging.h"

#include "client/lib/client.h"

#define BYPASS_CACHE_BYTES (16 * MIB)

/* Idle staging is kept up to these limits, and always enough for one more job like the last. */
#define MAX_IDLE_STAGING_BYTES (256 * MIB)
enum {
	MIN_IDLE_STAGING = 3,
	MAX_IDLE_STAGING = 64,
};

/* ---- The pool ---- */

static int64_t staging_size(int64_t bytes)
{
	return round_up(bytes, max64(power_of_two_below(bytes / 8), 64 * KIB));
}

static struct buffer *staging_take(struct fftd_client *client, int64_t bytes)
{
	struct buffer *best = NULL;

	list_for_each (buffer, &client->idle_staging, struct buffer, node)
		if (buffer->bytes >= bytes && buffer->bytes <= 4 * staging_size(bytes) &&
		    (!best || buffer->bytes < best->bytes))
			best = buffer;
	if (best)
		list_remove(&best->node);
	return best;
}

void staging_give_back(struct fftd_client *client, struct buffer *buffer)
{
	int64_t bytes = 0, count = 0;

	if (buffer->unsafe || buffer->remote.refusal.status) {
		buffer_unref(client, buffer);
		return;
	}
	list_prepend(&client->idle_staging, &buffer->node);
	list_for_each (idle, &client->idle_staging, struct buffer, node) {
		bytes += idle->bytes;
		if (++count > MIN_IDLE_STAGING &&
		    (count > MAX_IDLE_STAGING || bytes > MAX_IDLE_STAGING_BYTES))
			buffer_unref(client, idle);
	}
}

void staging_free_idle(struct fftd_client *client)
{
	list_for_each (idle, &client->idle_staging, struct buffer, node)
		buffer_unref(client, idle);
}

/* ---- Copying ---- */

static void unlock_for(struct fftd_client *client, struct job *job)
{
	job->copying = true;
	pthread_mutex_unlock(&client->lock);
}

static void relock_for(struct fftd_client *client, struct job *job)
{
	pthread_mutex_lock(&client->lock);
	job->copying = false;
	connection_poke(client);
}

void staging_provide(struct fftd_client *client, struct job *job, enum side side)
{
	int64_t bytes = description_bytes(&job->route->whole, side);
	struct error error;

	if ((job->sides[side].staging = staging_take(client, bytes)))
		return;
	unlock_for(client, job);

	struct buffer *staging = buffer_new(staging_size(bytes), &error);

	relock_for(client, job);
	job->sides[side].staging = staging;
	if (!staging)
		job_fail(client, job, &error);
}

/* Finds a piece's elements on one side of a description: returns the offset of element 0. */
static int64_t piece_array(const struct piece *piece, const struct fftd_description *whole,
                           enum side side, struct array *array)
{
	const struct route *route = piece->job->route;
	struct fftd_description slice = *whole;
	int64_t offsets[SIDES];

	route_slice(route, piece - piece->job->pieces, &slice, offsets);
	*array = description_array(&slice, side);
	if (route->raw[side])
		*array = (struct array){
			array->type, 1, { array_span(array).bytes / type_bytes(array->type) }, { 1 }
		};
	return offsets[side] + array_span(array).origin;
}

static void copy_side(struct copier *copier, const struct piece *piece, enum side side)
{
	const struct job *job = piece->job;
	struct array theirs, ours;
	char *memory = job->sides[side].memory +
	               piece_array(piece, &job->plan->description, side, &theirs);
	char *staging = job->sides[side].staging->memory +
	                piece_array(piece, &job->route->whole, side, &ours);
	bool loads = !side_is_output(side);
	struct move move;

	move_init(&move, loads ? &theirs : &ours, loads ? &ours : &theirs, &ours);
	move.bypass_cache = job->plan->bytes[side] >= BYPASS_CACHE_BYTES;
	copier_run(copier, &move, loads ? memory : staging, loads ? staging : memory);
}

void staging_copy(struct fftd_client *client, const struct piece *piece, bool outputs)
{
	unlock_for(client, piece->job);
	for (int side = 0; side < SIDES; side++)
		if (piece->job->sides[side].staged && side_is_output(side) == outputs)
			copy_side(client->copier, piece, side);
	relock_for(client, piece->job);
}
