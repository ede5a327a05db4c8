/*
 * The CPU backend. Its codes are errnos. It works straight on mapped memory, unless told to imitate
 * a GPU: the engine then treats it exactly as it does one, so that tests without a GPU cover that.
 */
#include "daemon/worker/backend/backend.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "daemon/worker/backend/cpu/bytecode.h"
#include "daemon/worker/backend/cpu/compute.h"
#include "daemon/worker/backend/cpu/measured.h"
#include "daemon/worker/backend/cpu/pool.h"
#include "proto/base/machine.h"

const int backend_no_memory = ENOMEM;

enum {
	IMITATED_GPUS = 2,
	NO_LANE = -1,
	TUNING_PARTS = 16, /* of the memory, tuning one plan may take one */
};

static bool imitating;
static _Atomic bool context_lost;

/* Only the imitation records, one lane at a time. */
static struct {
	int lane;
	struct calls calls;
	_Atomic int64_t *count;
} recorder = { .lane = NO_LANE };

/*
 * FFTW allocates buffers in every call, and each thread's arena keeps what it frees, up to twice
 * the size from which malloc() maps memory afresh. Left alone, that size rises to 32 MiB.
 */
static void limit_what_malloc_keeps(int64_t bytes_each)
{
	if (bytes_each >= 64 * MIB)
		return;
	mallopt(M_MMAP_THRESHOLD, max64(bytes_each / 2, 128 * KIB));
	mallopt(M_TRIM_THRESHOLD, max64(bytes_each, 256 * KIB));
}

enum fftd_status backend_open(const Control__Setup *setup, int wake_fd, struct gauges *gauges,
                              struct traits *traits, struct error *error)
{
	int threads = setup->streams;

	recorder.count = &gauges->graphs_recorded;
	imitating = setup->as_gpu;
	if (imitating && (strlen(setup->gpu) != 1 || *setup->gpu - '0' >= IMITATED_GPUS))
		return fail(error, FFTD_E_UNAVAILABLE, "there is no imitation of GPU %s",
		            setup->gpu);
	if (imitating) {
		*traits = gpu_traits(setup);
		traits->gpu_count = IMITATED_GPUS;
		traits->memory_bytes = setup->memory_bytes ?: (uint64_t)machine_memory_bytes();
		traits->express_bytes = min64(traits->express_bytes, setup->chunk_bytes / 4);
	} else {
		*traits = cpu_traits(setup);
	}
	traits->polled_lanes = setup->poll_ns ? traits->express_lanes : 0;
	compute_limit_tuning(traits->tunes ? traits->memory_bytes / TUNING_PARTS : 0);
	/* Under a sanitizer this is what sets up glibc's heap, which two threads must not do at
	 * once. */
	malloc_trim(0);
	limit_what_malloc_keeps(traits->memory_bytes / SET_ASIDE_PARTS / (threads + 2));
	snprintf(traits->device, sizeof(traits->device), "FFTW, %d thread%s%s", threads,
	         threads == 1 ? "" : "s", imitating ? ", imitating a GPU" : "");

	int failure = pool_open(traits, setup, wake_fd);

	if (failure || !measured_open())
		return fail(error, FFTD_E_NO_MEMORY, "cannot start threads: %s",
		            strerror(failure ?: ENOMEM));
	return FFTD_OK;
}

void backend_close(void)
{
	pool_close();
	measured_close();
	free(recorder.calls.list);
}

void backend_enter_thread(void)
{
	/* FFTW keeps nothing for each thread. */
}

struct verdict backend_judge(int code)
{
	struct verdict verdict = {
		.remedy = code == EINVAL   ? REMEDY_REFUSE_REQUEST
		          : code == ENOMEM ? REMEDY_FREE_MEMORY
		          : code == ESTALE ? REMEDY_REBUILD_PLAN
		                           : REMEDY_REPLACE_WORKER,
	};

	snprintf(verdict.cause, sizeof(verdict.cause), "%s (%d)", strerror(code), code);
	return verdict;
}

int backend_alloc(int64_t bytes, void **memory)
{
	bool huge = bytes >= 2 * MIB;
	int failure = posix_memalign(memory, huge ? 2 * MIB : 512, bytes);

	if (!failure && huge)
		madvise(*memory, bytes, MADV_HUGEPAGE);
	return failure;
}

void backend_free(void *memory)
{
	free(memory);
}

int backend_pin(void *host, int64_t bytes, bool read_only, void **device)
{
	(void)bytes, (void)read_only;
	*device = host;
	return 0;
}

void backend_unpin(void *host)
{
	(void)host;
}

int backend_upload(void *device, const void *host, int64_t bytes)
{
	if (context_lost)
		return ENODEV;
	memcpy(device, host, bytes);
	return 0;
}

bool backend_compile(const struct expression *expression, struct backend_kernel **made, char *cause,
                     size_t size)
{
	*made = bytecode_new(expression, loops_best());
	if (!*made)
		snprintf(cause, size, "%s", strerror(ENOMEM));
	return *made;
}

void backend_uncompile(struct backend_kernel *kernel)
{
	free(kernel);
}

static struct calls *calls_of(int lane)
{
	return lane == recorder.lane ? &recorder.calls : pool_calls(lane);
}

bool backend_begin_recording(int lane)
{
	if (!imitating || recorder.lane != NO_LANE)
		return false;
	recorder.lane = lane;
	recorder.calls.count = 0;
	return true;
}

struct backend_recording *backend_end_recording(int lane, bool complete)
{
	struct backend_recording *recording = complete ? calls_record(calls_of(lane)) : NULL;

	recorder.lane = NO_LANE;
	if (recording)
		++*recorder.count;
	return recording;
}

int backend_replay(int lane, struct backend_recording *recording)
{
	return context_lost ? ENODEV : calls_add_recording(calls_of(lane), recording);
}

void backend_forget_recording(struct backend_recording *recording)
{
	free(recording);
}

int backend_step(int lane, const struct step *step, const struct operands *operands)
{
	return context_lost ? ENODEV : calls_add(calls_of(lane), step, operands);
}

int backend_commit(int lane, int lent_core)
{
	if (lane == 0 && !imitating)
		pool_run_here(lane);
	else
		pool_commit(lane, imitating ? NO_CORE : lent_core);
	return 0;
}

int backend_poll(int lane, int64_t age_ns, bool *done)
{
	(void)age_ns;
	*done = pool_is_done(lane);
	return 0;
}

int64_t backend_compute_ns(int lane)
{
	return pool_compute_ns(lane);
}

int backend_drain(int lane)
{
	pool_drain(lane);
	return 0;
}

void backend_trap(void)
{
	signal(SIGILL, SIG_DFL);
	raise(SIGILL);
}

void backend_destroy_context(void)
{
	context_lost = true;
}
