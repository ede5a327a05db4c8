/*
 * The CUDA backend. Each lane computes on a stream of its own. Copies share one stream for each
 * direction, so that they queue up for the link instead of splitting it and all finishing at once.
 * An express lane or a lone chunk waits for no other, and so does everything on its own stream.
 * A chunk ends with its lane's stream writing a ticket to host memory, which is far cheaper to
 * watch than an event, and is never written after a fault.
 */
#include "daemon/worker/backend/backend.h"

#include <cuda_runtime_api.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "daemon/worker/backend/cuda/compiler.h"
#include "daemon/worker/backend/cuda/device.h"
#include "daemon/worker/backend/cuda/driver.h"
#include "daemon/worker/backend/cuda/fft.h"
#include "daemon/worker/backend/cuda/fused.h"
#include "daemon/worker/backend/cuda/kernels.h"
#include "daemon/worker/backend/cuda/recordings.h"
#include "daemon/worker/backend/cuda/upload.h"
#include "daemon/worker/backend/cuda/verdict.h"

/* A missing ticket may mean a fault, so a chunk this old also gets its stream asked. */
#define QUERY_INTERVAL_NS (2 * MILLISECOND)

/* One lane. */
struct queue {
	alignas(128) _Atomic uint32_t reached; /* written by the device */
	alignas(128) uint32_t ticket;
	CUdeviceptr reached_address;
	cudaStream_t stream;
	cudaStream_t current; /* which has the chunk's latest step */
	cudaEvent_t handover;
	/* These enclose a timed chunk's steps that do not cross the link. */
	cudaEvent_t began, ended;
	bool computing, computed;
	bool recording;
	int64_t query_age_ns;
};

static struct {
	struct queue *lanes; /* pinned */
	cudaStream_t inward, outward;
	int count, express_count;
} cuda;

static int open_lane(struct queue *queue, const struct queue *mapped, int priority)
{
	*queue = (struct queue){ .reached_address = (uintptr_t)&mapped->reached };
	return cudaStreamCreateWithPriority(&queue->stream, cudaStreamNonBlocking, priority)
	               ?: cudaEventCreateWithFlags(&queue->handover, cudaEventDisableTiming)
 ?: cudaEventCreate(&queue->began) ?: cudaEventCreate(&queue->ended);
}

static int open_lanes(const struct traits *traits)
{
	int count = traits->express_lanes + traits->bulk_lanes, lowest, highest;
	int64_t bytes = round_up(count * sizeof(struct queue), 64 * KIB);
	struct queue *mapped = NULL;

	cuda.express_count = traits->express_lanes;
	cuda.lanes = aligned_alloc(64 * KIB, bytes);
	if (!cuda.lanes)
		return backend_no_memory;

	int code = cudaDeviceGetStreamPriorityRange(&lowest, &highest);

	code = code ?: (int)cudaStreamCreateWithFlags(&cuda.inward, cudaStreamNonBlocking);
	code = code ?: (int)cudaStreamCreateWithFlags(&cuda.outward, cudaStreamNonBlocking);
	code = code ?: backend_pin(cuda.lanes, bytes, false, (void **)&mapped);
	for (; !code && cuda.count < count; cuda.count++)
		code = open_lane(&cuda.lanes[cuda.count], &mapped[cuda.count],
		                 cuda.count < traits->express_lanes ? highest : lowest);
	return code;
}

/*
 * Streams that share a hardware queue wait for each other, and there are only 8 by default. But
 * each queue for copies adds tens of milliseconds to starting a worker and to reaping one.
 */
static void choose_queues(const struct traits *traits)
{
	char count[16];

	snprintf(count, sizeof(count), "%d", traits->express_lanes + traits->bulk_lanes + 2);
	setenv("CUDA_DEVICE_MAX_CONNECTIONS", count, false);
	setenv("CUDA_DEVICE_MAX_COPY_CONNECTIONS", "2", false);
}

enum fftd_status backend_open(const Control__Setup *setup, int wake_fd, struct gauges *gauges,
                              struct traits *traits, struct error *error)
{
	(void)wake_fd;
	*traits = gpu_traits(setup);
	choose_queues(traits);
	recordings_count_in(&gauges->graphs_recorded);
	if (device_choose(setup->gpu, traits, error))
		return error->status;
	compiler_find(traits);

	int code = driver_open();

	code = code ?: open_lanes(traits);
	code = code ?: (int)load_move_kernels();
	code = code ?: (int)load_map_kernels();
	if (code)
		return fail(error, FFTD_E_UNAVAILABLE, "%s (%d)", cudaGetErrorString(code), code);
	return FFTD_OK;
}

void backend_close(void)
{
	for (int i = 0; i < cuda.count; i++) {
		cudaStreamDestroy(cuda.lanes[i].stream);
		cudaEventDestroy(cuda.lanes[i].handover);
		cudaEventDestroy(cuda.lanes[i].began);
		cudaEventDestroy(cuda.lanes[i].ended);
	}
	cudaStreamDestroy(cuda.inward);
	cudaStreamDestroy(cuda.outward);
	upload_close();
	backend_unpin(cuda.lanes);
	free(cuda.lanes);
}

int backend_alloc(int64_t bytes, void **memory)
{
	return settled(cudaMalloc(memory, bytes));
}

void backend_free(void *memory)
{
	settled(cudaFree(memory));
}

int backend_pin(void *host, int64_t bytes, bool read_only, void **device)
{
	int code = settled(cudaHostRegister(
		host, bytes, cudaHostRegisterMapped | (read_only ? cudaHostRegisterReadOnly : 0)));

	if (!code && (code = settled(cudaHostGetDevicePointer(device, host, 0)))) {
		*device = NULL;
		backend_unpin(host);
	}
	return code;
}

void backend_unpin(void *host)
{
	settled(cudaHostUnregister(host));
}

static cudaError_t launch_copy(const struct step *step, const struct operands *operands,
                               cudaStream_t stream)
{
	static const enum cudaMemcpyKind kinds[2][2] = {
		{ cudaMemcpyDeviceToDevice, cudaMemcpyDeviceToHost },
		{ cudaMemcpyHostToDevice, cudaMemcpyHostToHost },
	};
	enum cudaMemcpyKind kind =
		kinds[step->from.space == SPACE_HOST][step->to.space == SPACE_HOST];
	const struct copy *copy = &step->copy;

	if (copy->height == 1)
		return cudaMemcpyAsync(operands->to, operands->from, copy->width, kind, stream);
	return cudaMemcpy2DAsync(operands->to, copy->to_pitch, operands->from, copy->from_pitch,
	                         copy->width, copy->height, kind, stream);
}

/* Makes `stream` wait for the chunk's steps so far, if they were on another. */
static int continue_on(struct queue *queue, cudaStream_t stream)
{
	int code = 0;

	if (queue->current && queue->current != stream)
		code = settled(cudaEventRecord(queue->handover, queue->current)
		                       ?: cudaStreamWaitEvent(stream, queue->handover, 0));
	if (!code)
		queue->current = stream;
	return code;
}

/* Steps that take turns need one stream for all lanes, and their jobs copy little outward. */
static cudaStream_t stream_for(int lane, const struct step *step, const struct operands *operands)
{
	if (operands->turns)
		return cuda.outward;
	if (lane < cuda.express_count || operands->is_lone || !step_touches_host(step))
		return cuda.lanes[lane].stream;
	if (step->from.space == SPACE_HOST)
		return cuda.inward;
	return step->kind == STEP_COPY ? cuda.outward : cuda.lanes[lane].stream;
}

static int start_clock(struct queue *queue)
{
	bool running = queue->computed;

	queue->computing = queue->computed = true;
	return running ? 0 : settled(cudaEventRecord(queue->began, queue->stream));
}

static int stop_clock(struct queue *queue)
{
	bool running = queue->computing;

	queue->computing = false;
	return running ? settled(cudaEventRecord(queue->ended, queue->stream)) : 0;
}

/* Readies `stream` for the chunk's next step. */
static int lead_up(struct queue *queue, cudaStream_t stream, bool crosses_link, bool timed)
{
	if (!queue->current)
		queue->computing = queue->computed = false;

	int code = crosses_link ? stop_clock(queue) : 0;

	code = code ?: continue_on(queue, stream);
	return code || crosses_link || !timed ? code : start_clock(queue);
}

int backend_step(int lane, const struct step *step, const struct operands *operands)
{
	struct queue *queue = &cuda.lanes[lane];
	cudaStream_t stream = stream_for(lane, step, operands);
	bool crosses_link = step_touches_host(step);
	int code = queue->recording ? 0
	                            : lead_up(queue, stream, crosses_link || operands->turns,
	                                      operands->timed);

	if (code)
		return code;
	switch (step->kind) {
	case STEP_COPY:
		return settled(launch_copy(step, operands, stream));
	case STEP_MOVE:
		return settled(launch_move(&step->move, operands->from, operands->to, crosses_link,
		                           stream));
	case STEP_FFT:
		return lane < cuda.express_count && !queue->recording
		               ? fft_launch_small(&step->fft, operands, stream)
		               : fft_launch(&step->fft, operands, stream);
	case STEP_KERNEL:
		return fused_launch(step->kernel, operands, stream);
	case STEP_MAP:
		return settled(launch_map(&step->map, operands->from, operands->with, operands->to,
		                          stream));
	}
	return cudaErrorNotSupported;
}

/* A struct backend_recording is CUDA's own executable graph. */
bool backend_begin_recording(int lane)
{
	cuda.lanes[lane].recording = capture_begin(cuda.lanes[lane].stream);
	return cuda.lanes[lane].recording;
}

struct backend_recording *backend_end_recording(int lane, bool complete)
{
	cuda.lanes[lane].recording = false;
	return (struct backend_recording *)capture_end(cuda.lanes[lane].stream, complete, NULL);
}

int backend_replay(int lane, struct backend_recording *recording)
{
	struct queue *queue = &cuda.lanes[lane];

	return lead_up(queue, queue->stream, false, false)
	               ?: settled(cudaGraphLaunch((cudaGraphExec_t)recording, queue->stream));
}

void backend_forget_recording(struct backend_recording *recording)
{
	settled(cudaGraphExecDestroy((cudaGraphExec_t)recording));
}

int backend_commit(int lane, int lent_core)
{
	(void)lent_core;
	struct queue *queue = &cuda.lanes[lane];
	int code = stop_clock(queue) ?: continue_on(queue, queue->stream);

	if (code)
		return code;
	queue->current = NULL;
	queue->query_age_ns = QUERY_INTERVAL_NS;
	return driver.write_value(queue->stream, queue->reached_address, ++queue->ticket,
	                          CU_STREAM_WRITE_VALUE_DEFAULT);
}

int backend_poll(int lane, int64_t age_ns, bool *done)
{
	struct queue *queue = &cuda.lanes[lane];

	*done = atomic_load_explicit(&queue->reached, memory_order_acquire) == queue->ticket;
	if (*done || age_ns < queue->query_age_ns)
		return 0;
	queue->query_age_ns = age_ns + QUERY_INTERVAL_NS;

	cudaError_t state = cudaStreamQuery(queue->stream);

	return state == cudaErrorNotReady ? 0 : settled(state);
}

int64_t backend_compute_ns(int lane)
{
	const struct queue *queue = &cuda.lanes[lane];
	float ms;

	if (!queue->computed || settled(cudaEventElapsedTime(&ms, queue->began, queue->ended)))
		return 0;
	return (int64_t)((double)ms * MILLISECOND);
}

int backend_drain(int lane)
{
	cudaStream_t last = cuda.lanes[lane].current ?: cuda.lanes[lane].stream;

	cuda.lanes[lane].current = NULL;
	cudaGetLastError();
	return cudaStreamSynchronize(last);
}

void backend_trap(void)
{
	launch_trap(cuda.lanes[0].stream);
}

/* Despite its name, this destroys only the context of this process. */
void backend_destroy_context(void)
{
	cudaDeviceReset();
}
