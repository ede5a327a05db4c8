/*
 * An input is a scene in which a client, with real plans and buffers, puts anything into its ring
 * and scribbles on the rest of it. The puppets judge the jobs that fftd accepts.
 */
#include "tests/fuzz/samples.h"
#include "tests/fuzz/scene.h"

enum {
	CUE_ENTRY = SCENE_CUES, /* repeats, and an entry of any length */
	CUE_SCRIBBLE,           /* an offset into both rings, and bytes */
	CUE_BELL,
	CUE_CANCEL, /* these three take a number */
	CUE_REMOVE_PLAN,
	CUE_REMOVE_BUFFER,
	CUE_ADD_BUFFER, /* a number and a descriptor */
	CUES
};

/* Buffers 1 and 3 are the same memory. */
static void prologue(struct caller callers[CALLERS])
{
	static const enum memory buffers[] = { MEMORY_GOOD, MEMORY_OTHER, MEMORY_GOOD,
		                               MEMORY_SMALL };
	struct caller *caller = &callers[STRANGER];

	caller_greet(caller);
	caller_ask(caller, WIRE__REQUEST__BODY_OPEN_RING, 0);
	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
		caller_add_buffer(caller, 1 + i, buffers[i]);
	for (int i = 0; i < SAMPLES; i++)
		caller_add_plan(caller, 1 + i, sample(i));
}

static void ring_bell(struct caller *caller)
{
	channel_send(&caller->channel, NULL, -1);
}

static void push(struct caller *caller, struct input *line)
{
	for (int count = 1 + 2 * input_take(line, uint8_t); count; count--)
		if (ring_push(&caller->jobs, line->data, min64(line->size, RING_ENTRY_BYTES)))
			ring_bell(caller);
}

static void scribble(struct caller *caller, struct input *line)
{
	size_t offset = input_take(line, uint32_t) % sizeof(*caller->rings);

	input_read(line, (char *)caller->rings + offset,
	           min64(line->size, sizeof(*caller->rings) - offset));
}

static void act(int cue, struct caller *caller, struct input *line)
{
	static const Wire__Request__BodyCase requests[] = {
		[CUE_CANCEL] = WIRE__REQUEST__BODY_CANCEL,
		[CUE_REMOVE_PLAN] = WIRE__REQUEST__BODY_REMOVE_PLAN,
		[CUE_REMOVE_BUFFER] = WIRE__REQUEST__BODY_REMOVE_BUFFER,
	};

	if (!caller->rings)
		return;
	if (cue == CUE_ENTRY) {
		push(caller, line);
	} else if (cue == CUE_SCRIBBLE) {
		scribble(caller, line);
	} else if (cue == CUE_BELL) {
		ring_bell(caller);
	} else {
		uint8_t id = input_take(line, uint8_t);

		if (cue == CUE_ADD_BUFFER)
			caller_add_buffer(caller, id, input_take(line, uint8_t) % MEMORIES);
		else
			caller_ask(caller, requests[cue], id);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scene_run(&(struct play){ CUES, prologue, act }, (struct input){ data, size });
	return 0;
}

/* ---- Seeds ---- */

static void add_entry(struct script *script, int who, struct ring_job job, int repeats)
{
	script_line(script, CUE_ENTRY, who, repeats);
	script_append(script, &job, sizeof(job));
}

/* Each plan's job with its arrays apart, in place, and with the output at the end of its buffer. */
static void sow_jobs(int index)
{
	struct fftd_description description = sample(index);
	struct ring_job apart = sample_job(1 + index), in_place = apart, at_end = apart;
	const struct ring_job *jobs[] = { &apart, &in_place, &at_end };

	in_place.out_buffer = 3;
	in_place.flags = FFTD_OVERWRITE;
	at_end.out_offset = 2 * SAMPLE_BYTES - description_bytes(&description, SIDE_OUT);
	at_end.out_imag_offset = 0;
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
		struct script script = script_new(index % CONFIGURATIONS);

		add_entry(&script, STRANGER, *jobs[i], 0);
		sow(script.bytes, script.size);
	}
}

/* Something happens while the workers sit on several jobs. */
static void sow_interruption(int cue)
{
	struct script script = script_new(cue % CONFIGURATIONS);
	struct ring_job job = sample_job(1);

	job.deadline_ms = cue % 2 * 100;
	for (int device = 0; device < DEVICES; device++)
		script_line(&script, CUE_MOOD, device, QUIRK_STALLS, 0);
	add_entry(&script, STRANGER, job, 2);
	add_entry(&script, STRANGER | RUSH, job, 0);
	script_line(&script, cue, STRANGER, 1, 4, 0, 0, 7);
	script_line(&script, CUE_SKIP, 0, 28);
	for (int device = 0; device < DEVICES; device++)
		script_line(&script, CUE_MOOD, device, 0, cue);
	sow(script.bytes, script.size);
}

void sow_seeds(void)
{
	for (int i = 0; i < SAMPLES; i++)
		sow_jobs(i);
	for (int cue = 0; cue < CUES; cue++)
		sow_interruption(cue);
}
