/* The CUDA backend's codes: a cudaError_t or CUresult as it is, and a cufftResult negated. */
#ifndef CUDA_VERDICT_H
#define CUDA_VERDICT_H

#define FROM_CUFFT(result) (-(int)(result))

#endif
