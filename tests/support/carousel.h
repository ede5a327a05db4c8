/*
 * A program with a loop whose result is known for any count. Each round turns a ring of points by
 * one place, by way of its spectrum and a resident array of phases, and counts itself.
 *
 * Like a trial, it is safe in a forked child, and aborts the process if it cannot be set up.
 */
#ifndef TESTS_CAROUSEL_H
#define TESTS_CAROUSEL_H

#include <complex.h>

#include "fftd_program.h"

#define ENDLESS INT64_C(1000000000000)

struct carousel {
	struct fftd_client *client;
	int64_t points, rounds;
	uint32_t deadline_ms;
	fftd_plan plan;
	fftd_job job;

	double complex *start, *end; /* ordinary memory */
	const void *phases;
	int64_t counted;
	char verdict[256];
};

/* Its inputs are the ring and the phases, and its outputs the ring and the count. */
struct fftd_program *carousel_program(int64_t points, enum fftd_backend backend);

struct carousel *carousel_new(struct fftd_client *client, int64_t points,
                              enum fftd_backend backend);
void carousel_free(struct carousel *carousel);

enum fftd_status carousel_submit(struct carousel *carousel, int64_t rounds);
enum fftd_status carousel_wait(struct carousel *carousel); /* for up to PATIENCE */

/* The rounds that its job has done, which must be uncollected. */
int64_t carousel_progress(const struct carousel *carousel);

/* NULL if the outputs are right; otherwise what is wrong. */
const char *carousel_verdict(struct carousel *carousel);

/* ---- Assertions ---- */

/* Waits for its job, which must succeed and be right. carousel_run() submits it first. */
void carousel_check(struct carousel *carousel);
void carousel_run(struct carousel *carousel, int64_t rounds);

/* Submits a job that never ends, and waits until it is under way. */
void carousel_start_endless(struct carousel *carousel);
void carousel_cancel(struct carousel *carousel);

/*
 * These let libfftd work, which is also how it finds a new fftd. The job must not end meanwhile.
 * The first returns its progress, and the second the least progress that was seen on the way.
 */
int64_t carousel_run_for(struct carousel *carousel, int32_t time_ms);
int64_t carousel_run_past(struct carousel *carousel, int64_t rounds);

#endif
