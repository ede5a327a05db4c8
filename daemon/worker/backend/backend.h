/*
 * What a backend supplies. Each worker program links the engine with one of them.
 *
 * Primitives return 0 or a code of the backend's own, which backend_judge() explains. Pinning,
 * uploading, planning and their undoing are called in the background: from one thread if the device
 * is discrete, and otherwise from several, never for the same thing. Plain arithmetic may be called
 * from any thread. Unless it says otherwise, all else is called from the engine's.
 */
#ifndef BACKEND_BACKEND_H
#define BACKEND_BACKEND_H

#include "daemon/control/board.h"
#include "daemon/worker/compile/kernel.h"
#include "daemon/worker/compile/traits.h"
#include "proto/base/error.h"
#include "proto/base/util.h"

enum remedy {
	REMEDY_REPLACE_WORKER, /* also for every unknown code */
	REMEDY_REFUSE_REQUEST,
	REMEDY_FREE_MEMORY,
	REMEDY_REBUILD_PLAN,
};

struct verdict {
	enum remedy remedy;
	char cause[96];
};

struct backend_plan;
struct backend_kernel;
struct backend_recording;

/* A step's addresses. Copies get host addresses; other steps get those from backend_pin(). */
struct operands {
	char *from, *to, *with;
	struct backend_plan *plan;
	void *work; /* an FFT's work area, or a kernel's partial results */
	struct backend_kernel *kernel;
	char *const *arrays; /* of a kernel: element 0 of each access. Valid only during the call */
	/*
	 * Unless NULL, the step runs after the one that was last given this counter, and before the
	 * next. They are numbered from 0 by `turn`, and the counter starts at 0.
	 */
	_Atomic int64_t *turns;
	int64_t turn;
	bool timed;       /* backend_compute_ns() will be asked about the chunk */
	bool undisturbed; /* the background is idle until the step is launched */
	bool is_lone;     /* the chunk is short, and has no other to share the link with */
};

enum fftd_status backend_open(const Control__Setup *setup, int wake_fd, struct gauges *gauges,
                              struct traits *traits, struct error *error);
void backend_close(void);
void backend_enter_thread(void); /* before another thread calls anything else */

struct verdict backend_judge(int code);
extern const int backend_no_memory; /* a code that calls for REMEDY_FREE_MEMORY */

int backend_alloc(int64_t bytes, void **memory);
void backend_free(void *memory);
int backend_pin(void *host, int64_t bytes, bool read_only, void **device);
void backend_unpin(void *host);

/* From memory that is not pinned, on a background thread. It is all there on return. */
int backend_upload(void *device, const void *host, int64_t bytes);

/* Neither library tells what a plan takes, so these are generous estimates, in bytes. */
struct plan_size {
	int64_t held;      /* for as long as it exists, also once it is tuned */
	int64_t working;   /* besides, while it is built and on each lane that runs it */
	int64_t work_area; /* that backend_plan() is likely to ask for */
	int64_t tuning;    /* besides, while it is tuned; 0 if it never is */
};

struct plan_size backend_plan_size(const struct fft_key *key); /* plain arithmetic */

/* A plan owns no work area, and may run on several lanes at once. */
int backend_plan(const struct fft_key *key, struct backend_plan **made, int64_t *work_bytes);
void backend_unplan(struct backend_plan *plan);

/* While the plan is in use. One thread does all tuning, and unplans what it has tuned. */
void backend_tune(struct backend_plan *plan);

/*
 * On a thread of its own, which may not disturb the device: whatever is left to do there happens at
 * the kernel's first step. Unless it returns true, `cause` says why it cannot be had.
 */
bool backend_compile(const struct expression *expression, struct backend_kernel **made, char *cause,
                     size_t size);
void backend_uncompile(struct backend_kernel *kernel); /* on a background thread */

/* The `work` that it needs, which need not be cleared. Plain arithmetic. */
int64_t backend_kernel_work_bytes(const struct kernel *kernel);

/*
 * If the first returns true, the lane's steps until the second are recorded and not run. They touch
 * no host memory, each has run before, and the background is idle. The result is NULL if
 * that failed. A recording is a step for any lane, while its memory, plans and kernels last.
 */
bool backend_begin_recording(int lane);
struct backend_recording *backend_end_recording(int lane, bool complete);
int backend_replay(int lane, struct backend_recording *recording);
void backend_forget_recording(struct backend_recording *recording); /* that is not running */

/* Steps run in order, at the latest once committed. `step` must outlive its execution. */
int backend_step(int lane, const struct step *step, const struct operands *operands);
int backend_commit(int lane, int lent_core); /* as in struct order */
int backend_poll(int lane, int64_t age_ns, bool *done);

/* Of a timed chunk that is done: the time that it did not spend on the link. */
int64_t backend_compute_ns(int lane);

/* After a failure: waits until the lane can no longer touch memory. */
int backend_drain(int lane);

/* Drills. */
void backend_trap(void);
void backend_destroy_context(void);

#endif
