/*
 * One transform of seeded data, and the judgement of its result.
 *
 * Every byte that is not an input element, in the gaps and around both arrays, is part of a NaN
 * that differs from its neighbours. So reading a gap, writing one, and leaving out an output
 * element all show.
 *
 * Only the last section uses Criterion. The rest is safe in any thread and in a forked child, which
 * is why a trial that cannot be set up aborts the process.
 */
#ifndef TESTS_TRIAL_H
#define TESTS_TRIAL_H

#include "fftd.h"
#include "tests/support/describe.h"
#include "tests/support/layout.h"
#include "tests/support/random.h"

/* The largest relative L2 errors that count as right. */
#define FLOAT32_TOLERANCE 2e-6
#define FLOAT64_TOLERANCE 5e-15

/* Zeroed, or NULL: out of place between two aligned shared buffers, with a plan of its own. */
struct trial_options {
	bool ordinary_in, ordinary_out; /* from malloc(), not fftd_alloc() */
	bool in_place;                  /* both arrays lie in the memory chosen for the input */
	int in_shift, out_shift;        /* bytes from an aligned address to each array */
	uint32_t flags;                 /* of the job */
	uint64_t seed;                  /* trials of one seed have the same data */
	fftd_plan plan;                 /* made by the caller, and equal to the description */
};

/* A block of memory, and what it held before the job. */
struct arena {
	char *memory, *before;
	int64_t bytes;
	bool ordinary;
};

struct trial {
	struct fftd_client *client;
	struct fftd_description description;
	struct trial_options options;
	fftd_plan plan;
	fftd_job job; /* set by trial_submit() */

	struct layout in_layout, out_layout;
	char *in, *out; /* the lowest byte of each array */

	struct arena arenas[2]; /* in place, only the first is used */
	struct random random;
	struct point *expected; /* computed when first needed */
	char verdict[2048];
};

struct trial *trial_new(struct fftd_client *client, struct fftd_description description,
                        const struct trial_options *options);
void trial_free(struct trial *trial);

/* Make it ready to run again, with the same input or with another. */
void trial_rewind(struct trial *trial);
void trial_refill(struct trial *trial);

/* Elements are numbered in row-major order. */
void trial_set_input(struct trial *trial, int64_t index, struct point value);
struct point trial_input(const struct trial *trial, int64_t index);
struct point trial_output(const struct trial *trial, int64_t index);

enum fftd_status trial_execute(struct trial *trial);
enum fftd_status trial_submit(struct trial *trial);
enum fftd_status trial_wait(struct trial *trial); /* for up to PATIENCE */

/* NULL if the output is right and nothing else has changed; otherwise what is wrong. */
const char *trial_verdict(struct trial *trial);

/* Whether no byte at all has changed. */
bool trial_is_untouched(const struct trial *trial);

/* ---- Assertions ---- */

/* Fails the test, naming the trial, unless the call that gave `status` succeeded. */
void trial_expect_success(struct trial *trial, enum fftd_status status);

/* Fails the test unless the verdict is good. trial_run() executes the job first. */
void trial_check(struct trial *trial);
void trial_run(struct trial *trial);

/* An output element is `re` + i `im`, to within 1e-5. */
void assert_output(const struct trial *trial, int64_t index, double re, double im);

/* A whole trial, from trial_new() to trial_free(). */
void assert_right(struct fftd_client *client, struct fftd_description description,
                  const struct trial_options *options);

#endif
