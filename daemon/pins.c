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

/* Spares the buffers of `job`, which may be NULL, and those used since then. */
static bool free_up(struct user *user, int64_t bytes, const struct job *job, int64_t since_ns)
{
	list_for_each (buffer, &user->pins.buffers, struct buffer, pinned_node) {
		if (user_room(user, PINNED_BYTES) >= bytes || buffer->used_ns > since_ns)
			break;
		if (!buffer->jobs_on_gpu && !(job && uses(job, buffer, SIDES)))
			unpin(buffer);
	}
	return user_room(user, PINNED_BYTES) >= bytes;
}

bool pins_make_room(const struct job *job, bool alternative, int64_t now_ns)
{
	struct user *user = job->session->user;
	int64_t bytes = unpinned_bytes(job);

	if (!alternative)
		return free_up(user, bytes, job, NEVER) || !user->pins.jobs;
	return bytes <= user->server->config.limits[PINNED_BYTES] &&
	       free_up(user, bytes, job, now_ns - MIN_IDLE_NS);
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
	free_up(user, 0, NULL, NEVER);
}
