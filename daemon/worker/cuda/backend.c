/*
 * The CUDA backend. A lane is a stream. Each chunk ends with the stream writing a ticket to host
 * memory, which is far cheaper to watch than an event, and is never written after a fault.
 */
#include "daemon/worker/backend.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "daemon/worker/cuda/fft.h"
#include "daemon/worker/cuda/kernels.h"

/* A missing ticket may mean a fault, so a chunk this old also gets its stream asked. */
#define QUERY_INTERVAL_NS (2 * MILLISECOND)

struct stream {
	alignas(128) _Atomic uint32_t reached; /* written by the device */
	alignas(128) uint32_t ticket;
	CUdeviceptr reached_address;
	cudaStream_t handle;
	int64_t query_age_ns;
};

static struct {
	struct stream *streams; /* pinned */
	int count;
	CUresult (*write_value)(CUstream, CUdeviceptr, cuuint32_t, unsigned);
} cuda;

/* Looked up, not linked, so that a machine without the driver can run this program and hear why. */
static int find_write_value(void)
{
	void **function = (void **)&cuda.write_value;
#if CUDART_VERSION >= 12050
	int code = cudaGetDriverEntryPointByVersion("cuStreamWriteValue32", function, 12000,
	                                            cudaEnableDefault, NULL);
#else
	int code =
		cudaGetDriverEntryPoint("cuStreamWriteValue32", function, cudaEnableDefault, NULL);
#endif

	return code || *function ? code : cudaErrorNotSupported;
}

static int open_streams(const struct traits *traits)
{
	int count = traits->express_lanes + traits->bulk_lanes, lowest, highest;
	int64_t bytes = round_up(count * sizeof(struct stream), 64 * KIB);
	struct stream *mapped = NULL;

	cuda.streams = aligned_alloc(64 * KIB, bytes);
	if (!cuda.streams)
		return backend_no_memory;

	int code = cudaDeviceGetStreamPriorityRange(&lowest, &highest);

	code = code ?: backend_pin(cuda.streams, bytes, (void **)&mapped);
	for (; !code && cuda.count < count; cuda.count++) {
		struct stream *stream = &cuda.streams[cuda.count];

		*stream = (struct stream){ .reached_address =
			                           (uintptr_t)&mapped[cuda.count].reached };
		code = cudaStreamCreateWithPriority(&stream->handle, cudaStreamNonBlocking,
		                                    cuda.count < traits->express_lanes ? highest
		                                                                       : lowest);
	}
	return code;
}

enum fftd_status backend_open(const Control__Setup *setup, int wake_fd, struct traits *traits,
                              struct error *error)
{
	struct cudaDeviceProp properties;
	int driver = 0;

	(void)wake_fd;
	*traits = gpu_traits(setup);
	/* Streams beyond the default of 8 would share queues, and small jobs wait for large ones.
	 */
	setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", false);
	if (cudaDriverGetVersion(&driver) || driver == 0)
		return fail(error, FFTD_E_UNAVAILABLE, "no NVIDIA driver is installed");

	int code = cudaSetDevice(0);

	code = code ?: (int)cudaGetDeviceProperties(&properties, 0);
	code = code ?: find_write_value();
	code = code ?: open_streams(traits);
	code = code ?: (int)kernels_load();
	if (code)
		return fail(error, FFTD_E_UNAVAILABLE, "%s (%d)", cudaGetErrorString(code), code);
	snprintf(traits->device, sizeof(traits->device), "%.100s", properties.name);
	return FFTD_OK;
}

void backend_close(void)
{
	for (int i = 0; i < cuda.count; i++)
		cudaStreamDestroy(cuda.streams[i].handle);
	backend_unpin(cuda.streams);
	free(cuda.streams);
}

/* cuFFT would take an error left behind by an earlier call for its own. */
static int settled(cudaError_t error)
{
	if (error)
		cudaGetLastError();
	return error;
}

int backend_alloc(int64_t bytes, void **memory)
{
	return settled(cudaMalloc(memory, bytes));
}

void backend_free(void *memory)
{
	settled(cudaFree(memory));
}

int backend_pin(void *host, int64_t bytes, void **device)
{
	int code = settled(cudaHostRegister(host, bytes, cudaHostRegisterMapped));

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
	const struct copy *copy = &step->copy;
	enum cudaMemcpyKind kind =
		step->from.place == PLACE_IN ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;

	if (copy->height == 1)
		return cudaMemcpyAsync(operands->to, operands->from, copy->width, kind, stream);
	return cudaMemcpy2DAsync(operands->to, copy->to_pitch, operands->from, copy->from_pitch,
	                         copy->width, copy->height, kind, stream);
}

int backend_step(int lane, const struct step *step, const struct operands *operands)
{
	cudaStream_t stream = cuda.streams[lane].handle;

	switch (step->kind) {
	case STEP_COPY:
		return settled(launch_copy(step, operands, stream));
	case STEP_MOVE:
		return settled(launch_move(&step->move, operands->from, operands->to, stream));
	case STEP_FFT:
		return fft_launch(&step->fft, operands, stream);
	case STEP_EDGES:
		return settled(launch_edges(&step->edges, operands->to, stream));
	}
	return cudaErrorNotSupported;
}

int backend_commit(int lane)
{
	struct stream *stream = &cuda.streams[lane];

	stream->query_age_ns = QUERY_INTERVAL_NS;
	return cuda.write_value(stream->handle, stream->reached_address, ++stream->ticket,
	                        CU_STREAM_WRITE_VALUE_DEFAULT);
}

int backend_poll(int lane, int64_t age_ns, bool *done)
{
	struct stream *stream = &cuda.streams[lane];

	*done = atomic_load_explicit(&stream->reached, memory_order_acquire) == stream->ticket;
	if (*done || age_ns < stream->query_age_ns)
		return 0;
	stream->query_age_ns = age_ns + QUERY_INTERVAL_NS;

	cudaError_t state = cudaStreamQuery(stream->handle);

	return state == cudaErrorNotReady ? 0 : settled(state);
}

int backend_drain(int lane)
{
	cudaGetLastError();
	return cudaStreamSynchronize(cuda.streams[lane].handle);
}

void backend_trap(void)
{
	launch_trap(cuda.streams[0].handle);
}

/* Despite its name, this destroys only the context of this process. */
void backend_destroy_context(void)
{
	cudaDeviceReset();
}
