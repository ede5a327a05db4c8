#include "daemon/worker/backend/cpu/seats.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdalign.h>
#include <stdatomic.h>

#include "proto/base/util.h"

struct seat {
	alignas(CACHE_LINE) void *_Atomic context; /* from its offer until its work is done */
	_Atomic bool wants_bell;
	bool has_thread;
	pthread_t thread;
	sem_t bell;
};

static struct {
	struct seat of_core[CPU_SETSIZE];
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

static bool start_thread_on(struct seat *seat, int core)
{
	pthread_attr_t attributes;
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(core, &only);
	sem_init(&seat->bell, false, 0);
	pthread_attr_init(&attributes);
	seat->has_thread = !pthread_attr_setaffinity_np(&attributes, sizeof(only), &only) &&
	                   !pthread_create(&seat->thread, &attributes, sit, seat);
	pthread_attr_destroy(&attributes);
	if (!seat->has_thread)
		CPU_CLR(core, &seats.allowed);
	return seat->has_thread;
}

void seats_open(void (*work)(void *context))
{
	seats.work = work;
	sched_getaffinity(0, sizeof(seats.allowed), &seats.allowed);
}

void seats_close(void)
{
	seats.closing = true;
	for (struct seat *seat = seats.of_core; seat < seats.of_core + CPU_SETSIZE; seat++) {
		if (seat->has_thread) {
			sem_post(&seat->bell);
			pthread_join(seat->thread, NULL);
		}
	}
}

bool seats_offer(int core, void *context)
{
	if (core < 0 || core >= CPU_SETSIZE || !CPU_ISSET(core, &seats.allowed))
		return false;

	struct seat *seat = &seats.of_core[core];

	if (seat->context || !(seat->has_thread || start_thread_on(seat, core)))
		return false;
	seat->context = context;
	if (seat->wants_bell)
		sem_post(&seat->bell);
	return true;
}
