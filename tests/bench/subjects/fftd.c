/*
 * A client of the fftd at $FFTD_SOCKET. Methods:
 *
 *	shared		from one shared buffer to another
 *	malloc		from one array of ordinary memory to another
 *	malloc-in-place
 */
#include <err.h>
#include <fftd.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/bench/subject.h"

struct subject {
	struct fftd_client *client;
	fftd_plan plan;
	struct arrays arrays;
	bool is_shared;
	int64_t jobs, job_points;
};

static void must(enum fftd_status status)
{
	if (status != FFTD_OK)
		errx(1, "%s: %s", fftd_status_name(status), fftd_error());
}

static struct point *allocate(struct subject *subject, size_t bytes)
{
	void *memory;

	if (!subject->is_shared)
		return must_have(malloc(bytes));
	must(fftd_alloc(subject->client, bytes, &memory));
	return memory;
}

static void plan_one_job(struct subject *subject, const struct work *work)
{
	struct fftd_description description = {
		.size = sizeof(description),
		.in_type = FFTD_COMPLEX64,
		.out_type = FFTD_COMPLEX64,
		.direction = FFTD_FORWARD,
	};

	for (int i = 1; i < work->rank; i++)
		description.axes[description.rank++] = (struct fftd_axis){
			.extent = work->axes[i].length,
			.length = work->axes[i].length,
			.role = work->axes[i].is_batch ? FFTD_AXIS_BATCH : FFTD_AXIS_FFT,
		};
	must(fftd_pack(&description));
	must(fftd_plan_create(subject->client, &description, &subject->plan));
}

/* With FFTD_BENCH_UID, which needs root, fftd takes it for that user. */
static void connect_to_fftd(struct subject *subject)
{
	const char *user = getenv("FFTD_BENCH_UID");

	if (user && seteuid(strtoul(user, NULL, 10)) < 0)
		err(EXIT_FAILURE, "cannot become user %s", user);
	must(fftd_connect(NULL, &subject->client));
	if (user && seteuid(0) < 0)
		err(EXIT_FAILURE, "cannot become root again");
}

struct subject *subject_new(const struct work *work, struct arrays *arrays)
{
	struct subject *subject = must_have(calloc(1, sizeof(*subject)));
	bool in_place = work_uses(work, "malloc-in-place");

	subject->is_shared = work_uses(work, "shared");
	if (!subject->is_shared && !in_place && !work_uses(work, "malloc"))
		errx(1, "unknown method %s", work->method);
	subject->jobs = work->axes[0].length;
	subject->job_points = work->axes[0].stride;

	connect_to_fftd(subject);
	plan_one_job(subject, work);
	arrays->in = allocate(subject, work_bytes(work));
	arrays->out = in_place ? arrays->in : allocate(subject, work_bytes(work));
	subject->arrays = *arrays;
	return subject;
}

void subject_free(struct subject *subject)
{
	fftd_disconnect(subject->client);
	if (!subject->is_shared) {
		if (subject->arrays.out != subject->arrays.in)
			free(subject->arrays.out);
		free(subject->arrays.in);
	}
	free(subject);
}

void subject_call(struct subject *subject)
{
	struct point *in = subject->arrays.in, *out = subject->arrays.out;
	int64_t points = subject->job_points;
	uint64_t bytes = points * sizeof(*in);
	fftd_job job;

	if (subject->jobs == 1) {
		must(fftd_execute(subject->client, subject->plan, in, bytes, out, bytes, 0));
		return;
	}
	for (int64_t i = 0; i < subject->jobs; i++)
		must(fftd_submit(subject->client, subject->plan, in + i * points, bytes,
		                 out + i * points, bytes, 0, &job));
	for (int64_t i = 0; i < subject->jobs; i++)
		must(fftd_wait_any(subject->client, &job, -1));
}
