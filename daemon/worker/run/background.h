/*
 * Threads that do what is slow, while the engine goes on with the jobs that need none of it.
 *
 * Each user has a line of large operations and a line of small ones. Lines run side by side and
 * take turns at the threads. Of several, large operations get only half. The engine's thread hands
 * out the operations, and is the only one to call these functions.
 */
#ifndef RUN_BACKGROUND_H
#define RUN_BACKGROUND_H

#include <pthread.h>
#include <semaphore.h>

#include "daemon/control/clock.h"
#include "proto/base/list.h"

enum {
	MAX_BACKGROUND_THREADS = 8
};

struct operation {
	/* The first is called on a background thread, and returns a backend code. */
	int (*run)(struct operation *operation);
	/* The second is then called on the engine's, and may free the operation. */
	void (*finish)(struct operation *operation);
	uint32_t uid;    /* whom it is charged to */
	int64_t bytes;   /* that it goes over, which sets its line and its deadline */
	bool frees;      /* so it goes to the head of its line */
	bool in_advance; /* it is for jobs to come, and stays when none waits for it */

	bool withdrawn; /* it never ran */
	int code;
	int64_t took_ns; /* on the awake clock */

	struct line *line; /* until it is finished */
	struct list node;  /* there, until it runs */
};

struct line {
	struct list node;
	struct background *background;
	uint32_t uid;
	bool is_large;
	struct list waiting;
	int unfinished, running;
	int64_t turn_ns; /* that it has had since it last went to the back */
};

struct background_thread {
	pthread_t id;
	sem_t work;
	const struct background_options *options;
	struct operation *operation; /* NULL while it is idle */
	int64_t began_ns;            /* on the awake clock */
	_Atomic bool done;
};

struct background_options {
	const char *name; /* of its threads */
	int max_threads;
	int width; /* the operations of one line that may run at once */
	int wake_fd;
	int64_t deadline_ns;
	const struct awake_clock *clock;
};

struct background {
	struct background_options options;
	struct background_thread threads[MAX_BACKGROUND_THREADS]; /* started as they are needed */
	int thread_count;
	struct list lines; /* in the order of their turns */
	struct line spare; /* stands in for one that there is no memory for */
	int unfinished, large_running;
	int64_t allowed_ns;
};

void background_init(struct background *background, const struct background_options *options);

/* Sees to it that there is a thread, which operations need. False if none can be started. */
bool background_start(struct background *background);

/* Finishes all operations first. */
void background_stop(struct background *background);

void background_add(struct background *background, struct operation *operation);

/* Takes an operation that has run, for the caller to finish, or NULL. */
struct operation *background_take_done(struct background *background);

/* When on the awake clock an operation counts as hung, going by the largest. NEVER without any. */
int64_t background_due_ns(const struct background *background);

static inline bool operation_is_pending(const struct operation *operation)
{
	return operation->line;
}

/* Finishes it at once, if it is waiting. */
void operation_withdraw(struct operation *operation);

/* Sets `in_advance`, unless its line has so many of those that a job would wait long. */
void operation_order_ahead(struct operation *operation);

/* Moves it to that user's line, if it is waiting and that is shorter. */
void operation_share(struct operation *operation, uint32_t uid);

/* The time allowed for so much work, as graph_work() counts it. A little gets `deadline_ns`. */
static inline int64_t allowance_ns(int64_t deadline_ns, int64_t work)
{
	return deadline_ns * min64(1 + (work >> 29), 4096);
}

#endif
