#include "client/lib/memory/copier.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "client/lib/base/library.h"
#include "proto/base/thread.h"
#include "proto/base/util.h"

#define SLICE_BYTES (128 * KIB)
#define MIN_SHARED_BYTES MIB
/* The pieces of one job follow each other sooner than this. */
#define LINGER_NS (100 * MICROSECOND)
/* Idle threads would keep a program alive whose last own thread has called pthread_exit(). */
#define IDLE_NS (2 * SECOND)

struct task {
	void (*run)(void *context, int64_t slice);
	void *context;
	int64_t slices;
	_Atomic int64_t next;
};

struct copier {
	pthread_mutex_t lock;
	pthread_cond_t work;
	struct task *task; /* that helpers may still join */
	_Atomic uint64_t round;
	_Atomic int helping;
	_Atomic bool taken;
	_Atomic bool stopping;
	int wanted, started;
	pthread_t helpers[];
};

/* False if none was left. */
static bool run_slice(struct task *task)
{
	int64_t slice = task->next++;

	if (slice < task->slices)
		task->run(task->context, slice);
	return slice < task->slices;
}

static void run_slices(struct task *task)
{
	while (run_slice(task))
		continue;
}

/* With the lock held. The first helper to have waited in vain sends them all home. */
static void await_work(struct copier *copier, uint64_t seen)
{
	struct timespec until = timespec_of(now_ns() + IDLE_NS);

	while (copier->round == seen && !copier->stopping) {
		if (pthread_cond_clockwait(&copier->work, &copier->lock, CLOCK_MONOTONIC, &until) &&
		    copier->round == seen) {
			copier->stopping = true;
			pthread_cond_broadcast(&copier->work);
		}
	}
}

static void *help(void *argument)
{
	struct copier *copier = argument;

	for (uint64_t seen = 0;;) {
		for (int64_t start_ns = now_ns();
		     copier->round == seen && now_ns() - start_ns < LINGER_NS;)
			spin_pause(0);
		pthread_mutex_lock(&copier->lock);
		await_work(copier, seen);

		bool stopping = copier->stopping;
		struct task *task = stopping ? NULL : copier->task;

		seen = copier->round;
		copier->helping += task != NULL;
		pthread_mutex_unlock(&copier->lock);
		if (stopping)
			return NULL;
		if (task) {
			run_slices(task);
			copier->helping--;
		}
	}
}

void copier_disown(struct copier *copier)
{
	*copier = (struct copier){ .lock = PTHREAD_MUTEX_INITIALIZER,
		                   .work = PTHREAD_COND_INITIALIZER,
		                   .wanted = copier->wanted };
}

struct copier *copier_new(int threads)
{
	struct copier *copier = malloc(sizeof(*copier) + threads * sizeof(pthread_t));

	if (copier) {
		copier->wanted = threads - 1; /* the caller is one */
		copier_disown(copier);
	}
	return copier;
}

static void join_helpers(struct copier *copier)
{
	while (copier->started)
		pthread_join(copier->helpers[--copier->started], NULL);
	copier->stopping = false;
}

void copier_free(struct copier *copier)
{
	if (!copier)
		return;
	pthread_mutex_lock(&copier->lock);
	copier->stopping = true;
	pthread_cond_broadcast(&copier->work);
	pthread_mutex_unlock(&copier->lock);
	join_helpers(copier);
	free(copier);
}

static void offer(struct copier *copier, struct task *task)
{
	pthread_mutex_lock(&copier->lock);
	copier->task = task;
	copier->round += task != NULL;
	pthread_mutex_unlock(&copier->lock);
	if (task)
		pthread_cond_broadcast(&copier->work);
}

/* False, with nothing done, if the helpers are another caller's. */
static bool run_with_help(struct copier *copier, struct task *task)
{
	if (atomic_exchange(&copier->taken, true))
		return false;
	if (copier->stopping)
		join_helpers(copier);
	while (copier->started < copier->wanted &&
	       start_thread(&copier->helpers[copier->started], help, copier) == 0)
		copier->started++;
	offer(copier, task);
	run_slices(task);
	offer(copier, NULL);
	for (int64_t start_ns = now_ns(); copier->helping;)
		spin_pause(now_ns() - start_ns);
	copier->taken = false;
	return true;
}

int copier_threads(const struct copier *copier)
{
	return copier ? copier->wanted + 1 : 1;
}

void copier_share(struct copier *copier, int64_t slices, void (*run)(void *context, int64_t slice),
                  void *context)
{
	struct task task = { run, context, slices, 0 };

	/* A caller that finds the helpers taken goes on alone only until they are free. */
	while (!(copier && task.next + 1 < slices && run_with_help(copier, &task)) &&
	       run_slice(&task))
		continue;
}

struct copy {
	const struct move *move;
	const char *from;
	char *to;
	int64_t slices; /* along the outermost axis */
};

static void copy_slice(void *context, int64_t slice)
{
	const struct copy *copy = context;

	move_run_part(copy->move, copy->from, copy->to, slice, copy->slices);
}

void copier_run(struct copier *copier, const struct move *move, const char *from, char *to)
{
	int64_t bytes = type_bytes(move->to_type);

	for (int i = 0; i < move->rank; i++)
		bytes *= move->axes[i].count;

	struct copy copy = { move, from, to, .slices = bytes / SLICE_BYTES };

	if (bytes < MIN_SHARED_BYTES)
		move_run(move, from, to);
	else
		copier_share(copier, copy.slices, copy_slice, &copy);
}
