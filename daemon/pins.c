#include "daemon/pins.h"

#include "daemon/server.h"
#include "daemon/session.h"

/* Pinning holds up everyone's jobs, so buffers in use do not take turns if the CPU can help. */
#define MIN_IDLE_NS (2 * SECOND)

static bool uses(const struct job *job, const struct buffer *buffer, int sides)
{
	for (int side = 0; side < sides; side++)
		if (job->buffer[side] == buffer)
			return true;
	return false;
}

static int64_t unpinned_bytes(const struct job *job)
{
	int64_t bytes = 0;

	for (int side = 0; side < SIDES; side++) {
		const struct buffer *buffer = job->buffer[side];

		if (buffer && !buffer->pinned.user && !uses(job, buffer, side))
			bytes += buffer->file.st_size;
	}
	return bytes;
}

static void unpin(struct buffer *buffer)
{
	list_for_each (worker, &buffer->server->workers, struct worker, node)
		if (worker->crew->device == DEVICE_GPU)
			worker_forget_buffer(worker, buffer);
	list_remove(&buffer->pinned_node);
	charge_release(&buffer->pinned);
}

/* `job`, whose buffers are spared, may be NULL. */
static bool may_unpin(const struct buffer *buffer, const struct job *job, int64_t used_until_ns)
{
	return !buffer->jobs_on_gpu && buffer->used_ns <= used_until_ns &&
	       !(job && uses(job, buffer, SIDES));
}

static bool could_free_up(struct user *user, int64_t bytes, const struct job *job,
                          int64_t used_until_ns)
{
	int64_t room = user_room(user, PINNED_BYTES);

	list_for_each (buffer, &user->pins.buffers, struct buffer, pinned_node) {
		if (room >= bytes || buffer->used_ns > used_until_ns)
			break;
		if (may_unpin(buffer, job, used_until_ns))
			room += buffer->pinned.amount;
	}
	return room >= bytes;
}

static void free_up(struct user *user, int64_t bytes, const struct job *job)
{
	list_for_each (buffer, &user->pins.buffers, struct buffer, pinned_node) {
		if (user_room(user, PINNED_BYTES) >= bytes)
			break;
		if (may_unpin(buffer, job, NEVER))
			unpin(buffer);
	}
}

bool pins_make_room(const struct job *job, bool alternative, int64_t now_ns)
{
	struct user *user = job->session->user;
	int64_t bytes = unpinned_bytes(job);

	if (user->pins.waiting && user->pins.waiting != job)
		return false;
	if (could_free_up(user, bytes, job, alternative ? now_ns - MIN_IDLE_NS : NEVER) ||
	    (!alternative && !user->pins.jobs)) {
		free_up(user, bytes, job);
		return true;
	}
	if (!alternative)
		user->pins.waiting = job;
	return false;
}

void pins_stop_waiting(const struct job *job)
{
	struct pins *pins = &job->session->user->pins;

	if (pins->waiting == job)
		pins->waiting = NULL;
}

void pins_hold(const struct job *job, int64_t now_ns)
{
	struct user *user = job->session->user;

	user->pins.jobs++;
	for (int side = 0; side < SIDES; side++) {
		struct buffer *buffer = job->buffer[side];

		if (!buffer)
			continue;
		if (!buffer->pinned.user)
			charge_force(&buffer->pinned, user, PINNED_BYTES, buffer->file.st_size);
		buffer->jobs_on_gpu++;
		buffer->used_ns = now_ns;
		list_append(&user->pins.buffers, &buffer->pinned_node);
	}
}

void pins_let_go(const struct job *job)
{
	struct user *user = job->session->user;

	user->pins.jobs--;
	for (int side = 0; side < SIDES; side++)
		if (job->buffer[side])
			job->buffer[side]->jobs_on_gpu--;
	free_up(user, 0, NULL);
}

static bool is_on_a_gpu(const struct buffer *buffer)
{
	list_for_each (worker, &buffer->server->workers, struct worker, node)
		if (worker->crew->device == DEVICE_GPU && table_get(&worker->buffers, buffer->id))
			return true;
	return false;
}

void pins_recount(struct server *server)
{
	table_for_each (user, &server->users, struct user)
		list_for_each (buffer, &user->pins.buffers, struct buffer, pinned_node)
			if (!is_on_a_gpu(buffer))
				unpin(buffer);
}
