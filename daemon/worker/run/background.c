#include "daemon/worker/run/background.h"

#include <stdlib.h>

#include "daemon/worker/backend/backend.h"

#define MAX_SMALL_BYTES MIB
#define TURN_NS (50 * MILLISECOND) /* so that one turn sees to all that a small job needs */
#define STACK_BYTES (8 * MIB) /* compilers recurse, and `ulimit -s unlimited` would give only 2 */

enum {
	WORK_PER_BYTE = 16, /* as in a large FFT */
	MAX_IN_ADVANCE = 8, /* that wait in one line */
};

/* ---- Lines ---- */

static struct line *add_line(struct background *background, struct line *line, uint32_t uid,
                             bool is_large)
{
	*line = (struct line){ .background = background, .uid = uid, .is_large = is_large };
	list_init(&line->node);
	list_init(&line->waiting);
	list_append(&background->lines, &line->node);
	return line;
}

static struct line *find_line(const struct background *background, uint32_t uid, bool is_large)
{
	list_for_each (line, &background->lines, struct line, node)
		if (line->uid == uid && line->is_large == is_large)
			return line;
	return NULL;
}

static void join_line(struct background *background, struct operation *operation)
{
	bool is_large = operation->bytes > MAX_SMALL_BYTES;
	struct line *line = find_line(background, operation->uid, is_large);

	if (!line && (line = malloc(sizeof(*line))))
		add_line(background, line, operation->uid, is_large);
	operation->line = line ?: &background->spare;
	operation->line->unfinished++;
	background->unfinished++;
	list_init(&operation->node);
	(operation->frees ? list_prepend : list_append)(&operation->line->waiting,
	                                                &operation->node);
}

static void leave_line(struct operation *operation)
{
	struct line *line = operation->line;

	operation->line = NULL;
	list_remove(&operation->node);
	line->background->unfinished--;
	if (--line->unfinished == 0 && line != &line->background->spare) {
		list_remove(&line->node);
		free(line);
	}
}

static struct operation *next_operation(const struct background *background)
{
	bool takes_large = 2 * background->large_running < background->options.max_threads;

	list_for_each (line, &background->lines, struct line, node)
		if (!list_empty(&line->waiting) && line->running < background->options.width &&
		    (takes_large || !line->is_large))
			return list_first(&line->waiting, struct operation, node);
	return NULL;
}

static void count_running(struct line *line, int change)
{
	line->running += change;
	line->background->large_running += line->is_large ? change : 0;
}

static void use_turn(struct line *line, int64_t took_ns)
{
	line->turn_ns += took_ns;
	if (line->turn_ns < TURN_NS)
		return;
	line->turn_ns = 0;
	list_append(&line->background->lines, &line->node);
}

/* ---- Threads ---- */

/* Woken without an operation, it ends. */
static void *do_operations(void *argument)
{
	struct background_thread *thread = argument;

	backend_enter_thread();
	for (;;) {
		while (sem_wait(&thread->work) < 0)
			continue;

		struct operation *operation = thread->operation;
		int64_t start_ns = awake_ns(thread->options->clock);

		if (!operation)
			return NULL;
		operation->code = operation->run(operation);
		operation->took_ns = max64(awake_ns(thread->options->clock) - start_ns, 0);
		thread->done = true;
		event_raise(thread->options->wake_fd);
	}
}

static struct background_thread *start_thread(struct background *background)
{
	struct background_thread *thread = &background->threads[background->thread_count];
	pthread_attr_t attributes;

	*thread = (struct background_thread){ .options = &background->options };
	sem_init(&thread->work, false, 0);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);

	int failure = pthread_create(&thread->id, &attributes, do_operations, thread);

	pthread_attr_destroy(&attributes);
	if (failure)
		return NULL;
	pthread_setname_np(thread->id, background->options.name);
	background->thread_count++;
	return thread;
}

static struct background_thread *idle_thread(struct background *background)
{
	for (int i = 0; i < background->thread_count; i++)
		if (!background->threads[i].operation)
			return &background->threads[i];
	if (background->thread_count == background->options.max_threads)
		return NULL;
	return start_thread(background);
}

static void hand_out(struct background *background)
{
	struct background_thread *thread;
	struct operation *operation;

	while ((operation = next_operation(background)) && (thread = idle_thread(background))) {
		list_remove(&operation->node);
		count_running(operation->line, +1);
		thread->operation = operation;
		thread->began_ns = awake_ns(background->options.clock);
		sem_post(&thread->work);
	}
}

void background_init(struct background *background, const struct background_options *options)
{
	*background = (struct background){ .options = *options };
	list_init(&background->lines);
	add_line(background, &background->spare, NO_USER, false);
}

bool background_start(struct background *background)
{
	return background->thread_count || start_thread(background);
}

void background_stop(struct background *background)
{
	while (background->unfinished) {
		struct operation *operation = background_take_done(background);

		if (operation)
			operation->finish(operation);
		else
			poll_until(NULL, 0, now_ns() + 100 * MICROSECOND);
	}
	for (int i = 0; i < background->thread_count; i++) {
		sem_post(&background->threads[i].work);
		pthread_join(background->threads[i].id, NULL);
	}
}

/* ---- Operations ---- */

/* In a driver, a small operation may have to wait for a large one. */
void background_add(struct background *background, struct operation *operation)
{
	int64_t allowed_ns =
		allowance_ns(background->options.deadline_ns, WORK_PER_BYTE * operation->bytes);

	background->allowed_ns =
		max64(background->unfinished ? background->allowed_ns : 0, allowed_ns);
	join_line(background, operation);
	hand_out(background);
}

struct operation *background_take_done(struct background *background)
{
	for (int i = 0; i < background->thread_count; i++) {
		struct background_thread *thread = &background->threads[i];
		struct operation *operation = thread->operation;

		if (!thread->done)
			continue;
		thread->done = false;
		thread->operation = NULL;
		count_running(operation->line, -1);
		use_turn(operation->line, operation->took_ns);
		leave_line(operation);
		hand_out(background);
		return operation;
	}
	return NULL;
}

int64_t background_due_ns(const struct background *background)
{
	int64_t due_ns = NEVER;

	for (int i = 0; i < background->thread_count; i++)
		if (background->threads[i].operation)
			due_ns = min64(due_ns,
			               background->threads[i].began_ns + background->allowed_ns);
	return due_ns;
}

static bool is_waiting(const struct operation *operation)
{
	return operation->line && !list_empty(&operation->node);
}

void operation_withdraw(struct operation *operation)
{
	if (!is_waiting(operation))
		return;
	leave_line(operation);
	operation->withdrawn = true;
	operation->finish(operation);
}

void operation_order_ahead(struct operation *operation)
{
	int ordered = 0;

	if (is_waiting(operation))
		list_for_each (other, &operation->line->waiting, struct operation, node)
			ordered += other->in_advance;
	operation->in_advance |= ordered < MAX_IN_ADVANCE;
}

void operation_share(struct operation *operation, uint32_t uid)
{
	if (!is_waiting(operation) || operation->uid == uid)
		return;

	struct background *background = operation->line->background;
	const struct line *other = find_line(background, uid, operation->line->is_large);

	if (other && other->unfinished >= operation->line->unfinished - 1)
		return;
	leave_line(operation);
	operation->uid = uid;
	join_line(background, operation);
	hand_out(background);
}
