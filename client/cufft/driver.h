/*
 * The few functions of CUDA's driver that we call, in the libcuda.so.1 that the program has loaded.
 * Its runtime is never called, so the error that cudaGetLastError() holds is neither seen nor lost.
 *
 * tests/cufft/toolkit.cu holds all this against the toolkit's header.
 */
#ifndef CUFFT_DRIVER_H
#define CUFFT_DRIVER_H

#include <stddef.h>

struct CUctx_st;
struct CUevent_st;
struct CUstream_st;

typedef unsigned long long device_address;

enum {
	DRIVER_NOT_INITIALISED = 3
};

enum memory_type {
	MEMORY_HOST = 1,
	MEMORY_DEVICE = 2
};

enum pointer_attribute {
	POINTER_CONTEXT = 1,
	POINTER_MEMORY_TYPE = 2,
	POINTER_DEVICE = 9,
	POINTER_RANGE_START = 11,
	POINTER_RANGE_BYTES = 12
};

/* Up to this number, a stream's handle names a default stream of whichever context is current. */
enum {
	LAST_DEFAULT_STREAM = 2
};

struct copy_end {
	size_t x_bytes, y;
	enum memory_type type;
	const void *host;
	device_address device;
	void *array;
	size_t pitch;
};

struct copy_of_rows {
	struct copy_end from, to;
	size_t row_bytes, rows;
};

/* X(our name, its symbol, parameters). Each returns 0 or the number of an error. */
#define DRIVER_FUNCTIONS(X)                                                                      \
	X(error_name, cuGetErrorName, (int error, const char **name))                            \
	X(pointer_attributes, cuPointerGetAttributes,                                            \
	  (unsigned count, enum pointer_attribute *attributes, void **values,                    \
	   device_address pointer))                                                              \
	X(device_get, cuDeviceGet, (int *device, int ordinal))                                   \
	X(primary_retain, cuDevicePrimaryCtxRetain, (struct CUctx_st * *context, int device))    \
	X(primary_release, cuDevicePrimaryCtxRelease_v2, (int device))                           \
	X(context_current, cuCtxGetCurrent, (struct CUctx_st * *context))                        \
	X(context_id, cuCtxGetId, (struct CUctx_st * context, unsigned long long *id))           \
	X(context_push, cuCtxPushCurrent_v2, (struct CUctx_st * context))                        \
	X(context_pop, cuCtxPopCurrent_v2, (struct CUctx_st * *context))                         \
	X(stream_context, cuStreamGetCtx,                                                        \
	  (struct CUstream_st * stream, struct CUctx_st * *context))                             \
	X(stream_is_capturing, cuStreamIsCapturing, (struct CUstream_st * stream, int *status))  \
	X(stream_wait, cuStreamSynchronize, (struct CUstream_st * stream))                       \
	X(event_create, cuEventCreate, (struct CUevent_st * *event, unsigned flags))             \
	X(event_record, cuEventRecord, (struct CUevent_st * event, struct CUstream_st * stream)) \
	X(event_destroy, cuEventDestroy_v2, (struct CUevent_st * event))                         \
	X(download, cuMemcpyDtoHAsync_v2,                                                        \
	  (void *to, device_address from, size_t bytes, struct CUstream_st *stream))             \
	X(upload, cuMemcpyHtoDAsync_v2,                                                          \
	  (device_address to, const void *from, size_t bytes, struct CUstream_st *stream))       \
	X(copy_rows, cuMemcpy2DAsync_v2,                                                         \
	  (const struct copy_of_rows *copy, struct CUstream_st *stream))

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration
#define DRIVER_FIELD(name, symbol, parameters) int(*name) parameters;

struct driver {
	DRIVER_FUNCTIONS(DRIVER_FIELD)
};

/* NULL for as long as the program has loaded none. */
const struct driver *driver_find(void);

#endif
