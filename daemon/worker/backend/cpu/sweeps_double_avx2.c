#ifdef __x86_64__
#include <immintrin.h>

typedef double Real;
#define REAL_BYTES 8
#define SWEEPS sweeps_double_avx2
#define FMADDSUB _mm256_fmaddsub_pd
#define TARGET TARGET_AVX2
#define VECTOR_BYTES 32

#include "daemon/worker/backend/cpu/sweeps_body.h"
#endif
