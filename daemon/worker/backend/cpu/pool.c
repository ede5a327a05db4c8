#include "daemon/worker/backend/cpu/pool.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "daemon/worker/backend/cpu/team.h"
#include "proto/base/list.h"

/*
 * A client, fftd and the engine each keep a core busy during a short job, and a thread that has to
 * share one holds up the rest. So on a large machine, that many are called only for large chunks.
 */
enum {
	RESERVES = 3,
	MIN_THREADS_FOR_RESERVES = 12,
};

struct queue {
	struct list node;
	struct calls calls;
	int64_t compute_ns;
	_Atomic bool committed;
	bool is_express, is_polled;
};

static struct {
	pthread_mutex_t lock;
	pthread_cond_t work, large_work;
	struct list waiting;
	_Atomic int waiting_count;
	_Atomic int spare; /* threads that are awake, and run no lane */
	_Atomic int asleep, reserves_asleep;
	int64_t poll_ns, large_bytes;
	bool stopping;
	int wake_fd;
	struct queue *lanes;
	int lane_count;
	pthread_t *threads;
	int thread_count;
} pool = { .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
	   .work = PTHREAD_COND_INITIALIZER,
	   .large_work = PTHREAD_COND_INITIALIZER };

static void run(struct queue *queue)
{
	queue->compute_ns = calls_run(&queue->calls);
}

static struct queue *take_queue(void)
{
	struct queue *queue = list_first(&pool.waiting, struct queue, node);

	if (queue) {
		list_remove(&queue->node);
		pool.waiting_count--;
		pool.spare--;
	}
	return queue;
}

/*
 * Waking all threads takes as long as a job of some megabytes, so they stay up for a while. There
 * is one for every core, so each gives way to anything else that could run. A lane of its own comes
 * before helping another.
 */
static struct queue *poll_for_queue(int64_t poll_ns)
{
	struct queue *queue = NULL;

	for (int64_t until_ns = now_ns() + poll_ns;;) {
		if (pool.waiting_count && pthread_mutex_trylock(&pool.lock) == 0) {
			queue = take_queue();
			pthread_mutex_unlock(&pool.lock);
		}
		if (queue)
			return queue;
		if (team_help())
			until_ns = now_ns() + pool.poll_ns;
		else if (now_ns() < until_ns)
			sched_yield();
		else
			return NULL;
	}
}

/* Returns false once the pool is closing. */
static bool sleep_until_needed(pthread_cond_t *call)
{
	_Atomic int *asleep = call == &pool.work ? &pool.asleep : &pool.reserves_asleep;

	pthread_mutex_lock(&pool.lock);
	pool.spare--;
	++*asleep;
	if (!pool.waiting_count && !team_needs_help() && !pool.stopping)
		pthread_cond_wait(call, &pool.lock);
	--*asleep;
	pool.spare++;

	bool needed = pool.waiting_count || !pool.stopping;

	pthread_mutex_unlock(&pool.lock);
	return needed;
}

static void *serve(void *call)
{
	int64_t poll_ns = call == &pool.work ? pool.poll_ns : 0;

	pool.spare++;
	do {
		for (struct queue *queue; (queue = poll_for_queue(poll_ns));) {
			run(queue);
			pool.spare++;
			queue->committed = false;
			if (!queue->is_polled)
				event_raise(pool.wake_fd);
		}
	} while (sleep_until_needed(call));
	return NULL;
}

static void wake(pthread_cond_t *call, int wanted, int asleep)
{
	if (wanted >= asleep)
		pthread_cond_broadcast(call);
	else
		while (wanted-- > 0)
			pthread_cond_signal(call);
}

static void summon(int helpers)
{
	if (helpers <= pool.spare || !(pool.asleep + pool.reserves_asleep))
		return;
	pthread_mutex_lock(&pool.lock);

	int missing = helpers - pool.spare, asleep = pool.asleep, reserves = pool.reserves_asleep;

	pthread_mutex_unlock(&pool.lock);
	wake(&pool.work, missing, asleep);
	wake(&pool.large_work, missing - asleep, reserves);
}

int pool_open(const struct traits *traits, const Control__Setup *setup, int wake_fd)
{
	int threads = setup->streams, lanes = traits->express_lanes + traits->bulk_lanes;

	pool.poll_ns = setup->poll_ns;
	pool.large_bytes = setup->chunk_bytes / 2;
	list_init(&pool.waiting);
	pool.wake_fd = wake_fd;
	team_summon_with(summon);
	pool.lanes = calloc(lanes, sizeof(*pool.lanes));
	pool.threads = calloc(threads, sizeof(*pool.threads));
	if (!pool.lanes || !pool.threads)
		return ENOMEM;
	for (; pool.lane_count < lanes; pool.lane_count++) {
		struct queue *queue = &pool.lanes[pool.lane_count];

		list_init(&queue->node);
		queue->is_express = pool.lane_count < traits->express_lanes;
		queue->is_polled = pool.lane_count < traits->polled_lanes;
	}
	for (; pool.thread_count < threads; pool.thread_count++) {
		bool reserve = pool.poll_ns && threads >= MIN_THREADS_FOR_RESERVES &&
		               pool.thread_count < RESERVES;
		int failure = pthread_create(&pool.threads[pool.thread_count], NULL, serve,
		                             reserve ? &pool.large_work : &pool.work);

		if (failure)
			return failure;
	}
	return 0;
}

void pool_close(void)
{
	pthread_mutex_lock(&pool.lock);
	pool.stopping = true;
	pthread_cond_broadcast(&pool.work);
	pthread_cond_broadcast(&pool.large_work);
	pthread_mutex_unlock(&pool.lock);
	for (int i = 0; i < pool.thread_count; i++)
		pthread_join(pool.threads[i], NULL);
	for (int i = 0; i < pool.lane_count; i++)
		free(pool.lanes[i].calls.list);
	free(pool.lanes);
	free(pool.threads);
}

struct calls *pool_calls(int lane)
{
	return &pool.lanes[lane].calls;
}

void pool_run_here(int lane)
{
	run(&pool.lanes[lane]);
}

static int64_t fft_bytes_of(const struct queue *queue)
{
	int64_t bytes = 0;

	for (int i = 0; i < queue->calls.count; i++) {
		const struct step *step = queue->calls.list[i].step;

		if (step->kind == STEP_FFT)
			bytes += step->fft.repeats * step->fft.to_bytes;
	}
	return bytes;
}

/* A small job goes first, and takes no system call if a thread is up for it. */
void pool_commit(int lane)
{
	struct queue *queue = &pool.lanes[lane];
	bool large = !queue->is_express && fft_bytes_of(queue) > pool.large_bytes;

	queue->committed = true;
	pthread_mutex_lock(&pool.lock);
	(queue->is_express ? list_prepend : list_append)(&pool.waiting, &queue->node);

	bool is_awaited = ++pool.waiting_count <= pool.spare && queue->is_express;

	pthread_mutex_unlock(&pool.lock);
	if (!is_awaited)
		pthread_cond_signal(&pool.work);
	if (large)
		pthread_cond_signal(&pool.large_work);
}

bool pool_is_done(int lane)
{
	return !pool.lanes[lane].committed;
}

int64_t pool_compute_ns(int lane)
{
	return pool.lanes[lane].compute_ns;
}

void pool_drain(int lane)
{
	while (!pool_is_done(lane))
		poll_until(NULL, 0, now_ns() + 100 * MICROSECOND);
	pool.lanes[lane].calls.count = 0;
}
