/*
 * One way to compute transforms. Each measuring program links one file of subjects/ to the
 * harness. Any failure ends the program with a message.
 */
#ifndef BENCH_SUBJECT_H
#define BENCH_SUBJECT_H

#include "tests/bench/work.h"

struct subject;

/* Host memory that belongs to the subject. The two are the same for work in place. */
struct arrays {
	struct point *in, *out;
};

/* Allocates and plans. The input is filled afterwards. `work` must outlive the subject. */
struct subject *subject_new(const struct work *work, struct arrays *arrays);
void subject_free(struct subject *subject);

/* The part that is timed: from input in host memory to output in host memory. */
void subject_call(struct subject *subject);

#endif
