/*
 * The calls of libfftd-cufft.so, for programs built without a CUDA toolkit. Others go on including
 * the toolkit's <cufft.h> instead: the names, numbers and meanings are the same.
 *
 * Link with -lfftd-cufft. See docs/cufft.md.
 */
#ifndef FFTD_CUFFT_H
#define FFTD_CUFFT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The results that this library gives. It explains a failure on standard error. */
typedef enum {
	CUFFT_SUCCESS = 0,
	CUFFT_INVALID_PLAN = 1, /* a dead handle, or no plan of the type that the call needs */
	CUFFT_ALLOC_FAILED = 2, /* memory ran out, or one of fftd's limits was reached */
	CUFFT_INVALID_TYPE = 3,
	CUFFT_INVALID_VALUE = 4, /* a bad pointer, layout or direction; too small an allocation */
	CUFFT_EXEC_FAILED = 6,   /* fftd or CUDA failed during a transform */
	CUFFT_SETUP_FAILED = 7,  /* fftd cannot be reached to make a plan */
	CUFFT_INVALID_SIZE = 8,  /* a bad rank, length or batch count */
	CUFFT_NOT_SUPPORTED = 16
} cufftResult;

/* C and R are complex and real in single precision, Z and D in double. */
typedef enum {
	CUFFT_C2C = 41,
	CUFFT_R2C = 42,
	CUFFT_C2R = 44,
	CUFFT_Z2Z = 105,
	CUFFT_D2Z = 106,
	CUFFT_Z2D = 108
} cufftType;

/* The sign of the exponent. Neither direction is scaled. */
enum {
	CUFFT_FORWARD = -1,
	CUFFT_INVERSE = 1
};

typedef float cufftReal;
typedef double cufftDoubleReal;

typedef struct {
	float x, y;
} cufftComplex;

typedef struct {
	double x, y;
} cufftDoubleComplex;

typedef int cufftHandle;

enum {
	CUFFT_PLAN_NULL = -1 /* never a live handle, but one that may be destroyed */
};

/* ---- Plans ----
 *
 * Arrays are row-major, and the complex side of a real transform has n / 2 + 1 bins along the last
 * axis. Without embeds they are packed, except that in place each real row is padded to the size of
 * a complex one. With both embeds, element (i, j) of transform b is at
 *
 *	b * distance + (i * embed[1] + j) * stride
 *
 * and likewise for a rank of 1 or 3. If both embeds are NULL, no stride or distance counts. A plan
 * with only one is refused.
 */

cufftResult cufftPlan1d(cufftHandle *handle, int n, cufftType type, int batch);
cufftResult cufftPlan2d(cufftHandle *handle, int n0, int n1, cufftType type);
cufftResult cufftPlan3d(cufftHandle *handle, int n0, int n1, int n2, cufftType type);
cufftResult cufftPlanMany(cufftHandle *handle, int rank, int *n, int *in_embed, int in_stride,
                          int in_distance, int *out_embed, int out_stride, int out_distance,
                          cufftType type, int batch);

/* The same in two steps. A plan needs no work area: `*work_bytes` becomes 0. */
cufftResult cufftCreate(cufftHandle *handle);
cufftResult cufftMakePlan1d(cufftHandle handle, int n, cufftType type, int batch,
                            size_t *work_bytes);
cufftResult cufftMakePlan2d(cufftHandle handle, int n0, int n1, cufftType type, size_t *work_bytes);
cufftResult cufftMakePlan3d(cufftHandle handle, int n0, int n1, int n2, cufftType type,
                            size_t *work_bytes);
cufftResult cufftMakePlanMany(cufftHandle handle, int rank, int *n, int *in_embed, int in_stride,
                              int in_distance, int *out_embed, int out_stride, int out_distance,
                              cufftType type, int batch, size_t *work_bytes);
cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long *n, long long *in_embed,
                                long long in_stride, long long in_distance, long long *out_embed,
                                long long out_stride, long long out_distance, cufftType type,
                                long long batch, size_t *work_bytes);

/* Succeeds exactly if the handle is live. */
cufftResult cufftGetSize(cufftHandle handle, size_t *work_bytes);

/* These also check the type, lengths and strides, but make no plan. */
cufftResult cufftGetSize1d(cufftHandle handle, int n, cufftType type, int batch,
                           size_t *work_bytes);
cufftResult cufftGetSize2d(cufftHandle handle, int n0, int n1, cufftType type, size_t *work_bytes);
cufftResult cufftGetSize3d(cufftHandle handle, int n0, int n1, int n2, cufftType type,
                           size_t *work_bytes);
cufftResult cufftGetSizeMany(cufftHandle handle, int rank, int *n, int *in_embed, int in_stride,
                             int in_distance, int *out_embed, int out_stride, int out_distance,
                             cufftType type, int batch, size_t *work_bytes);
cufftResult cufftGetSizeMany64(cufftHandle handle, int rank, long long *n, long long *in_embed,
                               long long in_stride, long long in_distance, long long *out_embed,
                               long long out_stride, long long out_distance, cufftType type,
                               long long batch, size_t *work_bytes);

/* Takes a cudaStream_t, whose earlier work each transform of the plan then waits for. */
struct CUstream_st;
cufftResult cufftSetStream(cufftHandle handle, struct CUstream_st *stream);

cufftResult cufftDestroy(cufftHandle handle);

/* ---- Transforms ----
 *
 * Each array may be in host or device memory. The output is complete when the call returns.
 */

cufftResult cufftExecC2C(cufftHandle handle, cufftComplex *in, cufftComplex *out, int direction);
cufftResult cufftExecR2C(cufftHandle handle, cufftReal *in, cufftComplex *out);
cufftResult cufftExecC2R(cufftHandle handle, cufftComplex *in, cufftReal *out);
cufftResult cufftExecZ2Z(cufftHandle handle, cufftDoubleComplex *in, cufftDoubleComplex *out,
                         int direction);
cufftResult cufftExecD2Z(cufftHandle handle, cufftDoubleReal *in, cufftDoubleComplex *out);
cufftResult cufftExecZ2D(cufftHandle handle, cufftDoubleComplex *in, cufftDoubleReal *out);

#ifdef __cplusplus
}
#endif

#endif
