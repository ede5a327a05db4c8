/*
 * A job's way through steps with loops, a slice of a few milliseconds at a time, so that it can be
 * cancelled and others get their turns. This is plain arithmetic: its caller runs the slices.
 *
 * Now and then a slice saves the carried values of an outermost loop to one of two checkpoint
 * slots, which counts only once that slice is done. A job that starts over goes on from there.
 */
#ifndef RUN_ROUNDS_H
#define RUN_ROUNDS_H

#include "daemon/worker/compile/steps.h"
#include "proto/problem/checkpoint.h"

/* Steps [first, end) so many times, and then [end, tail_end) once. */
struct slice {
	int first, end, tail_end;
	int64_t repeats;
	int loop;                 /* whose whole body it repeats, or -1 */
	bool uses_checkpoints;    /* to restore, to save, or for the loop's condition */
	int64_t checkpoint_shift; /* bytes to add to the checkpoints' port */
};

enum slice_kind {
	SLICE_PLAIN,
	SLICE_ENDS_ROUND,
	SLICE_SAVES,
};

struct rounds {
	const struct steps *steps;
	const int64_t *counts;
	struct checkpoint_head *head; /* the client's */
	int64_t *per_slice; /* for each loop, the rounds that have been found to fill one, or 0 */

	struct slice slice; /* to be run next, unless it is over */
	bool is_over;
	bool has_saved; /* by the last slice */

	enum slice_kind kind;
	int step, next_loop, depth;
	struct level {
		int loop;
		int64_t done;
		bool in_round, stopped;
	} levels[MAX_NESTING];

	/* Of the outermost loop. */
	uint64_t saved;
	int64_t entered_ns, saved_ns;      /* when it began, and last saved */
	int64_t saving_ns, last_saving_ns; /* how long that takes, and last took */
};

/* For rounds whose first four fields are set, and the rest zeros. */
void rounds_begin(struct rounds *r, int64_t now_ns);

/* Says that the device has done the slice, and finds the next. */
void rounds_advance(struct rounds *r, int64_t began_ns, int64_t now_ns);

/* Those of the outermost loops together. A loop that has stopped early counts in full. */
void rounds_count(const struct rounds *r, int64_t *done, int64_t *all);

/* The rounds of a loop that are worth launching as one, or 0. */
int64_t rounds_to_unroll(const struct loop *loop);

#endif
