/* The steps of one chunk, and the scratch memory that their values live in. */
#ifndef COMPILE_STEPS_H
#define COMPILE_STEPS_H

#include "daemon/worker/compile/kernel.h"

enum {
	SCRATCH_ALIGNMENT = 512
};

/* Room for one value. */
struct slot {
	int64_t bytes;
	/* From steps_allocate(). */
	int first, last; /* the steps between which it is alive */
	int64_t offset;  /* in the lane's scratch memory */
};

/* Its steps are four ranges, each of which ends where the next begins. */
struct loop {
	int restore; /* from a checkpoint; this and `save` are empty in a loop within another */
	int body;    /* one round, with any loops in it */
	int test;    /* copies the condition to the head of the checkpoints */
	int save, end;

	int index;                /* of its count and its record */
	int parent;               /* among the loops, or -1 */
	int64_t every;            /* so many rounds, it is tested; 0: never */
	int64_t work;             /* of one round */
	int64_t checkpoint_bytes; /* from the slot that its steps name to the second */
	int first_slot;           /* of those that its rounds add */
};

/* Start from a zeroed one. */
struct steps {
	struct step *list;
	int count;
	struct slot *slots;
	int slot_count;
	struct loop *loops; /* in the order in which they begin; room for MAX_LOOPS, or NULL */
	int loop_count;
	int64_t scratch_bytes; /* from steps_allocate() */
};

/* NULL, or -1, if memory ran out. */
struct step *steps_add(struct steps *steps);
int steps_add_slot(struct steps *steps, int64_t bytes);

/*
 * Places the slots, so that those alive at the same step never share a byte. False if memory ran
 * out.
 */
bool steps_allocate(struct steps *steps);

void steps_find_lives(struct steps *steps); /* `first` and `last` of each slot */

bool step_uses_slot(struct step *step, int slot);
void steps_rename_slot(struct steps *steps, int from, int to);

void steps_destroy(struct steps *steps);

/* The distinct primitive FFTs and expressions of some steps. Start from a zeroed one. */
struct keys {
	struct fft_key *ffts;
	int fft_count;
	struct expression *expressions;
	int expression_count;
	bool complete; /* no more can be added */
};

/* These find or add the key, and return its index, or -1. */
int keys_add_fft(struct keys *keys, const struct fft_key *key);
int keys_add_expression(struct keys *keys, const struct expression *expression);

void keys_destroy(struct keys *keys);

#endif
