#include "tests/support/drill.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

/* ---- Faults ---- */

int drill_error_code(enum error_class kind)
{
	static const struct {
		int cpu, cuda;
	} codes[] = {
		[ERROR_OF_REQUEST] = { EINVAL, 1 }, /* cudaErrorInvalidValue */
		[ERROR_OF_MEMORY] = { ENOMEM, 2 },  /* cudaErrorMemoryAllocation */
		[ERROR_OF_PLAN] = { ESTALE, -1 },   /* CUFFT_INVALID_PLAN */
		[ERROR_FATAL] = { EIO, 700 },       /* cudaErrorIllegalAddress */
		[ERROR_UNKNOWN] = { 12345, 12345 },
	};

	return rig_mode() == RIG_CUDA ? codes[kind].cuda : codes[kind].cpu;
}

void drill_start(struct rig *rig, Wire__Drill drill)
{
	assert_granted(peer_call(rig->peer, REQUEST(DRILL, .drill = &drill), -1));
}

void drill_fail_once(struct rig *rig, enum error_class kind, Wire__Drill__Primitive primitive,
                     int skip)
{
	drill_start(rig, DRILL(ERROR, .code = drill_error_code(kind), .primitive = primitive,
	                       .skip = skip));
}

/* Starting gets six deadlines, and a busy driver takes seconds over a context. */
struct rig *drill_rig_with_deadline(bool standby)
{
	char config[128];

	snprintf(config, sizeof(config), ALLOW_DRILLS "deadline = %s\n[gpu]\nstandby = %s\n",
	         rig_mode() == RIG_CUDA ? "3s" : "750ms", standby ? "yes" : "no");
	return rig_start(config);
}

pid_t submit_stalled(struct rig *rig, struct trial *const *trials, int count)
{
	pid_t worker = rig_stall_worker(rig);

	for (int i = 0; i < count; i++)
		trial_expect_success(trials[i], trial_submit(trials[i]));
	eventually(rig_status(rig)->jobs->unfinished == (uint64_t)count);
	/* fftd hands jobs on at each turn of its loop, and a new connection takes it two turns. */
	peer_close(peer_open(rig->socket));
	return worker;
}

void assert_ends_right(struct trial *trial)
{
	trial_expect_success(trial, trial_wait(trial));
	trial_check(trial);
}

bool runs_on_gpu(struct rig *rig, struct trial *trial)
{
	uint64_t before = rig_status(rig)->jobs->on_cuda;

	trial_rewind(trial);
	trial_run(trial);
	return rig_status(rig)->jobs->on_cuda > before;
}

const Wire__Event *event_of(struct rig *rig, pid_t worker)
{
	const Wire__EventList *list = peer_ask(rig->peer, WIRE__REQUEST__BODY_LIST_EVENTS)->events;
	size_t i = 0;

	while (i < list->n_events && (pid_t)list->events[i]->pid != worker)
		i++;
	cr_assert(i < list->n_events, "no event names worker %d", worker);
	return list->events[i];
}

/* ---- Setting the scene ---- */

struct fftd_description pinned(struct fftd_description description, enum fftd_backend backend)
{
	description.backend = backend;
	return description;
}

const char *path_in(const struct rig *rig, const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", rig->directory, name);
	return path;
}

struct rig *scripted_rig(const char *config, const char *commands)
{
	struct rig *rig = rig_new(&(struct rig_options){ .backend = "auto" });
	const char *script = path_in(rig, "gpu");
	char text[2 * PATH_MAX];

	/* The first launch counts fftd's descriptors, which needs workers that stay. */
	rig_launch(rig);
	rig_terminate(rig);

	snprintf(text, sizeof(text), "#!/bin/sh\n%s\nexec '%s'\n", commands,
	         rig_built("fftd-worker-cpu"));
	file_write(script, text);
	assert_equal(chmod(script, 0700), 0);
	snprintf(text, sizeof(text), "%s\n[gpu]\nworker = %s\n", config, script);
	file_write(rig->config, text);
	return rig;
}

void only_with_a_gpu_or_its_imitation(void)
{
	if (rig_mode() == RIG_CPU)
		cr_skip_test("this needs a GPU, or the imitation of one");
}

void only_with_the_imitation(void)
{
	if (rig_mode() != RIG_IMITATION)
		cr_skip_test("fftd alone decides this, so the imitation of a GPU covers it");
}

void only_without_a_real_gpu(void)
{
	if (rig_mode() == RIG_CUDA)
		cr_skip_test("a real GPU adds nothing to this but its time");
}

/* ---- Relays ---- */

struct relay relay_new(struct fftd_client *client, struct fftd_description description,
                       uint64_t seed)
{
	struct trial_options own_memory = { .ordinary_in = true, .ordinary_out = true };

	return (struct relay){
		.there = trial_new(client, description, &(struct trial_options){ .seed = seed }),
		.judge = trial_new(client, description, &own_memory),
	};
}

void relay_free(struct relay *relay)
{
	trial_free(relay->there);
	trial_free(relay->judge);
}

enum fftd_status relay_submit(struct relay *relay)
{
	struct trial *there = relay->there;
	int64_t bytes = there->in_layout.bytes;

	return trial_submit(there)
	               ?: fftd_submit(there->client, there->plan, there->out, bytes, there->in,
	                              bytes, 0, &relay->back);
}

const char *relay_verdict(struct relay *relay)
{
	struct trial *there = relay->there, *judge = relay->judge;
	const struct layout *layout = &there->in_layout;

	for (int64_t i = 0; i < layout->elements; i++) {
		trial_set_input(judge, i, trial_output(there, i));
		layout_store(layout, judge->out, i, layout_load(layout, there->in, i));
		layout_store(layout, there->in, i, trial_input(there, i));
	}

	const char *verdict = trial_verdict(there) ?: trial_verdict(judge);

	trial_rewind(there);
	return verdict;
}
