/*
 * One device, as strict as the real driver may be. The host cannot touch its memory. A copy happens
 * only when its own stream is waited for. What would be undefined, such as a dead stream, aborts.
 */
#include "tests/cufft/mock_driver.h"

#include <assert.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	INVALID_VALUE = 1,
	INVALID_CONTEXT = 201,
	CONTEXT_IS_DESTROYED = 709,
	NOT_WHILE_CAPTURING = 900,
};

struct allocation {
	char *start, *contents; /* the same for pinned memory */
	size_t bytes;
	bool is_pooled;
	struct allocation *next;
};

struct copy {
	char *to;
	const char *from;
	size_t bytes;
	struct copy *next;
};

struct CUstream_st {
	bool is_dead, is_blocking, is_capturing;
	struct copy *first, *last;
	struct CUstream_st *next;
};

/* The primary context keeps its address through a reset. */
static struct CUctx_st {
	unsigned long long id; /* 0 while it is not active */
	int references, fault;
	struct allocation *allocations;
	struct CUstream_st default_stream; /* the others follow it, and are never freed */
	size_t bytes_uploaded;
} primary;

static pid_t owner; /* CUDA does not work in the child of a fork() */
static _Thread_local struct CUctx_st *stack[4];
static _Thread_local int top;
static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static void unlock(const int *unused)
{
	(void)unused;
	pthread_mutex_unlock(&mutex);
}

#define REFUSE_IF(condition, error)   \
	do {                          \
		if (condition)        \
			return error; \
	} while (0)

/* These begin a function, and lock until it returns. */
#define IN_DRIVER                                             \
	REFUSE_IF(owner != getpid(), DRIVER_NOT_INITIALISED); \
	__attribute__((cleanup(unlock), unused)) int locked = pthread_mutex_lock(&mutex)
#define IN_CONTEXT                                    \
	IN_DRIVER;                                    \
	REFUSE_IF(!stack[top], INVALID_CONTEXT);      \
	REFUSE_IF(!primary.id, CONTEXT_IS_DESTROYED); \
	REFUSE_IF(primary.fault, primary.fault)

int cuInit(unsigned flags)
{
	owner = owner ?: getpid();
	return flags ? INVALID_VALUE : 0;
}

int cuGetErrorName(int error, const char **name)
{
	*name = error == 700 ? "CUDA_ERROR_ILLEGAL_ADDRESS" : NULL;
	return *name ? 0 : INVALID_VALUE;
}

void mock_fail(int error)
{
	primary.fault = error;
}

int mock_references(void)
{
	return primary.references;
}

size_t mock_bytes_uploaded(void)
{
	return primary.bytes_uploaded;
}

/* ---- Memory ---- */

static struct allocation *allocation_at(device_address address)
{
	struct allocation *found = primary.allocations;

	while (found && address - (uintptr_t)found->start >= found->bytes)
		found = found->next;
	return found;
}

static int allocate(device_address *address, size_t bytes, bool is_pinned, bool is_pooled)
{
	IN_CONTEXT;

	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
	char *contents = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
	char *start = is_pinned ? contents : mmap(NULL, bytes, PROT_NONE, flags, -1, 0);
	struct allocation *made = malloc(sizeof(*made));

	assert(made && contents != MAP_FAILED && start != MAP_FAILED);
	*made = (struct allocation){ start, contents, bytes, is_pooled, primary.allocations };
	primary.allocations = made;
	*address = (uintptr_t)start;
	return 0;
}

int cuMemAlloc_v2(device_address *address, size_t bytes)
{
	return allocate(address, bytes, false, false);
}

int cuMemAllocAsync(device_address *address, size_t bytes, struct CUstream_st *stream)
{
	(void)stream;
	return allocate(address, bytes, false, true);
}

int cuMemAllocHost_v2(device_address *address, size_t bytes)
{
	return allocate(address, bytes, true, false);
}

/* Its addresses stay reserved, so that nothing else comes to lie there. */
static void release(struct allocation **link)
{
	struct allocation *gone = *link;

	*link = gone->next;
	if (gone->contents != gone->start)
		munmap(gone->contents, gone->bytes);
	mprotect(gone->start, gone->bytes, PROT_NONE);
	free(gone);
}

int cuMemFree_v2(device_address address)
{
	IN_CONTEXT;

	struct allocation **link = &primary.allocations;

	while (*link && (uintptr_t)(*link)->start != address)
		link = &(*link)->next;
	REFUSE_IF(!*link, INVALID_VALUE);
	release(link);
	return 0;
}

int cuMemFreeHost(device_address address)
{
	return cuMemFree_v2(address);
}

int cuPointerGetAttributes(unsigned count, enum pointer_attribute *attributes, void **values,
                           device_address pointer)
{
	IN_DRIVER;

	const struct allocation *found = allocation_at(pointer);

	for (unsigned i = 0; i < count; i++) {
		if (attributes[i] == POINTER_CONTEXT)
			*(struct CUctx_st **)values[i] =
				found && !found->is_pooled ? &primary : NULL;
		else if (attributes[i] == POINTER_MEMORY_TYPE)
			*(unsigned *)values[i] = !found                            ? 0
			                         : found->contents == found->start ? MEMORY_HOST
			                                                           : MEMORY_DEVICE;
		else if (attributes[i] == POINTER_DEVICE)
			*(int *)values[i] = found ? 0 : -2;
		else if (attributes[i] == POINTER_RANGE_START)
			*(char **)values[i] = found ? found->start : NULL;
		else if (attributes[i] == POINTER_RANGE_BYTES)
			*(size_t *)values[i] = found ? found->bytes : 0;
		else
			return INVALID_VALUE;
	}
	return 0;
}

/* ---- Streams ---- */

static struct CUstream_st *stream_of(struct CUstream_st *handle)
{
	if ((uintptr_t)handle <= LAST_DEFAULT_STREAM)
		return &primary.default_stream;
	assert(!handle->is_dead);
	return handle;
}

int cuStreamCreate(struct CUstream_st **stream, unsigned flags)
{
	IN_CONTEXT;
	*stream = malloc(sizeof(**stream));
	assert(*stream);
	**stream =
		(struct CUstream_st){ .is_blocking = !flags, .next = primary.default_stream.next };
	primary.default_stream.next = *stream;
	return 0;
}

int cuStreamGetCtx(struct CUstream_st *stream, struct CUctx_st **context)
{
	IN_DRIVER;
	*context = stream_of(stream) == stream ? &primary : stack[top];
	return *context ? 0 : INVALID_CONTEXT;
}

int cuStreamBeginCapture_v2(struct CUstream_st *stream, int mode)
{
	IN_CONTEXT;
	(void)mode;
	stream_of(stream)->is_capturing = true;
	return 0;
}

int cuStreamEndCapture(struct CUstream_st *stream, void **graph)
{
	IN_CONTEXT;
	*graph = NULL;
	stream_of(stream)->is_capturing = false;
	return 0;
}

int cuStreamIsCapturing(struct CUstream_st *stream, int *status)
{
	IN_CONTEXT;
	*status = stream_of(stream)->is_capturing;
	return 0;
}

static void drain(struct CUstream_st *stream, bool runs)
{
	for (struct copy *copy; (copy = stream->first); free(copy)) {
		stream->first = copy->next;
		if (runs)
			memcpy(copy->to, copy->from, copy->bytes);
	}
}

int cuStreamSynchronize(struct CUstream_st *stream)
{
	IN_CONTEXT;
	REFUSE_IF(stream_of(stream)->is_capturing, NOT_WHILE_CAPTURING);
	drain(stream_of(stream), true);
	return 0;
}

/* As with the real driver, waiting for a stream does not bring it in behind the default one. */
static struct CUstream_st *stream_for_work(struct CUstream_st *handle)
{
	if (stream_of(handle)->is_blocking)
		drain(&primary.default_stream, true);
	return stream_of(handle);
}

int cuEventCreate(struct CUevent_st **event, unsigned flags)
{
	IN_CONTEXT;
	assert(!flags);
	*event = malloc(1);
	return 0;
}

int cuEventRecord(struct CUevent_st *event, struct CUstream_st *stream)
{
	IN_CONTEXT;

	const struct CUstream_st *queue = stream_for_work(stream);

	assert(event && !queue->is_capturing);
	return 0;
}

int cuEventDestroy_v2(struct CUevent_st *event)
{
	free(event);
	return 0;
}

/* ---- Copies ---- */

/* Where the bytes at an address really are. NULL if they run past their allocation. */
static char *contents_at(device_address address, size_t bytes)
{
	const struct allocation *found = allocation_at(address);

	if (!found)
		return (char *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)

	size_t offset = address - (uintptr_t)found->start;

	return bytes <= found->bytes - offset ? found->contents + offset : NULL;
}

int cuMemcpyAsync(device_address to, device_address from, size_t bytes, struct CUstream_st *stream)
{
	IN_CONTEXT;
	REFUSE_IF(!contents_at(to, bytes) || !contents_at(from, bytes), INVALID_VALUE);

	struct CUstream_st *queue = stream_for_work(stream);
	struct copy *copy = malloc(sizeof(*copy));

	assert(copy && !queue->is_capturing);
	*copy = (struct copy){ contents_at(to, bytes), contents_at(from, bytes), bytes, NULL };
	*(queue->first ? &queue->last->next : &queue->first) = copy;
	queue->last = copy;
	return 0;
}

int cuMemcpyDtoHAsync_v2(void *to, device_address from, size_t bytes, struct CUstream_st *stream)
{
	IN_CONTEXT;
	REFUSE_IF(!allocation_at(from), INVALID_VALUE);
	return cuMemcpyAsync((uintptr_t)to, from, bytes, stream);
}

int cuMemcpyHtoDAsync_v2(device_address to, const void *from, size_t bytes,
                         struct CUstream_st *stream)
{
	IN_CONTEXT;
	REFUSE_IF(!allocation_at(to), INVALID_VALUE);
	primary.bytes_uploaded += bytes;
	return cuMemcpyAsync(to, (uintptr_t)from, bytes, stream);
}

int cuMemcpy2DAsync_v2(const struct copy_of_rows *copy, struct CUstream_st *stream)
{
	const struct copy_end *from = &copy->from, *to = &copy->to;
	int error = 0;

	assert(from->type == MEMORY_HOST && to->type == MEMORY_DEVICE);
	assert(!from->x_bytes && !from->y && !to->x_bytes && !to->y);
	REFUSE_IF(from->pitch < copy->row_bytes || from->pitch > INT32_MAX, INVALID_VALUE);
	REFUSE_IF(to->pitch < copy->row_bytes || to->pitch > INT32_MAX, INVALID_VALUE);
	for (size_t i = 0; i < copy->rows && !error; i++)
		error = cuMemcpyHtoDAsync_v2(to->device + i * to->pitch,
		                             (const char *)from->host + i * from->pitch,
		                             copy->row_bytes, stream);
	return error;
}

/* ---- Contexts ---- */

int cuDeviceGet(int *device, int ordinal)
{
	*device = 0;
	return ordinal ? INVALID_VALUE : 0;
}

int cuDevicePrimaryCtxRetain(struct CUctx_st **context, int device)
{
	static unsigned long long latest_id;

	IN_DRIVER;
	REFUSE_IF(device, INVALID_VALUE);
	primary.id = primary.id ?: ++latest_id;
	primary.references++;
	*context = &primary;
	return 0;
}

int cuDevicePrimaryCtxRelease_v2(int device)
{
	IN_DRIVER;
	REFUSE_IF(device || !primary.references, INVALID_VALUE);
	return --primary.references ? 0 : cuDevicePrimaryCtxReset_v2(device);
}

int cuDevicePrimaryCtxReset_v2(int device)
{
	IN_DRIVER;
	REFUSE_IF(device, INVALID_VALUE);
	for (struct CUstream_st *stream = &primary.default_stream; stream; stream = stream->next) {
		drain(stream, false);
		stream->is_dead = true;
	}
	while (primary.allocations)
		release(&primary.allocations);
	primary.id = primary.fault = 0;
	return 0;
}

int cuCtxSynchronize(void)
{
	IN_CONTEXT;
	for (struct CUstream_st *stream = &primary.default_stream; stream; stream = stream->next)
		drain(stream, true);
	return 0;
}

int cuCtxGetId(struct CUctx_st *context, unsigned long long *id)
{
	IN_DRIVER;
	REFUSE_IF(!context->id, CONTEXT_IS_DESTROYED);
	*id = context->id;
	return 0;
}

int cuCtxGetCurrent(struct CUctx_st **context)
{
	IN_DRIVER;
	*context = stack[top];
	return 0;
}

int cuCtxSetCurrent(struct CUctx_st *context)
{
	IN_DRIVER;
	stack[top] = context;
	return 0;
}

int cuCtxPushCurrent_v2(struct CUctx_st *context)
{
	IN_DRIVER;
	assert(context && top < 3);
	stack[++top] = context;
	return 0;
}

int cuCtxPopCurrent_v2(struct CUctx_st **context)
{
	IN_DRIVER;
	assert(top > 0);
	*context = stack[top--];
	return 0;
}
