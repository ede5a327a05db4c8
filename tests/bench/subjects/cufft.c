/*
 * cuFFT in the caller's own process: copy in, transform and copy out on one stream, then wait
 * once. Methods:
 *
 *	pinned		on memory from cudaHostAlloc()
 *	pageable	on ordinary memory
 *	pageable-in-place
 *	copy		the limit that the link sets: after the first call only the two pinned
 *			copies are left, and they run at the same time
 */
#include <cuda_runtime_api.h>
#include <cufft.h>
#include <err.h>
#include <stdlib.h>

#include "tests/bench/subject.h"

struct subject {
	bool is_pinned, only_copies, has_result;
	size_t bytes;
	struct arrays host;
	void *device_in, *device_out;
	cudaStream_t stream, return_stream;
	cufftHandle plan;
};

#define must_cuda(call) check_cuda(call, #call)
#define must_cufft(call) check_cufft(call, #call)

static void check_cuda(cudaError_t error, const char *call)
{
	if (error != cudaSuccess)
		errx(1, "%s: %s", call, cudaGetErrorString(error));
}

static void check_cufft(cufftResult result, const char *call)
{
	if (result != CUFFT_SUCCESS)
		errx(1, "%s: cuFFT error %d", call, (int)result);
}

static struct point *allocate(const struct subject *subject)
{
	void *memory;

	if (!subject->is_pinned)
		return must_have(malloc(subject->bytes));
	must_cuda(cudaHostAlloc(&memory, subject->bytes, cudaHostAllocDefault));
	return memory;
}

static void release(const struct subject *subject, struct point *memory)
{
	if (subject->is_pinned)
		must_cuda(cudaFreeHost(memory));
	else
		free(memory);
}

static void plan(struct subject *subject, const struct work *work)
{
	long long lengths[WORK_MAX_AXES], batch = 1;
	size_t work_area_bytes;
	int rank = 0;

	for (int i = 0; i < work->rank; i++) {
		if (!work->axes[i].is_batch)
			lengths[rank++] = work->axes[i].length;
		else if (rank == 0)
			batch *= work->axes[i].length;
		else
			errx(1, "batch axes must come first");
	}

	long long distance = work->points / batch;

	must_cufft(cufftCreate(&subject->plan));
	must_cufft(cufftMakePlanMany64(subject->plan, rank, lengths, NULL, 1, distance, NULL, 1,
	                               distance, CUFFT_C2C, batch, &work_area_bytes));
	must_cufft(cufftSetStream(subject->plan, subject->stream));
}

struct subject *subject_new(const struct work *work, struct arrays *arrays)
{
	struct subject *subject = must_have(calloc(1, sizeof(*subject)));
	bool in_place = work_uses(work, "pageable-in-place");

	subject->only_copies = work_uses(work, "copy");
	subject->is_pinned = subject->only_copies || work_uses(work, "pinned");
	if (!subject->is_pinned && !in_place && !work_uses(work, "pageable"))
		errx(1, "unknown method %s", work->method);
	subject->bytes = work_bytes(work);

	must_cuda(cudaStreamCreateWithFlags(&subject->stream, cudaStreamNonBlocking));
	if (subject->only_copies)
		must_cuda(
			cudaStreamCreateWithFlags(&subject->return_stream, cudaStreamNonBlocking));
	must_cuda(cudaMalloc(&subject->device_in, subject->bytes));
	must_cuda(cudaMalloc(&subject->device_out, subject->bytes));
	plan(subject, work);

	arrays->in = allocate(subject);
	arrays->out = in_place ? arrays->in : allocate(subject);
	subject->host = *arrays;
	return subject;
}

void subject_free(struct subject *subject)
{
	if (subject->host.out != subject->host.in)
		release(subject, subject->host.out);
	release(subject, subject->host.in);
	must_cufft(cufftDestroy(subject->plan));
	must_cuda(cudaFree(subject->device_out));
	must_cuda(cudaFree(subject->device_in));
	if (subject->only_copies)
		must_cuda(cudaStreamDestroy(subject->return_stream));
	must_cuda(cudaStreamDestroy(subject->stream));
	free(subject);
}

void subject_call(struct subject *subject)
{
	bool overlap = subject->only_copies && subject->has_result;

	must_cuda(cudaMemcpyAsync(subject->device_in, subject->host.in, subject->bytes,
	                          cudaMemcpyHostToDevice, subject->stream));
	if (!overlap)
		must_cufft(cufftExecC2C(subject->plan, subject->device_in, subject->device_out,
		                        CUFFT_FORWARD));
	must_cuda(cudaMemcpyAsync(subject->host.out, subject->device_out, subject->bytes,
	                          cudaMemcpyDeviceToHost,
	                          overlap ? subject->return_stream : subject->stream));
	must_cuda(cudaStreamSynchronize(subject->stream));
	if (overlap)
		must_cuda(cudaStreamSynchronize(subject->return_stream));
	subject->has_result = true;
}
