#include "daemon/worker/backend/cpu/calls.h"

#include <errno.h>
#include <stdlib.h>

#include "daemon/worker/backend/cpu/compute.h"

struct backend_recording {
	int count;
	struct recorded {
		struct call call;
		struct step step;
		struct kernel kernel;
	} list[];
};

int calls_add(struct calls *calls, const struct step *step, const struct operands *operands)
{
	if (calls->count == calls->capacity) {
		int capacity = max64(2 * calls->capacity, 8);
		struct call *list = reallocarray(calls->list, capacity, sizeof(*list));

		if (!list)
			return ENOMEM;
		calls->list = list;
		calls->capacity = capacity;
	}

	struct call *call = &calls->list[calls->count++];

	call->step = step;
	call->operands = *operands;
	if (step->kind == STEP_KERNEL)
		memcpy(call->arrays, operands->arrays,
		       step->kernel->expression.access_count * sizeof(*call->arrays));
	return 0;
}

int calls_add_recording(struct calls *calls, const struct backend_recording *recording)
{
	int failure = 0;

	for (int i = 0; i < recording->count && !failure; i++)
		failure = calls_add(calls, &recording->list[i].step,
		                    &recording->list[i].call.operands);
	return failure;
}

/* Threads take such lanes in order, so whatever it waits for is running. */
static void compute_in_turn(const struct call *call)
{
	for (int64_t start_ns = now_ns(); *call->operands.turns != call->operands.turn;)
		spin_pause(now_ns() - start_ns);
	compute_step(call->step, &call->operands);
	++*call->operands.turns;
}

int64_t calls_run(struct calls *calls)
{
	int64_t compute_ns = 0;

	for (int i = 0; i < calls->count; i++) {
		struct call *call = &calls->list[i];
		int64_t start_ns =
			call->operands.timed && !step_touches_host(call->step) ? now_ns() : 0;

		call->operands.arrays = call->arrays;
		if (call->operands.turns)
			compute_in_turn(call);
		else
			compute_step(call->step, &call->operands);
		if (start_ns)
			compute_ns += now_ns() - start_ns;
	}
	calls->count = 0;
	return compute_ns;
}

struct backend_recording *calls_record(const struct calls *calls)
{
	struct backend_recording *recording =
		malloc(sizeof(*recording) + calls->count * sizeof(*recording->list));

	if (!recording)
		return NULL;
	recording->count = calls->count;
	for (int i = 0; i < calls->count; i++) {
		struct recorded *copy = &recording->list[i];

		copy->call = calls->list[i];
		copy->call.operands.arrays = copy->call.arrays;
		copy->step = *copy->call.step;
		if (copy->step.kind == STEP_KERNEL) {
			copy->kernel = *copy->step.kernel;
			copy->step.kernel = &copy->kernel;
		}
	}
	return recording;
}
