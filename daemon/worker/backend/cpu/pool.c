#include "daemon/worker/backend/cpu/pool.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "daemon/worker/backend/cpu/seats.h"
#include "daemon/worker/backend/cpu/team.h"
#include "proto/base/list.h"

struct member {
	/* &open_inbox while it polls. The engine may then put a queue here, for it to run next. */
	alignas(CACHE_LINE) struct queue *_Atomic inbox;
	pthread_t thread;
	bool is_reserve;
};

struct queue {
	struct list node;
	struct calls calls;
	int64_t compute_ns;
	_Atomic bool committed;
	bool is_express, is_polled;
	/* Who had best run it, so that the lane's memory stays in one core's cache; or NULL. */
	struct member *favourite;
	int overtaken;
};

static struct queue open_inbox;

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
	struct member *members;
	int member_count, reserve_count;
} pool = { .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
	   .work = PTHREAD_COND_INITIALIZER,
	   .large_work = PTHREAD_COND_INITIALIZER };

static void run(struct queue *queue)
{
	queue->compute_ns = calls_run(&queue->calls);
}

static void finish(struct queue *queue)
{
	queue->committed = false;
	if (!queue->is_polled)
		event_raise(pool.wake_fd);
}

static void run_seated(void *queue)
{
	run(queue);
	finish(queue);
}

static struct queue *next_queue_for(const struct member *member)
{
	struct queue *first = list_first(&pool.waiting, struct queue, node);

	if (first && first->favourite && first->overtaken++ < pool.member_count)
		list_for_each (queue, &pool.waiting, struct queue, node)
			if (queue->favourite == member)
				return queue;
	return first;
}

static struct queue *take_queue(const struct member *member)
{
	struct queue *queue = next_queue_for(member);

	if (queue) {
		list_remove(&queue->node);
		pool.waiting_count--;
		pool.spare--;
	}
	return queue;
}

/* Until anything is to be done. Returns what has come to its inbox, if that is it. */
static struct queue *await_work(struct member *member, int64_t until_ns)
{
	member->inbox = &open_inbox;
	do
		sched_yield();
	while (member->inbox == &open_inbox && !pool.waiting_count && !team_needs_help() &&
	       now_ns() < until_ns);

	struct queue *queue = atomic_exchange(&member->inbox, NULL);

	return queue == &open_inbox ? NULL : queue;
}

/*
 * Waking all threads takes as long as a job of some megabytes, so they stay up for a while. There
 * is one for every core, so each gives way to anything else that could run. A lane of its own comes
 * before helping another.
 */
static struct queue *poll_for_queue(struct member *member)
{
	struct queue *queue = NULL;

	for (int64_t until_ns = now_ns() + (member->is_reserve ? 0 : pool.poll_ns); !queue;) {
		if (pool.waiting_count && pthread_mutex_trylock(&pool.lock) == 0) {
			queue = take_queue(member);
			pthread_mutex_unlock(&pool.lock);
		}
		if (queue)
			break;
		if (team_help())
			until_ns = now_ns() + pool.poll_ns;
		else if (now_ns() < until_ns)
			queue = await_work(member, until_ns);
		else
			break;
	}
	return queue;
}

/* Returns false once the pool is closing. */
static bool sleep_until_needed(const struct member *member)
{
	pthread_cond_t *call = member->is_reserve ? &pool.large_work : &pool.work;
	_Atomic int *asleep = member->is_reserve ? &pool.reserves_asleep : &pool.asleep;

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

static void *serve(void *member)
{
	pool.spare++;
	do {
		for (struct queue *queue; (queue = poll_for_queue(member));) {
			run(queue);
			pool.spare++;
			finish(queue);
		}
	} while (sleep_until_needed(member));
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
	pool.reserve_count = traits->reserves;
	list_init(&pool.waiting);
	pool.wake_fd = wake_fd;
	team_summon_with(summon);
	pool.lanes = calloc(lanes, sizeof(*pool.lanes));
	pool.members = aligned_alloc(alignof(struct member), threads * sizeof(struct member));
	if (!pool.lanes || !pool.members || !seats_open(threads, run_seated))
		return ENOMEM;
	for (; pool.lane_count < lanes; pool.lane_count++) {
		struct queue *queue = &pool.lanes[pool.lane_count];

		list_init(&queue->node);
		queue->is_express = pool.lane_count < traits->express_lanes;
		queue->is_polled = pool.lane_count < traits->polled_lanes;
	}
	for (; pool.member_count < threads; pool.member_count++) {
		struct member *member = &pool.members[pool.member_count];

		*member = (struct member){ .is_reserve = pool.member_count < pool.reserve_count };

		int failure = pthread_create(&member->thread, NULL, serve, member);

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
	for (int i = 0; i < pool.member_count; i++)
		pthread_join(pool.members[i].thread, NULL);
	seats_close();
	for (int i = 0; i < pool.lane_count; i++)
		free(pool.lanes[i].calls.list);
	free(pool.lanes);
	free(pool.members);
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

/* Chunks that take turns wait for each other, so they must be taken in order. */
static struct member *favourite_for(const struct queue *queue)
{
	const struct calls *calls = &queue->calls;
	int regulars = pool.member_count - pool.reserve_count;

	if (queue->is_express || (calls->count && calls->list[calls->count - 1].operands.turns))
		return NULL;
	return &pool.members[pool.reserve_count + (queue - pool.lanes) % regulars];
}

static bool hand_to_favourite(struct queue *queue)
{
	struct queue *expected = &open_inbox;

	if (!queue->favourite || pool.waiting_count ||
	    !atomic_compare_exchange_strong(&queue->favourite->inbox, &expected, queue))
		return false;
	pool.spare--;
	return true;
}

/* A small job goes first, and takes no system call if a thread is up for it. */
void pool_commit(int lane, int lent_core)
{
	struct queue *queue = &pool.lanes[lane];
	bool large = !queue->is_express && fft_bytes_of(queue) > pool.large_bytes;

	queue->committed = true;
	queue->favourite = large ? NULL : favourite_for(queue);
	queue->overtaken = 0;
	if (queue->is_express ? seats_offer(lent_core, queue) : hand_to_favourite(queue))
		return;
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
