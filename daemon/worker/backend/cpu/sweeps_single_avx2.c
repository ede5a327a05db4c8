#ifdef __x86_64__
#include <immintrin.h>

typedef float Real;
#define REAL_BYTES 4
#define SWEEPS sweeps_single_avx2
#define FMADDSUB _mm256_fmaddsub_ps
#define TARGET TARGET_AVX2
#define VECTOR_BYTES 32

#include "daemon/worker/backend/cpu/sweeps_body.h"
#endif
