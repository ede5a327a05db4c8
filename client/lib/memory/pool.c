#include "client/lib/memory/pool.h"

#include "client/lib/base/library.h"
#include "proto/base/thread.h"

/* Idle staging is kept up to these limits, and always enough for one more job like the last. */
#define MAX_IDLE_STAGING_BYTES (256 * MIB)
enum {
	MIN_IDLE_STAGING = 3,
	MAX_IDLE_STAGING = 64,
};

/* Allocating and pinning a buffer again takes a small part of this. */
#define MAX_IDLE_NS (5 * SECOND)
/* So little is not worth a thread. */
#define MAX_UNSWEPT_BYTES (4 * MIB)

void pool_init(struct pool *pool, pthread_mutex_t *lock)
{
	*pool = (struct pool){ .lock = lock, .cleared = PTHREAD_COND_INITIALIZER };
	list_init(&pool->idle);
}

int64_t pool_size_for(int64_t bytes)
{
	return round_up(bytes, max64(power_of_two_below(bytes / 8), 64 * KIB));
}

static struct buffer *take_out(struct pool *pool, struct buffer *buffer)
{
	list_remove(&buffer->node);
	pool->idle_bytes -= buffer->bytes;
	return buffer;
}

struct buffer *pool_take(struct pool *pool, int64_t bytes)
{
	struct buffer *best = NULL;

	list_for_each (buffer, &pool->idle, struct buffer, node)
		if (buffer->bytes >= bytes && buffer->bytes <= 4 * pool_size_for(bytes) &&
		    (!best || buffer->bytes < best->bytes))
			best = buffer;
	return best ? take_out(pool, best) : NULL;
}

void pool_give_back(struct pool *pool, struct buffer *buffer, int of_job)
{
	int64_t bytes = 0, count = 0;

	if (!buffer->is_filled || buffer->unsafe || buffer->remote.refusal.status) {
		buffer_unref(buffer);
		return;
	}
	buffer->idle_since_ns = now_ns();
	list_prepend(&pool->idle, &buffer->node);
	pool->idle_bytes += buffer->bytes;
	list_for_each (idle, &pool->idle, struct buffer, node) {
		bytes += idle->bytes;
		if (++count > max64(MIN_IDLE_STAGING, of_job) &&
		    (count > MAX_IDLE_STAGING || bytes > MAX_IDLE_STAGING_BYTES))
			buffer_unref(take_out(pool, idle));
	}
}

bool pool_clear(struct pool *pool)
{
	bool any = !list_empty(&pool->idle);

	list_for_each (idle, &pool->idle, struct buffer, node)
		buffer_unref(take_out(pool, idle));
	pthread_cond_signal(&pool->cleared);
	return any;
}

/* ---- The sweeper ---- */

static void *sweep(void *argument)
{
	struct pool *pool = argument;

	pthread_mutex_lock(pool->lock);
	while (pool->idle_bytes > MAX_UNSWEPT_BYTES) {
		struct buffer *oldest = container_of(pool->idle.prev, struct buffer, node);
		int64_t due_ns = oldest->idle_since_ns + MAX_IDLE_NS;
		struct timespec due = timespec_of(due_ns);

		if (now_ns() < due_ns)
			pthread_cond_clockwait(&pool->cleared, pool->lock, CLOCK_MONOTONIC, &due);
		else
			buffer_unref(take_out(pool, oldest));
	}
	pool->sweeper_state = SWEEPER_ENDED;
	pthread_mutex_unlock(pool->lock);
	return NULL;
}

/* If no thread can be had, the next job's end tries again. */
void pool_sweep_later(struct pool *pool)
{
	if (pool->idle_bytes <= MAX_UNSWEPT_BYTES || pool->sweeper_state == SWEEPER_RUNNING)
		return;
	if (pool->sweeper_state == SWEEPER_ENDED)
		pthread_join(pool->sweeper, NULL);
	pool->sweeper_state =
		start_thread(&pool->sweeper, sweep, pool) == 0 ? SWEEPER_RUNNING : SWEEPER_NONE;
}

void pool_destroy(struct pool *pool)
{
	pthread_mutex_lock(pool->lock);

	bool has_sweeper = pool->sweeper_state != SWEEPER_NONE;

	pthread_mutex_unlock(pool->lock);
	if (has_sweeper)
		pthread_join(pool->sweeper, NULL);
}

void pool_disown(struct pool *pool)
{
	pool->cleared = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
	pool->sweeper_state = SWEEPER_NONE;
}
