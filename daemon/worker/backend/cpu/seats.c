#include "daemon/worker/backend/cpu/seats.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "proto/base/util.h"

struct seat {
	alignas(CACHE_LINE) void *_Atomic context; /* from its offer until its work is done */
	_Atomic bool wants_bell;
	int core;
	pthread_t thread;
	sem_t bell;
};

static struct {
	struct seat *all, *of_core[CPU_SETSIZE];
	int count, most;
	cpu_set_t allowed;
	void (*work)(void *context);
	_Atomic bool closing;
} seats;

/* The caller has the core meanwhile. NULL once the seats are closing. */
static void *await_offer(struct seat *seat)
{
	for (struct spin spin = spin_begin(); !seat->context && spin.own_ns < LENDING_NS;)
		spin_once(&spin, true);
	while (!seat->context && !seats.closing) {
		seat->wants_bell = true;
		if (!seat->context)
			sem_wait(&seat->bell);
		seat->wants_bell = false;
	}
	return seat->context;
}

static void *sit(void *argument)
{
	struct seat *seat = argument;

	for (void *context; (context = await_offer(seat)); seat->context = NULL)
		seats.work(context);
	return NULL;
}

/* These two return NULL if they can give none. */

static struct seat *add_seat(const cpu_set_t *only)
{
	struct seat *seat = &seats.all[seats.count];
	pthread_attr_t attributes;

	*seat = (struct seat){ .wants_bell = false };
	sem_init(&seat->bell, false, 0);
	pthread_attr_init(&attributes);

	int failure = pthread_attr_setaffinity_np(&attributes, sizeof(*only), only)
	                      ?: pthread_create(&seat->thread, &attributes, sit, seat);

	pthread_attr_destroy(&attributes);
	seats.count += !failure;
	return failure ? NULL : seat;
}

static struct seat *move_seat(const cpu_set_t *only)
{
	for (struct seat *seat = seats.all; seat < seats.all + seats.count; seat++) {
		if (seat->context || !seat->wants_bell)
			continue;
		if (pthread_setaffinity_np(seat->thread, sizeof(*only), only))
			break;
		seats.of_core[seat->core] = NULL;
		return seat;
	}
	return NULL;
}

static struct seat *seat_on(int core)
{
	cpu_set_t only;

	if (seats.of_core[core])
		return seats.of_core[core];
	CPU_ZERO(&only);
	CPU_SET(core, &only);

	struct seat *seat = seats.count < seats.most ? add_seat(&only) : move_seat(&only);

	if (seat)
		seat->core = core;
	return seats.of_core[core] = seat;
}

bool seats_open(int most, void (*work)(void *context))
{
	seats.all = aligned_alloc(alignof(struct seat), most * sizeof(struct seat));
	seats.most = most;
	seats.work = work;
	sched_getaffinity(0, sizeof(seats.allowed), &seats.allowed);
	return seats.all;
}

void seats_close(void)
{
	seats.closing = true;
	for (int i = 0; i < seats.count; i++) {
		sem_post(&seats.all[i].bell);
		pthread_join(seats.all[i].thread, NULL);
	}
	free(seats.all);
}

bool seats_offer(int core, void *context)
{
	bool is_ours = core >= 0 && core < CPU_SETSIZE && CPU_ISSET(core, &seats.allowed);
	struct seat *seat = is_ours ? seat_on(core) : NULL;

	if (!seat || seat->context)
		return false;
	seat->context = context;
	if (seat->wants_bell)
		sem_post(&seat->bell);
	return true;
}
