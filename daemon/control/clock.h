/*
 * The clock that workers' deadlines and users' charges go by. It runs for as long as fftd keeps
 * winding it, and so stands still while fftd is stopped or frozen, as its workers are likely to be
 * too.
 */
#ifndef CONTROL_CLOCK_H
#define CONTROL_CLOCK_H

#include <stdatomic.h>

#include "proto/base/util.h"

/* That one winding lasts. So much of a pause still counts. */
#define WINDING_NS (300 * MILLISECOND)

struct awake_clock {
	_Atomic int64_t behind_ns; /* the system's */
	_Atomic int64_t stops_at_ns;
};

struct moment {
	int64_t now_ns, awake_ns; /* on the system's clock, and on this one */
};

/* In this order, or a pause between the readings would put it back by as much. */
static inline struct moment awake_clock_read(const struct awake_clock *clock)
{
	int64_t behind_ns = clock->behind_ns, now = now_ns();

	return (struct moment){ now, min64(now - behind_ns, clock->stops_at_ns) };
}

static inline int64_t awake_ns(const struct awake_clock *clock)
{
	return awake_clock_read(clock).awake_ns;
}

/* For the process that winds it, and a time since it last did. */
static inline int64_t awake_clock_at(const struct awake_clock *clock, int64_t now_ns)
{
	return min64(now_ns - clock->behind_ns, clock->stops_at_ns);
}

/* A zeroed clock starts at 0. */
static inline void awake_clock_wind(struct awake_clock *clock)
{
	struct moment moment = awake_clock_read(clock);

	clock->behind_ns = moment.now_ns - moment.awake_ns;
	clock->stops_at_ns = moment.awake_ns + WINDING_NS;
}

static inline void awake_clock_copy(struct awake_clock *copy, const struct awake_clock *clock)
{
	copy->behind_ns = clock->behind_ns;
	copy->stops_at_ns = clock->stops_at_ns;
}

#endif
