/* fftd's side of one worker process: what it has been told, and the orders that it holds. */
#ifndef DEVICES_WORKER_H
#define DEVICES_WORKER_H

#include "daemon/devices/events.h"
#include "daemon/devices/probe.h"
#include "daemon/host/link.h"
#include "daemon/jobs/job.h"
#include "fftd.pb-c.h"

enum {
	MAX_PREPARATIONS = 4
};

enum worker_state {
	WORKER_STARTING, /* until it has answered a probe rightly */
	WORKER_READY,
	WORKER_RETIRING, /* finishes its orders, and gets no more */
	WORKER_LEAVING,  /* told to exit */
	WORKER_DYING,    /* killed */
	WORKER_ABANDONED /* killed, but still there long after */
};

struct assignment {
	bool taken;
	enum order_kind kind;
	struct job *job;
	struct plan *plan; /* of an ORDER_PREPARE */
};

/* What a device has done. It only grows. */
struct device_use {
	int64_t busy_ns;             /* with any job running */
	int64_t bytes_in, bytes_out; /* over its link, to it and from it */
};

/* Zeros until its worker has come to it. */
struct job_progress {
	int64_t device_bytes;
	int64_t rounds_done, rounds; /* of its outermost loops */
};

struct worker {
	struct supervisor *supervisor;
	struct device *device;
	enum device_kind kind;
	const char *gpu; /* empty on the CPU */
	/* It has been given an order, or has rung its bell: its results should be watched. */
	void (*stirred)(struct worker *worker);

	struct list node;
	pid_t pid;
	enum worker_state state;
	int64_t state_ns; /* when it entered that state */
	bool was_ready, reaped;
	bool served; /* it has been the active one */
	char device_name[128];
	char no_programs[128];   /* why it cannot run them, if it cannot */
	char lacks[64];          /* the libraries that it could not find */
	char cause[CAUSE_BYTES]; /* of its loss, if that is known */
	bool gave_up;            /* it named that cause itself */
	bool failed_to_start;
	bool started_second; /* beside another, which may be why it could not */
	uint64_t event;

	struct link link;
	struct board *board;
	struct ring orders, results;
	struct table buffers, plans; /* that it has been told of */

	struct assignment slots[RING_SLOTS];
	uint16_t free_slots[RING_SLOTS];
	int free_count;
	int64_t busy_taken_ns[RING_SLOTS]; /* from each slot's gauge */
	struct device_use use;             /* as last read */
	int pending[ORDER_KINDS];
	struct preparation {
		const struct plan *plan; /* NULL if it is vacant */
		uid_t uid;
	} preparations[MAX_PREPARATIONS];
	int64_t load_ns;   /* the sum of its jobs' costs */
	uint64_t ran_ns;   /* the sum of the running times of the jobs that it has answered */
	bool in_isolation; /* runs one suspect job and nothing else */
	bool wants_flush, wants_probe;
	int64_t heard_ns;   /* its latest result, or the order that ended its idleness */
	int64_t awaited_ns; /* on the awake clock: that, or its latest change of state */
	int64_t completed;
	struct probe probe;
};

static inline bool worker_is_ready(const struct worker *worker)
{
	return worker && worker->state == WORKER_READY;
}

static inline bool worker_is_idle(const struct worker *worker)
{
	return worker->free_count == RING_SLOTS;
}

static inline void worker_hear(struct worker *worker, struct moment moment)
{
	worker->heard_ns = moment.now_ns;
	worker->awaited_ns = moment.awake_ns;
}

/* For the log, as "cuda worker 123 for GPU 0". Valid until the next call. */
const char *worker_name(const struct worker *worker);

bool worker_has_room(const struct worker *worker);

/* These four return false if fftd has no memory or descriptor with which to tell it. */
bool worker_set_up(struct worker *worker, const struct config *config, int board_fd, int probe_fd);
bool worker_run(struct worker *worker, struct job *job, bool may_decline, bool poisoned);
/* Has it build the plan, unless it is at that already, or at another for that user. */
bool worker_prepare(struct worker *worker, struct plan *plan, uint32_t flags, uid_t uid);
/* One at a time. The text comes to the supervisor's handler. */
bool worker_explain(struct worker *worker, struct plan *plan);

void worker_flush(struct worker *worker);
void worker_probe(struct worker *worker);
void worker_cancel(struct worker *worker, const struct job *job);

/* Whether the job has saved a checkpoint on it since this was last asked. */
bool worker_take_advance(struct worker *worker, struct job *job);

struct device_use worker_use(struct worker *worker);
struct job_progress worker_progress(const struct worker *worker, const struct job *job);

/*
 * The job's part of the device's busy time, since this was last asked. It must be asked once more
 * when the job is answered or orphaned, before the worker gets another. `result` may be NULL.
 */
int64_t worker_take_busy_ns(struct worker *worker, const struct job *job,
                            const struct result *result);

void worker_drill(struct worker *worker, const Wire__Drill *drill);
void worker_forget_buffer(struct worker *worker, const struct buffer *buffer);
void worker_forget_plan(struct worker *worker, const struct plan *plan);

/* Frees the slot of an order that has been answered, or never will be. */
struct assignment worker_take_back(struct worker *worker, uint16_t slot);

#endif
