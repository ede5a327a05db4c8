/*
 * Whether fftd or the program's FFTW is faster at one plan. No size can tell: it depends on the
 * program's threads, on whether fftd has a GPU, and on who else is using either.
 *
 * Threads share a race without a lock. An update that gets lost only puts off a decision.
 */
#ifndef FFTW_RACE_H
#define FFTW_RACE_H

#include <stdint.h>

enum runner {
	BY_FFTD,
	BY_FFTW
};

/* Starts zeroed. */
struct race {
	_Atomic int64_t time_ns[2]; /* for each runner; 0 until it has run */
	_Atomic int64_t fftd_runs;
	_Atomic int64_t led_ns; /* the leader's work since the other's last run */
};

enum runner race_leader(const struct race *race);

/* Mostly the leader, and now and then the other, to see whether it has caught up. */
enum runner race_choose(const struct race *race);

void race_record(struct race *race, enum runner runner, int64_t elapsed_ns);

#endif
