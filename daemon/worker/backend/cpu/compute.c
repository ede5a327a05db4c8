/*
 * A plan starts as an instant transform. Once it has proved hot, FFTW measures a plan of its own,
 * which takes over while jobs go on, unless it is clearly the slower.
 */
#include "daemon/worker/backend/cpu/compute.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "daemon/worker/backend/cpu/instant.h"
#include "daemon/worker/backend/cpu/interpreter.h"
#include "daemon/worker/backend/cpu/maps.h"
#include "daemon/worker/backend/cpu/measured.h"
#include "daemon/worker/backend/cpu/team.h"

#define PLANNER_BYTES (8 * MIB) /* that FFTW takes for itself, at most */

enum {
	HEATS = 8
};

static const int64_t no_spacing[2];

struct backend_plan {
	struct fft_key key;
	struct instant *instant;
	struct measured *_Atomic measured; /* once it has taken over */
};

static int64_t max_tuning_bytes;

void compute_limit_tuning(int64_t bytes)
{
	max_tuning_bytes = bytes;
}

/* What is held includes the measured plan, which a job's promise must cover if it comes. */
struct plan_size backend_plan_size(const struct fft_key *key)
{
	struct plan_size instant = instant_size(key);

	instant.held += sizeof(struct backend_plan);
	if (key->reproducible || !measured_suits(key))
		return instant;

	struct plan_size measured = measured_size(key);
	struct plan_size both = { .held = instant.held + measured.held,
		                  .working = max64(instant.working, measured.working),
		                  .work_area = instant.work_area };

	both.tuning = fft_bytes(key, false) + fft_bytes(key, true) + both.work_area +
	              measured.held + measured.working;
	return both.tuning <= max_tuning_bytes ? both : instant;
}

int backend_plan(const struct fft_key *key, struct backend_plan **made, int64_t *work_bytes)
{
	struct backend_plan *plan = malloc(sizeof(*plan));

	if (!plan)
		return ENOMEM;
	*plan = (struct backend_plan){ *key, .instant = instant_new(key, loops_best()) };
	if (!plan->instant) {
		free(plan);
		return ENOMEM;
	}
	*made = plan;
	*work_bytes = backend_plan_size(key).work_area;
	return 0;
}

static void transform(const struct backend_plan *plan, struct measured *measured, char *in,
                      char *out, char *work, const int64_t spacing[2])
{
	if (measured)
		measured_run(measured, &plan->key, in, out);
	else
		instant_run(plan->instant, in, out, work, spacing);
}

/*
 * They take turns, and the best time of each counts. Jobs disturb both, so FFTW has the benefit of
 * the doubt.
 */
static bool measured_wins(const struct backend_plan *plan, struct measured *measured, char *in,
                          char *out, char *work)
{
	int64_t best_ns[2] = { NEVER, NEVER };

	memset(in, 0, fft_bytes(&plan->key, false));
	for (int run = 0; run < 2 * HEATS; run++) {
		int64_t start_ns = now_ns();

		transform(plan, run % 2 ? measured : NULL, in, out, work, no_spacing);
		best_ns[run % 2] = min64(best_ns[run % 2], now_ns() - start_ns);
	}
	return best_ns[true] <= best_ns[false] + best_ns[false] / 8;
}

/* FFTW aborts when it gets no memory, and `ulimit -v` may allow less than the budget does. */
static bool has_address_space(int64_t bytes)
{
	void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

void backend_tune(struct backend_plan *plan)
{
	const struct fft_key *key = &plan->key;
	int64_t in_bytes = round_up(fft_bytes(key, false), 64);
	int64_t out_bytes = round_up(fft_bytes(key, true), 64);
	struct plan_size size = backend_plan_size(key);
	void *memory;

	if (!has_address_space(size.tuning + PLANNER_BYTES) ||
	    backend_alloc(in_bytes + out_bytes + size.work_area, &memory))
		return;

	char *in = memory, *out = in + in_bytes;
	struct measured *measured = measured_new(key, in, out);

	if (measured && measured_wins(plan, measured, in, out, out + out_bytes))
		plan->measured = measured;
	else
		measured_free(measured, key);
	backend_free(memory);
}

void backend_unplan(struct backend_plan *plan)
{
	instant_free(plan->instant);
	measured_free(plan->measured, &plan->key);
	free(plan);
	malloc_trim(0); /* or its tables stay resident, between those of other plans */
}

/* Only the imitation of a GPU comes here. Like FFTW, it gives up if memory runs out. */
static void transform_in_place(const struct backend_plan *plan, struct measured *measured,
                               char *data, char *work)
{
	int64_t bytes = fft_bytes(&plan->key, false);
	char *copy = malloc(bytes);

	if (!copy)
		abort();
	transform(plan, measured, memcpy(copy, data, bytes), data, work, no_spacing);
	free(copy);
}

static void run_fft(const struct fft *fft, const struct operands *operands)
{
	const struct fft_key *key = &operands->plan->key;
	struct measured *measured = operands->plan->measured;

	for (int64_t i = 0; i < fft->repeats; i++) {
		char *in = operands->from + i * fft_distance(fft, key, false);
		char *out = operands->to + i * fft_distance(fft, key, true);

		if (in == out && !key->in_place)
			transform_in_place(operands->plan, measured, in, operands->work);
		else
			transform(operands->plan, measured, in, out, operands->work, fft->spacing);
	}
}

struct shared_step {
	const struct step *step;
	const struct operands *operands;
	int parts;
};

static void run_move_part(void *context, int part)
{
	const struct shared_step *s = context;

	move_run_part(&s->step->move, s->operands->from, s->operands->to, part, s->parts);
}

static void run_map_part(void *context, int part)
{
	const struct shared_step *s = context;
	const struct map *map = &s->step->map;
	int64_t rows = divide_up(map->rows, s->parts);

	(type_is_double(map->type) ? run_map_double : run_map_single)(
		map, s->operands, part * rows, min64((part + 1) * rows, map->rows));
}

void compute_step(const struct step *step, const struct operands *operands)
{
	struct shared_step shared = { step, operands, .parts = max64(step->threads, 1) };

	switch (step->kind) {
	case STEP_COPY:
		for (int64_t i = 0; i < step->copy.height; i++)
			memcpy(operands->to + i * step->copy.to_pitch,
			       operands->from + i * step->copy.from_pitch, step->copy.width);
		break;
	case STEP_MOVE:
		team_run(run_move_part, &shared, shared.parts);
		break;
	case STEP_FFT:
		run_fft(&step->fft, operands);
		break;
	case STEP_KERNEL:
		interpret(step->kernel, operands, step->threads);
		break;
	case STEP_MAP:
		team_run(run_map_part, &shared, shared.parts);
		break;
	}
}
