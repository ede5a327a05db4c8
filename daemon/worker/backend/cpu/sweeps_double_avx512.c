#ifdef __x86_64__
#include <immintrin.h>

typedef double Real;
#define REAL_BYTES 8
#define SWEEPS sweeps_double_avx512
#define FMADDSUB _mm512_fmaddsub_pd
#define TARGET TARGET_AVX512
#define VECTOR_BYTES 64

#include "daemon/worker/backend/cpu/sweeps_body.h"
#endif
