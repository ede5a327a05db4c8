#include "tests/support/carousel.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/check.h"

/* Every round may add this much, since the errors of the phases do not average out. */
#define ERROR_PER_ROUND 5e-15

static void insist(enum fftd_status status)
{
	if (!status)
		return;
	fprintf(stderr, "a carousel failed: %s\n", fftd_error());
	abort();
}

struct fftd_program *carousel_program(int64_t points, enum fftd_backend backend)
{
	struct fftd_program *p = fftd_program_new(backend);
	fftd_value ring = fftd_input(p, FFTD_COMPLEX128, 1, &points, NULL);
	fftd_value phases = fftd_input(p, FFTD_COMPLEX128, 1, &points, NULL);
	fftd_value state[] = { ring, fftd_cast(p, fftd_integer(p, 0), FFTD_INT64) };

	fftd_loop_begin(p, 2, state);
	ring = fftd_fft(p, state[0], FFTD_FORWARD, 1, NULL, NULL, FFTD_SCALE_BACKWARD);
	ring = fftd_binary(p, FFTD_OP_MULTIPLY, ring, phases);
	state[0] = fftd_fft(p, ring, FFTD_INVERSE, 1, NULL, NULL, FFTD_SCALE_BACKWARD);
	state[1] = fftd_binary(p, FFTD_OP_ADD, state[1], fftd_integer(p, 1));
	fftd_loop_next(p, 2, state);
	fftd_loop_end(p, 0, 0);
	fftd_output(p, state[0], NULL);
	fftd_output(p, state[1], NULL);
	return p;
}

struct carousel *carousel_new(struct fftd_client *client, int64_t points, enum fftd_backend backend)
{
	struct carousel *carousel = must_allocate(sizeof(*carousel));
	struct fftd_program *program = carousel_program(points, backend);
	size_t bytes = points * sizeof(double complex);

	*carousel = (struct carousel){ client, points, .start = must_allocate(bytes),
		                       .end = must_allocate(bytes) };
	for (int64_t i = 0; i < points; i++) {
		carousel->start[i] = cexp(I * (double)(i * i));
		carousel->end[i] = cexp(-2 * M_PI * I * (double)i / (double)points);
	}
	insist(fftd_resident_new(carousel->end, bytes, &carousel->phases));
	insist(fftd_plan_program(client, program, &carousel->plan));
	fftd_program_free(program);
	return carousel;
}

void carousel_free(struct carousel *carousel)
{
	insist(fftd_plan_destroy(carousel->client, carousel->plan));
	insist(fftd_resident_free(carousel->phases));
	free(carousel->start);
	free(carousel->end);
	free(carousel);
}

enum fftd_status carousel_submit(struct carousel *carousel, int64_t rounds)
{
	uint64_t bytes = carousel->points * sizeof(double complex);
	const struct fftd_memory inputs[] = { { carousel->start, bytes },
		                              { carousel->phases, bytes } };
	const struct fftd_memory outputs[] = { { carousel->end, bytes },
		                               { &carousel->counted, sizeof(carousel->counted) } };
	const struct fftd_arguments arguments = {
		.size = sizeof(arguments),
		.deadline_ms = carousel->deadline_ms,
		.input_count = 2,
		.output_count = 2,
		.loop_count = 1,
		.inputs = inputs,
		.outputs = outputs,
		.counts = &rounds,
	};

	memset(carousel->end, 0xff, bytes);
	carousel->counted = -1;
	carousel->rounds = rounds;
	return fftd_submit_program(carousel->client, carousel->plan, &arguments, &carousel->job);
}

enum fftd_status carousel_wait(struct carousel *carousel)
{
	return fftd_wait(carousel->client, carousel->job, PATIENCE_MS);
}

int64_t carousel_progress(const struct carousel *carousel)
{
	int64_t done;

	insist(fftd_progress(carousel->client, carousel->job, &done, NULL));
	return done;
}

const char *carousel_verdict(struct carousel *carousel)
{
	int64_t points = carousel->points, rounds = carousel->rounds;
	double squares = 0;

	for (int64_t i = 0; i < points; i++)
		squares += pow(cabs(carousel->end[(i + rounds) % points] - carousel->start[i]), 2);

	double error = sqrt(squares / (double)points);

	if (carousel->counted == rounds && error <= (double)rounds * ERROR_PER_ROUND)
		return NULL;
	snprintf(carousel->verdict, sizeof(carousel->verdict),
	         "a carousel of %" PRId64 " points counted %" PRId64 " of %" PRId64
	         " rounds, with an error of %g",
	         points, carousel->counted, rounds, error);
	return carousel->verdict;
}

void carousel_check(struct carousel *carousel)
{
	assert_ok(carousel_wait(carousel));
	cr_assert(!carousel_verdict(carousel), "%s", carousel->verdict);
}

void carousel_run(struct carousel *carousel, int64_t rounds)
{
	assert_ok(carousel_submit(carousel, rounds));
	carousel_check(carousel);
}

void carousel_start_endless(struct carousel *carousel)
{
	assert_ok(carousel_submit(carousel, ENDLESS));
	eventually(fftd_wait(carousel->client, carousel->job, 0) != FFTD_E_TIMEOUT ||
	           carousel_progress(carousel) > 0);
	cr_assert_gt(carousel_progress(carousel), 0);
}

void carousel_cancel(struct carousel *carousel)
{
	assert_ok(fftd_cancel(carousel->client, carousel->job));
	assert_status(carousel_wait(carousel), FFTD_E_CANCELLED);
}

int64_t carousel_run_for(struct carousel *carousel, int32_t time_ms)
{
	assert_status(fftd_wait(carousel->client, carousel->job, time_ms), FFTD_E_TIMEOUT);
	return carousel_progress(carousel);
}

int64_t carousel_run_past(struct carousel *carousel, int64_t rounds)
{
	int64_t least = carousel_progress(carousel), give_up_ns = now_ns() + PATIENCE;

	for (int64_t done; (done = carousel_run_for(carousel, 1)) <= rounds;
	     least = min64(least, done))
		cr_assert(now_ns() < give_up_ns, "the loop is stuck at round %" PRId64, done);
	return least;
}
